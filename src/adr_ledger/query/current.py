"""The current verdicts and the recent commits, for the commands that only report and write no witness."""

from collections.abc import Iterable
from typing import NamedTuple

from adr_ledger.formats.text import abridged, counted, is_binary
from adr_ledger.model.ledger import Decision
from adr_ledger.model.results import Result, Run
from adr_ledger.pipeline import validate
from adr_ledger.repo import git
from adr_ledger.repo.folders import work_tree_top
from adr_ledger.repo.tree import Tree
from adr_ledger.run.project import Project
from adr_ledger.run.selection import Selection
from adr_ledger.source.scanner import Progress

_MAX_NAMED = 5

MAX_COMMITS = 1000

_SHALLOW = "this clone is shallow, so few commits are counted; `git fetch --unshallow` brings the rest"
_NEXT_COMMIT = "/"  # separates the commits in the log, as no path is spelled so
_LOG_OPTIONS = ("-z", "--name-only", "--relative", "--no-renames", "--no-merges", "--root", "--no-follow")


class Churn(NamedTuple):
    """The paths that each recent commit touched, and any reason why they are incomplete."""

    commits: list[list[str]]
    notices: tuple[str, ...] = ()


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
    waiting = command_results(run)
    if not waiting:
        return run
    from adr_ledger.query.last_results import last_results  # loads the witness code

    stored = last_results(project, waiting)
    missing = [result.constraint.id for result in stored if result.verdict == "skipped"]
    reused = [result.constraint.id for result in stored if result.verdict != "skipped"]
    notices = list(run.notices)
    if reused:
        notices.append(f"not run again, as the last result still holds: {_describe_commands(reused)}")
    if missing:
        commands = _describe_commands(missing)
        notices.append(f"no current result for {commands}; --run-commands or `adr validate` gives one")
    return with_results(run, stored)._replace(notices=tuple(notices))


def validate_without_commands(
    project: Project, progress: Progress | None = None, base: str | None = None
) -> Run:
    """Validate the project, leaving the constraints that run a command `skipped`."""
    selection = Selection(skip_commands=project.ledger.has_active_commands)
    return validate(project, selection, base=base, progress=progress)


def command_results(run: Run) -> list[Result]:
    """Return the results of the active constraints that run a command."""
    return [result for result in run.results if result.constraint.active and result.constraint.runs_commands]


def with_results(run: Run, results: Iterable[Result]) -> Run:
    """Put these results in place of the run's own. The run is complete once no command is skipped."""
    by_id = {result.constraint.id: result for result in results}
    run = run._replace(results=[by_id.get(result.constraint.id, result) for result in run.results])
    if any(result.verdict == "skipped" for result in command_results(run)):
        return run
    return run._replace(selection={})


def holds_explicit_key() -> bool:
    """Return whether the environment holds a signing key, which a command could read."""
    from adr_ledger.witness.keys import has_key_in_environment

    return has_key_in_environment()


def _describe_commands(names: list[str]) -> str:
    return f"{counted(len(names), 'command')} ({abridged(names, _MAX_NAMED)})"


def document_text(tree: Tree, decision: Decision) -> str | None:
    """Return the text of a decision's document, or None unless it is a text file of the project."""
    # Asking the tree first keeps a link among its folders from being followed.
    if not decision.document or list(tree.stored_under(decision.document)) != [decision.document]:
        return None
    text = tree.text_or_none(decision.document)
    if text is None or is_binary(text):
        return None
    return text


def recent_churn(project: Project) -> Churn:
    """Read the last MAX_COMMITS commits from git. Outside a repository there are none."""
    root = project.root
    if work_tree_top(root) is None or git.commit_id(root, "HEAD") is None:
        return Churn([])
    log = git.start(
        root,
        *("log", f"-{MAX_COMMITS}", f"--format=tformat:{_NEXT_COMMIT}", "--no-show-signature", *_LOG_OPTIONS),
        *("HEAD", "--", "."),
        env={"GIT_NO_LAZY_FETCH": "1"},  # a partial clone would fetch each commit's trees in turn
    )
    is_shallow = git.is_shallow(root)
    try:
        records = git.records(git.finish(log))
    except git.GitError as error:
        return Churn([], (f"how often files change is not known: {error}",))
    commits: list[list[str]] = []
    for record in records:
        if record == _NEXT_COMMIT:
            commits.append([])
        elif commits[-1]:
            commits[-1].append(record)
        else:  # git puts a newline before a commit's first path
            commits[-1].append(record.removeprefix("\n"))
    return Churn(commits, (_SHALLOW,) if is_shallow else ())
