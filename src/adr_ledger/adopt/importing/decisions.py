"""Importing decision records as the ledger's decisions."""

import posixpath
from contextlib import suppress

from adr_ledger.adopt.importing.choosing import NotARecord, load_record
from adr_ledger.adopt.importing.links import RecordIndex, RecordLink
from adr_ledger.adopt.importing.locating import record_name
from adr_ledger.adopt.importing.merging import LINK_KEYS, EntryValues, Merge, take_free_id
from adr_ledger.adopt.importing.records import Record
from adr_ledger.adopt.naming import file_stem, slug
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Decision

# The ids that a decision lists, by its own id and by `supersedes` or `amends`.
LinkedIds = dict[tuple[str, str], list[str]]


def import_records(merge: Merge, records: list[Record], default_status: str | None) -> None:
    """Add or update a decision for each record, with the links between them."""
    known = _decisions_by_record(merge, records)
    ids = _new_ids(merge, records, known) | {path: decision.id for path, decision in known.items()}
    importing = {record.path for record in records}
    # A link can be stated at either of its ends, so the records of earlier imports are read too.
    all_records = list(records)
    for path in known:
        if path not in importing and path in merge.last_import:
            with suppress(NotARecord):
                all_records.append(load_record(merge.project.tree, path))
    links, superseded = _find_links(merge, all_records, importing)
    linked = _merge_links(merge, all_records, known, ids, links)

    for record in records:
        decision = known.get(record.path)
        last = merge.last_import[record.path] if decision else {}
        if record.path in superseded and record.status != "rejected":
            status = "superseded"
        else:
            status = record.status or _assume_status(merge, record, decision, last, default_status)
        wanted: EntryValues = {"title": record.title, "status": status, "date": record.date}
        if record.date_text and not record.date and not (decision and decision.date):
            merge.remark("Date not clear, so left out", f"{record.path}: {record.date_text}")
        if decision:
            merge.update(decision, decision._asdict() | {"status": decision.stated_status}, last, wanted)
        else:
            name = ids[record.path]
            stem = file_stem(name)
            if name == record.id and record.number:
                stem += f"-{slug(record.title)}".rstrip("-")
            own_links = {key: linked[name, key] for key in LINK_KEYS}
            merge.add("decision", stem, {"id": name, **wanted, **own_links, "document": record.path})
        merge.last_import[record.path] |= wanted

    for decision in known.values():
        for key in LINK_KEYS:
            others = linked[decision.id, key]
            if others != list(getattr(decision, key)):
                merge.set(decision, key, others, f"{key} {', '.join(others) or 'nothing'}")


def _decisions_by_record(merge: Merge, records: list[Record]) -> dict[str, Decision]:
    """Return the existing decisions by the path of their record, following records that were moved.

    A decision is found by its `document`, so users are free to change its id.
    """
    decisions = merge.project.ledger.decisions.values()
    paths = set(map(nfc, merge.project.tree.paths))
    known = {d.document: d for d in reversed(decisions) if d.document and d.document in paths}
    orphans = [decision for decision in decisions if decision.document not in paths]

    def same_file_name(decision: Decision, record: Record) -> bool:
        return decision.document is not None and record_name(decision.document) == record_name(record.path)

    def same_title(decision: Decision, record: Record) -> bool:
        if not decision.document and decision.id != record.id:
            return False
        title = merge.last_import.get(decision.document or "", {}).get("title", decision.title)
        return str(title).casefold() == record.title.casefold()

    def same_id_folder_and_date(decision: Decision, record: Record) -> bool:
        if not decision.document or posixpath.dirname(decision.document) != posixpath.dirname(record.path):
            return False
        return decision.id == record.id and decision.date == record.date

    for is_same in (same_file_name, same_title, same_id_folder_and_date):
        for decision in list(orphans):
            found = [record for record in records if record.path not in known and is_same(decision, record)]
            if len(found) == 1:
                _move_document(merge, decision, found[0].path)
                known[found[0].path] = decision
                orphans.remove(decision)
    for decision in orphans:
        if decision.document:
            merge.remark("Record gone; the decision is kept", f"{decision.id}: {decision.document}")
    return known


