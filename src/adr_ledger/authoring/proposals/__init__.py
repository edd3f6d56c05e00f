"""Proposing the architecture that holds today. `choose.py` is the way in."""
