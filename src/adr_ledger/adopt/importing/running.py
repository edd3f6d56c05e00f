"""One `adr import`: from the paths that were typed to a ledger that validates."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.adopt import changing
from adr_ledger.adopt.importing import locating
from adr_ledger.adopt.importing.choosing import records_under
from adr_ledger.adopt.importing.constraints import import_contracts
from adr_ledger.adopt.importing.decisions import import_records
from adr_ledger.adopt.importing.merging import Merge
from adr_ledger.adopt.superseding import lapsed
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import is_under, nfc
from adr_ledger.pipeline.project import Project
from adr_ledger.system.shared_edits import write_all


class Imported(NamedTuple):
    records: int
    contracts: int
    added: list[str]
    updated: dict[str, list[str]]
    remarks: dict[str, list[str]]
    lapsed: list[str]  # constraints that were enforced and no longer are, each with the reason


def run_import(
    project: Project, typed: Sequence[str], *, status: str | None, decision: str | None, write: bool
) -> Imported:
    tree, before = project.tree, project.ledger
    places = [_place(project, path) for path in typed] or [
        *locating.record_folders(tree),
        *locating.contract_files(tree)[:1],  # import-linter reads only the first
    ]
    configs = [place for place in dict.fromkeys(places) if place in tree and not locating.is_prose(place)]
    if "" in places and not configs:
        configs = locating.contract_files(tree)[:1]
    merge = Merge(project)
    records = records_under(merge, [place for place in places if place not in configs])
    if not records and not configs:
        where = (
            f"in {', '.join(typed)}" if typed else "here; give their folder, as in `adr import docs/design`"
        )
        passed_over = (f"passed over {line}" for line in merge.remarks["Passed over"])
        raise AdrError("\n  ".join([f"found no decision records or contracts {where}", *passed_over]))
    if records:
        import_records(merge, records, status)
    source = changing.decision_named(before, decision).id if decision is not None else None
    contracts = import_contracts(merge, configs, source) if configs else 0
    edits = merge.edits()
    after = changing.after(project, edits).ledger
    if write:
        write_all(project.root, edits)
    for name, now in after.decisions.items():
        was_so = name in before.decisions and before.decisions[name].superseded_by
        if now.superseded_by and now.stated_status != "superseded" and not was_so:
            said = f"{name} says {now.stated_status}; {', '.join(now.superseded_by)} supersedes it"
            merge.remark("Superseded on the word of the newer record alone", said)
    for name, constraint in after.constraints.items():
        owner = after.decisions[constraint.decision]
        if name not in before.constraints and not constraint.active:
            merge.remark(f"Not enforced, as {owner.id} is {owner.status}", name)
        elif constraint.active and name in before.constraints and not before.constraints[name].active:
            merge.remark("Now enforced", name)
    owners = {name: after.decisions[after.constraints[name].decision] for name in lapsed(before, after)}
    reasons = [f"{name}: {owner.id} is now {owner.status}" for name, owner in owners.items()]
    return Imported(len(records), contracts, merge.added, merge.updated, merge.remarks, reasons)


def _place(project: Project, typed: str) -> str:
    """From the root, as a decision's `document` is; "" for the root itself."""
    full = next(filter(os.path.exists, (typed, os.path.join(project.root, typed))), None)
    if full is None:
        raise AdrError(f"there is no file or folder `{typed}`")
    place = nfc(os.path.relpath(os.path.realpath(full), project.root).replace(os.sep, "/"))
    if is_under(place, ".."):
        raise AdrError(f"`{typed}` is outside the project; records stay where they are, so copy it in first")
    place = "" if place == "." else place
    is_listed = any(is_under(nfc(path), place) for path in project.tree.paths)
    if not is_listed and (os.path.isfile(full) or os.listdir(full)):
        raise AdrError(
            f"`{typed}` has none of the project's files: git ignores it, or it is another repository"
        )
    return place
