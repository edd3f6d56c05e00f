"""The project as it stood at the merge base, and how today's files and constraints relate to it."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from adr_ledger.checks.base import Context
from adr_ledger.checks.registry import check_type
from adr_ledger.model.errors import LedgerError
from adr_ledger.model.globs import is_under
from adr_ledger.model.ledger import CONFIG_PATHS, Config, Constraint, Decision, Ledger
from adr_ledger.model.policy import EXTENDS_FOLDER
from adr_ledger.model.renames import Moves, infer_moves
from adr_ledger.model.results import InvalidEntry
from adr_ledger.repo import git
from adr_ledger.repo.git_tree import StoredTree, folder_at, revision_tree
from adr_ledger.repo.tree import OverlayTree, Tree, Unreadable
from adr_ledger.run import git_state
from adr_ledger.run.baselines import Baseline, baseline_path, parse_baseline
from adr_ledger.run.project import Project

# From the surest sign of being the same constraint to the weakest. A wrong guess hides nothing,
# since a pair is compared in full.
_PAIRING_KEYS: tuple[Callable[[Constraint], object], ...] = (
    lambda constraint: constraint.id,
    lambda constraint: (constraint.gates, constraint.rule, constraint.decision),
    lambda constraint: constraint.gates,
    lambda constraint: constraint.check and (constraint.check, constraint.decision),
    lambda constraint: (constraint.rule, constraint.decision),
)


class ConstraintPair(NamedTuple):
    """One constraint at the base and today. A new one has no `old`, and a removed one no `new`."""

    old: Constraint | None
    new: Constraint | None
    renamed_old: Constraint | None = None  # the old one, with renamed paths and modules under their new names


class Base(NamedTuple):
    """The project at the merge base."""

    ref: str  # as it was given to --base
    commit: str
    project: Project
    context: Context
    changed: tuple[str, ...]  # sorted; deleted paths too, and a renamed file under both its names
    changed_set: frozenset[str]  # the same, for looking paths up
    changed_at_base: tuple[str, ...]  # those of them that the base has
    moves: Moves
    pairs: Sequence[ConstraintPair]
    invalid: Sequence[InvalidEntry]
    notices: Sequence[str]

    def baseline(self, constraint: str) -> Baseline:
        """Return a constraint's baseline at the base. A line that cannot be read let nothing in."""
        if path := self.project.baseline_files.get(baseline_path(constraint)):
            return parse_baseline(path, self.project.tree.text_or_none(path) or "", skip_mistakes=True)
        return Baseline()

    def origin(self, path: str) -> str | None:
        """Return what one of today's files was called at the base, or None if it is new."""
        if origin := self.moves.inverse.files.get(path):
            return origin
        return path if path in self.project.tree else None


def open_base(project: Project, ref: str) -> Base:
    """Open the project as it stood at its merge base with `ref`."""
    commit = git_state.merge_base(project, ref)
    tree = revision_tree(project.root, commit)
    changed = git_state.changed_since(project, commit)
    notices = []

    # Look for a rename of the root's own folder, or the base would seem to have no ledger.
    prefix = old_prefix = git.prefix_of(project.root)
    may_have_moved = bool(prefix) and not any(path in tree for path in project.ledger_files())
    has_removed = any(path not in project.tree for path in changed)
    has_added = any(path not in tree for path in changed)
    renames = {}
    if may_have_moved or (has_removed and has_added):
        renames = git_state.renames_since(project, commit)
    if may_have_moved:
        old_prefix = _former_prefix(project, prefix, renames)
    if old_prefix != prefix:
        tree = folder_at(project.root, commit, old_prefix)
        paths = sorted({*tree.paths, *project.tree.paths})
        changed = tuple(
            path for path in paths if _fingerprint(tree, path) != _fingerprint(project.tree, path)
        )
        notices.append(f"at the base the root was {old_prefix or './'}, so that folder was compared")

    within_root = {}
    for old, new in renames.items():
        if old.startswith(old_prefix) and new.startswith(prefix):
            old, new = old.removeprefix(old_prefix), new.removeprefix(prefix)
            if old not in project.tree and new not in tree:
                within_root[old] = new
    moves = infer_moves(within_root, tree.paths, project.tree.paths)

    at_base = project.over(_with_submodules_opened(tree, project))
    changed_set = frozenset(changed)
    invalid = _load_base_ledger(at_base, project, tree, changed_set, notices)
    if not changed:
        notices.append(f"nothing differs from the merge base with {ref}, so there is no change to judge")
    pairs = pair_constraints(at_base.ledger, project.ledger, lambda old: _with_renames(old, moves))
    had = tuple(path for path in changed if path in at_base.tree)
    context = at_base.context()
    return Base(ref, commit, at_base, context, changed, changed_set, had, moves, pairs, invalid, notices)


