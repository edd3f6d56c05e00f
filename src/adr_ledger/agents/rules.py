"""The rules for a path, as plain data. The path need not exist, and no file of the project is read."""

import os
from collections.abc import Iterable
from typing import Any

from adr_ledger.checks.registry import check_type
from adr_ledger.model import globs
from adr_ledger.model.errors import NO_LEDGER, AdrError
from adr_ledger.model.ledger import EVERYTHING, Constraint, Scope
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.selection import path_in_project
from adr_ledger.reports.guides import scopes_of
from adr_ledger.tree.scopes import covers


def rules_for(project: Project, given: Iterable[str]) -> dict[str, Any]:
    """Each constraint once, with the paths that it is for. A folder has the rules of all below it."""
    ledger = project.ledger
    if not ledger.decisions:
        raise AdrError(NO_LEDGER)
    paths = {path_in_project(project.root, each): each.endswith(("/", os.sep)) for each in given}
    folders = {p for p, slash in paths.items() if slash or os.path.isdir(os.path.join(project.root, p))}
    reached: dict[tuple[tuple[str, ...], ...], list[str]] = {}
    constraints = []
    for constraint in (c for c in ledger.constraints.values() if c.active):
        found = set[str]()
        for scope in scopes_of(constraint) or [EVERYTHING]:
            if (key := (scope.include, scope.exclude)) not in reached:
                own = ledger.config.own_folders
                reached[key] = [p for p in paths if (_reaches if p in folders else covers)(scope, p, own)]
            found.update(reached[key])
        if not constraint.scope and (spec := constraint.check):
            found = {path for path in found if path in folders or check_type(spec).concerns(spec, path)}
        if found:
            constraints.append(_described(project, constraint, [path for path in paths if path in found]))
    decisions = [ledger.decisions[name] for name in dict.fromkeys(each["decision"] for each in constraints)]
    return {
        "schema": "adr.rules/1",
        "paths": [path or "." for path in paths],
        "constraints": constraints,
        "decisions": [
            {"id": d.id, "title": d.title, "reason": d.context or d.decision, "path": d.document or d.path}
            for d in decisions
        ],
    }


def _reaches(scope: Scope, folder: str, own_folders: tuple[str, ...]) -> bool:
    """Whether the scope could take in a file below the folder."""
    folder = globs.nfc(folder)
    if any(glob.names and _is_whole(glob, folder) for text in scope.exclude for glob in globs.parse(text)):
        return False
    hidden_in = [own for own in own_folders if globs.is_under(folder, own)]
    return any(
        (globs.is_under(glob.names, folder) or globs.is_under(folder, glob.names))
        and all(globs.is_under(glob.names, own) for own in hidden_in)
        for text in scope.include
        for glob in globs.parse(text)
    )


def _is_whole(glob: globs.Glob, folder: str) -> bool:
    return globs.is_under(folder, glob.names) and glob.text.removesuffix("**").strip("/") == glob.names


def _described(project: Project, constraint: Constraint, paths: list[str]) -> dict[str, Any]:
    return {
        "id": constraint.id,
        "kind": constraint.kind,
        "decision": constraint.decision,
        "rule": constraint.rule,
        "fix": constraint.fix,
        "gated": bool(constraint.gates),
        "depends_on_content": any(scope.where or scope.unless for scope in scopes_of(constraint)),
        "poles": {pole.name: pole.means for pole in constraint.poles},
        "paths": [path or "." for path in paths],
        "waivers": [
            waiver._asdict()
            for waiver in constraint.waivers
            if project.today <= waiver.expires and any(map(globs.matcher(waiver.paths), paths))
        ],
    }
