"""Evidence for others: verifying, signing, exporting and archiving witnesses."""
