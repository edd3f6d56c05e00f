"""The project as it stood at the merge base, and how today's files relate to it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from adr_ledger.checks.base import Context
from adr_ledger.checks.registry import check_type
from adr_ledger.model.change import InvalidEntry
from adr_ledger.model.errors import LedgerError
from adr_ledger.model.ledger import CONFIG_PATHS, Constraint
from adr_ledger.model.moves import Moves, infer_moves
from adr_ledger.pipeline import git_history
from adr_ledger.pipeline.project import Project
from adr_ledger.tree.base import Tree, Unreadable
from adr_ledger.tree.stored import folder_at, revision_tree
from adr_ledger.verdicts.baselines import Baseline, baseline_path, parse_baseline
from adr_ledger.verdicts.pairing import Pair, pair_constraints


class Base(NamedTuple):
    ref: str
    commit: str
    project: Project
    context: Context
    changed: tuple[str, ...]  # sorted; deleted paths too, and a renamed file under both its names
    moves: Moves
    pairs: Sequence[Pair]
    broken: Sequence[InvalidEntry]
    notices: Sequence[str]

    def baseline(self, constraint: str) -> Baseline:
        """A line that cannot be read let nothing in."""
        if path := self.project.baseline_files.get(baseline_path(constraint)):
            return parse_baseline(path, self.project.tree.text_or_none(path) or "", skip_mistakes=True)
        return Baseline()


def open_base(project: Project, ref: str) -> Base:
    commit = git_history.merge_base(project, ref)
    tree, notices = revision_tree(project.root, commit), list[str]()
    changed = git_history.changed_since(project, commit)
    prefix = old_prefix = git_history.prefix_of(project.root)
    is_new_here = bool(prefix) and not any(path in tree for path in ledger_files(project))
    may_hold_renames = is_new_here or (
        any(path not in project.tree for path in changed) and any(path not in tree for path in changed)
    )
    renames = git_history.renames_since(project, commit) if may_hold_renames else {}
    if is_new_here and (old_prefix := _former_prefix(project, prefix, renames)) != prefix:
        tree = folder_at(project.root, commit, old_prefix)
        paths = sorted({*tree.paths, *project.tree.paths})
        changed = tuple(path for path in paths if _content(tree, path) != _content(project.tree, path))
        notices.append(f"at the base the root was {old_prefix or './'}, so that folder was compared")
    within = {
        old.removeprefix(old_prefix): new.removeprefix(prefix)
        for old, new in renames.items()
        if old.startswith(old_prefix) and new.startswith(prefix)
    }
    within = {old: new for old, new in within.items() if old not in project.tree and new not in tree}
    moves = infer_moves(within, tree.paths, project.tree.paths)
    then = project.over(tree)
    broken = _load_ledger(then, project, changed, notices)
    if not changed:
        notices.append(f"nothing differs from the merge base with {ref}, so there is no change to judge")
    pairs = pair_constraints(then.ledger, project.ledger, lambda old: _carried(old, moves))
    return Base(ref, commit, then, then.context(), changed, moves, pairs, broken, notices)


def _carried(old: Constraint, moves: Moves) -> Constraint:
    """Return a constraint as it would read had it followed the renames and changed in nothing else."""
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


def _content(tree: Tree, path: str) -> str | None:
    try:
        return tree.digest(path) if path in tree else None
    except Unreadable as error:
        return error.cause


def ledger_files(project: Project) -> set[str]:
    ledger = project.ledger
    return {each.path for each in ledger.decisions.values()} | {c.path for c in ledger.constraints.values()}


def _former_prefix(project: Project, prefix: str, renames: Mapping[str, str]) -> str:
    """Were the root's own folder renamed unnoticed, the base would seem to have no ledger."""
    origins = {new: old for old, new in renames.items()}
    for path in [*sorted(ledger_files(project)), *CONFIG_PATHS]:
        if f"/{origins.get(prefix + path, '')}".endswith(f"/{path}"):
            return origins[prefix + path].removesuffix(path)
    return prefix


def _load_ledger(
    then: Project, now: Project, changed: Sequence[str], notices: list[str]
) -> list[InvalidEntry]:
    config, touched = now.ledger.config, set(changed)
    names = (*CONFIG_PATHS, *config.decisions, *config.constraints)
    # Git does not report a change to a file that it ignores, and the ledger reads those too.
    listed = [[path for name in names for path in p.tree.stored_under(name)] for p in (then, now)]
    if listed[0] == listed[1] and touched.isdisjoint(listed[0]):
        then.ledger = now.ledger
        return []
    try:
        then.ledger  # noqa: B018
    except LedgerError as error:
        from adr_ledger.ledger.salvage import salvage

        then.ledger, broken = salvage(then.tree, config, check_type)
        first = error.problems[0]
        notices.append(f"the ledger at the base does not validate ({first.path}); what does was compared")
        return broken
    return []
