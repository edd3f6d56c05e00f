other_ledgers: docs/example
