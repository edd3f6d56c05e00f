"""`adr list`."""

from typing import get_args

import click

from adr_ledger.adopt import listing
from adr_ledger.cli.options import root_option, text_or_json_option
from adr_ledger.cli.output import emit, emit_json, say, wants_colour
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Status
from adr_ledger.pipeline.project import open_project
from adr_ledger.reports.style import Page


@click.command("list")
@click.option("--constraints", "of_constraints", is_flag=True, help="List the constraints.")
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice(get_args(Status), case_sensitive=False),
    help="Only decisions with this status, or their constraints.",
)
@click.option("--tag", metavar="TAG", help="Only those with this tag.")
@text_or_json_option
@root_option
def list_command(
    of_constraints: bool, statuses: tuple[str, ...], tag: str | None, format_name: str, root: str | None
) -> None:
    """List the decisions, or the constraints."""
    ledger = open_project(root).ledger
    if tag is not None:
        tag = nfc(tag)
        if tag not in ledger.tags:
            raise AdrError(f"nothing has the tag `{tag}`{did_you_mean(tag, ledger.tags)}")
    chosen = {name for name, d in ledger.decisions.items() if not statuses or d.status in statuses}
    decisions = listing.in_order(
        d for d in ledger.decisions.values() if d.id in chosen and tag in (None, *d.tags)
    )
    constraints = listing.in_order(
        c for c in ledger.constraints.values() if c.decision in chosen and tag in (None, *c.tags)
    )
    noun = "constraints" if of_constraints else "decisions"
    is_empty = not constraints if of_constraints else not decisions
    page = Page(colour=wants_colour())
    if format_name == "json" and of_constraints:
        emit_json({noun: [listing.constraint_data(constraint) for constraint in constraints]}, indent=2)
    elif format_name == "json":
        grouped = listing.constraints_by_decision(ledger)
        emit_json({noun: [listing.decision_data(each, grouped[each.id]) for each in decisions]}, indent=2)
    elif not ledger.decisions:
        say(f"No {noun}. `adr init` or `adr new` starts a ledger.")
    elif is_empty:
        say(f"No {noun}.")
    elif of_constraints:
        listing.constraint_table(page, constraints)
    else:
        listing.decision_table(page, decisions, ledger)
    emit(page.text())