def pair_constraints(
    old: Ledger, new: Ledger, apply_renames: Callable[[Constraint], Constraint]
) -> list[ConstraintPair]:
    """Pair today's constraints, in their order, with the base's, and then list those that are gone.

    `apply_renames` returns one of the base's with the change's renames applied to it.
    """
    unpaired = {name: apply_renames(constraint) for name, constraint in old.constraints.items()}
    pairs: dict[str, ConstraintPair] = {}
    for key_of in _PAIRING_KEYS:
        waiting: dict[str, list[str]] = {}
        for name, constraint in unpaired.items():
            if key := key_of(constraint):
                waiting.setdefault(repr(key), []).append(name)
        for constraint in new.constraints.values():
            if constraint.id in pairs:
                continue
            if names := waiting.get(repr(key_of(constraint))):
                name = names.pop(0)
                pairs[constraint.id] = ConstraintPair(old.constraints[name], constraint, unpaired.pop(name))
    todays = [
        pairs.get(name) or ConstraintPair(None, constraint) for name, constraint in new.constraints.items()
    ]
    return todays + [
        ConstraintPair(old.constraints[name], None, renamed_old) for name, renamed_old in unpaired.items()
    ]


def former_decision(decision: Decision, old: Ledger, new: Ledger, moves: Moves) -> Decision | None:
    """Return the same decision at the base, even if it has been given another id since."""
    if decision.id in old.decisions:
        return old.decisions[decision.id]
    gone = [each for each in old.decisions.values() if each.id not in new.decisions]
    for former in gone:
        if words_of(former) == words_of(decision):
            return former
    for former in gone:
        if moves.path(former.path) == decision.path and former.line == decision.line:
            return former
    return None


def words_of(decision: Decision) -> list[list[str]]:
    """Return a decision's words, whatever their case and spacing."""
    texts = (decision.title, decision.context, decision.decision, decision.consequences, decision.document)
    return [(text or "").casefold().split() for text in texts]


def _with_renames(old: Constraint, moves: Moves) -> Constraint:
    """Return a constraint with the renames applied to the paths and modules that it names."""
    spec = old.check
    if not moves or not spec:
        return moves.constraint(old)

    def renamed(value: Any, keys: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {key: renamed(item, (*keys, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [renamed(item, keys) for item in value]
        if isinstance(value, str):
            return check_type(spec).renamed_value(spec, keys, value, moves)
        return value

    return moves.constraint(old)._replace(check=renamed(spec, ()))


def _fingerprint(tree: Tree, path: str) -> str | None:
    """Return a file's digest, or why it cannot be read, or None if the tree lacks it."""
    try:
        return tree.digest(path) if path in tree else None
    except Unreadable as error:
        return error.cause


def _former_prefix(project: Project, prefix: str, renames: Mapping[str, str]) -> str:
    """Return where the root was at the base, judging by where the ledger's files came from."""
    origins = {new: old for old, new in renames.items()}
    for path in [*sorted(project.ledger_files()), *CONFIG_PATHS]:
        origin = origins.get(prefix + path, "")
        if f"/{origin}".endswith(f"/{path}"):
            return origin.removesuffix(path)
    return prefix


def _load_base_ledger(
    base: Project, today: Project, committed: Tree, changed: frozenset[str], notices: list[str]
) -> list[InvalidEntry]:
    """Give the base as much of its ledger as validates, and return the entries that do not."""
    config = today.ledger.config
    names = (*CONFIG_PATHS, EXTENDS_FOLDER, *config.decisions, *config.constraints)
    # Git does not report a change to a file that it ignores, and the ledger reads those too.
    old_files = [path for name in names for path in base.tree.stored_under(name)]
    new_files = [path for name in names for path in today.tree.stored_under(name)]
    in_submodules = any(path not in committed for path in old_files)  # git names only the submodule
    if old_files == new_files and changed.isdisjoint(old_files) and not in_submodules:
        base.ledger = today.ledger
        return []
    closed = [InvalidEntry(path, "", None) for path in _closed_ledger_folders(base.tree, config)]
    try:
        _ = base.ledger
    except LedgerError as error:
        from adr_ledger.ledger.salvage import salvage

        base.ledger, invalid = salvage(base.tree, config, check_type)
        first = error.problems[0]
        notices.append(f"the ledger at the base does not validate ({first.path}); what does was compared")
        return invalid + closed
    return closed


def _closed_ledger_folders(tree: Tree, config: Config) -> list[str]:
    """Return the submodules and links that hold some of the ledger's folders, or stand in their place."""
    found: set[str] = set()
    for folder in config.own_folders:
        found.update(path for path in tree.closed_folders if is_under(path, folder))
        path = folder
        while path:
            if path in tree and tree.text_or_none(path) is None:
                found.add(path)
            path = posixpath.dirname(path)
    return sorted(path for path in found if path in tree)


def _with_submodules_opened(tree: StoredTree, today: Project) -> Tree:
    """Return the base's tree with the ledger's files from its submodules, where git has those commits."""
    config = today.ledger.config
    edits: dict[str, bytes | None] = {}
    for folder in _closed_ledger_folders(tree, config):
        if inside := tree.submodule(folder):
            with suppress(Unreadable):
                files = {
                    f"{folder}/{path}": inside.read(path)
                    for path in inside.paths
                    if any(is_under(f"{folder}/{path}", own) for own in config.own_folders)
                }
                edits |= {folder: None, **files}
    return OverlayTree(tree, edits) if edits else tree
