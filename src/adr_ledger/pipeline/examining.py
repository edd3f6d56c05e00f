"""Running one check over one scope."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.registry import check_type
from adr_ledger.checks.scanner import Request
from adr_ledger.model.ledger import Constraint, Gate, Scope, Spec
from adr_ledger.model.outcome import Finding, Outcome, Unread
from adr_ledger.tree.overlay import OverlayTree
from adr_ledger.tree.scopes import Expansion, expand, reaches_into
from adr_ledger.verdicts.baselines import baseline_of, not_in_baseline


class Prepared(NamedTuple):
    """A check whose scope has been worked out, ready to run."""

    job: Job[Spec]
    expansion: Expansion
    undecided: tuple[Unread, ...]  # folders that may hold more, and files that a condition could not read


def expansion_of(scope: Scope, context: Context) -> Expansion:
    """Return the files that a scope's globs match. Equal globs share one list, and so one manifest."""
    key = ("expansion", scope.include, scope.exclude)
    if key not in context.memo:
        context.memo[key] = expand(scope, context.tree.paths, context.own_folders)
    expansion: Expansion = context.memo[key]
    return expansion


def prefetch(constraints: Iterable[Constraint], context: Context) -> None:
    """Read each file once, for all the checks of these constraints together."""
    requests: list[Request] = []
    for constraint in constraints:
        for gate in constraint.gates:
            requests += requests_for(constraint, gate, expansion_of(gate.scope, context).paths)
    context.scanner.prefetch(requests)


def requests_for(constraint: Constraint, gate: Gate, paths: tuple[str, ...]) -> Iterator[Request]:
    """Yield what a gate, and the conditions of its scope, will ask the scanner about these files."""
    for spec in (gate.spec, *gate.scope.where, *gate.scope.unless):
        yield from check_type(spec).plan(Job(constraint, spec, paths))


def prepare(
    constraint: Constraint, spec: Spec, scope: Scope, context: Context, only: Sequence[str] | None = None
) -> Prepared:
    """Work out the files in a scope: among the tree's paths, or among the sorted paths in `only`."""
    undecided = []
    if only is None:
        expansion = expansion_of(scope, context)
        for folder, cause in context.tree.closed_folders.items():
            if reaches_into(scope, folder):
                undecided.append(Unread(folder, cause))
    else:
        expansion = expand(scope, only, context.own_folders)
    paths = expansion.paths
    for conditions, must_meet in ((scope.where, True), (scope.unless, False)):
        for condition in conditions:
            counted = check_type(condition).run(Job(constraint, condition, paths), context)
            met = {finding.path for finding in counted.findings}
            undecided += [entry for entry in counted.evidence.unreadable if entry.path not in met]
            paths = tuple(path for path in paths if (path in met) == must_meet)
    return Prepared(Job(constraint, spec, paths), expansion, tuple(undecided))


def run_prepared(prepared: Prepared, context: Context) -> Outcome:
    """Run a check, and add to its outcome what working out its scope could not find or read."""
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
    """Run one check over one scope, or over those of the sorted paths in `only` that it takes in."""
    prepared = prepare(constraint, spec, scope, context, only)
    context.scanner.prefetch(check_type(spec).plan(prepared.job))
    return run_prepared(prepared, context)


def try_edits(
    constraint: Constraint, context: Context, edits: Mapping[str, bytes | None], before: Sequence[Finding]
) -> tuple[Outcome, list[Finding]]:
    """Return a hard constraint's outcome with these files changed in memory, and the findings that they add.

    Where the check judges each file alone, the outcome is that of the edited files only.
    """
    spec, scope = constraint.gate
    edited = context.over(OverlayTree(context.tree, edits))
    if check_type(spec).per_file(spec):
        written = sorted(path for path, data in edits.items() if data is not None)
        outcome = examine(constraint, spec, scope, edited, written)
        before = [finding for finding in before if finding.path in edits]
        after: Sequence[Finding] = [finding for finding in outcome.findings if finding.path in edits]
    else:
        outcome = examine(constraint, spec, scope, edited)
        after = outcome.findings
    return outcome, not_in_baseline(after, baseline_of(before))
