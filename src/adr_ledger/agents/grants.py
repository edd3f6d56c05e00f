"""Who may edit a path, whatever the edit holds."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.model import globs
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.ledger import STATE_FOLDER, Config

DEFAULT_AGENT = "claude"
SETTINGS, LOCAL_SETTINGS = ".claude/settings.json", ".claude/settings.local.json"


class Objection(NamedTuple):
    permission: str  # `deny` or `ask`
    reason: str


def cannot_judge(why: str) -> Objection:
    return Objection("ask", f"adr-ledger could not judge this edit: {why}")


def by_grant(config: Config, agent: str, path: str) -> Objection | None:
    """Deny beats ask, ask beats edit, and the rest is denied."""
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


def by_ledger(config: Config, path: str) -> Objection | None:
    """The rules are not the agent's to change. Letter case is ignored, as some disks ignore it."""
    folded = globs.nfc(path).casefold()
    # A config in any folder would make that folder a project with other rules.
    if STATE_FOLDER in folded.split("/") or any(
        globs.is_under(folded, folder.casefold()) for folder in config.own_folders
    ):
        return Objection("ask", f"{path} is part of the ledger, so a person must agree to this edit.")
    return None


def by_hook_settings(names: Sequence[str], home: str) -> Objection | None:
    """For a file's full names, also outside the project: the user's own settings can turn every hook off."""
    users = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    in_use = [os.path.join(home, SETTINGS), os.path.join(home, LOCAL_SETTINGS), f"{users}/settings.json"]
    linked_to = set(map(os.path.realpath, in_use))
    for name in names:
        folded = name.replace("\\", "/").casefold() + "/"
        if name in linked_to or any(f"/{part}/" in folded for part in (SETTINGS, LOCAL_SETTINGS, ".git")):
            return Objection("ask", f"{name} can turn the hooks off, so a person must agree to this edit.")
    return None
