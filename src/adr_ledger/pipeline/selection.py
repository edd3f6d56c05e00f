"""Which constraints a run's options choose."""

import os
import posixpath
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from adr_ledger.checks.registry import check_type
from adr_ledger.formats.text import well_formed
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.ledger import CONFIG_PATHS, YAML_ENDINGS, Constraint, Ledger
from adr_ledger.system.folders import path_below
from adr_ledger.tree.scopes import expand, reaches_into
from adr_ledger.verdicts.baselines import baseline_path


class Selection(NamedTuple):
    """A constraint is chosen if every option that is given chooses it."""

    paths: tuple[str, ...] = ()  # relative to the root; "" is the root
    only: tuple[str, ...] = ()
    changed: bool = False
    stage: str | None = None
    shard: tuple[int, int] | None = None
    skip_commands: bool = False

    def as_recorded(self) -> dict[str, Any]:
        recorded = self._asdict() | {
            "paths": [well_formed(path) or "." for path in self.paths],
            "only": list(self.only),
            "shard": self.shard and "{}/{}".format(*self.shard),
        }
        return {key: value for key, value in recorded.items() if value}


def path_in_project(root: str, given: str) -> str:
    """A path from the command line as the project spells it. It need not exist."""
    # With --root from elsewhere, a relative path can only be meant from the root.
    is_in_root = path_below(root, os.getcwd()) is not None
    candidates = [os.path.abspath(given)] + [os.path.abspath(os.path.join(root, given))] * (not is_in_root)
    for full in candidates:
        folder, name = os.path.split(full)
        for resolved in (os.path.join(os.path.realpath(folder), name), os.path.realpath(full)):
            if (path := path_below(root, resolved)) is not None:
                return path
    raise AdrError(f"{given} is outside the project")


def left_out(
    ledger: Ledger, selection: Selection, files: Sequence[str], changed: Sequence[str]
) -> dict[str, str]:
    """The active constraints that are not chosen, each with the reason. `files` is sorted."""
    active = [constraint for constraint in ledger.constraints.values() if constraint.active]
    tests: list[tuple[str, Iterable[Constraint]]] = []
    if selection.only:
        tests.append(("--only", named(ledger, selection.only)))
    if selection.paths:
        tests.append(("the paths given", _affected_by_given(ledger, active, selection.paths, files)))
    if selection.changed:
        tests.append(("--changed", affected_by(ledger, active, changed)))
    if selection.stage:
        tests.append((f"--stage {selection.stage}", [c for c in active if selection.stage in c.stages]))
    if selection.shard:
        number, shards = selection.shard
        # Dealt out in turn with the commands together, since they are what takes the time.
        in_turn = sorted(active, key=lambda constraint: (not constraint.runs_commands, constraint.id))
        tests.append((f"--shard {number}/{shards}", in_turn[number - 1 :: shards]))
    if selection.skip_commands:
        tests.append(("--skip-commands", [c for c in active if not c.runs_commands]))
    reasons: dict[str, str] = {}
    for option, chosen in reversed(tests):
        names = {constraint.id for constraint in chosen}
        reasons |= {
            constraint.id: f"left out by {option}" for constraint in active if constraint.id not in names
        }
    return reasons


def named(ledger: Ledger, names: Iterable[str]) -> list[Constraint]:
    """The constraints with one of these ids, decisions or tags."""
    known = {*ledger.constraints, *ledger.decisions, *ledger.tags}
    typed = map(globs.nfc, names)
    wanted = {part.strip() for name in typed for part in ([name] if name in known else name.split(","))}
    if unknown := sorted(wanted - known):
        said = (
            f"no constraint, decision or tag is called `{name}`{did_you_mean(name, known)}"
            for name in unknown
        )
        raise AdrError("\n".join(said))
    return [c for c in ledger.constraints.values() if not wanted.isdisjoint((c.id, c.decision, *c.tags))]


def affected_by(ledger: Ledger, constraints: Iterable[Constraint], paths: Iterable[str]) -> list[Constraint]:
    """The constraints whose verdicts a change to these files could change."""
    touched = sorted(set(paths))
    names = set(map(globs.nfc, touched))
    # Any decision may supersede any other, and an ignore file decides which files there are.
    if any(
        path in CONFIG_PATHS
        or posixpath.basename(path) in (".gitignore", ".gitattributes")
        or (
            path.lower().endswith(YAML_ENDINGS)
            and any(globs.is_under(path, f) for f in ledger.config.decisions)
        )
        for path in names
    ):
        return list(constraints)
    in_scope: dict[tuple[tuple[str, ...], ...], bool] = {}

    def is_affected(constraint: Constraint) -> bool:
        if globs.nfc(constraint.path) in names or baseline_path(constraint.id) in names:
            return True
        for scope in [scope for _, scope in constraint.gates] or filter(None, [constraint.scope]):
            if (key := (scope.include, scope.exclude)) not in in_scope:
                in_scope[key] = bool(expand(scope, touched, ledger.config.own_folders).paths)
            if in_scope[key]:
                return True
        return any(check_type(spec).consults(spec, path) for spec, _ in constraint.gates for path in touched)

    return list(filter(is_affected, constraints))


def _affected_by_given(
    ledger: Ledger, constraints: list[Constraint], given: Iterable[str], files: Sequence[str]
) -> list[Constraint]:
    paths, folders = [], []
    for path in given:
        below = globs.starting_with(path + "/" if path else "", files)
        paths += [path, *below]
        # A name that is not there and has no extension may be a folder that was deleted with any files in it.
        if not below and "." not in posixpath.basename(path) and not globs.exists(globs.nfc(path), files):
            folders.append(path)
    reaching = [c for c in constraints if any(reaches_into(s, f) for _, s in c.gates for f in folders)]
    return affected_by(ledger, constraints, paths) + reaching
