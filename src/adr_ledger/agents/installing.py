"""Installing and removing the hooks, and saying how they stand."""

import shutil
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

from adr_ledger.agents import claude_settings, git_hooks
from adr_ledger.model.errors import AdrError
from adr_ledger.system.folders import work_tree_top
from adr_ledger.tree.ignoring import would_be_listed

TARGETS = ("claude", "git")


class HookStatus(NamedTuple):
    hook: str  # `claude`, `pre-commit` or `pre-push`
    state: str  # `installed`, `absent`, or `faulty` for one that is there and would not do its job
    detail: str


class Hook(NamedTuple):
    name: str
    state: Callable[[], tuple[str, str]]
    install: Callable[[], bool]  # this and the next say whether anything changed, or raise AdrError
    uninstall: Callable[[], bool]

    def status(self) -> HookStatus:
        try:
            return HookStatus(self.name, *self.state())
        except AdrError as error:
            return HookStatus(self.name, "faulty", str(error))


def hooks(root: str, targets: Collection[str] = ()) -> Iterator[Hook]:
    """With no target, all that this project can have."""
    if not targets or "claude" in targets:
        steps = partial(claude_settings.install, root), partial(claude_settings.uninstall, root)
        yield Hook("claude", partial(_claude_state, root), *steps)
    if "git" in targets or (not targets and work_tree_top(root)):
        for script in git_hooks.scripts(root):
            steps = partial(git_hooks.install, script), partial(git_hooks.uninstall, script)
            yield Hook(script.stage, partial(git_hooks.state, script), *steps)


def hook_statuses(root: str) -> list[HookStatus]:
    return [hook.status() for hook in hooks(root)]


def _claude_state(root: str) -> tuple[str, str]:
    state, detail = claude_settings.state(root)
    if state == "installed" and claude_settings.runs_from_path(root) and not shutil.which("adr-ledger"):
        return "faulty", f"{detail} calls `adr-ledger`, which is not on PATH"
    if state == "installed" and not would_be_listed(root, detail):
        return state, f"{detail}, which git ignores, so nobody else has it"
    return state, detail
