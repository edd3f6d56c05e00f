"""The tree of files on disk, and what git says of them: which it lists, ignores and finds edited."""

import io
import os
import re
import stat
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from adr_ledger.formats.text import decode, path_bytes, path_text
from adr_ledger.model.outcome import Cause
from adr_ledger.repo import git
from adr_ledger.repo.folders import git_folder_of, work_tree_top
from adr_ledger.repo.tree import MAX_FILE_BYTES, TOO_LARGE, CacheKey, Tree, Unreadable

_PATHS_IN_A_COMMAND = 100
# The tags with which `git ls-files -v` starts a record.
_SKIP_WORKTREE = "Ss"
_ASSUME_UNCHANGED = "h"
_PLAIN_FILE = "H 100"  # how the record of nearly every file starts: no mark, and a regular file's mode
# Without these, opening a link would follow it and opening a pipe would wait for a writer.
_OPEN_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_SECOND = 1_000_000_000
_FINE_TICK = _SECOND // 20
_COARSE_TICK = 2 * _SECOND  # of a file system that keeps only whole seconds
_SINGLE_EOL_QUERIES = 8
# On Windows it is the time of creation, and no part of a file's status is sure to change with its content.
_CTIME_SHOWS_EDITS = os.name != "nt"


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


class WorkTree(Tree):
    """The files that git tracks or does not ignore; outside git, every file."""

    folder: str

    def __init__(self, root: str) -> None:
        self.folder = root
        self.in_git = work_tree_top(root) is not None
        self._prefix = os.path.join(os.fsencode(root), b"")
        self._opened_at = time.time_ns()
        self._cache_keys: dict[str, CacheKey | None] = {}
        self._eol_queries = 0
        self._wait_for_listing: Callable[[], Listing] | None = None
        self._real_folders = {""}  # known to be reached through no link

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "listing": self.listing, "_wait_for_listing": None}

    def start_listing(self, *, with_edits: bool = True) -> None:
        if self.in_git and not self._wait_for_listing:
            self._wait_for_listing = _start_git_listing(self.folder, with_edits=with_edits)

    def differs_from_index(self) -> bool:
        """Return whether any file is edited, deleted or untracked."""
        edited = self.listing.edited
        if edited is None:
            edited = _start_git_listing(self.folder, with_edits=True)().edited
        return bool(edited or self.listing.untracked) or any(hidden_edits(self.folder, self.listing.staged))

    @cached_property
    def listing(self) -> Listing:
        self.start_listing(with_edits=False)
        if self._wait_for_listing:
            return self._wait_for_listing()
        refused: list[str] = []
        return Listing(sorted(self._walk("", refused)), {}, dict.fromkeys(refused, "no permission"), (), ())

    @cached_property
    def closed_folders(self) -> Mapping[str, Cause]:
        return {path: cause for path, cause in self.listing.causes.items() if cause != "not checked out"}

    @property
    def paths(self) -> Sequence[str]:
        return self.listing.paths

    def stored_under(self, name: str) -> Sequence[str]:
        parts = name.split("/")
        for depth in range(1, len(parts) + 1):
            above = "/".join(parts[:depth])
            if os.path.islink(self._on_disk(above)):
                return [above]
        paths: set[str] = set()
        if os.path.isdir(self._on_disk(name)):
            paths.update(self._walk(name + "/", []))
        elif os.path.exists(self._on_disk(name)):
            paths.add(name)
        # What a sparse checkout leaves out must show as unreadable, and not seem never to have been there.
        if self._is_sparse:
            paths.update(super().stored_under(name))
        return sorted(paths)

    @cached_property
    def _is_sparse(self) -> bool:
        git_folder = git_folder_of(self.folder)
        return git_folder is not None and os.path.exists(os.path.join(git_folder, "info", "sparse-checkout"))

    def link_target(self, path: str) -> str | None:
        try:
            return path_text(os.readlink(self._on_disk(path)))
        except OSError:
            return None

    def open(self, path: str) -> io.BufferedIOBase:
        return self._open(path)[0]

    def read(self, path: str) -> bytes:
        """Return a file's bytes, without any CRLF that git added when it checked the file out."""
        data = self._read_raw(path)
        if self.in_git and b"\r\n" in data and self._git_added_crlf(path):
            return data.replace(b"\r\n", b"\n")
        return data

    def text(self, path: str) -> str:
        return decode(self._read_raw(path))  # decoding undoes CRLF anyway, so git need not be asked

    def cache_key(self, path: str) -> CacheKey | None:
        if path not in self._cache_keys:
            self._cache_keys[path] = self._key_from_status(path)
        return self._cache_keys[path]

    def _key_from_status(self, path: str) -> CacheKey | None:
        """Return the cache key that a file's status gives, unless it changed too recently to trust."""
        if not _CTIME_SHOWS_EDITS:
            return None
        try:
            status = os.lstat(self._on_disk(path))
        except OSError:
            return None
        modified, changed = status.st_mtime_ns, status.st_ctime_ns
        # A second edit within one tick of the file system's clock would leave the same times.
        tick = _FINE_TICK if modified % _SECOND and changed % _SECOND else _COARSE_TICK
        settled_before = self._opened_at - tick
        if modified > settled_before or changed > settled_before:
            return None
        # What is in the index decides whether CRLF is undone.
        entry = self.listing.staged.get(path, path)
        return (entry, status.st_size, status.st_ino, modified, changed)

    def _on_disk(self, path: str) -> bytes:
        return self._prefix + path_bytes(path)

    def _open(self, path: str) -> tuple[io.BufferedIOBase, int]:
        """Open a plain file without following any link, and return it with its size."""
        full = self._on_disk(path)
        try:
            status = os.lstat(full)
            if stat.S_ISLNK(status.st_mode) or self._is_through_link(path):
                raise Unreadable("link")
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable(self.listing.causes.get(path, "not a readable file"))
            return open(os.open(full, _OPEN_FLAGS), "rb"), status.st_size
        except PermissionError:
            raise Unreadable("no permission") from None
        except OSError:
            raise Unreadable(self.listing.causes.get(path, "gone")) from None

    def _is_through_link(self, path: str) -> bool:
        """Return whether a folder above the path is a link. Git goes on listing tracked files there."""
        folder = path.rpartition("/")[0]
        if folder in self._real_folders:
            return False
        if os.path.islink(self._on_disk(folder)) or self._is_through_link(folder):
            return True
        self._real_folders.add(folder)
        return False

    def _read_raw(self, path: str) -> bytes:
        stream, size = self._open(path)
        with stream:
            if size > MAX_FILE_BYTES:
                raise Unreadable(TOO_LARGE)
            try:
                return stream.read()
            except OSError:
                raise Unreadable("read error") from None

    def _git_added_crlf(self, path: str) -> bool:
        # Git reads every file that it is asked about: ask about all only once CRLF proves common.
        self._eol_queries += 1
        if self._eol_queries <= _SINGLE_EOL_QUERIES:
            return path in _checked_out_with_crlf(self.folder, path)
        return path in self._all_with_added_crlf

    @cached_property
    def _all_with_added_crlf(self) -> frozenset[str]:
        return _checked_out_with_crlf(self.folder, ".")

    def _walk(self, start: str, refused: list[str]) -> Iterator[str]:
        """Yield the paths below a folder, and add the folders that cannot be entered to `refused`."""
        folders = [start]
        while folders:
            folder = folders.pop()
            try:
                entries = list(os.scandir(self._on_disk(folder)))
            except OSError:
                refused.append(folder.rstrip("/"))
                yield refused[-1]  # listed, so that it shows as unreadable
                continue
            for entry in entries:
                path = folder + path_text(entry.name)
                if entry.name == b".git":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(path + "/")
                else:
                    yield path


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


