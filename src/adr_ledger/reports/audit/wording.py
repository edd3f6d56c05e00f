"""An audit in plain words: its conclusion, and each thing that happened."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from adr_ledger.formats.text import as_sentence, counted
from adr_ledger.model.audit import (
    AuditedCommit,
    ConstraintHistory,
    Exemption,
    Grounds,
    PeriodAudit,
    ProjectAudit,
    Question,
    RuleEdit,
    State,
    Stretch,
)
from adr_ledger.model.errors import EXIT_OK, EXIT_UNRELIABLE

AuditTone = Literal["stop", "rectify", "continue", "idle"]

_STATES: dict[State, str] = {
    "violated": "The rule was broken",
    "deleted": "The rule was deleted, so nothing checked it",
    "untagged": "The rule was no longer listed under this control",
    "inactive": "The rule was switched off, so nothing checked it",
    "ungated": "The rule had no check",
    "skipped": "The check was left out of the run",
    "vacuous": "The check found nothing to examine",
    "unevaluable": "The check could not do its job",
}


class Event(NamedTuple):
    """One fact of an audit."""

    kind: str
    tone: AuditTone
    first: AuditedCommit
    last: AuditedCommit
    text: str
    grounds: Grounds = Grounds()
    expires: str | None = None


class Conclusion(NamedTuple):
    tone: AuditTone
    title: str
    causes: str


def conclusion_of(audit: PeriodAudit) -> Conclusion:
    """Return the answer to the auditor's question, with the numbers behind it."""
    projects = audit.projects
    constraints = [each for project in projects for each in project.constraints]
    commits = sum(len(project.commits) for project in projects)
    gaps = sum(len(project.gaps) for project in projects)
    edits = [edit for each in projects for edit in each.edits]
    edits += [edit for each in constraints for edit in each.edits]
    causes = list(_rule_counts(projects, has_gaps=bool(gaps)))
    if unrecorded := sum(edit.stops for edit in edits):
        causes.append(f"{counted(unrecorded, 'loosening lacks', 'loosenings lack')} a record or an approval.")
    if exemptions := sum(len(each.exemptions) for each in constraints):
        causes.append(f"{counted(exemptions, 'exception was', 'exceptions were')} in force.")
    if gaps:
        causes.append(
            f"{gaps:,} of {counted(commits, 'commit')} {'has' if gaps == 1 else 'have'} no evidence."
        )
    if audit.exit_status == EXIT_UNRELIABLE:
        failed = any(map(has_failed, constraints))
        title = "Did not hold, and the evidence is incomplete." if failed else "The evidence is incomplete."
        return Conclusion("stop", title, " ".join(causes))
    if audit.exit_status == EXIT_OK:
        return Conclusion("continue", "Held.", " ".join(causes))
    title = "Did not hold." if unrecorded or any(map(has_failed, constraints)) else "Not always checked."
    return Conclusion("stop", title, " ".join(causes))


def has_failed(history: ConstraintHistory) -> bool:
    """Return whether a rule was broken, or loosened with no record. Going unchecked is neither."""
    return bool(history.failures) or any(edit.stops for edit in history.edits)


def was_only_unchecked(history: ConstraintHistory) -> bool:
    return bool(history.lapses) and not has_failed(history)


def _rule_counts(projects: Sequence[ProjectAudit], *, has_gaps: bool) -> Iterator[str]:
    """Yield sentences on how many rules failed, went unchecked or held. A shared rule counts once."""
    rules = counted(len({each.id for project in projects for each in project.constraints}), "rule")
    outcomes = {
        "did not always hold": has_failed,
        "went unchecked at one or more commits": was_only_unchecked,
    }
    for words, applies in outcomes.items():
        by_project = [{each.id for each in project.constraints if applies(each)} for project in projects]
        if names := set[str]().union(*by_project):
            where = ""
            if len(projects) > 1:
                where = f", in {sum(map(bool, by_project)):,} of {len(projects):,} projects"
            yield f"{len(names):,} of {rules} {words}{where}."
    constraints = [each for project in projects for each in project.constraints]
    if constraints and all(each.held for each in constraints):
        yield f"{rules} held at every commit{' that has evidence' if has_gaps else ''}."


