"""How the hooks of Cursor, Codex, Gemini CLI and Copilot differ from Claude Code's: payloads and replies."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from adr_ledger.agents.edit_tools import FileEdit, content_after, edited_path, patch_edits, text_field
from adr_ledger.agents.protocol import CLAUDE, Answer, Dialect, HookReply, claude_reply
from adr_ledger.model.errors import AdrError

# Claude Code's name for each of the others' events, and for each key of their tools' input.
_EVENTS = {
    "sessionStart": "SessionStart",
    "preToolUse": "PreToolUse",
    "BeforeTool": "PreToolUse",
    "stop": "Stop",
    "AfterAgent": "Stop",
}
_KEYS = {
    "path": "file_path",
    "filePath": "file_path",
    "contents": "content",
    "file_text": "content",
    "old_str": "old_string",
    "oldString": "old_string",
    "new_str": "new_string",
    "newString": "new_string",
    "allow_multiple": "replace_all",
}
_PATCH_KEYS = ("command", "input", "patch")
_DELETE = "Delete"
_EDIT_TOOLS = {
    *("Write", "Edit", "MultiEdit", "StrReplace", "ApplyPatch", _DELETE, "apply_patch"),
    *("write_file", "replace"),  # Gemini CLI
    *("create", "edit", "str_replace_editor"),  # Copilot CLI
    *("create_file", "replace_string_in_file", "multi_replace_string_in_file"),  # Copilot in VS Code
    *("insert_edit_into_file", "edit_notebook_file", "editFiles"),
}


def _as_claude_event(event: dict[str, Any]) -> dict[str, Any]:
    """Return an event with Claude Code's names. Copilot's camelCase events do not name themselves."""
    name = event.get("hook_event_name")
    if "toolName" in event and "toolResult" not in event:
        name = name or "PreToolUse"
    elif "stopReason" in event:
        name = name or "Stop"
    elif "sessionId" in event and "source" in event:
        name = name or "SessionStart"
    if event.get("status") in ("aborted", "error"):  # the person stopped Cursor, so it must not go on
        name = "Interrupted"
    workspace = next(iter(event.get("workspace_roots") or ()), "")
    return event | {
        "hook_event_name": _EVENTS.get(name, name) if isinstance(name, str) else None,
        "session_id": event.get("conversation_id") or event.get("session_id") or event.get("sessionId"),
        "cwd": event.get("cwd") or re.sub(r"^/(?=[A-Za-z]:)", "", workspace),  # Cursor writes `/C:/...`
        "tool_name": event.get("tool_name", event.get("toolName")),
        "tool_input": event.get("tool_input", event.get("toolArgs")),
    }


def _edits(event: Mapping[str, Any], cwd: str) -> list[FileEdit]:
    """Return the edits of a tool call. Copilot gives several tools one name, so the input tells which."""
    tool, given = text_field(event, "tool_name"), event["tool_input"]
    if tool not in _EDIT_TOOLS:
        return []
    if isinstance(given, str):  # Copilot's arguments are JSON in a string, or a bare patch
        with suppress(ValueError):
            given = json.loads(given)
    if not isinstance(given, dict):
        given = {"patch": given}
    for key in _PATCH_KEYS:
        if isinstance(given.get(key), str) and "*** Begin Patch" in given[key]:
            return patch_edits(given[key], cwd)
    if given.get("command") == "view":
        return []
    by_file: dict[str, list[dict[str, Any]]] = {}
    only_named = [{"file_path": file} for file in given.get("files") or ()]  # VS Code's `editFiles`
    for part in given.get("replacements") or only_named or [given]:
        renamed = {_KEYS.get(key, key): value for key, value in part.items()}
        by_file.setdefault(os.path.join(cwd, edited_path(tool, renamed)), []).append(renamed)
    return [FileEdit(file, partial(_content_after, tool, parts)) for file, parts in by_file.items()]


def _content_after(tool: str, parts: list[dict[str, Any]], old: bytes | None) -> bytes | None:
    if tool == _DELETE:
        return None
    if "old_string" in parts[0]:
        return content_after("MultiEdit", {"edits": [{"new_string": ""} | part for part in parts]}, old)
    if "content" in parts[0]:
        return content_after("Write", parts[0], old)
    raise AdrError(f"this call of `{tool}` gives neither the whole file nor the text that it replaces")


def _cursor_reply(event: str, answer: Answer) -> HookReply:
    if answer.objection:
        # Both are sent, since Cursor does not always show the model the one that is meant for it.
        reason = answer.objection.reason
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    reply = {"additional_context": answer.context, "followup_message": answer.block}
    return {key: text for key, text in reply.items() if text}


def _gemini_reply(event: str, answer: Answer) -> HookReply:
    reply = claude_reply(event, answer._replace(objection=None))
    reason = answer.objection.reason if answer.objection else answer.block
    if reason:
        reply.update(decision="deny", reason=reason)
    return reply


def _copilot_reply(event: str, answer: Answer) -> HookReply:
    """Return each field twice: the CLI reads the top level, and VS Code reads `hookSpecificOutput`."""
    reply = claude_reply(event, answer)
    if answer.block:
        reply["hookSpecificOutput"] = {"hookEventName": event, "decision": "block", "reason": answer.block}
    nested = reply.get("hookSpecificOutput")
    if isinstance(nested, dict):
        reply.update({key: text for key, text in nested.items() if key != "hookEventName"})
    return reply


DIALECTS = {
    "claude": CLAUDE,
    "cursor": Dialect("cursor", _as_claude_event, _edits, _cursor_reply, can_ask=False),
    "codex": Dialect("codex", _as_claude_event, _edits, claude_reply, can_ask=False),
    "gemini": Dialect("gemini", _as_claude_event, _edits, _gemini_reply, can_ask=False),
    "copilot": Dialect("copilot", _as_claude_event, _edits, _copilot_reply, can_ask=True),
}
