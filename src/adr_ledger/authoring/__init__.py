"""Starting a ledger and keeping it: starter packs, importers and edits."""
