"""The first-parent commits that lead to HEAD, with the files that each of them has and changed."""

import time
from collections.abc import Collection
from typing import NamedTuple

from adr_ledger.formats.dates import parse_date
from adr_ledger.model.errors import AdrError
from adr_ledger.model.history import Commit
from adr_ledger.repo import git
from adr_ledger.repo.git_tree import BlobReader, Entry, StoredTree, commit_tree

_COMMITS_COMPARED_AT_ONCE = 100
_MAX_COMMITS_STEPPED = 20
_LAST_SECOND = 253402300799  # of the year 9999; git accepts later ones, which no date can show
_ABSENT = "000000"  # the mode of a path on the side of a change that lacks it


class FileChanges(NamedTuple):
    """How a commit differs from its first parent."""

    # The mode and object id of each path that was added, edited or deleted, or None where it is absent.
    before: dict[str, Entry | None]
    after: dict[str, Entry | None]

    @property
    def paths(self) -> Collection[str]:
        return self.after.keys()

    @property
    def deleted(self) -> list[str]:
        return [path for path, entry in self.after.items() if entry is None]


def first_parents(root: str, *bounds: str) -> list[Commit]:
    """Return the first-parent commits within these bounds, as `git rev-list` takes them, oldest first."""
    options = "--first-parent", "--reverse", "--encoding=UTF-8", "--format=%ct %s"
    lines = git.run(root, "rev-list", *options, *bounds, "--").decode(errors="replace").split("\n")
    commits = []
    for header, details in zip(lines[::2], lines[1::2], strict=False):
        seconds, _, subject = details.partition(" ")
        day = time.strftime("%Y-%m-%d", time.gmtime(min(int(seconds or 0), _LAST_SECOND)))
        commits.append(Commit(header.removeprefix("commit "), day, subject))
    return commits


class MainLine:
    """The first-parent commits that lead to HEAD, oldest first. A commit is known by its index."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._changes: dict[str, FileChanges] = {}
        self._blobs = BlobReader(root)
        self._latest: tuple[int, StoredTree] | None = None
        head = git.commit_id(root, "HEAD")
        if head is None:
            raise AdrError("there is no history to judge: this is no git repository, or it has no commit")
        self.commits = first_parents(root, head)

    def is_shallow(self) -> bool:
        """Return whether the clone lacks the commits before some point."""
        return git.is_shallow(self._root)

    def is_partial(self) -> bool:
        """Return whether the clone fetches old files only when they are read."""
        return b".promisor\n" in git.run(self._root, "config", "--list", "--name-only")

    def index_since(self, since: str) -> int:
        """Return the index of the first commit on or after a date, or at or after a revision."""
        last = len(self.commits) - 1
        if start := git.commit_id(self._root, since):
            span = f"{start}..{self.commits[last].id}"
            later = int(git.run(self._root, "rev-list", "--first-parent", "--count", span, "--"))
            is_on_the_line = later <= last and self.commits[last - later].id == start
            return last - later if is_on_the_line else min(last, last - later + 1)
        try:
            day = parse_date(since)
        except ValueError as error:
            raise AdrError(
                f"--since takes a commit or a date, and `{since}` names no commit: {error}"
            ) from None
        if all(commit.date < day for commit in self.commits):
            raise AdrError(f"there is no commit since {day}; the last is of {self.commits[last].date}")
        return next(index for index, commit in enumerate(self.commits) if commit.date >= day)

    def changes(self, index: int) -> FileChanges:
        """Return what a commit other than the first changed. Its neighbours are compared along with it."""
        if self.commits[index].id not in self._changes:
            first = index - index % _COMMITS_COMPARED_AT_ONCE
            indexes = range(max(1, first), min(first + _COMMITS_COMPARED_AT_ONCE, len(self.commits)))
            pairs = "".join(f"{self.commits[each].id} {self.commits[each - 1].id}\n" for each in indexes)
            options = "-r", "-z", "--always", "--raw", "--no-renames", "--relative"
            output = git.run(
                self._root, "diff-tree", "--stdin", "--ignore-submodules=none", *options, stdin=pairs.encode()
            )
            records = iter(git.records(output))
            for record in records:  # a commit's id, and then a change and a path for each file
                if not record.startswith(":"):
                    changes = self._changes[record] = FileChanges({}, {})
                    continue
                old_mode, new_mode, old_id, new_id, _ = record[1:].split()
                path = next(records)
                changes.before[path] = None if old_mode == _ABSENT else (old_mode, old_id)
                changes.after[path] = None if new_mode == _ABSENT else (new_mode, new_id)
        return self._changes[self.commits[index].id]

    def tree(self, index: int) -> StoredTree:
        """Return a commit's files. Near the commit last asked for, its changes are quicker than a listing."""
        commit = self.commits[index].id
        if self._latest is None or abs(index - self._latest[0]) > _MAX_COMMITS_STEPPED:
            tree = commit_tree(self._blobs, commit)
        else:
            start, tree = self._latest
            changed: dict[str, Entry | None] = {}
            for each in range(start + 1, index + 1):
                changed |= self.changes(each).after
            for each in range(start, index, -1):
                changed |= self.changes(each).before
            tree = tree.with_changes(changed, commit)
        self._latest = index, tree
        return tree
