"""From findings to verdicts, for hard constraints and tensions. Nothing here does I/O."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from adr_ledger.formats.digests import address
from adr_ledger.formats.text import counted
from adr_ledger.model import globs
from adr_ledger.model.ledger import CONFIG_PATHS, Constraint, Waiver
from adr_ledger.model.outcome import (
    NOT_ITS_KIND,
    UNDECIDED,
    WHOLE_SCOPE,
    Evidence,
    Finding,
    Outcome,
    Proof,
    StaleEntry,
    Subjects,
    Unread,
)
from adr_ledger.model.results import Reading, Result
from adr_ledger.model.verdict import Verdict
from adr_ledger.run.baselines import (
    Baseline,
    baseline_text,
    entries_in_use,
    not_in_baseline,
    without_extents,
)

_NOT_AS_BASELINED = "it has grown or changed since it was baselined"

_Sortable = TypeVar("_Sortable", str, StaleEntry, Unread)

NO_PROOF = Proof()
_MAX_EXCLUDES_SHOWN = 5


class Ruling(NamedTuple):
    """A verdict and the reason for it."""

    verdict: Verdict
    reason: str | None = None


def judge_hard(
    constraint: Constraint,
    outcome: Outcome,
    baseline: Baseline,
    today: str,
    proof: Proof = NO_PROOF,
) -> Result:
    """Return a hard constraint's result, given its check's outcome and what its examples showed."""
    waivers = live_waivers(constraint, today)
    if outcome.skipped:
        return Result(constraint, "skipped", outcome.skipped, waivers=waivers)
    outcome = apply_exceptions(constraint, outcome, baseline, today)
    if why_unevaluable(outcome):
        # An exception that matches nothing may be for the very file that was not examined.
        outcome = outcome._replace(stale=())
    verdict, reason = _hard_verdict(constraint, outcome, proof)
    if verdict == "violated" and proof.failure:
        outcome = outcome._replace(notes=(*outcome.notes, proof.failure))
    return Result(constraint, verdict, reason, outcome, proof, waivers=waivers)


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
        verdict, reason = _nothing_examined(constraint, "neither measure counts anything")
    elif not reference or (measures_both and not any(reference.values())):
        verdict = "unevaluable"
        reason = f"it has no reference to compare with; `adr baseline {constraint.id}` records today's counts"
    else:
        reading = _measure_drift(constraint, counts, reference)
        verdict = "drifted" if reading.toward else "steady"
    return Result(constraint, verdict, reason, outcome, reading=reading)


def why_unevaluable(outcome: Outcome) -> str | None:
    """Return why the check could not do all of its job, or None if it did."""
    if outcome.failure or not outcome.evidence.unreadable:
        return outcome.failure
    first, *others = outcome.evidence.unreadable
    if first.cause == UNDECIDED:
        return f"{first.path} {UNDECIDED} of {first.detail}"
    cause = f"{first.cause}: {first.detail}" if first.detail else first.cause
    reason = f"{first.path} could not be read ({cause})"
    if others:
        reason += f", nor could {len(others)} more"
    excludes = list(dict.fromkeys(entry.exclude for entry in (first, *others) if entry.exclude))
    if excludes:
        listed = json.dumps(excludes[:_MAX_EXCLUDES_SHOWN], ensure_ascii=False)
        reason += f"; to accept that, add `exclude: {listed}` to the scope"
        if len(excludes) > _MAX_EXCLUDES_SHOWN:
            reason += ", and likewise for the rest"
    return reason


def lack_of_evidence(constraint: Constraint, outcome: Outcome, proof: Proof = NO_PROOF) -> Ruling | None:
    """Return `vacuous` or `empty` if the check had nothing to examine, and otherwise None."""
    if outcome.not_applicable:
        return Ruling("empty", outcome.not_applicable)
    # A name that a bad example proves is no typo, even if nothing has it yet.
    meant = set(outcome.provable).intersection(proof.proven_patterns)
    missing = [name for name in outcome.missing if name not in meant]
    if missing and not constraint.allow_empty:
        return Ruling("vacuous", f"{_why_missing(missing, outcome.hints)} If {_remedy(constraint)}")
    if outcome.why_vacuous:
        if outcome.evidence.files:  # `allow_empty` excuses only a lack of files
            return Ruling("vacuous", outcome.why_vacuous)
        return _nothing_examined(constraint, outcome.why_vacuous)
    if outcome.findings:
        return None
    if outcome.evidence.files:
        return _lack_of_subjects(constraint, outcome, proof)
    if outcome.evidence.unread:
        return _nothing_examined(constraint, "its scope holds only files that it does not read")
    return _nothing_examined(constraint, "its scope holds no file that it can examine")


def live_waivers(constraint: Constraint, today: str) -> tuple[Waiver, ...]:
    """Return the waivers that have not expired."""
    return tuple(waiver for waiver in constraint.waivers if today <= waiver.expires)


def apply_exceptions(constraint: Constraint, outcome: Outcome, baseline: Baseline, today: str) -> Outcome:
    """Mark the findings that a waiver or the baseline covers, and note the exceptions that cover none."""
    if constraint.waivers:
        outcome = _apply_waivers(constraint, outcome, today)
    if baseline:
        outcome = _apply_baseline(constraint, outcome, baseline)
    return outcome


def can_be_baselined(constraint: Constraint, finding: Finding) -> bool:
    """Return whether a baseline may cover this finding."""
    if constraint.baselinable == "in files":
        return finding.path != WHOLE_SCOPE
    return constraint.baselinable == "all"


def _hard_verdict(constraint: Constraint, outcome: Outcome, proof: Proof) -> Ruling:
    if any(not finding.covered for finding in outcome.findings):
        return Ruling("violated")
    if proof.failure:
        return Ruling("unevaluable", proof.failure)
    if reason := why_unevaluable(outcome):
        return Ruling("unevaluable", reason)
    if lack := lack_of_evidence(constraint, outcome, proof):
        return lack
    return Ruling("waived" if outcome.findings else "passed")


def _why_missing(names: Sequence[str], hints: Mapping[str, str]) -> str:
    """Return the reason for a verdict on names that do not exist, with the hint for each that has one."""
    reasons = [f"`{name}` {hints[name]}" for name in names if name in hints]
    if plain := [f"`{name}`" for name in names if name not in hints]:
        verb = "does" if len(plain) == 1 else "do"
        reasons.insert(0, f"{', '.join(plain)} {verb} not exist: a slip, or a rename?")
    return " ".join(reasons)


def _remedy(constraint: Constraint) -> str:
    """Return what to do about a `vacuous` verdict, to follow "if". A project cannot edit a policy's rule."""
    if constraint.named_scopes:
        names = " and ".join(f"`{name}`" for name in constraint.named_scopes)
        return f"the files are elsewhere, set {names} under `scopes` in {CONFIG_PATHS[0]}"
    if constraint.policy:
        return "that is meant, the policy needs `applies_if` or `allow_empty: true`"
    return "that is meant, add `allow_empty: true`"


