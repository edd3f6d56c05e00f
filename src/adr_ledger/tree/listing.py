"""What git says of a work tree."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from adr_ledger.formats.text import path_bytes
from adr_ledger.system import git

_PATHS_IN_A_COMMAND = 100


class Listing(NamedTuple):
    paths: Sequence[str]
    staged: dict[str, str]  # git's record of each tracked file: a tag, its mode, its object id and its path
    causes: dict[str, str]  # why a listed path is not a file on disk
    untracked: Sequence[str]
    deleted: Sequence[str]
    edited: bool | None = None  # whether a tracked file differs from the index; None if git was not asked


def ask_for_listing(root: str, *, with_edits: bool) -> Callable[[], Listing]:
    """Git walks the disk while we get on with something else.

    To tell an edit, git may run the filters that the repository's config names, so an auditor does not ask.
    """
    options = [*git.UNTRACKED, "--deleted", *["--modified"] * with_edits]
    on_disk = git.start(root, "ls-files", "-zt", *options, env={"LC_ALL": "C"})
    in_index = git.start(root, "ls-files", "-zv", "--stage")

    def answer() -> Listing:
        staged, causes = _tracked(git.finish(in_index))
        output, warnings = git.finish_with_warnings(on_disk)
        # Git only warns of a folder that it may not enter, and takes the files in it for deleted.
        refused = re.findall(r"(?m)(?:open directory|lstat) '(.+?)/?': Permission denied$", warnings)
        records = git.records(output)
        causes |= {record[2:-1]: "submodule" for record in records if record[-1] == "/"}
        causes |= dict.fromkeys(refused, "no permission")
        untracked = [record[2:].rstrip("/") for record in records if record[0] == "?"]
        deleted = [r[2:] for r in records if r[0] == "R" and causes.get(r[2:]) != "no permission"]
        gone = set(deleted).difference(untracked)
        # Nearly in order, so quick to sort.
        paths = [*staged, *(path for path in {*untracked, *refused} if path not in staged)]
        paths = [path for path in paths if path not in gone] if gone else paths
        edited = len(records) > len(untracked) if with_edits else None
        return Listing(sorted(paths), staged, causes, untracked, deleted, edited)

    return answer


def _tracked(output: bytes) -> tuple[dict[str, str], dict[str, str]]:
    width = output.find(b"\t")  # of a tag, a mode, an object id and a stage: the same in every record
    staged = {record[width + 1 :]: record for record in git.records(output)}
    causes = {}
    # These are rare, and not worth a second walk otherwise.
    if output[:1] in (b"S", b"s") or b"\0S" in output or b"\0s" in output or b" 160000 " in output:
        causes = {path: "not checked out" for path, entry in staged.items() if entry[0] in "Ss"}
        causes |= {path: "submodule" for path, entry in staged.items() if entry.startswith("160000", 2)}
    return staged, causes


def hidden_edits(root: str, staged: dict[str, str]) -> Iterator[str]:
    """Git says nothing of edits to a file that is marked skip-worktree or assume-unchanged."""
    top, present = os.fsencode(root), []
    for path in [path for path, entry in staged.items() if entry[0] in "Ssh"]:
        full, was_link = os.path.join(top, path_bytes(path)), staged[path].startswith("120000", 2)
        if not os.path.lexists(full):
            if staged[path][0] == "h":  # with skip-worktree, a missing file is one that is not checked out
                yield path
        elif os.path.islink(full) != was_link:
            yield path
        elif os.path.isfile(full) and not was_link:
            present.append(path)
    for start in range(0, len(present), _PATHS_IN_A_COMMAND):
        paths = present[start : start + _PATHS_IN_A_COMMAND]
        try:
            on_disk = git.run(root, "hash-object", "--", *paths).decode().split()
        except git.GitError:  # one cannot be read, so they are not known to be the same
            yield from paths
        else:
            yield from (p for p, found in zip(paths, on_disk, strict=True) if found != staged[p].split()[2])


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
