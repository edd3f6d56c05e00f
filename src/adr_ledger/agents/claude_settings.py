"""Our hooks in Claude Code's committed settings, which hold much else that is the user's."""

import codecs
import json
import os
import re
import shutil
from contextlib import suppress
from typing import Any, NamedTuple

from adr_ledger.agents.claude_protocol import MAX_HOOK_SECONDS, permission_reply
from adr_ledger.agents.edit_tools import EDIT_TOOLS
from adr_ledger.agents.grants import LOCAL_SETTINGS, SETTINGS, Objection
from adr_ledger.agents.hook_status import HookStatus
from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError
from adr_ledger.system.files import inside, write_atomically
from adr_ledger.tree.ignoring import would_be_listed

_HOOK_COMMAND = "adr-ledger hook claude"
# On a machine without the tool the shell exits 127, which alone would let the edit through.
_NOT_RUN = Objection("ask", "adr-ledger did not run, so this edit was not judged. Is it on PATH?")
_COMMAND_BY_EVENT = {
    "SessionStart": _HOOK_COMMAND,
    "PreToolUse": f"{_HOOK_COMMAND} || echo '{json.dumps(permission_reply(_NOT_RUN))}'",
    "Stop": _HOOK_COMMAND,
}

# The settings or a part of them. Their `hooks` map each event to a list of groups, and a group has a
# `matcher` of tools and its own list of `hooks`.
ClaudeSettings = dict[str, Any]


class ClaudeHooks(NamedTuple):
    """Our hooks for Claude Code in one project."""

    root: str

    def install(self) -> bool:
        """Add the hooks that are missing, and return whether there were any.

        A hook that the user has reworded, as with `uv run`, is left as it is.
        """
        stored, settings = _read_settings(self.root, SETTINGS)
        missing = _events_without_hook(settings)
        for event in missing:
            group: ClaudeSettings = {}
            if event == "PreToolUse":
                group["matcher"] = "|".join(_unwatched_tools(settings))
            command = _COMMAND_BY_EVENT[event]
            group["hooks"] = [{"type": "command", "command": command, "timeout": MAX_HOOK_SECONDS + 20}]
            settings.setdefault("hooks", {}).setdefault(event, []).append(group)
        if missing:
            _write_settings(self.root, stored, settings)
        return bool(missing)

    def uninstall(self) -> bool:
        """Remove the commands that are exactly as `install` wrote them, and return whether there were any."""
        stored, settings = _read_settings(self.root, SETTINGS)
        events = settings.get("hooks", {})
        changed = False
        for event, groups in list(events.items()):
            for group in list(groups):
                kept = [h for h in group["hooks"] if h.get("command") not in _COMMAND_BY_EVENT.values()]
                if kept == group["hooks"]:
                    continue
                changed = True
                group["hooks"] = kept
                if not kept:
                    groups.remove(group)
                if not groups:
                    del events[event]
        if changed:
            if not events:
                del settings["hooks"]
            _write_settings(self.root, stored, settings)
        return changed

    def status(self) -> HookStatus:
        """Return whether the hooks are in the settings, and would run on this machine."""
        status = self.status_in_settings()
        if status.state != "installed":
            return status
        if self._calls_plain_command() and not shutil.which("adr-ledger"):
            return HookStatus("claude", "faulty", f"{SETTINGS} calls `adr-ledger`, which is not on PATH")
        if not would_be_listed(self.root, SETTINGS):
            return status._replace(detail=f"{SETTINGS}, which git ignores, so nobody else has it")
        return status

    def status_in_settings(self) -> HookStatus:
        """Return the status as far as the settings alone tell it."""
        try:
            _, settings = _read_settings(self.root, SETTINGS)
            if not any(_our_groups(settings, event) for event in _COMMAND_BY_EVENT):
                return HookStatus("claude", "absent", SETTINGS)
            if missing := _events_without_hook(settings):
                return HookStatus("claude", "faulty", f"{SETTINGS} lacks all or part of {', '.join(missing)}")
            for name in (SETTINGS, LOCAL_SETTINGS):
                _, settings = _read_settings(self.root, name)
                if settings.get("disableAllHooks"):
                    return HookStatus("claude", "faulty", f"{name} sets disableAllHooks")
        except AdrError as error:
            return HookStatus("claude", "faulty", str(error))
        return HookStatus("claude", "installed", SETTINGS)

    def _calls_plain_command(self) -> bool:
        """Return whether a hook relies on PATH, and not on a wrapper such as `uv run`."""
        _, settings = _read_settings(self.root, SETTINGS)
        groups = [group for event in _COMMAND_BY_EVENT for group in _our_groups(settings, event)]
        return any(str(h.get("command")).startswith(_HOOK_COMMAND) for g in groups for h in g["hooks"])


