"""Importing decision records: choosing the files, resolving their links, and making decisions of them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote

from adr_ledger.authoring.editing import file_stem, slug
from adr_ledger.authoring.importers.archgate import scope_of
from adr_ledger.authoring.importers.fields import fold_text
from adr_ledger.authoring.importers.merge import LINK_KEYS, EntryValues, Merge, take_free_id
from adr_ledger.authoring.importers.records import Mention, Record, read_record
from adr_ledger.authoring.survey import is_prose, is_sample, passed_over_by_name, record_folders, record_name
from adr_ledger.formats.text import is_binary
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import is_under, nfc
from adr_ledger.model.ledger import Decision
from adr_ledger.model.module_graph import reachable
from adr_ledger.repo.tree import Tree, Unreadable

MAX_RECORD_CHARACTERS = 1_000_000

_MEANINGS = "status words:"  # the key in `Merge.last_import` of what the user has said that they mean

_LINK_TARGET = (
    r"\]\(<?([^)>#]+)|<([^<>#]+)>|:doc:`([^`<]+)`|(?:xref:|link:|<<)([^\[,#>]+)|([\w./-]+\.(?:md|rst|adoc))"
)
_RECORD_NUMBER = r"(?:(?:the )?(?:adr|rfc|decision|record)s?\W{0,3})?(\d{1,6})(?![\d/]|[-.]\d)"
_START_OF_ASIDE = r"(?<=[)`>])\. |;|(?<=\)) +[(—–]|(?<=[\d)])[,.]? \(?(?:see|because|which)\b"

# The ids that a decision lists, by its own id and by `supersedes` or `amends`.
LinkedIds = dict[tuple[str, str], list[str]]


class NotARecord(Exception):
    """A file is no decision record, and the message says why."""


class RecordLink(NamedTuple):
    """That the record at one path supersedes or amends the record at another."""

    key: str
    newer: str
    older: str


class RecordIndex:
    """Records by their name and by their number."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._by_name: dict[str, list[Record]] = defaultdict(list)
        self._by_number: dict[int | None, list[Record]] = defaultdict(list)
        for record in records:
            self._by_name[fold_text(record_name(record.path))].append(record)
            self._by_number[record.number].append(record)

    def links_for(self, record: Record, mention: Mention) -> list[RecordLink]:
        """Return a link for each other record that this record's mention names."""
        others = [path for path in dict.fromkeys(self._resolve(record, mention.text)) if path != record.path]
        if mention.is_older:
            return [RecordLink(mention.key, other, record.path) for other in others]
        return [RecordLink(mention.key, record.path, other) for other in others]

    def _resolve(self, record: Record, text: str) -> list[str]:
        text = re.split(_START_OF_ASIDE, text)[0]  # The links in an aside are not part of the relation.
        targets = [unquote("".join(groups)).strip() for groups in re.findall(_LINK_TARGET, text)]
        paths = [path for target in targets for path in self._resolve_target(record, target)]
        if paths:
            return paths
        for word in re.findall(r"[\w.-]*\w", text)[:3]:
            if "-" in word:
                paths += _nearest_record(record, self._by_name[word])
        # The number in a link to another site is not that of a record here.
        if paths or any("://" in target for target in targets):
            return paths
        for number in _record_numbers(text):
            paths += _nearest_record(record, self._by_number[int(number)])
        return paths

    def _resolve_target(self, record: Record, target: str) -> list[str]:
        target = target.rstrip("/")
        candidates = self._by_name[record_name(target)] or self._by_name[posixpath.basename(target)]
        full_path = posixpath.normpath(posixpath.join(fold_text(posixpath.dirname(record.path)), target))
        exact = [each.path for each in candidates if fold_text(each.path) == full_path]
        return exact or _nearest_record(record, candidates)


def records_under(merge: Merge, sources: Sequence[str]) -> list[Record]:
    """Read the records in these files and folders, and remark on the files that are passed over."""
    tree = merge.project.tree
    folders = record_folders(tree)
    documents = {decision.document for decision in merge.project.ledger.decisions.values()}
    records: dict[str, Record] = {}
    for source in sources:
        # `docs` or `.` holds much else beside the folders of records in it.
        is_broad = not source or any(is_under(folder, source) and folder != source for folder in folders)
        for path in tree.paths:
            if not is_under(nfc(path), source) or not is_prose(path):
                continue
            is_stray = is_broad and not any(is_under(path, folder) for folder in folders)
            try:
                if nfc(path) == source or nfc(path) in documents:
                    records[nfc(path)] = _load_record(tree, path)
                elif is_stray and is_sample(nfc(path)[len(source) :]):
                    continue
                else:
                    records[nfc(path)] = _load_if_likely(tree, path, signs_needed=2 if is_stray else 1)
            except NotARecord as reason:
                if not is_stray:
                    merge.remark("Passed over", f"{path}: {reason}")
    return list(records.values())


