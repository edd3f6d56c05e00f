"""`adr query`."""

import sys

import click

from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import emit, progress_line, wants_colour
from adr_ledger.cli.query_options import ManySources, from_option, run_commands_option
from adr_ledger.formats.text import decode, printable
from adr_ledger.model.tables import TABLES, QueryResult
from adr_ledger.pipeline.project import open_project
from adr_ledger.pipeline.query.sql import query
from adr_ledger.reports.query import grid
from adr_ledger.system.database import MAX_SECONDS, MAX_SQL_CHARACTERS

_SECONDS_IN_A_DAY = 24 * 60 * 60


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
    type=click.Choice(["text", "table", "csv", "json"], case_sensitive=False),
    default="text",
    help="text and table are the same.",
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
    emit("".join(f"note: {printable(notice)}\n" for notice in answer.notices), sys.stderr)
