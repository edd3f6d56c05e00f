"""The branch that keeps runs. It is written and read through git's objects, never through the work tree."""

import re
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from adr_ledger.formats.text import counted, path_text
from adr_ledger.model.errors import AdrError
from adr_ledger.pipeline.past.stored_runs import WitnessSource, intact_run
from adr_ledger.pipeline.trusting import teams_keys
from adr_ledger.system import git
from adr_ledger.system.folders import work_tree_top
from adr_ledger.tree.base import Tree, Unreadable
from adr_ledger.tree.stored import revision_tree
from adr_ledger.tree.work import WorkTree
from adr_ledger.witness import store

_ATTEMPTS = 8  # several jobs on one machine may archive at once


class Archived(NamedTuple):
    added: int
    already_there: int
    left_out: list[str]  # each with the reason


def archived(root: str, branch: str) -> list[WitnessSource]:
    """The runs on this branch, here and as last fetched from each remote."""
    top, sources = _top(root), dict[str, WitnessSource]()
    for ref, commit in _tips(top, branch).items():
        tree = revision_tree(top, commit)
        for path in tree.paths:
            if path.endswith(store.SUFFIX):
                name = f"{ref.split('/', 2)[2]}:{path}"
                sources.setdefault(
                    f"{path} {tree.stamp(path)}", WitnessSource(name, partial(_content, tree, path))
                )
    return list(sources.values())


def archive(root: str, branch: str, files: Sequence[str]) -> Archived:
    top, runs, left_out = _top(root), dict[str, bytes](), []
    ref = _writable_ref(top, branch)
    held = {source.name.rpartition(":")[2]: source for source in reversed(archived(root, branch))}
    known, mended = teams_keys(WorkTree(root)), set[str]()
    for file in files:
        run = intact_run(data := store.read(file), file)
        if run.id is None or run.signer is None:
            left_out.append(f"{file} {'has no run record' if run.signer else 'is not signed'}")
            continue
        path = f"{run.commit or 'no-commit'}/{store.file_name(run.id)}"
        copy = held[path].read() if path in held else runs.get(path)
        # A run's id does not cover its signatures, so a damaged copy could take the place of a sound one.
        if data != copy:
            is_sound = intact_run(data, file, known).signature_checked
            if copy is not None and not is_sound:
                left_out.append(f"{file} differs from another copy of its run, and its key is not known here")
                continue
            mended.update([path] * (path in held))
        runs[path] = data
    for attempt in range(_ATTEMPTS):
        tips = _tips(top, branch)
        try:
            added = _commit(top, ref, tips, runs, mended)
            break
        except git.GitError:
            if attempt + 1 == _ATTEMPTS:
                raise
            time.sleep(0.02 * attempt)
    return Archived(added, len(runs) - added, left_out)


def _top(root: str) -> str:
    if top := work_tree_top(root):
        return top
    raise AdrError("this needs a git repository")


def _content(tree: Tree, path: str) -> bytes:
    try:
        return tree.read(path)
    except Unreadable as error:
        raise OSError(0, error.cause) from None


def _tips(top: str, branch: str) -> dict[str, str]:
    """Commits by ref, the local one first."""
    listed = git.run(top, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes")
    wanted = re.compile(rf"refs/(heads|remotes/[^/]+)/{re.escape(branch)}")
    pairs = (line.split(" ") for line in path_text(listed).split("\n")[:-1])
    return {ref: commit for ref, commit in pairs if wanted.fullmatch(ref)}


def _writable_ref(top: str, branch: str) -> str:
    ref = f"refs/heads/{branch}"
    try:
        git.run(top, "check-ref-format", ref)
    except git.GitError:
        raise AdrError(f"`{branch}` cannot be the name of a branch") from None
    if f"branch {ref}" in path_text(git.run(top, "worktree", "list", "--porcelain")).split("\n"):
        raise AdrError(f"the branch `{branch}` is checked out; runs are kept on a branch of their own")
    return ref


def _commit(top: str, ref: str, tips: Mapping[str, str], runs: Mapping[str, bytes], mended: set[str]) -> int:
    """Add the runs that are new, on top of every tip, so that a push needs no merge. Says how many."""
    parents = path_text(git.run(top, "merge-base", "--independent", *tips.values())).split() if tips else []
    kept: dict[str, bytes] = {}
    for parent in parents:
        tree = revision_tree(top, parent)
        if stray := next((path for path in tree.paths if not store.is_archived_name(path)), None):
            raise AdrError(
                f"{ref[11:]} holds {stray}, so it is not a branch of runs; choose another with --branch"
            )
        kept = {path: f"M 100644 {tree.stamp(path)} {path}\n".encode() for path in tree.paths} | kept
    new = {path: data for path, data in runs.items() if path not in kept or path in mended}
    if len(parents) < 2 and not new:
        if parents and tips.get(ref) != parents[0]:
            git.run(top, "update-ref", ref, parents[0], tips.get(ref, ""))
        return 0
    message = f"Archive {counted(len(new), 'run')}\n"
    lines = [f"commit {ref}", f"committer {_committer(top)}", f"data {len(message)}", message[:-1]]
    lines += [f"{'merge' if index else 'from'} {parent}" for index, parent in enumerate(parents)]
    stream = [
        "\n".join([*lines, ""]).encode(errors="surrogateescape"),
        *(kept.values() if parents[1:] else ()),
    ]
    stream += [
        b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(data), data) for path, data in new.items()
    ]
    # It moves the branch only forward, so a commit that another process made meanwhile is never lost.
    git.run(top, "fast-import", "--quiet", "--done", stdin=b"".join([*stream, b"done\n"]))
    return len(new)


def _committer(top: str) -> str:
    try:
        return path_text(git.run(top, "var", "GIT_COMMITTER_IDENT")).strip()
    except git.GitError:  # a CI job seldom has a name
        return f"adr-ledger <> {int(time.time())} +0000"
