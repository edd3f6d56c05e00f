"""What a file would hold after a call of one of Claude Code's edit tools."""

import codecs
import json
import re
from collections.abc import Mapping
from typing import Any

from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError

EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")

# The tool takes a straight quote for a curly one when nothing else matches.
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def target(tool: str, given: Mapping[str, Any]) -> str:
    path = text_field(given, "notebook_path" if tool == "NotebookEdit" else "file_path")
    if "\0" in path or path.encode(errors="replace").decode() != path:
        raise AdrError(f"no file can be called {path!a}")
    return path


def content_after(tool: str, given: Mapping[str, Any], old: bytes | None) -> bytes:
    """Raises AdrError if that cannot be told."""
    if tool == "Write":
        return text_field(given, "content").encode(errors="replace")
    text = decode(old or b"")
    if tool == "NotebookEdit":
        text = _with_cell_edited(text, given)
    else:
        edits = given.get("edits") if tool == "MultiEdit" else [given]
        if not isinstance(edits, list):
            raise AdrError("the call has no list of `edits`")
        for edit in edits:
            text = _with_replacement(text, edit)
    if old and 2 * old.count(b"\r\n") > old.count(b"\n"):
        text = text.replace("\n", "\r\n")
    mark = codecs.BOM_UTF8 if old and old.startswith(codecs.BOM_UTF8) else b""
    return mark + text.encode(errors="replace")


def text_field(given: object, key: str) -> str:
    value = given.get(key) if isinstance(given, Mapping) else None
    if not isinstance(value, str):
        raise AdrError(f"the input has no text for `{key}`")
    return value


def _with_replacement(text: str, edit: Mapping[str, Any]) -> str:
    old, new = (text_field(edit, key).replace("\r\n", "\n") for key in ("old_string", "new_string"))
    old, new = old.removeprefix("\ufeff"), new.removeprefix("\ufeff")
    if not old:
        if text.strip():
            raise AdrError("`old_string` is empty, and the file is not")
        return new
    if old not in text:
        start = text.translate(_STRAIGHT_QUOTES).find(old.translate(_STRAIGHT_QUOTES))
        if start < 0:
            raise AdrError("`old_string` is not in the file")
        old = text[start : start + len(old)]
    return text.replace(old, new, -1 if edit.get("replace_all") in (True, "true") else 1)


def _with_cell_edited(text: str, given: Mapping[str, Any]) -> str:
    try:
        notebook = json.loads(text)
        cells = notebook["cells"]
        ids = [cell.get("id") for cell in cells]
    except (ValueError, TypeError, KeyError, AttributeError):
        raise AdrError("the file is not a notebook") from None
    mode, name = given.get("edit_mode") or "replace", given.get("cell_id")
    index = -1 if mode == "insert" and not name else _index_of(str(name), ids)
    if mode == "delete":
        del cells[index]
    elif mode == "insert":
        kind = given.get("cell_type") or "code"
        cell: dict[str, Any] = {"cell_type": kind, "metadata": {}, "source": text_field(given, "new_source")}
        cells.insert(index + 1, cell | ({"execution_count": None, "outputs": []} if kind == "code" else {}))
    else:
        cell = cells[index]
        if cell.get("cell_type") == "code":
            cell.update(execution_count=None, outputs=[])
        cell.update(source=text_field(given, "new_source"))
        cell.update(cell_type=given.get("cell_type") or cell.get("cell_type"))
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n" * text.endswith("\n")


def _index_of(name: str, ids: list[Any]) -> int:
    if name in ids:
        return ids.index(name)
    if (numbered := re.fullmatch(r"(?:cell-)?([0-9]{1,9})", name)) and int(numbered[1]) < len(ids):
        return int(numbered[1])
    raise AdrError(f"the notebook has no cell `{name}`")
