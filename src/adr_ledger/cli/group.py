"""The list of commands. Each is loaded only when it is called, so that help and start-up stay quick."""

from importlib import import_module
from typing import TYPE_CHECKING

import click

from adr_ledger import __version__
from adr_ledger.model.errors import EXIT_OK, did_you_mean

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Each command's summary, grouped by who needs it. The click command of `adr NAME` is `NAME_command`.
SECTIONS = {
    "Checking a project": {
        "validate": "Run the checks, sign the verdicts and report coverage.",
        "coverage": "Show what is gated, what is not, and the files that nothing examines.",
        "query": "Ask the ledger and its runs a question in SQL.",
        "baseline": "Record old violations, or a tension's reference.",
        "comment": "Post a Markdown report on the pull request, or update it.",
        "backlog": "List what should be put right, and since when.",
        "prune": "Remove old local witnesses.",
        "watch": "Check again as files change.",
    },
    "Keeping the ledger": {
        "init": "Write a small ledger that is true of this repository.",
        "import": "Bring in decision records or import-linter contracts.",
        "new": "Start a decision, a constraint or a tension.",
        "accept": "Accept a decision, after seeing what it would fail.",
        "supersede": "Replace one decision with another.",
        "renumber": "Give a decision another id.",
        "list": "List the decisions.",
        "show": "Show a decision, a constraint or a witness.",
        "graph": "Draw the decisions in Mermaid or DOT.",
        "mv": "Repair scopes, waivers and baselines after a rename.",
        "schema": "Print the JSON Schemas of the ledger's files.",
        "doctor": "Look for trouble in the ledger, keys, hooks and commands.",
        "completion": "Print the script for shell completion.",
    },
    "Reviewing and signing": {
        "approve": "Sign a change's loosenings, as an approver.",
        "attest": "Sign a review of the files in a constraint's scope.",
        "sign": "Recompute and sign runs, in a job that runs no commands.",
        "key": "Make, show, trust and revoke keys.",
    },
    "Auditing": {
        "verify": "Check witnesses: intact, signed by whom, still current.",
        "export": "Write one constraint's evidence for an outsider.",
        "archive": "Keep runs on a branch of their own.",
    },
    "Coding agents": {
        "for": "Show the rules for a path.",
        "guide": "Write the ledger's rules into AGENTS.md.",
        "hook": "Install and answer hooks for Claude Code and git.",
        "mcp": "Serve the ledger over the Model Context Protocol.",
    },
}
_SUMMARIES = {name: summary for commands in SECTIONS.values() for name, summary in commands.items()}


class _LazyGroup(click.Group):
    """A group that imports a command only to run it. Help and completion use the summaries above."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _SUMMARIES:
            module = import_module(f"adr_ledger.cli.{cmd_name}_command")
            command: click.Command = getattr(module, f"{cmd_name}_command")
            return command
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        raise click.UsageError(f"there is no command `{cmd_name}`{did_you_mean(cmd_name, _SUMMARIES)}", ctx)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        names = [
            CompletionItem(name, help=_SUMMARIES[name]) for name in _SUMMARIES if name.startswith(incomplete)
        ]
        return names + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _SUMMARIES))
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])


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
