"""From what a ledger says about code to rules that ast-grep runs."""
