"""Which constraints a run's options choose."""

import os
import posixpath
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from adr_ledger.checks.registry import check_type
from adr_ledger.formats.text import well_formed
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.ledger import CONFIG_PATHS, YAML_ENDINGS, Constraint, Ledger, Scope
from adr_ledger.model.policy import policy_of
from adr_ledger.repo.folders import path_below
from adr_ledger.repo.tree import expand, reaches_into
from adr_ledger.run.baselines import baseline_path
from adr_ledger.run.units import is_in_a_unit


class Selection(NamedTuple):
    """The options that choose constraints. A constraint is chosen if every given option chooses it."""

    paths: tuple[str, ...] = ()  # relative to the root; "" is the root
    only: tuple[str, ...] = ()
    changed: bool = False
    stage: str | None = None
    shard: tuple[int, int] | None = None  # its number, from 1, and how many there are
    skip_commands: bool = False

    def as_recorded(self) -> dict[str, Any]:
        """Return the given options as a witness records them."""
        recorded = self._asdict() | {
            "paths": [well_formed(path) or "." for path in self.paths],
            "only": list(self.only),
            "shard": self.shard and "{}/{}".format(*self.shard),
        }
        return {key: value for key, value in recorded.items() if value}


def path_in_project(root: str, given: str) -> str:
    """Return a path from the command line as the project spells it. It need not exist."""
    candidates = [os.path.abspath(given)]
    if path_below(root, os.getcwd()) is None:
        # With --root from elsewhere, a relative path can only be meant from the root.
        candidates.append(os.path.abspath(os.path.join(root, given)))
    for full in candidates:
        folder, name = os.path.split(full)
        # The path itself may be a link in the project, so try it first with only its folder resolved.
        for resolved in (os.path.join(os.path.realpath(folder), name), os.path.realpath(full)):
            if (path := path_below(root, resolved)) is not None:
                return path
    raise AdrError(f"{given} is outside the project")


def left_out(
    ledger: Ledger, selection: Selection, files: Sequence[str], changed: Sequence[str]
) -> dict[str, str]:
    """Return why each active constraint that is not chosen is left out. `files` is sorted."""
    active = [constraint for constraint in ledger.constraints.values() if constraint.active]
    chosen_by: dict[str, list[Constraint]] = {}
    if selection.only:
        chosen_by["--only"] = named_constraints(ledger, selection.only)
    if selection.paths:
        chosen_by["the paths given"] = _affected_by_given(ledger, active, selection.paths, files)
    if selection.changed:
        chosen_by["--changed"] = affected_by(ledger, active, changed)
    if selection.stage:
        chosen_by[f"--stage {selection.stage}"] = [each for each in active if selection.stage in each.stages]
    if selection.shard:
        number, shards = selection.shard
        # Commands take most of the time, so they are sorted first and spread evenly over the shards.
        in_turn = sorted(active, key=lambda constraint: (not constraint.runs_commands, constraint.id))
        chosen_by[f"--shard {number}/{shards}"] = in_turn[number - 1 :: shards]
    if selection.skip_commands:
        chosen_by["--skip-commands"] = [each for each in active if not each.runs_commands]
    reasons: dict[str, str] = {}
    for option, chosen in chosen_by.items():
        chosen_ids = {constraint.id for constraint in chosen}
        for constraint in active:
            if constraint.id not in chosen_ids:
                reasons.setdefault(constraint.id, f"left out by {option}")
    return reasons


def affected_by(ledger: Ledger, constraints: Iterable[Constraint], paths: Iterable[str]) -> list[Constraint]:
    """Return the constraints whose verdicts a change to these files could change."""
    touched = sorted(set(paths))
    names = set(map(globs.nfc, touched))
    if any(_affects_everything(ledger, path) for path in names):
        return list(constraints)

    @cache  # most constraints share a few scopes
    def matches_a_path(include: tuple[str, ...], exclude: tuple[str, ...]) -> bool:
        return bool(expand(Scope(include, exclude), touched, ledger.config.own_folders).paths)

    def is_affected(constraint: Constraint) -> bool:
        own_files = constraint.path, *constraint.adjusted_in, baseline_path(constraint.id)
        if not names.isdisjoint(map(globs.nfc, own_files)):
            return True
        if constraint.applies_if and matches_a_path(constraint.applies_if, ()):
            return True
        scopes = [gate.scope for gate in constraint.gates]
        if not scopes and constraint.scope:
            scopes = [constraint.scope]
        if any(matches_a_path(scope.include, scope.exclude) for scope in scopes):
            return True
        for spec, scope in constraint.gates:
            check = check_type(spec)
            if scope.per:
                # Any file can make a unit of its folder, or meet a condition for it.
                if any(is_in_a_unit(scope, path) for path in touched):
                    return True
                spec = check.in_unit(spec, "*", "")
            if any(check.consults(spec, path) for path in touched):
                return True
        return False

    return list(filter(is_affected, constraints))


def named_constraints(ledger: Ledger, names: Iterable[str]) -> list[Constraint]:
    """Return the constraints with one of these ids, decisions or tags. Commas may separate several."""
    known = {*ledger.constraints, *ledger.decisions, *ledger.tags}
    wanted: set[str] = set()
    for name in map(globs.nfc, names):
        parts = [name] if name in known else name.split(",")
        wanted.update(part.strip() for part in parts)
    mistakes = [
        f"no constraint, decision or tag is called `{name}`{did_you_mean(name, known)}"
        for name in sorted(wanted - known)
    ]
    if mistakes:
        raise AdrError("\n".join(mistakes))
    return [each for each in ledger.constraints.values() if wanted & {each.id, each.decision, *each.tags}]


def _affects_everything(ledger: Ledger, path: str) -> bool:
    """Return whether a file is the config, a policy's or a decision's, or tells git which files there are."""
    is_git_setting = posixpath.basename(path) in (".gitignore", ".gitattributes")
    if path in CONFIG_PATHS or policy_of(path) or is_git_setting:
        return True
    # Any decision may supersede any other.
    is_yaml = path.lower().endswith(YAML_ENDINGS)
    return is_yaml and any(globs.is_under(path, folder) for folder in ledger.config.decisions)


def _affected_by_given(
    ledger: Ledger, constraints: list[Constraint], given: Iterable[str], files: Sequence[str]
) -> list[Constraint]:
    """Return the constraints that the files and folders from the command line affect."""
    paths, reaching = [], []
    for path in given:
        below = globs.starting_with(path + "/" if path else "", files)
        paths += [path, *below]
        # A name that is not there and has no extension may be a folder that was deleted with any files in it.
        if not below and "." not in posixpath.basename(path) and not globs.exists(globs.nfc(path), files):
            for constraint in constraints:
                if any(reaches_into(gate.scope, path) for gate in constraint.gates):
                    reaching.append(constraint)
    return affected_by(ledger, constraints, paths) + reaching
