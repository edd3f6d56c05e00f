"""The options, arguments and prompts that several commands share."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from adr_ledger.cli.output import say
from adr_ledger.formats.text import counted, one_line, printable
from adr_ledger.model.errors import AdrError
from adr_ledger.repo.folders import find_root, in_ci

if TYPE_CHECKING:
    from adr_ledger.run.project import Project

_Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]


def one_of(names: Iterable[str]) -> "click.Choice[str]":
    """Return the type of a parameter that takes one of these names, in any letter case."""
    return click.Choice(list(names), case_sensitive=False)


def _root_given_anywhere(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    """Return `--root` from after the command's name or, failing that, from before it."""
    return value if value is not None else ctx.find_root().params.get("root")


root_option = click.option(
    "--root",
    metavar="DIR",
    callback=_root_given_anywhere,
    help="The project's root, if you are not inside it.",
)

signing_key_option = click.option(
    "--key",
    "key_file",
    metavar="KEY",
    help="Sign with a private key file, the public key file of a key in ssh-agent, or a key's address. "
    "ADR_SIGNING_KEY takes the file's text, or the address.",
)

trusted_key_option = click.option(
    "--key", "key_files", multiple=True, metavar="PUB", help="Trust this public key."
)
trust_file_option = click.option(
    "--trust", "trust_files", multiple=True, metavar="FILE", help="Trust the keys in this trust file."
)

timestamp_option = click.option(
    "--timestamp", "timestamp_url", metavar="URL", help="Have this RFC 3161 authority stamp the signature."
)
timestamp_cert_option = click.option(
    "--timestamp-cert",
    "certificate_files",
    multiple=True,
    metavar="FILE",
    help="Require a timestamp by the authority with this root certificate, and judge keys and dates by it.",
)

text_or_json_option = click.option(
    "--format",
    "format_name",
    type=one_of(["text", "json"]),
    default="text",
    help="The output format.",
)
in_full_option = click.option("--all", "in_full", is_flag=True, help="Show long lists in full.")
witness_dir_option = click.option(
    "--witness-dir", metavar="DIR", help="Write the witness here, not to .adr/witnesses."
)


run_commands_option = click.option(
    "--run-commands", is_flag=True, help="Run the constraints' commands, rather than use their last results."
)

from_option = click.option(
    "--from",
    "sources",
    multiple=True,
    metavar="PATH...",
    type=click.Path(exists=True),
    help="Take the stored runs from these witness files or folders, not from the project's own.",
)


class ManySources(click.Command):
    """A command whose `--from` takes several paths, as a shell makes of `--from runs/*`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        expanded: list[str] = []
        for arg in args:
            if expanded[-2:-1] == ["--from"] and not arg.startswith("-") and os.path.exists(arg):
                expanded.append("--from")
            expanded.append(arg)
        return super().parse_args(ctx, expanded)


def _id_completer(*, with_constraints: bool) -> _Completer:
    """Return a completer that offers the ledger's decisions and perhaps its constraints."""

    def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
        from adr_ledger.run.project import open_project

        try:
            ledger = open_project(ctx.params.get("root")).ledger
        except (AdrError, OSError):
            return []
        entries = [(decision.id, decision.title) for decision in ledger.decisions.values()]
        if with_constraints:
            entries += [(constraint.id, constraint.rule) for constraint in ledger.constraints.values()]
        return [
            CompletionItem(name, help=printable(one_line(description)))
            for name, description in entries
            # bash puts a completion on the command line unquoted.
            if name.startswith(typed) and all(c.isalnum() or c in "-_./" for c in name)
        ]

    return complete


decision_ids = _id_completer(with_constraints=False)
any_ids = _id_completer(with_constraints=True)


def agrees(question: str) -> bool:
    """Ask a question at the terminal, and return the answer. With nobody there, the answer is no."""
    is_attended = not in_ci() and all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
    return is_attended and click.confirm(question, default=False)


def open_to_edit(root: str | None, *, dry_run: bool = False) -> "Project":
    """Open the project, and keep other commands from editing it until this one ends."""
    from adr_ledger.repo.transaction import editing_alone, finish
    from adr_ledger.run.project import open_project

    if not dry_run:
        click.get_current_context().with_resource(editing_alone(find_root(root)))
        if written := finish(find_root(root)):
            say(f"First finished an edit that was cut short: {counted(len(written), 'file')} had been left.")
    return open_project(root)
