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
    """Run every built-in check, and return the verdicts.

    Unless `run_commands`, a constraint with a command gets its last result while that still holds, and is
    otherwise `skipped`. A notice says which.
    """
    if run_commands:
        return validate(project, base=base, holds_explicit_key=holds_explicit_key(), progress=progress)
    run = validate_without_commands(project, progress, base)
    waiting = with_commands(run)
    if not waiting:
        return run
    from adr_ledger.pipeline.query.last_results import last_results

    recalled = last_results(project, waiting)
    missing = [result.constraint.id for result in recalled if result.verdict == "skipped"]
    reused = [result.constraint.id for result in recalled if result.verdict != "skipped"]
    notices = list(run.notices)
    if reused:
        notices.append(f"not run again, as the last result still holds: {_describe_commands(reused)}")
    if missing:
        commands = _describe_commands(missing)
        notices.append(f"no current result for {commands}; --run-commands or `adr validate` gives one")
    return replacing(run, recalled)._replace(notices=tuple(notices))


def validate_without_commands(
    project: Project, progress: Progress | None = None, base: str | None = None
) -> Run:
    """Validate the project, leaving the constraints that run a command `skipped`."""
    return validate(
        project, Selection(skip_commands=project.ledger.has_active_commands), base=base, progress=progress
    )


def with_commands(run: Run) -> list[Result]:
    """Return the results of the active constraints that run a command."""
    return [result for result in run.results if result.constraint.active and result.constraint.runs_commands]


def replacing(run: Run, results: Iterable[Result]) -> Run:
    """Return the run with these results for its commands. It is complete once none is skipped."""
    by_id = {result.constraint.id: result for result in results}
    run = run._replace(results=[by_id.get(result.constraint.id, result) for result in run.results])
    if any(result.verdict == "skipped" for result in with_commands(run)):
        return run
    return run._replace(selection={})


def holds_explicit_key() -> bool:
    """Return whether the environment holds a signing key, which a command could read."""
    from adr_ledger.witness.keys import explicit_signer

    return explicit_signer(None) is not None


def _describe_commands(names: list[str]) -> str:
    return f"{counted(len(names), 'command')} ({abridged(names, _MAX_NAMED)})"
