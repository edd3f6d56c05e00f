"""The extensions of source files, by the family of their language."""

# The languages of a family call one another's code, so a rule for one is meant for all. Build scripts
# (`.gradle`, `.kts`, `.sbt`) are left out, since they are not part of the program.
_EXTENSIONS = {
    "javascript": "js jsx mjs cjs ts tsx mts cts vue svelte astro",
    "jvm": "java kt scala groovy",
    "dotnet": "cs razor cshtml fs vb vbhtml",
    "python": "py pyi pyw ipynb",
    "go": "go",
    "rust": "rs",
    "c": "c h",
    "cpp": "cpp cc cxx hpp hh hxx",
    "bash": "sh bash zsh ksh",
    "ruby": "rb",
    "php": "php",
    "lua": "lua",
    "swift": "swift",
    "dart": "dart",
    "elixir": "ex exs",
    "other": "pl pm ps1 sql tf",
}
FAMILIES = {f".{end}": family for family, ends in _EXTENSIONS.items() for end in ends.split()}


def is_source(path: str) -> bool:
    """Return whether a file's extension is that of a programming language."""
    return path[path.rfind(".") :].lower() in FAMILIES
