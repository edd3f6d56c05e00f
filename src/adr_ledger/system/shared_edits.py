"""Editing a project's files while other commands may be, and several files as one."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from adr_ledger.model.errors import AdrError
from adr_ledger.system.cache import Cache
from adr_ledger.system.files import discard, inside, put_in_place, write_atomically, write_draft
from adr_ledger.system.folders import in_ci

Edits = Mapping[str, bytes | None]  # by path; None removes the file

_JOURNAL = "edit-under-way"
_locked: set[str] = set()  # by this process


@contextmanager
def editing_alone(folder: str) -> Iterator[None]:
    """Held from reading a file to writing it back, so that no other command's edit is lost in between.

    The lock is on the folder itself, so it needs no file and ends with its process. Windows and some
    network disks have no such lock, and there the edit goes ahead without one.
    """
    with ExitStack() as held:
        if sys.platform != "win32" and folder not in _locked:
            import fcntl

            with suppress(OSError):
                held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                _locked.add(folder)
                held.callback(_locked.discard, folder)
        yield


def write_all(root: str, edits: Edits, *, new: bool = False) -> None:
    """All is on disk before the first file is replaced, so a full disk changes nothing.

    With `new`, none of the files may exist. After a kill among the renames, `finish` does the rest.
    """
    _refuse_unwritable_names(edits)
    # Removals come last, so that a kill during a move leaves two copies and never none.
    ordered = sorted(edits.items(), key=lambda item: item[1] is None)
    full = {path: inside(root, path) for path in edits}
    if new and (taken := next((path for path in edits if os.path.lexists(full[path])), None)):
        raise AdrError(f"{taken} exists, and is never overwritten")
    journal = _journal(root if len(edits) > 1 else None)
    with ExitStack() as cleanup:
        drafts = {}
        for path, data in ordered:
            if data is not None:
                drafts[path] = write_draft(full[path], data)
                cleanup.callback(discard, drafts[path])
        journal.save(
            _JOURNAL, [(path, _content(full[path]), data, drafts.get(path)) for path, data in ordered]
        )
        for path, _ in ordered:
            if path in drafts:
                put_in_place(drafts[path], full[path])
            else:
                _remove(full[path])
    journal.save(_JOURNAL, [])


def unfinished(root: str) -> Edits:
    """What a killed command had yet to write. Nothing, once any of its files has been changed otherwise."""
    steps = [step[:3] for step in _journal(root).load(_JOURNAL) or () if step[1] != step[2]]
    now = {path: _content(inside(root, path)) for path, _, _ in steps}
    left = {path: data for path, before, data in steps if now[path] == before}
    done = [path for path, _, data in steps if now[path] == data]
    return left if done and len(done) + len(left) == len(steps) else {}


def finish(root: str) -> Edits:
    """Writes what a killed command had yet to write, and returns it."""
    for path, data in (left := unfinished(root)).items():
        if data is None:
            _remove(inside(root, path))
        else:
            write_atomically(inside(root, path), data)
    if steps := _journal(root).load(_JOURNAL):
        for draft in filter(None, (step[3] for step in steps)):
            discard(draft)
        _journal(root).save(_JOURNAL, [])
    return left


def _refuse_unwritable_names(edits: Edits) -> None:
    for path in edits:
        try:
            os.fsencode(path)
        except UnicodeEncodeError:
            raise AdrError(f"this locale cannot name the file {path}; set PYTHONUTF8=1") from None


def _journal(root: str | None) -> Cache:
    """Not in the project, nor read in CI, where someone else could supply one and have its files written."""
    return Cache(None if in_ci() else root)


def _content(full: str) -> bytes | None:
    with suppress(FileNotFoundError, NotADirectoryError), open(full, "rb") as stream:
        return stream.read()
    return None


def _remove(full: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(full)
