"""The commands that help to set a ledger up: `adr import` and `adr doctor`."""

from collections import Counter
from typing import get_args

import click

from adr_ledger.cli.options import decision_ids, one_of, open_to_edit, root_option, text_or_json_option
from adr_ledger.cli.output import emit, emit_json, say, wants_colour
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import EXIT_OK, EXIT_VIOLATED
from adr_ledger.model.ledger import Status
from adr_ledger.reports.style import Page
from adr_ledger.run.project import open_project


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option(
    "--status",
    "statuses",
    multiple=True,
    metavar="[WORD=]STATUS",
    help="The status of records that state none, or that state WORD.  [default: accepted]",
)
@click.option(
    "--decision",
    metavar="ID",
    shell_complete=decision_ids,
    help="The decision for the constraints made from a linter's rules.",
)
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@root_option
def import_command(
    paths: tuple[str, ...], statuses: tuple[str, ...], decision: str | None, dry_run: bool, root: str | None
) -> None:
    """Bring in decision records, or the rules of an import linter.

    PATH is a folder of records, one record, or the configuration of import-linter, tach or
    dependency-cruiser. With no PATH, the usual places are tried.
    Importing again picks up what has changed and keeps hand edits.

    \b
    adr import docs/adr
    adr import docs/adr --status "on hold=proposed"
    adr import tach.toml
    """
    from adr_ledger.authoring.importers.run import run_import

    meanings = {}
    for text in statuses:
        word, _, meaning = text.rpartition("=")
        meanings[word.strip()] = one_of(get_args(Status)).convert(meaning.strip(), None, None)
    status = meanings.pop("", None)
    imported, records, contracts = run_import(
        open_to_edit(root, dry_run=dry_run),
        paths,
        status=status,
        meanings=meanings,
        decision=decision,
        write=not dry_run,
    )
    counts = {"record": records, "contract": contracts}
    read = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    if imported.added or imported.updated:
        added = counted(len(imported.added), "entry", "entries")
        say(f"Read {read}: {added} added, {len(imported.updated):,} updated.")
    else:
        say(f"Read {read}: nothing to change.")
    sections = {
        "Updated": [f"{name}: {'; '.join(changes)}" for name, changes in imported.updated.items()],
        **imported.remarks,
    }
    for heading, lines in sections.items():
        if lines:
            say("", f"{heading} ({len(lines):,}):", *(f"  {line}" for line in lines))
    if dry_run:
        say("", "Nothing was written, as this was a dry run.")
    elif imported.added:
        say("", f"Next: `adr {'validate' if contracts else 'list'}`.")


@click.command("doctor")
@click.option(
    "--days",
    type=click.IntRange(0),
    default=30,
    show_default=True,
    help="Warn of anything that expires within this many days.",
)
@click.option("--strict", is_flag=True, help="Exit 1 on a warning too.")
@text_or_json_option
@root_option
def doctor_command(days: int, strict: bool, format_name: str, root: str | None) -> int:
    """Look for trouble in the ledger, keys, hooks, commands, waivers and review dates.

    It runs no check and changes nothing. Exit 1 means that it found an error.
    """
    from adr_ledger.authoring.doctor import ERROR, OK, WARNING, diagnose

    remarks = diagnose(open_project(root), days)
    levels = Counter(remark.level for remark in remarks)
    if format_name == "json":
        emit_json({"remarks": [remark._asdict() for remark in remarks]}, indent=2)
    else:
        page = Page(colour=wants_colour())
        colours = {OK: "green", WARNING: "yellow", ERROR: "red"}
        for area, level, message in remarks:
            page.add((colours[level], f"{level:<9}"), ("bold", f"{area:<11}"), message)
        page.gap()
        page.add(f"{counted(levels[ERROR], 'error')}, {counted(levels[WARNING], 'warning')}")
        emit(page.text())
    return EXIT_VIOLATED if levels[ERROR] or (strict and levels[WARNING]) else EXIT_OK
