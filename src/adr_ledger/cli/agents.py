"""The commands for coding agents."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

import click

from adr_ledger.agents.grants import DEFAULT_AGENT
from adr_ledger.agents.install import GIT_STAGES, HOOK_TARGETS, Hook, HookStatus, hooks_of, runs_for_git_hook
from adr_ledger.cli.options import root_option, text_or_json_option
from adr_ledger.cli.output import complain, emit_json, say
from adr_ledger.cli.rules_for import print_rules
from adr_ledger.cli.validate import validate_command
from adr_ledger.model.errors import EXIT_OK, EXIT_WRONG_INPUT, NO_LEDGER, AdrError
from adr_ledger.model.ledger import AGENTS
from adr_ledger.repo.folders import find_root
from adr_ledger.repo.tree import Unreadable
from adr_ledger.reports.guides import CLAUDE
from adr_ledger.run.guides import write_guides
from adr_ledger.run.project import open_project


@click.command("for")
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@text_or_json_option
@root_option
def for_command(paths: tuple[str, ...], format_name: str, root: str | None) -> int:
    """Show the rules, fixes, reasons and tensions for files or folders. They need not exist yet."""
    return print_rules(paths, format_name, root)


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


_targets_argument = click.argument("targets", nargs=-1, type=click.Choice(HOOK_TARGETS, case_sensitive=False))


@click.group("hook")
def hook_command() -> None:
    """Install and answer hooks for Claude Code and git."""


@hook_command.command("install")
@_targets_argument
@root_option
def hook_install(targets: tuple[str, ...], root: str | None) -> int:
    """Add the hooks to .claude/settings.json and to git, or to the one that is named."""
    return _change_hooks(root, targets, lambda hook: hook.install())


@hook_command.command("uninstall")
@_targets_argument
@root_option
def hook_uninstall(targets: tuple[str, ...], root: str | None) -> int:
    """Take out what `install` added, and nothing else."""
    return _change_hooks(root, targets, lambda hook: hook.uninstall())


@hook_command.command("status")
@_targets_argument
@text_or_json_option
@root_option
def hook_status(targets: tuple[str, ...], format_name: str, root: str | None) -> None:
    """Say which hooks are installed, and whether they would work."""
    statuses = [hook.status() for hook in hooks_of(find_root(root), targets)]
    if format_name == "json":
        emit_json({"hooks": [each._asdict() for each in statuses]})
    else:
        say(*map(_status_line, statuses))


@hook_command.command("claude")
@click.option("--agent", metavar="NAME", help="The main agent's name in the grants; `claude` if left out.")
@root_option
def hook_claude(agent: str | None, root: str | None) -> int:
    """Answer one of Claude Code's events, read from standard input."""
    from adr_ledger.agents.claude_hook import respond

    return respond([f"--{name}={value}" for name, value in (("agent", agent), ("root", root)) if value])


@hook_command.command("git")
@click.argument("stage", type=click.Choice(GIT_STAGES))
@click.argument("projects", nargs=-1)
@root_option
def hook_git(stage: str, projects: tuple[str, ...], root: str | None) -> int:
    """Check what is being committed or pushed. PROJECTS are roots, for a repository that holds several."""
    pushed = sys.stdin.read() if stage == "pre-push" and not sys.stdin.isatty() else ""
    action = "committed" if stage == "pre-commit" else "pushed"
    statuses: list[int] = []
    for project in map(os.path.realpath, projects or [find_root(root)]):
        runs = runs_for_git_hook(stage, project, pushed)
        if not runs:
            say(f"adr-ledger checked nothing: what is being {action} has no constraints in {project}.")
        for options in runs:
            arguments = ["--root", project, "--stage", stage, *options]
            with validate_command.make_context("validate", arguments) as context:
                statuses.append(validate_command.invoke(context))
    # A violation (1) says more than a lack of evidence (3).
    return min((status for status in statuses if status != EXIT_OK), default=EXIT_OK)


def _change_hooks(root: str | None, targets: tuple[str, ...], change: Callable[[Hook], bool]) -> int:
    """Install or remove each hook, and print how it stands. One that fails does not hold up the others."""
    exit_status = EXIT_OK
    lines = []
    for hook in hooks_of(find_root(root), targets):
        try:
            note = "" if change(hook) else " (unchanged)"
        except AdrError as error:
            complain(str(error))
            exit_status = EXIT_WRONG_INPUT
        else:
            lines.append(_status_line(hook.status()) + note)
    say(*lines)
    return exit_status


def _status_line(status: HookStatus) -> str:
    return f"{status.hook:<12}{status.state:<11}{status.detail}"


@click.command("mcp")
@click.option(
    "--agent", metavar="NAME", default=DEFAULT_AGENT, help="Whose grant a proposed edit is held to."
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
