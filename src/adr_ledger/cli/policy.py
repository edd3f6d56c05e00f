"""`adr update` and `adr test`: taking a policy's rules, and testing them where they are written."""

from typing import TYPE_CHECKING

import click

from adr_ledger.cli.options import in_full_option, open_to_edit, root_option
from adr_ledger.cli.output import emit, progress_line, say, wants_colour
from adr_ledger.formats.text import abridged, counted
from adr_ledger.model.errors import EXIT_VIOLATED
from adr_ledger.model.policy import EXTENDS_FOLDER, Pin
from adr_ledger.model.results import Change
from adr_ledger.reports.style import Page
from adr_ledger.run.project import Project, open_project

if TYPE_CHECKING:
    from adr_ledger.authoring.update import Update

_CHANGES_SHOWN = 30


@click.command("update")
@click.option("--dry-run", is_flag=True, help="Only show what would happen.")
@in_full_option
@root_option
def update_command(dry_run: bool, in_full: bool, root: str | None) -> None:
    """Fetch the policies that the config extends, and copy them into .adr/extends.

    It says what changes and what would now fail, and runs none of a policy's commands. To move to another
    version, edit its `rev` in .adr/config.yaml first. No other command fetches a policy.
    """
    from adr_ledger.authoring.update import apply_update, ignored_files, plan_update

    project = open_to_edit(root, dry_run=dry_run)
    with progress_line() as progress:
        update = plan_update(project, progress)
    if not update.after and not update.edits:
        say("This project extends no policy. Name one under `extends` in .adr/config.yaml.")
        return
    if not dry_run:
        apply_update(project.root, update)
    page = Page(colour=wants_colour(), in_full=in_full)
    _describe_update(page, update)
    page.gap()
    if not update.edits:
        page.add("Nothing to write.")
    elif dry_run:
        page.add("Nothing was written, as this is a dry run.")
    else:
        page.add(f"Updated {EXTENDS_FOLDER}. Commit it together with the config.")
        if ignored := ignored_files(project.root, update):
            page.add(("yellow", f"Git ignores {abridged(ignored, 3)}; use `git add -f {EXTENDS_FOLDER}`."))
    emit(page.text())


def _describe_update(page: Page, update: "Update") -> None:
    from adr_ledger.authoring.describe import describe_results

    for name in update.after | update.before:
        page.add(("bold", name), f": {_movement(update.before.get(name), update.after.get(name))}")
    changes = sorted(update.changes, key=lambda change: not change.loosens)
    for change in page.first(changes, _CHANGES_SHOWN):
        label = ("yellow", "  loosened ") if change.loosens else ("dim", "  changed  ")
        if change.change == "added":
            page.add(("green", "  added    "), str(change.constraint))
        else:
            page.add(label, f"{change.constraint}: {change.detail}")
        if change.record:
            page.add(" " * 11, ("dim", f"On record: {change.record}"))
        elif change.stops:
            page.add(" " * 11, f"It needs a record: {change.remedy}.")
    page.rest(changes, _CHANGES_SHOWN, "changes")
    page.gap()
    if update.stopping:
        page.add(("red", f"{counted(len(update.stopping), 'constraint')} would now stop the build:"))
        describe_results(page, update.stopping)
        if any(result.verdict == "violated" for result in update.stopping):
            page.add(
                "Mend the code, record old findings with `adr baseline ID`, or add a waiver under `adjusts`."
            )
    elif update.after:
        page.add("None of the built-in checks of these policies stops the build.")
    if update.commands:
        page.add(("yellow", "Not tried, since they run commands: "), ", ".join(update.commands))


def _movement(old: Pin | None, new: Pin | None) -> str:
    def named(pin: Pin) -> str:
        return f"{pin.version} ({pin.commit[:8]})" if pin.commit else pin.version

    if new is None:
        return "dropped"
    if old is None:
        return f"new, at {named(new)}"
    return f"still at {named(new)}" if old == new else f"from {named(old)} to {named(new)}"


@click.command("test")
@click.option("--only", multiple=True, metavar="NAME", help="Run only this constraint, decision or tag.")
@click.option("--base", metavar="REF", help="Also require a record of each loosening since the merge base.")
@root_option
def test_command(only: tuple[str, ...], base: str | None, root: str | None) -> int:
    """Try each constraint on its examples alone. A policy's repository needs no code for this.

    \b
    Exit 0: every example behaves as it should.
    Exit 1: a bad example raises no finding, a good one raises one, or a loosening has no record.
    Exit 2: the ledger or the command line is wrong.
    Exit 3: no constraint has a bad example.
    """
    from adr_ledger.run.examples import exit_status_of, try_examples
    from adr_ledger.run.selection import named_constraints

    project = open_project(root)
    ledger = project.ledger
    chosen = named_constraints(ledger, only) if only else ledger.constraints.values()
    tested = try_examples(chosen, project.context())
    unrecorded = [] if base is None else _unrecorded_loosenings(project, base)
    page = Page(colour=wants_colour())
    for constraint, proof in tested:
        if proof.failure:
            page.add(
                ("red", "failed    "),
                f"{constraint.id}: {proof.failure} ({constraint.path}:{constraint.line})",
            )
        elif not proof.fired:
            page.add(("yellow", "untested  "), f"{constraint.id}: it has no bad example")
        elif proof.unproven:
            page.add(
                ("yellow", "partly    "), f"{constraint.id}: no bad example shows {', '.join(proof.unproven)}"
            )
        else:
            page.add(
                ("green", "proven    "), f"{constraint.id}: {counted(len(constraint.examples), 'example')}"
            )
    for change in unrecorded:
        page.add(("red", "loosened  "), f"{change.constraint or 'the ledger'}: {change.detail}")
        page.add(" " * 10, f"To record it, {change.remedy}.")
    page.gap()
    proven = sum(each.proof.is_complete for each in tested)
    page.add(
        f"Examples prove {proven} of {counted(len(tested), 'check')}. The project's code was not judged."
    )
    emit(page.text())
    return EXIT_VIOLATED if unrecorded else exit_status_of(tested)


def _unrecorded_loosenings(project: Project, ref: str) -> list[Change]:
    from adr_ledger.compare.base import open_base
    from adr_ledger.compare.ledgers import compare

    base = open_base(project, ref)
    changes = compare(project, base, project.context(changed=base.changed)).comparison.changes
    return [change for change in changes if change.stops]
