"""Compares a change with its merge base: what it loosened, broke and fixed."""
