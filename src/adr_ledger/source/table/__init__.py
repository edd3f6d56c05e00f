"""The table of names: what each source file declares, imports and refers to, and what those names mean."""
