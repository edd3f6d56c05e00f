"""`adr supersede`."""

import shlex

import click

from adr_ledger.adopt.changing import decision_named
from adr_ledger.adopt.superseding import lapsed, supersede
from adr_ledger.cli.ids import decision_ids
from adr_ledger.cli.opening import open_to_edit
from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import say


@click.command("supersede")
@click.argument("old_id", metavar="OLD", shell_complete=decision_ids)
@click.argument("new_id", metavar="NEW", shell_complete=decision_ids)
@click.option("--keep-constraints", is_flag=True, help="Hand OLD's constraints to NEW, still enforced.")
@root_option
def supersede_command(old_id: str, new_id: str, keep_constraints: bool, root: str | None) -> None:
    """Replace the decision OLD with the decision NEW.

    If NEW is not written yet, `adr new TITLE --supersedes OLD` starts it.
    """
    project = open_to_edit(root)
    old, new = decision_named(project.ledger, old_id), decision_named(project.ledger, new_id)
    ledger = supersede(project, old, new, keep_constraints=keep_constraints)
    say(f"{new.id} supersedes {old.id} ({new.path}).")
    if new.status == "proposed":
        say(f"That takes effect with `adr accept {shlex.quote(new.id)}`.")
    if names := lapsed(project.ledger, ledger):
        say(
            f"No longer enforced: {', '.join(names)}",
            "To keep them in force, run this again with --keep-constraints.",
        )
    if keep_constraints and (kept := project.ledger.constraints_of(old.id)):
        say(f"Now enforced under {new.id}: {', '.join(constraint.id for constraint in kept)}")
