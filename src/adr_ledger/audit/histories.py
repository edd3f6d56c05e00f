"""Each constraint's failures, lapses, edits and exceptions, from the steps of a period. No file is read."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from adr_ledger.audit.origins import INACTIVE, Allowance, Origin, Origins, allowances_of, was_out_of_force
from adr_ledger.audit.steps import Step
from adr_ledger.model.audit import (
    LAPSES,
    AuditedCommit,
    ConstraintHistory,
    Exemption,
    Grounds,
    Question,
    RuleEdit,
    State,
    Stretch,
)
from adr_ledger.model.policy import Pin, release_order
from adr_ledger.model.verdict import NOT_RUN
from adr_ledger.model.witness import Claim, controls_of

# The loosenings by which each kind of allowance comes in.
_CHANGES = {
    "waiver": ("waiver-added", "waived-whole"),
    "baseline": ("baseline-grown",),
    "inactive": ("made-inactive",),
}


class _Timeline:
    """Collects one constraint's claims and edits over the period, following it through renames."""

    def __init__(self, name: str, *, is_new: bool, start: Claim | None = None) -> None:
        self.names = [name]
        self.is_new = is_new  # an earlier run lacks it
        self.start = start  # its claim just before the period
        self.claims: list[tuple[AuditedCommit, Claim | None]] = []  # None while it is deleted
        self.edits: list[RuleEdit] = []
        self.origins: dict[Allowance, Origin] = {}  # for the allowances that it had before the period
        self.is_overruled = False  # it is a policy's, and the project switched it off at some time
        self.retired_at: set[AuditedCommit] = set()  # where it is out of force by its policy's own choice


def histories(
    commits: Sequence[AuditedCommit],
    start: Step | None,
    steps: Sequence[Step],
    question: Question,
    origins: Origins,
) -> list[ConstraintHistory]:
    """Return the history of each constraint that the question chooses, in the order of their ids."""
    claims_before = start.claims if start else {}
    timelines = {name: _Timeline(name, is_new=False, start=claim) for name, claim in claims_before.items()}
    previous = start
    for index, step in enumerate(steps):
        for name, former in step.renamed.items():
            if name not in timelines:
                timelines[name] = timelines.pop(former)
                timelines[name].names.append(name)
        for name in step.claims.keys() - timelines.keys():
            timelines[name] = _Timeline(name, is_new=bool(start or index))
        for name, timeline in timelines.items():
            timeline.claims.append((step.commit, step.claims.get(name)))
            timeline.edits += step.edits.get(name, ())
            timeline.is_overruled |= any(name in run.record.overruled for run in step.runs)
            if previous and _is_retired(name, previous, step, previous.commit in timeline.retired_at):
                timeline.retired_at.add(step.commit)
        previous = step
    for timeline in timelines.values():
        timeline.origins = {
            each: origin for (name, each), origin in origins.items() if name == timeline.names[0]
        }
    chosen = (timeline for _, timeline in sorted(timelines.items()) if _is_named(timeline, question))
    return [history for timeline in chosen if (history := _history(timeline, commits, question))]


def _is_named(timeline: _Timeline, question: Question) -> bool:
    return not question.only or any(name in question.only for name in timeline.names)


def _is_retired(name: str, previous: Step, step: Step, was_retired: bool) -> bool:
    """Return whether a constraint is out of force because a later version of its policy says so, on record.

    Dropping the policy, going back to an older version and overruling it are the project's doing.
    """
    claim = step.claims.get(name)
    if (claim and claim["verdict"] != "inactive") or any(name in run.record.overruled for run in step.runs):
        return False
    old, new = _pin_for(name, previous), _pin_for(name, step)
    if old is None or new is None:
        return False
    if was_retired:
        return True
    loosenings = [edit for edit in step.edits.get(name, ()) if edit.loosens]
    is_on_record = bool(loosenings) and all(edit.recorded for edit in loosenings)
    return is_on_record and release_order(new) > release_order(old)


def _pin_for(name: str, step: Step) -> Pin | None:
    """Return the version that a step has of the policy whose prefix is on a constraint's id."""
    pins = (pin for run in step.runs for pin in run.record.policies)
    return next((pin for pin in pins if name.startswith(pin.name + "/")), None)


def _is_dormant(timeline: _Timeline) -> bool:
    """Return whether a constraint was already inactive before the period, as a proposal or on record."""
    commit, first = timeline.claims[0] if timeline.claims else (None, None)
    if INACTIVE not in allowances_of(timeline.start or first):
        return False
    is_switched_off_at_once = any(edit.commit == commit and edit.loosens for edit in timeline.edits)
    return not is_switched_off_at_once and was_out_of_force(timeline.origins.get(INACTIVE))


