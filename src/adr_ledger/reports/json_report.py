"""The report that programs read."""

import json
from typing import Any

from adr_ledger.model.coverage import coverage_of
from adr_ledger.model.outcome import Finding
from adr_ledger.model.results import Comparison, Result, Run
from adr_ledger.reports import summary
from adr_ledger.reports.registry import View


def render(run: Run, view: View) -> str:
    return json.dumps(as_data(run)) + "\n"


def as_data(run: Run) -> dict[str, Any]:
    """Return the `adr.report/1` document."""
    return {
        "schema": "adr.report/1",
        "directive": run.directive,
        "exit_status": run.exit_status,
        "outcome": str(summary.headline_of(run)),
        "complete": run.complete,
        "summary": run.summary,
        "results": [_result_data(result) for result in run.results],
        "changes": [change._asdict() for change in summary.ledger_changes(run)],
        "base": run.comparison and _comparison_data(run.comparison),
        "witness": run.witness and run.witness._asdict(),
        "project": run.project,
        "time": run.time,
        "commit": run.commit,
        "dirty": run.dirty,
        "selection": run.selection,
        "coverage": coverage_of(run)._asdict(),
        "notices": run.notices,
    }


def _result_data(result: Result) -> dict[str, object]:
    constraint, outcome = result.constraint, result.outcome
    return {
        "constraint": constraint.id,
        "decision": constraint.decision,
        "kind": constraint.kind,
        "verdict": result.verdict,
        "directive": result.directive,
        "reason": result.reason,
        "proven": result.proven,
        "proof": {"proven": result.proof.proven_patterns, "unproven": result.proof.unproven},
        "claim": result.claim,
        "scope": {
            "files": outcome.evidence.files,
            "subjects": None if outcome.subjects is None else outcome.subjects.number,
            "unread": [{"path": entry.path, "cause": entry.cause} for entry in outcome.evidence.unread],
            "partial": outcome.evidence.partial,
        },
        "findings": [finding_data(finding) for finding in outcome.findings],
        "reading": result.reading and result.reading._asdict(),
        "rule": constraint.rule,
        "fix": constraint.fix,
        "basis": result.basis,
        "stale": [str(entry) for entry in outcome.stale],
        "notes": outcome.notes,
        "output": outcome.output or None,
    }


def _comparison_data(comparison: Comparison) -> dict[str, object]:
    return {
        "ref": comparison.ref,
        "commit": comparison.base,
        "coverage": {
            "decisions": comparison.decisions,
            "enforced_decisions": comparison.enforced_decisions,
            "active": comparison.active,
            "gated": comparison.gated,
        },
        "touched_decisions": list(comparison.touched_decisions),
        "results": [
            {
                "constraint": name,
                "verdict": moved.verdict,
                "counts": moved.counts,
                "new": [finding_data(finding) for finding in moved.new],
                "fixed": [finding_data(finding) for finding in moved.fixed],
            }
            for name, moved in comparison.movements.items()
        ],
    }


def finding_data(finding: Finding) -> dict[str, object]:
    """Return a finding as every JSON output shows it."""
    return {
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "message": finding.message,
        "waived": bool(finding.covered),
        "covered_by": finding.covered or None,
    }
