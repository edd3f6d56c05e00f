"""Who may edit a path, whatever the edit holds."""

from typing import NamedTuple

from adr_ledger.model import globs
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.ledger import STATE_FOLDER, Config

DEFAULT_AGENT = "claude"
_HOOK_SETTINGS = (".claude/settings.json", ".claude/settings.local.json", ".git/hooks", ".git/config")


class Objection(NamedTuple):
    decision: str  # `deny` or `ask`
    reason: str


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


def by_protection(config: Config, path: str) -> Objection | None:
    """The rules are not the agent's to change. Letter case is ignored, as some disks ignore it."""
    folded = globs.nfc(path).casefold()
    # A config in any folder would make that folder a project with other rules.
    if STATE_FOLDER in folded.split("/") or any(
        globs.is_under(folded, folder.casefold()) for folder in config.own_folders
    ):
        return Objection("ask", f"{path} is part of the ledger, so a person must agree to this edit.")
    return by_hook_settings(path)


def by_hook_settings(path: str) -> Objection | None:
    """For any path, also one outside the project: the user's own settings can turn every hook off."""
    folded = "/" + path.replace("\\", "/").casefold() + "/"
    if any(f"/{name}/" in folded for name in _HOOK_SETTINGS):
        return Objection("ask", f"{path} can turn the hooks off, so a person must agree to this edit.")
    return None
