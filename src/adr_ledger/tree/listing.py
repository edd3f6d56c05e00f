"""What git says of a work tree."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.formats.text import path_bytes
from adr_ledger.model import globs
from adr_ledger.system import git


class Listing(NamedTuple):
    paths: Sequence[str]
    staged: dict[str, str]  # the mode and object id of each tracked file
    causes: dict[str, str]  # why a listed path is not a file on disk
    untracked: Sequence[str]
    deleted: Sequence[str]


def list_work_tree(root: str) -> Listing:
    # Only the repository's own .gitignore files count: a user's global one would differ from CI's.
    others = git.start(root, "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore")
    staged, causes, deleted = {}, {}, []
    for record in git.records(git.run(root, "ls-files", "-z", "-t", "--stage", "--cached", "--deleted")):
        entry, _, path = record.partition("\t")
        if entry[0] == "R":
            deleted.append(path)
            continue
        staged[path] = entry
        if entry.startswith("160000", 2):
            causes[path] = "submodule"
        elif entry[0] == "S":
            causes[path] = "not checked out"
    untracked = []
    for name in git.records(git.finish(others)):
        untracked.append(name.rstrip("/"))
        if name.endswith("/"):
            causes[untracked[-1]] = "submodule"
    deleted += _replaced(root, staged, causes)
    gone = set(deleted)
    return Listing(
        sorted({*untracked, *(p for p in staged if p not in gone)}), staged, causes, untracked, deleted
    )


def _replaced(root: str, staged: dict[str, str], causes: dict[str, str]) -> list[str]:
    """Tracked files whose folder has become a link, which git would read through."""
    tracked = sorted(staged)
    prefix = os.path.join(os.fsencode(root), b"")
    folders = {path.rpartition("/")[0] for path in tracked}
    for folder in list(folders):
        while (folder := folder.rpartition("/")[0]) and folder not in folders:
            folders.add(folder)
    links = [folder for folder in folders if folder and os.path.islink(prefix + path_bytes(folder))]
    return [path for link in links for path in globs.starting_with(link + "/", tracked) if path not in causes]


def checked_out_with_crlf(root: str, pathspec: str) -> frozenset[str]:
    """Files that have LF in the index and CRLF on disk."""
    entries = (
        record.partition("\t")
        for record in git.records(git.run(root, "ls-files", "-z", "--eol", "--", pathspec))
    )
    return frozenset(path for endings, _, path in entries if endings.split()[:2] == ["i/lf", "w/crlf"])


def differing_from(root: str, *sides: str) -> list[str]:
    """The paths that `git diff` names for these sides. A renamed file counts under both its names."""
    options = [
        "--name-only",
        "-z",
        "--no-renames",
        "--relative",
        "--no-ext-diff",
        "--ignore-submodules=dirty",
    ]
    return git.records(git.run(root, "diff", *options, *sides, "--"))
