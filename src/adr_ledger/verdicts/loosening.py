"""Whether an edit loosens an active hard constraint, and whether it is recorded."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from adr_ledger.formats.digests import address
from adr_ledger.formats.text import abridged, counted, well_formed
from adr_ledger.model.change import Change, LooseningKind, Weakening
from adr_ledger.model.ledger import Constraint, Example
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.verdicts.baselines import Baseline
from adr_ledger.verdicts.records import Records
from adr_ledger.verdicts.waiver_edits import covers_all, covers_any, widened

_MAX_NAMED = 3


class Trial(NamedTuple):
    """What the pipeline learned by putting the old constraint and the new one to today's files."""

    lost: Sequence[Finding] = ()  # found by the old one only
    blind: Sequence[Example] = ()  # old bad examples that fire on the old one only
    left: Sequence[str] = ()  # files that still exist, and that the scope no longer takes in
    hidden: Sequence[str] = ()  # files that were put beyond an unchanged scope's sight
    departed: Sequence[str] = ()  # files that were moved or rewritten out of it
    watched: Sequence[str] = ()  # what a waiver over the whole scope would have to cover
    watched_before: Sequence[str] = ()  # those of them that the old scope takes in
    has_own_reviewer: bool = False  # its review counts only by today's trust file
    weakening: Weakening | None = None  # what the old check's type says of the edit to its keys
    grown: Baseline = Baseline()
    consulted: dict[str, list[str | None]] = {}  # edited files that the rule rests on: old and new digests


class _Loosening(NamedTuple):
    change: LooseningKind
    detail: str
    facts: Any = None  # what an approval must also be bound to, since the two rules do not say it
    by_revision: bool = True  # otherwise it takes a decision
    own_record: str = ""
    other_remedy: str = ""


def loosenings(
    old: Constraint, carried: Constraint, new: Constraint | None, trial: Trial, records: Records
) -> list[Change]:
    if not old.active or old.kind != "hard":
        return []
    if (retired := _retirement(old, new, records)) or not new:
        found = [_Loosening(*(retired or ("removed", "it was removed")), by_revision=False)]
    else:
        found = [*_weakenings(carried, new, trial), *_waivers(old, carried, new, trial, records)]
    return [_judged(each, old, new, records) for each in found]


def _judged(found: _Loosening, old: Constraint, new: Constraint | None, records: Records) -> Change:
    decisions, shown = records.decisions_on(old), new or old
    record = found.own_record
    if decisions:
        record = f"{decisions[0]}, {records.new.decisions[decisions[0]].title}"
    elif found.by_revision and new and (revision := records.new_revision(old, new)):
        record = f"a revision by {revision.owner}: {revision.reason}"
    remedies = [
        found.other_remedy,
        "add an entry to its `revisions`, with a date, a reason and an owner" * found.by_revision,
        f"accept a new decision that supersedes or amends {records.todays_id(old.decision)}",
    ]
    return Change(
        shown.id,
        found.change,
        found.detail,
        loosens=True,
        recorded=bool(record),
        remedy="" if record else ", or ".join(filter(None, remedies)),
        digest=digest_of(found.change, found.facts, _state(old), new and _state(new), decisions),
        path=shown.path,
        line=shown.line,
        record=record,
    )


def digest_of(*facts: Any) -> str:
    return address(json.dumps(facts, sort_keys=True).encode())


def _state(constraint: Constraint) -> list[Any]:
    """All but its wording and its place."""
    declared = {
        key: value for key, value in constraint.declaration.items() if key not in ("rule", "controls")
    }
    c = constraint
    return [c.id, c.kind, c.active, declared, c.stages, c.waivers, c.revisions, c.inputs.get("examples")]


def _retirement(
    old: Constraint, new: Constraint | None, records: Records
) -> tuple[LooseningKind, str] | None:
    if not new:
        return None
    if new.kind != "hard":
        return "made-tension", "it became a tension, which can never fail"
    if not new.active:
        status = records.new.decisions[new.decision].status
        return "made-inactive", f"it is no longer enforced: its decision, {new.decision}, is {status}"
    return ("check-removed", "it was left without its check") if old.check and not new.check else None


def _weakenings(old: Constraint, new: Constraint, trial: Trial) -> Iterator[_Loosening]:
    if not old.check or not new.check:
        return
    if trial.weakening:
        yield _Loosening(*trial.weakening)
    if trial.has_own_reviewer:
        detail = "its review is signed by a key that the trust file at the base does not accept"
        yield _Loosening("review-edited", detail, trial.consulted)
    if trial.lost:
        places = [_place(finding) for finding in trial.lost]
        detail = f"it no longer finds {counted(len(places), 'finding')} in today's code: {named(places)}"
        edited = f" (after the edit to {named(list(trial.consulted))})" if trial.consulted else ""
        yield _Loosening("findings-lost", detail + edited, trial.consulted)
    if trial.blind:
        paths = [example.path for example in trial.blind]
        yield _Loosening(
            "example-lost", f"an old bad example no longer fires: {named(paths)}", trial.consulted
        )
    if trial.left:
        detail = f"{counted(len(trial.left), 'file')} left its scope: {named(trial.left)}"
        # Where the scope is as it was, the config or a rename did this.
        yield _Loosening("scope-narrowed", detail, trial.left if old.scope == new.scope else None)
    if trial.hidden:
        how = "now ignored by git, binary, a link, or caught by `unless`"
        detail = f"it no longer examines {counted(len(trial.hidden), 'file')} ({how}): {named(trial.hidden)}"
        yield _Loosening("files-hidden", detail, trial.hidden)
    if dropped := [stage for stage in old.stages if stage not in new.stages]:
        yield _Loosening("stage-dropped", f"it no longer runs at {', '.join(dropped)}")
    if new.allow_empty and not old.allow_empty:
        yield _Loosening("allow-empty-added", "it may now pass with nothing to examine")
    if trial.grown:
        paths = sorted({path for path, _ in trial.grown})
        detail = f"its baseline lets in {counted(trial.grown.total(), 'more finding')}: {named(paths)}"
        yield _Loosening("baseline-grown", detail, sorted(trial.grown.items()))


def _waivers(
    old: Constraint, carried: Constraint, new: Constraint, trial: Trial, records: Records
) -> Iterator[_Loosening]:
    added = widened(old, carried, new, records.moves, records.today) if old.check else []
    # Widening the scope in the same change does not make a waiver over all of the old one any narrower.
    for files, what in ((trial.watched, "its whole scope"), (trial.watched_before, "all of its old scope")):
        if covers_all(new, files, records.today) and covers_any(added, files):
            yield _Loosening("waived-whole", f"its waivers now cover {what}", by_revision=False)
            return
    for waiver in added:
        is_short = waiver.expires <= records.last_waiver_day
        detail = f"a waiver for {named(waiver.paths)} runs until {waiver.expires} ({waiver.owner})"
        yield _Loosening(
            "waiver-added",
            detail
            if is_short
            else f"{detail}, which is more than {counted(records.max_waiver_days, 'day')} away",
            waiver,
            by_revision=False,
            own_record=f"the waiver: {waiver.reason}" * is_short,
            other_remedy=f"let it expire by {records.last_waiver_day}",
        )


def _place(finding: Finding) -> str:
    if finding.path == WHOLE_SCOPE:
        return "the whole scope"
    return f"{finding.path}:{finding.line}" if finding.line else finding.path


def named(names: Sequence[str]) -> str:
    return well_formed(abridged(names, _MAX_NAMED))
