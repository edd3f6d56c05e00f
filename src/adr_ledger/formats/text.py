"""Bytes to text, and text that is safe to show."""

import re
from collections.abc import Sequence

import webencodings

_BINARY_WINDOW = 8000
# Controls, the marks that reorder text, and the stand-ins for bytes of a name that is not UTF-8.
_UNPRINTABLE = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def decode(data: bytes) -> str:
    """Decode a file as UTF-8, or as its byte order mark says, with every line ending in LF."""
    text: str = webencodings.decode(data, webencodings.UTF8)[0]
    if "\r" not in text:
        return text
    if "\n" in text:  # then a CR on its own ends no line
        return text.replace("\r\n", "\n")
    return text.replace("\r", "\n")


def is_binary(text: str) -> bool:
    """Return whether a NUL comes near the start, which is how git tells a binary file."""
    return text.find("\0", 0, _BINARY_WINDOW) >= 0


def printable(text: str) -> str:
    """Return the text as one line, with an escape for every character that could steer a terminal."""
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text)


def printable_lines(text: str) -> str:
    """Return the text as `printable` does, but keep its line breaks."""
    return "\n".join(map(printable, text.split("\n")))


def well_formed(path: str) -> str:
    """Return a path as valid Unicode: a byte that is not UTF-8 is spelled `\\xNN`."""
    if path.isascii():
        return path
    return path_bytes(path).decode(errors="backslashreplace")


def path_bytes(path: str) -> bytes:
    """Return a path as git and the disk have it, whatever the locale."""
    return path.encode("utf-8", "surrogateescape")


def path_text(name: bytes) -> str:
    """Decode bytes from git or the disk so that `path_bytes` gives them back."""
    return name.decode(errors="surrogateescape")


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, as in `1 file` or `1,200 files`."""
    if count != 1:
        noun = plural or noun + "s"
    return f"{count:,} {noun}"


def one_line(text: str) -> str:
    """Replace each run of white space with one space."""
    return " ".join(text.split())


def as_sentence(clause: str) -> str:
    """Return a clause with a capital letter and, unless it has an ending already, a full stop."""
    if not clause.endswith((".", "?")):
        clause += "."
    return clause[0].upper() + clause[1:]


def clipped(text: str, limit: int) -> str:
    """Cut a text to `limit` characters, with an ellipsis if any were lost."""
    if len(text) <= limit:
        return text
    return text[: limit - 1] + "…"


def abridged(names: Sequence[str], limit: int) -> str:
    """List at most `limit` names, as in `a, b and 3 more`."""
    listed = ", ".join(names[:limit])
    if len(names) > limit:
        return f"{listed} and {len(names) - limit:,} more"
    return listed
