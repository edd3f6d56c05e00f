"""Works out what a call of an agent's edit tool would write, without writing it.

Claude Code's tools come first. Then comes the `*** Begin Patch` format, in which Codex, Copilot and Cursor
edit several files at once.
"""

import codecs
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError

EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
# The tool takes a straight quote for a curly one when nothing else matches.
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")

_HEADER = r"\*\*\* (Add|Update|Delete) File: (.+)"
_MOVE = "*** Move to: "
_END_OF_FILE = "*** End of File"
_PLAIN_PUNCTUATION = {
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-"),
    **dict.fromkeys(range(0x2018, 0x201C), "'"),
    **dict.fromkeys(range(0x201C, 0x2020), '"'),
    **dict.fromkeys([0xA0, *range(0x2002, 0x200B), 0x202F, 0x205F, 0x3000], " "),
}
# The tools look for a hunk's lines in each of these forms in turn.
_FORMS: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.strip().translate(_PLAIN_PUNCTUATION),
)


# Takes the file's bytes, or None for a new file, and returns what it would hold, or None if it is deleted.
ApplyEdit = Callable[[bytes | None], bytes | None]


class FileEdit(NamedTuple):
    """What a tool call does to one file."""

    file: str
    apply: ApplyEdit
    whole_change: Mapping[str, bytes | None] = {}  # every file of the patch that this is a part of


def claude_edits(event: Mapping[str, Any], cwd: str) -> list[FileEdit]:
    """Return the edit that a call of one of Claude Code's tools makes, if it makes one."""
    tool, tool_input = text_field(event, "tool_name"), event.get("tool_input") or {}
    if tool not in EDIT_TOOLS:
        return []
    file = os.path.join(cwd, edited_path(tool, tool_input))
    return [FileEdit(file, partial(content_after, tool, tool_input))]


def edited_path(tool: str, tool_input: Mapping[str, Any]) -> str:
    """Return the path that a call of an edit tool names."""
    path = text_field(tool_input, "notebook_path" if tool == "NotebookEdit" else "file_path")
    return os.path.expanduser(_valid_path(path))


def _valid_path(path: str) -> str:
    """Return the path, or raise AdrError if no file can have it."""
    if "\0" in path or path.encode(errors="replace").decode() != path:
        raise AdrError(f"no file can be called {path!a}")
    return path


def content_after(tool: str, tool_input: Mapping[str, Any], old: bytes | None) -> bytes:
    """Return what the file would hold after the call, or raise AdrError if that cannot be told.

    The file keeps its byte order mark and its prevailing line ends, as it does with the real tools.
    """
    if tool == "Write":
        return text_field(tool_input, "content").encode(errors="replace")
    text = decode(old or b"")
    if tool == "NotebookEdit":
        text = _with_cell_edited(text, tool_input)
    else:
        edits = tool_input.get("edits") if tool == "MultiEdit" else [tool_input]
        if not isinstance(edits, list):
            raise AdrError("the call has no list of `edits`")
        for edit in edits:
            text = _with_replacement(text, edit)
    return saved_like(old, text)


def saved_like(old: bytes | None, text: str, errors: str = "replace") -> bytes:
    """Encode a text with the byte order mark and the prevailing line ends of the file's old content."""
    if old and 2 * old.count(b"\r\n") > old.count(b"\n"):
        text = text.replace("\n", "\r\n")
    if old and old.startswith(codecs.BOM_UTF8):
        text = "\ufeff" + text
    return text.encode(errors=errors)


def text_field(data: object, key: str) -> str:
    """Return the text under a key of a JSON object, or raise AdrError."""
    value = data.get(key) if isinstance(data, Mapping) else None
    if not isinstance(value, str):
        raise AdrError(f"the input has no text for `{key}`")
    return value


def _with_replacement(text: str, edit: Mapping[str, Any]) -> str:
    """Replace `old_string` with `new_string`, as the Edit tool does."""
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
    if edit.get("replace_all") in (True, "true"):
        return text.replace(old, new)
    return text.replace(old, new, 1)


def _with_cell_edited(text: str, tool_input: Mapping[str, Any]) -> str:
    """Replace, insert or delete a cell, as the NotebookEdit tool does."""
    try:
        notebook = json.loads(text)
        cells = notebook["cells"]
        ids = [cell.get("id") for cell in cells]
    except (ValueError, TypeError, KeyError, AttributeError):
        raise AdrError("the file is not a notebook") from None
    mode, name = tool_input.get("edit_mode") or "replace", tool_input.get("cell_id")
    index = -1 if mode == "insert" and not name else _cell_index(str(name), ids)
    if mode == "delete":
        del cells[index]
    elif mode == "insert":
        kind = tool_input.get("cell_type") or "code"
        cell: dict[str, Any] = {
            "cell_type": kind,
            "metadata": {},
            "source": text_field(tool_input, "new_source"),
        }
        if kind == "code":
            cell.update(execution_count=None, outputs=[])
        cells.insert(index + 1, cell)
    else:
        cell = cells[index]
        if cell.get("cell_type") == "code":
            cell.update(execution_count=None, outputs=[])
        cell.update(source=text_field(tool_input, "new_source"))
        cell.update(cell_type=tool_input.get("cell_type") or cell.get("cell_type"))
    ending = "\n" if text.endswith("\n") else ""
    return json.dumps(notebook, indent=1, ensure_ascii=False) + ending