def _lack_of_subjects(constraint: Constraint, outcome: Outcome, proof: Proof) -> Ruling | None:
    """Return `vacuous` or `empty` if the files hold nothing that the rule is about, and otherwise None."""
    if outcome.subjects is None or outcome.subjects.number:
        return None
    files = counted(outcome.evidence.files, "file")
    reason = outcome.why_no_subjects or f"it found no {outcome.subjects.noun} to check in {files}"
    if constraint.allow_empty or proof.fired:
        return Ruling("empty", reason)
    return Ruling("vacuous", f"{reason}; if {_remedy(constraint)}")


def _nothing_examined(constraint: Constraint, reason: str) -> Ruling:
    """Return `empty` if the constraint allows that, and otherwise `vacuous`."""
    return Ruling("empty" if constraint.allow_empty else "vacuous", reason)


def _apply_waivers(constraint: Constraint, outcome: Outcome, today: str) -> Outcome:
    stale, notes = list(outcome.stale), list(outcome.notes)
    waived: set[str] = set()
    for waiver in constraint.waivers:
        paths = _waived_paths(waiver, outcome, has_units=bool(constraint.scope and constraint.scope.per))
        name = f"the waiver for {', '.join(waiver.paths)} ({waiver.owner})"
        if today > waiver.expires:
            expiry = f"{name} expired on {waiver.expires}"
            if paths:
                notes.append(expiry)
            else:
                stale.append(StaleEntry("expired", expiry))
        elif paths:
            waived |= paths
        else:
            stale.append(StaleEntry("unused", f"{name} matches no finding"))
    findings = [each._replace(covered="waiver") if each.path in waived else each for each in outcome.findings]
    return outcome._replace(findings=findings, stale=tuple(stale), notes=tuple(notes))


