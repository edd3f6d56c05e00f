"""`adr renumber`."""

import os

import click

from adr_ledger.cli.ids import decision_ids
from adr_ledger.cli.opening import open_to_edit
from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import say
from adr_ledger.pipeline.selection import path_in_project


@click.command("renumber")
@click.argument("given", metavar="ID|FILE", shell_complete=decision_ids)
@click.argument("new", required=False)
@click.option("--move", multiple=True, metavar="ID", help="This entry means the decision that is renumbered.")
@click.option("--leave", multiple=True, metavar="ID", help="This entry means the one that keeps the id.")
@root_option
def renumber_command(
    given: str, new: str | None, move: tuple[str, ...], leave: tuple[str, ...], root: str | None
) -> None:
    """Give a decision another id: NEW, or the next free number.

    Where two branches took the same id, name the file of the one to change. Git's history tells which
    of the two each constraint and link means; where it cannot, --move and --leave do.
    """
    from adr_ledger.adopt.renumbering import renumber

    project = open_to_edit(root)
    if os.path.isfile(given):
        given = path_in_project(project.root, given)
    done = renumber(project, given, new, move, leave)
    say(
        f"{done.old} is now {done.new} ({done.path}).",
        *(f"  now refers to {done.new}: {reference}" for reference in done.moved),
        *(f"  still refers to {done.old}: {reference}" for reference in done.left),
        f"Where prose or code mentions {done.old}, it was left as it is.",
    )
