"""Coding agents: what they are told, the hooks that stop them, and the MCP server."""
