"""The events that Claude Code gives a hook, what its edit tools would write, and the replies it takes.

The other agents are described by how they differ from this, in `dialects`.
"""

import codecs
import json
import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from adr_ledger.agents.grants import Objection
from adr_ledger.formats.text import decode, printable
from adr_ledger.model.errors import AdrError

MAX_HOOK_SECONDS = 100  # a hook that Claude Code has to end lets the edit through, so ours gives up first
EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
# The tool takes a straight quote for a curly one when nothing else matches.
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")

HookReply = dict[str, str | dict[str, str]]


class HookCall(NamedTuple):
    """One event, with who sent it and from where."""

    event: Mapping[str, Any]
    agent: str
    conversation: str
    cwd: str
    home: str  # the root that the conversation began in


class HookTimeout(BaseException):
    """The hook ran out of time. It is no Exception, so that no check's error handler can swallow it."""


class Answer(NamedTuple):
    """What we have to say to an event, before it is put in one agent's words."""

    objection: Objection | None = None  # to an edit
    context: str = ""  # what the agent is told at the start
    block: str = ""  # why it may not stop yet
    notice: str = ""  # for the person


class FileEdit(NamedTuple):
    """What a tool call does to one file."""

    file: str
    apply: Callable[[bytes | None], bytes | None]  # from the old content to the new; None is no file
    whole_change: Mapping[str, bytes | None] = {}  # every file of the patch that this is a part of


class Dialect(NamedTuple):
    """How one agent words its events, and the replies that it takes."""

    name: str
    as_claude_event: Callable[[dict[str, Any]], dict[str, Any]]
    edits: Callable[[Mapping[str, Any], str], list[FileEdit]]  # takes the event and the working folder
    reply: Callable[[str, Answer], HookReply]  # takes the event's name
    can_ask: bool

    def reply_to(self, event: str, answer: Answer) -> HookReply:
        """Return the reply for an answer. Where a question would let the edit through, it is a denial."""
        objection = answer.objection
        if objection:
            permission, reason = objection
            if permission == "ask" and not self.can_ask:
                permission = "deny"
                reason += " (This hook cannot ask, so the edit was not made. Tell the person.)"
            objection = Objection(permission, printable_lines(reason))
        texts = map(printable_lines, (answer.context, answer.block, answer.notice))
        return self.reply(event, Answer(objection, *texts))


def claude_reply(event: str, answer: Answer) -> HookReply:
    """Return an answer as Claude Code takes it."""
    reply: HookReply = {}
    if answer.objection:
        reply["hookSpecificOutput"] = {
            "hookEventName": "PreToolUse",
            "permissionDecision": answer.objection.permission,
            "permissionDecisionReason": answer.objection.reason,
        }
    if answer.context:
        reply["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": answer.context}
    if answer.block:
        reply.update(decision="block", reason=answer.block)
    if answer.notice:
        reply.update(systemMessage=answer.notice)
    return reply


def _claude_edits(event: Mapping[str, Any], cwd: str) -> list[FileEdit]:
    tool, tool_input = text_field(event, "tool_name"), event.get("tool_input") or {}
    if tool not in EDIT_TOOLS:
        return []
    file = os.path.join(cwd, edited_path(tool, tool_input))
    return [FileEdit(file, partial(content_after, tool, tool_input))]


CLAUDE = Dialect("claude", dict, _claude_edits, claude_reply, can_ask=True)


def could_not_check(error: BaseException) -> str:
    """Return the notice for an error at the start or the end of a conversation."""
    return f"adr-ledger could not check this conversation's work: {describe_error(error)}"


def describe_error(error: BaseException) -> str:
    """Return an error in words, saying so if it is a bug of ours."""
    if isinstance(error, AdrError | OSError | HookTimeout):
        return str(error)
    if os.environ.get("ADR_DEBUG"):
        import traceback

        traceback.print_exception(error)
    return f"a fault in adr itself ({type(error).__name__}: {error}); ADR_DEBUG=1 shows the details"


def printable_lines(text: str) -> str:
    """Escape whatever could steer the terminal that Claude Code prints to, and keep the line breaks."""
    return "\n".join(map(printable, text.split("\n")))


def edited_path(tool: str, tool_input: Mapping[str, Any]) -> str:
    """Return the path that a call of an edit tool names."""
    path = text_field(tool_input, "notebook_path" if tool == "NotebookEdit" else "file_path")
    return os.path.expanduser(valid_path(path))


def valid_path(path: str) -> str:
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
