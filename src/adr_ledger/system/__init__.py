"""The operating system and git: processes, folders, atomic writes and the cache."""
