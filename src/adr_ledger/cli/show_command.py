"""`adr show`."""

from typing import Any

import click

from adr_ledger.adopt import listing
from adr_ledger.cli.ids import any_ids
from adr_ledger.cli.options import in_full_option, root_option, text_or_json_option
from adr_ledger.cli.output import emit, emit_json, progress_line, wants_colour
from adr_ledger.model.errors import AdrError, LedgerError, did_you_mean
from adr_ledger.pipeline.project import open_project
from adr_ledger.reports.style import Page


@click.command("show")
@click.argument("name", metavar="ID", shell_complete=any_ids)
@in_full_option
@text_or_json_option
@root_option
def show_command(name: str, in_full: bool, format_name: str, root: str | None) -> None:
    """Show a decision or a constraint with its verdicts as they stand, or a stored run or claim.

    No command is run: a command's verdict is that of the last run, while that still holds.
    """
    from adr_ledger.adopt import describing
    from adr_ledger.pipeline.query.decision_text import document_text
    from adr_ledger.reports.json_report import as_data

    project = open_project(root)
    page = Page(colour=wants_colour(), in_full=in_full)
    try:
        decision, constraint = describing.entries_named(project.ledger, name)
    except LedgerError:  # a witness needs no ledger
        if _print_witness(project.root, name, format_name):
            return
        raise
    if not (decision or constraint):
        if _print_witness(project.root, name, format_name):
            return
        hint = did_you_mean(name, [*project.ledger.decisions, *project.ledger.constraints])
        raise AdrError(f"no decision, constraint, run or claim has the id `{name}`{hint}")
    with progress_line() as progress:
        run = describing.run_of(project, decision, constraint, progress)
    data: dict[str, Any] = {}
    if decision:
        document = document_text(project.tree, decision)
        own = run.ledger.constraints_of(decision.id)
        data["decision"] = listing.decision_data(decision, own) | {"document_text": document}
        describing.describe_decision(page, decision, run.ledger, document)
        page.gap()
    if constraint:
        data["constraint"] = listing.constraint_data(constraint)
        describing.describe_constraint(page, constraint, run.ledger)
        page.gap()
    page.add(("bold", "Verdicts now" if run.results else "No constraint comes from it."))
    describing.describe_results(page, run.results)
    if format_name == "json":
        emit_json(data | {"results": as_data(run)["results"]}, indent=2)
    else:
        emit(page.text())


def _print_witness(root: str, name: str, format_name: str) -> bool:
    """Print the stored run or claim with this id, and return whether there is one."""
    from adr_ledger.pipeline.past.showing import show_witness

    text = show_witness(root, name, format_name, colour=wants_colour())
    if text is not None:
        emit(text)
    return text is not None
