"""Claims, envelopes, keys, the store of witnesses, and the verifier."""
