"""The pydantic schemas of the files that users write."""
