"""What each kind of manifest declares."""
