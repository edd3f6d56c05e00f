"""Changing several of the ledger's files as one: validated first, and then written whole or not at all."""

import os
from collections.abc import Mapping
from contextlib import suppress

from adr_ledger.adopt.naming import ids_meant
from adr_ledger.model.errors import AdrError, LedgerError, did_you_mean
from adr_ledger.model.ledger import Decision, Ledger
from adr_ledger.pipeline.project import Project
from adr_ledger.system.cache import Cache
from adr_ledger.system.files import inside, write_atomically, write_new
from adr_ledger.system.folders import in_ci
from adr_ledger.tree.overlay import OverlayTree

Edits = Mapping[str, bytes | None]  # by path; None removes the file

_JOURNAL = "edit-under-way"


def decision_named(ledger: Ledger, name: str) -> Decision:
    found = ids_meant(name, ledger.decisions)
    if len(found) > 1:
        raise AdrError(f"`{name}` could mean {' or '.join(found)}; give the whole id")
    if not found:
        raise AdrError(f"no decision has the id `{name}`{did_you_mean(name, ledger.decisions)}")
    return ledger.decisions[found[0]]


def over(project: Project, edits: Edits) -> Project:
    return project.over(OverlayTree(project.tree, edits))


def after(project: Project, edits: Edits) -> Project:
    """The project as these edits would leave it. Refuses those that would leave its ledger wrong."""
    changed = over(project, edits)
    try:
        _ = changed.ledger
    except LedgerError as error:
        raise refusal(error) from None
    return changed


def refusal(error: LedgerError) -> AdrError:
    return AdrError(
        "\n  ".join(["nothing was changed, as the ledger would be wrong", *map(str, error.problems)])
    )


def is_taken(project: Project, path: str) -> bool:
    return os.path.lexists(os.path.join(project.root, path))


def write(root: str, edits: Edits, *, new: bool = False) -> None:
    """If one file cannot be written, the others are put back. With `new`, none of them may exist."""
    _refuse_unwritable_names(edits)
    # Removals come last, so that a crash in a rename leaves two copies and never none.
    ordered = sorted(edits.items(), key=lambda item: item[1] is None)
    steps = [(path, None if new else _content(inside(root, path)), data) for path, data in ordered]
    journal = _journal(root if len(steps) > 1 else None)
    journal.save(_JOURNAL, steps)
    undo: dict[str, bytes | None] = {}
    try:
        for path, before, data in steps:
            full = inside(root, path)
            if not new:
                _put(full, data)
            elif not write_new(full, data or b""):
                raise AdrError(f"{path} exists, and is never overwritten")
            undo[full] = before
    except BaseException:
        for full, before in undo.items():
            with suppress(OSError):
                _put(full, before)
        raise
    journal.save(_JOURNAL, [])


def unfinished(root: str) -> Edits:
    """What a killed command had yet to write. Nothing, once any of its files has been changed otherwise."""
    steps = [step for step in _journal(root).load(_JOURNAL) or () if step[1] != step[2]]
    now = {path: _content(inside(root, path)) for path, _, _ in steps}
    left = {path: data for path, before, data in steps if now[path] == before}
    done = [path for path, _, data in steps if now[path] == data]
    return left if done and len(done) + len(left) == len(steps) else {}


def finish(root: str) -> Edits:
    """Writes what a killed command had yet to write, and returns it."""
    for path, data in (left := unfinished(root)).items():
        _put(inside(root, path), data)
    if _journal(root).load(_JOURNAL):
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


def _put(full: str, data: bytes | None) -> None:
    if data is None:
        os.unlink(full)
    else:
        write_atomically(full, data)