def _events_without_hook(settings: ClaudeSettings) -> list[str]:
    """Return the events that our hook misses, wholly or for some edit tool."""
    missing = []
    for event in _COMMAND_BY_EVENT:
        if not _our_groups(settings, event) or (event == "PreToolUse" and _unwatched_tools(settings)):
            missing.append(event)
    return missing


def _unwatched_tools(settings: ClaudeSettings) -> list[str]:
    """Return the edit tools that no matcher of our hooks takes in."""
    tools = list(EDIT_TOOLS)
    for group in _our_groups(settings, "PreToolUse"):
        matcher = str(group.get("matcher") or "*")
        with suppress(re.error):
            tools = [tool for tool in tools if matcher != "*" and not re.fullmatch(matcher, tool)]
    return tools


def _our_groups(settings: ClaudeSettings, event: str) -> list[ClaudeSettings]:
    groups = settings.get("hooks", {}).get(event, [])
    return [group for group in groups if any(map(_is_our_blocking_hook, group["hooks"]))]


def _is_our_blocking_hook(hook: ClaudeSettings) -> bool:
    """Return whether a hook calls us, and neither in the background nor only on a condition."""
    words = f"{hook.get('command')} {hook.get('args') or ''}"
    is_ours = re.search(r"\badr(.ledger)?(\.exe)?\W+hook\W+claude\b", words)
    return bool(is_ours) and not any(map(hook.get, ("async", "asyncRewake", "if")))


def _read_settings(root: str, name: str) -> tuple[bytes, ClaudeSettings]:
    """Return a settings file's bytes and its content. Both are empty if there is no such file."""
    try:
        with open(inside(root, name), "rb") as stream:
            stored = stream.read()
    except FileNotFoundError:
        return b"", {}
    if not decode(stored).strip():
        return stored, {}
    try:
        settings = json.loads(stored, object_pairs_hook=_refuse_duplicate_keys)
    except (ValueError, RecursionError) as error:
        raise AdrError(f"{name} cannot be read as JSON, and is left as it is: {error}") from None
    if not _has_shape_of_settings(settings):
        raise AdrError(f"{name} does not have the shape of Claude Code's settings, and is left as it is")
    return stored, settings


def _has_shape_of_settings(settings: object) -> bool:
    def are_objects(value: object) -> bool:
        return isinstance(value, list) and all(isinstance(each, dict) for each in value)

    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        return False
    return all(
        are_objects(groups) and all(are_objects(group.get("hooks")) for group in groups)
        for groups in settings.get("hooks", {}).values()
    )


def _refuse_duplicate_keys(pairs: list[tuple[str, Any]]) -> ClaudeSettings:
    members: ClaudeSettings = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key `{key}` is there twice")
        members[key] = value
    return members


def _write_settings(root: str, stored: bytes, settings: ClaudeSettings) -> None:
    """Write the settings with the indentation, line ends and byte order mark of the stored file."""
    file = inside(root, SETTINGS)
    if not settings and not os.path.islink(file):
        os.unlink(file)
        return
    indent = re.search(r"^[ \t]+(?=\")", decode(stored), re.MULTILINE)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    if b"\r\n" in stored:
        text = text.replace("\n", "\r\n")
    if stored.startswith(codecs.BOM_UTF8):
        text = "\ufeff" + text
    write_atomically(os.path.realpath(file), text.encode(errors="backslashreplace"))
