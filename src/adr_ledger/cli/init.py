"""The commands that write a first set of rules: `adr init` and `adr suggest`."""

import os
import shlex

import click

from adr_ledger.authoring.editing import project_after
from adr_ledger.authoring.init import PLACEHOLDER, WORKFLOW_PATH, StarterLedger, workflow_for
from adr_ledger.authoring.proposals.choose import Proposals, propose
from adr_ledger.authoring.survey import PACKS, Tool, contract_files, new_record_folders, packs_for, tools_in
from adr_ledger.checks.command import shown
from adr_ledger.cli.options import agrees, one_of, open_to_edit, root_option
from adr_ledger.cli.output import emit, progress_line, say, wants_colour
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import EXIT_NO_EVIDENCE, EXIT_OK, AdrError
from adr_ledger.repo.transaction import write_all
from adr_ledger.reports import phrases
from adr_ledger.reports.style import Page


@click.command("init")
@click.option(
    "--pack",
    "packs",
    multiple=True,
    type=one_of([*PACKS, "none"]),
    help="Use this pack of starter rules, in place of those that fit the repository.",
)
@click.option(
    "--command",
    "tools",
    multiple=True,
    metavar="NAME",
    help="Add a constraint that runs this linter or test runner, which must be set up here.",
)
@click.option("--ci", type=one_of(["github"]), help="Also write a workflow for this CI service.")
@click.option("--dry-run", is_flag=True, help="Only show what would be written.")
@root_option
def init_command(
    packs: tuple[str, ...], tools: tuple[str, ...], ci: str | None, dry_run: bool, root: str | None
) -> int:
    """Write a small ledger that is true of this repository today.

    It overwrites no file and runs none of the repository's commands. Findings that are there already
    go into baselines, so that only new ones fail. It also proposes rules, as `adr suggest` does.
    """
    project = open_to_edit(root, dry_run=dry_run)
    start = StarterLedger(project)
    found = {tool.name: tool for tool in tools_in(project.tree)}
    if unknown := [name for name in tools if name not in found]:
        raise AdrError(
            f"`{unknown[0]}` is not set up here; found: {', '.join(found) or 'no linter or tests'}"
        )
    # A later run does not bring back a pack that was deleted.
    chosen = packs or (packs_for(project.tree) if start.is_first else ())
    with progress_line() as progress:
        start.add_packs([pack for pack in chosen if pack != "none"], progress)
        if start.is_first and not packs:
            start.add_proposals(progress)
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
    _add_proposals(page, start.proposals)
    _add_written_files(page, written, dry_run=dry_run)
    _add_next_steps(page, start, offered)
    emit(page.text())
    return EXIT_OK


@click.command("suggest")
@click.option("--write", is_flag=True, help="Add them to the ledger, under a proposed decision.")
@root_option
def suggest_command(write: bool, root: str | None) -> None:
    """Propose rules for the architecture that the code has today.

    It looks for layers, independent modules, freedom from cycles, libraries that only one module
    uses, and classes named after their supertype. Nothing is enforced until you accept the decision.
    """
    project = open_to_edit(root, dry_run=not write)
    with progress_line() as progress:
        proposals = propose(project, progress)
    page = Page(colour=wants_colour(), in_full=True)
    _add_proposals(page, proposals)
    if not proposals.found:
        page.add("Nothing to propose: no rule that the ledger lacks has enough evidence in the code.")
    elif write:
        project_after(project, proposals.files)
        write_all(project.root, proposals.files, new=True)
        page.add(f"Wrote {' and '.join(proposals.files)}.")
        page.add(f"Delete the rules that hold only by chance, then run `adr accept {proposals.decision}`.")
    else:
        page.add("Nothing was written. `adr suggest --write` adds these under a proposed decision.")
    emit(page.text())


def _add_proposals(page: Page, proposals: Proposals) -> None:
    """Add each proposal, with its evidence and its bad example."""
    if proposals.found:
        page.add(("bold", "Proposed rules"), ", true of the code today and enforced once you accept them")
    for each in proposals.found:
        page.add(("green", "proposed    "), ("bold", each.id))
        page.add("  ", each.rule)
        page.add(("dim", f"  Today, {each.evidence}."))
        page.add(("dim", f"  It would stop this in {each.bad['path']}:"))
        for line in filter(None, each.bad["text"].splitlines()):
            page.add(("dim", f"      {line}"))
        page.gap()


def _add_starters(page: Page, start: StarterLedger) -> None:
    """Add a line for each starter constraint: whether it holds, was baselined, or was left out."""
    names = [*(result.constraint.id for result in start.kept), *start.left_out]
    width = max(map(len, names), default=0) + 2
    if start.kept:
        page.add(
            ("bold", "Starter rules"), ", enforced from now on (a proven one caught its own bad example)"
        )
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
    if start.proposals.found:
        steps.append((f"adr accept {start.proposals.decision}", "enforce the proposed rules that you keep"))
    steps += [
        (f"adr import {shlex.quote(folder)}", f"bring in {counted(count, 'decision record')}")
        for folder, count in new_record_folders(tree, start.ledger).items()
    ]
    steps += [(f"adr import {path}", "bring in its rules on imports") for path in contract_files(tree)]
    steps += [
        (f"adr init --command {tool.name}", f"make `{shown(tool.check['run'])}` a check") for tool in offered
    ]
    steps.append(("adr new TITLE", "write a decision of your own"))
    width = max(len(step) for step, _ in steps) + 2
    page.gap()
    page.add(("bold", "Next"))
    for step, purpose in steps:
        page.add("  ", step.ljust(width), ("dim", purpose))
