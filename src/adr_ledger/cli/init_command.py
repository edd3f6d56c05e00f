"""`adr init`."""

import os
import shlex

import click

from adr_ledger.adopt import surveying
from adr_ledger.adopt.importing.locating import contract_files, new_record_folders
from adr_ledger.adopt.starting import Start
from adr_ledger.adopt.surveying import PACKS, Tool
from adr_ledger.adopt.workflow import PLACEHOLDER, WORKFLOW_PATH, workflow_for
from adr_ledger.checks.command import shown
from adr_ledger.cli.asking import agrees
from adr_ledger.cli.opening import open_to_edit
from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import emit, progress_line, say, wants_colour
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import EXIT_NO_EVIDENCE, EXIT_OK, AdrError
from adr_ledger.reports import phrases
from adr_ledger.reports.style import Page
from adr_ledger.system.shared_edits import write_all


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
def command(
    packs: tuple[str, ...], tools: tuple[str, ...], ci: str | None, dry_run: bool, root: str | None
) -> int:
    """Write a small ledger that is true of this repository today.

    It overwrites no file and runs none of the repository's commands. Findings that are there already
    go into baselines, so that only new ones fail.
    """
    project = open_to_edit(root, dry_run=dry_run)
    start = Start(project)
    found = {tool.name: tool for tool in surveying.tools_in(project.tree)}
    if unknown := [name for name in tools if name not in found]:
        raise AdrError(
            f"`{unknown[0]}` is not set up here; found: {', '.join(found) or 'no linter or tests'}"
        )
    # A later run does not bring back a pack that was deleted.
    chosen = packs or (surveying.packs_for(project.tree) if start.is_first else ())
    with progress_line() as progress:
        start.add_packs([pack for pack in chosen if pack != "none"], progress)
    if start.is_first and not (start.kept or start.ledger.constraints or tools or "none" in packs):
        say("Nothing was written: no starter constraint has anything to examine here.")
        say("`adr init --pack none` sets up an empty ledger all the same.")
        return EXIT_NO_EVIDENCE
    offered = []
    for tool in (tool for name, tool in found.items() if name not in start.ledger.constraints):
        may_ask = start.is_first and not (tools or dry_run)
        if tool.name in tools or (may_ask and agrees(f"Run `{shown(tool.check['run'])}` in `adr validate`?")):
            start.add_tool(tool)
        else:
            offered.append(tool)
    written = list(start.files)
    if not dry_run:
        start.write()
    if ci:
        top, workflow = workflow_for(project.root)
        if not os.path.lexists(full := os.path.join(top, WORKFLOW_PATH)):
            written.append(os.path.relpath(full, project.root))
            write_all(top, {} if dry_run else {WORKFLOW_PATH: workflow}, new=True)
    page = Page(colour=wants_colour(), in_full=True)
    _starters(page, start)
    _secrets(page, start)
    page.add(("bold", ("Would write" if dry_run else "Wrote") if written else "Nothing to write."))
    for path in sorted(written):
        page.add("  ", path, f"  (replace {PLACEHOLDER} in it with your copy)" * path.endswith(WORKFLOW_PATH))
    _next_steps(page, start, offered)
    emit(page.text())
    return EXIT_OK


def _starters(page: Page, start: Start) -> None:
    names = [*(result.constraint.id for result in start.kept), *start.left_out]
    width = max(map(len, names), default=0) + 2
    for result in start.kept:
        findings, said = result.live_findings, phrases.examined(result)
        if findings:
            said = f"{counted(len(findings), 'finding')} today, first at {phrases.place(findings[0])}"
        state = ("yellow", "baselined   ") if findings else ("green", "holds       ")
        page.add(state, ("bold", result.constraint.id.ljust(width)), said)
    for name, why in start.left_out.items():
        page.add(("dim", "left out    "), name.ljust(width), why)
    page.gap()
    if any(result.live_findings for result in start.kept):
        page.add("Baselined rules are broken today. Those findings are let in, and only new ones fail.")
        page.gap()


def _secrets(page: Page, start: Start) -> None:
    findings = [
        f for result in start.kept if "secrets" in result.constraint.tags for f in result.live_findings
    ]
    if findings:
        page.add(("red", "These may be secrets, and the baseline now lets them through. Look at each:"))
        for finding in findings:
            page.add("  ", phrases.place(finding))
        page.add("Revoke and remove any that is real, then run `adr baseline --prune`.")
        page.gap()


def _next_steps(page: Page, start: Start, offered: list[Tool]) -> None:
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
