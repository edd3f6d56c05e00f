"""What a run with a base has to say: the edits to the rules, and what moved. Plain text, not yet escaped."""

from collections.abc import Sequence

from adr_ledger.formats.text import counted, one_line
from adr_ledger.model.change import Change, Movement
from adr_ledger.model.outcome import Finding
from adr_ledger.model.run import Result, Run

_WORTH_A_LOOK = ("edited", "removed", "reference-edited", "script-edited", "input-edited", "files-moved-out")


def changes(run: Run) -> list[Change]:
    """Unrecorded loosenings, then recorded ones, then the rest."""
    listed = run.comparison.changes if run.comparison else ()
    return sorted(listed, key=lambda change: (not change.stops, not change.loosens))


def unrecorded(run: Run) -> str:
    count = sum(change.stops for change in changes(run))
    return counted(count, "unrecorded loosening") if count else ""


def permitted(run: Run) -> list[str]:
    """What a change that passes did to the rules. A weaker check need not lose a finding today."""
    loosened = [change.constraint for change in changes(run) if change.loosens]
    edited = {c.constraint for c in changes(run) if c.change in _WORTH_A_LOOK}.difference(loosened)
    counts = ((len(loosened), "recorded loosening"), (len(edited), "edited constraint"))
    return [counted(count, noun) for count, noun in counts if count]


def label(change: Change) -> str:
    if not change.loosens:
        return "changed"
    return "recorded loosening" if change.recorded else "unrecorded loosening"


def subject(change: Change) -> str:
    return change.constraint or "the ledger"


def detail(change: Change) -> str:
    record = f". Recorded by {one_line(change.record).rstrip('.')}" * bool(change.record)
    approval = f" (approved by {change.approved_by})" * bool(change.approved_by)
    return change.detail.rstrip(".") + approval + record


def remedy(change: Change) -> str:
    return change.remedy if change.stops else ""


def base(run: Run) -> str:
    if not run.comparison:
        return ""
    ref, commit = run.comparison.ref, run.comparison.base
    return commit[:7] if commit.startswith(ref) else f"{ref} ({commit[:7]})"


def movement(run: Run, result: Result) -> Movement | None:
    return run.comparison.movements.get(result.constraint.id) if run.comparison else None


def new_first(run: Run, result: Result) -> tuple[Sequence[Finding], int]:
    """The live findings, and how many at the front this change brought in."""
    findings, moved = result.live_findings, movement(run, result)
    if not moved or not moved.new:
        return findings, 0
    brought = set(moved.new)
    new = [finding for finding in findings if finding in brought]
    return new + [finding for finding in findings if finding not in brought], len(new)


def totals(run: Run) -> str:
    if not (comparison := run.comparison):
        return ""
    new = sum(len(moved.new) for moved in comparison.movements.values())
    fixed = sum(len(moved.fixed) for moved in comparison.movements.values())
    active = [result.constraint for result in run.results if result.constraint.active]
    before, now = (comparison.gated, comparison.active), (sum(bool(c.gates) for c in active), len(active))
    was = "unchanged" if before == now else f"was {before[0]:,} of {before[1]:,}"
    return f"{counted(new, 'new finding')}, {fixed:,} fixed; {now[0]:,} of {now[1]:,} gated ({was})"


def moves(run: Run) -> list[tuple[str, str]]:
    """Each constraint whose result differs from the base's, and how."""
    said = ((result.constraint.id, move(run, result)) for result in run.results)
    return [(name, text) for name, text in said if text]


def move(run: Run, result: Result) -> str:
    moved = movement(run, result)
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
