"""A reader for each programming language."""
