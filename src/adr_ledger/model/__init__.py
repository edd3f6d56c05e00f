"""The nouns, as frozen standard-library values. No I/O."""
