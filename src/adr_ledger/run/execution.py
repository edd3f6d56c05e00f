"""Runs constraints' checks and examples over their scopes, and turns the outcomes into results."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from adr_ledger.checks.accounting import account
from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.registry import check_type
from adr_ledger.model import globs
from adr_ledger.model.errors import PastLimit
from adr_ledger.model.globs import why_misread
from adr_ledger.model.ledger import Constraint, Example, Gate, Scope, Spec
from adr_ledger.model.outcome import Outcome, Proof, Unread
from adr_ledger.model.results import Result
from adr_ledger.model.verdict import Basis
from adr_ledger.repo.tree import Expansion, OverlayTree, Tree, covers, expand, reaches_into
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.run.baselines import Baseline, baseline_of, not_in_baseline
from adr_ledger.run.units import Units, choose_units, run_in_units
from adr_ledger.run.verdicts import NO_PROOF, judge_hard, judge_tension, live_waivers
from adr_ledger.source.scanner import Request

_MIN_COMMANDS_AT_ONCE = 8  # most of them wait more than they compute
_UNLISTED = "is on disk, but no check sees what git ignores or what lies in a submodule or behind a link."


class Prepared(NamedTuple):
    """A check whose scope has been worked out, ready to run."""

    job: Job[Spec]
    scope: Scope
    expansion: Expansion
    undecided: tuple[Unread, ...]  # folders that may hold more, and files that a condition could not read
    units: Units | None = None  # if the scope has `per`

    def requests(self) -> Iterable[Request]:
        """Return what the check will ask of the scanner. Units ask for themselves."""
        return () if self.units else check_type(self.job.spec).plan(self.job)


def judge_all(
    constraints: Iterable[Constraint],
    context: Context,
    today: str,
    baseline: Callable[[str], Baseline],
    *,
    jobs: int | None = None,
) -> dict[str, Result]:
    """Run the constraints' gates, commands included, and return the results by id, in the order given."""
    constraints = list(constraints)
    gated = [constraint for constraint in constraints if constraint.active and constraint.gates]
    # A mistake in a baseline is reported before any slow work is done.
    baselines = {constraint.id: baseline(constraint.id) for constraint in gated}
    prefetch(gated, context)

    # Both of these are keyed by a constraint's id and the index of its gate.
    outcomes: dict[tuple[str, int], Outcome] = {}
    commands: dict[tuple[str, int], Prepared] = {}
    proofs = {}
    for done, constraint in enumerate(gated):
        context.scanner.progress("Checking constraints", done, len(gated))
        for index, (spec, scope) in enumerate(constraint.gates):
            prepared = prepare(constraint, spec, scope, context)
            if check_type(spec).runs_commands:
                commands[constraint.id, index] = prepared
            else:
                outcomes[constraint.id, index] = run_prepared(prepared, context)
        if constraint.examples:
            proofs[constraint.id] = proof_of(constraint, context, outcomes[constraint.id, 0])
    # Commands come last, since they may change files.
    outcomes.update(zip(commands, _run_commands(list(commands.values()), context, jobs), strict=True))
    if commands and (added := _added_by_commands(context.tree)):
        for constraint in gated:
            for index, gate in enumerate(constraint.gates):
                key = constraint.id, index
                outcomes[key] = _fail_if_added_to_scope(outcomes[key], gate.scope, added, context.own_folders)

    results = {}
    for constraint in constraints:
        name = constraint.id
        if name in baselines:
            own = [outcomes[name, index] for index in range(len(constraint.gates))]
            results[name] = judge(constraint, own, today, baselines.__getitem__, proofs.get(name, NO_PROOF))
        else:
            results[name] = unjudged(constraint, today)
    return results


def judge(
    constraint: Constraint,
    outcomes: Sequence[Outcome],
    today: str,
    baseline: Callable[[str], Baseline],
    proof: Proof = NO_PROOF,
) -> Result:
    """Return a constraint's result, given an outcome for each of its gates and what its examples showed."""
    if constraint.kind == "hard":
        result = judge_hard(constraint, outcomes[0], baseline(constraint.id), today, proof)
    else:
        result = judge_tension(constraint, dict(zip(constraint.measured_poles, outcomes, strict=True)))
    return _with_basis(result)


def unjudged(constraint: Constraint, today: str, skipped_because: str | None = None) -> Result:
    """Return the result of a constraint that no check is run for."""
    if not constraint.active:
        result = Result(constraint, "inactive", f"its decision, {constraint.decision}, is not in force")
    elif skipped_because:
        result = Result(constraint, "skipped", skipped_because)
    else:
        result = Result(constraint, "ungated", "nothing checks it")
    return _with_basis(result._replace(waivers=live_waivers(constraint, today)))


def expansion_of(scope: Scope, context: Context) -> Expansion:
    """Return the files that a scope's globs match. Equal globs share one list, and so one manifest."""
    key = ("expansion", scope.include, scope.exclude)
    if key not in context.memo:
        context.memo[key] = expand(scope, context.tree.paths, context.own_folders)
    expansion: Expansion = context.memo[key]
    return expansion


