"""`adr backlog`."""

import click

from adr_ledger.cli.options import root_option, text_or_json_option
from adr_ledger.cli.output import emit, emit_json, progress_line, wants_colour
from adr_ledger.cli.query_options import ManySources, from_option, run_commands_option
from adr_ledger.formats.text import counted
from adr_ledger.pipeline.denials import denials
from adr_ledger.pipeline.past.summaries import past_runs
from adr_ledger.pipeline.project import open_project
from adr_ledger.pipeline.query.backlog import backlog
from adr_ledger.pipeline.query.current import current_run
from adr_ledger.reports.phrases import caveats
from adr_ledger.reports.query.backlog_text import render_backlog


@click.command("backlog", cls=ManySources)
@from_option
@run_commands_option
@text_or_json_option
@root_option
def backlog_command(sources: tuple[str, ...], run_commands: bool, format_name: str, root: str | None) -> None:
    """List what should be put right, since when, and the command that would settle it."""
    project = open_project(root)
    with progress_line() as progress:
        past, left_out = past_runs(project, sources, progress)
        run = current_run(project, run_commands=run_commands, progress=progress)
    notices = [*run.notices, *left_out]
    if not run.has_gate:
        notices = [*caveats(run), *notices]
    if sources:
        ours = [each for each in past if each.project == run.project]
        if others := len(past) - len(ours):
            notices.append(f"left out: {counted(others, 'run')} of projects other than {run.project}")
        past = ours
    if stops := sum(result.directive == "stop" for result in run.results):
        notices.append(
            f"not listed: {counted(stops, 'constraint')} whose directive is stop; see `adr validate`"
        )
    items = backlog(run, past, denials(project.root))
    if format_name == "json":
        report = {"schema": "adr.backlog/1", "items": [item._asdict() for item in items], "notices": notices}
        emit_json(report)
    else:
        emit(render_backlog(items, notices, colour=wants_colour()))
