"""Stored runs: witness files on disk, and the git branch that archives them."""

import os
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from adr_ledger.formats.digests import address
from adr_ledger.formats.text import counted, path_text
from adr_ledger.model.errors import AdrError
from adr_ledger.model.trust import TrustedKey
from adr_ledger.model.witness import StoredRun
from adr_ledger.repo import git
from adr_ledger.repo.folders import work_tree_top
from adr_ledger.repo.git_tree import revision_tree
from adr_ledger.repo.tree import Tree, Unreadable
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.run.trust import teams_keys
from adr_ledger.witness import store
from adr_ledger.witness.envelope import Refusal, Untrusted
from adr_ledger.witness.reader import read_signed, read_unchecked

_MAX_IDS_LISTED = 10
_ATTEMPTS = 8  # several jobs on one machine may archive at once


class WitnessSource(NamedTuple):
    """A witness in a file or on the archive branch, not yet read."""

    name: str
    read: Callable[[], bytes]


class Archived(NamedTuple):
    """What `adr archive` did with the runs that it was given."""

    added: int
    already_there: int
    left_out: list[str]  # each with the reason


def sources_of(files: Iterable[str]) -> list[WitnessSource]:
    return [WitnessSource(path, partial(store.read, path)) for path in files]


def files_in(places: Iterable[str]) -> list[str]:
    """Return each place that is a file, and the witness files at any depth in each that is a folder."""
    return list(dict.fromkeys(file for place in places for file in store.files_at(place)))


def read_run(path: str, keys: Sequence[TrustedKey] = ()) -> StoredRun:
    """Read a run, checking its signatures if its signer is among `keys`. Raises AdrError if not intact."""
    return intact_run(store.read(path), path, keys)


def intact_run(data: bytes, path: str, keys: Sequence[TrustedKey] = ()) -> StoredRun:
    """Return the run in a file's bytes, as `read_run` does."""
    try:
        if keys:
            with suppress(Untrusted):
                return read_signed(data, path, keys)
        return read_unchecked(data, path)
    except Refusal as refusal:
        raise AdrError(f"{path} is not an intact witness: {refusal}") from None


def read_whole_run(path: str) -> StoredRun:
    """Read an intact run that has its run record. Raises AdrError for any other file."""
    try:
        run = read_run(path)
    except OSError as error:
        raise AdrError(f"{path} cannot be read: {error.strerror}") from None
    if run.id is None:
        raise AdrError(f"{path} has no run record")
    return run


def archived(root: str, branch: str) -> list[WitnessSource]:
    """Return the runs on a branch, as it is here and as it was last fetched from each remote."""
    # A bare repository has no top to go up to, and git prints nothing for it.
    top = os.path.join(root, path_text(git.run(root, "rev-parse", "--show-cdup")).strip())
    sources: dict[str, WitnessSource] = {}
    for ref, commit in _branch_tips(top, branch).items():
        tree = revision_tree(top, commit)
        _, _, short_ref = ref.split("/", 2)
        for path in tree.paths:
            if path.endswith(store.SUFFIX):
                source = WitnessSource(f"{short_ref}:{path}", partial(_read_archived, tree, path))
                sources.setdefault(f"{path} {tree.cache_key(path)}", source)
    return list(sources.values())


def own_and_archived(root: str, branch: str) -> list[WitnessSource]:
    """Return the runs in the project's own folder, and then those on a branch."""
    return [*_own_sources(root), *archived(root, branch)]


def source_with_id(root: str, wanted: str) -> tuple[str, WitnessSource] | None:
    """Return the id that starts as given, and a run that has it. Raises AdrError if several ids do."""
    digits = wanted.strip().lower().removeprefix("blake3:")
    if not re.fullmatch(r"[0-9a-f]{4,64}", digits):
        return None
    prefix = f"blake3:{digits}"
    matches = _ids_starting_with(prefix, _own_sources(root))
    if not matches and work_tree_top(root):
        matches = _ids_starting_with(prefix, archived(root, store.ARCHIVE_BRANCH))
    if len(matches) > 1:
        raise AdrError("\n  ".join([f"several ids start with {digits}:", *sorted(matches)[:_MAX_IDS_LISTED]]))
    return matches.popitem() if matches else None


