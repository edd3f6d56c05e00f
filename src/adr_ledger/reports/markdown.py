"""The pull request comment.

With a base it is about the change, and without one about the project. Details are folded away, and lists
are shortened until the comment fits.
"""

from collections.abc import Callable, Iterator, Sequence
from textwrap import shorten
from typing import NamedTuple, TypeVar

from adr_ledger.formats.markdown import code_span, fence_for, inline
from adr_ledger.formats.prose import stated_reason
from adr_ledger.formats.text import abridged, clipped, counted, one_line, printable
from adr_ledger.model.coverage import coverage_of, targeted_paths
from adr_ledger.model.extensions import is_source
from adr_ledger.model.ledger import Decision, starters_last
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.model.results import Change, Comparison, Result, Run
from adr_ledger.model.verdict import Verdict
from adr_ledger.reports import phrases, summary
from adr_ledger.reports.effect import change_headline, debt_summary, effect_of
from adr_ledger.reports.quotes import Quotes
from adr_ledger.reports.registry import View

T = TypeVar("T")

MAX_BYTES = 60_000  # a comment takes 65,536 characters, and `adr comment` adds its marker

_SIGNS: dict[summary.Tone, str] = {"stop": "❌", "partial": "⚠️", "rectify": "⚠️", "continue": "✅"}
_MAX_TEXT = 400
_MAX_REASON = 130
_MAX_OPEN_DECISIONS = 5
_MAX_NAMED_FILES = 1
_FOLDED_VERDICTS: dict[str, tuple[Verdict, ...]] = {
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
    report = _ChangeReport(run, view, run.comparison) if run.comparison else _ProjectReport(run, view)
    drafts = ("\n".join(report.lines(limits)) for limits in _SHRINKING_LIMITS)
    return next(draft for draft in drafts if len(draft.encode()) <= MAX_BYTES)


class _ProjectReport:
    """The comment on the project as a whole. `lines` may be called again with tighter limits."""

    def __init__(self, run: Run, view: View) -> None:
        self.run, self.view = run, view
        self.results = summary.by_urgency(run.results)
        self.coverage = coverage_of(run)
        self.notes = phrases.notes(run)
        self.quotes = Quotes(run, view)

    def lines(self, limits: _Limits) -> Iterator[str]:
        headline = summary.headline_of(self.run)
        yield from self._opening(headline.tone, str(headline))
        yield from (phrases.coverage(self.coverage) + ".", "")
        violated = [(result, result.live_findings) for result in self._with_verdict("violated")]
        yield from _section("Violated", violated, limits.open, lambda pair: self._violation(*pair, limits))
        no_evidence = self._with_verdict("vacuous", "unevaluable")
        yield from _section("No evidence", no_evidence, limits.open, self._reason)
        yield from _section("Drifted", self._with_verdict("drifted"), limits.open, self._reason)
        yield from _section("Ungated", self._with_verdict("ungated"), limits.open, self._rule)
        yield from _folded("Waived", self._with_verdict("waived"), limits.folded, self._reason)
        yield from self._details(limits, _folded)
        yield from (f"<sub>{self._footer()}</sub>", "")

    def _opening(self, tone: summary.Tone, title: str) -> Iterator[str]:
        yield from (f"### {_SIGNS[tone]} {title}", "")
        for caveat in phrases.caveats(self.run):
            yield from (f"> {_escaped(caveat)}", "")

    def _details(self, limits: _Limits, listed: Callable[..., Iterator[str]]) -> Iterator[str]:
        """Yield the lists that need no action. `listed` is `_folded` or `_section`."""
        unenforced = starters_last(
            self.run.ledger.decisions[name] for name in self.coverage.unenforced_decisions
        )
        yield from listed("Decisions that nothing enforces", unenforced, limits.folded, self._decision)
        for title, verdicts in _FOLDED_VERDICTS.items():
            yield from listed(title, self._with_verdict(*verdicts), limits.folded, self._reason)
        yield from listed("Notes", self.notes, limits.folded, _labelled)

    def _with_verdict(self, *verdicts: Verdict) -> list[Result]:
        return [result for result in self.results if result.verdict in verdicts]

    def _decision(self, decision: Decision) -> str:
        link = self._linked(decision.id, decision.document or decision.path, None)
        return f"{link} {_escaped(one_line(decision.title))}"

    def _linked(self, label: str, path: str, line: int | None) -> str:
        url = self.view.link(path, line) if self.view.has_file(path) else None
        label = code_span(clipped(label, _MAX_TEXT))
        return f"[{label}]({url})" if url else label

    def _name(self, result: Result) -> str:
        return self._linked(result.constraint.id, result.constraint.path, result.constraint.line)

    def _rule(self, result: Result) -> str:
        return f"{self._name(result)} {_escaped(one_line(result.constraint.rule))}"

    def _reason(self, result: Result) -> str:
        return f"{self._name(result)} {result.verdict}: {_escaped(phrases.explanation(result))}"

    def _violation(self, result: Result, findings: Sequence[Finding], limits: _Limits) -> str:
        constraint = result.constraint

        def entry(finding: Finding) -> str:
            text = self._finding(finding)
            if quote := self.quotes.line_of(result, finding):
                fence = fence_for(quote, 3)
                text += "".join(f"\n    {line}" for line in (f"{fence}text", quote, fence))
            return text

        decision = self.run.ledger.decisions[constraint.decision]
        link = self._linked(decision.id, decision.document or decision.path, None)
        lines = [f"{self._rule(result)} ({link})", *_bullets(findings, limits.findings, entry, "  ")]
        if constraint.fix:
            lines.append(f"  - **Fix:** {_escaped(one_line(constraint.fix))}")
        if output := phrases.output_lines(result)[-limits.findings * 2 :]:
            output = [printable(clipped(line, _MAX_TEXT)) for line in output]
            fence = fence_for("\n".join(output), 3)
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


class _ChangeReport(_ProjectReport):
    """The comment on what a change did. The problems that its base already had are folded away."""

    def __init__(self, run: Run, view: View, comparison: Comparison) -> None:
        super().__init__(run, view)
        self.comparison = comparison
        self.effect = effect_of(run, comparison)
        self.base = _escaped(summary.base_name(run))
        self.moves = self._moves()

    def lines(self, limits: _Limits) -> Iterator[str]:
        run, effect = self.run, self.effect
        tone, title = change_headline(run, effect)
        yield from self._opening(tone, title)
        if tone != "stop" and any(result.directive == "stop" for result in effect.existing_debt):
            yield from (
                "> The check fails on debt that the base already had; it is counted below.",
                "",
            )
        yield from _section("Loosenings", summary.loosenings(run), limits.open, self._change)
        if effect.introduced:
            yield from ("#### New violations", "")
            yield from _bullets(effect.introduced, limits.open, lambda pair: self._violation(*pair, limits))
            yield ""
        title = "Failing, and not checked at the base"
        yield from _section(
            title,
            effect.uncompared + effect.untouched,
            limits.open,
            lambda each: self._violation(each, each.live_findings, limits),
        )
        yield from _section("Lacking evidence", effect.lost_evidence, limits.open, self._missing_evidence)
        yield from _section(
            "Needs attention", effect.worsened, limits.open, lambda each: self._worsened(each, limits)
        )
        yield from self._governing_decisions(limits)
        edits = [self._change(change) for change in summary.ledger_changes(run) if not change.loosens]
        if moves := self.moves + edits:
            shown = limits.open // 2
            yield from ("#### What moved", "", *(f"- {move}" for move in moves[:shown]), "")
            yield from _folded("More that moved", moves[shown:], limits.folded, str)
        yield from self._existing_debt(limits)
        yield from (f"<sub>{self._footer()} · compared with {self.base}</sub>", "")

    def _change(self, change: Change) -> str:
        text = _escaped(summary.change_detail(change))
        if change.constraint:
            text = f"{code_span(change.constraint)}: {text}"
        if change.stops:
            text = f"**Not recorded** · {text}"
        elif change.loosens:
            text = f"Recorded · {text}"
        if remedy := summary.change_remedy(change):
            text += f"\n  - To record it: {_escaped(remedy)}"
        return text

    def _missing_evidence(self, result: Result) -> str:
        if result.verdict != "violated":
            return self._reason(result)
        unread = [entry.path for entry in result.outcome.evidence.unreadable]
        return f"{self._name(result)} could not read {_some_files(unread)}"

    def _worsened(self, result: Result, limits: _Limits) -> str:
        excused = self.comparison.movements[result.constraint.id].excused
        if not excused:
            return self._reason(result)
        opening = f"{self._rule(result)} A waiver or the baseline lets these new findings in:"
        return "\n".join([opening, *_bullets(excused, limits.findings, self._finding, "  ")])

    def _governing_decisions(self, limits: _Limits) -> Iterator[str]:
        """Yield the decisions that govern the changed files. The starter ones are folded."""
        decisions = [self.run.ledger.decisions[name] for name in self.comparison.touched_decisions]
        own = [decision for decision in decisions if not decision.is_starter]
        # Only the reviewer can uphold a decision that no check enforces, so those come first.
        own.sort(key=lambda decision: decision.id not in self.coverage.unenforced_decisions)
        shown = own[: min(_MAX_OPEN_DECISIONS, limits.open)]
        if shown:
            yield from ("#### Decisions that govern the changed files", "")
            yield from (*_bullets(shown, len(shown), self._governing_decision), "")
        rest = [decision for decision in decisions if decision not in shown]
        title = "More decisions" if shown else "Decisions"
        yield from _folded(
            f"{title} that govern the changed files", rest, limits.folded, self._governing_decision
        )

    def _governing_decision(self, decision: Decision) -> str:
        files = _some_files(self.comparison.touched_decisions[decision.id])
        if decision.id not in self.coverage.unenforced_decisions:
            return f"{self._decision(decision)} · {files}"
        parts = []
        document = self.view.text(decision.document) if decision.document else None
        if reason := decision.reason or stated_reason(document or ""):
            parts.append(inline(shorten(reason.replace("`", ""), _MAX_REASON, placeholder=" …")))
        if decision.document and not self.view.files_url:  # otherwise its id links there
            parts.append(f"Read {code_span(clipped(self.view.prefix + decision.document, _MAX_TEXT))}.")
        why = f"<br><sub>{' '.join(parts)}</sub>" if parts else ""
        return f"{self._decision(decision)} · **not enforced** · {files}{why}"

    def _moves(self) -> list[str]:
        """Return what moved in coverage, findings and tensions, beyond what the sections above it say."""
        before, now = self.comparison, self.coverage
        moves = []
        if (before.enforced_decisions, before.decisions) != (now.enforced_decisions, now.decisions):
            moves.append(
                f"{phrases.enforced(now)} (was {before.enforced_decisions:,} of {before.decisions:,})"
            )
        if (before.gated, before.active) != (now.gated, now.active):
            active = counted(now.active, "constraint")
            moves.append(f"{now.gated:,} of {active} gated (was {before.gated:,} of {before.active:,})")
        explained = {result.constraint.id for result in self.effect.lost_evidence}
        for result, _ in self.effect.introduced:
            moved = before.movements.get(result.constraint.id)
            if not moved or not moved.fixed:
                explained.add(result.constraint.id)
        moves += [_labelled(pair) for pair in summary.moved_results(self.run) if pair[0] not in explained]
        sources = set(filter(is_source, before.changed)).intersection(self.run.paths)
        if self.run.complete and (unwatched := sorted(sources - targeted_paths(self.run.results))):
            moves.append(f"Changed, and under no targeted rule: {_some_files(unwatched)}")
        return moves

    def _existing_debt(self, limits: _Limits) -> Iterator[str]:
        """Yield one line that counts the standing debt, with the rest of the run folded under it."""
        debt = debt_summary(self.effect)
        line = f"{phrases.enforced(self.coverage)}. "
        line += f"Standing debt: {debt}." if debt else "No standing debt."
        yield from (f"<details><summary>{line}</summary>", "", phrases.coverage(self.coverage) + ".", "")
        yield from _section(
            "Standing debt",
            self.effect.existing_debt,
            limits.folded,
            lambda result: self._debt_entry(result, limits),
        )
        yield from self._details(limits, _section)
        yield from ("</details>", "")

    def _debt_entry(self, result: Result, limits: _Limits) -> str:
        if result.verdict == "ungated":
            return f"{self._rule(result)} (ungated)"
        if result.verdict != "violated":
            return self._reason(result)
        findings, new = summary.new_first(self.run, result)
        return "\n".join(
            [self._rule(result), *_bullets(findings[new:], limits.findings, self._finding, "  ")]
        )


def _some_files(paths: Sequence[str]) -> str:
    """Return the names of the first files, and how many more there are."""
    names = [code_span(clipped(path, _MAX_TEXT)) for path in paths]
    return abridged(names, _MAX_NAMED_FILES)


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
    return f"{code_span(label)} {_escaped(text)}"
