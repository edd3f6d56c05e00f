"""Which of the files under the given paths are decision records."""

from collections.abc import Sequence

from adr_ledger.adopt.importing import locating
from adr_ledger.adopt.importing.merging import Merge
from adr_ledger.adopt.importing.records import Record, read_record
from adr_ledger.formats.text import is_binary
from adr_ledger.model.globs import is_under, nfc
from adr_ledger.tree.base import Tree, Unreadable

MAX_RECORD_CHARACTERS = 1_000_000


def records_under(merge: Merge, places: Sequence[str]) -> list[Record]:
    tree = merge.project.tree
    folders = locating.record_folders(tree)
    documents = {decision.document for decision in merge.project.ledger.decisions.values()}
    records: dict[str, Record] = {}
    for place in places:
        # `docs` or `.` holds much else beside the folders of records in it.
        is_wide = any(is_under(folder, place) and folder != place for folder in folders) or not place
        for path in tree.paths:
            if not is_under(nfc(path), place) or not locating.is_prose(path):
                continue
            is_stray = is_wide and not any(is_under(path, folder) for folder in folders)
            is_certain = nfc(path) == place or nfc(path) in documents
            read = (not is_certain and locating.passed_over_by_name(path)) or record_at(tree, path)
            if isinstance(read, Record) and not is_certain:
                read = _doubt(read, is_stray=is_stray) or read
            if isinstance(read, Record):
                records[read.path] = read
            elif not is_stray:
                merge.remark("Passed over", f"{path}: {read}")
    return list(records.values())


def record_at(tree: Tree, path: str) -> Record | str:
    """The record, or why the file cannot be one."""
    if not path.isprintable() or "*" in path or "\\" in path:
        return "`document` cannot hold this name; rename the file"
    try:
        text = tree.text(path)
    except Unreadable as error:
        return f"cannot be read: {error.cause}"
    if len(text) > MAX_RECORD_CHARACTERS:
        return f"longer than {MAX_RECORD_CHARACTERS:,} characters"
    if is_binary(text) or not text.strip():
        return "not text" if text.strip() else "empty"
    return read_record(nfc(path), text)


def _doubt(record: Record, *, is_stray: bool) -> str | None:
    if record.is_template:
        return "template"
    signs = sum([record.is_numbered, bool(record.status_text), record.has_sections])
    return None if signs > is_stray else "no number, status, or section on context or decision"
