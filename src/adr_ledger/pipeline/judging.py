"""From constraints to results: the built-in checks in one pass, and then the commands side by side."""

import os
from collections.abc import Callable, Iterable, Sequence

from adr_ledger.checks.base import Context
from adr_ledger.checks.registry import check_type
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.run import Result
from adr_ledger.model.verdict import Basis, Verdict
from adr_ledger.pipeline.examining import Prepared, prefetch, prepare, run_prepared
from adr_ledger.pipeline.examples import blindness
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
    """By id, in the order given. This runs the commands among them; leave those out to run none."""
    constraints = list(constraints)
    gated = [constraint for constraint in constraints if constraint.active and constraint.gates]
    baselines = {constraint.id: baseline(constraint.id) for constraint in gated}
    prefetch(gated, context)
    outcomes: dict[str, dict[int, Outcome]] = {constraint.id: {} for constraint in gated}
    commands: dict[tuple[str, int], Prepared] = {}
    blind = {}
    for done, constraint in enumerate(gated):
        context.scanner.progress("Checking constraints", done, len(gated))
        for index, (spec, scope) in enumerate(constraint.gates):
            prepared = prepare(constraint, spec, scope, context)
            if check_type(spec).runs_commands:
                commands[constraint.id, index] = prepared
            else:
                outcomes[constraint.id][index] = run_prepared(prepared, context)
        if constraint.examples:
            blind[constraint.id] = blindness(constraint, context, outcomes[constraint.id][0])
    # Commands come last, since they may change files.
    for (name, index), outcome in zip(
        commands, _run_commands(list(commands.values()), context, jobs), strict=True
    ):
        outcomes[name][index] = outcome
    results = {}
    for constraint in constraints:
        name = constraint.id
        if name not in outcomes:
            results[name] = unjudged(constraint, today)
        else:
            in_order = [outcome for _, outcome in sorted(outcomes[name].items())]
            results[name] = judge(constraint, in_order, today, baselines.__getitem__, blind.get(name))
    return results


def judge(
    constraint: Constraint,
    outcomes: Sequence[Outcome],
    today: str,
    baseline: Callable[[str], Baseline],
    blind: str | None = None,
) -> Result:
    """From an outcome for each of its gates. `blind` says how an example misbehaved, if one did."""
    if constraint.kind == "hard":
        return _with_basis(judge_hard(constraint, outcomes[0], baseline(constraint.id), today, blind))
    return _with_basis(judge_tension(constraint, dict(zip(constraint.measured_poles, outcomes, strict=True))))


def unjudged(constraint: Constraint, today: str, skipped_because: str | None = None) -> Result:
    """The result of a constraint that no check is run for."""
    verdict: Verdict
    if not constraint.active:
        verdict, reason = "inactive", f"its decision, {constraint.decision}, is not in force"
    else:
        verdict, reason = (
            ("skipped", skipped_because) if skipped_because else ("ungated", "nothing checks it")
        )
    return _with_basis(Result(constraint, verdict, reason, waivers=live_waivers(constraint, today)))


def _with_basis(result: Result) -> Result:
    gates = result.constraint.gates
    if not gates:
        return result
    used = {
        spec["type"]: check_type(spec)
        for gate, scope in gates
        for spec in (gate, *scope.where, *scope.unless)
    }
    bases: list[Basis] = [kind.basis for kind in used.values() if kind.basis != "recomputable"]
    basis = bases[0] if bases else "recomputable"
    # Each type counts from 1, so this rises whenever any type that it uses does.
    return result._replace(basis=basis, semantics=1 + sum(kind.semantics - 1 for kind in used.values()))


def _run_commands(commands: Sequence[Prepared], context: Context, jobs: int | None) -> list[Outcome]:
    if not commands:
        return []
    from concurrent.futures import ThreadPoolExecutor, wait

    from adr_ledger.system import process

    for prepared in commands:
        context.scanner.byte_evidence(prepared.job.paths)  # the scanner is not for threads to fill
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
