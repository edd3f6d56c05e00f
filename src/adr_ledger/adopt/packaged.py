"""The packs and templates that come with the tool."""

from importlib.resources import files


def packaged(path: str) -> str:
    return files("adr_ledger.adopt").joinpath(path).read_text(encoding="utf-8")
