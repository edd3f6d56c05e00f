"""Whether an edit loosens an active hard constraint, and whether it is recorded."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import NamedTuple

from adr_ledger.checks.inclusion import glob_within
from adr_ledger.compare.base import former_decision, words_of
from adr_ledger.formats.dates import days_after, days_until
from adr_ledger.formats.digests import address
from adr_ledger.formats.text import abridged, counted, one_line, well_formed
from adr_ledger.model import globs
from adr_ledger.model.globs import Glob
from adr_ledger.model.ledger import Constraint, Decision, Example, Ledger, Revision, Status, Waiver
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.model.renames import Moves
from adr_ledger.model.results import Change, InvalidEntry, LooseningKind, Weakening
from adr_ledger.run.baselines import Baseline
from adr_ledger.run.verdicts import live_waivers

_MAX_NAMED = 3
_MAX_CLAUSES = 10
_NEVER_IN_FORCE: frozenset[Status] = frozenset({"proposed", "rejected"})


class Impact(NamedTuple):
    """What a change does to one constraint: by its two declarations, and on today's files."""

    weakenings: Sequence[Weakening] = ()  # what the two declarations alone show
    lost_findings: Sequence[Finding] = ()  # found by the old check only
    lost_examples: Sequence[Example] = ()  # bad examples that fire on the old check, and were dropped
    left_scope: Sequence[str] = ()  # files that still exist, and that the scope no longer takes in
    hidden: Sequence[str] = ()  # files that the check no longer reads, though its scope is the same
    escaped: Sequence[Finding] = ()  # findings that a rename or edited module settings hide
    departed: Sequence[str] = ()  # files that were moved or edited out of the scope
    rerooted: Sequence[str] = ()  # files that changed settings put in another module
    scope_files: Sequence[str] = ()  # what a waiver over the whole scope would have to cover
    old_scope_files: Sequence[str] = ()  # those of them that the old scope takes in
    has_own_reviewer: bool = False  # its review counts only by today's trust file
    baseline_additions: Baseline = Baseline()
    baseline_growth: Baseline = Baseline()  # those of them that let in what the old rule would stop
    edited_inputs: dict[str, list[str | None]] = {}  # files that the rule rests on: old and new digests


class _Loosening(NamedTuple):
    """One way in which a constraint became weaker, before a record of it is looked for."""

    change: LooseningKind
    detail: str
    facts: object = None  # what an approval must cover, besides the old and the new constraint
    by_revision: bool = True  # a revision can record it; otherwise it takes a decision
    own_record: Waiver | None = None  # a short waiver carries its own reason
    other_remedy: str = ""
    same_edit: Sequence[tuple[LooseningKind, object]] = ()  # the kinds and facts whose approval covers it too


class Records:
    """The ledger at the base (`old`) and today's (`new`), and the reasons on record between them."""

    def __init__(
        self, old: Ledger, new: Ledger, moves: Moves, invalid: Sequence[InvalidEntry], today: str
    ) -> None:
        self.old = old
        self.new = new
        self.moves = moves
        self.invalid = invalid
        self.today = today
        # A change cannot raise the limit for its own waivers.
        self.max_waiver_days = min(old.config.max_waiver_days, new.config.max_waiver_days)

    @cached_property
    def former(self) -> dict[str, Decision]:
        """What today's decisions were at the base, by today's ids. A new decision is not among them."""
        found = {}
        for name, decision in self.new.decisions.items():
            if former := former_decision(decision, self.old, self.new, self.moves):
                found[name] = former
        return found

    @cached_property
    def newly_accepted(self) -> list[Decision]:
        """The decisions that this change puts in force for the first time."""
        return list(filter(self._is_newly_accepted, self.new.decisions.values()))

    def _is_newly_accepted(self, decision: Decision) -> bool:
        has_successor = decision.stated_status == "superseded" and decision.superseded_by
        if decision.stated_status != "accepted" and not has_successor:
            return False
        if decision.id in self.former and _was_ever_in_force(self.former[decision.id]):
            return False
        # A copy of an old decision is not a new one, nor is one that the base held and could not read.
        for old in filter(_was_ever_in_force, self.old.decisions.values()):
            if words_of(old) == words_of(decision) and old.date == decision.date:
                return False
        return not any(entry.is_decision and _mentions(entry, decision.title) for entry in self.invalid)

    def todays_id(self, old_id: str) -> str:
        """Return the id that one of the base's decisions has today."""
        return next((name for name, former in self.former.items() if former.id == old_id), old_id)

    def decisions_on(self, old: Constraint) -> list[str]:
        """Return the newly accepted decisions that supersede or amend this constraint's decision."""
        name = self.todays_id(old.decision)
        return [each.id for each in self.newly_accepted if name in (*each.supersedes, *each.amends)]

    def new_revision(self, old: Constraint, new: Constraint) -> Revision | None:
        """Return the latest revision that this change adds. Redating, rewording or doubling one adds none."""
        before, after = set(old.revisions), set(new.revisions)
        added = [
            revision
            for revision in after - before
            if not any(_mentions(entry, revision.reason) for entry in self.invalid)
        ]
        return max(added) if len(added) > len(before - after) else None

    @property
    def last_waiver_day(self) -> str:
        """The last day to which a new waiver may run on its own reason, without a decision."""
        days_in_calendar = days_until(date.max.isoformat(), self.today)
        return days_after(self.today, min(self.max_waiver_days, days_in_calendar))

    def accounts_for(self, entry: InvalidEntry) -> bool:
        """Return whether the change records a reason for replacing what the base could not read.

        What the entry enforced is unknown, so any new decision on an older one will do.
        """
        for constraint in self.new.constraints.values():
            is_successor = constraint.id == entry.id or (not entry.id and _mentions(entry, constraint.id))
            if is_successor and any(not _mentions(entry, each.reason) for each in constraint.revisions):
                return True
        return any(decision.amends or decision.supersedes for decision in self.newly_accepted)


