"""Checking that the ledger would still be valid, before any of its files is changed."""

import os
from collections.abc import Iterable

from adr_ledger.adopt.naming import ids_meant
from adr_ledger.model.errors import AdrError, LedgerError, Problem, did_you_mean
from adr_ledger.model.ledger import Decision, Ledger
from adr_ledger.pipeline.project import Project
from adr_ledger.system.shared_edits import Edits
from adr_ledger.tree.overlay import OverlayTree


def decision_named(ledger: Ledger, name: str) -> Decision:
    """Return the decision that a typed id or number means, or raise AdrError."""
    found = ids_meant(name, ledger.decisions)
    if len(found) > 1:
        raise AdrError(f"`{name}` could mean {' or '.join(found)}; give the whole id")
    if not found:
        raise AdrError(f"no decision has the id `{name}`{did_you_mean(name, ledger.decisions)}")
    return ledger.decisions[found[0]]


def project_with_edits(project: Project, edits: Edits) -> Project:
    """Return the project as these edits would leave it, without writing them."""
    return project.over(OverlayTree(project.tree, edits))


def project_after(project: Project, edits: Edits) -> Project:
    """Return the project with these edits, or raise AdrError if its ledger would be invalid."""
    changed = project_with_edits(project, edits)
    try:
        _ = changed.ledger
    except LedgerError as error:
        raise invalid_edit_error(error.problems) from None
    return changed


def invalid_edit_error(problems: Iterable[Problem]) -> AdrError:
    """Return the error that refuses an edit because of the mistakes that it would leave."""
    return AdrError("\n  ".join(["nothing was changed, as the ledger would be wrong", *map(str, problems)]))


def path_exists(project: Project, path: str) -> bool:
    """Return whether anything is on disk at this path, even if git ignores it."""
    return os.path.lexists(os.path.join(project.root, path))
