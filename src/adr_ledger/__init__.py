"""Keeps a codebase true to its architecture decisions, and signs what it checked."""

__version__ = "0.2.0"