def loosenings(
    old: Constraint, renamed_old: Constraint, new: Constraint | None, impact: Impact, records: Records
) -> list[Change]:
    """Return the ways in which a change loosens a constraint. `renamed_old` is `old` after the renames."""
    if not old.active or old.kind != "hard":
        return []
    if new is None:
        found = [_Loosening("removed", "it was removed", by_revision=False)]
    elif retirement := _retirement(old, new, records):
        found = [retirement]
    elif old.check:
        found = [
            *_weakenings(renamed_old, new, impact),
            *_wider_waivers(old, renamed_old, new, impact, records),
        ]
    else:
        found = []
    return [_with_record(loosening, old, new, records) for loosening in found]


def digest_of(*facts: object) -> str:
    """Return the digest that an approver signs. Stored approvals depend on the facts and their order."""
    return address(json.dumps(facts, sort_keys=True).encode())


def first_few(names: Sequence[str]) -> str:
    """Return the first few names, and how many more there are."""
    return well_formed(abridged(names, _MAX_NAMED))


def _with_record(loosening: _Loosening, old: Constraint, new: Constraint | None, records: Records) -> Change:
    """Return a loosening as a Change that names its record or, if it has none, says how to add one."""
    decisions = records.decisions_on(old)
    revision = records.new_revision(old, new) if new else None
    record, reason, owner = "", "", ""
    if decisions:
        decision = records.new.decisions[decisions[0]]
        record = reason = f"{decision.id}, {decision.title}"
        owner = ", ".join(decision.deciders)
    elif revision and loosening.by_revision:
        reason, owner = revision.reason, revision.owner
        record = f"a revision by {owner}: {reason}"
    elif loosening.own_record:
        reason, owner = loosening.own_record.reason, loosening.own_record.owner
        record = f"the waiver: {reason}"
    remedies = []
    if loosening.other_remedy:
        remedies.append(loosening.other_remedy)
    if loosening.by_revision and new and new.policy:
        entry = f"{{adjusts: {new.id}, revisions: {{date: {records.today}, reason: WHY, owner: WHO}}}}"
        remedies.append(f"add `{entry}` to this project's constraints")
    elif loosening.by_revision:
        remedies.append("add an entry to its `revisions`, with a date, a reason and an owner")
    remedies.append(f"accept a new decision that supersedes or amends {records.todays_id(old.decision)}")
    shown = new or old
    new_state = _approved_state(new) if new else None

    def digest(change: LooseningKind, facts: object) -> str:
        return digest_of(change, facts, _approved_state(old), new_state, decisions)

    return Change(
        shown.id,
        loosening.change,
        loosening.detail,
        loosens=True,
        recorded=bool(record),
        remedy="" if record else ", or ".join(remedies),
        digest=digest(loosening.change, loosening.facts),
        other_digests=tuple(digest(*each) for each in loosening.same_edit),
        path=shown.path,
        line=shown.line,
        record=record,
        reason=reason,
        owner=owner,
    )


