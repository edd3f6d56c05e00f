"""What git says of a work tree."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from adr_ledger.formats.text import path_bytes
from adr_ledger.model.outcome import Cause
from adr_ledger.system import git

_PATHS_IN_A_COMMAND = 100
# The tags with which `git ls-files -v` starts a record.
_SKIP_WORKTREE = "Ss"
_ASSUME_UNCHANGED = "h"


class Listing(NamedTuple):
    """The paths of a work tree, and how they stand in git's index."""

    paths: Sequence[str]
    # Git's record of each tracked file: a tag, its mode, its object id and its path. It is left as text,
    # since few of many thousands are ever looked into.
    staged: dict[str, str]
    causes: dict[str, Cause]  # why a listed path is not a file on disk
    untracked: Sequence[str]
    deleted: Sequence[str]
    edited: bool | None = None  # whether a tracked file differs from the index; None if git was not asked


def start_git_listing(root: str, *, with_edits: bool) -> Callable[[], Listing]:
    """Start git walking the disk, and return a function that waits for its listing.

    To detect an edit, git may run the filters that the repository's config names, so an auditor does not
    ask `with_edits`.
    """
    options = [*git.UNTRACKED, "--deleted"]
    if with_edits:
        options.append("--modified")
    on_disk = git.start(root, "ls-files", "-zt", *options, env={"LC_ALL": "C"})
    in_index = git.start(root, "ls-files", "-zv", "--stage")

    def wait() -> Listing:
        staged, causes = _parse_index(git.finish(in_index))
        output, warnings = git.finish_with_warnings(on_disk)
        records = git.records(output)  # each is a tag, a space and a path
        # Git only warns of a folder that it may not enter, and takes the files in it for deleted.
        refused = re.findall(r"(?m)(?:open directory|lstat) '(.+?)/?': Permission denied$", warnings)
        causes.update((record[2:-1], "submodule") for record in records if record.endswith("/"))
        causes.update((path, "no permission") for path in refused)
        untracked = [record[2:].rstrip("/") for record in records if record.startswith("?")]
        removed = [record[2:] for record in records if record.startswith("R")]
        deleted = [path for path in removed if causes.get(path) != "no permission"]

        paths = [*staged, *{*untracked, *refused}.difference(staged)]  # nearly in order, so quick to sort
        if gone := set(deleted).difference(untracked):
            paths = [path for path in paths if path not in gone]
        edited = len(records) > len(untracked) if with_edits else None
        return Listing(sorted(paths), staged, causes, untracked, deleted, edited)

    return wait


def _parse_index(output: bytes) -> tuple[dict[str, str], dict[str, Cause]]:
    """Return the record of each tracked path, and the cause for each that is not a file on disk."""
    width = output.find(b"\t")  # of a tag, a mode, an object id and a stage: the same in every record
    staged = {record[width + 1 :]: record for record in git.records(output)}
    causes: dict[str, Cause] = {}
    for path, record in staged.items():
        if record.startswith(git.SUBMODULE_MODE, 2):
            causes[path] = "submodule"
        elif record[0] in _SKIP_WORKTREE:
            causes[path] = "not checked out"
    return staged, causes


def hidden_edits(root: str, staged: dict[str, str]) -> Iterator[str]:
    """Yield the edited files that git overlooks because they are marked skip-worktree or assume-unchanged."""
    object_ids = {}
    for path, record in staged.items():
        if record[0] not in _SKIP_WORKTREE + _ASSUME_UNCHANGED:
            continue
        tag, mode, object_id, _ = record.split(maxsplit=3)
        full = os.path.join(os.fsencode(root), path_bytes(path))
        was_link = mode == git.LINK_MODE
        if not os.path.lexists(full):
            if tag == _ASSUME_UNCHANGED:  # with skip-worktree, a missing file is just not checked out
                yield path
        elif os.path.islink(full) != was_link:
            yield path
        elif os.path.isfile(full) and not was_link:
            object_ids[path] = object_id

    present = list(object_ids)
    for start in range(0, len(present), _PATHS_IN_A_COMMAND):
        paths = present[start : start + _PATHS_IN_A_COMMAND]
        try:
            on_disk = git.run(root, "hash-object", "--", *paths).decode().split()
        except git.GitError:  # one cannot be read, so they are not known to be the same
            yield from paths
        else:
            yield from (path for path, found in zip(paths, on_disk, strict=True) if found != object_ids[path])


def checked_out_with_crlf(root: str, pathspec: str) -> frozenset[str]:
    """Return the files that have LF in the index and CRLF on disk."""
    paths = set()
    for record in git.records(git.run(root, "ls-files", "-z", "--eol", "--", pathspec)):
        endings, _, path = record.partition("\t")
        if endings.split()[:2] == ["i/lf", "w/crlf"]:
            paths.add(path)
    return frozenset(paths)


def differing_from(root: str, *sides: str) -> list[str]:
    """Return the paths that `git diff` names for these sides. A renamed file counts under both its names."""
    options = "--name-only", "-z", "--no-renames", "--relative", "--no-ext-diff", "--ignore-submodules=dirty"
    return git.records(git.run(root, "diff", *options, *sides, "--"))
