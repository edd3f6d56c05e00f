"""The hard constraints that a proposed edit could break."""

from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.checks.registry import check_type
from adr_ledger.model.ledger import MODULE_CHECKS, Constraint, Scope, Spec
from adr_ledger.pipeline.project import Project
from adr_ledger.tree.scopes import covers

# By check type, the keys that an edit to another file can still satisfy, each with its neutral value.
_FOR_LATER: dict[str, Spec] = {
    "files": {"require": [], "companion": []},
    "changes": {"companion": []},
    "data": {"same_as": None},
    "dependencies": {"require": []},
}
_NOT_FOR_ONE_EDIT = ("command", "review", "guides")
# An edit to a file that these reach by an import or an include can add findings in another.
_FOLLOW_REFERENCES = (*MODULE_CHECKS, "dependencies")


class Proposal(NamedTuple):
    path: str
    old: bytes | None  # None for a new file
    new: bytes


class Gate(NamedTuple):
    constraint: Constraint
    spec: Spec
    scope: Scope


def gates_over(project: Project, path: str) -> tuple[list[Gate], list[Gate]]:
    """Those that judge the file alone, and those that reach it from other files."""
    gates, own_folders = list(_gates(project)), project.ledger.config.own_folders
    scopes = {(gate.scope.include, gate.scope.exclude) for gate in gates}
    covering = {key for key in scopes if covers(Scope(*key), path, own_folders)}
    alone, linked = [], []
    for gate in gates:
        in_scope = (gate.scope.include, gate.scope.exclude) in covering
        kind = gate.spec["type"]
        if kind in _FOLLOW_REFERENCES and check_type(gate.spec).consults(gate.spec, path):
            linked.append(gate)
        elif in_scope and kind not in MODULE_CHECKS:
            alone += [gate] * (kind != "changes" or _names_findings(gate.spec, path))
    return alone, linked


def _gates(project: Project) -> Iterator[Gate]:
    for constraint in project.ledger.constraints.values():
        if constraint.active and constraint.check and constraint.check["type"] not in _NOT_FOR_ONE_EDIT:
            ((spec, scope),) = constraint.gates
            if later := _FOR_LATER.get(spec["type"]):
                spec = spec | later
            elif spec.get("anywhere"):
                spec = spec | {"require": [], "anywhere": False}
            yield Gate(constraint, spec, scope)


def _names_findings(spec: Spec, path: str) -> bool:
    """Running a `changes` check lists the tree, so first ask whether it objects to this name."""
    from adr_ledger.checks.files import named_findings

    return any(named_findings(spec, (path,)))
