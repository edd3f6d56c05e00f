"""The project's nouns, as typed and immutable values. Nothing here does I/O."""
