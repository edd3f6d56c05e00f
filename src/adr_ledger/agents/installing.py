"""The hooks that a project can have."""

from collections.abc import Collection

from adr_ledger.agents.claude_settings import ClaudeHooks
from adr_ledger.agents.git_hooks import GitHook, git_hooks_of
from adr_ledger.agents.hook_status import HookStatus
from adr_ledger.system.folders import work_tree_top

HOOK_TARGETS = ("claude", "git")

Hook = ClaudeHooks | GitHook


def hooks_of(root: str, targets: Collection[str] = ()) -> list[Hook]:
    """Return the hooks of these targets or, with no target, all that this project can have."""
    hooks: list[Hook] = []
    if not targets or "claude" in targets:
        hooks.append(ClaudeHooks(root))
    if "git" in targets or (not targets and work_tree_top(root)):
        hooks += git_hooks_of(root)
    return hooks


def hook_statuses(root: str) -> list[HookStatus]:
    """Return the status of every hook that this project can have."""
    return [hook.status() for hook in hooks_of(root)]
