"""Plain data kept between runs in the user's cache folder. Losing it costs time and nothing else."""

import marshal
import os
import sys
from contextlib import suppress
from functools import cache
from typing import Any

from blake3 import blake3

from adr_ledger.system.files import write_atomically
from adr_ledger.system.folders import cache_folder

_SEAL_SIZE = 32


class Cache:
    """One project's entries. With no root, nothing is read or kept."""

    def __init__(self, root: str | None) -> None:
        self.folder = root and os.path.join(cache_folder(), blake3(os.fsencode(root)).hexdigest(12))

    def load(self, name: str) -> Any:
        """The value, or None if it is absent, damaged, or from another build of the tool."""
        if not self.folder:
            return None
        try:
            with open(os.path.join(self.folder, name), "rb") as stream:
                seal, body = stream.read(_SEAL_SIZE), stream.read()
        except OSError:
            return None
        return marshal.loads(body) if seal == _seal(body) else None

    def save(self, name: str, value: Any) -> None:
        if self.folder:
            body = marshal.dumps(value)
            with suppress(OSError):
                write_atomically(
                    os.path.join(self.folder, name), _seal(body) + body, mode=0o600, durable=False
                )


def _seal(body: bytes) -> bytes:
    return blake3(body, key=_build_key()).digest()


@cache
def _build_key() -> bytes:
    """Changes whenever our code, a library beside it or Python does; a version number would not."""
    marks = [sys.version, *(os.stat(p).st_mtime_ns for p in sys.path if _holds_libraries(p))]
    folders = [os.path.dirname(os.path.dirname(__file__))]
    while folders:
        for entry in os.scandir(folders.pop()):
            if entry.name.endswith(".py"):
                status = entry.stat()
                marks.append(f"{entry.name} {status.st_mtime_ns} {status.st_ctime_ns}")
            elif entry.name != "__pycache__" and entry.is_dir():
                folders.append(entry.path)
    return blake3(repr(marks).encode()).digest()


def _holds_libraries(folder: str) -> bool:
    return folder.endswith("-packages") and os.path.isdir(folder)
