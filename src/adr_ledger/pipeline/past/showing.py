"""`adr show` of a witness: by run id, claim id, the start of either, or the file's name."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from adr_ledger.formats.digests import address
from adr_ledger.model.errors import AdrError
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.pipeline.past.archiving import archived
from adr_ledger.pipeline.past.stored_runs import WitnessSource, intact_run, read_run, sources_of
from adr_ledger.reports.audit.witness_text import render_witness
from adr_ledger.system.folders import work_tree_top
from adr_ledger.witness import store

_MAX_IDS_LISTED = 10


def show_witness(root: str, wanted: str, format_name: str = "text", *, colour: bool = False) -> str | None:
    """Return the text for a run or a claim, or None if none matches. Raises AdrError if several do."""
    found = _find_witness(root, wanted)
    if found is None:
        return None
    run, constraint = found
    if format_name != "json":
        return render_witness(run, constraint, colour=colour)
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
    digits = wanted.strip().lower().removeprefix("blake3:")
    if not re.fullmatch(r"[0-9a-f]{4,64}", digits):
        return None
    prefix = f"blake3:{digits}"
    matches = _ids_starting_with(prefix, sources_of(map(os.path.relpath, store.project_files(root))))
    if not matches and work_tree_top(root):
        matches = _ids_starting_with(prefix, archived(root, store.ARCHIVE_BRANCH))
    if not matches:
        return None
    if len(matches) > 1:
        raise AdrError("\n  ".join([f"several ids start with {digits}:", *sorted(matches)[:_MAX_IDS_LISTED]]))
    found_id, source = matches.popitem()
    run = intact_run(source.read(), source.name)
    return run, next((name for name, claim_id in run.claim_ids.items() if claim_id == found_id), None)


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
