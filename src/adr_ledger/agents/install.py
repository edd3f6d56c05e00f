"""Installs and removes the hooks for coding agents and git, and says how they stand."""

import os
import re
import shlex
import sysconfig
from collections.abc import Collection
from typing import NamedTuple

from adr_ledger.agents.grants import DEFAULT_AGENT
from adr_ledger.agents.settings import LAYOUTS, AgentHooks, HookStatus
from adr_ledger.formats.text import path_bytes, path_text
from adr_ledger.model.errors import AdrError
from adr_ledger.repo import git
from adr_ledger.repo.files import write_atomically
from adr_ledger.repo.folders import path_below, work_tree_top

HOOK_TARGETS = (*LAYOUTS, "git")
GIT_STAGES = ("pre-commit", "pre-push")

_SCRIPT_HEAD = "#!/bin/sh\n# Written by `adr-ledger hook install`; `adr-ledger hook uninstall` removes it.\n"
_OUR_SCRIPT = re.compile(re.escape(_SCRIPT_HEAD) + r"(?:PATH=.*\n)?exec adr-ledger hook git \S+ -- (.*)\n")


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
        if projects is None and not re.search(rf"(?m)^[^#\n]*hook git {self.stage}", self._text()):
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


Hook = AgentHooks | GitHook


def hooks_of(root: str, targets: Collection[str] = ()) -> list[Hook]:
    """Return the hooks of these targets, installed or not.

    With no target they are Claude Code's, git's, and those of any other agent whose settings have ours.
    """
    hooks: list[Hook] = []
    for agent in LAYOUTS:
        hook = AgentHooks(agent, root)
        if agent in targets or (not targets and (agent == DEFAULT_AGENT or hook.mentions_us())):
            hooks.append(hook)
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
