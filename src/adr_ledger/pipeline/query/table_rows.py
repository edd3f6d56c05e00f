"""The rows of the SQL tables. Each row is in the order of its table's columns in TABLES."""

import json
import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from adr_ledger.formats.dates import days_until
from adr_ledger.model import globs
from adr_ledger.model.coverage import folder_of
from adr_ledger.model.ledger import Ledger, Waiver
from adr_ledger.model.outcome import WHOLE_SCOPE
from adr_ledger.model.run import Result, Run
from adr_ledger.model.tables import TABLES
from adr_ledger.model.verdict import WITH_EVIDENCE
from adr_ledger.system.database import Rows

if TYPE_CHECKING:
    from adr_ledger.pipeline.past.summaries import PastRun


def _json_cell(value: object) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


def decision_rows(ledger: Ledger) -> Rows:
    """Yield the rows of `decisions`, whose columns are named after the fields of a Decision."""
    columns = TABLES["decisions"].columns
    for decision in ledger.decisions.values():
        fields = decision._asdict()
        yield [_json_cell(fields[name]) if kind == "json" else fields[name] for name, kind, _ in columns]


def constraint_rows(run: Run) -> Rows:
    for result in run.results:
        constraint, reading = result.constraint, result.reading
        has_evidence = result.verdict in WITH_EVIDENCE
        live = len(result.live_findings)
        counts = drift = toward = None
        if reading:
            counts, drift, toward = reading.counts, reading.drift, reading.toward
        yield (
            constraint.id,
            constraint.decision,
            constraint.kind,
            result.verdict,
            result.directive,
            result.reason,
            constraint.rule,
            constraint.fix,
            constraint.active,
            bool(constraint.gates),
            has_evidence,
            result.basis if has_evidence else None,
            result.proven,
            ",".join(dict.fromkeys(constraint.gate_types)) or None,
            result.outcome.evidence.files,
            live,
            len(result.outcome.findings) - live,
            _json_cell(counts),
            _json_cell(constraint.reference),
            drift,
            toward,
            _json_cell(constraint.tags),
            _json_cell(constraint.stages),
            _json_cell(constraint.controls),
            constraint.path,
            constraint.line,
        )


def finding_rows(run: Run) -> Rows:
    for result in run.results:
        name, decision = result.constraint.id, result.constraint.decision
        for f in result.outcome.findings:
            yield name, decision, f.path, f.line, f.column, f.message, bool(f.covered), f.covered or None


def file_rows(run: Run, commits: Iterable[Sequence[str]]) -> Rows:
    # Constraints with equal scopes share one mapping, which is walked once.
    mappings = [r.outcome.evidence.digests for r in run.results if r.verdict in WITH_EVIDENCE]
    uses = Counter(map(id, mappings))
    examined_by = Counter[str]()
    for key, mapping in {id(mapping): mapping for mapping in mappings}.items():
        if uses[key] == 1:
            examined_by.update(mapping.keys())  # Counter counts keys in C, but adds counts in Python
        else:
            examined_by.update(dict.fromkeys(mapping, uses[key]))
    changes = Counter(path for commit in commits for path in commit)
    for path in run.paths:
        extension = posixpath.splitext(path)[1][1:].lower()
        yield path, folder_of(path), extension, examined_by[path], changes[path]


def waiver_rows(run: Run) -> Rows:
    for result in run.results:
        name, decision = result.constraint.id, result.constraint.decision
        waived = Counter(finding.path for finding in result.outcome.findings if finding.covered == "waiver")
        for waiver in result.constraint.waivers:
            days_left = days_until(waiver.expires, run.time[:10])
            expired = days_left < 0
            count = 0 if expired else _count_waived(result, waiver, waived)
            paths = _json_cell(waiver.paths)
            yield (
                name,
                decision,
                paths,
                waiver.reason,
                waiver.owner,
                waiver.expires,
                days_left,
                expired,
                count,
            )


def _count_waived(result: Result, waiver: Waiver, waived: Counter[str]) -> int | None:
    """Return how many of the `waived` findings, counted by path, this waiver covers; None if unknown."""
    # A command's last result does not say which waiver covered which finding.
    if result.verdict not in WITH_EVIDENCE or (result.claim and result.outcome.findings):
        return None
    matches = globs.matcher(waiver.paths)
    count = sum(waived[path] for path in waived if path != WHOLE_SCOPE and matches(path))
    if WHOLE_SCOPE in waived and all(map(matches, result.outcome.evidence.digests)):
        count += waived[WHOLE_SCOPE]
    return count


def run_rows(past: Iterable["PastRun"]) -> Rows:
    for r in past:
        yield r.id, r.project, r.time, r.commit, r.dirty, r.complete, r.directive, r.signer, r.tool, r.path


def verdict_rows(past: Iterable["PastRun"]) -> Rows:
    for run in past:
        for v in run.verdicts:
            basis = v.basis if v.verdict in WITH_EVIDENCE else None
            judgement = (v.constraint, v.decision, v.kind, v.verdict, v.directive, basis, v.proven)
            yield (
                run.id,
                run.project,
                run.time,
                *judgement,
                v.files,
                v.findings,
                _json_cell(v.counts),
                v.claim,
            )
