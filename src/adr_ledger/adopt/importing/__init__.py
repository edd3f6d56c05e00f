"""Bringing decision records and import-linter's contracts into the ledger."""
