"""The backlog, derived from today's run, the stored runs and the hook's denials. It has no store."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from adr_ledger.formats.dates import days_after
from adr_ledger.formats.text import counted, one_line
from adr_ledger.model.ledger import CURRENT_STATUSES, Constraint
from adr_ledger.model.results import Result, Run
from adr_ledger.query.denials import Denial
from adr_ledger.query.past_runs import PastRun
from adr_ledger.reports import phrases
from adr_ledger.reports.style import Page

_MIN_DENIALS = 3
_DENIAL_DAYS = 30

_INDENT = " " * 12


class BacklogItem(NamedTuple):
    """Something that should be put right, though it does not fail the run."""

    kind: str  # a verdict whose directive is rectify, or `stale`, `review` or `tripped`
    id: str  # of the constraint; for `review`, of the decision
    what: str
    since: str | None  # a date; None if nothing on record says
    action: str  # what a person has to do
    command: str  # settles it, or after the action shows that it is settled
    path: str  # where it is declared
    line: int


def backlog(run: Run, past: Sequence[PastRun], denied: Sequence[Denial]) -> list[BacklogItem]:
    """Return what should be put right, the oldest first. `past` and `denied` must be in that order too."""
    today, began = run.time[:10], _verdict_start_dates(run, past)
    items = [*_review_items(run, today), *_denial_items(run, denied, today)]
    for result in run.results:
        if result.directive == "rectify":
            items.append(_verdict_item(result, began.get(result.constraint.id)))
        if result.constraint.active:
            items += _stale_items(result, today, began.get(result.constraint.id))
    return sorted(items, key=lambda item: (item.since is None, item.since, item.kind, item.id))


def render_backlog(items: Sequence[BacklogItem], notices: Sequence[str], *, colour: bool) -> str:
    """Return each item with its action and command, and then the totals."""
    page = Page(colour=colour)
    for item in items:
        since = f"since {item.since}" if item.since else "no date on record"
        page.add(("yellow", f"{item.kind:<12}"), ("bold", item.id), ("dim", f"  {since}"))
        page.add(_INDENT, item.what)
        page.add(_INDENT, item.action, ("dim", f" ({item.path}:{item.line})"))
        page.add(_INDENT, ("blue", f"$ {item.command}"))
        page.gap()
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(i.kind for i in items).most_common())
    page.add(("bold", f"{counted(len(items), 'item')}: {kinds}" if items else "The backlog is empty."))
    for notice in notices:
        page.add(("yellow", "note: "), notice)
    return page.text()


def _verdict_start_dates(run: Run, past: Sequence[PastRun]) -> dict[str, str]:
    """Return, by constraint, the day since which every run that judged it gave today's verdict."""
    unbroken = {result.constraint.id: result.verdict for result in run.results}
    began: dict[str, str] = {}
    for stored in reversed(past):
        verdicts = {each.constraint: each.verdict for each in stored.verdicts}
        unbroken = {name: now for name, now in unbroken.items() if verdicts.get(name) in (now, "skipped")}
        began |= {name: stored.time[:10] for name in unbroken if verdicts[name] != "skipped"}
    return began


def _constraint_item(
    constraint: Constraint, kind: str, what: str, since: str | None, action: str, command: str
) -> BacklogItem:
    return BacklogItem(kind, constraint.id, what, since, action, command, constraint.path, constraint.line)


def _validate_command(constraint: Constraint) -> str:
    separator = "=" if constraint.id.startswith("-") else " "
    return f"adr validate --only{separator}{shlex.quote(constraint.id)}"


def _command_with_id(command: str, name: str) -> str:
    if name.startswith("-"):  # it would be taken for an option
        command += " --"
    return f"{command} {shlex.quote(name)}"


def _verdict_item(result: Result, since: str | None) -> BacklogItem:
    """Return the item for a result whose directive is `rectify`."""
    constraint, verdict = result.constraint, result.verdict
    what, command = result.reason or verdict, _validate_command(constraint)
    if verdict == "ungated":
        what = one_line(constraint.rule)
        action = "give it a check" if constraint.kind == "hard" else "give a pole a measure"
    elif verdict == "waived":
        # Of a command's last result only a summary is known, and that is its one finding.
        what = result.outcome.findings[0].message if result.claim else phrases.covered(result)
        action = "fix the findings"
        if any(finding.covered == "baseline" for finding in result.outcome.findings):
            command = _command_with_id("adr baseline --prune", constraint.id)
    elif verdict == "drifted":
        what, action = phrases.reading(result), "move the code back, or accept today's counts"
        command = _command_with_id("adr baseline", constraint.id)
    elif verdict == "unevaluable" and result.reading:
        what, action = f"it has no reference: {phrases.reading(result)}", "accept today's counts"
        command = _command_with_id("adr baseline", constraint.id)
    else:
        action = "repair its scope or its measures"
    return _constraint_item(constraint, verdict, what, since, action, command)


def _stale_items(result: Result, today: str, began: str | None) -> Iterator[BacklogItem]:
    """Yield an item for each expired waiver, and for each exception that matches nothing."""
    constraint = result.constraint
    stale, validate = partial(_constraint_item, constraint, "stale"), _validate_command(constraint)
    # An expired waiver is stale whether or not the check ran, so it is not taken from the outcome.
    for waiver in constraint.waivers:
        if waiver.expires < today:
            what = f"the waiver for {', '.join(waiver.paths)} ({waiver.owner}) expired on {waiver.expires}"
            yield stale(what, days_after(waiver.expires, 1), "remove or renew the waiver", validate)
    # A run stores no stale entries. While there was no finding at all, though, none can have matched.
    first_seen = began if result.verdict == "passed" else None
    for entry in result.outcome.stale:
        if entry.kind == "unused":
            yield stale(entry.description, first_seen, "remove it", validate)
        elif entry.kind == "baseline":
            prune = _command_with_id("adr baseline --prune", constraint.id)
            yield stale(entry.description, first_seen, "prune the baseline", prune)


def _review_items(run: Run, today: str) -> Iterator[BacklogItem]:
    """Yield an item for each decision whose `review_by` date has come."""
    for each in run.ledger.decisions.values():
        if each.status in CURRENT_STATUSES and each.review_by and each.review_by <= today:
            what = f"due for review: {one_line(each.title)}"
            if each.status == "proposed":
                action, command = "reject it, or accept it", _command_with_id("adr accept", each.id)
            else:
                action = "set a later `review_by` if it stands, or replace it"
                command = f"adr new TITLE --supersedes={shlex.quote(each.id)}"
            yield BacklogItem("review", each.id, what, each.review_by, action, command, each.path, each.line)


def _denial_items(run: Run, denied: Sequence[Denial], today: str) -> Iterator[BacklogItem]:
    """Yield an item for each constraint that has often made the edit hook deny an edit of late."""
    start = days_after(today, -_DENIAL_DAYS)
    recent = defaultdict(list)
    for denial in denied:
        if denial.time[:10] > start:
            recent[denial.constraint].append(denial)
    for constraint in run.ledger.constraints.values():
        denials = recent[constraint.id]
        if constraint.active and len(denials) >= _MIN_DENIALS:
            conversations = counted(len({denial.conversation for denial in denials}), "conversation")
            path, _ = Counter(denial.path for denial in denials).most_common(1)[0]
            what = f"the hook denied {len(denials):,} edits in {conversations}, most often to {path}"
            action = "make its rule and its fix clearer" if constraint.fix else "give it a `fix`"
            since = min(denial.time for denial in denials)[:10]
            yield _constraint_item(constraint, "tripped", what, since, action, "adr guide")
