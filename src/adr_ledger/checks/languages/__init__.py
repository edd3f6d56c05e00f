"""A reader for the imports of each programming language, and the graph that they form."""
