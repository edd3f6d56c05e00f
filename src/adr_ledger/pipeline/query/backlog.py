"""The backlog, derived from today's run, the stored runs and the hook's denials. It has no store."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from adr_ledger.formats.dates import days_after
from adr_ledger.formats.text import counted, one_line
from adr_ledger.model.backlog import Item
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.run import Result, Run
from adr_ledger.pipeline.denials import Denial
from adr_ledger.pipeline.past.summaries import PastRun
from adr_ledger.reports import phrases

TRIPS = 3
TRIP_DAYS = 30


def backlog(run: Run, past: Sequence[PastRun], denied: Sequence[Denial]) -> list[Item]:
    """The oldest first. `past` and `denied` are in that order too."""
    today, began = run.time[:10], _streaks(run, past)
    items = [*_reviews(run, today), *_trips(run, denied, today)]
    for result in run.results:
        if result.directive == "rectify":
            items.append(_rectify(result, began.get(result.constraint.id)))
        if result.constraint.active:
            items += _stale(result, today, began.get(result.constraint.id))
    return sorted(items, key=lambda item: (item.since or "~", item.kind, item.id))


def _streaks(run: Run, past: Sequence[PastRun]) -> dict[str, str]:
    """The day from which every stored run that judged a constraint gave it today's verdict."""
    unbroken = {result.constraint.id: result.verdict for result in run.results}
    began: dict[str, str] = {}
    for stored in reversed(past):
        verdicts = {each.constraint: each.verdict for each in stored.verdicts}
        unbroken = {name: now for name, now in unbroken.items() if verdicts.get(name) in (now, "skipped")}
        began |= {name: stored.time[:10] for name in unbroken if verdicts[name] != "skipped"}
    return began


def _item(constraint: Constraint, kind: str, what: str, since: str | None, action: str, command: str) -> Item:
    return Item(kind, constraint.id, what, since, action, command, constraint.path, constraint.line)


def _check_again(constraint: Constraint) -> str:
    return f"adr validate --only{'=' if constraint.id.startswith('-') else ' '}{shlex.quote(constraint.id)}"


def _with_id(command: str, name: str) -> str:
    return f"{command} {'-- ' * name.startswith('-')}{shlex.quote(name)}"


def _rectify(result: Result, since: str | None) -> Item:
    constraint, verdict = result.constraint, result.verdict
    what, command = result.reason or verdict, _check_again(constraint)
    if verdict == "ungated":
        what = one_line(constraint.rule)
        action = "give it a check" if constraint.kind == "hard" else "give a pole a measure"
    elif verdict == "waived":
        # Of a command's last result only a summary is known, and that is its one finding.
        what = result.outcome.findings[0].message if result.claim else phrases.covered(result)
        action = "fix the findings"
        if any(finding.covered == "baseline" for finding in result.outcome.findings):
            command = _with_id("adr baseline --prune", constraint.id)
    elif verdict == "drifted":
        what, action = phrases.reading(result), "move the code back, or accept today's counts"
        command = _with_id("adr baseline", constraint.id)
    elif verdict == "unevaluable" and result.reading:
        what, action = f"it has no reference: {phrases.reading(result)}", "accept today's counts"
        command = _with_id("adr baseline", constraint.id)
    else:
        action = "repair its scope or its measures"
    return _item(constraint, verdict, what, since, action, command)


def _stale(result: Result, today: str, began: str | None) -> Iterator[Item]:
    constraint = result.constraint
    # An expired waiver is stale whether or not the check ran, so it is not taken from the outcome.
    expired = [waiver for waiver in constraint.waivers if waiver.expires < today]
    for waiver in expired:
        what = f"the waiver for {', '.join(waiver.paths)} ({waiver.owner}) expired on {waiver.expires}"
        since = days_after(waiver.expires, 1)
        yield _item(constraint, "stale", what, since, "remove or renew the waiver", _check_again(constraint))
    # A run stores no stale entries. While there was no finding at all, though, none can have matched.
    first_seen = began if result.verdict == "passed" else None
    for said in result.outcome.stale:
        if "adr baseline" in said:
            command = _with_id("adr baseline --prune", constraint.id)
            yield _item(
                constraint, "stale", said.partition(";")[0], first_seen, "prune the baseline", command
            )
        elif not any(said.endswith(f"expired on {waiver.expires}") for waiver in expired):
            yield _item(constraint, "stale", said, first_seen, "remove it", _check_again(constraint))


def _reviews(run: Run, today: str) -> Iterator[Item]:
    for each in run.ledger.decisions.values():
        if each.status in ("accepted", "proposed") and each.review_by and each.review_by <= today:
            what = f"due for review: {one_line(each.title)}"
            if each.status == "proposed":
                action, command = "reject it, or accept it", _with_id("adr accept", each.id)
            else:
                action = "set a later `review_by` if it stands, or replace it"
                command = f"adr new TITLE --supersedes={shlex.quote(each.id)}"
            yield Item("review", each.id, what, each.review_by, action, command, each.path, each.line)


def _trips(run: Run, denied: Sequence[Denial], today: str) -> Iterator[Item]:
    start = days_after(today, -TRIP_DAYS)
    recent: dict[str | None, list[Denial]] = {}
    for denial in denied:
        if denial.time[:10] > start:
            recent.setdefault(denial.constraint, []).append(denial)
    for constraint in run.ledger.constraints.values():
        if constraint.active and len(trips := recent.get(constraint.id, [])) >= TRIPS:
            conversations = counted(len({trip.conversation for trip in trips}), "conversation")
            ((path, _),) = Counter(trip.path for trip in trips).most_common(1)
            what = f"the hook denied {len(trips):,} edits in {conversations}, most often to {path}"
            action = "make its rule and its fix clearer" if constraint.fix else "give it a `fix`"
            yield _item(constraint, "tripped", what, min(t.time for t in trips)[:10], action, "adr guide")
