"""Sentences that every format for people says in the same words. They are plain text, not yet escaped."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from adr_ledger.formats.text import counted, one_line
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.model.verdict import WITH_EVIDENCE

if TYPE_CHECKING:  # the edit hook uses this module, and has no run
    from adr_ledger.model.coverage import Coverage
    from adr_ledger.model.run import Result, Run


def summary(run: Run) -> str:
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in run.summary.items() if count)
    return counts or "no constraints"


def place(finding: Finding, prefix: str = "") -> str:
    path = "(the whole scope)" if finding.path == WHOLE_SCOPE else prefix + finding.path
    return ":".join(str(part) for part in (path, finding.line, finding.column) if part)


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


def gist(result: Result) -> str:
    """Why a constraint has its verdict, and what was examined."""
    if result.verdict == "violated":
        findings = result.live_findings
        return f"{counted(len(findings), 'finding')}, the first at {place(findings[0])}"
    details = [result.reason, reading(result), covered(result)]
    return "; ".join(filter(None, details + [examined(result)] * (not result.reason)))


def output_lines(result: Result) -> list[str]:
    """The end of a command's output, each line as a terminal would have left it."""
    output = result.outcome.output
    return [line.rpartition("\r")[2] for line in output.split("\n")] if output else []


def decision(run: Run, result: Result) -> str:
    record = run.ledger.decisions[result.constraint.decision]
    return f"{record.id} {one_line(record.title)}"


def notes(run: Run, *, in_full: bool = False) -> list[tuple[str, str]]:
    """What changes no verdict and is worth knowing, each with a label."""
    said = [("note", notice) for notice in run.notices]
    for result in run.results:
        name, outcome = result.constraint.id, result.outcome
        said += [("stale", f"{name}: {text}") for text in outcome.stale]
        said += [("note", f"{name}: {text}") for text in outcome.notes]
    # A file that could not be read is named once, however many constraints watch it.
    evidence = {id(result.outcome.evidence): result.outcome.evidence for result in run.results}.values()
    unread = {entry for each in evidence for entry in (each.unread if in_full else each.unreadable)}
    partial = {path for each in evidence for path in each.partial}
    said += [("unread", f"{entry.path} ({entry.cause})") for entry in sorted(unread)]
    return said + [("partial", f"{path} has a syntax error") for path in sorted(partial)]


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


def has_evidence(run: Run) -> bool:
    return any(result.verdict in WITH_EVIDENCE for result in run.results)


def caveats(run: Run) -> list[str]:
    """What a reader must know before trusting the summary."""
    if not run.ledger.decisions and not run.ledger.constraints:
        return ["No evidence: there is no ledger here. `adr init` starts one."]
    if not run.has_gate:
        return ["No evidence: no active constraint has a check or a measure."]
    if run.complete:
        return [] if has_evidence(run) or run.exit_status else ["No gate examined anything in this run."]
    if all(result.verdict in ("skipped", "inactive") for result in run.results):
        return ["This run is incomplete: the selection chose no constraint, so nothing was checked."]
    skipped = counted(run.summary["skipped"], "constraint") if run.summary["skipped"] else "nothing"
    return [f"This run is incomplete: it was made with a selection, which skipped {skipped}."]
