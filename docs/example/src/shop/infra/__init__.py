"""Storage and other services."""
