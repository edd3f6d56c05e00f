"""The commands that tell coding agents the rules."""

import click

from adr_ledger.agents.grants import DEFAULT_AGENT
from adr_ledger.agents.rules import render_rules, rules_for_paths
from adr_ledger.cli.options import root_option, text_or_json_option
from adr_ledger.cli.output import emit, emit_json, say, wants_colour
from adr_ledger.model.errors import NO_LEDGER, AdrError
from adr_ledger.model.ledger import AGENTS
from adr_ledger.repo.folders import find_root
from adr_ledger.run.project import open_project


@click.command("for")
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@text_or_json_option
@root_option
def for_command(paths: tuple[str, ...], format_name: str, root: str | None) -> None:
    """Show the rules, fixes, reasons and tensions for files or folders. They need not exist yet."""
    rules = rules_for_paths(open_project(root), paths)
    if format_name == "json":
        emit_json(rules)
    else:
        emit(render_rules(rules, colour=wants_colour()))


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
    from adr_ledger.run.guides import advice_on_claude_files, write_guides

    project = open_project(root)
    if not project.ledger.decisions:
        raise AdrError(NO_LEDGER)
    guides = write_guides(project.root, project.tree, project.ledger, {"rules": rules, "skill": skill})
    changed = [guide for guide in guides if guide.is_stale]
    for guide in changed:
        say(f"Wrote {guide.path}" if guide.wanted else f"Removed {guide.path}")
    if not changed:
        say("The guides are up to date.")
    if guides[0].path == AGENTS and (advice := advice_on_claude_files(project.root)):
        say(advice)


@click.command("mcp")
@click.option(
    "--agent",
    metavar="NAME",
    default=DEFAULT_AGENT,
    help="The agent in the config whose permissions `check_edit` applies.",
)
@root_option
def mcp_command(agent: str, root: str | None) -> None:
    """Serve the ledger over the Model Context Protocol, on standard input and output.

    Its tools only read: none changes a file of the project or runs one of its commands.
    """
    root = find_root(root)
    try:
        from adr_ledger.agents.mcp_server import build_server
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        raise AdrError("`adr mcp` needs the `mcp` extra: install `adr-ledger[mcp]`") from None
    build_server(root, agent).run("stdio")