def _history(
    timeline: _Timeline, commits: Sequence[AuditedCommit], question: Question
) -> ConstraintHistory | None:
    """Return a timeline's history from when it was introduced, or None if it never was."""

    def state_of(claim: Claim | None) -> State:
        if claim is None:
            return "deleted"
        if not question.matches_controls(controls_of(claim)):
            return "untagged"
        return claim["verdict"]

    # It is introduced once it serves the control and, if it came as a proposal, once that is accepted.
    not_yet: set[State] = {"deleted", "untagged"}
    # A rule that its policy has not yet put in force is not a lapse, unless the project switched it off.
    is_inherited = any(claim and "policy" in claim["inputs"] for _, claim in timeline.claims)
    if (
        (timeline.is_new or is_inherited or _is_dormant(timeline))
        and not timeline.is_overruled
        and not question.only
    ):
        not_yet.add("inactive")
    states = [(commit, state_of(claim)) for commit, claim in timeline.claims]
    # Whoever asks for a control or a rule by name must hear that nothing covered it, whatever the cause.
    if not question.controls and not question.only:
        not_yet.add("retired")
        states = [(commit, "retired" if commit in timeline.retired_at else state) for commit, state in states]
    first = 0
    if state_of(timeline.start) in not_yet:
        first = next((index for index, (_, state) in enumerate(states) if state not in not_yet), len(states))
    states = states[first:]
    if not states:
        return None

    claims = [claim for claim in (timeline.start, *(claim for _, claim in timeline.claims)) if claim]
    stretches, by_commit = list(_stretches(states)), dict(states)
    edits = [edit for edit in timeline.edits if edit.commit in by_commit]
    # An exception that was added with no record is reported even if that was before the period.
    edits[:0] = dict.fromkeys(
        edit
        for allowance, origin in timeline.origins.items()
        for edit in origin.edits
        if edit.stops and edit.change in _CHANGES[allowance.kind]
    )
    inherited = [] if timeline.is_new else list(_exemptions_in(claims[0], states[0][0]))
    return ConstraintHistory(
        id=timeline.names[-1],
        rule=claims[-1]["declaration"]["rule"],
        kind=claims[-1]["kind"],
        basis=claims[-1]["basis"],
        controls=tuple(dict.fromkeys(control for claim in claims for control in controls_of(claim))),
        former_ids=tuple(timeline.names[:-1]),
        introduced=states[0][0] if timeline.is_new or first else None,
        states=[by_commit.get(commit) for commit in commits],
        failures=[each for each in stretches if each.state == "violated"],
        lapses=[each for each in stretches if each.state in LAPSES],
        # A waiver with a proper record is listed among the exemptions, and not also as an edit.
        edits=[edit for edit in edits if edit.change != "waiver-added" or edit.stops],
        exemptions=[
            _with_origin(each, timeline) for each in _exemptions(timeline.claims[first:], edits, inherited)
        ],
    )


def _with_origin(exemption: Exemption, timeline: _Timeline) -> Exemption:
    """Add to an exception from before the period when it came in, and who allowed it."""
    origin = timeline.origins.get(
        Allowance(exemption.kind, exemption.grounds, exemption.paths, exemption.expires)
    )
    if not exemption.is_inherited or origin is None:
        return exemption
    return _with_grounds(exemption, origin.edits)._replace(granted=origin.commit)


def _stretches(states: Sequence[tuple[AuditedCommit, State]]) -> Iterator[Stretch]:
    groups = [
        (state, [commit for commit, _ in group]) for state, group in groupby(states, lambda pair: pair[1])
    ]
    followers = [commits[0] for _, commits in groups[1:]]
    for (state, commits), ended_by in zip(groups, [*followers, None], strict=True):
        yield Stretch(state, commits[0], commits[-1], len(commits), ended_by)


def _exemptions(
    claims: Sequence[tuple[AuditedCommit, Claim | None]],
    edits: Sequence[RuleEdit],
    inherited: Sequence[Exemption],
) -> list[Exemption]:
    """Return each waiver and baseline, for as long as it stood without a break. Some are `inherited`."""
    found: list[Exemption] = []
    standing: dict[object, int] = {}  # where each of those at the last commit is in `found`
    for commit, claim in claims:
        if claim and claim["verdict"] in NOT_RUN:
            continue  # its baseline was not read, which does not mean that it was gone
        before, standing = standing, {}
        for exemption in _exemptions_in(claim, commit) if claim else ():
            key = exemption.kind, exemption.paths, exemption.expires, exemption.grounds
            if key in before:
                standing[key] = before[key]
                found[before[key]] = found[before[key]]._replace(last=commit)
            elif key not in standing:
                standing[key] = len(found)
                explained = _with_grounds(exemption, [edit for edit in edits if edit.commit == commit])
                found.append(explained._replace(is_inherited=explained in inherited))
    return found


def _exemptions_in(claim: Claim, commit: AuditedCommit) -> Iterator[Exemption]:
    for kind, grounds, paths, expires in allowances_of(claim):
        if kind != "inactive":
            yield Exemption(kind, commit, commit, grounds, paths, expires)


def _with_grounds(exemption: Exemption, edits: Sequence[RuleEdit]) -> Exemption:
    """Add the grounds of the loosening that brought an exception in, which is among these edits."""
    if exemption.kind == "baseline":
        grown = [edit.grounds for edit in edits if edit.change == "baseline-grown"]
        return exemption._replace(grounds=grown[0]) if grown else exemption
    added = [edit.grounds for edit in edits if edit.change in _CHANGES["waiver"]]
    reason, owner = exemption.grounds.reason, exemption.grounds.owner
    own = [each for each in added if (each.reason, each.owner) == (reason, owner)] or added
    approvers = {(each.approved_by, each.unproven_approver) for each in own}
    if len(approvers) != 1:  # nothing says which of them signed for this one
        return exemption
    return exemption._replace(grounds=Grounds(reason, owner, *approvers.pop()))
