"""A change beside its merge base: what it loosened, broke and fixed."""
