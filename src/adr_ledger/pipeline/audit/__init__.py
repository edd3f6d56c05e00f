"""Evidence for others: verifying witnesses, matching them with files, signing and exporting."""
