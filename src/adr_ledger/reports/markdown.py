"""The pull request comment, and the escaping of users' text as Markdown.

What a reviewer must see is open, the rest is folded, and it always fits.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar

from adr_ledger.formats.text import clipped, counted, one_line, printable
from adr_ledger.model.coverage import coverage_of
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.model.results import Change, Result, Run
from adr_ledger.model.verdict import Verdict
from adr_ledger.reports import phrases, summary
from adr_ledger.reports.registry import View

_QUOTED = re.compile(r"`([^`]+)`")
_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~#^{}]")
_BLOCK_START = re.compile(r"^(\d+(?=[.)])|(?=[-+=]))")
# A forge makes mentions, references, links, emoji and formulas of these even when escaped, but not in code.
_AUTOLINKED = re.compile(r"[@$]|[#!&%]\d|~\w|(?<![^\W_])(?:gh-\d|www\.)|://|:[\w+-]+:", re.IGNORECASE)

T = TypeVar("T")

MAX_BYTES = 60_000  # a comment takes 65,536 characters, and `adr comment` adds its marker

_SIGNS: dict[summary.Tone, str] = {"stop": "❌", "partial": "⚠️", "rectify": "⚠️", "continue": "✅"}
_MAX_TEXT = 400
_FOLDED_VERDICTS: dict[str, tuple[Verdict, ...]] = {
    "Waived": ("waived",),
    "Passed or steady": ("passed", "steady"),
    "Empty, skipped or inactive": ("empty", "skipped", "inactive"),
}


class _Limits(NamedTuple):
    """How many entries each kind of list may have."""

    open: int  # of a list that is shown
    findings: int  # of one constraint
    folded: int  # of a list inside <details>


# Tried in turn until the report fits. The last has counts alone, so it does.
_SHRINKING_LIMITS = (
    _Limits(20, 10, 200),
    _Limits(20, 5, 30),
    _Limits(10, 2, 5),
    _Limits(3, 1, 0),
    _Limits(1, 1, 0),
    _Limits(0, 0, 0),
)


def render(run: Run, view: View) -> str:
    """Return the fullest report that fits in MAX_BYTES."""
    report = _MarkdownReport(run, view)
    drafts = ("\n".join(report.lines(limits)) for limits in _SHRINKING_LIMITS)
    return next(draft for draft in drafts if len(draft.encode()) <= MAX_BYTES)


class _MarkdownReport:
    """Works out a run's content once, and writes it within any limits."""

    def __init__(self, run: Run, view: View) -> None:
        self.run, self.view = run, view
        self.results = summary.by_urgency(run.results)
        self.findings = {result.constraint.id: summary.new_first(run, result) for result in run.results}
        self.coverage = coverage_of(run)
        self.notes = phrases.notes(run)

    def lines(self, limits: _Limits) -> Iterator[str]:
        run, standing = self.run, summary.standing_of(self.run)
        yield from (f"### {_SIGNS[standing.tone]} {standing}", "")
        for caveat in phrases.caveats(run):
            yield from (f"> {_escaped(caveat)}", "")
        yield from _section("Loosened rules", summary.loosenings(run), limits.open, self._change)
        violated = sorted(self._with_verdict("violated"), key=self._has_new_findings, reverse=True)
        yield from _section("Violated", violated, limits.open, lambda result: self._violation(result, limits))
        no_evidence = self._with_verdict("vacuous", "unevaluable")
        yield from _section("No evidence", no_evidence, limits.open, self._reason)
        yield from _section("Drifted", self._with_verdict("drifted"), limits.open, self._reason)
        yield from ("#### Coverage", "", phrases.coverage(self.coverage) + ".", "")
        if run.comparison:
            yield from (f"Since {_escaped(summary.base_name(run))}: {summary.change_totals(run)}.", "")
        yield from _section("Ungated", self._with_verdict("ungated"), limits.open, self._rule)
        yield from _folded("Moved since the base", summary.moved_results(run), limits.folded, _labelled)
        others = [change for change in summary.ledger_changes(run) if not change.loosens]
        yield from _folded("Other changes to the ledger", others, limits.folded, self._change)
        for title, verdicts in _FOLDED_VERDICTS.items():
            yield from _folded(title, self._with_verdict(*verdicts), limits.folded, self._reason)
        decisions = run.ledger.decisions
        unconstrained = [(name, decisions[name].title) for name in self.coverage.unconstrained_decisions]
        yield from _folded("Decisions with no constraint", unconstrained, limits.folded, _labelled)
        yield from _folded("Notes", self.notes, limits.folded, _labelled)
        yield from (f"<sub>{self._footer()}</sub>", "")

    def _with_verdict(self, *verdicts: Verdict) -> list[Result]:
        return [result for result in self.results if result.verdict in verdicts]

    def _has_new_findings(self, result: Result) -> bool:
        _, new = self.findings[result.constraint.id]
        return new > 0

    def _linked(self, label: str, path: str, line: int | None) -> str:
        url = self.view.link(path, line) if self.view.has_file(path) else None
        label = code(clipped(label, _MAX_TEXT))
        return f"[{label}]({url})" if url else label

    def _name(self, result: Result) -> str:
        return self._linked(result.constraint.id, result.constraint.path, result.constraint.line)

    def _rule(self, result: Result) -> str:
        return f"{self._name(result)} {_escaped(one_line(result.constraint.rule))}"

    def _reason(self, result: Result) -> str:
        return f"{self._name(result)} {result.verdict}: {_escaped(phrases.explanation(result))}"

    def _change(self, change: Change) -> str:
        text = _escaped(summary.change_detail(change))
        if change.constraint:
            text = f"{code(change.constraint)}: {text}"
        if change.stops:
            text = f"**Not recorded** · {text}"
        elif change.loosens:
            text = f"Recorded · {text}"
        if remedy := summary.change_remedy(change):
            text += f"\n  - To record it: {_escaped(remedy)}"
        return text

    def _violation(self, result: Result, limits: _Limits) -> str:
        constraint = result.constraint
        findings, new = self.findings[constraint.id]
        shown_as_new = findings[: min(new, limits.findings)]

        def entry(finding: Finding) -> str:
            text = self._finding(finding)
            return f"**new** {text}" if finding in shown_as_new else text

        decision = self.run.ledger.decisions[constraint.decision]
        link = self._linked(decision.id, decision.document or decision.path, None)
        lines = [f"{self._rule(result)} ({link})", *_bullets(findings, limits.findings, entry, "  ")]
        if constraint.fix:
            lines.append(f"  - **Fix:** {_escaped(one_line(constraint.fix))}")
        if output := phrases.output_lines(result)[-limits.findings * 2 :]:
            output = [printable(clipped(line, _MAX_TEXT)) for line in output]
            fence = _fence("\n".join(output), 3)
            lines += ["  " + line for line in (f"{fence}text", *output, fence)]
        return "\n".join(lines)

    def _finding(self, finding: Finding) -> str:
        if finding.path == WHOLE_SCOPE:
            return _escaped(finding.message)
        place = phrases.place(finding._replace(column=None), self.view.prefix)
        return f"{self._linked(place, finding.path, finding.line)} {_escaped(finding.message)}"

    def _footer(self) -> str:
        run = self.run
        parts = [_escaped(run.project), counted(len(run.results), "constraint")]
        if run.commit:
            commit = f"commit `{run.commit[:7]}`"
            parts.append(f"{commit} with uncommitted changes" if run.dirty else commit)
        if witness := run.witness:
            signer = f"signed by `{witness.signer[:19]}…`" if witness.signer else "unsigned"
            parts.append(f"witness `{witness.run[:19]}…`, {signer}")
        return " · ".join(["adr-ledger", *parts])


