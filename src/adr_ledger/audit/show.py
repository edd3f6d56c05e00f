"""`adr show` of a witness: by run id, claim id, the start of either, or the file's name."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from adr_ledger.audit import report
from adr_ledger.audit.stored_runs import WitnessSource, archived, intact_run, read_run, sources_of
from adr_ledger.formats.digests import address
from adr_ledger.formats.text import one_line
from adr_ledger.model.errors import AdrError
from adr_ledger.model.witness import Claim, StoredRun
from adr_ledger.repo.folders import work_tree_top
from adr_ledger.reports.style import DIRECTIVE_COLOURS, Page
from adr_ledger.witness import store

_MAX_IDS_LISTED = 10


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


def source_with_id(
    root: str, wanted: str, branch: str = store.ARCHIVE_BRANCH
) -> tuple[str, WitnessSource] | None:
    """Return the id that starts as given, and a run that has it. Raises AdrError if several ids do."""
    digits = wanted.strip().lower().removeprefix("blake3:")
    if not re.fullmatch(r"[0-9a-f]{4,64}", digits):
        return None
    prefix = f"blake3:{digits}"
    matches = _ids_starting_with(prefix, sources_of(map(os.path.relpath, store.project_files(root))))
    if not matches and work_tree_top(root):
        matches = _ids_starting_with(prefix, archived(root, branch))
    if len(matches) > 1:
        raise AdrError("\n  ".join([f"several ids start with {digits}:", *sorted(matches)[:_MAX_IDS_LISTED]]))
    return matches.popitem() if matches else None


def _ids_starting_with(prefix: str, sources: Iterable[WitnessSource]) -> dict[str, WitnessSource]:
    """Return the matching ids of runs and claims, each with the first source that holds it."""
    matches: dict[str, WitnessSource] = {}
    for source in sources:
        with suppress(OSError):
            payload = store.last_payload(source.read())
            run_id = store.id_in_name(source.name) or address(payload)
            claim_ids = re.findall(rb'"claim":"(blake3:[0-9a-f]{64})"', payload)
            for found in (run_id, *map(bytes.decode, claim_ids)):
                if found.startswith(prefix):
                    matches.setdefault(found, source)
    return matches


def _render_witness(run: StoredRun, constraint: str | None, *, colour: bool = False) -> str:
    """Return the text for one constraint's claim, or with no constraint for the whole run."""
    page = Page(colour=colour, in_full=True)
    if constraint is not None:
        _add_claim(page, run.claim_ids[constraint], run.claims[constraint])
        page.gap()
    signer = f"{run.signer} (as the file says; `adr verify` checks it)" if run.signer else "nobody"
    _add_field(page, "Run", run.id or "not recorded")
    _add_field(page, "File", run.path)
    _add_field(page, "About", report.describe_occasion(run.observed))
    _add_field(page, "Signed by", signer)
    _add_field(page, "Made with", f"{run.observed['tool']}, {run.observed['mode']}")
    if constraint is None:
        _add_run(page, run)
    return page.text()


def _add_run(page: Page, run: StoredRun) -> None:
    _add_field(page, "Verdicts", report.tally_verdicts(run.claims.values()))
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
        claim_id = ("dim", report.short_id(run.claim_ids[name]))
        page.add(claim_id, "  ", verdict, f" {name}: {report.describe_verdict(claim)}")
    for change in changes:
        line = f"Change to {change['constraint'] or 'the ledger'}: {change['detail']}"
        if change["loosens"]:
            line += " (loosens, recorded)" if change["recorded"] else " (loosens, not recorded)"
        page.add(line)


def _add_claim(page: Page, claim_id: str, claim: Claim) -> None:
    basis = report.BASIS_MEANINGS[claim["basis"]]
    if claim["proven"]:
        basis += "; proven by an example"
    elif "proof" in claim:
        basis += "; {proven} of {patterns} patterns proven by an example".format(**claim["proof"])
    _add_field(page, "Claim", claim_id)
    _add_field(page, "Constraint", f"{claim['constraint']} ({claim['kind']}, from {claim['decision']})")
    _add_field(page, "Verdict", f"{claim['verdict']}: {report.describe_verdict(claim)}; {claim['directive']}")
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
