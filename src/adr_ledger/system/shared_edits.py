"""Editing a project's files while other commands may be, and several files as one."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from adr_ledger.system.files import _discard, _write_draft, inside


@contextmanager
def editing_alone(folder: str) -> Iterator[None]:
    """Held from reading a file to writing it back, so that no other command's edit is lost in between.

    The lock is on the folder itself, so it needs no file and ends with its process. Windows and some
    network disks have no such lock, and there the edit goes ahead without one.
    """
    with ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def write_all(root: str, contents: Mapping[str, bytes | None]) -> None:
    """None removes a file. All is on disk before the first is replaced, so a full disk changes nothing."""
    targets = {inside(root, path): data for path, data in contents.items()}
    drafts: dict[str, str] = {}
    try:
        for full, data in targets.items():
            if data is not None:
                drafts[full] = _write_draft(full, data, 0o666, durable=True)
                with suppress(FileNotFoundError):
                    os.chmod(drafts[full], os.stat(full).st_mode & 0o777)
        for full, draft in drafts.items():
            os.replace(draft, full)
        for full in targets.keys() - drafts.keys():
            with suppress(FileNotFoundError):
                os.unlink(full)
    finally:
        for draft in drafts.values():
            _discard(draft)
