"""`adr accept`."""

import click

from adr_ledger.adopt.accepting import Preview, accept, preview_acceptance
from adr_ledger.adopt.changing import decision_named
from adr_ledger.adopt.describing import describe_results
from adr_ledger.cli.asking import agrees
from adr_ledger.cli.ids import decision_ids
from adr_ledger.cli.opening import open_to_edit
from adr_ledger.cli.options import in_full_option, root_option
from adr_ledger.cli.output import emit, progress_line, say, wants_colour
from adr_ledger.formats.text import counted
from adr_ledger.model.errors import EXIT_OK
from adr_ledger.reports.style import Page


@click.command("accept")
@click.argument("name", metavar="ID", shell_complete=decision_ids)
@click.option("--baseline", is_flag=True, help="Let today's findings in, so that only new ones fail.")
@click.option("--anyway", is_flag=True, help="Accept it even though the build will stop.")
@click.option("--dry-run", is_flag=True, help="Only show what would happen.")
@click.option("--skip-commands", is_flag=True, help="Try only the built-in checks.")
@in_full_option
@root_option
def accept_command(
    name: str,
    baseline: bool,
    anyway: bool,
    dry_run: bool,
    skip_commands: bool,
    in_full: bool,
    root: str | None,
) -> int:
    """Accept a decision, after trying its constraints on today's code.

    If they would stop the build, nothing is changed unless you choose a baseline or --anyway, and the
    exit status is that of `adr validate`.
    """
    project = open_to_edit(root, dry_run=dry_run)
    decision = decision_named(project.ledger, name)
    if decision.status == "accepted":
        say(f"{decision.id} is accepted already.")
        return EXIT_OK
    with progress_line() as progress:
        preview = preview_acceptance(project, decision, skip_commands=skip_commands, progress=progress)
    emit(_preview_text(preview, in_full))
    beyond_baseline = preview.beyond_a_baseline
    if preview.stopping and not (beyond_baseline or baseline or anyway or dry_run):
        baseline = agrees("Record these findings as a baseline, so that only new ones fail, and accept?")
    would_stop = beyond_baseline if baseline else preview.stopping
    if dry_run or (would_stop and not anyway):
        say(*(f"No baseline can help {constraint}: {why}" for constraint, why in beyond_baseline.items()))
        say(f"Nothing was changed: {decision.id} is still {decision.status}.")
        if not would_stop:
            return EXIT_OK
        if beyond_baseline:
            say("Put this right first, or use --anyway.")
        else:
            say("Put this right first, let today's findings in with --baseline, or use --anyway.")
        return preview.run.exit_status
    for recording in accept(project, preview, with_baseline=baseline):
        what = "the reference" if recording.counts else counted(recording.after.total(), "finding")
        say(f"Recorded {what} of {recording.constraint.id} in {recording.path}")
    warning = " `adr validate` now stops." if would_stop else ""
    say(f"{decision.id} is accepted ({decision.path}).{warning}")
    return EXIT_OK


def _preview_text(preview: Preview, in_full: bool) -> str:
    """Return the verdicts that accepting would give, and the constraints that it would end."""
    page = Page(colour=wants_colour(), in_full=in_full)
    name = preview.decision.id
    page.add(f"With {name} in force:" if preview.run.results else f"{name} has no constraints to enforce.")
    describe_results(page, preview.run.results)
    if preview.lapsed:
        page.add(
            ("yellow", "No longer enforced, as their decision is superseded: "), ", ".join(preview.lapsed)
        )
    page.gap()
    return page.text()
