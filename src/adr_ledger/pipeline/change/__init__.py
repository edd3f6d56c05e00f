"""A change, judged against its merge base: what it loosened, broke and fixed, and who approved."""
