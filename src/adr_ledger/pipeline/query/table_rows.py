"""The ledger and the runs as rows, each in the order of its table's columns."""

import json
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from adr_ledger.formats.dates import days_until
from adr_ledger.model import globs
from adr_ledger.model.coverage import folder_of
from adr_ledger.model.ledger import Ledger
from adr_ledger.model.outcome import WHOLE_SCOPE
from adr_ledger.model.run import Run
from adr_ledger.model.tables import Value
from adr_ledger.model.verdict import WITH_EVIDENCE

if TYPE_CHECKING:
    from adr_ledger.pipeline.past.summaries import PastRun

Row = tuple[Value, ...]


def as_json(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


def decisions(ledger: Ledger) -> Iterator[Row]:
    return (
        (
            *(d.id, d.title, d.status, d.date, d.review_by),
            *map(as_json, (d.deciders, d.tags, d.supersedes, d.superseded_by, d.amends)),
            *(d.context, d.decision, d.consequences, d.document, d.path),
        )
        for d in ledger.decisions.values()
    )


def constraints(run: Run) -> Iterator[Row]:
    for result in run.results:
        c, reading, live = result.constraint, result.reading, len(result.live_findings)
        has_evidence = result.verdict in WITH_EVIDENCE
        yield (
            *(c.id, c.decision, c.kind, result.verdict, result.directive, result.reason, c.rule, c.fix),
            *(c.active, bool(c.gates), has_evidence, result.basis if has_evidence else None, result.proven),
            ",".join(dict.fromkeys(c.gate_types)) or None,
            *(result.outcome.evidence.files, live, len(result.outcome.findings) - live),
            *(as_json(reading.counts if reading else None), as_json(c.reference)),
            *((reading.drift, reading.toward) if reading else (None, None)),
            *map(as_json, (c.tags, c.stages, c.controls)),
            *(c.path, c.line),
        )


def findings(run: Run) -> Iterator[Row]:
    for result in run.results:
        name, decision = result.constraint.id, result.constraint.decision
        for f in result.outcome.findings:
            yield name, decision, f.path, f.line, f.column, f.message, bool(f.covered), f.covered or None


def files(run: Run, commits: Iterable[Sequence[str]]) -> Iterator[Row]:
    # Constraints with equal scopes share one mapping, which is walked once.
    mappings = [r.outcome.evidence.digests for r in run.results if r.verdict in WITH_EVIDENCE]
    sharers = Counter(map(id, mappings))
    gates = Counter[str]()
    for key, mapping in {id(mapping): mapping for mapping in mappings}.items():
        if sharers[key] == 1:
            gates.update(mapping.keys())
        else:
            gates.update(dict.fromkeys(mapping, sharers[key]))
    changes = Counter(path for commit in commits for path in commit)
    for path in run.paths:
        yield path, folder_of(path), posixpath.splitext(path)[1][1:].lower(), gates[path], changes[path]


def waivers(run: Run) -> Iterator[Row]:
    today = run.time[:10]
    for result in run.results:
        c = result.constraint
        waived = Counter(finding.path for finding in result.outcome.findings if finding.covered == "waiver")
        # A command's last result does not say which waiver covered which finding.
        is_known = result.verdict in WITH_EVIDENCE and not (result.claim and result.outcome.findings)
        for waiver in c.waivers:
            matches, days_left = globs.matcher(waiver.paths), days_until(waiver.expires, today)
            covered = sum(
                count
                for path, count in waived.items()
                if (
                    all(map(matches, result.outcome.evidence.digests))
                    if path == WHOLE_SCOPE
                    else matches(path)
                )
            )
            yield (
                *(c.id, c.decision, as_json(waiver.paths), waiver.reason, waiver.owner, waiver.expires),
                *(days_left, days_left < 0),
                0 if days_left < 0 else covered if is_known else None,
            )


def runs(past: Iterable["PastRun"]) -> Iterator[Row]:
    for r in past:
        yield r.id, r.project, r.time, r.commit, r.dirty, r.complete, r.directive, r.signer, r.tool, r.path


def verdicts(past: Iterable["PastRun"]) -> Iterator[Row]:
    for run in past:
        for v in run.verdicts:
            yield (
                *(run.id, run.project, run.time, v.constraint, v.decision, v.kind, v.verdict, v.directive),
                v.basis if v.verdict in WITH_EVIDENCE else None,
                *(v.proven, v.files, v.findings, as_json(v.counts), v.claim),
            )
