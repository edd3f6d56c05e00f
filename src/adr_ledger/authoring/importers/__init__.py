"""Brings other tools' decision records and rules into the ledger."""
