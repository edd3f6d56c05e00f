"""The commands that report on a project, and write no witness."""

import os
import re
import sys
import time
from contextlib import suppress
from fractions import Fraction
from typing import Any

import click

from adr_ledger.cli.options import (
    ManySources,
    any_ids,
    from_option,
    in_full_option,
    one_of,
    root_option,
    run_commands_option,
    text_or_json_option,
)
from adr_ledger.cli.output import emit, emit_json, note, progress_line, say, terminal_width, wants_colour
from adr_ledger.formats.text import counted, decode
from adr_ledger.model.coverage import GROUPS, SHARES, Filters
from adr_ledger.model.errors import EXIT_INTERRUPTED, EXIT_OK, EXIT_VIOLATED, AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.model.verdict import DIRECTIVES, VERDICTS
from adr_ledger.query.current import current_run, holds_explicit_key
from adr_ledger.query.tables import MAX_SECONDS, MAX_SQL_CHARACTERS, TABLES, QueryResult
from adr_ledger.repo.folders import cache_folder, find_root, path_below
from adr_ledger.reports.phrases import caveats
from adr_ledger.reports.style import Page
from adr_ledger.run.project import open_project
from adr_ledger.run.selection import path_in_project

_SECONDS_IN_A_DAY = 24 * 60 * 60
_STDOUT, _STDERR = 1, 2


def _parse_floor(value: str) -> tuple[str, Fraction]:
    """Return the share that a `--fail-under` names, and the least percentage that it may have."""
    given = re.fullmatch(r"(?:(\w+)=)?([0-9]{1,3}(?:\.[0-9]{1,9})?)%?", value.lower().replace(" ", ""))
    if not given or (given[1] or "evidence") not in SHARES or Fraction(given[2]) > 100:
        raise click.BadParameter(
            f"expected a percentage, such as 80 or files=60; the shares are {', '.join(SHARES)}"
        )
    return given[1] or "evidence", Fraction(given[2])


@click.command("coverage")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--verdict",
    "verdicts",
    multiple=True,
    type=one_of(VERDICTS),
    metavar="VERDICT",
    help="Count only the constraints with this verdict.",
)
@click.option(
    "--kind", "kinds", multiple=True, type=one_of(DIRECTIVES), help="Count only those of this kind."
)
@click.option(
    "--decision", "decisions", multiple=True, metavar="ID", help="Count only this decision's constraints."
)
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Count only those with this tag.")
@click.option("--by", type=one_of([*GROUPS, "folder"]), help="Group the counts by this.")
@click.option(
    "--fail-under",
    "floors",
    multiple=True,
    metavar="[SHARE=]PERCENT",
    type=_parse_floor,
    help=f"Exit 1 if a share is under PERCENT. SHARE is one of {', '.join(SHARES)}; by default, evidence.",
)
@click.option("--base", metavar="REF", help="The base for `changes` checks, which are skipped without one.")
@run_commands_option
@in_full_option
@text_or_json_option
@root_option
def coverage_command(
    paths: tuple[str, ...],
    verdicts: tuple[str, ...],
    kinds: tuple[str, ...],
    decisions: tuple[str, ...],
    tags: tuple[str, ...],
    by: str | None,
    floors: tuple[tuple[str, Fraction], ...],
    base: str | None,
    run_commands: bool,
    in_full: bool,
    format_name: str,
    root: str | None,
) -> int:
    """Show which decisions and constraints are checked, and which files no check examines.

    With PATHS, it counts only those files and folders, and the constraints that apply to them.
    """
    from adr_ledger.query.coverage import check_filters, coverage_report, render_coverage

    project = open_project(root)
    chosen = tuple(path_in_project(project.root, path) for path in paths)
    filters = Filters(verdicts, kinds, tuple(map(nfc, decisions)), tuple(map(nfc, tags)), chosen)
    check_filters(project.ledger, filters)  # before any command is run
    with progress_line() as progress:
        run = current_run(project, run_commands=run_commands, base=base, progress=progress)
    report = coverage_report(project, run, filters, by)
    report["floors"] = [_compare_with_floor(share, least, report) for share, least in floors]
    if format_name == "json":
        emit_json(report)
    else:
        emit(render_coverage(report, run.ledger, colour=wants_colour(), in_full=in_full))
    return EXIT_OK if all(floor["met"] for floor in report["floors"]) else EXIT_VIOLATED


def _compare_with_floor(share: str, least: Fraction, report: dict[str, Any]) -> dict[str, Any]:
    """Return the report's entry for one `--fail-under`."""
    count, total = (report[key] for key in SHARES[share])
    percent = Fraction(count * 100, total) if total else 0  # 0 of 0 must not pass for 100%
    return {"share": share, "percent": float(least), "count": count, "of": total, "met": percent >= least}


