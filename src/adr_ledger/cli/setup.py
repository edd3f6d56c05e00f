"""The commands that start a ledger and set up the tools around it."""

import os
import shlex
from collections import Counter
from typing import TYPE_CHECKING, get_args

import click

from adr_ledger.authoring import survey
from adr_ledger.authoring.changes import SCHEMAS_FOLDER, schema_files
from adr_ledger.authoring.doctor import ERROR, OK, WARNING, diagnose
from adr_ledger.authoring.init import PLACEHOLDER, WORKFLOW_PATH, StarterLedger, workflow_for
from adr_ledger.authoring.survey import PACKS, Tool, contract_files, new_record_folders
from adr_ledger.checks.command import shown
from adr_ledger.cli.options import agrees, decision_ids, open_to_edit, root_option, text_or_json_option
from adr_ledger.cli.output import emit, emit_json, progress_line, say, wants_colour
from adr_ledger.formats.text import counted
from adr_ledger.ledger.json_schemas import SCHEMAS, json_schema
from adr_ledger.model.errors import EXIT_NO_EVIDENCE, EXIT_OK, EXIT_VIOLATED, AdrError
from adr_ledger.model.ledger import Status
from adr_ledger.repo.folders import find_root
from adr_ledger.repo.transaction import write_all
from adr_ledger.reports import phrases
from adr_ledger.reports.style import Page
from adr_ledger.run.project import open_project

if TYPE_CHECKING:
    from adr_ledger.authoring.importers.run import Imported


@click.command("init")
@click.option(
    "--pack",
    "packs",
    multiple=True,
    type=click.Choice([*PACKS, "none"], case_sensitive=False),
    help="Use this pack, in place of those that fit the repository.",
)
@click.option(
    "--command", "tools", multiple=True, metavar="NAME", help="Add a linter or tests that it offered."
)
@click.option("--ci", type=click.Choice(["github"], case_sensitive=False), help="Also write a workflow.")
@click.option("--dry-run", is_flag=True, help="Only show what would be written.")
@root_option
def init_command(
    packs: tuple[str, ...], tools: tuple[str, ...], ci: str | None, dry_run: bool, root: str | None
) -> int:
    """Write a small ledger that is true of this repository today.

    It overwrites no file and runs none of the repository's commands. Findings that are there already
    go into baselines, so that only new ones fail.
    """
    project = open_to_edit(root, dry_run=dry_run)
    start = StarterLedger(project)
    found = {tool.name: tool for tool in survey.tools_in(project.tree)}
    if unknown := [name for name in tools if name not in found]:
        raise AdrError(
            f"`{unknown[0]}` is not set up here; found: {', '.join(found) or 'no linter or tests'}"
        )
    # A later run does not bring back a pack that was deleted.
    chosen = packs or (survey.packs_for(project.tree) if start.is_first else ())
    with progress_line() as progress:
        start.add_packs([pack for pack in chosen if pack != "none"], progress)
    if start.is_first and not (start.kept or start.ledger.constraints or tools or "none" in packs):
        say("Nothing was written: no starter constraint has anything to examine here.")
        say("`adr init --pack none` sets up an empty ledger all the same.")
        return EXIT_NO_EVIDENCE
    offered = []
    may_ask = start.is_first and not (tools or dry_run)
    for tool in found.values():
        if tool.name in start.ledger.constraints:
            continue
        if tool.name in tools or (may_ask and agrees(f"Run `{shown(tool.check['run'])}` in `adr validate`?")):
            start.add_tool(tool)
        else:
            offered.append(tool)
    written = list(start.files)
    if not dry_run:
        start.write()
    if ci:
        top, workflow = workflow_for(project.root)
        full = os.path.join(top, WORKFLOW_PATH)
        if not os.path.lexists(full):
            written.append(os.path.relpath(full, project.root))
            if not dry_run:
                write_all(top, {WORKFLOW_PATH: workflow}, new=True)
    page = Page(colour=wants_colour(), in_full=True)
    _add_starters(page, start)
    _add_secrets(page, start)
    _add_written_files(page, written, dry_run=dry_run)
    _add_next_steps(page, start, offered)
    emit(page.text())
    return EXIT_OK


def _add_starters(page: Page, start: StarterLedger) -> None:
    """Add a line for each starter constraint: whether it holds, was baselined, or was left out."""
    names = [*(result.constraint.id for result in start.kept), *start.left_out]
    width = max(map(len, names), default=0) + 2
    for result in start.kept:
        label = ("bold", result.constraint.id.ljust(width))
        if findings := result.live_findings:
            detail = f"{counted(len(findings), 'finding')} today, first at {phrases.place(findings[0])}"
            page.add(("yellow", "baselined   "), label, detail)
        else:
            page.add(("green", "holds       "), label, phrases.examined(result))
    for name, why in start.left_out.items():
        page.add(("dim", "left out    "), name.ljust(width), why)
    page.gap()
    if any(result.live_findings for result in start.kept):
        page.add("Baselined rules are broken today. Those findings are let in, and only new ones fail.")
        page.gap()


