"""What is kept between runs in the user's cache folder: values by name, and journals of recent events.

It is all a convenience, so a full, read-only or emptied cache is no error.
"""

import json
import marshal
import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from blake3 import blake3

from adr_ledger import __version__
from adr_ledger.repo.files import write_atomically
from adr_ledger.repo.folders import cache_folder, project_id

MAX_IDLE_DAYS = 30
MAX_JOURNAL_BYTES = 512 * 1024  # the file before it is kept too, so twice this on disk

_VERSIONS_KEPT = 8  # today's, the base's, and a few branches'
_PREFIX = "project-"
_CHECKSUM_SIZE = 32


class Cache:
    """One project's cached values, by name. With no root, nothing is read or kept."""

    def __init__(self, root: str | None) -> None:
        self.folder: str | None = None
        if root:
            self.folder = os.path.join(cache_folder(), _PREFIX + project_id(root))

    @property
    def keeps_values(self) -> bool:
        return self.folder is not None

    def load(self, name: str) -> Any:
        """Return a value, or None if it is absent, damaged, or from another build of the tool."""
        if not self.folder:
            return None
        try:
            with open(os.path.join(self.folder, name), "rb") as stream:
                checksum = stream.read(_CHECKSUM_SIZE)
                body = stream.read()
        except OSError:
            return None
        if checksum != _checksum(body):
            return None
        return marshal.loads(body)

    def save(self, name: str, value: Any) -> None:
        """Keep a value that `marshal` can write."""
        if not self.folder:
            return
        body = marshal.dumps(value)
        with suppress(OSError):
            if not os.path.isdir(self.folder):
                os.makedirs(self.folder, mode=0o700, exist_ok=True)
                _forget_idle_projects()
            path = os.path.join(self.folder, name)
            write_atomically(path, _checksum(body) + body, mode=0o600, durable=False)

    def derived(self, kind: str, source: object, derive: Callable[[], Any]) -> Any:
        """Return `derive()`, which depends on `source` alone. The last few results of each kind are kept."""
        if not self.folder:
            return derive()
        name = f"{kind}-{blake3(repr(source).encode()).hexdigest(16)}"
        value = self.load(name)
        if value is None:
            value = derive()
            self.save(name, value)
            _trim(self.folder, kind)
        return value


class MemoryCache(Cache):
    """Keeps values only for as long as the process runs. They are shared, not copied."""

    def __init__(self) -> None:
        super().__init__(None)
        self._values: dict[str, Any] = {}

    @property
    def keeps_values(self) -> bool:
        return True

    def load(self, name: str) -> Any:
        return self._values.get(name)

    def save(self, name: str, value: Any) -> None:
        self._values[name] = value

    def derived(self, kind: str, source: object, derive: Callable[[], Any]) -> Any:
        """Return `derive()`. Only the last result of each kind is kept."""
        last_source, value = self._values.get(kind, (None, None))
        if last_source != repr(source):
            value = derive()
            self._values[kind] = repr(source), value
        return value


def append_to_journal(path: str, entries: Iterable[object]) -> None:
    """Add entries to a file of JSON lines."""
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


def _trim(folder: str, kind: str) -> None:
    """Delete the oldest results of a kind, and the drafts that killed runs left behind."""
    with suppress(OSError):
        entries = sorted(os.scandir(folder), key=lambda entry: entry.stat().st_mtime)
        versions = [entry for entry in entries if entry.name.startswith(f"{kind}-")]
        drafts = [entry for entry in entries if entry.name.endswith(".tmp") and _age_in_days(entry) > 1]
        for entry in versions[:-_VERSIONS_KEPT] + drafts:
            os.unlink(entry.path)


def _age_in_days(entry: os.DirEntry[str]) -> float:
    return (time.time() - entry.stat().st_mtime) / 86400


def _forget_idle_projects() -> None:
    for entry in os.scandir(cache_folder()):
        if entry.name.startswith(_PREFIX) and _age_in_days(entry) > MAX_IDLE_DAYS:
            import shutil

            shutil.rmtree(entry.path, ignore_errors=True)


def _checksum(body: bytes) -> bytes:
    return blake3(body, key=_build_key()).digest()


@cache
def _build_key() -> bytes:
    """Return a key that changes with our code, any library beside it or Python, as no version number does."""
    parts = [sys.version, __version__, *(_change_times(os.stat(p)) for p in sys.path if _holds_libraries(p))]
    package = os.path.dirname(os.path.dirname(__file__))
    parts.append(package)
    # An installed copy changes only with the folder that it is in; a checkout, with any of its files.
    folders = [] if _holds_libraries(os.path.dirname(package)) else [package]
    while folders:
        for entry in os.scandir(folders.pop()):
            if entry.name.endswith(".py"):
                parts.append(f"{entry.name} {_change_times(entry.stat())}")
            elif entry.name != "__pycache__" and entry.is_dir():
                folders.append(entry.path)
    return blake3(repr(parts).encode()).digest()


def _change_times(status: os.stat_result) -> str:
    # An installer can set the first back, and on Windows the second is the time of creation.
    return f"{status.st_mtime_ns} {status.st_ctime_ns}"


def _holds_libraries(folder: str) -> bool:
    return folder.endswith("-packages") and os.path.isdir(folder)
