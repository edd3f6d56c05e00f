"""What git says about a project's tree: its commit, its merge base, and the files changed or renamed."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from adr_ledger.checks.registry import check_type
from adr_ledger.formats.text import path_bytes
from adr_ledger.model.errors import AdrError, LedgerError
from adr_ledger.model.ledger import AGENTS, CONFIG_PATHS, RULES_FOLDER, SKILL_PATH
from adr_ledger.model.policy import LOCK_NAME, SETTINGS_NAME, folder_of
from adr_ledger.model.results import APPROVALS_FOLDER
from adr_ledger.repo import git
from adr_ledger.repo.git_tree import StoredTree
from adr_ledger.repo.tree import Tree
from adr_ledger.repo.work_tree import WorkTree, differing_from, hidden_edits
from adr_ledger.run.baselines import baseline_path
from adr_ledger.run.project import Project

MAX_RENAME_CANDIDATES = 5000  # past this many edited files on each side, git pairs only equal ones

_SHALLOW_ADVICE = (
    "This clone is shallow. Fetch the history with `git fetch --unshallow`; "
    "in GitHub Actions set `fetch-depth: 0` on actions/checkout, and in GitLab CI set `GIT_DEPTH: 0`."
)


class GitState(NamedTuple):
    """The commit that a tree is based on."""

    commit: str | None
    dirty: bool  # the files differ from it


def read_git_state(project: Project) -> GitState:
    return start_reading_git_state(project)()


def start_reading_git_state(project: Project) -> Callable[[], GitState]:
    """Start git in the background, and return a function that waits for the tree's state."""
    tree = project.tree
    if commit := _commit_of(tree):
        return lambda: GitState(commit, dirty=False)
    if _is_outside_git(tree):
        return lambda: GitState(None, dirty=False)
    tree.start_listing()
    head = git.start(project.root, "rev-parse", "--verify", "--quiet", "HEAD")
    staged = git.start(project.root, "diff-index", "--cached", "--quiet", "HEAD", "--", ".")

    def wait() -> GitState:
        commit = head.communicate()[0].decode().strip() or None
        staged.communicate()
        has_staged = staged.returncode != 0 if commit else bool(tree.paths)
        if isinstance(tree, WorkTree) and not has_staged:
            return GitState(commit, tree.differs_from_index() or _has_untracked_inputs(project, tree))
        return GitState(commit, has_staged)

    return wait


def _has_untracked_inputs(project: Project, tree: WorkTree) -> bool:
    """Return whether git lacks a file that decides verdicts and is read even if git ignores it."""
    try:
        ledger = project.ledger
    except LedgerError:  # nothing can be judged by it, and a hook may only be asking about another commit
        return False
    inputs = project.ledger_files()
    inputs.update(filter(None, map(project.baseline_files.get, map(baseline_path, ledger.constraints))))
    inputs.update(path for constraint in ledger.constraints.values() for path in constraint.adjusted_in)
    inputs.update(
        f"{folder_of(pin.name)}/{name}" for pin in ledger.policies for name in (LOCK_NAME, SETTINGS_NAME)
    )
    inputs.update(path for name in CONFIG_PATHS for path in tree.stored_under(name))
    inputs.update(path for path in tree.stored_under(APPROVALS_FOLDER) if path.endswith(".json"))
    if any(check_type(spec).needs_ledger for each in ledger.constraints.values() for spec, _ in each.gates):
        inputs.update(path for name in (AGENTS, RULES_FOLDER, SKILL_PATH) for path in tree.stored_under(name))
    # A commit does name the content of its submodules.
    submodules = tuple(f"{path}/" for path in tree.closed_folders if path in tree.listing.staged)
    return any(not path.startswith(submodules) for path in inputs - tree.listing.staged.keys())


def changed_since(project: Project, commit: str | None) -> tuple[str, ...]:
    """Return the sorted paths that differ from a commit, deleted ones too. With no commit, return all."""
    tree = project.tree
    if commit is None:
        return tuple(tree.paths)
    paths = set(differing_from(project.root, *_diff_arguments(tree, commit)))
    if isinstance(tree, WorkTree):
        paths.update(tree.listing.untracked, hidden_edits(project.root, tree.listing.staged))
    return tuple(sorted(paths))


def uncommitted_changes(project: Project) -> tuple[str, ...]:
    """Return the paths that --changed means with no base. For a commit, those are what it changed."""
    if _is_outside_git(project.tree):
        raise AdrError("--changed needs a git repository")
    commit = _commit_of(project.tree)
    return changed_since(project, git.commit_id(project.root, f"{commit}^" if commit else "HEAD"))


