"""`adr list`."""

import json

import click

from adr_ledger.adopt import listing
from adr_ledger.cli.options import root_option, text_or_json_option
from adr_ledger.cli.output import emit, say, wants_colour
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.globs import nfc
from adr_ledger.pipeline.project import open_project
from adr_ledger.reports.style import Page

_STATUSES = ("proposed", "accepted", "rejected", "deprecated", "superseded")


@click.command("list")
@click.option("--constraints", "of_constraints", is_flag=True, help="List the constraints.")
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice(_STATUSES, case_sensitive=False),
    help="Only decisions with this status, or their constraints.",
)
@click.option("--tag", metavar="TAG", help="Only those with this tag.")
@text_or_json_option
@root_option
def command(
    of_constraints: bool, statuses: tuple[str, ...], tag: str | None, format_name: str, root: str | None
) -> None:
    """List the decisions, or the constraints."""
    ledger = open_project(root).ledger
    if tag is not None and (tag := nfc(tag)) not in ledger.tags:
        raise AdrError(f"nothing has the tag `{tag}`{did_you_mean(tag, ledger.tags)}")
    chosen = {name for name, d in ledger.decisions.items() if d.status in (statuses or _STATUSES)}
    decisions = listing.in_order(
        d for d in ledger.decisions.values() if d.id in chosen and tag in (None, *d.tags)
    )
    constraints = listing.in_order(
        c for c in ledger.constraints.values() if c.decision in chosen and tag in (None, *c.tags)
    )
    noun, page = "constraints" if of_constraints else "decisions", Page(colour=wants_colour())
    if format_name == "json":
        grouped = listing.constraints_by_decision(ledger)
        entries = (
            map(listing.constraint_data, constraints)
            if of_constraints
            else (listing.decision_data(decision, grouped[decision.id]) for decision in decisions)
        )
        emit(json.dumps({noun: list(entries)}, indent=2) + "\n")
    elif not (constraints if of_constraints else decisions):
        say(f"No {noun}." + " `adr init` or `adr new` starts a ledger." * (not ledger.decisions))
    elif of_constraints:
        listing.constraint_table(page, constraints)
    else:
        listing.decision_table(page, decisions, ledger)
    emit(page.text())