def subject_of(question: Question) -> str:
    """Return what was asked about, as in "control CC6.7, from 2027-01-01 to 2027-03-31"."""
    chosen = [f"control {name}" for name in question.controls] + [f"rule {name}" for name in question.only]
    days = [f"{word} {day}" for word, day in (("from", question.since), ("to", question.until)) if day]
    period = [" ".join(days)] if days else []
    if question.span != "HEAD":
        period.append(f"commits {question.span}")
    return ", ".join([*(chosen or ["every rule"]), *(period or ["the whole history"])])


def standing_of(history: ConstraintHistory, project: ProjectAudit) -> tuple[AuditTone, str]:
    """Return a constraint's result in a few words."""
    if has_failed(history):
        return "stop", "did not hold"
    if history.lapses:
        was_never_checked = sum(each.commits for each in history.lapses) == history.covered
        return "stop", "nothing checked it" if was_never_checked else "not always checked"
    had_nothing = {*history.states} - {None, "retired"} == {"empty"}
    result = "held" if history.kind == "hard" else "measured"
    words = ["nothing to check" if had_nothing else result]
    if project.gaps:
        words[0] += " where there is evidence"
    if history.exemptions:
        words.append("with exceptions")
    if any(edit.loosens for edit in history.edits):
        words.append("loosened")
    if "retired" in history.states:
        words.append("retired by its policy")
    if project.gaps or len(words) > 1:
        return "rectify", ", ".join(words)
    return "idle" if had_nothing else "continue", words[0]


def by_control(project: ProjectAudit, question: Question) -> dict[str, list[ConstraintHistory]]:
    """Group constraints by the controls that were asked about, or else by all. The key "" is for none."""
    spellings: dict[str, str] = {}
    groups: dict[str, list[ConstraintHistory]] = {}
    for history in project.constraints:
        for control in history.controls or ("",):
            spellings.setdefault(control.casefold(), control)
        for key in {control.casefold() for control in history.controls or ("",)}:
            if question.matches_controls([key]):
                groups.setdefault(key, []).append(history)
    return {spellings[key]: groups[key] for key in sorted(groups, key=lambda key: (not key, key))}


def events_of(history: ConstraintHistory, project: ProjectAudit) -> list[Event]:
    """Return all that happened to a constraint, in the order of the commits."""
    events = [
        *map(_edit_event, history.edits),
        *(_stretch_event("failure", each) for each in history.failures),
        *(_stretch_event("lapse", each) for each in history.lapses),
        *map(_exemption_event, history.exemptions),
    ]
    if len(events) > 1:
        order = {commit: index for index, commit in enumerate(project.commits)}
        events.sort(key=lambda event: order.get(event.first, -1))  # some came before the period
    return events


def project_events(project: ProjectAudit) -> list[Event]:
    """Return the events of the project as a whole: missing evidence, edits of the ledger, and the keys."""
    signers = []
    for key in project.signers:
        text = f"{key.name} signed {counted(key.runs, 'run')} ({key.keyid})."
        signers.append(Event("signer", "idle", key.first, key.last, text))
    return [*_gap_events(project), *map(_edit_event, project.edits), *signers]


def extent_of(project: ProjectAudit) -> str:
    """Return a sentence on the commits that were audited, and on what the first was compared with."""
    commits = project.commits
    if not commits:
        return "No commit was audited."
    covered = len(commits) - len(project.gaps)
    first, last = commits[0].day, commits[-1].day
    days = f"on {first}" if first == last else f"from {first} to {last}"
    verb = "has" if 1 in (covered, len(commits)) else "have"
    text = f"{covered:,} of {counted(len(commits), 'commit')} {days} {verb} evidence."
    if project.start:
        return f"{text} The first is compared with the run of {_named(project.start)}."
    return f"{text} There is no earlier run, so edits are shown from the first one on."


