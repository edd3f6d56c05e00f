"""Sentences that every format for people says in the same words. They are plain text, not yet escaped."""

from collections import Counter

from adr_ledger.formats.text import counted
from adr_ledger.model.coverage import Coverage
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.model.run import Result, Run


def summary(run: Run) -> str:
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in run.summary.items() if count)
    return counts or "no constraints"


def place(finding: Finding) -> str:
    path = "(the whole scope)" if finding.path == WHOLE_SCOPE else finding.path
    return ":".join(str(part) for part in (path, finding.line, finding.column) if part)


def one_line(text: str) -> str:
    return " ".join(text.split())


def examined(result: Result) -> str:
    evidence = result.outcome.evidence
    causes = Counter(entry.cause for entry in evidence.unread)
    parts = [counted(evidence.files, "file" if evidence.digests or not evidence.files else "file name")]
    if causes:
        parts.append(f"{causes.total():,} unread ({', '.join(causes)})")
    if evidence.partial:
        parts.append(f"{len(evidence.partial):,} only partly parsed")
    if result.basis != "recomputable":
        parts.append("by a command" if result.basis == "asserted" else "attested by a reviewer")
    return ", ".join(parts + ["proven"] * result.proven)


def covered(result: Result) -> str:
    """How many findings are let through, and by what. Empty if none is."""
    counts = Counter(finding.covered for finding in result.outcome.findings)
    parts = [f"{counted(counts['baseline'], 'finding')} in the baseline"] * bool(counts["baseline"])
    if counts["waiver"]:
        ends = min(waiver.expires for waiver in result.waivers)
        until = f"until {ends}" if len(result.waivers) == 1 else f"(the first waiver ends on {ends})"
        parts.append(f"{counted(counts['waiver'], 'finding')} waived {until}")
    return ", ".join(parts)


def reading(result: Result) -> str:
    if not result.reading:
        return ""
    counts, reference, drift, toward = result.reading
    text = ", ".join(
        f"{pole} {count:,}" + (f" (reference {reference[pole]:,})" if reference else "")
        for pole, count in counts.items()
    )
    if result.verdict not in ("steady", "drifted"):
        return text
    unit = " points" if len(counts) == 2 else "%"
    moved = "rose from zero" if drift is None else f"moved {drift:g}{unit}"
    if toward:
        return f"{moved} toward {toward} (tolerance {result.constraint.tolerance:g}{unit}): {text}"
    return f"{moved}: {text}"


def coverage(measured: Coverage) -> str:
    bases = {
        "recomputed": measured.recomputed,
        "by commands": measured.asserted,
        "attested": measured.attested,
    }
    apart = ", ".join(f"{count:,} {name}" for name, count in bases.items() if count)
    is_mixed = measured.asserted or measured.attested
    return (
        f"{measured.gated:,} of {counted(measured.active, 'active constraint')} gated, "
        f"{measured.with_evidence:,} gave evidence{f' ({apart})' if is_mixed else ''}, "
        f"{measured.proven:,} proven by an example; "
        f"{measured.examined_files:,} of {counted(measured.files, 'file')} examined"
    )


def caveats(run: Run) -> list[str]:
    """What a reader must know before trusting the summary."""
    if not run.ledger.decisions and not run.ledger.constraints:
        return ["No evidence: there is no ledger here. `adr init` starts one."]
    if not run.has_gate:
        return ["No evidence: no active constraint has a check or a measure."]
    if run.complete:
        return []
    if all(result.verdict in ("skipped", "inactive") for result in run.results):
        return ["This run is incomplete: the selection chose no constraint, so nothing was checked."]
    return [f"This run is incomplete: it was made with a selection, and {run.summary['skipped']:,} skipped."]
