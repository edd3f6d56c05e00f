"""Sentences that every format for people says in the same words. They are plain text, not yet escaped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from adr_ledger.formats.text import abridged, counted, one_line
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding, Proof
from adr_ledger.model.verdict import NOT_RUN, WITH_EVIDENCE

if TYPE_CHECKING:  # the edit hook uses this module, and has no run
    from adr_ledger.model.coverage import Coverage
    from adr_ledger.model.results import Result, Run


def summary(run: Run) -> str:
    """Return how many constraints have each verdict."""
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in run.summary.items() if count)
    return counts or "no constraints"


def place(finding: Finding, prefix: str = "") -> str:
    """Return where a finding is, as `path:line:column`."""
    path = "(the whole scope)" if finding.path == WHOLE_SCOPE else prefix + finding.path
    return ":".join(str(part) for part in (path, finding.line, finding.column) if part)


def examined(result: Result) -> str:
    """Return how many subjects and files the gate examined, and what limits or strengthens that evidence."""
    evidence = result.outcome.evidence
    names_only = evidence.files and not evidence.digests
    parts = [counted(evidence.files, "file name" if names_only else "file")]
    if subjects := result.outcome.subjects:
        parts = [f"{counted(subjects.number, subjects.noun, subjects.plural)} in {parts[0]}"]
    causes = Counter(entry.cause for entry in evidence.unread)
    if causes:
        parts.append(f"{causes.total():,} unread ({', '.join(causes)})")
    if evidence.partial:
        parts.append(f"{len(evidence.partial):,} only partly parsed")
    if result.basis == "asserted":
        parts.append("by a command")
    elif result.basis == "attested":
        parts.append("attested by a reviewer")
    if result.proven:
        parts.append("proven")
    elif result.proof.fired:
        parts.append(_partly_proven(result.proof))
    return ", ".join(parts)


def _partly_proven(proof: Proof) -> str:
    """Return how many forbidden patterns have fired on a bad example, and the first that has not."""
    missing = abridged([f"`{one_line(pattern)}`" for pattern in proof.unproven], 1)
    return f"{len(proof.proven_patterns):,} of {len(proof.patterns):,} proven (no bad example for {missing})"


def covered(result: Result) -> str:
    """Return how many findings the baseline and the waivers cover, or "" if they cover none."""
    counts = Counter(finding.covered for finding in result.outcome.findings)
    parts = []
    if counts["baseline"]:
        parts.append(f"{counted(counts['baseline'], 'finding')} in the baseline")
    if counts["waiver"]:
        ends = min(waiver.expires for waiver in result.waivers)
        until = f"until {ends}" if len(result.waivers) == 1 else f"(the first waiver ends on {ends})"
        parts.append(f"{counted(counts['waiver'], 'finding')} waived {until}")
    return ", ".join(parts)


def pole_counts(counts: Mapping[str, int]) -> str:
    """Return a tension's counts, as in `orm 12, sql 3`."""
    return ", ".join(f"{pole} {count:,}" for pole, count in counts.items())


def reading(result: Result) -> str:
    """Return a tension's counts and how far they moved, or "" if it has none."""
    if not result.reading:
        return ""
    counts, reference, drift, toward = result.reading
    if reference:
        text = ", ".join(
            f"{pole} {count:,} (reference {reference[pole]:,})" for pole, count in counts.items()
        )
    else:
        text = pole_counts(counts)
    if not result.has_verdict("steady", "drifted"):
        return text
    unit = " points" if len(counts) == 2 else "%"
    moved = "rose from zero" if drift is None else f"moved {drift:g}{unit}"
    if toward:
        return f"{moved} toward {toward} (tolerance {result.constraint.tolerance:g}{unit}): {text}"
    return f"{moved}: {text}"


