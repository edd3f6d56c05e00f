"""One module per output format of a run."""
