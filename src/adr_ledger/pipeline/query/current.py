"""The verdicts as they stand, for the commands that report and leave no witness."""

from collections.abc import Iterable

from adr_ledger.checks.scanner import Progress
from adr_ledger.formats.text import abridged, counted
from adr_ledger.model.run import Result, Run
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.selection import Selection
from adr_ledger.pipeline.validating import validate

_MAX_NAMED = 5


def current_run(
    project: Project, *, run_commands: bool = False, base: str | None = None, progress: Progress | None = None
) -> Run:
    """Every built-in check is run. Unless `run_commands`, a constraint with a command has its last
    result while that still holds, and is otherwise `skipped`; a notice says which."""
    if run_commands:
        return validate(project, base=base, holds_explicit_key=holds_explicit_key(), progress=progress)
    run = without_commands(project, progress, base)
    if not (waiting := with_commands(run)):
        return run
    from adr_ledger.pipeline.query.last_results import last_results

    recalled = last_results(project, waiting)
    missing = [result.constraint.id for result in recalled if result.verdict == "skipped"]
    reused = [result.constraint.id for result in recalled if result.verdict != "skipped"]
    notices = [
        *[f"not run again, as the last result still holds: {_named(reused)}"] * bool(reused),
        *[f"no current result for {_named(missing)}; --run-commands or `adr validate` gives one"]
        * bool(missing),
    ]
    return replacing(run, recalled)._replace(notices=(*run.notices, *notices))


def without_commands(project: Project, progress: Progress | None = None, base: str | None = None) -> Run:
    return validate(
        project, Selection(skip_commands=project.ledger.has_active_commands), base=base, progress=progress
    )


def with_commands(run: Run) -> list[Result]:
    return [result for result in run.results if result.constraint.active and result.constraint.runs_commands]


def replacing(run: Run, results: Iterable[Result]) -> Run:
    """The run with these results for its commands. It is complete once none of them is skipped."""
    by_id = {result.constraint.id: result for result in results}
    run = run._replace(results=[by_id.get(result.constraint.id, result) for result in run.results])
    return run if any(r.verdict == "skipped" for r in with_commands(run)) else run._replace(selection={})


def holds_explicit_key() -> bool:
    """A command could read the key from our environment, even though nothing is signed here."""
    from adr_ledger.witness.keys import explicit_signer

    return explicit_signer(None) is not None


def _named(names: list[str]) -> str:
    return f"{counted(len(names), 'command')} ({abridged(names, _MAX_NAMED)})"
