"""Installs and removes the hooks for Claude Code and git, and says how they stand."""

import codecs
import json
import os
import re
import shlex
import shutil
import sysconfig
from collections.abc import Collection
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from adr_ledger.agents.claude_protocol import EDIT_TOOLS, MAX_HOOK_SECONDS, permission_reply
from adr_ledger.agents.grants import LOCAL_SETTINGS, SETTINGS, Objection
from adr_ledger.formats.text import decode, path_bytes, path_text
from adr_ledger.model.errors import AdrError
from adr_ledger.repo import git
from adr_ledger.repo.files import inside, write_atomically
from adr_ledger.repo.folders import path_below, work_tree_top
from adr_ledger.repo.work_tree import would_be_listed

HOOK_TARGETS = ("claude", "git")
GIT_STAGES = ("pre-commit", "pre-push")


_HOOK_COMMAND = "adr-ledger hook claude"
# On a machine without the tool the shell exits 127, which alone would let the edit through.
_NOT_RUN = Objection("ask", "adr-ledger did not run, so this edit was not judged. Is it on PATH?")
_COMMAND_BY_EVENT = {
    "SessionStart": _HOOK_COMMAND,
    "PreToolUse": f"{_HOOK_COMMAND} || echo '{json.dumps(permission_reply(_NOT_RUN))}'",
    "Stop": _HOOK_COMMAND,
}
_SCRIPT_HEAD = "#!/bin/sh\n# Written by `adr-ledger hook install`; `adr-ledger hook uninstall` removes it.\n"
_OUR_SCRIPT = re.compile(re.escape(_SCRIPT_HEAD) + r"(?:PATH=.*\n)?exec adr-ledger hook git \S+ -- (.*)\n")

# The settings or a part of them. Their `hooks` map each event to a list of groups, and a group has a
# `matcher` of tools and its own list of `hooks`.
_Settings = dict[str, Any]


class HookStatus(NamedTuple):
    """Whether a hook is installed. A faulty one is there, and would not do its job."""

    hook: str  # `claude`, `pre-commit` or `pre-push`
    state: Literal["installed", "absent", "faulty"]
    detail: str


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
            group: _Settings = {}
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


class GitHook(NamedTuple):
    """One of git's hook scripts, seen from one project. The projects of a repository share its hooks."""

    stage: str
    file: str
    project: str  # this project's root, from the top of the work tree
    is_committed: bool  # core.hooksPath names a folder of the work tree
    is_shared: bool  # it names one that other repositories may use too

    def install(self) -> bool:
        """Make the script check this project too, and return whether that changed anything."""
        if self.status().state == "installed":
            return False
        projects = self._checked_projects()
        advice = f"and is left as it is; it can call `{self._command([self.project])}`"
        if self.is_shared:
            raise AdrError(f"{self.file} is in a folder that other repositories may share, {advice}")
        if projects is None:
            raise AdrError(f"{self.file} is someone else's hook, {advice}")
        self._write(sorted({*projects, self.project}))
        return True

    def uninstall(self) -> bool:
        """Take this project out of the script, and return whether it was there."""
        projects = self._checked_projects()
        if projects is None or self.project not in projects:
            return False
        if others := [project for project in projects if project != self.project]:
            self._write(others)
        else:
            os.unlink(self.file)
        return True

    def status(self) -> HookStatus:
        """Return whether git would check this project. Someone else's script counts if it calls us."""
        projects = self._checked_projects()
        if projects is None and f"hook git {self.stage}" not in self._text():
            detail = f"{self.file} is someone else's hook; it can call `{self._command([self.project])}`"
            return HookStatus(self.stage, "absent", detail)
        if projects is not None and self.project not in projects:
            return HookStatus(self.stage, "absent", self.file)
        if not os.access(self.file, os.X_OK):
            return HookStatus(self.stage, "faulty", f"{self.file} is not executable")
        return HookStatus(self.stage, "installed", self.file)

    def _command(self, projects: list[str]) -> str:
        return shlex.join(["adr-ledger", "hook", "git", self.stage, "--", *projects])

    def _checked_projects(self) -> list[str] | None:
        """Return the projects that the script checks, or None if it is not exactly as we write it."""
        if not os.path.lexists(self.file):
            return []
        ours = _OUR_SCRIPT.fullmatch(self._text())
        if not ours or os.path.islink(self.file):
            return None
        try:
            projects = shlex.split(ours[1])
        except ValueError:
            return None
        return projects if shlex.join(projects) == ours[1] else None

    def _text(self) -> str:
        try:
            with open(self.file, "rb") as stream:
                return path_text(stream.read())
        except OSError:
            return ""

    def _write(self, projects: list[str]) -> None:
        text = _SCRIPT_HEAD
        # Editors run git without the shell's PATH. A committed script cannot name this machine's folders.
        if not self.is_committed:
            text += f'PATH="$PATH":{shlex.quote(sysconfig.get_path("scripts"))}\n'
        write_atomically(self.file, path_bytes(f"{text}exec {self._command(projects)}\n"))
        os.chmod(self.file, 0o755)


