"""An import's edits to the ledger. What the last import wrote is kept, to tell hand edits from it."""

import json
from collections import defaultdict
from typing import Any

from adr_ledger.adopt import changing
from adr_ledger.adopt.schema_files import editor_header, schema_path
from adr_ledger.ledger.editing import edited_bytes, inline, set_key
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import STATE_FOLDER, Constraint, Decision
from adr_ledger.pipeline.project import Project
from adr_ledger.tree.base import Unreadable

MEMORY_PATH = f"{STATE_FOLDER}/imported.json"
LINK_KEYS = ("supersedes", "amends")

Values = dict[str, Any]

_LINE_WIDTH = 100


class Merge:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.memory = _memory(project)  # by source, what the source said when it was last imported
        self.added: list[str] = []
        self.updated: dict[str, list[str]] = defaultdict(list)
        self.remarks: dict[str, list[str]] = defaultdict(list)  # by heading
        self._remembered = _memory_text(self.memory)
        self._new: dict[str, bytes] = {}
        self._changes: dict[str, list[tuple[str, str, Any]]] = defaultdict(list)

    def remark(self, heading: str, line: str) -> None:
        if line not in self.remarks[heading]:
            self.remarks[heading].append(line)

    def add(self, schema: str, stem: str, values: Values, comment: str = "") -> None:
        config = self.project.ledger.config
        start = f"{(config.decisions if schema == 'decision' else config.constraints)[0]}/{stem}"
        path, count = f"{start}.yaml", 1
        while changing.is_taken(self.project, path) or path in self._new:
            count += 1
            path = f"{start}-{count}.yaml"
        header = editor_header(schema, path) if changing.is_taken(self.project, schema_path(schema)) else ""
        stated = {key: value for key, value in values.items() if value}
        self._new[path] = (header + comment + "".join(_block(stated, ""))).encode()
        self.added.append(values["id"])

    def set(self, entry: Decision | Constraint, key: str, value: Any, said: str) -> None:
        self._changes[entry.path].append((entry.id, key, value))
        self.updated[entry.id].append(said)

    def update(self, entry: Decision | Constraint, now: Values, last: Values, wanted: Values) -> None:
        """A key follows its source while the ledger has what the last import gave it."""
        for key, value in wanted.items():
            if value == now.get(key) or (key in last and value == last[key]):
                continue
            is_short = not isinstance(value, dict | list)
            if now.get(key) == last.get(key):
                self.set(
                    entry, key, value, f"{key} is now {value or 'blank'}" if is_short else f"{key} changed"
                )
            elif value:
                said = f"says {value}" if is_short else "has changed"
                self.remark("Edited by hand, and kept", f"{entry.id}: {key}; the source {said}")

    def edits(self) -> dict[str, bytes]:
        edits = dict(self._new)
        for path, changes in self._changes.items():

            def edit(text: str, changes: list[tuple[str, str, Any]] = changes) -> str:
                for name, key, value in changes:
                    text = set_key(text, name, key, value)
                return text

            edits[path] = edited_bytes(self.project.root, path, edit)
        if (text := _memory_text(self.memory)) != self._remembered:
            edits[MEMORY_PATH] = text.encode()
        return edits


def free_id(choices: list[str], taken: set[str]) -> str:
    """The first choice that is free, else the last with a count. It is added to `taken`, in lower case."""
    name, count = next((each for each in choices if each.casefold() not in taken), choices[-1]), 1
    while name.casefold() in taken:
        count += 1
        name = f"{choices[-1]}-{count}"
    taken.add(name.casefold())
    return name


def _block(values: Values, indent: str) -> list[str]:
    lines = []
    for key, value in values.items():
        if isinstance(value, dict):
            lines += [f"{indent}{key}:\n", *_block(value, indent + "  ")]
        elif isinstance(value, list) and (key == "layers" or len(inline(value)) > _LINE_WIDTH):
            lines += [f"{indent}{key}:\n", *(f"{indent}  - {inline(item)}\n" for item in value)]
        else:
            lines.append(f"{indent}{key}: {inline(value)}\n")
    return lines


def _memory(project: Project) -> dict[str, Values]:
    if not changing.is_taken(project, MEMORY_PATH):
        return {}
    try:
        memory = json.loads(project.tree.text(MEMORY_PATH))
    except (Unreadable, ValueError, RecursionError):
        memory = None
    if not isinstance(memory, dict) or not all(map(_is_remembered, memory.values())):
        raise AdrError(
            f"{MEMORY_PATH} is not as `adr import` wrote it; restore it, or delete it and "
            "whatever differs from its source will be kept as a hand edit"
        )
    return memory


def _is_remembered(last: Any) -> bool:
    return isinstance(last, dict) and all(
        isinstance(paths, list) and all(isinstance(path, str) for path in paths)
        for paths in (last.get(key, []) for key in LINK_KEYS)
    )


def _memory_text(memory: dict[str, Values]) -> str:
    """A line for each source, so that two branches' imports merge."""
    lines = (
        f"{json.dumps(source)}: {json.dumps(memory[source], sort_keys=True)}" for source in sorted(memory)
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"
