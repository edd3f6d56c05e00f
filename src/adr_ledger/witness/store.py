"""The folder of witness files."""

import base64
import json
import os
import re
from contextlib import suppress
from typing import Any

from adr_ledger.model.ledger import STATE_FOLDER
from adr_ledger.system.files import write_atomically, write_new

SUFFIX = ".intoto.jsonl"
SLICE_NAME = "witness.json"
ARCHIVE_BRANCH = "adr-witnesses"
MAX_WITNESS_BYTES = 64 * 1024 * 1024

# Reviews and approvals are named like runs.
_OTHER_STATEMENTS = ("reviews", "approvals")
_ARCHIVED = re.compile(r"([0-9a-f]{40,64}|no-commit)/[0-9a-f]{64}" + re.escape(SUFFIX))


def file_name(run_id: str) -> str:
    return run_id.removeprefix("blake3:") + SUFFIX


def id_in_name(path: str) -> str | None:
    named = re.search(r"(?:^|[/\\:])([0-9a-f]{64})" + re.escape(SUFFIX) + "$", path)
    return f"blake3:{named[1]}" if named else None


def read(path: str) -> bytes:
    """At most one byte more than is allowed, which is enough to refuse it."""
    with open(path, "rb") as stream:
        size = os.fstat(stream.fileno()).st_size  # none for a pipe
        return stream.read(min(size or MAX_WITNESS_BYTES, MAX_WITNESS_BYTES) + 1)


def files_at(place: str) -> list[str]:
    """A file itself, or the witness files at any depth in a folder, by name."""
    if not os.path.isdir(place):
        return [place]
    found: list[str] = []
    for folder, inner, names in os.walk(place, onerror=_raise):
        if os.path.basename(os.path.abspath(folder)) == STATE_FOLDER:
            inner[:] = (name for name in inner if name not in _OTHER_STATEMENTS)
        found += (os.path.join(folder, name) for name in names if name.endswith(SUFFIX) or name == SLICE_NAME)
    return sorted(filter(os.path.isfile, found))


def _raise(error: OSError) -> None:
    raise error  # a folder passed over in silence could hold the run that says stop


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
        content = read(stored(folder)[0])
        return content, dict(json.loads(last_payload(content))["predicate"])
    return None


def last_payload(content: bytes) -> bytes:
    """The run record's payload if the file is as we wrote it; perhaps nothing. Not verified."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return base64.b64decode(json.loads(content[content.rfind(b"\n", 0, -1) + 1 :])["payload"])
    return b""


def is_archived_name(path: str) -> bool:
    return _ARCHIVED.fullmatch(path) is not None


def commit_in_name(name: str) -> str | None:
    """Where an archive keeps a run. It says only where to look."""
    named = _ARCHIVED.fullmatch(name.rpartition(":")[2])
    return named[1] if named else None
