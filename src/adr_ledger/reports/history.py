"""The report of `adr history`: each constraint's trend for a terminal, or every point as JSON."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from adr_ledger.formats.text import clipped, counted, one_line
from adr_ledger.model.history import Commit, History, PastResult
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.verdict import DIRECTIVES, WITH_EVIDENCE
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page, Span

_BARS = "▁▂▃▄▅▆▇█"
_NO_EVIDENCE = "·"
_BARS_IN_A_ROW = 60
_MAX_SUBJECT = 72
_MAX_CHANGES = 8
_SHORT_ID = 10


def as_data(history: History) -> dict[str, Any]:
    """Return the `adr.history/1` document."""
    points = [
        {
            "commit": point.commit.id,
            "date": point.commit.date,
            "subject": point.commit.subject,
            "results": [result._asdict() for result in point.results.values()],
        }
        for point in history.points
    ]
    return {
        "schema": "adr.history/1",
        "commits": history.commits,
        "points": points,
        "broke_at": {name: commit.id for name, commit in history.broke_at.items()},
        "notices": history.notices,
    }


def add_history(page: Page, history: History) -> None:
    """Add each constraint's trend, the points at which its verdict changed, and where it broke."""
    for constraint in history.constraints:
        page.hanging(("bold", constraint.id), ": ", text=one_line(constraint.rule), indent=4)
        _add_trends(page, constraint, [point.results[constraint.id] for point in history.points])
        _add_verdicts(page, constraint, history)
        if commit := history.broke_at.get(constraint.id):
            subject = clipped(commit.subject, _MAX_SUBJECT)
            page.hanging(("red", "  broke at "), text=f"{_name(commit)}: {subject}", indent=4)
        page.gap()
    for notice in history.notices:
        page.hanging(("yellow", "note: "), text=notice)
    first, last = history.points[0].commit, history.points[-1].commit
    judged = counted(history.commits, "commit")
    if len(history.points) < history.commits:
        judged = f"{len(history.points)} of {judged}"
    page.hanging(
        ("bold", "Judged "), text=f"{judged} by today's rules, from {_name(first)} to {_name(last)}."
    )


def _add_trends(page: Page, constraint: Constraint, results: Sequence[PastResult]) -> None:
    """Add a bar for each point: of a hard constraint's findings, or of each count of a tension."""
    trends: dict[str, list[int | None]] = {}
    if constraint.kind == "hard":
        trends["findings"] = [each.findings if each.verdict in WITH_EVIDENCE else None for each in results]
    for pole in constraint.measured_poles:
        trends[pole] = [each.measured_counts.get(pole) for each in results]
    width = max(map(len, trends), default=0)
    for label, values in trends.items():
        known = [value for value in values if value is not None]
        if not known:
            continue
        most = max(known)
        bars: list[Span] = [
            (_colour(constraint, result), _bar(value, most))
            for result, value in zip(results, values, strict=True)
        ]
        peak = f", at most {most:,}" if most > max(known[0], known[-1]) else ""
        for start in range(0, len(bars), _BARS_IN_A_ROW):
            end = start + _BARS_IN_A_ROW
            figures = f"  {known[0]:,} to {known[-1]:,}{peak}" if end >= len(bars) else ""
            page.add(f"  {'' if start else label:<{width}}  ", *bars[start:end], figures)


def _add_verdicts(page: Page, constraint: Constraint, history: History) -> None:
    """Add a line for each stretch of points that have the same verdict, or for the latest ones."""
    by_verdict = groupby(history.points, key=lambda point: point.results[constraint.id].verdict)
    stretches = [list(points) for _, points in by_verdict]
    shown = page.first(stretches[::-1], _MAX_CHANGES)[::-1]
    page.rest(stretches, _MAX_CHANGES, "verdicts before these")
    for points in shown:
        result = points[-1].results[constraint.id]
        span = " to ".join(dict.fromkeys(_name(point.commit) for point in (points[0], points[-1])))
        text = f"{span}: {result.reason}" if result.reason else span
        page.hanging((_colour(constraint, result), f"  {result.verdict:<12}"), text=text)


def _bar(value: int | None, most: int) -> str:
    if value is None:
        return _NO_EVIDENCE
    # Rounded up, so that only zero gets the lowest bar.
    return _BARS[math.ceil(value * (len(_BARS) - 1) / most)] if value else _BARS[0]


def _colour(constraint: Constraint, result: PastResult) -> str:
    if result.verdict not in WITH_EVIDENCE:
        return "dim"
    return DIRECTIVE_COLOURS[DIRECTIVES[constraint.kind][result.verdict]]


def _name(commit: Commit) -> str:
    return f"{commit.id[:_SHORT_ID]} ({commit.date})"
