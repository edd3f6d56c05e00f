"""`adr history`."""

import click

from adr_ledger.cli.options import any_ids, in_full_option, root_option, text_or_json_option
from adr_ledger.cli.output import emit, emit_json, progress_line, terminal_width, wants_colour
from adr_ledger.query.history import history
from adr_ledger.reports.history import add_history, as_data
from adr_ledger.reports.style import Page
from adr_ledger.run.project import open_project


@click.command("history")
@click.argument("names", nargs=-1, metavar="[ID]...", shell_complete=any_ids)
@click.option("--since", metavar="START", help="Start at this date or commit.")
@click.option("--every-commit", is_flag=True, help="Judge each commit, and not 50 that are evenly spread.")
@in_full_option
@text_or_json_option
@root_option
def history_command(
    names: tuple[str, ...],
    since: str | None,
    every_commit: bool,
    in_full: bool,
    format_name: str,
    root: str | None,
) -> None:
    """Judge past commits by today's rules, and name the commit that began a violation.

    ID is a constraint, a decision or a tag. With none, every constraint in force is judged. The
    commits are read straight from git, along HEAD's first parents, so commands are skipped.

    It only reports: the exit status is 0 whatever the verdicts are.
    """
    project = open_project(root)
    with progress_line() as progress:
        past = history(project, names, since=since, every_commit=every_commit, progress=progress)
    if format_name == "json":
        emit_json(as_data(past))
        return
    page = Page(colour=wants_colour(), in_full=in_full, width=terminal_width())
    add_history(page, past)
    emit(page.text())
