"""Reads the `*** Begin Patch` format, in which Codex, Copilot and Cursor edit several files at once."""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from adr_ledger.agents.claude_protocol import saved_like, valid_path
from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError

_HEADER = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")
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


def files_after(patch: str, cwd: str) -> dict[str, bytes | None]:
    """Return what each file would hold after a patch, by full path. A file that it removes has None."""
    files: dict[str, bytes | None] = {}
    for action, path, lines in _sections(patch):
        file = os.path.join(cwd, valid_path(path))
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
                file = os.path.join(cwd, valid_path(lines.pop(0).removeprefix(_MOVE).strip()))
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
        if header := _HEADER.fullmatch(mark):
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
            old, new = old[:-1], (new[:-1] if new[-1:] == [""] else new)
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
