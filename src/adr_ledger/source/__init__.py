"""What files say: the scanner, syntax trees, each language's imports, and manifests."""
