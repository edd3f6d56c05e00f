"""Content addresses: BLAKE3 of bytes, of values in canonical form, and of lists of files."""

from collections.abc import Mapping
from typing import Any

from blake3 import blake3

from adr_ledger.formats.text import path_bytes


def hex_digest(data: bytes) -> str:
    return blake3(data).hexdigest()


def address(data: bytes) -> str:
    return "blake3:" + hex_digest(data)


def address_of(value: Any) -> str:
    """The address of a JSON value in RFC 8785 form. It holds no fraction. Raises ValueError."""
    import json
    import re

    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    # That is the form already, five times sooner, unless UTF-16 sorts the keys otherwise or a number is huge.
    if (text.isascii() or max(text) <= "\uffff") and not re.search(r"[:,\[]-?\d{16}", text):
        return address(text.encode())
    import rfc8785

    return address(rfc8785.dumps(value))


def manifest(digests: Mapping[str, str]) -> bytes:
    """What `b3sum` prints for these files, sorted by the bytes of their paths."""
    lines = [_manifest_line(path, digests[path]) for path in sorted(digests, key=path_bytes)]
    return path_bytes("".join(lines))


def _manifest_line(path: str, digest: str) -> str:
    if "\\" not in path and "\n" not in path:
        return f"{digest}  {path}\n"
    escaped = path.replace("\\", "\\\\").replace("\n", "\\n")
    return f"\\{digest}  {escaped}\n"
