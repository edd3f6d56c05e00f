"""The files of a commit or of the index, read straight from git's objects."""

import io
import os
import subprocess
import weakref
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from adr_ledger.formats.text import path_text
from adr_ledger.model.errors import AdrError
from adr_ledger.model.outcome import Cause
from adr_ledger.repo import git
from adr_ledger.repo.tree import MAX_FILE_BYTES, TOO_LARGE, CacheKey, Tree, Unreadable

_EMPTY_FILE_IDS = ("e69de29bb2d1d643", "473a0f4c3be8a936")  # how they start, in SHA-1 and SHA-256
_CAUSE_BY_MODE: dict[str, Cause] = {git.LINK_MODE: "link", git.SUBMODULE_MODE: "submodule"}

Entry = tuple[str, str]  # a path's mode and object id
_Entries = dict[str, Entry]


class BlobReader:
    """Reads a repository's blobs through one git process, which starts when it is first needed."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._readers: dict[int, subprocess.Popen[bytes]] = {}  # by process, since workers cannot share one

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_readers": {}}

    def read(self, object_id: str) -> bytes:
        """Return a blob's bytes. Raises Unreadable."""
        pid = os.getpid()
        if pid not in self._readers:
            self._readers[pid] = git.start(self.root, "cat-file", "--batch")
            weakref.finalize(self, _stop_reader, self._readers[pid], pid)
        reader = self._readers[pid]
        assert reader.stdin and reader.stdout
        reader.stdin.write(f"{object_id}\n".encode())
        reader.stdin.flush()
        header = reader.stdout.readline().split()  # the id, the type and the size
        if len(header) != 3:
            raise Unreadable("missing from git")
        size = int(header[2])
        if size > MAX_FILE_BYTES:
            _stop_reader(self._readers.pop(pid), pid)
            raise Unreadable(TOO_LARGE)
        data = reader.stdout.read(size)
        reader.stdout.read(1)  # the line break after the content
        return data


class StoredTree(Tree):
    """The files of a commit or of the index."""

    def __init__(self, blobs: BlobReader, entries: _Entries, commit: str | None) -> None:
        self.blobs = blobs
        self.root = blobs.root
        self.commit = commit  # None for the index
        self._entries = entries

    @cached_property
    def paths(self) -> Sequence[str]:
        return sorted(self._entries)

    @cached_property
    def closed_folders(self) -> Mapping[str, Cause]:
        return {path: "submodule" for path, (mode, _) in self._entries.items() if mode == git.SUBMODULE_MODE}

    def with_changes(self, changed: Mapping[str, Entry | None], commit: str) -> "StoredTree":
        """Return the files of another commit, given the entries that differ. None removes one."""
        entries = {path: entry for path, entry in {**self._entries, **changed}.items() if entry}
        return StoredTree(self.blobs, entries, commit)

    def edits_since(self, other: "StoredTree") -> list[str] | None:
        """Return the files that differ from another tree's, or None if a path, link or submodule does."""
        if self._entries.keys() != other._entries.keys():
            return None
        edited = [path for path, entry in self._entries.items() if entry != other._entries[path]]
        modes = {tree._entries[path][0] for tree in (self, other) for path in edited}
        return edited if modes.isdisjoint(_CAUSE_BY_MODE) else None

    def submodule(self, path: str) -> "StoredTree | None":
        """Return the files of the commit that a submodule is at, if it is checked out and has that commit."""
        folder = os.path.join(self.root, path)
        if path not in self.closed_folders or not os.path.exists(os.path.join(folder, ".git")):
            return None
        _, object_id = self._entries[path]
        commit = git.commit_id(folder, object_id)
        return commit_tree(BlobReader(folder), commit) if commit else None

    def cache_key(self, path: str) -> CacheKey | None:
        """Return the id of a plain file's blob."""
        try:
            return self._object_id(path)
        except Unreadable:
            return None

    def link_target(self, path: str) -> str | None:
        mode, object_id = self._entries.get(path, ("", ""))
        if mode != git.LINK_MODE:
            return None
        return path_text(git.run(self.root, "cat-file", "blob", object_id))

    def open(self, path: str) -> io.BufferedIOBase:
        return io.BytesIO(git.run(self.root, "cat-file", "blob", self._object_id(path)))

    def read(self, path: str) -> bytes:
        return self.blobs.read(self._object_id(path))

    def _object_id(self, path: str) -> str:
        if path not in self._entries:
            raise Unreadable("gone")
        mode, object_id = self._entries[path]
        if mode in _CAUSE_BY_MODE:
            raise Unreadable(_CAUSE_BY_MODE[mode])
        return object_id


def revision_tree(root: str, revision: str) -> StoredTree:
    """Return the files of the commit that a revision names."""
    commit = git.commit_id(root, revision)
    if commit is None:
        raise AdrError(f"`{revision}` names no commit in this repository")
    return commit_tree(BlobReader(root), commit)


def commit_tree(blobs: BlobReader, commit: str) -> StoredTree:
    """Return the files of the commit with this id. Many commits can share one reader."""
    return StoredTree(blobs, _list_tree(blobs.root, commit), commit)


def folder_at(root: str, commit: str, folder: str) -> StoredTree:
    """Return another folder's files in a commit. `folder` starts at the top of the work tree."""
    return StoredTree(BlobReader(root), _list_tree(root, "--full-tree", f"{commit}:{folder}"), commit)


def index_tree(root: str) -> StoredTree:
    """Return the staged files, as the next commit would have them."""
    entries = {}
    for record in git.records(git.run(root, "ls-files", "-z", "--stage")):
        entry, _, path = record.partition("\t")
        mode, object_id, stage = entry.split()
        if stage != "0":
            raise AdrError(f"{path} has a merge conflict; resolve it before judging the staged files")
        entries[path] = mode, object_id
    for path in _intended_to_add(root, entries):
        del entries[path]
    return StoredTree(BlobReader(root), entries, None)


def _intended_to_add(root: str, entries: _Entries) -> set[str]:
    """Return the paths of the empty entries that `git add -N` leaves, which no commit will have."""
    empty = {path for path, (_, object_id) in entries.items() if object_id.startswith(_EMPTY_FILE_IDS)}
    if not empty:
        return empty
    empty_tree = git.run(root, "hash-object", "-t", "tree", "--stdin").decode().strip()
    options = ["--cached", "--ita-invisible-in-index", "--name-only", "--relative", "-z"]
    return empty.difference(git.records(git.run(root, "diff-index", *options, empty_tree)))


def _list_tree(root: str, *arguments: str) -> _Entries:
    entries = {}
    for record in git.records(git.run(root, "ls-tree", "-r", "-z", *arguments)):
        entry, _, path = record.partition("\t")
        mode, _, object_id = entry.split()
        entries[path] = mode, object_id
    return entries


def _stop_reader(reader: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:  # a forked worker must leave its parent's reader running
        with reader:
            reader.kill()
