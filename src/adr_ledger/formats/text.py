"""Bytes to text, and text that is safe to show."""

import re
from collections.abc import Sequence

import webencodings

_BINARY_WINDOW = 8000  # as git has it
# Controls, the marks that reorder text, and the stand-ins for bytes of a name that is not UTF-8.
_UNPRINTABLE = "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def decode(data: bytes) -> str:
    """UTF-8, or what the byte order mark says, with CRLF read as LF, and CR too where it is the line end."""
    text: str = webencodings.decode(data, webencodings.UTF8)[0]
    return text.replace("\r\n" if "\n" in text else "\r", "\n") if "\r" in text else text


def is_binary(text: str) -> bool:
    return text.find("\0", 0, _BINARY_WINDOW) >= 0


def printable(text: str) -> str:
    """One line that cannot steer a terminal: anything that could is spelled as an escape."""
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text)


def well_formed(path: str) -> str:
    """A path as valid Unicode: a byte that is not UTF-8 is spelled `\\xNN`."""
    return path if path.isascii() else path_bytes(path).decode(errors="backslashreplace")


def path_bytes(path: str) -> bytes:
    """A path as git and the disk have it, whatever the locale."""
    return path.encode("utf-8", "surrogateescape")


def path_text(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def one_line(text: str) -> str:
    return " ".join(text.split())


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def abridged(names: Sequence[str], limit: int) -> str:
    """`a, b and 3 more`."""
    return ", ".join(names[:limit]) + f" and {len(names) - limit:,} more" * (len(names) > limit)
