"""`size`: each file's length."""

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.tree.base import MAX_FILE_BYTES, TOO_LARGE


def _run(job: Job, context: Context) -> Outcome:
    spec, scanner = job.spec, context.scanner
    takes_any_file = spec["max_bytes"] is not None or spec["count"] == "bytes"
    evidence = scanner.byte_evidence(job.paths) if takes_any_file else scanner.text_evidence(job.paths)
    findings, total = [], 0
    for path in evidence.digests:
        size, lines = scanner.size(path)
        total += size if spec["count"] == "bytes" else lines or 0
        for unit, length in (("lines", lines or 0), ("bytes", size)):
            if (limit := spec[f"max_{unit}"]) is not None and length > limit:
                findings.append(
                    Finding(path, None, None, f"has {length:,} {unit}; the limit is {limit:,}", unit)
                )
    if takes_any_file and spec["max_lines"] is not None and spec["max_bytes"] > MAX_FILE_BYTES:
        # Text this large has no line count, and this byte limit would not catch it.
        uncounted = [e for e in scanner.text_evidence(job.paths).unread if e.cause == TOO_LARGE]
        evidence = evidence._replace(unread=(*evidence.unread, *uncounted))
    return Outcome(evidence, findings, measured=total if spec["count"] else None)


CHECK = CheckType(_run, plan=lambda job: [(job.paths, ())], per_file=lambda spec: True)