def applying_files(constraint: Constraint, context: Context) -> tuple[str, ...]:
    """Return the files that meet a constraint's `applies_if`. There are none if it has no such key."""
    return expansion_of(Scope(constraint.applies_if), context).paths if constraint.applies_if else ()


def prefetch(constraints: Iterable[Constraint], context: Context) -> None:
    """Read each file once, for all the checks of these constraints together."""
    requests: list[Request] = []
    for constraint in constraints:
        for gate in constraint.gates:
            requests += requests_for(constraint, gate, expansion_of(gate.scope, context).paths)
    context.scanner.prefetch(requests)


def requests_for(constraint: Constraint, gate: Gate, paths: tuple[str, ...]) -> Iterator[Request]:
    """Yield what a gate, and the conditions of its scope, will ask the scanner about these files."""
    if gate.scope.per:  # that depends on which units are kept
        return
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
    if scope.per:
        # A condition is about a whole unit, however few of its files are to be checked.
        seen = expansion_of(scope, context).paths if scope.where or scope.unless else paths
        units = choose_units(constraint, scope, seen, context, _run_job, None if only is None else paths)
        return Prepared(Job(constraint, spec, units.paths), scope, expansion, tuple(undecided), units)
    for conditions, must_meet in ((scope.where, True), (scope.unless, False)):
        for condition in conditions:
            # The scope's includes were written for the check, so the condition is not held to them.
            counted = _run_job(Job(constraint, condition, paths), scope._replace(include=("**",)), context)
            met = {finding.path for finding in counted.findings}
            undecided += [entry for entry in counted.evidence.unreadable if entry.path not in met]
            paths = tuple(path for path in paths if (path in met) == must_meet)
    return Prepared(Job(constraint, spec, paths), scope, expansion, tuple(undecided))


def run_prepared(prepared: Prepared, context: Context) -> Outcome:
    """Run a check, and add to its outcome what working out its scope could not find or read."""
    job, scope, expansion, undecided, units = prepared
    triggers = applying_files(job.constraint, context)
    if job.constraint.applies_if and not triggers:
        wanted = " or ".join(f"`{glob}`" for glob in job.constraint.applies_if)
        return Outcome(not_applicable=f"it does not apply here: no file matches {wanted}")
    outcome = run_in_units(job, scope, units, context, _run_job) if units else _run_job(job, scope, context)
    if triggers:  # a slice needs one of them, or the rule would not apply there
        outcome = outcome._replace(names=tuple(sorted({*outcome.names, triggers[0]})))
    if undecided:
        unread = tuple(sorted({*outcome.evidence.unread, *undecided}))
        outcome = outcome._replace(evidence=outcome.evidence._replace(unread=unread))
    notes = [f"`{glob}` in its scope matches no file" for glob in expansion.unmatched]
    hints = {name: _UNLISTED for name in expansion.missing if context.tree.stored_under(name)}
    return outcome._replace(
        missing=(*expansion.missing, *outcome.missing),
        hints={**outcome.hints, **hints},
        notes=(*notes, *outcome.notes),
        why_vacuous=outcome.why_vacuous or why_misread(expansion.unmatched),
    )


def examine(
    constraint: Constraint, spec: Spec, scope: Scope, context: Context, only: Sequence[str] | None = None
) -> Outcome:
    """Run one check over one scope, or over those of the sorted paths in `only` that it takes in."""
    prepared = prepare(constraint, spec, scope, context, only)
    context.scanner.prefetch(prepared.requests())
    return run_prepared(prepared, context)


def proof_of(constraint: Constraint, context: Context, real: Outcome) -> Proof:
    """Try a constraint's examples, and return what they show. `real` is the outcome over the real tree."""
    if real.failure or real.skipped or not constraint.examples:
        return NO_PROOF
    if real.not_applicable:
        if constraint.policy:  # its examples may need files that only the projects it is for have
            return NO_PROOF
        constraint = constraint._replace(applies_if=())
        real = examine(constraint, *constraint.gate, context)
    for example in constraint.examples:
        if failure := try_example(example, constraint, context, real):
            return Proof(failure=failure)
    bad = [example for example in constraint.examples if example.bad]
    if not bad:
        return NO_PROOF
    spec = constraint.gate.spec
    parts = check_type(spec).forbidden_parts(spec)
    unproven = {name: part for name, part in parts.items() if part != spec}  # the whole check has fired
    for example in bad:
        edited, scope = _with_example(example, context), _scope_for(example, constraint)
        for name, part in list(unproven.items()):
            if examine(constraint, part, scope, edited, [example.path]).findings:
                del unproven[name]
    return Proof(fired=True, patterns=tuple(parts), unproven=tuple(unproven))


