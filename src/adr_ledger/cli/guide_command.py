"""`adr guide`."""

from contextlib import suppress

import click

from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import say
from adr_ledger.model.errors import NO_LEDGER, AdrError
from adr_ledger.model.ledger import AGENTS
from adr_ledger.pipeline.guides import write_guides
from adr_ledger.pipeline.project import open_project
from adr_ledger.reports.guides import CLAUDE
from adr_ledger.tree.base import Unreadable


@click.command("guide")
@click.option("--rules/--no-rules", default=None, help="Also write Claude Code's path-scoped rules.")
@click.option(
    "--skill/--no-skill", default=None, help="Also write a Claude Code skill for fixing violations."
)
@root_option
def guide_command(rules: bool | None, skill: bool | None, root: str | None) -> None:
    """Write the ledger's rules into a marked block of AGENTS.md, and leave the rest of it alone.

    --rules and --skill are remembered in the block. A constraint with `check: {type: guides}` is violated
    whenever this command would change something.
    """
    project = open_project(root)
    if not project.ledger.decisions:
        raise AdrError(NO_LEDGER)
    guides = write_guides(project.root, project.tree, project.ledger, {"rules": rules, "skill": skill})
    changed = [guide for guide in guides if guide.is_stale]
    for guide in changed:
        say(f"Wrote {guide.path}" if guide.wanted else f"Removed {guide.path}")
    if not changed:
        say("The guides are up to date.")
    if guides[0].path == AGENTS and project.tree.stored_under(CLAUDE):
        with suppress(Unreadable):
            if f"@{AGENTS}" not in project.tree.text(CLAUDE).replace("@./", "@"):
                say(f"Claude Code reads {CLAUDE} in place of {AGENTS}; add the line `@{AGENTS}` to it.")