@click.command("query", cls=ManySources)
@click.argument("sql", required=False)
@click.option("--tables", is_flag=True, help="Describe every table and column.")
@from_option
@run_commands_option
@click.option(
    "--timeout",
    type=click.IntRange(1, _SECONDS_IN_A_DAY),
    default=MAX_SECONDS,
    metavar="SECONDS",
    help=f"How long the query may take; {MAX_SECONDS} if left out.",
)
@click.option(
    "--format",
    "format_name",
    type=one_of(["text", "table", "csv", "json"]),
    default="text",
    help="The output format. `text` and `table` are the same.",
)
@root_option
def query_command(
    sql: str | None,
    tables: bool,
    sources: tuple[str, ...],
    run_commands: bool,
    timeout: int,
    format_name: str,
    root: str | None,
) -> None:
    """Ask the ledger and its runs a question in SQL.

    SQL is one SELECT in SQLite's dialect, or - to read it from standard input.

    \b
    adr query "SELECT id, decision FROM constraints WHERE verdict = 'ungated'"
    """
    from adr_ledger.query import grid
    from adr_ledger.query.sql import query

    if tables == (sql is not None):
        raise click.UsageError(f"give either a query or --tables. The tables are {', '.join(TABLES)}")
    if sql is None:
        described = [(name, *column) for name, table in TABLES.items() for column in table.columns]
        answer = QueryResult(("table", "column", "type", "meaning"), described)
    else:
        # Enough bytes to be over the limit in any encoding, so that no query is cut short and then run.
        text = decode(sys.stdin.buffer.read(4 * MAX_SQL_CHARACTERS + 8)) if sql == "-" else sql
        with progress_line() as progress:
            answer = query(
                open_project(root),
                text,
                sources,
                run_commands=run_commands,
                seconds=timeout,
                progress=progress,
            )
    if format_name in ("text", "table"):
        emit(grid.as_table(answer, colour=wants_colour()))
    elif format_name == "csv":
        emit(grid.as_csv(answer))
    else:
        emit(grid.as_json(answer))
    note(*answer.notices)


@click.command("backlog", cls=ManySources)
@from_option
@run_commands_option
@text_or_json_option
@root_option
def backlog_command(sources: tuple[str, ...], run_commands: bool, format_name: str, root: str | None) -> None:
    """List the problems that do not fail a run, such as waived findings and rules with no check.

    Each comes with the date on which it began, and a command that helps to fix it.
    """
    from adr_ledger.query.backlog import backlog, render_backlog
    from adr_ledger.query.denials import denials
    from adr_ledger.query.past_runs import past_runs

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

    ID is a constraint, a decision or a tag. With none, every constraint in force is judged. It
    follows HEAD's first parents. The commits are not checked out, so `command` checks are skipped.

    It only reports: the exit status is 0 whatever the verdicts are.
    """
    from adr_ledger.query.history import history
    from adr_ledger.reports.history import add_history, as_data

    project = open_project(root)
    with progress_line() as progress:
        past = history(project, names, since=since, every_commit=every_commit, progress=progress)
    if format_name == "json":
        emit_json(as_data(past))
        return
    page = Page(colour=wants_colour(), in_full=in_full, width=terminal_width())
    add_history(page, past)
    emit(page.text())


@click.command("watch")
@click.option("--run-commands", is_flag=True, help="Also run each command, and again when its scope changes.")
@in_full_option
@text_or_json_option
@root_option
def watch_command(run_commands: bool, in_full: bool, format_name: str, root: str | None) -> int:
    """Run the checks again whenever a file changes, and print the results that differ.

    It changes no file and writes no witness. Ctrl-C ends it.
    """
    from adr_ledger.query.watch import Watcher, as_json_lines, as_text, batches

    if run_commands and holds_explicit_key():
        raise AdrError("an explicit key never shares a process with commands; unset ADR_SIGNING_KEY")
    watcher = Watcher(find_root(root), run_commands=run_commands)
    if format_name == "text":
        say(f"Watching {watcher.root}. Ctrl-C ends it.")
    had_reader = not _nobody_reads()
    with suppress(KeyboardInterrupt):
        for changed in batches(watcher.root):
            if had_reader and _nobody_reads():
                return EXIT_OK
            if changed:
                changed = {path for path in changed if not _is_our_own_file(watcher.root, path)}
            if not watcher.is_due(changed):
                continue
            with progress_line() as progress:
                update = watcher.check(progress)
            if update and format_name == "json":
                emit(as_json_lines(update))
            elif update:
                emit(as_text(update, time.strftime("%H:%M:%S"), colour=wants_colour(), in_full=in_full))
    if format_name == "text":
        emit("\n")  # the terminal has echoed ^C
    return EXIT_INTERRUPTED


def _is_our_own_file(root: str, path: str) -> bool:
    """Return whether a path is the cache or a log of our output, whose changes would start a loop."""
    full = os.path.join(root, path)
    is_cache = path_below(cache_folder(), full) is not None
    return is_cache or _is_open_as(full, _STDOUT) or _is_open_as(full, _STDERR)


def _nobody_reads() -> bool:
    """Return whether output goes to the null device, as `emit` arranges once a pipe's reader has gone."""
    return _is_open_as(os.devnull, _STDOUT)


def _is_open_as(path: str, descriptor: int) -> bool:
    with suppress(OSError):
        return os.path.samestat(os.stat(path), os.fstat(descriptor))
    return False
