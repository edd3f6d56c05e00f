"""Where a tree stands in git's history."""

from collections.abc import Callable, Sequence

from adr_ledger.model.errors import AdrError
from adr_ledger.pipeline.project import Project
from adr_ledger.system import git
from adr_ledger.tree.listing import differing_from
from adr_ledger.tree.stored import StoredTree
from adr_ledger.tree.work import WorkTree


def ask_for_position(project: Project) -> Callable[[], tuple[str | None, bool]]:
    """Git works while we do. The answer is the commit, and whether the files differ from it."""
    tree = project.tree
    if isinstance(tree, StoredTree) and tree.commit:
        return lambda: (tree.commit, False)
    if isinstance(tree, WorkTree) and not tree.in_git:
        return lambda: (None, False)
    options = [
        "--porcelain=v2",
        "--branch",
        "--no-ahead-behind",
        "-z",
        "--untracked-files=no",
        "--no-renames",
    ]
    status = git.start(project.root, "status", *options, "--ignore-submodules=dirty", "--", ".")

    def answer() -> tuple[str | None, bool]:
        records = git.records(git.finish(status))
        commit = next(record.split()[2] for record in records if record.startswith("# branch.oid"))
        entries = [record for record in records if not record.startswith("#")]
        if isinstance(tree, WorkTree):
            dirty = bool(entries or tree.listing.untracked)
        else:
            dirty = any(entry[2] != "." for entry in entries)
        return None if commit == "(initial)" else commit, dirty

    return answer


def changed_since(project: Project, commit: str | None) -> tuple[str, ...]:
    """The paths that differ from a commit, sorted, deleted ones too. With no commit, all of them."""
    tree = project.tree
    if commit is None:
        return tuple(tree.paths)
    paths: Sequence[str]
    if isinstance(tree, WorkTree):
        paths = [*differing_from(project.root, commit), *tree.listing.untracked]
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