def explanation(result: Result) -> str:
    """Return why a constraint has its verdict, and what was examined."""
    if result.verdict == "violated":
        findings = result.live_findings
        return f"{counted(len(findings), 'finding')}, the first at {place(findings[0])}"
    details = [result.reason, reading(result), covered(result)]
    if not result.reason:
        details.append(examined(result))
    return "; ".join(filter(None, details))


def output_lines(result: Result) -> list[str]:
    """Return the end of a command's output, each line as a terminal would have left it."""
    output = result.outcome.output
    return [line.rpartition("\r")[2] for line in output.split("\n")] if output else []


def decision(run: Run, result: Result) -> str:
    """Return the id and the title of the decision that a constraint comes from."""
    record = run.ledger.decisions[result.constraint.decision]
    return f"{record.id} {one_line(record.title)}"


def notes(run: Run, *, in_full: bool = False) -> list[tuple[str, str]]:
    """Return what is worth knowing but changes no verdict, as pairs of a label and a text."""
    entries = [("note", notice) for notice in run.notices]
    for result in run.results:
        name, outcome = result.constraint.id, result.outcome
        entries += [("stale", f"{name}: {entry}") for entry in outcome.stale]
        entries += [("note", f"{name}: {text}") for text in outcome.notes]
    # A file that could not be read is named once, however many constraints watch it.
    evidence = {id(result.outcome.evidence): result.outcome.evidence for result in run.results}.values()
    unread = {entry for each in evidence for entry in (each.unread if in_full else each.unreadable)}
    partial = {path for each in evidence for path in each.partial}
    entries += [("unread", f"{entry.path} ({entry.cause})") for entry in sorted(unread)]
    return entries + [("partial", f"{path} has a syntax error") for path in sorted(partial)]


def enforced(measured: Coverage) -> str:
    """Return how many of the accepted decisions are enforced."""
    return f"{measured.enforced_decisions:,} of {counted(measured.decisions, 'decision')} enforced"


def targeted(measured: Coverage) -> str:
    """Return how many of the source files a targeted constraint examined."""
    sources = counted(measured.source_files, "source file")
    return f"{measured.targeted_files:,} of {sources} under a targeted rule"


def coverage(measured: Coverage) -> str:
    """Return the coverage in one sentence."""
    return "; ".join(coverage_parts(measured))


def coverage_parts(measured: Coverage) -> tuple[str, str, str]:
    """Return the coverage of the decisions, of the constraints and of the files."""
    bases = {
        "recomputed": measured.recomputed,
        "by commands": measured.asserted,
        "attested": measured.attested,
    }
    evidence = f"{measured.with_evidence:,} gave evidence"
    if measured.asserted or measured.attested:
        breakdown = ", ".join(f"{count:,} {name}" for name, count in bases.items() if count)
        evidence += f" ({breakdown})"
    return (
        enforced(measured),
        f"{measured.gated:,} of {counted(measured.active, 'active constraint')} gated, {evidence}, "
        f"{measured.proven:,} proven by an example",
        f"{measured.examined_files:,} of {counted(measured.files, 'file')} examined, {targeted(measured)}",
    )


def has_evidence(run: Run) -> bool:
    """Return whether any gate ran and examined something."""
    return any(result.verdict in WITH_EVIDENCE for result in run.results)


def caveats(run: Run) -> list[str]:
    """Return what a reader must know before trusting the summary."""
    if not run.ledger.decisions and not run.ledger.constraints:
        return ["There is no ledger here. `adr init` starts one."]
    if not run.has_gate:
        return ["Nothing was checked: no active constraint has a check or a measure."]
    if run.complete:
        if has_evidence(run) or run.exit_status:
            return []
        return ["No gate examined anything in this run."]
    if all(result.verdict in NOT_RUN for result in run.results):
        return ["This run is incomplete: the selection chose no constraint, so nothing was checked."]
    skipped = counted(run.summary["skipped"], "constraint") if run.summary["skipped"] else "nothing"
    return [f"This run is incomplete: it was made with a selection, which skipped {skipped}."]
