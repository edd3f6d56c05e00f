"""`size`: each file's length."""

from typing import Literal

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.checks.tightening import lower
from adr_ledger.model.ledger import Spec
from adr_ledger.model.outcome import Evidence, Finding, Outcome
from adr_ledger.repo.tree import MAX_FILE_BYTES, TOO_LARGE
from adr_ledger.source.scanner import Request


class SizeSpec(Spec):
    max_lines: int | None
    max_bytes: int | None
    count: Literal["lines", "bytes"] | None


class SizeCheckType(CheckType[SizeSpec]):
    semantics = 2
    is_additive = True
    tightens = {"max_lines": lower, "max_bytes": lower}

    def run(self, job: Job[SizeSpec], context: Context) -> Outcome:
        spec = job.spec
        evidence = _measurable_files(job, context)
        findings = []
        totals = {"lines": 0, "bytes": 0}
        for path in evidence.digests:
            size, lines = context.scanner.size(path)
            measured = [("lines", lines or 0, spec["max_lines"]), ("bytes", size, spec["max_bytes"])]
            for unit, length, limit in measured:
                totals[unit] += length
                if limit is not None and length > limit:
                    message = f"has {length:,} {unit}; the limit is {limit:,}"
                    findings.append(Finding(path, None, None, message, unit, extent=length))
        return Outcome(evidence, findings, measured=totals[spec["count"]] if spec["count"] else None)

    def plan(self, job: Job[SizeSpec]) -> list[Request]:
        return [(job.paths, ())]

    def per_file(self, spec: SizeSpec) -> bool:
        return True


def _measurable_files(job: Job[SizeSpec], context: Context) -> Evidence:
    """Return all the files in scope if bytes are measured, and otherwise the text files."""
    spec, scanner = job.spec, context.scanner
    if spec["max_bytes"] is None and spec["count"] != "bytes":
        return scanner.text_evidence(job.paths)
    evidence = scanner.byte_evidence(job.paths)
    if spec["max_lines"] is not None and (spec["max_bytes"] or 0) > MAX_FILE_BYTES:
        # Text this large has no line count, and this byte limit would not catch it.
        uncounted = [entry for entry in scanner.text_evidence(job.paths).unread if entry.cause == TOO_LARGE]
        return evidence._replace(unread=(*evidence.unread, *uncounted))
    return evidence


CHECK = SizeCheckType()
