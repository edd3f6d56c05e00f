"""The first-parent commits that lead to HEAD, and the files that each of them changed."""

import time
from typing import NamedTuple

from adr_ledger.formats.dates import parse_date
from adr_ledger.model.errors import AdrError
from adr_ledger.model.history import Commit
from adr_ledger.repo import git

_COMMITS_COMPARED_AT_ONCE = 500


class FileChanges(NamedTuple):
    """How a commit differs from its first parent."""

    paths: list[str]  # added, edited or deleted
    deleted: list[str]


class MainLine:
    """The first-parent commits that lead to HEAD, oldest first. A commit is known by its index."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._changes: dict[str, FileChanges] = {}
        head = git.commit_id(root, "HEAD")
        if head is None:
            raise AdrError("there is no history to judge: this is no git repository, or it has no commit")
        options = "--first-parent", "--reverse", "--encoding=UTF-8", "--format=%ct %s"
        lines = git.run(root, "rev-list", *options, head, "--").decode(errors="replace").split("\n")
        self.commits = []
        for header, details in zip(lines[::2], lines[1::2], strict=False):
            seconds, _, subject = details.partition(" ")
            day = time.strftime("%Y-%m-%d", time.gmtime(int(seconds or 0)))
            self.commits.append(Commit(header.removeprefix("commit "), day, subject))

    def is_shallow(self) -> bool:
        """Return whether the clone lacks the commits before some point."""
        return git.run(self._root, "rev-parse", "--is-shallow-repository").strip() == b"true"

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
        """Return what a commit other than the first changed. Those before it are compared along with it."""
        if self.commits[index].id not in self._changes:
            indexes = range(max(1, index - _COMMITS_COMPARED_AT_ONCE), index + 1)
            pairs = "".join(f"{self.commits[each].id} {self.commits[each - 1].id}\n" for each in indexes)
            options = "-r", "-z", "--always", "--name-status", "--no-renames", "--relative"
            output = git.run(
                self._root, "diff-tree", "--stdin", "--ignore-submodules=none", *options, stdin=pairs.encode()
            )
            records = iter(git.records(output))
            for record in records:  # a commit's id, and then a letter and a path for each file
                if len(record) > 1:
                    changes = self._changes[record] = FileChanges([], [])
                    continue
                changes.paths.append(next(records))
                if record == "D":
                    changes.deleted.append(changes.paths[-1])
        return self._changes[self.commits[index].id]
