"""`adr coverage`."""

import re
from fractions import Fraction
from typing import Any, NamedTuple

import click

from adr_ledger.cli.options import in_full_option, root_option, text_or_json_option
from adr_ledger.cli.output import emit, emit_json, progress_line, wants_colour
from adr_ledger.cli.query_options import run_commands_option
from adr_ledger.model.coverage import GROUPS, SHARES, Filters
from adr_ledger.model.errors import EXIT_OK, EXIT_VIOLATED
from adr_ledger.model.globs import nfc
from adr_ledger.model.verdict import DIRECTIVES, VERDICTS
from adr_ledger.pipeline.project import open_project
from adr_ledger.pipeline.query.coverage import check_filters, coverage_report
from adr_ledger.pipeline.query.current import current_run
from adr_ledger.pipeline.selection import path_in_project
from adr_ledger.reports.query.coverage_text import render_coverage


class MinimumShare(NamedTuple):
    """One `--fail-under`: the least percentage that a share of the coverage may have."""

    share: str
    percent: Fraction


def _parse_floors(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[MinimumShare]:
    floors = []
    for value in values:
        given = re.fullmatch(r"(?:(\w+)=)?([0-9]{1,3}(?:\.[0-9]{1,9})?)%?", value.lower().replace(" ", ""))
        if not given or (given[1] or "evidence") not in SHARES or Fraction(given[2]) > 100:
            raise click.BadParameter(
                f"expected a percentage, such as 80 or files=60; the shares are {', '.join(SHARES)}"
            )
        floors.append(MinimumShare(given[1] or "evidence", Fraction(given[2])))
    return floors


@click.command("coverage")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--verdict",
    "verdicts",
    multiple=True,
    type=click.Choice(VERDICTS, case_sensitive=False),
    metavar="VERDICT",
    help="Count only the constraints with this verdict.",
)
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice(list(DIRECTIVES), case_sensitive=False),
    help="Count only those of this kind.",
)
@click.option("--decision", "decisions", multiple=True, metavar="ID", help="Count only this decision's.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Count only those with this tag.")
@click.option("--by", type=click.Choice([*GROUPS, "folder"], case_sensitive=False), help="Break it down.")
@click.option(
    "--fail-under",
    "floors",
    multiple=True,
    metavar="[SHARE=]PERCENT",
    callback=_parse_floors,
    help=f"Exit 1 if a share is lower: {', '.join(SHARES)}. The default is evidence.",
)
@click.option("--base", metavar="REF", help="What `changes` checks compare with; they are skipped without.")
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
    floors: list[MinimumShare],
    base: str | None,
    run_commands: bool,
    in_full: bool,
    format_name: str,
    root: str | None,
) -> int:
    """Show what is gated, what is not, and the files that nothing examines.

    PATHS narrow it to those files and folders, and to the constraints that reach them.
    """
    project = open_project(root)
    chosen = tuple(path_in_project(project.root, path) for path in paths)
    filters = Filters(verdicts, kinds, tuple(map(nfc, decisions)), tuple(map(nfc, tags)), chosen)
    check_filters(project.ledger, filters)  # before any command is run
    with progress_line() as progress:
        run = current_run(project, run_commands=run_commands, base=base, progress=progress)
    report = coverage_report(project, run, filters, by)
    report["floors"] = [_compare_with_floor(floor, report) for floor in floors]
    if format_name == "json":
        emit_json(report)
    else:
        emit(render_coverage(report, run.ledger, colour=wants_colour(), in_full=in_full))
    return EXIT_OK if all(floor["met"] for floor in report["floors"]) else EXIT_VIOLATED


def _compare_with_floor(floor: MinimumShare, report: dict[str, Any]) -> dict[str, Any]:
    """Return the report's entry for one `--fail-under`."""
    share, least = floor
    count, total = (report[key] for key in SHARES[share])
    percent = Fraction(count * 100, total) if total else 0  # none of none is no evidence
    met = percent >= least
    return {"share": share, "percent": float(least), "count": count, "of": total, "met": met}
