"""From constraints to results: the built-in checks in one pass, and then the commands side by side."""

import os
from collections.abc import Callable, Iterable, Sequence

from adr_ledger.checks.base import Context
from adr_ledger.checks.registry import check_type
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.run import Result
from adr_ledger.model.verdict import Basis
from adr_ledger.pipeline.examining import Prepared, prefetch, prepare, run_prepared
from adr_ledger.pipeline.examples import first_example_failure
from adr_ledger.verdicts.baselines import Baseline
from adr_ledger.verdicts.cover import live_waivers
from adr_ledger.verdicts.hard import judge_hard
from adr_ledger.verdicts.tension import judge_tension

_MIN_COMMANDS_AT_ONCE = 8  # most of them wait more than they compute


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
    example_failures = {}
    for done, constraint in enumerate(gated):
        context.scanner.progress("Checking constraints", done, len(gated))
        for index, (spec, scope) in enumerate(constraint.gates):
            prepared = prepare(constraint, spec, scope, context)
            if check_type(spec).runs_commands:
                commands[constraint.id, index] = prepared
            else:
                outcomes[constraint.id, index] = run_prepared(prepared, context)
        if constraint.examples:
            example_failures[constraint.id] = first_example_failure(
                constraint, context, outcomes[constraint.id, 0]
            )
    # Commands come last, since they may change files.
    outcomes.update(zip(commands, _run_commands(list(commands.values()), context, jobs), strict=True))

    results = {}
    for constraint in constraints:
        name = constraint.id
        if name in baselines:
            own = [outcomes[name, index] for index in range(len(constraint.gates))]
            results[name] = judge(constraint, own, today, baselines.__getitem__, example_failures.get(name))
        else:
            results[name] = unjudged(constraint, today)
    return results


def judge(
    constraint: Constraint,
    outcomes: Sequence[Outcome],
    today: str,
    baseline: Callable[[str], Baseline],
    example_failure: str | None = None,
) -> Result:
    """Return a constraint's result, given an outcome for each of its gates and how any example failed."""
    if constraint.kind == "hard":
        result = judge_hard(constraint, outcomes[0], baseline(constraint.id), today, example_failure)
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

    from adr_ledger.system import process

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
