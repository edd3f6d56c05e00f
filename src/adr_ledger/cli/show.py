"""The commands that show the ledger."""

from typing import Any, get_args

import click

from adr_ledger.authoring import describe
from adr_ledger.cli.options import any_ids, in_full_option, one_of, root_option, text_or_json_option
from adr_ledger.cli.output import emit, emit_json, note, progress_line, say, wants_colour
from adr_ledger.model.errors import AdrError, LedgerError, did_you_mean
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Status
from adr_ledger.reports.style import Page
from adr_ledger.run.project import Project, open_project


@click.command("list")
@click.option("--constraints", "of_constraints", is_flag=True, help="List the constraints.")
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=one_of(get_args(Status)),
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
    decisions = describe.in_order(
        d for d in ledger.decisions.values() if d.id in chosen and tag in (None, *d.tags)
    )
    constraints = describe.in_order(
        c for c in ledger.constraints.values() if c.decision in chosen and tag in (None, *c.tags)
    )
    noun = "constraints" if of_constraints else "decisions"
    page = Page(colour=wants_colour())
    if format_name == "json" and of_constraints:
        emit_json({noun: [describe.constraint_data(constraint) for constraint in constraints]}, indent=2)
    elif format_name == "json":
        grouped = describe.constraints_by_decision(ledger)
        emit_json({noun: [describe.decision_data(each, grouped[each.id]) for each in decisions]}, indent=2)
    elif not ledger.decisions:
        say(f"No {noun}. `adr init` or `adr new` starts a ledger.")
    elif not (constraints if of_constraints else decisions):
        say(f"No {noun}.")
    elif of_constraints:
        describe.constraint_table(page, constraints)
    else:
        describe.decision_table(page, decisions, ledger)
    emit(page.text())


@click.command("show")
@click.argument("name", metavar="ID", shell_complete=any_ids)
@in_full_option
@text_or_json_option
@root_option
def show_command(name: str, in_full: bool, format_name: str, root: str | None) -> None:
    """Show a decision or a constraint with its current verdicts, or a stored run or claim.

    A `command` check is not run. It shows its last verdict, if its rule and files have not changed.
    """
    from adr_ledger.query.current import document_text
    from adr_ledger.reports.json_report import as_data

    project = open_project(root)
    page = Page(colour=wants_colour(), in_full=in_full)
    try:
        decision, constraint = describe.entries_named(project.ledger, name)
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
        run = describe.run_of(project, decision, constraint, progress)
    data: dict[str, Any] = {}
    if decision:
        document = document_text(project.tree, decision)
        own = run.ledger.constraints_of(decision.id)
        data["decision"] = describe.decision_data(decision, own) | {"document_text": document}
        describe.describe_decision(page, decision, run.ledger, document)
        page.gap()
    if constraint:
        data["constraint"] = describe.constraint_data(constraint)
        describe.describe_constraint(page, constraint, run.ledger)
        page.gap()
    page.add(("bold", "Verdicts now" if run.results else "No constraint comes from it."))
    describe.describe_results(page, run.results)
    if format_name == "json":
        emit_json(data | {"results": as_data(run)["results"]}, indent=2)
    else:
        emit(page.text())


def _print_witness(root: str, name: str, format_name: str) -> bool:
    """Print the stored run or claim with this id, and return whether there is one."""
    from adr_ledger.audit.show import show_witness

    text = show_witness(root, name, format_name, colour=wants_colour())
    if text is not None:
        emit(text)
    return text is not None


@click.command("graph")
@click.argument("module", required=False)
@click.option("--imports", "of_imports", is_flag=True, help="Draw which module imports which.")
@click.option(
    "--format",
    "format_name",
    type=one_of([*describe.DIAGRAM_FORMATS, "json"]),
    default="mermaid",
    help="The output format.",
)
@click.option("--constraints", "with_constraints", is_flag=True, help="Draw each decision's constraints too.")
@click.option("--all", "in_full", is_flag=True, help="With --imports, draw every module and arrow.")
@root_option
def graph_command(
    module: str | None,
    of_imports: bool,
    format_name: str,
    with_constraints: bool,
    in_full: bool,
    root: str | None,
) -> None:
    """Draw which decisions supersede or amend others, or which modules import others.

    With --imports, it draws the children of MODULE, which may be given by its folder. `.` is the top
    level, and the default is the project's main package. Imports that break a rule are red.

    \b
    adr graph --imports shop --format dot | dot -Tsvg > shop.svg
    """
    if of_imports and with_constraints:
        raise click.UsageError("--constraints is for the graph of decisions, not for --imports")
    if not of_imports and (module is not None or in_full or format_name == "json"):
        raise click.UsageError("a module, --all and --format json are for the graph of --imports")
    project = open_project(root)
    if of_imports:
        _draw_imports(project, module, format_name, in_full=in_full)
    else:
        say(*describe.diagram_lines(project.ledger, format_name, with_constraints=with_constraints))


def _draw_imports(project: Project, module: str | None, format_name: str, *, in_full: bool) -> None:
    from adr_ledger.query.module_graphs import judged_graphs, levels_of
    from adr_ledger.reports import module_diagram

    with progress_line() as progress:
        graphs, results = judged_graphs(project, progress)
    levels = levels_of(graphs, module)
    # Without this, a rule that could not look would seem to be kept.
    notices = [
        f"{result.constraint.id} is {result.verdict}, so it marks no import: {result.reason}"
        for result in results
        if result.has_verdict("vacuous", "unevaluable")
    ]
    if format_name == "json":
        emit_json(module_diagram.as_data(levels) | {"notices": notices})
        return
    diagrams = [module_diagram.diagram_of(each, f"m{n}_", in_full=in_full) for n, each in enumerate(levels)]
    say(*(module_diagram.dot_lines if format_name == "dot" else module_diagram.mermaid_lines)(diagrams))
    note(*notices)
