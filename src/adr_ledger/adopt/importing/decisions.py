"""Decision records as the ledger's decisions."""

import posixpath
from collections.abc import Callable

from adr_ledger.adopt.importing.choosing import record_at
from adr_ledger.adopt.importing.links import Link, Links
from adr_ledger.adopt.importing.locating import name_of
from adr_ledger.adopt.importing.merging import LINK_KEYS, Merge, Values, free_id
from adr_ledger.adopt.importing.records import Record
from adr_ledger.adopt.naming import file_stem, slug
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Decision


def import_records(merge: Merge, records: list[Record], default_status: str | None) -> None:
    known = _decisions_of(merge, records)
    ids = _ids(merge, records, known)
    everything = [*records, *_imported_before(merge, known, {record.path for record in records})]
    ids |= {path: decision.id for path, decision in known.items()}
    links, superseded = _links(merge, everything, {record.path for record in records})
    names = _linked_ids(merge, everything, known, ids, links)
    for record in records:
        decision = known.get(record.path)
        last = merge.memory.get(record.path, {}) if decision else {}
        status = _status(merge, record, superseded, default_status, last, decision)
        wanted: Values = {"title": record.title, "status": status, "date": record.date}
        if record.date_text and not record.date and not (decision and decision.date):
            merge.remark("Date not clear, so left out", f"{record.path}: {record.date_text}")
        if decision:
            merge.update(decision, decision._asdict() | {"status": decision.stated_status}, last, wanted)
        else:
            name = ids[record.path]
            stem = file_stem(name) + f"-{slug(record.title)}".rstrip("-") * (
                name == record.id and bool(record.number)
            )
            linked = {key: names[name, key] for key in LINK_KEYS}
            merge.add("decision", stem, {"id": name, **wanted, **linked, "document": record.path})
        merge.memory[record.path] = merge.memory.get(record.path, {}) | wanted
    for decision in known.values():
        for key in LINK_KEYS:
            if (linked_now := names[decision.id, key]) != list(getattr(decision, key)):
                merge.set(decision, key, linked_now, f"{key} {', '.join(linked_now) or 'nothing'}")


def _decisions_of(merge: Merge, records: list[Record]) -> dict[str, Decision]:
    """By the path of its record. The id plays no part, so it is free to be changed."""
    decisions, paths = merge.project.ledger.decisions.values(), set(map(nfc, merge.project.tree.paths))
    known = {d.document: d for d in reversed(decisions) if d.document and d.document in paths}
    orphans = [decision for decision in decisions if decision.document not in paths]

    def title(decision: Decision) -> str:
        return str(merge.memory.get(decision.document or "", {}).get("title", decision.title)).casefold()

    tests: list[Callable[[Decision, Record], object]] = [
        lambda d, r: d.document and name_of(d.document) == name_of(r.path),
        lambda d, r: title(d) == r.title.casefold() and (d.document or d.id == r.id),
        lambda d, r: (
            d.document
            and d.id == r.id
            and posixpath.dirname(d.document) == posixpath.dirname(r.path)
            and d.date == r.date
        ),
    ]
    for is_same in tests:
        for decision in list(orphans):
            found = [record for record in records if record.path not in known and is_same(decision, record)]
            if len(found) == 1:
                _follow(merge, decision, found[0].path)
                known[found[0].path] = decision
                orphans.remove(decision)
    for decision in orphans:
        if decision.document:
            merge.remark("Record gone; the decision is kept", f"{decision.id}: {decision.document}")
    return known


def _follow(merge: Merge, decision: Decision, path: str) -> None:
    merge.set(decision, "document", path, f"document is now {path}")
    merge.memory[path] = merge.memory.pop(decision.document or "", {})
    for last in merge.memory.values():
        for key in last.keys() & LINK_KEYS:
            last[key] = [path if other == decision.document else other for other in last[key]]


