"""Putting one decision in the place of another."""

from functools import partial

from adr_ledger.adopt.changing import (
    project_after,
)
from adr_ledger.ledger.editing import KeyPath, edited_bytes, rewrite_scalars, set_key
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import CURRENT_STATUSES, Decision, Ledger
from adr_ledger.pipeline.project import Project
from adr_ledger.system.shared_edits import write_all


def supersede(project: Project, old: Decision, new: Decision, *, keep_constraints: bool) -> Ledger:
    """Make `new` supersede `old`, and return the ledger afterwards. The old decision is not edited."""
    if old.id == new.id:
        raise AdrError("a decision cannot supersede itself")
    if new.status not in CURRENT_STATUSES:
        raise AdrError(f"{new.id} is {new.status}, so it can replace nothing")
    if keep_constraints and new.status != "accepted":
        raise AdrError(
            f"the constraints would be inactive under {new.id}, which is proposed; accept it first"
        )
    edits = {}
    if old.id not in new.supersedes:
        names = [*new.supersedes, old.id]
        edits[new.path] = edited_bytes(
            project.root, new.path, lambda text: set_key(text, new.id, "supersedes", names, after="status")
        )
    if keep_constraints:
        kept = project.ledger.constraints_of(old.id)
        ids = {constraint.id for constraint in kept}

        def hand_over(entry_id: str | None, keys: KeyPath, value: str) -> str:
            return new.id if entry_id in ids and keys == ("decision",) else value

        for path in {constraint.path for constraint in kept}:
            edits[path] = edited_bytes(project.root, path, partial(rewrite_scalars, rewrite=hand_over))
    ledger = project_after(project, edits).ledger
    write_all(project.root, edits)
    return ledger


def lapsed(before: Ledger, after: Ledger) -> list[str]:
    """Return the ids of the constraints that were enforced, and no longer are."""
    return [
        name for name, old in before.constraints.items() if old.active and not after.constraints[name].active
    ]
