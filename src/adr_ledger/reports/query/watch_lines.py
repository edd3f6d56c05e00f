"""What `adr watch` prints: text for a person, or one JSON object a line."""

import json
from collections.abc import Sequence
from typing import Any

from adr_ledger.formats.text import one_line
from adr_ledger.model.watch import Round, Transition
from adr_ledger.reports import phrases
from adr_ledger.reports.json_report import finding_data
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page

_MAX_FINDINGS = 10
_MAX_TRANSITIONS = 30
_INDENT = " " * 10


def as_json_lines(seen: Round) -> str:
    events: list[dict[str, Any]] = [{"event": "error", "message": seen.error}]
    if run := seen.run:
        closing = {
            "directive": run.directive,
            "complete": run.complete,
            "summary": run.summary,
            "notices": [*_caveats(seen), *seen.notices],
        }
        events = [*map(_transition_data, seen.transitions), {"event": "checked", **closing}]
    return "".join(json.dumps({"time": seen.time, **event}) + "\n" for event in events)


def as_text(seen: Round, clock: str, *, colour: bool, in_full: bool) -> str:
    page, stamp = Page(colour=colour, in_full=in_full), ("dim", f"{clock}  ")
    if not (run := seen.run):
        first, *rest = (seen.error or "").split("\n")
        page.add(stamp, ("red", "not checked: "), first)
        for line in rest:
            page.add(_INDENT, line)
        return page.text()
    for transition in page.first(seen.transitions, _MAX_TRANSITIONS):
        _transition(page, stamp, transition)
    page.rest(seen.transitions, _MAX_TRANSITIONS, "constraints", _INDENT)
    for notice in (*_caveats(seen), *seen.notices):
        page.add(stamp, ("yellow", "note: "), notice)
    directive = (DIRECTIVE_COLOURS[run.directive], run.directive)
    gap = [] if run.complete else [("yellow", " (incomplete: a command has no current result)")]
    page.add(stamp, directive, f": {phrases.summary(run)}", *gap)
    return page.text()


def _caveats(seen: Round) -> Sequence[str]:
    return phrases.caveats(seen.run) if seen.run and not seen.run.has_gate else ()


def _transition_data(transition: Transition) -> dict[str, Any]:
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


def _transition(page: Page, stamp: tuple[str, str], transition: Transition) -> None:
    before, after = transition.before, transition.after
    if after is None:
        page.add(stamp, ("bold", transition.constraint), ("yellow", " was removed from the ledger"))
        return
    was = f"{before.verdict} -> " if before and before.verdict != after.verdict else ""
    detail = "; ".join(filter(None, [after.reason, phrases.reading(after), phrases.covered(after)]))
    detail = one_line(after.constraint.rule) if transition.new else detail
    verdict = (DIRECTIVE_COLOURS[after.directive], after.verdict)
    page.add(stamp, ("bold", transition.constraint), f" {was}", verdict, f": {detail}" * bool(detail))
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