def differing_from(root: str, *sides: str) -> list[str]:
    """Return the paths that `git diff` names for these sides. A renamed file counts under both its names."""
    options = "--name-only", "-z", "--no-renames", "--relative", "--no-ext-diff", "--ignore-submodules=dirty"
    return git.records(git.run(root, "diff", *options, *sides, "--"))


def would_be_listed(root: str, path: str) -> bool:
    """Return whether a work tree would list this path: git neither ignores it nor has it in a submodule."""
    if ".git" in path.split("/"):
        return False
    top = work_tree_top(root)
    if top is None:
        return True
    if work_tree_top(os.path.dirname(os.path.join(root, path))) != top:
        return False
    process = git.start(root, "--no-literal-pathspecs", "check-ignore", "--verbose", "-z", "--stdin")
    output, _ = process.communicate(path_bytes(f"./{path}\0"))
    if process.returncode:  # no pattern matches it
        return True
    source, _line, pattern, _path = git.records(output)
    # As in a run, only the repository's own .gitignore files count.
    is_own = not os.path.isabs(source) and os.path.basename(source) == ".gitignore"
    return not is_own or pattern.startswith("!")


def _start_git_listing(root: str, *, with_edits: bool) -> Callable[[], Listing]:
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
        index = git.finish(in_index)
        width = index.find(b"\t")  # of a tag, a mode, an object id and a stage: the same in every record
        staged = {record[width + 1 :]: record for record in git.records(index)}
        causes: dict[str, Cause] = {}
        for record in [record for record in staged.values() if not record.startswith(_PLAIN_FILE)]:
            if record.startswith(git.SUBMODULE_MODE, 2):
                causes[record[width + 1 :]] = "submodule"
            elif record[0] in _SKIP_WORKTREE:
                causes[record[width + 1 :]] = "not checked out"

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


def _checked_out_with_crlf(root: str, pathspec: str) -> frozenset[str]:
    """Return the files that have LF in the index and CRLF on disk."""
    paths = set()
    for record in git.records(git.run(root, "ls-files", "-z", "--eol", "--", pathspec)):
        endings, _, path = record.partition("\t")
        if endings.split()[:2] == ["i/lf", "w/crlf"]:
            paths.add(path)
    return frozenset(paths)
