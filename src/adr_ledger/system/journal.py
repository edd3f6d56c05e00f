"""A file of JSON lines that several processes append to, and that forgets its oldest lines."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

MAX_JOURNAL_BYTES = 512 * 1024  # the file before it is kept too, so twice this on disk


def append_to_journal(path: str, entries: Iterable[object]) -> None:
    """Add entries to a file of JSON lines. It is only a convenience, so a failure to write is no error."""
    # The line break comes first, so that a write cut short spoils no later entry.
    data = "".join("\n" + json.dumps(entry) for entry in entries).encode()
    with suppress(OSError):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "ab", buffering=0, opener=lambda file, flags: os.open(file, flags, 0o600)) as stream:
            stream.write(data)
            is_full = stream.tell() > MAX_JOURNAL_BYTES
        if is_full and os.path.getsize(path) > MAX_JOURNAL_BYTES:  # unless another process has moved it
            os.replace(path, path + ".old")


def read_journal(path: str) -> list[Any]:
    """Return a journal's entries, oldest first and without any that is damaged."""
    entries = []
    for name in (path + ".old", path):
        with suppress(OSError), open(name, "rb") as stream:
            for line in stream:
                with suppress(ValueError):
                    entries.append(json.loads(line))
    return entries
