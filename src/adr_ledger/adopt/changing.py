"""Seeing that the ledger would still be right, before any of its files is changed."""

import os

from adr_ledger.adopt.naming import ids_meant
from adr_ledger.model.errors import AdrError, LedgerError, did_you_mean
from adr_ledger.model.ledger import Decision, Ledger
from adr_ledger.pipeline.project import Project
from adr_ledger.system.shared_edits import Edits
from adr_ledger.tree.overlay import OverlayTree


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