def merge_base(project: Project, ref: str) -> str:
    """Return the commit at which the project's history left that of `ref`."""
    root = project.root
    if _is_outside_git(project.tree):
        raise AdrError("--base needs a git repository")
    if not ref.strip():
        raise AdrError("--base is empty; give the branch that the change is for, such as origin/main")
    commit = git.commit_id(root, ref)
    if commit is None:
        advice = _missing_base_advice(root, ref)
        raise _history_error(root, f"--base `{ref}` names no commit in this repository.\n{advice}")
    if own_commit := _commit_of(project.tree):
        heads = [own_commit]
    elif os.path.exists(_git_path(root, "MERGE_HEAD")):
        # In the middle of a merge, the files already hold what is being merged in.
        heads = ["HEAD", "MERGE_HEAD"]
    else:
        heads = ["HEAD"]
    try:
        return git.run(root, "merge-base", commit, *heads).decode().strip()
    except git.GitError:
        raise _history_error(root, f"--base `{ref}` has no commit in common with {heads[0]}.") from None


def renames_since(project: Project, commit: str) -> dict[str, str]:
    """Map the old path of each renamed file to its new one, both from the top of the work tree."""
    tree, root = project.tree, project.root
    diff = ["diff", "--name-status", "-z", "--no-relative", "--no-ext-diff", "--diff-filter=R", "-M"]
    diff += [f"-l{MAX_RENAME_CANDIDATES}", "--ignore-submodules=all", *_diff_arguments(tree, commit), "--"]
    if isinstance(tree, WorkTree) and tree.listing.untracked:
        output = _run_with_untracked(root, tree.listing.untracked, commit, diff)
    else:
        output = git.run(root, *diff)
    fields = git.records(output)  # a status, the old path and the new path, in turn
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def was_ever_committed(root: str, commit: str, path: str) -> bool:
    """Return whether any commit in the history of this one touched the path."""
    return bool(git.run(root, "rev-list", "-1", "--full-history", commit, "--", path))


def _commit_of(tree: Tree) -> str | None:
    """Return the commit that a tree was read from. The work tree and the index have none."""
    return tree.commit if isinstance(tree, StoredTree) else None


def _is_outside_git(tree: Tree) -> bool:
    return isinstance(tree, WorkTree) and not tree.in_git


def _diff_arguments(tree: Tree, commit: str) -> list[str]:
    """Return the arguments that make `git diff` compare a commit with this tree."""
    if isinstance(tree, WorkTree):
        return [commit]
    if own_commit := _commit_of(tree):
        return [commit, own_commit]
    return ["--cached", commit]


def _missing_base_advice(root: str, ref: str) -> str:
    """Return what to do about a base that git does not know: use a similar branch, or fetch it."""
    branch = ref.removeprefix("origin/")
    if git.commit_id(root, f"origin/{branch}"):
        return f"Did you mean `origin/{branch}`?"
    fetch = f"run `git fetch origin {branch}:refs/remotes/origin/{branch}` and use `--base origin/{branch}`"
    similar = [branch]
    if other := {"main": "master", "master": "main"}.get(branch):
        similar += [other, f"origin/{other}"]
    for name in similar:
        if git.commit_id(root, name):
            return f"Did you mean `{name}`? If not, {fetch}."
    return f"If it is a branch, {fetch}."


def _history_error(root: str, message: str) -> AdrError:
    if os.path.exists(_git_path(root, "shallow")):
        message += f"\n{_SHALLOW_ADVICE}"
    return AdrError(message)


def _git_path(root: str, name: str) -> str:
    """Return where git keeps one of its own files."""
    return os.path.join(root, os.fsdecode(git.run(root, "rev-parse", "--git-path", name).removesuffix(b"\n")))


def _run_with_untracked(root: str, untracked: Sequence[str], any_id: str, command: list[str]) -> bytes:
    """Run a git command that sees the untracked files too, by listing them in a copy of the index.

    The entries can have any object's id, since git then reads each file from the disk.
    """
    import shutil
    import tempfile

    prefix = git.prefix_of(root)
    entries = b"".join(path_bytes(f"100644 {any_id}\t{prefix}{path}\0") for path in untracked)
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        with suppress(FileNotFoundError):
            shutil.copy2(_git_path(root, "index"), env["GIT_INDEX_FILE"])
        add = ["-c", "core.splitIndex=false", "update-index", "-z", "--index-info"]
        git.run(root, *add, stdin=entries, env=env)
        return git.run(root, "-c", "diff.autoRefreshIndex=false", *command, env=env)
