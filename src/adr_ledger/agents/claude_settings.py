"""Our hooks in Claude Code's committed settings, which hold much else that is the user's."""

import codecs
import json
import os
import re
from contextlib import suppress
from typing import Any

from adr_ledger.agents.claude_hook import MAX_SECONDS, permission
from adr_ledger.agents.edit_tools import EDIT_TOOLS
from adr_ledger.agents.grants import LOCAL_SETTINGS, SETTINGS, Objection
from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError
from adr_ledger.system.files import inside, write_atomically

_COMMAND = "adr-ledger hook claude"
# On a machine without the tool the shell exits 127, which alone would let the edit through.
_NOT_RUN = json.dumps(
    permission(Objection("ask", "adr-ledger did not run, so this edit was not judged. Is it on PATH?"))
)
_COMMANDS = {"SessionStart": _COMMAND, "PreToolUse": f"{_COMMAND} || echo '{_NOT_RUN}'", "Stop": _COMMAND}

Settings = dict[str, Any]


def install(root: str) -> bool:
    """Whether anything was added. A hook that the user has reworded, as with `uv run`, is left as it is."""
    held, settings = _read(root, SETTINGS)
    lacking = _lacking(settings)
    for event in lacking:
        group: Settings = {"matcher": "|".join(_unwatched(settings))} if event == "PreToolUse" else {}
        group["hooks"] = [{"type": "command", "command": _COMMANDS[event], "timeout": MAX_SECONDS + 20}]
        settings.setdefault("hooks", {}).setdefault(event, []).append(group)
    if lacking:
        _write(root, held, settings)
    return bool(lacking)


def uninstall(root: str) -> bool:
    """Whether anything was taken out. Only commands exactly as `install` wrote them are."""
    held, settings = _read(root, SETTINGS)
    events, changed = settings.get("hooks", {}), False
    for event, groups in list(events.items()):
        for group in list(groups):
            kept = [hook for hook in group["hooks"] if hook.get("command") not in _COMMANDS.values()]
            if kept != group["hooks"]:
                changed, group["hooks"] = True, kept
                if not kept:
                    groups.remove(group)
                if not groups:
                    del events[event]
    if changed:
        _write(root, held, {key: value for key, value in settings.items() if key != "hooks" or events})
    return changed


def state(root: str) -> tuple[str, str]:
    settings = _read(root, SETTINGS)[1]
    if not any(_groups_of_ours(settings, event) for event in _COMMANDS):
        return "absent", SETTINGS
    if lacking := _lacking(settings):
        return "faulty", f"{SETTINGS} lacks all or part of {', '.join(lacking)}"
    for name in (SETTINGS, LOCAL_SETTINGS):
        if _read(root, name)[1].get("disableAllHooks"):
            return "faulty", f"{name} sets disableAllHooks"
    return "installed", SETTINGS


def runs_from_path(root: str) -> bool:
    """Whether a hook needs the plain command, and has not been given another way to it."""
    settings = _read(root, SETTINGS)[1]
    hooks = (
        hook for event in _COMMANDS for group in _groups_of_ours(settings, event) for hook in group["hooks"]
    )
    return any(str(hook.get("command")).startswith(_COMMAND) for hook in hooks)


def _lacking(settings: Settings) -> list[str]:
    return [
        event
        for event in _COMMANDS
        if (_unwatched(settings) if event == "PreToolUse" else not _groups_of_ours(settings, event))
    ]


def _unwatched(settings: Settings) -> list[str]:
    tools = list(EDIT_TOOLS)
    for group in _groups_of_ours(settings, "PreToolUse"):
        matcher = str(group.get("matcher") or "*")
        with suppress(re.error):
            tools = [tool for tool in tools if matcher != "*" and not re.fullmatch(matcher, tool)]
    return tools


def _groups_of_ours(settings: Settings, event: str) -> list[Settings]:
    return [
        group
        for group in settings.get("hooks", {}).get(event, [])
        if any(map(_is_ours_and_heard, group["hooks"]))
    ]


def _is_ours_and_heard(hook: Settings) -> bool:
    """One that runs in the background cannot block, and one with a condition misses the other calls."""
    words = " ".join(map(str, [hook.get("command"), hook.get("args") or ""]))
    is_ours = re.search(r"\badr(.ledger)?(\.exe)?\W+hook\W+claude\b", words)
    return bool(is_ours) and not any(map(hook.get, ("async", "asyncRewake", "if")))


def _read(root: str, name: str) -> tuple[bytes, Settings]:
    try:
        with open(inside(root, name), "rb") as stream:
            held = stream.read()
    except FileNotFoundError:
        return b"", {}
    try:
        settings = json.loads(held, object_pairs_hook=_without_doubles) if decode(held).strip() else {}
    except (ValueError, RecursionError) as error:
        raise AdrError(f"{name} cannot be read as JSON, and is left as it is: {error}") from None
    events = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(events, dict) or not all(
        _are_objects(groups) and all(_are_objects(group.get("hooks")) for group in groups)
        for groups in events.values()
    ):
        raise AdrError(f"{name} does not have the shape of Claude Code's settings, and is left as it is")
    return held, settings


def _are_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _without_doubles(pairs: list[tuple[str, Any]]) -> Settings:
    members: Settings = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key `{key}` is there twice")
        members[key] = value
    return members


def _write(root: str, held: bytes, settings: Settings) -> None:
    link = inside(root, SETTINGS)
    if not settings and not os.path.islink(link):
        os.unlink(link)
        return
    indent = re.search(r"^[ \t]+(?=\")", decode(held), re.MULTILINE)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    data = text.replace("\n", "\r\n" if b"\r\n" in held else "\n").encode(errors="backslashreplace")
    write_atomically(os.path.realpath(link), codecs.BOM_UTF8 * held.startswith(codecs.BOM_UTF8) + data)
