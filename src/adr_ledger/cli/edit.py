"""The commands that edit the ledger."""

import os
import shlex

import click

from adr_ledger.authoring.baseline import Recording, record_baselines
from adr_ledger.cli.options import agrees, decision_ids, in_full_option, open_to_edit, root_option
from adr_ledger.cli.output import emit, progress_line, say, wants_colour
from adr_ledger.formats.text import counted, one_line
from adr_ledger.model.errors import EXIT_OK, AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.reports.phrases import pole_counts
from adr_ledger.reports.style import Page
from adr_ledger.run.baselines import entries_beyond, without_extents
from adr_ledger.run.project import Project
from adr_ledger.run.selection import path_in_project

_ENTRY_KINDS = ("decision", "constraint", "tension")


@click.command("new")
@click.argument(
    "words",
    nargs=-1,
    metavar="[decision|constraint|tension] TEXT...",
    shell_complete=lambda ctx, param, typed: [kind for kind in _ENTRY_KINDS if kind.startswith(typed)],
)
@click.option("--id", "name", metavar="ID", help="Use this id in place of a generated one.")
@click.option(
    "--decision",
    metavar="ID",
    shell_complete=decision_ids,
    help="The constraint's decision. You can omit it if only one is proposed.",
)
@click.option(
    "--supersedes", multiple=True, metavar="ID", shell_complete=decision_ids, help="A decision to replace."
)
@click.option(
    "--amends", multiple=True, metavar="ID", shell_complete=decision_ids, help="A decision to amend."
)
@root_option
def new_command(
    words: tuple[str, ...],
    name: str | None,
    decision: str | None,
    supersedes: tuple[str, ...],
    amends: tuple[str, ...],
    root: str | None,
) -> None:
    """Start a decision, a constraint or a tension from a commented template.

    TEXT is a decision's title, or a constraint's rule. A constraint starts with its decision's scope and,
    without TEXT, with the decision's next "must" sentence as its rule.

    \b
    adr new "The domain knows nothing of storage"
    adr new constraint "Domain code never imports infrastructure" --decision ADR-0001
    """
    from adr_ledger.authoring.decisions import new_constraint, new_decision

    kind = "decision"
    if words and words[0].lower() in _ENTRY_KINDS:
        kind, words = words[0].lower(), words[1:]
    # An argument that is not UTF-8 holds surrogates, which no file can.
    text = one_line(" ".join(words)).encode(errors="replace").decode()
    if not text and kind != "constraint":
        raise click.UsageError(f"give the {kind} a {'title' if kind == 'decision' else 'rule'}")
    if (kind == "decision" and decision is not None) or (kind != "decision" and (supersedes or amends)):
        raise click.UsageError("--decision is for constraints; --supersedes and --amends are for decisions")
    project = open_to_edit(root)
    if kind == "decision":
        created = new_decision(project, text, name, supersedes, amends)
        quoted = shlex.quote(created.id)
        say(
            f"Wrote {created.path}: {created.id} is proposed.",
            f"Next: `adr new constraint RULE --decision {quoted}`, then `adr accept {quoted}`.",
        )
        return
    created = new_constraint(project, kind, text, name, decision)
    source = f", from {created.decision.id} ({created.decision.status})" if created.decision else ""
    gate = "a check" if kind == "constraint" else "a measure"
    say(f"Wrote {created.path}: {created.id}{source}.", f"It is ungated until you give it {gate} there.")


