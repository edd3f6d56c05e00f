"""`adr suggest`, and the list of proposals that `adr init` shows too."""

import click

from adr_ledger.authoring.changes import project_after
from adr_ledger.authoring.proposals.choose import Proposals, propose
from adr_ledger.cli.options import open_to_edit, root_option
from adr_ledger.cli.output import emit, progress_line, wants_colour
from adr_ledger.repo.transaction import write_all
from adr_ledger.reports.style import Page


@click.command("suggest")
@click.option("--write", is_flag=True, help="Add them to the ledger, under a proposed decision.")
@root_option
def suggest_command(write: bool, root: str | None) -> None:
    """Propose rules for the architecture that the code has today.

    It looks for layers, independent modules, freedom from cycles, libraries that only one module
    uses, and classes named after their supertype. Nothing is enforced until you accept the decision.
    """
    project = open_to_edit(root, dry_run=not write)
    with progress_line() as progress:
        proposals = propose(project, progress)
    page = Page(colour=wants_colour(), in_full=True)
    add_proposals(page, proposals)
    if not proposals.found:
        page.add("Nothing to propose: no rule that the ledger lacks has enough evidence in the code.")
    elif write:
        project_after(project, proposals.files)
        write_all(project.root, proposals.files, new=True)
        page.add(f"Wrote {' and '.join(proposals.files)}.")
        page.add(f"Delete the rules that hold only by chance, then run `adr accept {proposals.decision}`.")
    else:
        page.add("Nothing was written. `adr suggest --write` adds these under a proposed decision.")
    emit(page.text())


def add_proposals(page: Page, proposals: Proposals) -> None:
    """Add each proposal, with its evidence and its bad example."""
    if proposals.found:
        page.add(("bold", "Proposed rules"), ", true of the code today and enforced once you accept them")
    for each in proposals.found:
        page.add(("green", "proposed    "), ("bold", each.id))
        page.add("  ", each.rule)
        page.add(("dim", f"  Today, {each.evidence}."))
        page.add(("dim", f"  It would stop {each.bad['path']}: {' '.join(each.bad['text'].split())}"))
        page.gap()
