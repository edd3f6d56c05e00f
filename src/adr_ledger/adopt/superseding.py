"""One decision in the place of another."""

from collections.abc import Iterable
from functools import partial

from adr_ledger.adopt import changing
from adr_ledger.ledger.editing import edited_bytes, rewrite_scalars, set_key
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import Constraint, Decision, Ledger
from adr_ledger.pipeline.project import Project
from adr_ledger.system.shared_edits import write_all


def supersede(project: Project, old: Decision, new: Decision, *, keep_constraints: bool) -> Ledger:
    """The ledger afterwards. The old decision's own file is not edited."""
    if old.id == new.id:
        raise AdrError("a decision cannot supersede itself")
    if new.status not in ("proposed", "accepted"):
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
    kept = project.ledger.constraints_of(old.id) if keep_constraints else []
    for path in {constraint.path for constraint in kept}:
        in_file = [constraint for constraint in kept if constraint.path == path]
        edits[path] = edited_bytes(project.root, path, partial(_handed_over, in_file, new.id))
    ledger = changing.after(project, edits).ledger
    write_all(project.root, edits)
    return ledger


def _handed_over(constraints: Iterable[Constraint], decision: str, text: str) -> str:
    names = {constraint.id for constraint in constraints}
    return rewrite_scalars(
        text, lambda name, keys, value: decision if name in names and keys == ("decision",) else value
    )


def lapsed(before: Ledger, after: Ledger) -> list[str]:
    """The constraints that were enforced, and no longer are."""
    return [
        name for name, old in before.constraints.items() if old.active and not after.constraints[name].active
    ]
