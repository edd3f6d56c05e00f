"""A run's headline and its differences from the base, worked out once so that all formats agree."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from adr_ledger.formats.text import counted, one_line
from adr_ledger.model.errors import EXIT_VIOLATED
from adr_ledger.model.outcome import Finding
from adr_ledger.model.results import Change, ChangeKind, Movement, Result, Run
from adr_ledger.model.verdict import VERDICTS, Directive
from adr_ledger.reports import phrases

# Edits that loosen nothing for certain, but that a reviewer should be told of.
_NOTABLE_EDITS: frozenset[ChangeKind] = frozenset(
    {"edited", "removed", "reference-edited", "script-edited", "input-edited", "files-moved-out"}
)

_URGENCY: dict[Directive, int] = {"stop": 0, "rectify": 1, "continue": 2}

# What a format colours a run by. `partial` is a run that left something out; only `continue` is green.
Tone = Directive | Literal["partial"]


class Headline(NamedTuple):
    """A run's headline, such as "Failed: 2 violated"."""

    tone: Tone
    title: str
    causes: str

    def __str__(self) -> str:
        return f"{self.title}: {self.causes}"


def headline_of(run: Run) -> Headline:
    """Return the run's headline."""
    if run.exit_status:
        causes = unrecorded_counts(run) + _verdict_counts(run, "stop")
        if not run.has_gate:
            causes.append("nothing has a gate")
        if not run.complete:
            causes.append("incomplete run")
        title = "Failed" if run.exit_status == EXIT_VIOLATED else "No evidence"
        return Headline("stop", title, ", ".join(causes))
    if not run.complete:
        return Headline("partial", "Incomplete", phrases.summary(run))
    if not phrases.has_evidence(run):
        return Headline("partial", "Nothing examined", phrases.summary(run))
    causes = _verdict_counts(run, "rectify") + _verdict_counts(run, "continue") + _permitted_counts(run)
    title = "Needs attention" if run.directive == "rectify" else "OK"
    return Headline(run.directive, title, ", ".join(causes))


def by_urgency(results: Iterable[Result]) -> list[Result]:
    """Sort results so that those that stop the run come first."""
    return sorted(results, key=lambda r: (_URGENCY[r.directive], VERDICTS.index(r.verdict)))


def holds(result: Result) -> bool:
    """Return whether it examined something and has nothing to report. Only such a result is green."""
    return result.has_verdict("passed", "steady")


def is_neutral(result: Result) -> bool:
    """Return whether it needs no attention, and yet checked nothing. Such a result is shown in grey."""
    return result.directive == "continue" and not holds(result)


def _verdict_counts(run: Run, directive: Directive) -> list[str]:
    counts = Counter(result.verdict for result in run.results if result.directive == directive)
    return [f"{counts[verdict]:,} {verdict}" for verdict in VERDICTS if counts[verdict]]


def ledger_changes(run: Run) -> list[Change]:
    """Return the edits to the rules: unrecorded loosenings, then recorded ones, then the rest."""
    changes = run.comparison.changes if run.comparison else ()
    return sorted(changes, key=lambda change: (not change.stops, not change.loosens))


def loosenings(run: Run) -> list[Change]:
    return [change for change in ledger_changes(run) if change.loosens]


def unrecorded_counts(run: Run) -> list[str]:
    """Return phrases that count the loosenings which lack a record or an approval."""
    counts = Counter(change_label(change) for change in ledger_changes(run) if change.stops)
    return [counted(count, label) for label, count in counts.items()]


def _permitted_counts(run: Run) -> list[str]:
    """Return phrases that count what a passing change did to the rules, which no finding may show."""
    counts = {"recorded loosening": len(loosenings(run)), "edited constraint": edited_constraints(run)}
    return [counted(count, noun) for noun, count in counts.items() if count]


def edited_constraints(run: Run) -> int:
    """Return how many constraints were not loosened, and yet edited in a way that a reviewer should see."""
    edited = {change.constraint for change in ledger_changes(run) if change.change in _NOTABLE_EDITS}
    return len(edited.difference(change.constraint for change in loosenings(run)))


def change_label(change: Change) -> str:
    if not change.loosens:
        return "changed"
    if change.awaits_approval:
        return "unapproved loosening"
    return "recorded loosening" if change.recorded else "unrecorded loosening"


def change_subject(change: Change) -> str:
    return change.constraint or "the ledger"


def change_detail(change: Change) -> str:
    """Return what was edited, who approved it and what records it."""
    text = change.detail.rstrip(".")
    if change.approved_by:
        text += f" (approved by {change.approved_by})"
    if change.record:
        text += f". Recorded by {one_line(change.record).rstrip('.')}"
    return text


def change_remedy(change: Change) -> str:
    """Return how to record a loosening, or "" if the change needs no record."""
    return change.remedy if change.stops else ""


def base_name(run: Run) -> str:
    """Return the base as the user named it, with its short commit id."""
    if not run.comparison:
        return ""
    ref, commit = run.comparison.ref, run.comparison.base
    return commit[:7] if commit.startswith(ref) else f"{ref} ({commit[:7]})"


def _movement(run: Run, result: Result) -> Movement | None:
    return run.comparison.movements.get(result.constraint.id) if run.comparison else None


def new_first(run: Run, result: Result) -> tuple[Sequence[Finding], int]:
    """Return the live findings with those that this change brought in first, and how many those are."""
    findings, moved = result.live_findings, _movement(run, result)
    if not moved or not moved.new:
        return findings, 0
    brought = set(moved.new)
    new = [finding for finding in findings if finding in brought]
    return new + [finding for finding in findings if finding not in brought], len(new)


def change_totals(run: Run) -> str:
    """Return how many findings are new and fixed, and how the number of gates changed."""
    base = run.comparison
    if not base:
        return ""
    new = sum(len(moved.new) for moved in base.movements.values())
    fixed = sum(len(moved.fixed) for moved in base.movements.values())
    active = [result.constraint for result in run.results if result.constraint.active]
    gated = sum(bool(constraint.gates) for constraint in active)
    was = f"was {base.gated:,} of {base.active:,}"
    if (base.gated, base.active) == (gated, len(active)):
        was = "unchanged"
    return f"{counted(new, 'new finding')}, {fixed:,} fixed; {gated:,} of {len(active):,} gated ({was})"


def moved_results(run: Run) -> list[tuple[str, str]]:
    """Return the id of each constraint whose result differs from the base's, and how it differs."""
    moves = ((result.constraint.id, _describe_movement(run, result)) for result in run.results)
    return [(name, text) for name, text in moves if text]


def _describe_movement(run: Run, result: Result) -> str:
    moved = _movement(run, result)
    if not moved or result.verdict == "skipped":
        return ""
    parts = []
    if moved.verdict and moved.verdict not in (result.verdict, "skipped"):
        parts.append(f"was {moved.verdict}, now {result.verdict}")
    if moved.new:
        parts.append(counted(len(moved.new), "new finding"))
    if moved.fixed:
        parts.append(f"{counted(len(moved.fixed), 'finding')} fixed")
    if moved.counts and result.reading:
        parts += [
            f"{pole} {moved.counts[pole]:,} → {count:,}"
            for pole, count in result.reading.counts.items()
            if moved.counts.get(pole, count) != count
        ]
    return ", ".join(parts)
