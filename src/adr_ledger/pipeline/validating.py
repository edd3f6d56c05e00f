"""One run: from a project and a selection to every constraint's result."""

from collections.abc import Iterator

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
    position = git_history.ask_for_position(project)
    ledger, notices = project.ledger, list(ledger_notices(project))
    if project.tree.folder is None and ledger.has_active_commands:
        selection = selection._replace(skip_commands=True)
        notices.append("commands were skipped: they need files on disk, and these were read from git")
    opened = None
    if base is not None:
        from adr_ledger.pipeline.change.base import open_base

        opened = open_base(project, base)
    changed = (
        opened.changed if opened else git_history.uncommitted_changes(project) if selection.changed else ()
    )
    skipped = left_out(ledger, selection, _present_or_deleted(project) if selection.paths else (), changed)
    notices += [
        f"{path} does not exist"
        for path in selection.paths
        if not globs.exists(globs.nfc(path), project.tree.paths)
    ]
    chosen = [constraint for constraint in ledger.constraints.values() if constraint.id not in skipped]
    commands = [constraint.id for constraint in chosen if constraint.active and constraint.runs_commands]
    if commands and holds_explicit_key:
        raise _key_would_meet(commands)
    context = project.context(changed=changed if opened else None, progress=progress)
    project.store.load()  # while git is still listing the files
    own_folders = tuple(folder + "/" for folder in ledger.config.own_folders)
    paths = [path for path in project.tree.paths if not path.startswith(own_folders)]
    settled = position() if commands else None  # commands may write files
    compared, comparison = None, None
    if opened:  # before any command can touch a file
        from adr_ledger.pipeline.change.comparing import compare

        compared = compare(project, opened, context, chosen)
        notices += compared.notices
    judged = judge_all(chosen, context, project.today, project.baseline, jobs=jobs)
    results = [
        judged.get(name) or unjudged(constraint, project.today, skipped[name])
        for name, constraint in ledger.constraints.items()
    ]
    if opened and compared:
        from adr_ledger.pipeline.change.movements import movements

        comparison = compared.comparison._replace(
            movements=movements(project, opened, results, compared.trials)
        )
    project.store.save(prune=not skipped)
    commit, dirty = settled or position()
    fresh = project.cache.folder is None
    return Run(
        project.name,
        ledger,
        results,
        paths,
        project.now,
        commit,
        dirty,
        selection.as_recorded(),
        fresh,
        tuple(notices),
        comparison,
    )


def _present_or_deleted(project: Project) -> list[str]:
    deleted = project.tree.listing.deleted if isinstance(project.tree, WorkTree) else ()
    return sorted([*project.tree.paths, *deleted])


def ledger_notices(project: Project) -> Iterator[str]:
    ledger = project.ledger
    yield from ledger.notices
    for decision in ledger.decisions.values():
        if decision.document and not project.tree.stored_under(decision.document):
            yield f"the document of {decision.id}, {decision.document}, is gone"
    expected = set(map(baseline_path, ledger.constraints)) if project.baseline_files else set()
    for path in project.baseline_files:
        if path not in expected and not path.rpartition("/")[2].startswith("."):
            yield f"{path} is the baseline of no constraint"


def _key_would_meet(commands: list[str]) -> AdrError:
    return AdrError(
        f"an explicit key never shares a process with the repository's commands ({', '.join(commands[:5])}), "
        "since a child can read its parent's secrets.\n"
        "Use two jobs: one without secrets runs `adr validate`, and a second runs `adr sign RUN`. "
        "Or leave the commands out with --skip-commands."
    )