def when(event: Event) -> str:
    if event.first == event.last:
        return _named(event.first)
    return f"{_named(event.first)} to {_named(event.last)}"


def grounds_lines(event: Event) -> list[tuple[str, str]]:
    """Return the labelled facts on why an event was allowed, and by whom."""
    grounds = event.grounds
    lines = [
        ("Reason", grounds.reason),
        ("Owner", grounds.owner and f"{grounds.owner} (a typed name)"),
        ("Expires", event.expires),
        ("Approved by", grounds.approved_by and f"{grounds.approved_by} (proven by signature)"),
    ]
    if grounds.unproven_approver:
        why = "no approver's key that you trust signed it"
        lines.append(("Not proven", f"the team names {grounds.unproven_approver} as approver, but {why}"))
    return [(label, text) for label, text in lines if text]


def assurance_of(audit: PeriodAudit) -> str:
    """Return what the verdicts and the dates rest on."""
    verdicts = "The verdicts are taken on the signer's word; --recheck works them out again."
    if audit.question.recheck:
        verdicts = "Each built-in check was run again on its commit. A command's result is the signer's word."
    days = [time[:10] for project in audit.projects for time in project.timestamps]
    if not days:
        return f"{verdicts} No timestamp proves when the runs were signed."
    return f"{verdicts} Timestamps prove that the runs were signed from {min(days)} to {max(days)}."


def _named(commit: AuditedCommit) -> str:
    return f"{commit.day} ({commit.id[:8]})"


def _stretch_event(kind: str, stretch: Stretch) -> Event:
    text = f"{_STATES[stretch.state]}, for {counted(stretch.commits, 'commit')}."
    if stretch.ended_by:
        text += f' That ended on {_named(stretch.ended_by)}, with "{stretch.ended_by.subject}".'
    else:
        text += " That was still so at the last run."
    return Event(kind, "stop", stretch.first, stretch.last, text)


def _edit_event(edit: RuleEdit) -> Event:
    if not edit.loosens:
        return Event("edit", "idle", edit.commit, edit.commit, as_sentence(edit.detail), edit.grounds)
    record = "no record"
    if edit.recorded:
        record = "a reason on record"
    elif edit.grounds.reason:
        record = "a reason but without the approval that it needed"
    text = f"Loosened, with {record}. {as_sentence(edit.detail)}"
    if edit.recorded_in:
        text += f" The record was completed afterwards, on {_named(edit.recorded_in)}."
    return Event(
        "loosening", "stop" if edit.stops else "rectify", edit.commit, edit.commit, text, edit.grounds
    )


def _exemption_event(exemption: Exemption) -> Event:
    text = "Breaches that were already known were let through. A baseline does not expire."
    if exemption.kind == "waiver":
        text = f"The rule could be broken in {', '.join(exemption.paths)}."
    if exemption.granted:
        text += f" It dates from {_named(exemption.granted)}, before the period."
    elif exemption.is_inherited:
        text += " It was already in force when this evidence begins, so no approval is shown."
    first, last = exemption.first, exemption.last
    return Event(exemption.kind, "rectify", first, last, text, exemption.grounds, exemption.expires)


def _gap_events(project: ProjectAudit) -> Iterator[Event]:
    """Yield one event for each stretch of commits that lack evidence for the same reason."""
    reasons = dict(project.gaps)
    for why, group in groupby(project.commits, reasons.get):
        if not why:
            continue
        commits = list(group)
        if len(commits) == 1:
            text = f'No evidence for "{commits[0].subject}": {why}.'
        else:
            text = f"No evidence for {len(commits):,} commits. For each, {why}."
        yield Event("gap", "stop", commits[0], commits[-1], text)
