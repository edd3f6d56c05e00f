"""The verdict of a tension: how far its counts have moved from the reference, and which way."""

import math
from collections.abc import Iterable, Mapping
from typing import TypeVar

from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Evidence, Outcome, StaleEntry, Unread
from adr_ledger.model.run import Reading, Result
from adr_ledger.verdicts.gaps import lack_of_evidence, nothing_examined, why_unevaluable

_Sortable = TypeVar("_Sortable", str, StaleEntry | str, Unread)


def judge_tension(constraint: Constraint, outcomes: Mapping[str, Outcome]) -> Result:
    """Return a tension's result, given an outcome for each pole that has a measure."""
    outcome = _merged(list(outcomes.values()))
    if outcome.skipped:
        return Result(constraint, "skipped", outcome.skipped)
    if reason := why_unevaluable(outcome):
        return Result(constraint, "unevaluable", reason, outcome)
    counts = {pole: each.total for pole, each in outcomes.items()}
    reference = constraint.reference
    reading = Reading(counts, reference, drift=None, toward=None)
    measures_both = len(counts) == 2
    if lack := lack_of_evidence(constraint, outcome):
        verdict, reason = lack
    elif measures_both and not any(counts.values()):
        verdict, reason = nothing_examined(constraint, "neither measure counts anything")
    elif not reference or (measures_both and not any(reference.values())):
        verdict = "unevaluable"
        reason = f"it has no reference to compare with; `adr baseline {constraint.id}` records today's counts"
    else:
        reading = _measure_drift(constraint, counts, reference)
        verdict = "drifted" if reading.toward else "steady"
    return Result(constraint, verdict, reason, outcome, reading=reading)


def _measure_drift(constraint: Constraint, counts: dict[str, int], reference: dict[str, int]) -> Reading:
    """Compare the counts with the reference: two measures by their shares, and one by its growth."""
    first = next(iter(counts))
    second = next(pole.name for pole in constraint.poles if pole.name != first)
    if len(counts) == 2:
        shift = counts[first] / sum(counts.values()) - reference[first] / sum(reference.values())
    elif reference[first]:
        shift = counts[first] / reference[first] - 1
    else:
        shift = math.inf if counts[first] else 0
    drift = round(abs(shift) * 100, 9)  # rounded, so that exactly the tolerance is within it
    moved = sum(abs(counts[pole] - reference[pole]) for pole in counts)
    toward = None
    if drift > constraint.tolerance and moved >= constraint.min_change:
        toward = first if shift > 0 else second
    return Reading(counts, reference, None if math.isinf(drift) else round(drift, 2), toward)


def _merged(outcomes: list[Outcome]) -> Outcome:
    """Combine the measures' outcomes into one. It has no findings, since a tension only counts."""
    digests: dict[str, str] = {}
    examined: set[str] = set()
    for outcome in outcomes:
        digests.update(outcome.evidence.digests)
        if outcome.evidence.files:
            # A measure that looks only at files' names has no digests.
            examined.update(outcome.evidence.digests or outcome.names)
    return Outcome(
        Evidence(
            digests,
            len(examined.union(digests)),
            _sorted_union(outcome.evidence.unread for outcome in outcomes),
            _sorted_union(outcome.evidence.partial for outcome in outcomes),
        ),
        consulted={path: digest for outcome in outcomes for path, digest in outcome.consulted.items()},
        names=_sorted_union(outcome.names for outcome in outcomes),
        inputs={label: digest for outcome in outcomes for label, digest in outcome.inputs.items()},
        missing=_sorted_union(outcome.missing for outcome in outcomes),
        why_vacuous=next((outcome.why_vacuous for outcome in outcomes if outcome.why_vacuous), None),
        failure=next((outcome.failure for outcome in outcomes if outcome.failure), None),
        skipped=next((outcome.skipped for outcome in outcomes if outcome.skipped), None),
        stale=_sorted_union(outcome.stale for outcome in outcomes),
        notes=_sorted_union(outcome.notes for outcome in outcomes),
        output="\n".join(outcome.output for outcome in outcomes if outcome.output),
    )


def _sorted_union(groups: Iterable[tuple[_Sortable, ...]]) -> tuple[_Sortable, ...]:
    return tuple(sorted({item for group in groups for item in group}))
