"""An import's edits to the ledger. What the last import wrote is kept, to tell hand edits from it."""

import json
from collections import defaultdict
from functools import partial
from typing import Any

from adr_ledger.authoring.editing import editor_header_if_kept, path_exists
from adr_ledger.formats.documents import parse_documents
from adr_ledger.formats.yaml import entries_in
from adr_ledger.ledger.writer import block_yaml, edited_bytes, set_keys
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import STATE_FOLDER, Constraint, Decision
from adr_ledger.repo.tree import Unreadable
from adr_ledger.run.project import Project

LAST_IMPORT_PATH = f"{STATE_FOLDER}/imported.json"
LINK_KEYS = ("supersedes", "amends")

EntryValues = dict[str, Any]  # some keys of a decision or constraint, as plain data


class Merge:
    """Collects the edits of one import, and what to tell the user about them."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.last_import = _load_last_import(project)  # what each record or contract said last time
        self.added: list[str] = []
        self.updated: dict[str, list[str]] = defaultdict(list)  # descriptions, by id
        self.remarks: dict[str, list[str]] = defaultdict(list)  # lines, by heading
        self._last_import_text = _dump_last_import(self.last_import)
        self._new_files: dict[str, bytes] = {}
        self._changes: dict[str, list[tuple[str, str, object]]] = defaultdict(list)  # by path

    def remark(self, heading: str, line: str) -> None:
        """Add a line to the import's report, unless it is there already."""
        if line not in self.remarks[heading]:
            self.remarks[heading].append(line)

    def add(self, schema: str, stem: str, values: EntryValues, comment: str = "") -> None:
        """Add a `decision` or a `constraint` in a new file, named after `stem`."""
        config = self.project.ledger.config
        folder = config.decisions[0] if schema == "decision" else config.constraints[0]
        path, count = f"{folder}/{stem}.yaml", 1
        while path_exists(self.project, path) or path in self._new_files:
            count += 1
            path = f"{folder}/{stem}-{count}.yaml"
        header = editor_header_if_kept(self.project, schema, path)
        stated = {key: value for key, value in values.items() if value}
        self._new_files[path] = (header + comment + block_yaml(stated)).encode()
        self.added.append(values["id"])

    def set(self, entry: Decision | Constraint, key: str, value: object, description: str) -> None:
        """Set one key of an existing entry."""
        self._changes[entry.path].append((entry.id, key, value))
        self.updated[entry.id].append(description)

    def update(
        self, entry: Decision | Constraint, current: EntryValues, last: EntryValues, wanted: EntryValues
    ) -> None:
        """Set each key that its source has changed since the last import, unless it was edited by hand."""
        for key, value in wanted.items():
            if value == current.get(key) or (key in last and value == last[key]):
                continue
            if isinstance(value, dict | list):
                change, conflict = "changed", "has changed"
            else:
                change, conflict = f"is now {value or 'blank'}", f"says {value}"
            if current.get(key) == last.get(key):
                self.set(entry, key, value, f"{key} {change}")
            elif value:
                self.remark("Edited by hand, and kept", f"{entry.id}: {key}; the source {conflict}")

    def as_written(self, entry: Decision | Constraint) -> EntryValues:
        """Return an entry's keys as its file has them, with no defaults filled in."""
        entries = entries_in(parse_documents(self.project.tree.text(entry.path), "yaml"))
        return next((each for each in entries if str(each.get("id", "")).strip() == entry.id), {})

    def edits(self) -> dict[str, bytes]:
        """Return the content of every new or changed file, by path."""
        edits = dict(self._new_files)
        for path, changes in self._changes.items():
            edits[path] = edited_bytes(self.project.root, path, partial(set_keys, changes=changes))
        text = _dump_last_import(self.last_import)
        if text != self._last_import_text:
            edits[LAST_IMPORT_PATH] = text.encode()
        return edits


def take_free_id(choices: list[str], taken: set[str]) -> str:
    """Return the first choice that is free, or else the last with a count, and add it to `taken`."""
    name = next((choice for choice in choices if choice.casefold() not in taken), choices[-1])
    count = 1
    while name.casefold() in taken:
        count += 1
        name = f"{choices[-1]}-{count}"
    taken.add(name.casefold())
    return name


def _load_last_import(project: Project) -> dict[str, EntryValues]:
    if not path_exists(project, LAST_IMPORT_PATH):
        return {}
    try:
        sources = json.loads(project.tree.text(LAST_IMPORT_PATH))
    except (Unreadable, ValueError, RecursionError):
        sources = None
    if not isinstance(sources, dict) or not all(map(_is_well_formed_source, sources.values())):
        raise AdrError(
            f"{LAST_IMPORT_PATH} is not as `adr import` wrote it; restore it, or delete it and "
            "whatever differs from its source will be kept as a hand edit"
        )
    return sources


def _is_well_formed_source(values: object) -> bool:
    if not isinstance(values, dict):
        return False
    links = [values.get(key, []) for key in LINK_KEYS]
    return all(isinstance(paths, list) and all(isinstance(p, str) for p in paths) for paths in links)


def _dump_last_import(sources: dict[str, EntryValues]) -> str:
    """Return JSON with a line for each source, so that git can merge two branches' imports."""
    lines = [f"{json.dumps(key)}: {json.dumps(sources[key], sort_keys=True)}" for key in sorted(sources)]
    return "{\n" + ",\n".join(lines) + "\n}\n"
