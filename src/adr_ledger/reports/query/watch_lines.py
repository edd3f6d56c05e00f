"""What `adr watch` prints: text for a person, or one JSON object a line."""

import json
from collections.abc import Sequence

from adr_ledger.formats.text import one_line
from adr_ledger.model.watch import Transition, WatchUpdate
from adr_ledger.reports import phrases
from adr_ledger.reports.json_report import finding_data
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page

_MAX_FINDINGS = 10
_MAX_TRANSITIONS = 30
_INDENT = " " * 10


def as_json_lines(update: WatchUpdate) -> str:
    """Return a `moved` event for each transition and then a `checked` event, or else one `error` event."""
    run = update.run
    if run is None:
        events: list[dict[str, object]] = [{"event": "error", "message": update.error}]
    else:
        events = [_transition_data(transition) for transition in update.transitions]
        events.append(
            {
                "event": "checked",
                "directive": run.directive,
                "complete": run.complete,
                "summary": run.summary,
                "notices": _watch_notices(update),
            }
        )
    return "".join(json.dumps({"time": update.time, **event}) + "\n" for event in events)


def as_text(update: WatchUpdate, clock: str, *, colour: bool, in_full: bool) -> str:
    """Return the lines for one check, each headed by the time on the `clock`."""
    page = Page(colour=colour, in_full=in_full)
    timestamp = ("dim", f"{clock}  ")
    run = update.run
    if run is None:
        first, *rest = (update.error or "").split("\n")
        page.add(timestamp, ("red", "not checked: "), first)
        for line in rest:
            page.add(_INDENT, line)
        return page.text()
    for transition in page.first(update.transitions, _MAX_TRANSITIONS):
        _add_transition(page, timestamp, transition)
    page.rest(update.transitions, _MAX_TRANSITIONS, "constraints", _INDENT)
    for notice in _watch_notices(update):
        page.add(timestamp, ("yellow", "note: "), notice)
    directive = (DIRECTIVE_COLOURS[run.directive], run.directive)
    incomplete = "" if run.complete else ("yellow", " (incomplete: a command has no current result)")
    page.add(timestamp, directive, f": {phrases.summary(run)}", incomplete)
    return page.text()


def _watch_notices(update: WatchUpdate) -> Sequence[str]:
    if update.run and not update.run.has_gate:
        return [*phrases.caveats(update.run), *update.notices]
    return update.notices


def _transition_data(transition: Transition) -> dict[str, object]:
    before, after = transition.before, transition.after
    return {
        "event": "moved",
        "constraint": transition.constraint,
        "before": before and before.verdict,
        "verdict": after and after.verdict,
        "directive": after and after.directive,
        "reason": after and after.reason,
        "reading": after and after.reading and after.reading._asdict(),
        "new": list(map(finding_data, transition.new)),
        "fixed": list(map(finding_data, transition.fixed)),
    }


def _add_transition(page: Page, timestamp: tuple[str, str], transition: Transition) -> None:
    before, after = transition.before, transition.after
    if after is None:
        page.add(timestamp, ("bold", transition.constraint), ("yellow", " was removed from the ledger"))
        return
    was = f"{before.verdict} -> " if before and before.verdict != after.verdict else ""
    if transition.new:
        detail = one_line(after.constraint.rule)
    else:
        detail = "; ".join(filter(None, [after.reason, phrases.reading(after), phrases.covered(after)]))
    verdict = (DIRECTIVE_COLOURS[after.directive], after.verdict)
    page.add(timestamp, ("bold", transition.constraint), f" {was}", verdict, f": {detail}" if detail else "")
    for sign, noun, findings in (
        (("red", "+ "), "new", transition.new),
        (("green", "- "), "fixed", transition.fixed),
    ):
        for finding in page.first(findings, _MAX_FINDINGS):
            page.add(_INDENT, sign, f"{phrases.place(finding)}: {finding.message}")
        page.rest(findings, _MAX_FINDINGS, noun, _INDENT)
    if after.directive != "continue":
        for line in after.outcome.output.splitlines():
            page.add(_INDENT, ("blue", "| "), line)
    if transition.new and after.constraint.fix:
        page.add(_INDENT, ("blue", "fix: "), one_line(after.constraint.fix))
