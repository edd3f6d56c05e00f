"""Installs and removes our hooks in a coding agent's settings file, and says how they stand."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from adr_ledger.agents.dialects import DIALECTS
from adr_ledger.agents.edit_tools import EDIT_TOOLS, saved_like
from adr_ledger.agents.grants import LOCAL_SETTINGS, SETTINGS, Objection
from adr_ledger.agents.protocol import MAX_HOOK_SECONDS, Answer
from adr_ledger.formats import json_comments
from adr_ledger.formats.text import decode
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import CONFIG_PATHS
from adr_ledger.repo import git
from adr_ledger.repo.files import inside, write_atomically
from adr_ledger.repo.folders import find_root, work_tree_top
from adr_ledger.repo.work_tree import would_be_listed

_TIMEOUT = MAX_HOOK_SECONDS + 20
_NOT_RUN = Objection("ask", "adr-ledger did not run, so this edit was not judged. Is it on PATH?")
_NOT_RUN_AT_STOP = "adr-ledger did not run, so this work was not checked. Is it on PATH?"

# The settings or a part of them. Their `hooks` map each event to a list of groups. A group has a
# `matcher` of tools and its own list of `hooks` or, in a flat file, is itself the one hook.
_Settings = dict[str, Any]


class _Layout(NamedTuple):
    """Where one agent keeps its hooks, and in what shape."""

    file: str
    events: tuple[str, str, str]  # at the start, before an edit, and at stop
    tools: tuple[str, ...]  # what the matcher must take in
    keys: Mapping[str, object]  # those of every hook, beside its command
    is_flat: bool = False
    allows_comments: bool = False

    @property
    def before_edit(self) -> str:
        return self.events[1]


_CLAUDE_EVENTS = ("SessionStart", "PreToolUse", "Stop")
_KEYS = {"type": "command", "timeout": _TIMEOUT}
LAYOUTS = {
    "claude": _Layout(SETTINGS, _CLAUDE_EVENTS, EDIT_TOOLS, _KEYS),
    "cursor": _Layout(
        ".cursor/hooks.json", ("sessionStart", "preToolUse", "stop"), ("Write", "Delete"), _KEYS, is_flat=True
    ),
    "codex": _Layout(
        ".codex/hooks.json",
        _CLAUDE_EVENTS,
        ("apply_patch",),
        _KEYS | {"commandWindows": "adr-ledger hook codex"},
    ),
    "gemini": _Layout(
        ".gemini/settings.json",
        ("SessionStart", "BeforeTool", "AfterAgent"),
        ("write_file", "replace"),
        _KEYS | {"timeout": _TIMEOUT * 1000},  # in milliseconds
        allows_comments=True,
    ),
    "copilot": _Layout(
        ".github/hooks/adr-ledger.json", _CLAUDE_EVENTS, ("Write", "Edit"), _KEYS, is_flat=True
    ),
}


class HookStatus(NamedTuple):
    """Whether a hook is installed. A faulty one is there, and would not do its job."""

    hook: str  # an agent's name, `pre-commit` or `pre-push`
    state: Literal["installed", "absent", "faulty"]
    detail: str


class AgentHooks(NamedTuple):
    """One agent's hooks for one project.

    An agent loads hooks from the folder where it starts, so a project in a subfolder of a repository has
    them both there and at the top.
    """

    agent: str
    root: str

    def install(self) -> bool:
        """Add the hooks that are missing, and return whether that changed anything."""
        changed = [file.install() for file in self._files()]
        return any(changed)

    def uninstall(self) -> bool:
        """Remove the hooks, but not those at the top if another project has them too."""
        own, *above = self._files()
        changed = own.uninstall()
        for top in above:
            others = set(projects_below(top.folder)) - {self.root}
            if not any(root == top.folder or top._replace(folder=root).mentions_us() for root in others):
                changed |= top.uninstall()
        return changed

    def mentions_us(self) -> bool:
        return any(file.mentions_us() for file in self._files())

    def status(self) -> HookStatus:
        """Return whether the hooks are in the settings, and would run on this machine."""
        status, top = self.status_in_settings(), self._files()[-1]
        if status.state != "installed":
            return status
        if top.calls_plain_command() and not shutil.which("adr-ledger"):
            detail = f"{status.detail} calls `adr-ledger`, which is not on PATH"
            return HookStatus(self.agent, "faulty", detail)
        if top.folder != self.root and find_root(start=self.root) != self.root:
            detail = f"a hook at the top of the repository finds a project only by its {CONFIG_PATHS[0]}"
            return HookStatus(self.agent, "faulty", detail)
        if not would_be_listed(top.folder, top.layout.file):
            return status._replace(detail=f"{status.detail}, which git ignores, so nobody else has it")
        if self.agent == "codex":
            return status._replace(detail=f"{status.detail}; Codex skips them until you trust them in /hooks")
        return status

    def status_in_settings(self) -> HookStatus:
        """Return the status as far as the settings alone tell it."""
        own, *above = (file.status() for file in self._files())
        if not above or own.state == "faulty":
            return own
        (top,) = above
        if top.state == "absent" and own.state == "installed":
            detail = "an agent that starts at the top of the repository runs no hook"
            return HookStatus(self.agent, "faulty", f"{detail}; run `adr hook install {self.agent}`")
        return top._replace(detail=f"at the top of the repository, {top.detail}")

    def _files(self) -> list["_SettingsFile"]:
        folders = dict.fromkeys([self.root, work_tree_top(self.root) or self.root])
        return [_SettingsFile(self.agent, folder) for folder in folders]


def projects_below(folder: str) -> list[str]:
    """Return the roots that have a config, at or below a folder of a repository."""
    if not work_tree_top(folder):
        return []
    patterns = [f":(glob)**/{config}" for config in CONFIG_PATHS]
    arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns]
    listed = git.records(git.run(folder, "--no-literal-pathspecs", *arguments))
    configs = [os.path.normpath(os.path.join(folder, path)) for path in listed]
    return sorted({os.path.dirname(os.path.dirname(file)) for file in configs if os.path.isfile(file)})


class _SettingsFile(NamedTuple):
    """One agent's settings in one folder."""

    agent: str
    folder: str

    @property
    def layout(self) -> _Layout:
        return LAYOUTS[self.agent]

    def install(self) -> bool:
        """Add the hooks that are missing. One that the user has reworded, as with `uv run`, is left."""
        stored, settings = self._read(self.layout.file)
        outdated = [
            hook for hook in self._all_hooks(settings) if hook.get("command") == self._first_release_command()
        ]
        for hook in outdated:
            hook["command"] = self._guarded_command()
        missing = self._events_without_hook(settings)
        for event in missing:
            group = self._new_group(event, settings)
            if self.layout.is_flat:
                settings.setdefault("version", 1)
            settings.setdefault("hooks", {}).setdefault(event, []).append(group)
        if missing or outdated:
            self._write(stored, settings)
        return bool(missing or outdated)

    def _new_group(self, event: str, settings: _Settings) -> _Settings:
        """Return the entry that runs our hook at an event."""
        group: _Settings = {}
        hook = {"command": self._plain_command(), **self.layout.keys}
        if event == self.layout.before_edit:
            group["matcher"] = "|".join(self._unwatched_tools(settings))
            # If our command cannot run, the edit must not go through. Only Cursor has a key for that.
            if self.agent == "cursor":
                hook["failClosed"] = True
            else:
                hook["command"] = self._guarded_command()
        elif event == "AfterAgent":  # Gemini CLI takes a failure here for a block, and never stops
            hook["command"] = self._guarded_command("Stop")
        if self.layout.is_flat:
            return group | hook
        return group | {"hooks": [hook]}

    def uninstall(self) -> bool:
        """Remove the commands that are exactly as `install` wrote them, and return whether there were any."""
        stored, settings = self._read(self.layout.file)
        ours = (
            self._plain_command(),
            self._first_release_command(),
            self._guarded_command(),
            self._guarded_command("Stop"),
        )
        events = settings.get("hooks", {})
        changed = False
        for event, groups in list(events.items()):
            for group in list(groups):
                kept = [hook for hook in self._hooks_in(group) if hook.get("command") not in ours]
                if kept == self._hooks_in(group):
                    continue
                changed = True
                if kept:
                    group["hooks"] = kept
                else:
                    groups.remove(group)
                if not groups:
                    del events[event]
        if changed:
            if not events:
                del settings["hooks"]
            if self.layout.is_flat and settings == {"version": 1}:
                settings = {}
            self._write(stored, settings)
        return changed

    def status(self) -> HookStatus:
        file = self.layout.file
        try:
            _, settings = self._read(file)
            if not any(self._our_groups(settings, event) for event in self.layout.events):
                return HookStatus(self.agent, "absent", file)
            if missing := self._events_without_hook(settings):
                return HookStatus(self.agent, "faulty", f"{file} lacks all or part of {', '.join(missing)}")
            for name in (file, LOCAL_SETTINGS) if file == SETTINGS else (file,):
                _, settings = self._read(name)
                if settings.get("disableAllHooks"):
                    return HookStatus(self.agent, "faulty", f"{name} sets disableAllHooks")
            if self._is_switched_off(settings):
                return HookStatus(self.agent, "faulty", f"{file} turns hooks off in hooksConfig")
        except AdrError as error:
            return HookStatus(self.agent, "faulty", str(error))
        return HookStatus(self.agent, "installed", file)

    def _is_switched_off(self, settings: _Settings) -> bool:
        """Return whether Gemini CLI's `hooksConfig` turns off all hooks, or lists one of ours as disabled."""
        switches = settings.get("hooksConfig")
        if not isinstance(switches, dict):
            return False
        ours = filter(self._is_our_blocking_hook, self._all_hooks(settings))
        names = [hook.get("name") or hook.get("command") for hook in ours]
        disabled = switches.get("disabled")
        is_listed = isinstance(disabled, list) and any(name in disabled for name in names)
        return is_listed or switches.get("enabled") is False

    def mentions_us(self) -> bool:
        """Return whether the file has our command, even if it cannot be read as settings."""
        try:
            with open(os.path.join(self.folder, self.layout.file), "rb") as stream:
                return self._is_our_command(decode(stream.read()))
        except OSError:
            return False

    def calls_plain_command(self) -> bool:
        """Return whether a hook relies on PATH, and not on a wrapper such as `uv run`."""
        _, settings = self._read(self.layout.file)
        return any(str(h.get("command")).startswith(self._plain_command()) for h in self._all_hooks(settings))

    def _plain_command(self) -> str:
        return f"adr-ledger hook {self.agent}"

    def _reply_if_not_run(self, event: str = "PreToolUse") -> str:
        answer = Answer(notice=_NOT_RUN_AT_STOP) if event == "Stop" else Answer(_NOT_RUN)
        return json.dumps(DIALECTS[self.agent].reply_to(event, answer))

    def _first_release_command(self) -> str:
        """Return the command as the first release installed it, which Windows PowerShell cannot parse."""
        return f"{self._plain_command()} || echo '{self._reply_if_not_run()}'"

    def _guarded_command(self, event: str = "PreToolUse") -> str:
        """Return a command that replies even if ours fails to run, which alone would let an edit through.

        The agent picks the shell, so the line is for both sh and PowerShell. To sh, the backquotes hold
        nothing and `#>` starts a comment. To PowerShell, all from `<#` to `#>` is a comment.
        """
        echo = f"echo '{self._reply_if_not_run(event)}'"
        return f"{self._plain_command()} `# <#` || {echo} #>; if (-not $?) {{ {echo} }}"

    def _events_without_hook(self, settings: _Settings) -> list[str]:
        """Return the events that our hook misses, wholly or for some edit tool."""
        return [
            event
            for event in self.layout.events
            if not self._our_groups(settings, event)
            or (event == self.layout.before_edit and self._unwatched_tools(settings))
        ]

    def _unwatched_tools(self, settings: _Settings) -> list[str]:
        """Return the edit tools that no matcher of our hooks takes in."""
        groups = self._our_groups(settings, self.layout.before_edit)
        matchers = [str(group.get("matcher") or "*") for group in groups]
        return [tool for tool in self.layout.tools if not any(self._matches(m, tool) for m in matchers)]

    def _matches(self, matcher: str, tool: str) -> bool:
        """Return whether a matcher takes in a tool. It is `*`, a list of names or a regular expression."""
        names = ("apply_patch", "Edit", "Write") if tool == "apply_patch" else (tool,)
        if self.agent == "claude" and re.fullmatch(r"[\w ,|-]+", matcher):
            return tool in map(str.strip, re.split("[,|]", matcher))
        search = re.search if self.agent in ("claude", "gemini") else re.fullmatch
        try:
            return matcher == "*" or any(search(matcher, name) for name in names)
        except re.error:
            return False

    def _hooks_in(self, group: _Settings) -> list[_Settings]:
        return [group] if self.layout.is_flat else group["hooks"]

    def _all_hooks(self, settings: _Settings) -> Iterator[_Settings]:
        for groups in settings.get("hooks", {}).values():
            for group in groups:
                yield from self._hooks_in(group)

    def _our_groups(self, settings: _Settings, event: str) -> list[_Settings]:
        groups = settings.get("hooks", {}).get(event, [])
        return [group for group in groups if any(map(self._is_our_blocking_hook, self._hooks_in(group)))]

    def _is_our_blocking_hook(self, hook: _Settings) -> bool:
        """Return whether a hook calls us, and neither in the background nor only on a condition."""
        words = " ".join(str(hook.get(key, "")) for key in ("bash", "exec", "command", "args"))
        return self._is_our_command(words) and not any(map(hook.get, ("async", "asyncRewake", "if")))

    def _is_our_command(self, text: str) -> bool:
        return bool(re.search(rf"\badr(.ledger)?(\.exe)?\W+(args\W+)?hook\W+{self.agent}\b", text))

    def _read(self, name: str) -> tuple[bytes, _Settings]:
        """Return a settings file's bytes and its content. Both are empty if there is no such file."""
        try:
            with open(inside(self.folder, name), "rb") as stream:
                stored = stream.read()
        except FileNotFoundError:
            return b"", {}
        if not decode(stored).strip():
            return stored, {}
        try:
            if self.layout.allows_comments:
                settings = json_comments.loads(stored.decode("utf-8-sig"))
            else:
                settings = json.loads(stored, object_pairs_hook=_refuse_duplicate_keys)
        except (ValueError, RecursionError) as error:
            raise AdrError(f"{name} cannot be read as JSON, and is left as it is: {error}") from None
        if not self._has_shape_of_settings(settings):
            raise AdrError(f"{name} does not have the shape of the agent's settings, and is left as it is")
        return stored, settings

    def _has_shape_of_settings(self, settings: object) -> bool:
        def are_objects(value: object) -> bool:
            return isinstance(value, list) and all(isinstance(each, dict) for each in value)

        if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
            return False
        return all(
            are_objects(groups) and (self.layout.is_flat or all(are_objects(g.get("hooks")) for g in groups))
            for groups in settings.get("hooks", {}).values()
        )

    def _write(self, stored: bytes, settings: _Settings) -> None:
        """Write the settings with the comments, indentation, line ends and byte order mark of the file."""
        file = inside(self.folder, self.layout.file)
        old = decode(stored)
        if not settings and not os.path.islink(file) and not json_comments.has_comments(old):
            os.unlink(file)
            return
        indent = re.search(r"^[ \t]+(?=\")", old, re.MULTILINE)
        text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        text = json_comments.with_comments_of(old, text)
        write_atomically(os.path.realpath(file), saved_like(stored, text, errors="backslashreplace"))


def _refuse_duplicate_keys(pairs: list[tuple[str, Any]]) -> _Settings:
    members: _Settings = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key `{key}` is there twice")
        members[key] = value
    return members
