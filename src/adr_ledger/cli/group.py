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


# The commands, grouped by who needs them. A newcomer's come first, in the order of their use.
SECTIONS = {
    "Start here": {
        "init": Listed("init", "Write a first set of rules that are true of this repository."),
        "validate": Listed("validate", "Check the code against the rules, and say what was checked."),
        "new": Listed("edit", "Write a decision, or a rule that follows from one."),
        "accept": Listed("edit", "Put a proposed decision's rules in force."),
        "verify": Listed("verify", "Check the signed record (the witness) that a run left."),
    },
    "Writing rules": {
        "suggest": Listed("init", "Propose rules for the architecture that the code has today."),
        "try": Listed("trial", "Try one check on the code before you write it down."),
        "test": Listed("policy", "Try each constraint on its examples alone."),
        "import": Listed("setup", "Bring in decision records, or a linter's rules on imports."),
        "baseline": Listed("edit", "Record today's violations, so that only new ones fail."),
        "watch": Listed("query", "Check again as files change."),
    },
    "Looking around": {
        "list": Listed("show", "List the decisions."),
        "show": Listed("show", "Show a decision, a constraint or a witness."),
        "for": Listed("agents", "Show the rules for a path."),
        "graph": Listed("show", "Draw the decisions, or the imports between modules."),
        "coverage": Listed("query", "Show the decisions and files that nothing checks."),
        "backlog": Listed("query", "List the problems that do not fail a run."),
        "history": Listed("query", "Judge past commits by today's rules."),
        "query": Listed("query", "Ask about the rules and their runs in SQL."),
    },
    "Upkeep": {
        "supersede": Listed("edit", "Replace one decision with another."),
        "renumber": Listed("edit", "Give a decision another id."),
        "mv": Listed("edit", "Repair scopes, waivers and baselines after a rename."),
        "update": Listed("policy", "Fetch the policies that this project extends."),
        "prune": Listed("verify", "Remove old local witnesses."),
        "doctor": Listed("setup", "Look for trouble in the ledger, keys, hooks and commands."),
        "schema": Listed("schema", "Print the JSON Schemas that editors use."),
        "completion": Listed("group", "Print the script for shell completion."),
    },
    "Reviewing and signing": {
        "comment": Listed("validate", "Post a Markdown report on the pull request, or update it."),
        "approve": Listed("sign", "Approve a change that loosens a rule."),
        "attest": Listed("sign", "Sign a review of the files in a constraint's scope."),
        "sign": Listed("sign", "Recompute and sign runs, in a job that runs no commands."),
        "key": Listed("key", "Make, show, trust and revoke keys."),
    },
    "Auditing": {
        "audit": Listed("audit", "Show whether each control held through a period."),
        "export": Listed("verify", "Write one constraint's evidence for an outsider."),
        "archive": Listed("verify", "Keep runs on a branch of their own."),
    },
    "Coding agents": {
        "guide": Listed("agents", "Write the rules into AGENTS.md."),
        "hook": Listed("hook", "Install and answer hooks for coding agents and git."),
        "mcp": Listed("agents", "Serve the rules over the Model Context Protocol."),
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
@click.option("--root", metavar="DIR", help="The project's root, if you are not inside it.")
def group(root: str | None) -> None:
    """Keep a codebase true to its architecture decisions.

    In a new project, run `adr init` and then `adr validate`. For more on a command, add --help to it.
    """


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
