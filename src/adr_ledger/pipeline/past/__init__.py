"""Stored runs, as files and on the archive branch. Intact, which is not to say trusted."""
