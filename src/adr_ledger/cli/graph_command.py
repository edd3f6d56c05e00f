"""`adr graph`."""

import click

from adr_ledger.adopt.graphing import DIAGRAM_FORMATS, graph_of
from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import say
from adr_ledger.pipeline.project import open_project


@click.command("graph")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(DIAGRAM_FORMATS), case_sensitive=False),
    default="mermaid",
)
@click.option("--constraints", "with_constraints", is_flag=True, help="Draw each decision's constraints too.")
@root_option
def graph_command(format_name: str, with_constraints: bool, root: str | None) -> None:
    """Draw the decisions, and which supersede or amend which, in Mermaid or DOT."""
    say(*DIAGRAM_FORMATS[format_name](graph_of(open_project(root).ledger, with_constraints=with_constraints)))
