"""Claims, envelopes, keys, the store and verification."""
