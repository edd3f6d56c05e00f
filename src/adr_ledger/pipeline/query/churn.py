"""Which files the recent commits touched."""

from typing import NamedTuple

from adr_ledger.pipeline.project import Project
from adr_ledger.system import git
from adr_ledger.system.folders import work_tree_top

MAX_COMMITS = 1000

_SHALLOW = "this clone is shallow, so few commits are counted; `git fetch --unshallow` brings the rest"
_NEXT_COMMIT = "/"  # separates the commits in the log, as no path is spelled so
_LOG_OPTIONS = ("-z", "--name-only", "--relative", "--no-renames", "--no-merges", "--root", "--no-follow")


class Churn(NamedTuple):
    """The paths that each recent commit touched, and any reason why they are incomplete."""

    commits: list[list[str]]
    notices: tuple[str, ...] = ()


def recent_churn(project: Project) -> Churn:
    """Read the last MAX_COMMITS commits from git. Outside a repository there are none."""
    root = project.root
    if work_tree_top(root) is None or git.commit_id(root, "HEAD") is None:
        return Churn([])
    shallow = git.start(root, "rev-parse", "--is-shallow-repository")
    log = git.start(
        root,
        *("log", f"-{MAX_COMMITS}", f"--format=tformat:{_NEXT_COMMIT}", "--no-show-signature", *_LOG_OPTIONS),
        *("HEAD", "--", "."),
        env={"GIT_NO_LAZY_FETCH": "1"},  # a partial clone would fetch each commit's trees in turn
    )
    is_shallow = git.finish(shallow).strip() == b"true"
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
