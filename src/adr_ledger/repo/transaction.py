"""Editing a project's files while other commands may be, and several files as one."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from adr_ledger.formats.text import path_bytes, path_text
from adr_ledger.model.errors import AdrError
from adr_ledger.repo.files import discard, inside, put_in_place, write_atomically, write_draft
from adr_ledger.repo.folders import in_ci, project_id, state_folder

Edits = Mapping[str, bytes | None]  # by path; None removes the file

_locked: set[str] = set()  # by this process


class _PlannedWrite(NamedTuple):
    """One file of an edit under way, as its record has it. None stands for no file."""

    path: str
    before: str | None
    after: str | None
    draft: str | None


@contextmanager
def editing_alone(folder: str) -> Iterator[None]:
    """Lock a folder, so that no other command's edit is lost between reading a file and writing it back.

    The lock is on the folder itself, so it needs no file and ends with its process. Windows and some
    network disks have no such lock, and there the edit goes ahead without one.
    """
    with ExitStack() as held:
        if sys.platform != "win32" and folder not in _locked:
            import fcntl

            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                _locked.add(folder)
                held.callback(_locked.discard, folder)
        yield


def write_all(root: str, edits: Edits, *, new: bool = False) -> None:
    """Write several files as one edit. With `new`, none of them may exist.

    Every draft is on disk before the first file is replaced, so a full disk changes nothing. If the
    command is killed among the renames, `finish` does the rest.
    """
    full = {}
    for path in edits:
        try:
            os.fsencode(path)
        except UnicodeEncodeError:
            raise AdrError(f"this locale cannot name the file {path}; set PYTHONUTF8=1") from None
        full[path] = inside(root, path)
        if new and os.path.lexists(full[path]):
            raise AdrError(f"{path} exists, and is never overwritten")

    with ExitStack() as cleanup:
        plan = []
        # Removals come last, so that a kill during a move leaves two copies and never none.
        for path, data in sorted(edits.items(), key=lambda edit: edit[1] is None):
            after = draft = None
            if data is not None:
                after = path_text(data)
                draft = write_draft(full[path], data)
                cleanup.callback(discard, draft)
            plan.append(_PlannedWrite(path, _content(full[path]), after, draft))
        is_recorded = len(plan) > 1 and not in_ci()
        if is_recorded:
            with suppress(OSError):  # a read-only home must not stop the edit
                write_atomically(_plan_file(root), json.dumps(plan).encode(), mode=0o600)
        for write in plan:
            if write.draft:
                put_in_place(write.draft, full[write.path])
            else:
                _remove(full[write.path])
    if is_recorded:
        discard(_plan_file(root))


def unfinished(root: str) -> Edits:
    """Return what a killed command had yet to write, or nothing if one of its files has changed since."""
    left: dict[str, bytes | None] = {}
    has_begun = False
    for write in _load_plan(root):
        if write.before == write.after:
            continue
        now = _content(inside(root, write.path))
        if now == write.after:
            has_begun = True
        elif now != write.before:
            return {}
        elif write.after is None:
            left[write.path] = None
        else:
            left[write.path] = path_bytes(write.after)
    return left if has_begun else {}


def finish(root: str) -> Edits:
    """Write what a killed command had yet to write, and return it."""
    left = unfinished(root)
    for path, data in left.items():
        if data is None:
            _remove(inside(root, path))
        else:
            write_atomically(inside(root, path), data)
    for write in _load_plan(root):
        if write.draft:
            discard(write.draft)
    discard(_plan_file(root))
    return left


def _plan_file(root: str) -> str:
    return os.path.join(state_folder(), f"edit-{project_id(root)}.json")


def _load_plan(root: str) -> list[_PlannedWrite]:
    """Return the writes of the edit under way, if there is one.

    The record is outside the project and is never read in CI, because whoever could supply one could have
    any of the project's files written.
    """
    if in_ci():
        return []
    try:
        with open(_plan_file(root), "rb") as stream:
            return [_PlannedWrite(*write) for write in json.load(stream)]
    except (OSError, ValueError, TypeError):
        return []


def _content(full: str) -> str | None:
    """Return a file's bytes as text that loses none of them, or None if there is no such file."""
    with suppress(FileNotFoundError, NotADirectoryError), open(full, "rb") as stream:
        return path_text(stream.read())
    return None


def _remove(full: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(full)
