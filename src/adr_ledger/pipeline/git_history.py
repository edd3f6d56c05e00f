"""Where a tree stands in git's history."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress

from adr_ledger.formats.text import path_bytes, path_text
from adr_ledger.model.errors import AdrError
from adr_ledger.pipeline.project import Project
from adr_ledger.system import git
from adr_ledger.tree.listing import differing_from, hidden_edits
from adr_ledger.tree.stored import StoredTree
from adr_ledger.tree.work import WorkTree

MAX_RENAME_CANDIDATES = 5000  # past this many edited files on each side, git pairs only equal ones

_DEEPEN = (
    "This clone is shallow. Fetch the history with `git fetch --unshallow`; "
    "in GitHub Actions set `fetch-depth: 0` on actions/checkout, and in GitLab CI set `GIT_DEPTH: 0`."
)


def ask_for_position(project: Project) -> Callable[[], tuple[str | None, bool]]:
    """Git works while we do. The answer is the commit, and whether the files differ from it."""
    tree = project.tree
    if isinstance(tree, StoredTree) and tree.commit:
        return lambda: (tree.commit, False)
    if isinstance(tree, WorkTree) and not tree.in_git:
        return lambda: (None, False)
    tree.start_listing()
    head = git.start(project.root, "rev-parse", "--verify", "--quiet", "HEAD")
    staged = git.start(project.root, "diff-index", "--cached", "--quiet", "HEAD", "--", ".")

    def answer() -> tuple[str | None, bool]:
        commit = head.communicate()[0].decode().strip() or None
        staged.communicate()
        is_staged = staged.returncode != 0 if commit else bool(tree.paths)
        return commit, is_staged or (isinstance(tree, WorkTree) and tree.differs_from_index())

    return answer


def changed_since(project: Project, commit: str | None) -> tuple[str, ...]:
    """The paths that differ from a commit, sorted, deleted ones too. With no commit, all of them."""
    tree = project.tree
    if commit is None:
        return tuple(tree.paths)
    paths: Sequence[str]
    if isinstance(tree, WorkTree):
        unseen = *tree.listing.untracked, *hidden_edits(project.root, tree.listing.staged)
        paths = [*differing_from(project.root, commit), *unseen]
    elif isinstance(tree, StoredTree) and tree.commit:
        paths = differing_from(project.root, commit, tree.commit)
    else:
        paths = differing_from(project.root, "--cached", commit)
    return tuple(sorted(set(paths)))


def uncommitted_changes(project: Project) -> tuple[str, ...]:
    """What --changed means with no base; for a commit, that is what the commit changed."""
    tree = project.tree
    if isinstance(tree, WorkTree) and not tree.in_git:
        raise AdrError("--changed needs a git repository")
    before = f"{tree.commit}^" if isinstance(tree, StoredTree) and tree.commit else "HEAD"
    return changed_since(project, git.commit_id(project.root, before))


def merge_base(project: Project, ref: str) -> str:
    root, tree = project.root, project.tree
    if isinstance(tree, WorkTree) and not tree.in_git:
        raise AdrError("--base needs a git repository")
    if not ref.strip():
        raise AdrError("--base is empty; give the branch that the change is for, such as origin/main")
    if (commit := git.commit_id(root, ref)) is None:
        branch = ref.removeprefix("origin/")
        cure = f"If it is a branch, fetch it: `git fetch origin {branch}:refs/remotes/origin/{branch}`."
        raise _history_error(root, f"--base `{ref}` names no commit in this repository.\n{cure}")
    head = tree.commit if isinstance(tree, StoredTree) else None
    # In the middle of a merge, the files already hold what is being merged in.
    heads = [head] if head else ["HEAD", *["MERGE_HEAD"] * _git_path_exists(root, "MERGE_HEAD")]
    try:
        return git.run(root, "merge-base", commit, *heads).decode().strip()
    except git.GitError:
        raise _history_error(root, f"--base `{ref}` has no commit in common with {heads[0]}.") from None


def _history_error(root: str, message: str) -> AdrError:
    return AdrError(f"{message}\n{_DEEPEN}" if _git_path_exists(root, "shallow") else message)


def _git_path(root: str, name: str) -> str:
    return os.path.join(root, os.fsdecode(git.run(root, "rev-parse", "--git-path", name).removesuffix(b"\n")))


def _git_path_exists(root: str, name: str) -> bool:
    return os.path.exists(_git_path(root, name))


def prefix_of(root: str) -> str:
    """The root's path from the top of the work tree, with a closing slash unless it is the top."""
    return path_text(git.run(root, "rev-parse", "--show-prefix")).removesuffix("\n")


def renames_since(project: Project, commit: str) -> dict[str, str]:
    """From old path to new, both from the top of the work tree."""
    tree, root = project.tree, project.root
    diff = ["diff", "--name-status", "-z", "--no-relative", "--no-ext-diff", "--diff-filter=R", "-M"]
    diff += [f"-l{MAX_RENAME_CANDIDATES}", "--ignore-submodules=all"]
    if isinstance(tree, StoredTree):
        output = git.run(root, *diff, *([commit, tree.commit] if tree.commit else ["--cached", commit]), "--")
    elif isinstance(tree, WorkTree) and tree.listing.untracked:
        output = _with_untracked(root, tree.listing.untracked, commit, [*diff, commit, "--"])
    else:
        output = git.run(root, *diff, commit, "--")
    fields = git.records(output)
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def _with_untracked(root: str, untracked: Sequence[str], any_id: str, command: list[str]) -> bytes:
    """Git sees only what an index lists, so list them in a copy. It then reads each from the disk."""
    import shutil
    import tempfile

    prefix = prefix_of(root)
    entries = b"".join(path_bytes(f"100644 {any_id}\t{prefix}{path}\0") for path in untracked)
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        with suppress(FileNotFoundError):
            shutil.copy2(_git_path(root, "index"), env["GIT_INDEX_FILE"])
        add = ["-c", "core.splitIndex=false", "update-index", "-z", "--index-info"]
        git.run(root, *add, stdin=entries, env=env)
        return git.run(root, "-c", "diff.autoRefreshIndex=false", *command, env=env)


def was_ever_committed(root: str, commit: str, path: str) -> bool:
    return bool(git.run(root, "rev-list", "-1", "--full-history", commit, "--", path))
