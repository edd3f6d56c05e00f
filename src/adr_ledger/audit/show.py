"""`adr show` of a witness: by run id, claim id, the start of either, or the file's name."""

import json
import os
from collections.abc import Mapping

from adr_ledger.audit.stored_runs import intact_run, read_run, source_with_id
from adr_ledger.audit.verify_report import (
    BASIS_MEANINGS,
    describe_occasion,
    describe_verdict,
    short_id,
    tally_verdicts,
)
from adr_ledger.formats.text import one_line
from adr_ledger.model.witness import Claim, StoredRun
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page
from adr_ledger.witness import store


def show_witness(root: str, wanted: str, format_name: str = "text", *, colour: bool = False) -> str | None:
    """Return the text for a run or a claim, or None if none matches. Raises AdrError if several do."""
    found = _find_witness(root, wanted)
    if found is None:
        return None
    run, constraint = found
    if format_name != "json":
        return _render_witness(run, constraint, colour=colour)
    if constraint is None:
        names, record = list(run.claims), run.record
    else:
        names, record = [constraint], None
    claims = [{"id": run.claim_ids[name], "claim": run.claims[name]} for name in names]
    body = {"run": run.id, "path": run.path, "observed": run.observed, "record": record, "claims": claims}
    return json.dumps(body, indent=2) + "\n"


def _find_witness(root: str, wanted: str) -> tuple[StoredRun, str | None] | None:
    """Return the run that is wanted and, if one claim is meant, that claim's constraint."""
    if wanted.endswith((store.SUFFIX, store.SLICE_NAME)) and os.path.isfile(wanted):
        run = read_run(wanted)
        if run.id is None and len(run.claims) == 1:
            return run, next(iter(run.claims))
        return run, None
    found = source_with_id(root, wanted)
    if found is None:
        return None
    found_id, source = found
    run = intact_run(source.read(), source.name)
    return run, next((name for name, claim_id in run.claim_ids.items() if claim_id == found_id), None)


def _render_witness(run: StoredRun, constraint: str | None, *, colour: bool) -> str:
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
        claim_id = ("dim", short_id(run.claim_ids[name]))
        page.add(claim_id, "  ", verdict, f" {name}: {describe_verdict(claim)}")
    for change in changes:
        line = f"Change to {change['constraint'] or 'the ledger'}: {change['detail']}"
        if change["loosens"]:
            line += " (loosens, recorded)" if change["recorded"] else " (loosens, not recorded)"
        page.add(line)


def _add_claim(page: Page, claim_id: str, claim: Claim) -> None:
    basis = BASIS_MEANINGS[claim["basis"]]
    if claim["proven"]:
        basis += "; proven by an example"
    elif "proof" in claim:
        basis += "; {proven} of {patterns} patterns proven by an example".format(**claim["proof"])
    _add_field(page, "Claim", claim_id)
    _add_field(page, "Constraint", f"{claim['constraint']} ({claim['kind']}, from {claim['decision']})")
    _add_field(page, "Verdict", f"{claim['verdict']}: {describe_verdict(claim)}; {claim['directive']}")
    _add_field(page, "Basis", basis)
    sections: dict[str, Mapping[str, object]] = {
        "Declared": claim["declaration"],
        "Examined": claim["scope"],
        "Inputs": claim["inputs"],
    }
    for title, entries in sections.items():
        page.add(("bold", title))
        for key, value in sorted(entries.items(), key=lambda entry: entry[0] != "rule"):  # the rule first
            page.add("  ", f"{key}: {_inline_json(value)}")


def _add_field(page: Page, label: str, value: str) -> None:
    page.add(("bold", f"{label:<11}"), value)


def _inline_json(value: object) -> str:
    if isinstance(value, str):
        return one_line(value)
    return json.dumps(value, ensure_ascii=False)
