"""The rules for a path, as data and as text. The path need not exist, and no source file is read."""

import os
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import Any, TypedDict

from adr_ledger.agents.messages import reason_for, shortened
from adr_ledger.checks.registry import check_type
from adr_ledger.formats.text import one_line
from adr_ledger.model import globs
from adr_ledger.model.errors import NO_LEDGER, AdrError
from adr_ledger.model.ledger import EVERYTHING, Constraint, Scope, starters_last
from adr_ledger.repo.tree import covers, expand
from adr_ledger.reports.style import Page
from adr_ledger.run.project import Project
from adr_ledger.run.selection import path_in_project


class _PathRule(TypedDict):
    """A constraint, with those of the given paths that it is for."""

    id: str
    kind: str
    decision: str
    rule: str
    fix: str | None
    gated: bool
    depends_on_content: bool
    poles: dict[str, str]  # what each one means, by name
    paths: list[str]
    waivers: list[dict[str, Any]]


class _DecisionSummary(TypedDict):
    id: str
    title: str
    reason: str | None
    path: str  # its document, or else its file in the ledger
    paths: list[str]  # those of the given paths that it governs


class PathRules(TypedDict):
    """The rules for some paths, as `adr for --format json` prints them."""

    schema: str
    paths: list[str]
    constraints: list[_PathRule]
    decisions: list[_DecisionSummary]


def rules_for_paths(project: Project, given: Iterable[str]) -> PathRules:
    """Return the constraints and decisions in force for any of the paths. A folder has all below it."""
    ledger = project.ledger
    if not ledger.decisions:
        raise AdrError(NO_LEDGER)
    is_folder = {}
    for name in given:
        path = path_in_project(project.root, name)
        is_folder[path] = name.endswith(("/", os.sep)) or os.path.isdir(os.path.join(project.root, path))

    @cache  # most constraints share a few scopes
    def paths_in(include: tuple[str, ...], exclude: tuple[str, ...]) -> set[str]:
        found = set()
        for path in is_folder:
            takes_in = _reaches_below if is_folder[path] else covers
            if takes_in(Scope(include, exclude), path, ledger.config.own_folders):
                found.add(path)
        return found

    @cache
    def applies(triggers: tuple[str, ...]) -> bool:
        """Return whether a file meets an `applies_if`, or would once the given files are written."""
        scope, own_folders = Scope(triggers), ledger.config.own_folders
        if any(covers(scope, path, own_folders) for path in is_folder if not is_folder[path]):
            return True
        return bool(expand(scope, project.tree.paths, own_folders).paths)

    governed = {d.id: set(paths_in(d.scope.include, d.scope.exclude)) for d in ledger.accepted if d.scope}
    rules = []
    for constraint in ledger.constraints.values():
        if not constraint.active or (constraint.applies_if and not applies(constraint.applies_if)):
            continue
        found: set[str] = set()
        # A rule with neither a scope nor a check reaches as far as its decision does.
        inherited = None if constraint.gates else ledger.decisions[constraint.decision].scope
        for scope in constraint.stated_scopes or [inherited or EVERYTHING]:
            found |= paths_in(scope.include, scope.exclude)
        spec = constraint.check
        if spec and not constraint.scope:
            found = {path for path in found if is_folder[path] or check_type(spec).concerns(spec, path)}
        if found:
            rules.append(_path_rule(project, constraint, [path for path in is_folder if path in found]))
            governed.setdefault(constraint.decision, set()).update(found)
    decisions = starters_last(decision for decision in ledger.accepted if governed.get(decision.id))
    rules.sort(key=lambda rule: ledger.decisions[rule["decision"]].is_starter)
    return {
        "schema": "adr.rules/1",
        "paths": [path or "." for path in is_folder],
        "constraints": rules,
        "decisions": [
            {
                "id": d.id,
                "title": d.title,
                "reason": reason_for(project, d),
                "path": d.document or d.path,
                "paths": [path or "." for path in is_folder if path in governed[d.id]],
            }
            for d in decisions
        ],
    }