def _cell_index(name: str, ids: list[Any]) -> int:
    """Return the index of the cell that has this id or, failing that, this number."""
    if name in ids:
        return ids.index(name)
    numbered = re.fullmatch(r"(?:cell-)?([0-9]{1,9})", name)
    if numbered and int(numbered[1]) < len(ids):
        return int(numbered[1])
    raise AdrError(f"the notebook has no cell `{name}`")


class _Section(NamedTuple):
    """The part of a patch that is for one file."""

    action: str  # Add, Update or Delete
    path: str
    lines: list[str]


class _Hunk(NamedTuple):
    """One replacement of lines."""

    anchor: str  # the line that its `@@` names, which comes before the old lines
    old: list[str]
    new: list[str]
    at_end: bool = False


def patch_edits(patch: str, cwd: str) -> list[FileEdit]:
    """Return an edit for each file that a patch adds, changes or removes."""
    files = files_after(patch, cwd)

    def edit_of(file: str) -> FileEdit:
        return FileEdit(file, lambda _: files[file], files)

    return list(map(edit_of, files))


def files_after(patch: str, cwd: str) -> dict[str, bytes | None]:
    """Return what each file would hold after a patch, by full path. A file that it removes has None."""
    files: dict[str, bytes | None] = {}
    for action, path, lines in _sections(patch):
        file = os.path.join(cwd, _valid_path(path))
        if action == "Delete":
            files[file] = None
        elif action == "Add":
            files[file] = "".join(line[1:] + "\n" for line in lines if line).encode(errors="replace")
        else:
            old = files[file] if file in files else _stored(file)
            if old is None:
                raise AdrError(f"the patch updates {path}, which is not a file")
            if lines and lines[0].startswith(_MOVE):
                files[file] = None
                file = os.path.join(cwd, _valid_path(lines.pop(0).removeprefix(_MOVE).strip()))
            files[file] = saved_like(old, _patched(decode(old), _hunks(lines), path))
    return files


def _stored(file: str) -> bytes | None:
    if not os.path.isfile(file):
        return None
    with open(file, "rb") as stream:
        return stream.read()


def _sections(patch: str) -> list[_Section]:
    sections: list[_Section] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        # In an update, a line that starts with a space is the file's own text, whatever it looks like.
        is_in_update = sections and sections[-1].action == "Update"
        mark = line.rstrip() if is_in_update else line.strip()
        if mark == "*** End Patch":
            break
        if header := re.fullmatch(_HEADER, mark):
            sections.append(_Section(header[1], header[2].strip(), []))
        elif sections:
            sections[-1].lines.append(line)
    if not sections:
        raise AdrError("the patch names no file")
    return sections


def _hunks(lines: Sequence[str]) -> list[_Hunk]:
    hunks = [_Hunk("", [], [])]
    for line in lines:
        sign, text = line[:1], line[1:]
        if line.startswith("@@"):
            hunks.append(_Hunk(line[3:], [], []))
        elif line.strip() == _END_OF_FILE:
            hunks[-1] = hunks[-1]._replace(at_end=True)
        elif sign not in ("", " ", "-", "+"):
            raise AdrError(f"a line of the patch starts with `{sign}`, and not with a space, `-` or `+`")
        else:
            if sign != "+":
                hunks[-1].old.append(text)
            if sign != "-":
                hunks[-1].new.append(text)
    return hunks


def _patched(text: str, hunks: Sequence[_Hunk], path: str) -> str:
    """Apply the hunks in order. One with no old lines adds to the end of the file."""
    lines = text.removesuffix("\n").split("\n") if text else []
    result: list[str] = []
    appended: list[str] = []
    copied = position = 0
    for anchor, old, new, at_end in hunks:
        if anchor.strip():
            found = _find(lines, [anchor], position)
            if found is None:
                raise AdrError(f"the line after an `@@` of the patch is not in {path}")
            position = found + 1
        if not old:
            appended += new
            continue
        start = _find(lines, old, max(position, len(lines) - len(old)) if at_end else position)
        if start is None and not old[-1]:  # a blank line that only ends the hunk
            old = old[:-1]
            if new[-1:] == [""]:
                new = new[:-1]
            start = _find(lines, old, max(position, len(lines) - len(old)) if at_end else position)
        if start is None:
            raise AdrError(f"the lines that the patch replaces are not in {path}")
        result += lines[copied:start] + new
        copied = position = start + len(old)
    return "".join(line + "\n" for line in result + lines[copied:] + appended)


def _find(lines: Sequence[str], wanted: Sequence[str], start: int) -> int | None:
    """Return the first index from `start` at which the wanted lines stand, in the strictest form."""
    for form in _FORMS:
        formed = [form(line) for line in wanted]
        for index in range(start, len(lines) - len(wanted) + 1):
            if all(form(lines[index + offset]) == line for offset, line in enumerate(formed)):
                return index
    return None
