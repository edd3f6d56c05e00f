"""GitLab's Code Quality report."""

import json

from adr_ledger.formats.text import clipped, printable, well_formed
from adr_ledger.model.run import Run
from adr_ledger.reports.diagnostics import diagnostics_of, fingerprints
from adr_ledger.reports.view import View

_SEVERITIES = {"error": "blocker", "warning": "minor", "note": "info"}
_MAX_RULE_CHARACTERS = 200  # it is repeated for each finding


def render(run: Run, view: View) -> str:
    diagnostics = diagnostics_of(run, view)
    issues = [
        {
            "description": printable(
                f"{each.topic.id} ({each.label}): {each.message}"
                + f" — {clipped(each.topic.rule, _MAX_RULE_CHARACTERS)}" * bool(each.topic.decision)
            ),
            "check_name": each.topic.id,
            "fingerprint": fingerprint,
            "severity": _SEVERITIES[each.level],
            "location": {"path": well_formed(each.path), "lines": {"begin": each.line}},
        }
        for each, fingerprint in zip(diagnostics, fingerprints(diagnostics), strict=True)
    ]
    return json.dumps(issues) + "\n"
