"""Running one check over one scope."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.registry import check_type
from adr_ledger.checks.scanner import Request
from adr_ledger.model.ledger import Constraint, Scope, Spec
from adr_ledger.model.outcome import Finding, Outcome, Unread
from adr_ledger.tree.overlay import OverlayTree
from adr_ledger.tree.scopes import Expansion, expand, reaches_into
from adr_ledger.verdicts.baselines import baseline_of, beyond


class Prepared(NamedTuple):
    job: Job[Spec]
    expansion: Expansion
    undecided: tuple[Unread, ...]  # folders that may hold more, and files that a condition could not read


def expansion_of(scope: Scope, context: Context) -> Expansion:
    """Equal globs share one expansion, and so one list of files and one manifest."""
    key = ("expansion", scope.include, scope.exclude)
    if key not in context.memo:
        context.memo[key] = expand(scope, context.tree.paths, context.own_folders)
    expansion: Expansion = context.memo[key]
    return expansion


def prefetch(constraints: Iterable[Constraint], context: Context) -> None:
    """Put every check's questions to each file while it is open."""
    requests: list[Request] = []
    for constraint in constraints:
        for spec, scope in constraint.gates:
            paths = expansion_of(scope, context).paths
            for each in (spec, *scope.where, *scope.unless):
                requests += check_type(each).plan(Job(constraint, each, paths))
    context.scanner.prefetch(requests)


def prepare(
    constraint: Constraint, spec: Spec, scope: Scope, context: Context, only: Sequence[str] | None = None
) -> Prepared:
    """`only` takes the place of the tree's paths, and must be sorted."""
    expansion = expansion_of(scope, context) if only is None else expand(scope, only, context.own_folders)
    closed = context.tree.closed_folders.items() if only is None else ()
    paths, undecided = expansion.paths, [Unread(*entry) for entry in closed if reaches_into(scope, entry[0])]
    for conditions, must_meet in ((scope.where, True), (scope.unless, False)):
        for condition in conditions:
            counted = check_type(condition).run(Job(constraint, condition, paths), context)
            met = {finding.path for finding in counted.findings}
            undecided += [entry for entry in counted.evidence.unreadable if entry.path not in met]
            paths = tuple(path for path in paths if (path in met) == must_meet)
    return Prepared(Job(constraint, spec, paths), expansion, tuple(undecided))


def run_prepared(prepared: Prepared, context: Context) -> Outcome:
    job, expansion, undecided = prepared
    outcome = check_type(job.spec).run(job, context)
    if undecided:
        unread = tuple(sorted({*outcome.evidence.unread, *undecided}))
        outcome = outcome._replace(evidence=outcome.evidence._replace(unread=unread))
    if not expansion.missing and not expansion.unmatched:
        return outcome
    notes = [f"`{glob}` in its scope matches no file" for glob in expansion.unmatched]
    return outcome._replace(missing=(*expansion.missing, *outcome.missing), notes=(*notes, *outcome.notes))


def examine(
    constraint: Constraint, spec: Spec, scope: Scope, context: Context, only: Sequence[str] | None = None
) -> Outcome:
    prepared = prepare(constraint, spec, scope, context, only)
    context.scanner.prefetch(check_type(spec).plan(prepared.job))
    return run_prepared(prepared, context)


def try_edits(
    constraint: Constraint, context: Context, edits: Mapping[str, bytes | None], before: Sequence[Finding]
) -> tuple[Outcome, list[Finding]]:
    """A hard constraint's outcome with these files changed in memory, and the findings that they add.

    Where the check judges each file alone, the outcome is that of the edited files only.
    """
    ((spec, scope),) = constraint.gates
    only = (
        sorted(p for p, data in edits.items() if data is not None)
        if check_type(spec).per_file(spec)
        else None
    )
    outcome = examine(constraint, spec, scope, context.over(OverlayTree(context.tree, edits)), only)
    old, new = ([f for f in found if only is None or f.path in edits] for found in (before, outcome.findings))
    return outcome, beyond(new, baseline_of(old))