Hook = ClaudeHooks | GitHook


def hooks_of(root: str, targets: Collection[str] = ()) -> list[Hook]:
    """Return the hooks of these targets, installed or not. With no target, all that the project can have."""
    hooks: list[Hook] = []
    if not targets or "claude" in targets:
        hooks.append(ClaudeHooks(root))
    top = work_tree_top(root)
    if top is None and "git" in targets:
        raise AdrError("git hooks need a git repository")
    if top and (not targets or "git" in targets):
        lines = path_text(git.run(top, "rev-parse", "--git-path", "hooks", "--git-common-dir")).splitlines()
        folder, git_folder = (os.path.realpath(os.path.join(top, line)) for line in lines)
        is_private = path_below(git_folder, folder) is not None
        is_committed = not is_private and path_below(top, folder) is not None
        is_shared = not is_private and not is_committed
        project = path_below(top, root) or "."
        for stage in GIT_STAGES:
            hooks.append(GitHook(stage, os.path.join(folder, stage), project, is_committed, is_shared))
    return hooks


def hook_statuses(root: str) -> list[HookStatus]:
    """Return the status of every hook that this project can have."""
    return [hook.status() for hook in hooks_of(root)]


def _events_without_hook(settings: _Settings) -> list[str]:
    """Return the events that our hook misses, wholly or for some edit tool."""
    missing = []
    for event in _COMMAND_BY_EVENT:
        if not _our_groups(settings, event) or (event == "PreToolUse" and _unwatched_tools(settings)):
            missing.append(event)
    return missing


def _unwatched_tools(settings: _Settings) -> list[str]:
    """Return the edit tools that no matcher of our hooks takes in."""
    tools = list(EDIT_TOOLS)
    for group in _our_groups(settings, "PreToolUse"):
        matcher = str(group.get("matcher") or "*")
        with suppress(re.error):
            tools = [tool for tool in tools if matcher != "*" and not re.fullmatch(matcher, tool)]
    return tools


def _our_groups(settings: _Settings, event: str) -> list[_Settings]:
    groups = settings.get("hooks", {}).get(event, [])
    return [group for group in groups if any(map(_is_our_blocking_hook, group["hooks"]))]


def _is_our_blocking_hook(hook: _Settings) -> bool:
    """Return whether a hook calls us, and neither in the background nor only on a condition."""
    words = f"{hook.get('command')} {hook.get('args') or ''}"
    is_ours = re.search(r"\badr(.ledger)?(\.exe)?\W+hook\W+claude\b", words)
    return bool(is_ours) and not any(map(hook.get, ("async", "asyncRewake", "if")))


def _read_settings(root: str, name: str) -> tuple[bytes, _Settings]:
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


def _refuse_duplicate_keys(pairs: list[tuple[str, Any]]) -> _Settings:
    members: _Settings = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key `{key}` is there twice")
        members[key] = value
    return members


def _write_settings(root: str, stored: bytes, settings: _Settings) -> None:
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
