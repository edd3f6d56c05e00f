"""Coding agents: what they are told, the hooks that stop them, and the server that they can ask."""
