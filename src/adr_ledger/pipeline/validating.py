"""One run: from a project and a selection to every constraint's result."""

from collections.abc import Iterator, Sequence

from adr_ledger.checks.scanner import Progress
from adr_ledger.model import globs
from adr_ledger.model.errors import AdrError
from adr_ledger.model.run import Run
from adr_ledger.pipeline import git_history
from adr_ledger.pipeline.judging import judge_all, unjudged
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.selection import Selection, left_out
from adr_ledger.tree.work import WorkTree
from adr_ledger.verdicts.baselines import baseline_path

EVERY_CONSTRAINT = Selection()


def validate(
    project: Project,
    selection: Selection = EVERY_CONSTRAINT,
    *,
    base: str | None = None,
    holds_explicit_key: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Run:
    """Judge the chosen constraints. The run is not yet witnessed.

    With `base`, the whole ledger is compared with the one at the merge base, whatever the selection.
    """
    wait_for_position = git_history.ask_for_position(project)
    ledger = project.ledger
    notices = list(ledger_notices(project))

    # Choose the constraints.
    if project.tree.folder is None and ledger.has_active_commands:
        selection = selection._replace(skip_commands=True)
        notices.append("commands were skipped: they need files on disk, and these were read from git")
    merge_base, changed = None, None
    if base is not None:
        from adr_ledger.pipeline.change.base import open_base

        merge_base = open_base(project, base)
        changed = merge_base.changed
    skipped = _skipped(project, selection, changed)
    for path in selection.paths:
        if not globs.exists(globs.nfc(path), project.tree.paths):
            notices.append(f"{path} does not exist")
    chosen = [constraint for constraint in ledger.constraints.values() if constraint.id not in skipped]
    commands = [constraint.id for constraint in chosen if constraint.active and constraint.runs_commands]
    if commands and holds_explicit_key:
        raise _key_beside_commands(commands)

    # Look at the files as they are, before a command can write to them.
    context = project.context(changed=changed, progress=progress)
    project.store.load()  # eagerly, while git is still listing the files
    own_folders = tuple(folder + "/" for folder in ledger.config.own_folders)
    paths = [path for path in project.tree.paths if not path.startswith(own_folders)]
    position = wait_for_position() if commands else None
    compared = None
    if merge_base:
        from adr_ledger.pipeline.change.comparing import compare

        compared = compare(project, merge_base, context, chosen)
        notices += compared.notices

    # Run the checks.
    by_id = judge_all(chosen, context, project.today, project.baseline, jobs=jobs)
    for name, reason in skipped.items():
        by_id[name] = unjudged(ledger.constraints[name], project.today, reason)
    results = [by_id[name] for name in ledger.constraints]
    comparison = None
    if merge_base and compared:
        from adr_ledger.pipeline.change.movements import movements

        moved = movements(project, merge_base, results, compared.trials)
        comparison = compared.comparison._replace(movements=moved)
    project.store.save(prune=not skipped)

    commit, dirty = position or wait_for_position()
    return Run(
        project=project.name,
        ledger=ledger,
        results=results,
        paths=paths,
        time=project.now,
        commit=commit,
        dirty=dirty,
        selection=selection.as_recorded(),
        fresh=project.cache.folder is None,
        notices=tuple(notices),
        comparison=comparison,
    )


def _skipped(project: Project, selection: Selection, changed: Sequence[str] | None) -> dict[str, str]:
    """Return why each constraint that the selection leaves out is skipped. `changed` is since the base."""
    if changed is None and selection.changed:
        changed = git_history.uncommitted_changes(project)
    files = []
    if selection.paths:
        deleted = project.tree.listing.deleted if isinstance(project.tree, WorkTree) else ()
        files = sorted([*project.tree.paths, *deleted])
    return left_out(project.ledger, selection, files, changed or ())


def ledger_notices(project: Project) -> Iterator[str]:
    """Yield the remarks about the ledger's files that fail no run, such as a baseline of no constraint."""
    ledger = project.ledger
    yield from ledger.notices
    for decision in ledger.decisions.values():
        if decision.document and not project.tree.stored_under(decision.document):
            yield f"the document of {decision.id}, {decision.document}, is gone"
    if not project.baseline_files:
        return
    expected = set(map(baseline_path, ledger.constraints))
    for path in project.baseline_files:
        if path not in expected and not path.rpartition("/")[2].startswith("."):
            yield f"{path} is the baseline of no constraint"


def _key_beside_commands(commands: list[str]) -> AdrError:
    return AdrError(
        f"an explicit key never shares a process with the repository's commands ({', '.join(commands[:5])}), "
        "since a child can read its parent's secrets.\n"
        "Use two jobs: one without secrets runs `adr validate`, and a second runs `adr sign RUN`. "
        "Or leave the commands out with --skip-commands."
    )
