"""The pydantic schemas of every file users write. Each field is declared here, once."""