def _waived_paths(waiver: Waiver, outcome: Outcome, *, has_units: bool) -> set[str]:
    """Return the paths of the findings that a waiver covers."""
    matches = globs.matcher(waiver.paths)
    paths = {finding.path for finding in outcome.findings}
    waived = set(filter(matches, paths - {WHOLE_SCOPE}))
    if has_units:  # a waiver for everything below a unit's folder also covers a finding about the unit
        folders = paths.difference(outcome.evidence.digests, outcome.names, [WHOLE_SCOPE])
        # Only `**` can match a name that is two levels deep and made of NULs.
        waived.update(folder for folder in folders if matches(f"{folder}/\0/\0"))
    # A finding about the whole scope is waived only by a waiver over the whole scope.
    files = outcome.evidence.digests or outcome.names
    if WHOLE_SCOPE in paths and files and all(map(matches, files)):
        waived.add(WHOLE_SCOPE)
    return waived


def _apply_baseline(constraint: Constraint, outcome: Outcome, baseline: Baseline) -> Outcome:
    candidates = [
        each for each in outcome.findings if not each.covered and can_be_baselined(constraint, each)
    ]
    # Findings are told apart by identity, since a baseline may cover only one of two that are equal.
    new = not_in_baseline(candidates, baseline)
    marked = {id(each): each._replace(covered="baseline") for each in candidates}
    marked |= {id(each): each for each in new}
    if new:
        spare = baseline - entries_in_use([each for each in marked.values() if each.covered], baseline)
        unknown = set(map(id, not_in_baseline(new, without_extents(spare))))
        for each in new:
            if id(each) not in unknown:
                marked[id(each)] = each._replace(message=f"{each.message}; {_NOT_AS_BASELINED}")
    findings = [marked.get(id(each), each) for each in outcome.findings]
    stale = outcome.stale
    if unused := (baseline - entries_in_use(findings, baseline)).total():
        gone = counted(unused, "baselined finding is", "baselined findings are") + " gone"
        stale += (StaleEntry("baseline", gone, f"run `adr baseline {constraint.id} --prune`"),)
    _header, _, entries = baseline_text(baseline).partition("\n")
    inputs = {**outcome.inputs, "baseline": address(entries.encode())}
    return outcome._replace(findings=findings, stale=stale, inputs=inputs)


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
    # The poles may be two languages, of which each measure reads one.
    unread = _sorted_union(outcome.evidence.unread for outcome in outcomes)
    unread = tuple(entry for entry in unread if entry.cause != NOT_ITS_KIND or entry.path not in digests)
    return Outcome(
        Evidence(
            digests,
            len(examined.union(digests)),
            unread,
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
        subjects=_most_subjects(outcomes),
        not_applicable=next((each.not_applicable for each in outcomes if each.not_applicable), None),
        hints={name: hint for outcome in outcomes for name, hint in outcome.hints.items()},
    )


def _most_subjects(outcomes: list[Outcome]) -> Subjects | None:
    """Return the larger count if every measure has subjects. A sum would count the shared ones twice."""
    counts = [outcome.subjects for outcome in outcomes if outcome.subjects]
    return max(counts, default=None) if len(counts) == len(outcomes) else None


def _sorted_union(groups: Iterable[tuple[_Sortable, ...]]) -> tuple[_Sortable, ...]:
    return tuple(sorted({item for group in groups for item in group}))
