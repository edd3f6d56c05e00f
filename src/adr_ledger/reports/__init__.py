"""One module per output format. No I/O."""