def render_rules(rules: PathRules, *, colour: bool) -> str:
    """Return the rules as text, grouped by decision."""
    page = Page(colour=colour)
    by_decision: dict[str, list[_PathRule]] = {}
    for constraint in rules["constraints"]:
        by_decision.setdefault(constraint["decision"], []).append(constraint)
    for decision in rules["decisions"]:
        page.gap()
        page.add(("bold", f"{decision['id']} {one_line(decision['title'])}"))
        if decision["reason"]:
            page.add(("blue", "  why: "), shortened(decision["reason"]))
        page.add(("blue", "  read: "), decision["path"])
        if decision["id"] not in by_decision:
            page.add(
                ("dim", f"  It governs {', '.join(decision['paths'])}, and no constraint checks it there.")
            )
        for constraint in by_decision.get(decision["id"], ()):
            _add_rule(page, constraint, rules["paths"])
    with_rules = {path for constraint in rules["constraints"] for path in constraint["paths"]}
    if without_rules := [path for path in rules["paths"] if path not in with_rules]:
        page.gap()
        page.add(f"No constraint is for {', '.join(without_rules)}.")
    return page.text()


def _reaches_below(scope: Scope, folder: str, own_folders: tuple[str, ...]) -> bool:
    """Return whether the scope could take in a file below the folder."""
    folder = globs.nfc(folder)
    for glob in chain.from_iterable(map(globs.parse, scope.exclude)):
        is_whole_folder = glob.text.removesuffix("**").strip("/") == glob.names
        if glob.names and is_whole_folder and globs.is_under(folder, glob.names):
            return False
    # The ledger's own folders are in a scope only if a glob names them.
    hidden_in = [own for own in own_folders if globs.is_under(folder, own)]
    for glob in chain.from_iterable(map(globs.parse, scope.include)):
        overlaps = globs.is_under(glob.names, folder) or globs.is_under(folder, glob.names)
        if overlaps and all(globs.is_under(glob.names, own) for own in hidden_in):
            return True
    return False


def _path_rule(project: Project, constraint: Constraint, paths: list[str]) -> _PathRule:
    return {
        "id": constraint.id,
        "kind": constraint.kind,
        "decision": constraint.decision,
        "rule": constraint.rule,
        "fix": constraint.fix,
        "gated": bool(constraint.gates),
        "depends_on_content": any(scope.where or scope.unless for scope in constraint.stated_scopes),
        "poles": {pole.name: pole.means for pole in constraint.poles},
        "paths": [path or "." for path in paths],
        "waivers": [
            waiver._asdict()
            for waiver in constraint.waivers
            if project.today <= waiver.expires and any(map(globs.matcher(waiver.paths), paths))
        ],
    }


def _add_rule(page: Page, constraint: _PathRule, paths: list[str]) -> None:
    notes = []
    if constraint["poles"]:
        notes.append("a tension")
    if not constraint["gated"]:
        notes.append("not checked")
    if constraint["depends_on_content"]:
        notes.append("depending on content")
    if len(constraint["paths"]) < len(paths):
        notes.append(f"for {', '.join(constraint['paths'])}")
    aside = f" ({'; '.join(notes)})" if notes else ""
    page.add("  - ", ("bold", constraint["id"]), ("dim", aside), f": {one_line(constraint['rule'])}")
    for name, means in constraint["poles"].items():
        page.add(("blue", f"    {name}: "), one_line(means))
    if constraint["fix"]:
        page.add(("blue", "    fix: "), one_line(constraint["fix"]))
    for waiver in constraint["waivers"]:
        summary = f"{', '.join(waiver['paths'])} until {waiver['expires']}: {one_line(waiver['reason'])}"
        page.add(("blue", "    waived: "), summary)
