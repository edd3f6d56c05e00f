"""Starting a ledger and keeping it: starter packs, importers, daily edits and the doctor."""
