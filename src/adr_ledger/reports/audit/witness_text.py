"""One run or one claim, laid out to be read."""

import json
from collections.abc import Iterator
from typing import Any

from adr_ledger.formats.text import one_line
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.reports.audit import witness_phrases as phrases
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page


def render(run: StoredRun, constraint: str | None, *, colour: bool = False) -> str:
    page = Page(colour=colour, in_full=True)
    signer = f"{run.signer} (as the file says; `adr verify` checks it)" if run.signer else "nobody"
    facts = {"Run": run.id or "not recorded", "File": run.path, "About": phrases.occasion(run.observed)}
    facts |= {"Signed by": signer, "Made with": f"{run.observed['tool']}, {run.observed['mode']}"}
    if constraint is not None:
        _claim(page, run.claim_ids[constraint], run.claims[constraint])
        page.gap()
    _facts(page, facts)
    if constraint is None:
        _run(page, run)
    return page.text()


def _run(page: Page, run: StoredRun) -> None:
    record = run.record or {}
    facts = {"Verdicts": phrases.tally(run.claims.values()), "Directive": record.get("directive")}
    facts |= {
        "Selection": record.get("selection") and _inline(record["selection"]),
        "Base": record.get("base"),
    }
    _facts(page, facts)
    page.gap()
    for name, claim in run.claims.items():
        verdict = (DIRECTIVE_COLOURS[claim["directive"]], f"{claim['verdict']:<11}")
        page.add(
            ("dim", phrases.short(run.claim_ids[name])), "  ", verdict, f" {name}: {phrases.outcome(claim)}"
        )
    for change in record.get("changes", ()):
        state = " (loosens, recorded)" if change["recorded"] else " (loosens, not recorded)"
        page.add(
            f"Change to {change['constraint'] or 'the ledger'}: {change['detail']}{state * change['loosens']}"
        )


def _claim(page: Page, claim_id: str, claim: dict[str, Any]) -> None:
    facts = {
        "Claim": claim_id,
        "Constraint": f"{claim['constraint']} ({claim['kind']}, from {claim['decision']})",
        "Verdict": f"{claim['verdict']}: {phrases.outcome(claim)}; {claim['directive']}",
        "Basis": phrases.BASES[claim["basis"]] + "; proven by an example" * claim["proven"],
    }
    _facts(page, facts)
    for title, key in (("Declared", "declaration"), ("Examined", "scope"), ("Inputs", "inputs")):
        page.add(("bold", title))
        for line in _entries(claim[key]):
            page.add("  ", line)


def _facts(page: Page, facts: dict[str, Any]) -> None:
    for label, value in facts.items():
        if value:
            page.add(("bold", f"{label:<11}"), str(value))


def _entries(mapping: dict[str, Any]) -> Iterator[str]:
    return (f"{key}: {_inline(mapping[key])}" for key in sorted(mapping, key=lambda key: key != "rule"))


def _inline(value: Any) -> str:
    return one_line(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