def _ids_starting_with(prefix: str, sources: Iterable[WitnessSource]) -> dict[str, WitnessSource]:
    """Return the matching ids of runs and claims, each with the first source that holds it."""
    matches: dict[str, WitnessSource] = {}
    for source in sources:
        with suppress(OSError):
            payload = store.last_payload(source.read())
            run_id = store.id_in_name(source.name) or address(payload)
            claim_ids = re.findall(rb'"claim":"(blake3:[0-9a-f]{64})"', payload)
            for found in (run_id, *map(bytes.decode, claim_ids)):
                if found.startswith(prefix):
                    matches.setdefault(found, source)
    return matches


def _own_sources(root: str) -> list[WitnessSource]:
    return sources_of(map(os.path.relpath, store.project_files(root)))


def archive(root: str, branch: str, files: Sequence[str]) -> Archived:
    """Commit the signed runs among these files to a branch."""
    top = work_tree_top(root)
    if not top:
        raise AdrError("this needs a git repository")
    ref = _writable_ref(top, branch)
    on_branch = {source.name.rpartition(":")[2]: source for source in reversed(archived(root, branch))}
    known_keys = teams_keys(WorkTree(root))
    runs, replaced, left_out = dict[str, bytes](), set[str](), []
    for file in files:
        data = store.read(file)
        run = intact_run(data, file)
        if run.signer is None:
            left_out.append(f"{file} is not signed")
            continue
        if run.id is None:
            left_out.append(f"{file} has no run record")
            continue
        path = f"{run.commit or 'no-commit'}/{store.file_name(run.id)}"
        copy = on_branch[path].read() if path in on_branch else runs.get(path)
        # A run's id does not cover its signatures, so a damaged copy could replace an intact one.
        if data != copy:
            is_verified = intact_run(data, file, known_keys).signature_checked
            if copy is not None and not is_verified:
                left_out.append(f"{file} differs from another copy of its run, and its key is not known here")
                continue
            if path in on_branch:
                replaced.add(path)
        runs[path] = data
    for attempt in range(_ATTEMPTS):
        tips = _branch_tips(top, branch)
        try:
            added = _commit_runs(top, ref, tips, runs, replaced)
            break
        except git.GitError:
            if attempt + 1 == _ATTEMPTS:
                raise
            time.sleep(0.02 * attempt)
    return Archived(added, len(runs) - added, left_out)


def _read_archived(tree: Tree, path: str) -> bytes:
    try:
        return tree.read(path)
    except Unreadable as error:
        raise OSError(0, error.cause) from None


def _branch_tips(top: str, branch: str) -> dict[str, str]:
    """Return the branch's commit by ref, the local ref first and then the remotes'."""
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


def _commit_runs(
    top: str, ref: str, tips: Mapping[str, str], runs: Mapping[str, bytes], replaced: set[str]
) -> int:
    """Commit the new and the replaced runs, and return their number.

    The commit descends from every tip, so that a push needs no merge.
    """
    parents = []
    if tips:
        parents = path_text(git.run(top, "merge-base", "--independent", *tips.values())).split()
    blobs: dict[str, object] = {}
    for parent in parents:
        tree = revision_tree(top, parent)
        for path in tree.paths:
            if not store.is_archived_name(path):
                branch = ref.removeprefix("refs/heads/")
                raise AdrError(
                    f"{branch} holds {path}, so it is not a branch of runs; choose another with --branch"
                )
            blobs.setdefault(path, tree.cache_key(path))
    new = {path: data for path, data in runs.items() if path not in blobs or path in replaced}
    if len(parents) < 2 and not new:
        if parents and tips.get(ref) != parents[0]:
            git.run(top, "update-ref", ref, parents[0], tips.get(ref, ""))
        return 0

    message = f"Archive {counted(len(new), 'run')}\n"
    header = f"commit {ref}\ncommitter {_committer(top)}\ndata {len(message)}\n{message}"
    if parents:
        header += f"from {parents[0]}\n"
    if len(parents) > 1:  # a merge starts from the first parent's files alone
        header += "".join(f"merge {parent}\n" for parent in parents[1:])
        header += "".join(f"M 100644 {blob} {path}\n" for path, blob in blobs.items())
    stream = [header.encode(errors="surrogateescape")]
    for path, data in new.items():
        stream.append(b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(data), data))
    # fast-import moves a branch only forward, so a commit that another process made meanwhile is never lost.
    git.run(top, "fast-import", "--quiet", "--done", stdin=b"".join([*stream, b"done\n"]))
    return len(new)


def _committer(top: str) -> str:
    try:
        return path_text(git.run(top, "var", "GIT_COMMITTER_IDENT")).strip()
    except git.GitError:  # git seldom has a user's name in CI
        return f"adr-ledger <> {int(time.time())} +0000"