def _add_secrets(page: Page, start: StarterLedger) -> None:
    """Add a warning that lists the baselined findings which may be secrets."""
    findings = []
    for result in start.kept:
        if "secrets" in result.constraint.tags:
            findings += result.live_findings
    if findings:
        page.add(("red", "These may be secrets, and the baseline now lets them through. Look at each:"))
        for finding in findings:
            page.add("  ", phrases.place(finding))
        page.add("Revoke and remove any that is real, then run `adr baseline --prune`.")
        page.gap()


def _add_written_files(page: Page, paths: list[str], *, dry_run: bool) -> None:
    if paths:
        page.add(("bold", "Would write" if dry_run else "Wrote"))
    else:
        page.add(("bold", "Nothing to write."))
    for path in sorted(paths):
        note = f"  (replace {PLACEHOLDER} in it with your copy)" if path.endswith(WORKFLOW_PATH) else ""
        page.add("  ", path, note)


def _add_next_steps(page: Page, start: StarterLedger, offered: list[Tool]) -> None:
    """Add the commands that are worth running next in this repository."""
    tree = start.project.tree
    steps = [("adr validate", "run the checks")]
    steps += [
        (f"adr import {shlex.quote(folder)}", f"bring in {counted(count, 'decision record')}")
        for folder, count in new_record_folders(tree, start.ledger).items()
    ]
    steps += [(f"adr import {path}", "bring in import-linter's contracts") for path in contract_files(tree)]
    steps += [
        (f"adr init --command {tool.name}", f"make `{shown(tool.check['run'])}` a check") for tool in offered
    ]
    steps.append(("adr new TITLE", "write a decision of your own"))
    width = max(len(step) for step, _ in steps) + 2
    page.gap()
    page.add(("bold", "Next"))
    for step, purpose in steps:
        page.add("  ", step.ljust(width), ("dim", purpose))


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option(
    "--status",
    type=click.Choice(get_args(Status), case_sensitive=False),
    help="For records that state none.  [default: accepted]",
)
@click.option(
    "--decision", metavar="ID", shell_complete=decision_ids, help="The decision that new contracts come from."
)
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@root_option
def import_command(
    paths: tuple[str, ...], status: str | None, decision: str | None, dry_run: bool, root: str | None
) -> None:
    """Bring in decision records or import-linter contracts.

    PATH is a folder of records, one record, or import-linter's configuration. With no PATH, the
    usual places are tried. Importing again picks up what has changed and keeps hand edits.

    \b
    adr import docs/adr
    adr import pyproject.toml
    """
    from adr_ledger.authoring.importers.run import run_import

    imported = run_import(
        open_to_edit(root, dry_run=dry_run), paths, status=status, decision=decision, write=not dry_run
    )
    sections = {
        "Updated": [f"{name}: {'; '.join(changes)}" for name, changes in imported.updated.items()],
        **imported.remarks,
        "NO LONGER ENFORCED": imported.lapsed,
    }
    say(_import_summary(imported))
    for heading, lines in sections.items():
        if lines:
            say("", f"{heading} ({len(lines):,}):", *(f"  {line}" for line in lines))
    if dry_run:
        say("", "Nothing was written, as this was a dry run.")
    elif imported.added:
        say("", f"Next: `adr {'validate' if imported.contracts else 'list'}`.")


def _import_summary(imported: "Imported") -> str:
    counts = {"record": imported.records, "contract": imported.contracts}
    read = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    if not imported.added and not imported.updated:
        return f"Read {read}: nothing to change."
    added = counted(len(imported.added), "entry", "entries")
    return f"Read {read}: {added} added, {len(imported.updated):,} updated."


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


@click.command("schema")
@click.argument("name", required=False, type=click.Choice(list(SCHEMAS), case_sensitive=False))
@click.option("--write", is_flag=True, help=f"Bring the copies in {SCHEMAS_FOLDER} up to date.")
@root_option
def schema_command(name: str | None, write: bool, root: str | None) -> None:
    """Print the JSON Schema of one of the ledger's files, or all of them by name."""
    if write and name:
        raise click.UsageError("--write takes no name: it writes them all")
    if write:
        files = schema_files()
        write_all(find_root(root), files)
        say(*(f"Wrote {path}" for path in files))
    elif name:
        emit_json(json_schema(name), indent=2)
    else:
        emit_json({each: json_schema(each) for each in SCHEMAS}, indent=2)
