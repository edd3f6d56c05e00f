"""The ledger's YAML: loading it, reporting its mistakes with their lines, and editing it."""
