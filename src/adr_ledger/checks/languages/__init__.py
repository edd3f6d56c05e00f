"""Import graphs: a reader for each language, and what `imports`, `layers` and `cycles` share."""