def try_example(example: Example, constraint: Constraint, context: Context, real: Outcome) -> str | None:
    """Return how an example fails, or None. A bad one must add a finding, and a good one must not."""
    name = f"the {'bad' if example.bad else 'good'} example {example.path}"
    spec, scope = constraint.gate.spec, _scope_for(example, constraint)
    if not covers(scope, example.path, context.own_folders):
        return f"{name} is outside the scope"
    edited = _with_example(example, context)
    per_file = check_type(spec).per_file(spec) and not scope.per  # one file may bring its unit into the scope
    outcome = examine(constraint, spec, scope, edited, [example.path] if per_file else None)
    before, after = real.findings, outcome.findings
    if example.bad:  # it takes the place of a real file, which may well break the rule in the same way
        before = [finding for finding in before if finding.path != example.path]
    if per_file:
        before = [finding for finding in before if finding.path == example.path]
        after = [finding for finding in after if finding.path == example.path]
    added = not_in_baseline(after, baseline_of(before))
    for entry in outcome.evidence.unread:
        if entry.path == example.path:
            return f"{name} could not be read ({entry.detail or entry.cause})"
    if outcome.failure:
        return f"{name} could not be judged: {outcome.failure}"
    if example.bad and not added:
        return f"the check is blind: {name} raises no finding"
    if added and not example.bad:
        return f"{name} raises a finding: {added[0].message}"
    return None


def _scope_for(example: Example, constraint: Constraint) -> Scope:
    """Return the scope to try an example in. A policy's example is in it, whatever this project's layout."""
    scope = constraint.gate.scope
    if not constraint.policy or covers(scope, example.path, ()):
        return scope
    exclude = tuple(glob for glob in scope.exclude if not globs.matcher((glob,))(example.path))
    return scope._replace(include=(*scope.include, example.path), exclude=exclude)


def _run_job(job: Job[Spec], scope: Scope, context: Context) -> Outcome:
    """Run a check, and decide which of the files that it did not examine stop the verdict."""
    check = check_type(job.spec)
    try:
        return account(check, job, scope, check.run(job, context), context)
    except PastLimit as error:
        return context.give_up(job, error)


def _with_example(example: Example, context: Context) -> Context:
    """Return the context of the tree with an example in it. Only the latest is kept, since it is large."""
    latest: tuple[Example, Context] | None = context.memo.get(Example)
    if latest is None or latest[0] != example:
        latest = example, context.over(OverlayTree(context.tree, {example.path: example.text.encode()}))
        context.memo[Example] = latest
    return latest[1]


def _with_basis(result: Result) -> Result:
    """Fill in the basis and the semantics, which follow from the check types that the constraint uses."""
    types = {}
    for gate in result.constraint.gates:
        for spec in (gate.spec, *gate.scope.where, *gate.scope.unless):
            types[spec["type"]] = check_type(spec)
    basis: Basis = next((each.basis for each in types.values() if each.basis != "recomputable"), result.basis)
    # Each type counts from 1, so this rises whenever any type that it uses does.
    semantics = 1 + sum(each.semantics - 1 for each in types.values())
    return result._replace(basis=basis, semantics=semantics)


def _run_commands(commands: Sequence[Prepared], context: Context, jobs: int | None) -> list[Outcome]:
    """Run the commands side by side. On an error or an interrupt, end those that are still running."""
    if not commands:
        return []
    from concurrent.futures import ThreadPoolExecutor, wait

    from adr_ledger.repo import process

    for prepared in commands:
        context.scanner.byte_evidence(prepared.job.paths)  # read now, since the scanner is not thread-safe
    pool = ThreadPoolExecutor(jobs or max(_MIN_COMMANDS_AT_ONCE, os.cpu_count() or 1))
    futures = []
    try:
        for prepared in commands:
            futures.append(pool.submit(run_prepared, prepared, context))
        while running := wait(futures, timeout=0.1).not_done:
            context.scanner.progress("Running commands", len(futures) - len(running), len(futures))
        return [future.result() for future in futures]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        while not all(future.done() for future in futures):
            process.end_all()
            wait(futures, timeout=0.05)


def _added_by_commands(tree: Tree) -> list[str]:
    """Return the files that are now in a tree's folder and were not when it was listed, in order."""
    if tree.folder is None:
        return []
    # Python writes its byte code merely by running, and only from sources that were there.
    return [path for path in WorkTree(tree.folder).paths if path not in tree and "__pycache__/" not in path]


def _fail_if_added_to_scope(
    outcome: Outcome, scope: Scope, added: list[str], own_folders: tuple[str, ...]
) -> Outcome:
    """Mark an outcome as failed if one of the added files is in its scope, since no check has seen it."""
    paths = expand(scope, added, own_folders).paths
    if not paths or outcome.failure or outcome.skipped:
        return outcome
    failure = (
        f"{paths[0]} was added to its scope while the commands ran; "
        f"list it in .gitignore, or add `exclude: '{paths[0]}'` to the scope"
    )
    return outcome._replace(failure=failure)