def _move_document(merge: Merge, decision: Decision, path: str) -> None:
    """Point a decision, and what is remembered of the last import, at its record's new path."""
    merge.set(decision, "document", path, f"document is now {path}")
    merge.last_import[path] = merge.last_import.pop(decision.document or "", {})
    for last in merge.last_import.values():
        for key in last.keys() & LINK_KEYS:
            last[key] = [path if other == decision.document else other for other in last[key]]


def _new_ids(merge: Merge, records: list[Record], known: dict[str, Decision]) -> dict[str, str]:
    """Choose an id for each record that has no decision yet, and return them by path."""
    taken = {name.casefold() for name in merge.project.ledger.decisions}
    ids = {}
    for record in records:
        if record.path in known:
            continue
        choices = [record.id]
        if record.number is not None:
            choices.append(f"{record.id}-{slug(record.title)}".rstrip("-"))
        ids[record.path] = take_free_id(choices, taken)
        if ids[record.path] != record.id:
            merge.remark("Id already taken", f"{record.path}: {ids[record.path]}, not {record.id}")
    return ids


def _find_links(
    merge: Merge, records: list[Record], importing: set[str]
) -> tuple[list[RecordLink], set[str]]:
    """Return the links that the records state, and the paths of those that say they are superseded."""
    index = RecordIndex(records)
    links: list[RecordLink] = []
    superseded = set()
    for record in records:
        for mention in record.mentions:
            found = index.links_for(record, mention)
            links += found
            if found and mention.is_older and mention.key == "supersedes":
                superseded.add(record.path)
            elif not found and record.path in importing:
                line = f"{record.path}: {mention.text.strip(' :')}"
                merge.remark("Names no one record, so not linked", line)
    # Links that run backwards in time go last, so that they are the ones dropped from a cycle.
    age = {record.path: (record.date or "", record.number or 0, record.path) for record in records}
    return sorted(dict.fromkeys(links), key=lambda link: age[link.newer] < age[link.older]), superseded


def _merge_links(
    merge: Merge,
    records: list[Record],
    known: dict[str, Decision],
    ids: dict[str, str],
    links: list[RecordLink],
) -> LinkedIds:
    """Return what each decision is to supersede and amend. Links added or removed by hand stay so."""
    linked: LinkedIds = {(name, key): [] for name in ids.values() for key in LINK_KEYS}
    for decision in merge.project.ledger.decisions.values():
        linked |= {(decision.id, key): list(getattr(decision, key)) for key in LINK_KEYS}

    # A link that was imported before is left as the ledger has it, unless no record states it any more.
    stated, paths_read = set(links), {record.path for record in records}
    imported_before = set()
    for record in records:
        last = merge.last_import.setdefault(record.path, {})
        for key in LINK_KEYS:
            for older_path in last.pop(key, []):
                if record.path not in known or older_path not in known:
                    continue
                link = RecordLink(key, record.path, older_path)
                if link in stated or older_path not in paths_read:
                    imported_before.add(link)
                    last.setdefault(key, []).append(older_path)
                elif ids[older_path] in linked[ids[record.path], key]:
                    linked[ids[record.path], key].remove(ids[older_path])

    for link in links:
        newer, older = ids[link.newer], ids[link.older]
        if link in imported_before:
            continue
        if link.key == "supersedes" and _supersedes(linked, older, newer):
            merge.remark("Would close a circle, so not linked", f"{newer} supersedes {older}")
            continue
        merge.last_import[link.newer].setdefault(link.key, []).append(link.older)
        if older not in linked[newer, link.key]:
            linked[newer, link.key].append(older)
    return linked


def _supersedes(linked: LinkedIds, newer: str, older: str) -> bool:
    """Return whether one decision supersedes another, directly or through others."""
    seen, waiting = {newer}, [newer]
    while waiting:
        unseen = set(linked[waiting.pop(), "supersedes"]) - seen
        seen |= unseen
        waiting += unseen
    return older in seen


def _assume_status(
    merge: Merge, record: Record, decision: Decision | None, last: EntryValues, default: str | None
) -> str:
    """Return a status for a record that states no known one, with a remark if the ledger will take it."""
    if record.status_text:
        status = "proposed"
        heading, line = "Status not known, so proposed", f"{record.path}: {record.status_text[:80]}"
    else:
        current = decision.stated_status if decision else "accepted"
        status = str(default or last.get("status") or current)
        heading, line = f"No status stated, so {status}", record.path
    if not decision or (decision.stated_status == last.get("status") and status != decision.stated_status):
        merge.remark(heading, line)
    return status
