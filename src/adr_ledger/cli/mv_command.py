"""`adr mv`."""

import click

from adr_ledger.adopt.moving import move
from adr_ledger.cli.opening import open_to_edit
from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import say
from adr_ledger.pipeline.selection import path_in_project


@click.command("mv")
@click.argument("old", type=click.Path(readable=False))
@click.argument("new", type=click.Path(readable=False))
@root_option
def mv_command(old: str, new: str, root: str | None) -> None:
    """Make the ledger follow a file or folder that you have renamed from OLD to NEW.

    It edits scopes, waivers, examples, baselines, and the paths and modules that checks name.
    """
    project = open_to_edit(root)
    moved = move(project, path_in_project(project.root, old), path_in_project(project.root, new))
    say(*moved.edits)
    if not moved.edits:
        say(f"Nothing in the ledger names {old}.")
    say(*(f"warning: {warning}" for warning in moved.warnings))
