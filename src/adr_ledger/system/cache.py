"""Plain data kept between runs in the user's cache folder. Losing it costs time and nothing else."""

import marshal
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from blake3 import blake3

from adr_ledger import __version__
from adr_ledger.system.files import write_atomically
from adr_ledger.system.folders import cache_folder

MAX_IDLE_DAYS = 30
_DAY = 86400
_VERSIONS_KEPT = 8  # today's, the base's, and a few branches'
_PREFIX = "project-"
_SEAL_SIZE = 32


class Cache:
    """One project's entries. With no root, nothing is read or kept."""

    def __init__(self, root: str | None) -> None:
        self.folder = root and os.path.join(cache_folder(), _PREFIX + blake3(os.fsencode(root)).hexdigest(12))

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
        if not self.folder:
            return
        body = marshal.dumps(value)
        with suppress(OSError):
            if not os.path.isdir(self.folder):
                os.makedirs(self.folder, mode=0o700, exist_ok=True)
                _forget_idle_projects()
            write_atomically(os.path.join(self.folder, name), _seal(body) + body, mode=0o600, durable=False)

    def derived(self, kind: str, source: object, derive: Callable[[], Any]) -> Any:
        """What follows from `source` alone, worked out only if it is not among the last few of its kind."""
        name = f"{kind}-{blake3(repr(source).encode()).hexdigest(16)}"
        if (value := self.load(name)) is None:
            self.save(name, value := derive())
            self._trim(kind)
        return value

    def _trim(self, kind: str) -> None:
        with suppress(OSError):
            entries = [(e.stat().st_mtime, e) for e in os.scandir(self.folder)] if self.folder else []
            versions = sorted((when, e.path) for when, e in entries if e.name.startswith(f"{kind}-"))
            # A run that was killed while it wrote leaves a draft.
            drafts = [e.path for when, e in entries if e.name.endswith(".tmp") and when < time.time() - _DAY]
            for path in [path for _, path in versions[:-_VERSIONS_KEPT]] + drafts:
                os.unlink(path)


def _forget_idle_projects() -> None:
    import shutil

    for entry in os.scandir(cache_folder()):
        if entry.name.startswith(_PREFIX) and entry.stat().st_mtime < time.time() - MAX_IDLE_DAYS * _DAY:
            shutil.rmtree(entry.path, ignore_errors=True)


def _seal(body: bytes) -> bytes:
    return blake3(body, key=_build_key()).digest()


@cache
def _build_key() -> bytes:
    """Changes whenever our code, a library beside it or Python does; a version number would not."""
    marks = [sys.version, __version__, *(os.stat(p).st_ctime_ns for p in sys.path if _holds_libraries(p))]
    package = os.path.dirname(os.path.dirname(__file__))
    marks.append(package)
    # An installed copy changes only with the folder that it is in; a checkout, with any of its files.
    folders = [] if _holds_libraries(os.path.dirname(package)) else [package]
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
