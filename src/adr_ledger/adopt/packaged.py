"""The packs and templates that come with the tool."""

from importlib.resources import files


def read_resource(path: str) -> str:
    """Return the text of a pack or template."""
    return files("adr_ledger.adopt").joinpath(path).read_text(encoding="utf-8")
