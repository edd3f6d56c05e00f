"""From findings to verdicts: waivers, baselines, drift, coverage and loosening. No I/O."""