def _escaped(text: str) -> str:
    return inline(clipped(text, _MAX_TEXT))


def _bullets(items: Sequence[T], limit: int, entry: Callable[[T], str], indent: str = "") -> list[str]:
    lines = [f"{indent}- {entry(item)}" for item in items[:limit]]
    if len(items) > limit:
        lines.append(f"{indent}- … and {len(items) - limit:,} more")
    return lines


def _section(title: str, items: Sequence[T], limit: int, entry: Callable[[T], str]) -> Iterator[str]:
    if items:
        yield from (f"#### {title} ({len(items):,})", "", *_bullets(items, limit, entry), "")


def _folded(title: str, items: Sequence[T], limit: int, entry: Callable[[T], str]) -> Iterator[str]:
    if items:
        yield f"<details><summary>{title} ({len(items):,})</summary>"
        yield from ("", *_bullets(items, limit, entry), "", "</details>", "")


def _labelled(pair: tuple[str, str]) -> str:
    label, text = pair
    return f"{code(label)} {_escaped(text)}"


def split_quoted(text: str) -> list[str]:
    """Split text into prose and `quoted` parts by turns. Unpaired backticks leave it all prose."""
    parts = _QUOTED.split(text)
    return [text] if any("`" in part for part in parts) else parts


def inline(text: str) -> str:
    """Escape text as one line, for anywhere but a table. What it puts in backticks is shown as code."""
    pieces = []  # each with whether it is code
    for index, part in enumerate(split_quoted(printable(text).replace("\t", " ").strip())):
        if index % 2:
            pieces.append((True, part))
        else:
            pieces += [(bool(_AUTOLINKED.search(word)), word) for word in re.findall(r"[^ ]+| +", part)]
    # Two code spans side by side would be read as one with a longer fence, so neighbours are joined.
    line = ""
    for is_code, neighbours in groupby(pieces, itemgetter(0)):
        joined = "".join(piece for _, piece in neighbours)
        line += code(joined) if is_code else _SYNTAX.sub(r"\\\g<0>", joined)
    return _BLOCK_START.sub(r"\1\\", line, count=1)


def code(text: str) -> str:
    """Return text as a code span, whatever backticks it holds."""
    text = printable(text)
    fence = _fence(text, 1)
    if text.strip(" ") and (text[0] in "` " or text[-1] in "` "):
        text = f" {text} "  # Markdown takes one space off each end
    return f"{fence}{text}{fence}"


def _fence(text: str, least: int) -> str:
    """Return at least `least` backticks, and more than any run of them in the text."""
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
