"""Content addresses: BLAKE3 of bytes, of values in canonical form, and of lists of files."""

import re
from collections.abc import Mapping
from typing import Any

from blake3 import blake3

from adr_ledger.formats.text import path_bytes


def hex_digest(data: bytes) -> str:
    return blake3(data).hexdigest()


def address(data: bytes) -> str:
    """Return the content address of bytes: their digest, after the name of its algorithm."""
    return "blake3:" + hex_digest(data)


def address_of(value: Any) -> str:
    """Return the address of a JSON value in RFC 8785 form. It must hold no float. Raises ValueError."""
    import json

    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    # `json` is five times faster than `rfc8785`, and its text differs only in these two rare cases.
    may_sort_otherwise = not text.isascii() and max(text) > "\uffff"  # RFC 8785 sorts keys as UTF-16
    may_hold_huge_number = re.search(r"[:,\[]-?[0-9]{16}", text)
    if not may_sort_otherwise and not may_hold_huge_number:
        return address(text.encode())
    import rfc8785

    return address(rfc8785.dumps(value))


def manifest(digests: Mapping[str, str]) -> bytes:
    """Return what `b3sum` prints for these files, sorted by the bytes of their paths."""
    lines = []
    for path in sorted(digests, key=path_bytes):
        escaped = path.replace("\\", "\\\\").replace("\n", "\\n")
        mark = "" if escaped == path else "\\"
        lines.append(f"{mark}{digests[path]}  {escaped}\n")
    return path_bytes("".join(lines))


def text_digest(text: str) -> str:
    """Return a short digest of a piece of code. Spaces count only between words, so formatting does not."""
    normalised = re.sub(r" (?:(?!\w)|(?<!\w ))", "", " ".join(text.split()))
    return hex_digest(normalised.encode(errors="surrogatepass"))[:16]