@click.command("accept")
@click.argument("name", metavar="ID", shell_complete=decision_ids)
@click.option(
    "--baseline", is_flag=True, help="Put today's findings in a baseline, so that only new ones fail."
)
@click.option("--anyway", is_flag=True, help="Accept it even though `adr validate` will fail.")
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

    If they would make `adr validate` fail, nothing is changed and the exit status is the one it would
    give. Use --baseline or --anyway to accept the decision all the same.
    """
    from adr_ledger.authoring.decisions import accept, preview_acceptance
    from adr_ledger.authoring.describe import describe_results
    from adr_ledger.authoring.editing import decision_named

    project = open_to_edit(root, dry_run=dry_run)
    decision = decision_named(project.ledger, name)
    if decision.status == "accepted":
        say(f"{decision.id} is accepted already.")
        return EXIT_OK
    with progress_line() as progress:
        preview = preview_acceptance(project, decision, skip_commands=skip_commands, progress=progress)
    page = Page(colour=wants_colour(), in_full=in_full)
    if preview.run.results:
        page.add(f"With {decision.id} in force:")
    else:
        page.add(f"{decision.id} has no constraints to enforce.")
    describe_results(page, preview.run.results)
    if preview.lapsed:
        page.add(
            ("yellow", "No longer enforced, as their decision is superseded: "), ", ".join(preview.lapsed)
        )
    page.gap()
    emit(page.text())
    not_baselinable = preview.not_baselinable
    if preview.stopping and not (not_baselinable or baseline or anyway or dry_run):
        baseline = agrees("Record these findings as a baseline, so that only new ones fail, and accept?")
    would_stop = not_baselinable if baseline else preview.stopping
    if dry_run or (would_stop and not anyway):
        say(*(f"No baseline can help {constraint}: {why}" for constraint, why in not_baselinable.items()))
        say(f"Nothing was changed: {decision.id} is still {decision.status}.")
        if not would_stop:
            return EXIT_OK
        if not_baselinable:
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


@click.command("supersede")
@click.argument("old_id", metavar="OLD", shell_complete=decision_ids)
@click.argument("new_id", metavar="NEW", shell_complete=decision_ids)
@click.option(
    "--keep-constraints", is_flag=True, help="Move OLD's constraints to NEW, so that they stay enforced."
)
@root_option
def supersede_command(old_id: str, new_id: str, keep_constraints: bool, root: str | None) -> None:
    """Replace the decision OLD with the decision NEW.

    If NEW is not written yet, `adr new TITLE --supersedes OLD` starts it.
    """
    from adr_ledger.authoring.decisions import lapsed, supersede
    from adr_ledger.authoring.editing import decision_named

    project = open_to_edit(root)
    old, new = decision_named(project.ledger, old_id), decision_named(project.ledger, new_id)
    ledger = supersede(project, old, new, keep_constraints=keep_constraints)
    say(f"{new.id} supersedes {old.id} ({new.path}).")
    if new.status == "proposed":
        say(f"That takes effect with `adr accept {shlex.quote(new.id)}`.")
    if names := lapsed(project.ledger, ledger):
        say(
            f"No longer enforced: {', '.join(names)}",
            "To keep them in force, run this again with --keep-constraints.",
        )
    if keep_constraints and (kept := project.ledger.constraints_of(old.id)):
        say(f"Now enforced under {new.id}: {', '.join(constraint.id for constraint in kept)}")


@click.command("renumber")
@click.argument("given", metavar="ID|FILE", shell_complete=decision_ids)
@click.argument("new", required=False)
@click.option("--move", multiple=True, metavar="ID", help="Make this entry refer to the renumbered decision.")
@click.option("--leave", multiple=True, metavar="ID", help="Let this entry keep referring to the old id.")
@root_option
def renumber_command(
    given: str, new: str | None, move: tuple[str, ...], leave: tuple[str, ...], root: str | None
) -> None:
    """Give a decision another id: NEW, or the next free number.

    If two branches took the same id, give the file of the decision to change. Git's history usually
    shows which of the two each constraint and link refers to. If it does not, use --move and --leave.
    """
    from adr_ledger.authoring.renumber import renumber

    project = open_to_edit(root)
    if os.path.isfile(given):
        given = path_in_project(project.root, given)
    done = renumber(project, given, new, move, leave)
    say(
        f"{done.old} is now {done.new} ({done.path}).",
        *(f"  now refers to {done.new}: {reference}" for reference in done.moved),
        *(f"  still refers to {done.old}: {reference}" for reference in done.left),
        f"Where prose or code mentions {done.old}, it was left as it is.",
    )


@click.command("mv")
@click.argument("old", type=click.Path(readable=False))
@click.argument("new", type=click.Path(readable=False))
@root_option
def mv_command(old: str, new: str, root: str | None) -> None:
    """Update the ledger after you have renamed a file or folder from OLD to NEW.

    It edits the paths and module names in decisions, constraints, baselines and the config.
    """
    from adr_ledger.authoring.move import move

    project = open_to_edit(root)
    edits, warnings = move(project, path_in_project(project.root, old), path_in_project(project.root, new))
    say(*edits)
    if not edits:
        say(f"Nothing in the ledger names {old}.")
    say(*(f"warning: {warning}" for warning in warnings))


@click.command("baseline")
@click.argument("names", metavar="ID...", nargs=-1)
@click.option("--prune", is_flag=True, help="Only drop fixed findings. With no ID, prune every baseline.")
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
    grown = [each.constraint.id for each in recordings if entries_beyond(each.after, each.before)]
    for name in _in_force_at_head(project, grown):
        say(f"If {name} is in force on your base branch, this loosens it, so add a note to its `revisions`.")


def _in_force_at_head(project: Project, names: list[str]) -> list[str]:
    """Return those of these constraints that the last commit enforces. A new one cannot be loosened."""
    from adr_ledger.compare.base import open_base

    if not names:
        return []
    try:
        pairs = open_base(project, "HEAD").pairs
    except AdrError:  # there is no commit to compare with
        return []
    enforced = {pair.new.id for pair in pairs if pair.new and pair.old and pair.old.active}
    return [name for name in names if name in enforced]


def _recording_summary(recording: Recording) -> str:
    if recording.counts is not None:
        counts = pole_counts(recording.counts)
        return f"the reference is {'now' if recording.changes else 'still'} {counts} ({recording.path})"
    if not recording.after and not recording.before:
        return "nothing to record"
    if not recording.after:
        return f"every baselined finding is fixed; removed {recording.path}"
    before, after = without_extents(recording.before), without_extents(recording.after)
    moved = f"{(after - before).total():,} added, {(before - after).total():,} dropped"
    if updated := (recording.after - recording.before).total() - (after - before).total():
        moved += f", {updated:,} updated"
    if not recording.changes:
        moved = "unchanged"
    return f"{counted(recording.after.total(), 'finding')} in {recording.path} ({moved})"
