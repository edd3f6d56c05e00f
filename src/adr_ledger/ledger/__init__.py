"""YAML in and out: schemas, mistakes with their lines, and edits that keep comments."""
