"""Choosing which of the files under the given paths are decision records."""

from collections.abc import Sequence

from adr_ledger.adopt.importing.locating import is_prose, passed_over_by_name, record_folders
from adr_ledger.adopt.importing.merging import Merge
from adr_ledger.adopt.importing.records import Record, read_record
from adr_ledger.formats.text import is_binary
from adr_ledger.model.globs import is_under, nfc
from adr_ledger.tree.base import Tree, Unreadable

MAX_RECORD_CHARACTERS = 1_000_000


class NotARecord(Exception):
    """A file is no decision record, and the message says why."""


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
                    records[nfc(path)] = load_record(tree, path)
                else:
                    records[nfc(path)] = _load_if_likely(tree, path, signs_needed=2 if is_stray else 1)
            except NotARecord as reason:
                if not is_stray:
                    merge.remark("Passed over", f"{path}: {reason}")
    return list(records.values())


def load_record(tree: Tree, path: str) -> Record:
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
    record = load_record(tree, path)
    if record.is_template:
        raise NotARecord("template")
    signs = [record.is_numbered, bool(record.status_text), record.has_sections]
    if signs.count(True) < signs_needed:
        raise NotARecord("no number, status, or section on context or decision")
    return record