def _imported_before(merge: Merge, known: dict[str, Decision], read: set[str]) -> list[Record]:
    """Records outside this import, since a link can be stated at either of its ends."""
    others = (
        record_at(merge.project.tree, path) for path in known if path not in read and path in merge.memory
    )
    return [record for record in others if isinstance(record, Record)]


def _ids(merge: Merge, records: list[Record], known: dict[str, Decision]) -> dict[str, str]:
    taken, ids = {name.casefold() for name in merge.project.ledger.decisions}, {}
    for record in records:
        if record.path not in known:
            longer = (
                f"{record.id}-{slug(record.title)}".rstrip("-") if record.number is not None else record.id
            )
            ids[record.path] = name = free_id([record.id, longer], taken)
            if name != record.id:
                merge.remark("Id already taken", f"{record.path}: {name}, not {record.id}")
    return ids


def _links(merge: Merge, records: list[Record], read: set[str]) -> tuple[list[Link], set[str]]:
    """The links, likeliest first, and the records that say they are superseded."""
    finder, links, superseded = Links(records), [], set()
    for record in records:
        for mention in record.mentions:
            links += (found := finder.of(record, mention))
            if found and mention.is_older and mention.key == "supersedes":
                superseded.add(record.path)
            elif not found and record.path in read:
                merge.remark(
                    "Names no one record, so not linked", f"{record.path}: {mention.text.strip(' :')}"
                )
    age = {record.path: (record.date or "", record.number or 0, record.path) for record in records}
    return sorted(dict.fromkeys(links), key=lambda link: age[link.newer] < age[link.older]), superseded


def _linked_ids(
    merge: Merge, records: list[Record], known: dict[str, Decision], ids: dict[str, str], links: list[Link]
) -> dict[tuple[str, str], list[str]]:
    """What each decision is to have under each key. Links added or removed by hand stay so."""
    names: dict[tuple[str, str], list[str]] = {(name, key): [] for name in ids.values() for key in LINK_KEYS}
    for decision in merge.project.ledger.decisions.values():
        names |= {(decision.id, key): list(getattr(decision, key)) for key in LINK_KEYS}
    stated, read, kept = set(links), {record.path for record in records}, set()
    for record in records:
        last = merge.memory.setdefault(record.path, {})
        for key in LINK_KEYS:
            for older in last.pop(key, []) * (record.path in known):
                if older in known and (older not in read or Link(key, record.path, older) in stated):
                    kept.add(Link(key, record.path, older))
                    last.setdefault(key, []).append(older)
                elif older in known and ids[older] in names[ids[record.path], key]:
                    names[ids[record.path], key].remove(ids[older])
    for link in links:
        newer, older = ids[link.newer], ids[link.older]
        if link in kept:
            continue
        if link.key == "supersedes" and _supersedes(names, older, newer):
            merge.remark("Would close a circle, so not linked", f"{newer} supersedes {older}")
            continue
        merge.memory[link.newer].setdefault(link.key, []).append(link.older)
        if older not in names[newer, link.key]:
            names[newer, link.key].append(older)
    return names


def _supersedes(names: dict[tuple[str, str], list[str]], newer: str, older: str) -> bool:
    seen, waiting = {newer}, [newer]
    while waiting:
        fresh = set(names[waiting.pop(), "supersedes"]) - seen
        seen |= fresh
        waiting += fresh
    return older in seen


def _status(
    merge: Merge,
    record: Record,
    superseded: set[str],
    default: str | None,
    last: Values,
    decision: Decision | None,
) -> str:
    if record.path in superseded and record.status != "rejected":
        return "superseded"
    if record.status:
        return record.status
    if record.status_text:
        status, heading = "proposed", "Status not known, so proposed"
        line = f"{record.path}: {record.status_text[:80]}"
    else:
        status = default or str(last.get("status") or (decision.stated_status if decision else "accepted"))
        heading, line = f"No status stated, so {status}", record.path
    if not decision or decision.stated_status == last.get("status") != status:
        merge.remark(heading, line)
    return status
