"""The repository and the machine around it: trees of files, git, the cache and processes."""
