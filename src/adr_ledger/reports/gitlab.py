"""GitLab's Code Quality report."""

import json

from adr_ledger.formats.text import clipped, printable, well_formed
from adr_ledger.model.results import Run
from adr_ledger.reports.diagnostics import DiagnosticLevel, diagnostics_of, fingerprints
from adr_ledger.reports.registry import View

_SEVERITIES: dict[DiagnosticLevel, str] = {"error": "blocker", "warning": "minor", "note": "info"}
_MAX_RULE_CHARACTERS = 200  # it is repeated for each finding


def render(run: Run, view: View) -> str:
    diagnostics = diagnostics_of(run, view)
    issues = []
    for each, fingerprint in zip(diagnostics, fingerprints(diagnostics), strict=True):
        description = f"{each.topic.id} ({each.label}): {each.message}"
        if each.topic.decision:
            description += f" — {clipped(each.topic.rule, _MAX_RULE_CHARACTERS)}"
        issue = {
            "description": printable(description),
            "check_name": each.topic.id,
            "fingerprint": fingerprint,
            "severity": _SEVERITIES[each.level],
            "location": {"path": well_formed(each.path), "lines": {"begin": each.line}},
        }
        issues.append(issue)
    return json.dumps(issues) + "\n"
