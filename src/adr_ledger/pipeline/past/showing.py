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
from adr_ledger.pipeline.past.stored_runs import (
    WitnessSource,
    intact_run,
    project_files,
    read_run,
    sources_of,
)
from adr_ledger.reports.audit import witness_text
from adr_ledger.system.folders import work_tree_top
from adr_ledger.witness import store

_MAX_LISTED = 10


def show_witness(root: str, wanted: str, format_name: str = "text", *, colour: bool = False) -> str | None:
    """What to print, or None if no witness matches. It needs no ledger. Raises AdrError if several match."""
    if (found := _find(root, wanted)) is None:
        return None
    run, constraint = found
    if format_name != "json":
        return witness_text.render(run, constraint, colour=colour)
    names = list(run.claims) if constraint is None else [constraint]
    body = {
        "run": run.id,
        "path": run.path,
        "observed": run.observed,
        "record": run.record if constraint is None else None,
    }
    return (
        json.dumps(
            body | {"claims": [{"id": run.claim_ids[n], "claim": run.claims[n]} for n in names]}, indent=2
        )
        + "\n"
    )


def _find(root: str, wanted: str) -> tuple[StoredRun, str | None] | None:
    if wanted.endswith((store.SUFFIX, store.SLICE_NAME)) and os.path.isfile(wanted):
        run = read_run(wanted)
        return run, next(iter(run.claims)) if run.id is None and len(run.claims) == 1 else None
    if not (given := re.fullmatch(r"(?:blake3:)?([0-9a-f]{4,64})", wanted.strip().lower())):
        return None
    prefix = f"blake3:{given[1]}"
    matches = _matches(sources_of(map(os.path.relpath, project_files(root))), prefix)
    if not matches and work_tree_top(root):
        matches = _matches(archived(root, store.ARCHIVE_BRANCH), prefix)
    if len(matches) > 1:
        raise AdrError("\n  ".join([f"several ids start with {given[1]}:", *sorted(matches)[:_MAX_LISTED]]))
    for found, source in matches.items():
        run = intact_run(source.read(), source.name)
        return run, next((name for name, claim_id in run.claim_ids.items() if claim_id == found), None)
    return None


def _matches(sources: Iterable[WitnessSource], prefix: str) -> dict[str, WitnessSource]:
    """By id, each with the first source that holds it."""
    matches: dict[str, WitnessSource] = {}
    for source in sources:
        with suppress(OSError):
            payload = store.last_payload(source.read())
            listed = re.findall(rb'"claim":"(blake3:[0-9a-f]{64})"', payload)
            for found in (store.id_in_name(source.name) or address(payload), *map(bytes.decode, listed)):
                if found.startswith(prefix):
                    matches.setdefault(found, source)
    return matches
