"""Who may edit a path, whatever the edit holds."""

import os
from collections.abc import Sequence
from typing import Literal, NamedTuple

from adr_ledger.model import globs
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.ledger import STATE_FOLDER, Config

DEFAULT_AGENT = "claude"
SETTINGS, LOCAL_SETTINGS = ".claude/settings.json", ".claude/settings.local.json"
# The files and folders, of a project or of the user, in which an agent's hooks can be turned off.
_HOOK_SETTINGS = (
    *(SETTINGS, LOCAL_SETTINGS, ".cursor/hooks.json", ".codex/hooks.json", ".codex/config.toml"),
    *(".gemini/settings.json", ".github/hooks", ".copilot/hooks", ".copilot/settings.json"),
    *(".github/copilot/settings.json", ".github/copilot/settings.local.json"),
)

Permission = Literal["deny", "ask"]
PERMISSIONS: tuple[Permission, ...] = ("deny", "ask")  # the stronger first


class Objection(NamedTuple):
    """A reason to deny an edit, or to ask a person about it."""

    permission: Permission
    reason: str


def cannot_judge(why: str) -> Objection:
    """Return the objection that puts an edit to a person because we could not judge it."""
    return Objection("ask", f"adr-ledger could not judge this edit: {why}")


def grant_objection(config: Config, agent: str, path: str) -> Objection | None:
    """Object unless the agent's grant lets it edit the path. `deny` beats `ask`, and `ask` beats `edit`."""
    if config.agents is None:
        return None
    where = "`agents` in .adr/config.yaml"
    grant = config.agents.get(globs.nfc(agent))
    if grant is None:
        hint = did_you_mean(agent, config.agents)
        return Objection("deny", f"{where} grants the agent `{agent}` nothing{hint or '.'}")
    if globs.matcher(grant.deny)(path):
        return Objection("deny", f"{where} denies `{agent}` any edit of {path}.")
    if globs.matcher(grant.ask)(path):
        return Objection("ask", f"{where} lets `{agent}` edit {path} only if a person agrees.")
    if globs.matcher(grant.edit)(path):
        return None
    granted = ", ".join(grant.edit) or "nothing unasked"
    return Objection("deny", f"{where} does not grant {path} to `{agent}`, who may edit: {granted}.")


def ledger_objection(config: Config, path: str) -> Objection | None:
    """Ask a person about an edit to the ledger, since the rules are not the agent's to change."""
    folded = globs.nfc(path).casefold()  # some disks ignore letter case
    is_in_ledger = any(globs.is_under(folded, folder.casefold()) for folder in config.own_folders)
    # A config in any folder would make that folder a project with other rules.
    if is_in_ledger or STATE_FOLDER in folded.split("/"):
        return Objection("ask", f"{path} is part of the ledger, so a person must agree to this edit.")
    return None


def settings_objection(names: Sequence[str], home: str) -> Objection | None:
    """Ask a person about an edit that could turn the hooks off.

    `names` are the file's absolute paths. They may be outside the project, as the user's own settings are.
    """
    user_folder = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    in_use = [os.path.join(home, name) for name in _HOOK_SETTINGS] + [f"{user_folder}/settings.json"]
    if codex_folder := os.environ.get("CODEX_HOME"):
        in_use += [f"{codex_folder}/hooks.json", f"{codex_folder}/config.toml"]
    linked_to = set(map(os.path.realpath, in_use))
    for name in names:
        folded = name.replace("\\", "/").casefold() + "/"
        if name in linked_to or any(f"/{part}/" in folded for part in (*_HOOK_SETTINGS, ".git")):
            return Objection("ask", f"{name} can turn the hooks off, so a person must agree to this edit.")
    return None
