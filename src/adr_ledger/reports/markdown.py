"""The pull request comment: what a reviewer must see is open, the rest is folded, and it always fits."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from adr_ledger.formats.text import clipped, counted, one_line
from adr_ledger.model.change import Change
from adr_ledger.model.coverage import coverage_of
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.model.run import Result, Run
from adr_ledger.reports import markdown_escaping, phrases, since_base
from adr_ledger.reports.standing import by_urgency, standing_of
from adr_ledger.reports.view import View

T = TypeVar("T")

MAX_BYTES = 60_000  # a comment takes 65,536 characters, and `adr comment` adds its marker

_SIGNS = {"stop": "❌", "partial": "⚠️", "rectify": "⚠️", "continue": "✅"}
_MAX_TEXT = 400


class _Room(NamedTuple):
    open: int  # entries of a list that is shown
    findings: int  # of one constraint
    folded: int


# Tried in turn until the report fits. The last has counts alone, so it does.
_ROOMS = (
    _Room(20, 10, 200),
    _Room(20, 5, 30),
    _Room(10, 2, 5),
    _Room(3, 1, 0),
    _Room(1, 1, 0),
    _Room(0, 0, 0),
)


def render(run: Run, view: View) -> str:
    report = _Report(run, view)
    drafts = ("\n".join(report.lines(room)) for room in _ROOMS)
    return next(draft for draft in drafts if len(draft.encode()) <= MAX_BYTES)


def _text(text: str) -> str:
    return markdown_escaping.inline(clipped(text, _MAX_TEXT))


def _listed(items: Sequence[T], limit: int, entry: Callable[[T], str], indent: str = "") -> list[str]:
    lines = [f"{indent}- {entry(item)}" for item in items[:limit]]
    return lines + [f"{indent}- … and {len(items) - limit:,} more"] * (len(items) > limit)


def _section(title: str, items: Sequence[T], limit: int, entry: Callable[[T], str]) -> list[str]:
    return [f"#### {title} ({len(items):,})", "", *_listed(items, limit, entry), ""] if items else []


def _folded(title: str, items: Sequence[T], limit: int, entry: Callable[[T], str]) -> list[str]:
    opening = f"<details><summary>{title} ({len(items):,})</summary>"
    return [opening, "", *_listed(items, limit, entry), "", "</details>", ""] if items else []


def _labelled(pair: tuple[str, str]) -> str:
    return f"{markdown_escaping.code(pair[0])} {_text(pair[1])}"


class _Report:
    def __init__(self, run: Run, view: View) -> None:
        self.run, self.view = run, view
        self.results = by_urgency(run.results)
        self.findings = {result.constraint.id: since_base.new_first(run, result) for result in run.results}
        self.coverage = coverage_of(run)
        self.notes = phrases.notes(run)

    def lines(self, room: _Room) -> Iterator[str]:
        run, standing, changes = self.run, standing_of(self.run), since_base.changes(self.run)
        yield from (f"### {_SIGNS[standing.tone]} {standing}", "")
        for caveat in phrases.caveats(run):
            yield from (f"> {_text(caveat)}", "")
        yield from _section("Loosened rules", [c for c in changes if c.loosens], room.open, self._change)
        violated = sorted(self._having("violated"), key=lambda r: not self.findings[r.constraint.id][1])
        yield from _section("Violated", violated, room.open, lambda result: self._violation(result, room))
        yield from _section("No evidence", self._having("vacuous", "unevaluable"), room.open, self._reason)
        yield from _section("Drifted", self._having("drifted"), room.open, self._reason)
        yield from ("#### Coverage", "", phrases.coverage(self.coverage) + ".", "")
        if run.comparison:
            yield from (f"Since {_text(since_base.base(run))}: {since_base.totals(run)}.", "")
        yield from _section("Ungated", self._having("ungated"), room.open, self._rule)
        yield from _folded("Moved since the base", since_base.moves(run), room.folded, _labelled)
        others = [change for change in changes if not change.loosens]
        yield from _folded("Other changes to the ledger", others, room.folded, self._change)
        yield from _folded("Waived", self._having("waived"), room.folded, self._reason)
        yield from _folded("Passed or steady", self._having("passed", "steady"), room.folded, self._reason)
        idle = self._having("empty", "skipped", "inactive")
        yield from _folded("Empty, skipped or inactive", idle, room.folded, self._reason)
        bare = [(name, run.ledger.decisions[name].title) for name in self.coverage.unconstrained_decisions]
        yield from _folded("Decisions with no constraint", bare, room.folded, _labelled)
        yield from _folded("Notes", self.notes, room.folded, _labelled)
        yield from (f"<sub>{self._footer()}</sub>", "")

    def _having(self, *verdicts: str) -> list[Result]:
        return [result for result in self.results if result.verdict in verdicts]

    def _linked(self, label: str, path: str, line: int | None) -> str:
        url = self.view.link(path, line) if self.view.has_file(path) else None
        label = markdown_escaping.code(clipped(label, _MAX_TEXT))
        return f"[{label}]({url})" if url else label

    def _name(self, result: Result) -> str:
        return self._linked(result.constraint.id, result.constraint.path, result.constraint.line)

    def _rule(self, result: Result) -> str:
        return f"{self._name(result)} {_text(one_line(result.constraint.rule))}"

    def _reason(self, result: Result) -> str:
        return f"{self._name(result)} {result.verdict}: {_text(phrases.gist(result))}"

    def _change(self, change: Change) -> str:
        state = "**Not recorded** · " if change.stops else "Recorded · " * change.loosens
        name = f"{markdown_escaping.code(change.constraint)}: " if change.constraint else ""
        remedy = f"\n  - To record it: {_text(change.remedy)}" * bool(since_base.remedy(change))
        return f"{state}{name}{_text(since_base.detail(change))}{remedy}"

    def _violation(self, result: Result, room: _Room) -> str:
        constraint, (findings, new) = result.constraint, self.findings[result.constraint.id]
        record, fresh = (
            self.run.ledger.decisions[constraint.decision],
            set(findings[: min(new, room.findings)]),
        )
        lines = [f"{self._rule(result)} ({self._linked(record.id, record.document or record.path, None)})"]
        lines += _listed(
            findings, room.findings, lambda f: "**new** " * (f in fresh) + self._finding(f), "  "
        )
        if constraint.fix:
            lines.append(f"  - **Fix:** {_text(one_line(constraint.fix))}")
        if output := phrases.output_lines(result)[-room.findings * 2 :]:
            block = markdown_escaping.code_block([clipped(line, _MAX_TEXT) for line in output])
            lines += ["  " + line for line in block]
        return "\n".join(lines)

    def _finding(self, finding: Finding) -> str:
        if finding.path == WHOLE_SCOPE:
            return _text(finding.message)
        place = phrases.place(finding._replace(column=None), self.view.prefix)
        return f"{self._linked(place, finding.path, finding.line)} {_text(finding.message)}"

    def _footer(self) -> str:
        run = self.run
        parts = [_text(run.project), counted(len(run.results), "constraint")]
        if run.commit:
            parts.append(f"commit `{run.commit[:7]}`" + " with uncommitted changes" * run.dirty)
        if witness := run.witness:
            signer = f"signed by `{witness.signer[:19]}…`" if witness.signer else "unsigned"
            parts.append(f"witness `{witness.run[:19]}…`, {signer}")
        return " · ".join(["adr-ledger", *parts])
