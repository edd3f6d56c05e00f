"""The verdict of a tension: how far its counts have moved from the reference, and which way."""

from collections.abc import Iterable, Mapping

from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Evidence, Outcome
from adr_ledger.model.run import Reading, Result
from adr_ledger.model.verdict import Verdict
from adr_ledger.verdicts.gaps import lack_of_evidence, why_unevaluable


def judge_tension(constraint: Constraint, outcomes: Mapping[str, Outcome]) -> Result:
    """`outcomes` has one for each pole with a measure."""
    outcome = _merged(list(outcomes.values()))
    if outcome.skipped:
        return Result(constraint, "skipped", outcome.skipped)
    if reason := why_unevaluable(outcome):
        return Result(constraint, "unevaluable", reason, outcome)
    counts = {name: len(o.findings) if o.measured is None else o.measured for name, o in outcomes.items()}
    reference = constraint.reference
    unjudged = Reading(counts, reference, None, None)
    if lack := lack_of_evidence(constraint, outcome):
        return Result(constraint, *lack, outcome, reading=unjudged)
    if len(counts) == 2 and not any(counts.values()):
        verdict: Verdict = "empty" if constraint.allow_empty else "vacuous"
        return Result(constraint, verdict, "neither measure counts anything", outcome, reading=unjudged)
    if not reference or (len(counts) == 2 and not any(reference.values())):
        reason = f"it has no reference to compare with; `adr baseline {constraint.id}` records today's counts"
        return Result(constraint, "unevaluable", reason, outcome, reading=unjudged)
    reading = _read(constraint, counts, reference)
    return Result(constraint, "drifted" if reading.toward else "steady", None, outcome, reading=reading)


def _read(constraint: Constraint, counts: dict[str, int], reference: dict[str, int]) -> Reading:
    measured = next(iter(counts))
    other = next(pole.name for pole in constraint.poles if pole.name != measured)
    if len(counts) == 2:
        shift = counts[measured] / sum(counts.values()) - reference[measured] / sum(reference.values())
    elif reference[measured]:
        shift = counts[measured] / reference[measured] - 1
    else:
        shift = float("inf") if counts[measured] else 0
    drift = round(abs(shift) * 100, 9)  # so that exactly the tolerance is within it, whatever floats do
    moved = sum(abs(counts[name] - reference[name]) for name in counts)
    has_drifted = drift > constraint.tolerance and moved >= constraint.min_change
    toward = (measured if shift > 0 else other) if has_drifted else None
    return Reading(counts, reference, round(drift, 2) if drift < float("inf") else None, toward)


def _merged(outcomes: list[Outcome]) -> Outcome:
    evidence = [outcome.evidence for outcome in outcomes]
    digests = {path: digest for each in evidence for path, digest in each.digests.items()}
    named = {
        path
        for outcome in outcomes
        if outcome.evidence.files and not outcome.evidence.digests
        for path in outcome.names
    }
    return Outcome(
        Evidence(
            digests,
            len(named | digests.keys()),
            tuple(sorted({entry for each in evidence for entry in each.unread})),
            _joined(each.partial for each in evidence),
        ),
        consulted={path: digest for outcome in outcomes for path, digest in outcome.consulted.items()},
        names=_joined(outcome.names for outcome in outcomes),
        inputs={label: digest for outcome in outcomes for label, digest in outcome.inputs.items()},
        missing=_joined(outcome.missing for outcome in outcomes),
        why_vacuous=next((outcome.why_vacuous for outcome in outcomes if outcome.why_vacuous), None),
        failure=next((outcome.failure for outcome in outcomes if outcome.failure), None),
        skipped=next((outcome.skipped for outcome in outcomes if outcome.skipped), None),
        stale=_joined(outcome.stale for outcome in outcomes),
        notes=_joined(outcome.notes for outcome in outcomes),
        output="\n".join(outcome.output for outcome in outcomes if outcome.output),
    )


def _joined(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(sorted(set[str]().union(*groups)))
