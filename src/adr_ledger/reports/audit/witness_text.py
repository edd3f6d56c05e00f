"""One run or one claim, laid out to be read."""

import json
from collections.abc import Mapping

from adr_ledger.formats.text import one_line
from adr_ledger.model.witnessed import Claim, StoredRun
from adr_ledger.reports.audit.witness_phrases import (
    BASIS_MEANINGS,
    describe_occasion,
    describe_verdict,
    short_id,
    tally_verdicts,
)
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page


def render_witness(run: StoredRun, constraint: str | None, *, colour: bool = False) -> str:
    """Return the text for one constraint's claim, or with no constraint for the whole run."""
    page = Page(colour=colour, in_full=True)
    if constraint is not None:
        _add_claim(page, run.claim_ids[constraint], run.claims[constraint])
        page.gap()
    signer = f"{run.signer} (as the file says; `adr verify` checks it)" if run.signer else "nobody"
    _add_field(page, "Run", run.id or "not recorded")
    _add_field(page, "File", run.path)
    _add_field(page, "About", describe_occasion(run.observed))
    _add_field(page, "Signed by", signer)
    _add_field(page, "Made with", f"{run.observed['tool']}, {run.observed['mode']}")
    if constraint is None:
        _add_run(page, run)
    return page.text()


def _add_run(page: Page, run: StoredRun) -> None:
    _add_field(page, "Verdicts", tally_verdicts(run.claims.values()))
    changes = []
    if run.record:
        changes = run.record.get("changes", [])
        _add_field(page, "Directive", run.record["directive"])
        if run.record["selection"]:
            _add_field(page, "Selection", _inline_json(run.record["selection"]))
        if run.base:
            _add_field(page, "Base", run.base)
    page.gap()
    for name, claim in run.claims.items():
        verdict = (DIRECTIVE_COLOURS[claim["directive"]], f"{claim['verdict']:<11}")
        page.add(("dim", short_id(run.claim_ids[name])), "  ", verdict, f" {name}: {describe_verdict(claim)}")
    for change in changes:
        line = f"Change to {change['constraint'] or 'the ledger'}: {change['detail']}"
        if change["loosens"]:
            line += " (loosens, recorded)" if change["recorded"] else " (loosens, not recorded)"
        page.add(line)


def _add_claim(page: Page, claim_id: str, claim: Claim) -> None:
    basis = BASIS_MEANINGS[claim["basis"]]
    if claim["proven"]:
        basis += "; proven by an example"
    _add_field(page, "Claim", claim_id)
    _add_field(page, "Constraint", f"{claim['constraint']} ({claim['kind']}, from {claim['decision']})")
    _add_field(page, "Verdict", f"{claim['verdict']}: {describe_verdict(claim)}; {claim['directive']}")
    _add_field(page, "Basis", basis)
    _add_section(page, "Declared", claim["declaration"])
    _add_section(page, "Examined", claim["scope"])
    _add_section(page, "Inputs", claim["inputs"])


def _add_field(page: Page, label: str, value: str) -> None:
    page.add(("bold", f"{label:<11}"), value)


def _add_section(page: Page, title: str, entries: Mapping[str, object]) -> None:
    """Add a line for each entry, with the rule first."""
    page.add(("bold", title))
    for key in sorted(entries, key=lambda key: key != "rule"):
        page.add("  ", f"{key}: {_inline_json(entries[key])}")


def _inline_json(value: object) -> str:
    if isinstance(value, str):
        return one_line(value)
    return json.dumps(value, ensure_ascii=False)
