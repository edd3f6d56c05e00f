"""`adr doctor`."""

from collections import Counter

import click

from adr_ledger.adopt.doctoring import ERROR, OK, WARNING, diagnose
from adr_ledger.cli.options import root_option, text_or_json_option
from adr_ledger.cli.output import emit, emit_json, wants_colour
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import EXIT_OK, EXIT_VIOLATED
from adr_ledger.pipeline.project import open_project
from adr_ledger.reports.style import Page

_LEVEL_COLOURS = {OK: "green", WARNING: "yellow", ERROR: "red"}


@click.command("doctor")
@click.option(
    "--days", type=click.IntRange(0), default=30, show_default=True, help="Warn of what ends within so many."
)
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too.")
@text_or_json_option
@root_option
def doctor_command(days: int, strict: bool, format_name: str, root: str | None) -> int:
    """Look for trouble in the ledger, keys, hooks, commands, waivers and review dates.

    It runs no check and changes nothing. Exit 1 means that it found an error.
    """
    remarks = diagnose(open_project(root), days)
    levels = Counter(remark.level for remark in remarks)
    if format_name == "json":
        emit_json({"remarks": [remark._asdict() for remark in remarks]}, indent=2)
    else:
        page = Page(colour=wants_colour())
        for area, level, message in remarks:
            page.add((_LEVEL_COLOURS[level], f"{level:<9}"), ("bold", f"{area:<11}"), message)
        page.gap()
        page.add(f"{counted(levels[ERROR], 'error')}, {counted(levels[WARNING], 'warning')}")
        emit(page.text())
    return EXIT_VIOLATED if levels[ERROR] or (strict and levels[WARNING]) else EXIT_OK