def with_meanings(merge: Merge, records: list[Record], meanings: Mapping[str, str]) -> list[Record]:
    """Give records the statuses that the user has said their words mean, now or at an earlier import."""
    for word in meanings:
        if not any(_starts_with(record.status_text, word) for record in records):
            raise AdrError(f"no record has the status `{word}`")
    known = merge.last_import.get(_MEANINGS, {}) | {fold_text(w): status for w, status in meanings.items()}
    if known:
        merge.last_import[_MEANINGS] = known
    changed = []
    for record in records:
        words = [word for word in known if _starts_with(record.status_text, word)]
        changed.append(record._replace(status=known[max(words, key=len)]) if words else record)
    return changed


def import_records(merge: Merge, records: list[Record], default_status: str | None) -> dict[str, str]:
    """Add or update a decision for each record, with the links between them. Return their ids by path."""
    known = _decisions_by_record(merge, records)
    ids = _new_ids(merge, records, known) | {path: decision.id for path, decision in known.items()}
    importing = {record.path for record in records}
    # A link can be stated at either of its ends, so the records of earlier imports are read too.
    all_records = list(records)
    for path in known:
        if path not in importing and path in merge.last_import:
            with suppress(NotARecord):
                all_records.append(_load_record(merge.project.tree, path))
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
        if record.files or "scope" in last:
            wanted["scope"] = scope_of(record)
        if record.date_text and not record.date and not (decision and decision.date):
            merge.remark("Date not clear, so left out", f"{record.path}: {record.date_text}")
        if decision:
            current = decision._asdict() | {"status": decision.stated_status}
            if decision.scope:
                current["scope"] = merge.as_written(decision).get("scope")
            merge.update(decision, current, last, wanted)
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
    return ids


def _starts_with(status_text: str, word: str) -> bool:
    return bool(re.match(rf"\W*{re.escape(fold_text(word))}(?!\w)", fold_text(status_text)))


def _load_record(tree: Tree, path: str) -> Record:
    """Read a file as a record, or raise NotARecord."""
    if not path.isprintable() or "*" in path or "\\" in path:
        raise NotARecord("`document` cannot hold this name; rename the file")
    try:
        text = tree.text(path)
    except Unreadable as error:
        raise NotARecord(f"cannot be read: {error.cause}") from None
    if len(text) > MAX_RECORD_CHARACTERS:
        raise NotARecord(f"longer than {MAX_RECORD_CHARACTERS:,} characters")
    if not text.strip():
        raise NotARecord("empty")
    if is_binary(text):
        raise NotARecord("not text")
    return read_record(nfc(path), text)


def _load_if_likely(tree: Tree, path: str, signs_needed: int) -> Record:
    """Read a file that nobody named as a record, or raise NotARecord if it does not look like one."""
    if reason := passed_over_by_name(path):
        raise NotARecord(reason)
    record = _load_record(tree, path)
    if record.is_template:
        raise NotARecord("template")
    signs = [record.is_numbered, bool(record.status_text), record.has_sections]
    if signs.count(True) < signs_needed:
        raise NotARecord("no number, status, or section on context or decision")
    return record


def _record_numbers(text: str) -> list[str]:
    """Return the numbers listed at the start of the text, or else the first that follows `ADR`."""
    text = re.sub(r"\]\([^)]*\)|:\w+:|(?<=\d) \([^)]*\)", "", text)
    if listed := re.match(rf"(?:(?:\W|\b(?:and|und|et|y|e)\b)*+{_RECORD_NUMBER})+", text):
        return re.findall(_RECORD_NUMBER, listed[0])
    return re.findall(r"(?<![a-z])adr\W?(\d{1,6})(?!\d)", text)[:1]


def _nearest_record(record: Record, candidates: list[Record]) -> list[str]:
    """Return the path of the candidate that shares the most folders with the record, or none on a tie."""
    others = [each.path for each in candidates if each != record]
    shared = {path: len(posixpath.commonpath([record.path, path])) for path in others}
    nearest = [path for path, length in shared.items() if length == max(shared.values())]
    return nearest if len(nearest) == 1 else []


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
    return older == newer or older in reachable(newer, lambda name: linked[name, "supersedes"])


def _assume_status(
    merge: Merge, record: Record, decision: Decision | None, last: EntryValues, default: str | None
) -> str:
    """Return a status for a record that states no known one, with a remark if the ledger will take it."""
    if record.status_text:
        status = "proposed"
        heading = "Status not known, so proposed; say what it means with `--status WORD=STATUS`"
        line = f"{record.path}: {record.status_text[:80]}"
    else:
        current = decision.stated_status if decision else "accepted"
        status = str(default or last.get("status") or current)
        heading, line = f"No status stated, so {status}", record.path
    if not decision or (decision.stated_status == last.get("status") and status != decision.stated_status):
        merge.remark(heading, line)
    return status
