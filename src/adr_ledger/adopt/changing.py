"""Changing several of the ledger's files as one: validated first, and then written whole or not at all."""

import os
from collections.abc import Mapping
from contextlib import suppress

from adr_ledger.model.errors import AdrError, LedgerError, did_you_mean
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Decision, Ledger
from adr_ledger.pipeline.project import Project
from adr_ledger.system.files import inside, write_atomically, write_new
from adr_ledger.tree.overlay import OverlayTree

Edits = Mapping[str, bytes | None]  # by path; None removes the file


def decision_named(ledger: Ledger, name: str) -> Decision:
    """By its id in any letter case, or by the number that ends the id of one decision only."""
    typed, decisions = nfc(name.strip()).casefold(), ledger.decisions.values()
    found = [decision for decision in decisions if decision.id.casefold() == typed]
    if not found and typed.isdecimal():
        found = [decision for decision in decisions if _number_of(decision.id) == typed.lstrip("0")]
    if len(found) != 1:
        raise AdrError(f"no decision has the id `{name}`{did_you_mean(name, ledger.decisions)}")
    return found[0]


def _number_of(name: str) -> str | None:
    digits = name[len(name.rstrip("0123456789")) :]
    return digits.lstrip("0") if digits else None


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
    targets = {inside(root, path): data for path, data in edits.items()}
    undo: dict[str, bytes | None] = {}
    try:
        # Removals come last, so that a crash in a rename leaves two copies and never none.
        for full, data in sorted(targets.items(), key=lambda item: item[1] is None):
            before = None if new else _content(full)
            if not new:
                _put(full, data)
            elif not write_new(full, data or b""):
                raise AdrError(f"{os.path.relpath(full, root)} exists, and is never overwritten")
            undo[full] = before
    except BaseException:
        for full, before in undo.items():
            with suppress(OSError):
                _put(full, before)
        raise


def _content(full: str) -> bytes | None:
    with suppress(FileNotFoundError), open(full, "rb") as stream:
        return stream.read()
    return None


def _put(full: str, data: bytes | None) -> None:
    if data is None:
        os.unlink(full)
    else:
        write_atomically(full, data)
