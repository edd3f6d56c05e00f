"""The folder of witness files."""

import base64
import json
import os
from contextlib import suppress
from typing import Any

from adr_ledger.system.files import write_atomically, write_new

SUFFIX = ".intoto.jsonl"
MAX_WITNESS_BYTES = 128 * 1024 * 1024


def file_name(run_id: str) -> str:
    return run_id.removeprefix("blake3:") + SUFFIX


def save(folder: str, run_id: str, content: bytes, *, ignored_by_git: bool = True) -> None:
    ignore_file = os.path.join(folder, ".gitignore")
    if ignored_by_git and not os.path.lexists(ignore_file):
        write_new(ignore_file, b"*\n")
    write_atomically(os.path.join(folder, file_name(run_id)), content)


def stored(folder: str) -> list[str]:
    """The witness files in a folder, the last written first."""
    found = []
    with suppress(FileNotFoundError, NotADirectoryError):
        for entry in os.scandir(folder):
            with suppress(FileNotFoundError):
                if entry.name.endswith(SUFFIX) and entry.is_file():
                    found.append((entry.stat().st_mtime_ns, entry.path))
    return [path for _, path in sorted(found, reverse=True)]


def last_written(folder: str) -> tuple[bytes, dict[str, Any]] | None:
    """The newest file, and what its run record says. Not verified: it only tells whether to look closer."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        with open(stored(folder)[0], "rb") as stream:
            content = stream.read(MAX_WITNESS_BYTES)
        last_line = content[content.rfind(b"\n", 0, -1) + 1 :]
        return content, dict(json.loads(base64.b64decode(json.loads(last_line)["payload"]))["predicate"])
    return None