def _approved_state(rule: Constraint) -> list[object]:
    """Return what an approval is bound to: all of a constraint but its wording and its place."""
    declared = {key: value for key, value in rule.declaration.items() if key not in ("rule", "controls")}
    examples = rule.inputs.get("examples")
    return [rule.id, rule.kind, rule.active, declared, rule.stages, rule.waivers, rule.revisions, examples]


def _retirement(old: Constraint, new: Constraint, records: Records) -> _Loosening | None:
    """Return the loosening by which a constraint can no longer fail any run, if there is one."""
    if new.kind != "hard":
        return _Loosening("made-tension", "it became a tension, which can never fail", by_revision=False)
    if not new.active:
        status = records.new.decisions[new.decision].status
        detail = f"it is no longer enforced: its decision, {new.decision}, is {status}"
        return _Loosening("made-inactive", detail, by_revision=False)
    if old.check and not new.check:
        return _Loosening("check-removed", "it was left without its check", by_revision=False)
    return None


def _weakenings(old: Constraint, new: Constraint, impact: Impact) -> Iterator[_Loosening]:
    """Yield the ways in which a check that still runs may find less than it did."""
    declared: dict[LooseningKind, list[str]] = {}
    for weakening in impact.weakenings:
        declared.setdefault(weakening.change, []).append(weakening.detail)
    of_check, of_scope = declared.pop("check-weakened", []), declared.pop("scope-narrowed", [])
    yield from _weaker_rule(old, new, impact, _clauses(of_check), _clauses(of_scope))
    for change, details in declared.items():
        yield _Loosening(change, _clauses(details))
    if impact.has_own_reviewer:
        detail = "its review is signed by a key that the trust file at the base does not accept"
        yield _Loosening("review-edited", detail, impact.edited_inputs)
    if impact.hidden:
        how = "now ignored by git, binary, a link, or caught by `unless`"
        detail = (
            f"it no longer examines {counted(len(impact.hidden), 'file')} ({how}): {first_few(impact.hidden)}"
        )
        yield _Loosening("files-hidden", detail, impact.hidden)
    if impact.escaped:
        paths = sorted({finding.path for finding in impact.escaped})
        detail = f"{counted(len(paths), 'file')} left its sight with {_findings_text(impact.escaped)}"
        yield _Loosening("files-hidden", detail, paths)
    if growth := impact.baseline_growth:
        paths = sorted({path for path, _ in growth})
        findings = counted(growth.total(), "new or worse finding")
        all_added = sorted(impact.baseline_additions.items())
        yield _Loosening(
            "baseline-grown",
            f"its baseline lets in {findings}: {first_few(paths)}",
            sorted(growth.items()),
            same_edit=[("baseline-grown", all_added)],
        )


def _weaker_rule(
    old: Constraint, new: Constraint, impact: Impact, of_check: str, of_scope: str
) -> Iterator[_Loosening]:
    """Yield the loosenings of the check, the scope and the examples.

    `of_check` and `of_scope` describe how the declarations of the first two were weakened, if they were.
    """
    # An edit's kind can change as the code does, and its approval must stay valid, so it covers each kind.
    inputs = impact.edited_inputs
    kinds: tuple[LooseningKind, ...] = ("check-weakened", "findings-lost", "example-lost")
    same_edit: list[tuple[LooseningKind, object]] = [(kind, inputs) for kind in kinds]
    is_scope_edit = old.scope != new.scope and not inputs
    if is_scope_edit:
        same_edit.append(("scope-narrowed", None))
    if paths_left := impact.left_scope:
        left = f"{counted(len(paths_left), 'file')} left its scope: {first_few(paths_left)}"
        of_scope = _clauses([of_scope, left])

    if impact.lost_findings:
        detail = "it no longer finds " + _findings_text(impact.lost_findings, " in today's code")
        if inputs:
            detail += f" (after the edit to {first_few(list(inputs))})"
        if is_scope_edit and not of_check:  # the narrower scope lost them, so the two are one loosening
            detail, of_scope = _clauses([detail, of_scope]), ""
        yield _Loosening("findings-lost", _clauses([of_check, detail]), inputs, same_edit=same_edit)
    elif of_check:
        yield _Loosening("check-weakened", of_check, inputs, same_edit=same_edit)
    if impact.lost_examples:
        paths = [example.path for example in impact.lost_examples]
        detail = f"{counted(len(paths), 'bad example was', 'bad examples were')} dropped or rewritten"
        remedy = "keep the old example beside the new"
        yield _Loosening(
            "example-lost", f"{detail}: {first_few(paths)}", inputs, other_remedy=remedy, same_edit=same_edit
        )
    if of_scope and old.scope == new.scope:  # the config or a rename did this
        yield _Loosening("scope-narrowed", of_scope, impact.left_scope)
    elif of_scope:
        yield _Loosening("scope-narrowed", of_scope, same_edit=same_edit)


