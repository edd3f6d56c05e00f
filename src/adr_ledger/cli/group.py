"""The list of commands. Each is loaded only when it is called, so that help and start-up stay quick."""

from importlib import import_module
from typing import NamedTuple

import click
from click.shell_completion import BashComplete, CompletionItem, FishComplete, ZshComplete

from adr_ledger import __version__
from adr_ledger.cli.output import emit
from adr_ledger.model.errors import EXIT_OK, did_you_mean


class Listed(NamedTuple):
    module: str  # the module of this package that defines `NAME_command`
    summary: str


# The commands, grouped by who needs them.
SECTIONS = {
    "Checking a project": {
        "validate": Listed("validate", "Run the checks, sign the verdicts and report coverage."),
        "coverage": Listed("query", "Show what is gated, what is not, and the files that nothing examines."),
        "query": Listed("query", "Ask the ledger and its runs a question in SQL."),
        "baseline": Listed("edit", "Record old violations, or a tension's reference."),
        "comment": Listed("validate", "Post a Markdown report on the pull request, or update it."),
        "backlog": Listed("query", "List what should be put right, and since when."),
        "history": Listed("history", "Judge past commits by today's rules, and find where one broke."),
        "prune": Listed("audit", "Remove old local witnesses."),
        "watch": Listed("query", "Check again as files change."),
    },
    "Keeping the ledger": {
        "init": Listed("init", "Write a small ledger that is true of this repository."),
        "suggest": Listed("suggest", "Propose rules for the architecture that the code has today."),
        "import": Listed("setup", "Bring in decision records, or a linter's rules on imports."),
        "new": Listed("edit", "Start a decision, a constraint or a tension."),
        "try": Listed("trial", "Run one check with no ledger, or show how a snippet is read."),
        "accept": Listed("edit", "Accept a decision, after seeing what it would fail."),
        "supersede": Listed("edit", "Replace one decision with another."),
        "renumber": Listed("edit", "Give a decision another id."),
        "list": Listed("show", "List the decisions."),
        "show": Listed("show", "Show a decision, a constraint or a witness."),
        "graph": Listed("show", "Draw the decisions, or the imports between modules."),
        "mv": Listed("edit", "Repair scopes, waivers and baselines after a rename."),
        "update": Listed("policy", "Fetch the policies that this project extends."),
        "test": Listed("policy", "Try each constraint on its examples alone."),
        "schema": Listed("schema", "Print the JSON Schemas of the ledger's files."),
        "doctor": Listed("setup", "Look for trouble in the ledger, keys, hooks and commands."),
        "completion": Listed("group", "Print the script for shell completion."),
    },
    "Reviewing and signing": {
        "approve": Listed("sign", "Sign a change's loosenings, as an approver."),
        "attest": Listed("sign", "Sign a review of the files in a constraint's scope."),
        "sign": Listed("sign", "Recompute and sign runs, in a job that runs no commands."),
        "key": Listed("key", "Make, show, trust and revoke keys."),
    },
    "Auditing": {
        "audit": Listed("period", "Show whether each control held through a period."),
        "verify": Listed("audit", "Check witnesses: intact, signed by whom, still current."),
        "export": Listed("audit", "Write one constraint's evidence for an outsider."),
        "archive": Listed("audit", "Keep runs on a branch of their own."),
    },
    "Coding agents": {
        "for": Listed("agents", "Show the rules for a path."),
        "guide": Listed("agents", "Write the ledger's rules into AGENTS.md."),
        "hook": Listed("hook", "Install and answer hooks for Claude Code and git."),
        "mcp": Listed("agents", "Serve the ledger over the Model Context Protocol."),
    },
}
_COMMANDS = {name: listed for commands in SECTIONS.values() for name, listed in commands.items()}
_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


class _LazyGroup(click.Group):
    """A group that imports a command only to run it. Help and completion use the summaries above."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            module = import_module(f"adr_ledger.cli.{_COMMANDS[cmd_name].module}")
            command: click.Command = getattr(module, f"{cmd_name}_command")
            return command
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        raise click.UsageError(f"there is no command `{cmd_name}`{did_you_mean(cmd_name, _COMMANDS)}", ctx)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [
            CompletionItem(name, help=_COMMANDS[name].summary)
            for name in _COMMANDS
            if name.startswith(incomplete)
        ]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), each.summary) for name, each in commands.items()])


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, message="adr-ledger %(version)s")
@click.option("--root", metavar="DIR", help="The project's root, where it is not found from here.")
def group(root: str | None) -> None:
    """Keep a codebase true to its architecture decisions."""


def run_command(arguments: list[str]) -> int:
    """Run a command line through click, and return its exit status. A command that returns None gives 0."""
    try:
        return group.main(arguments, standalone_mode=False) or EXIT_OK
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.ClickException as error:
        error.show()
        return error.exit_code


@click.command("completion")
@click.argument("shell", type=click.Choice(list(_SHELLS), case_sensitive=False))
@click.pass_context
def completion_command(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, options and ids in a shell.

    \b
    bash, in ~/.bashrc:  eval "$(adr completion bash)"
    zsh, in ~/.zshrc:    eval "$(adr completion zsh)"
    fish:                adr completion fish > ~/.config/fish/completions/adr.fish
    """
    top = ctx.find_root()
    # Only for the name that it was called by, since other tools install an `adr` too.
    program = "adr-ledger" if (top.info_name or "").startswith("adr-ledger") else "adr"
    variable = f"_{program.replace('-', '_').upper()}_COMPLETE"
    emit(_SHELLS[shell](top.command, {}, program, variable).source().rstrip("\n") + "\n")
