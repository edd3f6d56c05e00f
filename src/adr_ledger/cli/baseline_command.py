"""`adr baseline`."""

import click

from adr_ledger.adopt.baselining import Recording, record_baselines
from adr_ledger.cli.opening import open_to_edit
from adr_ledger.cli.options import root_option
from adr_ledger.cli.output import progress_line, say
from adr_ledger.formats.text import counted
from adr_ledger.model.globs import nfc


@click.command("baseline")
@click.argument("names", metavar="ID...", nargs=-1)
@click.option("--prune", is_flag=True, help="Only drop what is fixed; with no ID, from every baseline.")
@root_option
def baseline_command(names: tuple[str, ...], prune: bool, root: str | None) -> None:
    """Record a hard constraint's findings, so that only new ones fail, or a tension's counts.

    Nothing is recorded unless each scope could be examined in full.
    """
    if not names and not prune:
        raise click.UsageError("name the constraints to record")
    project = open_to_edit(root)
    if names:
        constraints = [project.ledger.constraint_named(name) for name in dict.fromkeys(map(nfc, names))]
    else:
        checked = [c for c in project.ledger.constraints.values() if c.check and c.active]
        constraints = [c for c in checked if project.baseline(c.id)]
    with progress_line() as progress:
        recordings = record_baselines(project, constraints, prune=prune, progress=progress)
    say(*(f"{each.constraint.id}: {_recording_summary(each)}" for each in recordings))
    if not recordings:
        say("There is no baseline to prune.")
    if any(each.after - each.before for each in recordings):
        say("With --base, new entries for a constraint already in force need an entry in its `revisions`.")


def _recording_summary(recording: Recording) -> str:
    if recording.counts is not None:
        counts = ", ".join(f"{pole} {count:,}" for pole, count in recording.counts.items())
        return f"the reference is {'now' if recording.changes else 'still'} {counts} ({recording.path})"
    if not recording.after and not recording.before:
        return "nothing to record"
    if not recording.after:
        return f"every baselined finding is fixed; removed {recording.path}"
    added = (recording.after - recording.before).total()
    dropped = (recording.before - recording.after).total()
    moved = f"{added:,} added, {dropped:,} dropped" if recording.changes else "unchanged"
    return f"{counted(recording.after.total(), 'finding')} in {recording.path} ({moved})"
