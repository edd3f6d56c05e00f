"""The hard constraints that a proposed edit could break."""

from functools import cache
from typing import NamedTuple

from adr_ledger.checks.registry import check_type
from adr_ledger.model.ledger import Constraint, Scope, Spec
from adr_ledger.pipeline.project import Project
from adr_ledger.tree.scopes import covers


class Proposal(NamedTuple):
    """An edit to one file that has not been made yet."""

    path: str
    old: bytes | None  # None for a new file
    new: bytes


class EditGate(NamedTuple):
    """The part of a constraint's check that a single edit must meet, and the scope that it runs over."""

    constraint: Constraint
    spec: Spec
    scope: Scope


def gates_over(project: Project, path: str) -> tuple[list[EditGate], list[EditGate]]:
    """Return the gates that judge an edit to this file from the file alone, and those that need the tree."""

    @cache  # most constraints share a few scopes
    def is_covered(include: tuple[str, ...], exclude: tuple[str, ...]) -> bool:
        return covers(Scope(include, exclude), path, project.ledger.config.own_folders)

    of_file, of_tree = [], []
    for constraint in project.ledger.constraints.values():
        if not constraint.active or not constraint.check:
            continue
        ((whole, scope),) = constraint.gates
        check = check_type(whole)
        spec = check.for_one_edit(whole)
        if spec is None:
            continue
        reach = check.reach_of_edit(spec, path, in_scope=is_covered(scope.include, scope.exclude))
        if reach == "file":
            of_file.append(EditGate(constraint, spec, scope))
        elif reach == "tree":
            of_tree.append(EditGate(constraint, spec, scope))
    return of_file, of_tree