def _clauses(details: Sequence[str]) -> str:
    """Join the first few clauses that are not empty."""
    said = list(filter(None, details))
    if len(said) > _MAX_CLAUSES:
        said[_MAX_CLAUSES:] = [f"and {len(said) - _MAX_CLAUSES:,} more"]
    return "; ".join(said)


def _findings_text(findings: Sequence[Finding], where: str = "") -> str:
    return f"{counted(len(findings), 'finding')}{where}: {first_few(list(map(_place, findings)))}"


def _wider_waivers(
    old: Constraint, renamed_old: Constraint, new: Constraint, impact: Impact, records: Records
) -> Iterator[_Loosening]:
    """Yield a loosening for each waiver that lets more through, or one for all if they cover everything."""
    added = widened_waivers(old, renamed_old, new, records.moves, records.today)
    # Widening the scope in the same change does not make a waiver over all of the old one any narrower.
    scopes = {"its whole scope": impact.scope_files, "all of its old scope": impact.old_scope_files}
    for name, files in scopes.items():
        has_new_waiver = any(any(map(globs.matcher(waiver.paths), files)) for waiver in added)
        if has_new_waiver and covers_all(new, files, records.today):
            yield _Loosening("waived-whole", f"its waivers now cover {name}", by_revision=False)
            return
    for waiver in added:
        detail = f"a waiver for {first_few(waiver.paths)} runs until {waiver.expires} ({waiver.owner})"
        record = None
        if waiver.expires <= records.last_waiver_day:
            record = waiver
        else:
            detail += f", which is more than {counted(records.max_waiver_days, 'day')} away"
        remedy = f"let it expire by {records.last_waiver_day}"
        yield _Loosening(
            "waiver-added", detail, waiver, by_revision=False, own_record=record, other_remedy=remedy
        )


def _place(finding: Finding) -> str:
    if finding.path == WHOLE_SCOPE:
        return "the whole scope"
    return f"{finding.path}:{finding.line}" if finding.line else finding.path


def widened_waivers(
    old: Constraint, renamed_old: Constraint, new: Constraint, moves: Moves, today: str
) -> list[Waiver]:
    """Return today's waivers that let through more than the base's did.

    Shortening, narrowing, splitting or rewording a waiver, or following a rename, widens nothing.
    """

    def was_waived(glob: Glob, until: str) -> bool:
        before = _waived_globs(old, until)
        if glob_within(glob.text, before):
            return True
        if not glob_within(glob.text, _waived_globs(renamed_old, until)):
            return False
        # A folder's new name may also have become the home of files that were never waived.
        origins = moves.inverse.files
        return all(globs.matcher(before)(origins[path]) for path in globs.select(glob, sorted(origins)))

    return [
        waiver
        for waiver in live_waivers(new, today)
        if waiver not in old.waivers
        and not all(was_waived(glob, waiver.expires) for glob in globs.parse_all(waiver.paths))
    ]


def covers_all(constraint: Constraint, files: Sequence[str], today: str) -> bool:
    """Return whether there are files, and the constraint's waivers together cover every one."""
    return bool(files) and all(map(globs.matcher(_waived_globs(constraint, today)), files))


def _waived_globs(constraint: Constraint, day: str) -> tuple[str, ...]:
    return tuple(text for waiver in live_waivers(constraint, day) for text in waiver.paths)


def _was_ever_in_force(decision: Decision) -> bool:
    return decision.stated_status not in _NEVER_IN_FORCE


def _mentions(entry: InvalidEntry, text: str) -> bool:
    return one_line(text) in one_line(entry.text)
