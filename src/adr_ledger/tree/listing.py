"""What git says of a work tree."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from adr_ledger.system import git


class Listing(NamedTuple):
    paths: Sequence[str]
    staged: dict[str, str]  # the mode and object id of each tracked file
    causes: dict[str, str]  # why a listed path is not a file on disk
    untracked: Sequence[str]
    deleted: Sequence[str]


def ask_for_listing(root: str) -> Callable[[], Listing]:
    """Git walks the disk while we get on with something else."""
    # Only the repository's own .gitignore files count: a user's global one would differ from CI's.
    options = ["--others", "--deleted", "--exclude-per-directory=.gitignore"]
    on_disk = git.start(root, "ls-files", "-zt", *options, env={"LC_ALL": "C"})
    in_index = git.start(root, "ls-files", "-zt", "--stage")

    def answer() -> Listing:
        tracked = git.records(git.finish(in_index))
        output, warnings = git.finish_with_warnings(on_disk)
        # Git only warns of a folder that it may not enter, and takes the files in it for deleted.
        refused = re.findall(r"(?m)(?:open directory|lstat) '(.+?)/?': Permission denied$", warnings)
        return _listing(tracked, git.records(output), refused)

    return answer


def _listing(in_index: list[str], on_disk: list[str], refused: list[str]) -> Listing:
    staged, causes = {}, {}
    for record in in_index:
        entry, _, path = record.partition("\t")
        staged[path] = entry
        if entry.startswith("160000", 2):
            causes[path] = "submodule"
        elif entry[0] == "S":
            causes[path] = "not checked out"
    causes |= dict.fromkeys(refused, "no permission")
    deleted = [
        record[2:] for record in on_disk if record[0] == "R" and causes.get(record[2:]) != "no permission"
    ]
    untracked = [record[2:].rstrip("/") for record in on_disk if record[0] == "?"]
    causes |= {record[2:-1]: "submodule" for record in on_disk if record[-1] == "/"}
    paths = dict.fromkeys(
        [*staged, *untracked, *refused]
    )  # nearly in order already, which makes sorting quick
    for path in set(deleted).difference(untracked):
        paths.pop(path, None)
    return Listing(sorted(paths), staged, causes, untracked, deleted)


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
