"""The files of a commit or of the index, read straight from git's objects."""

import io
import os
import subprocess
import weakref
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from adr_ledger.model.errors import AdrError
from adr_ledger.system import git
from adr_ledger.tree.base import CAUSE_BY_MODE, MAX_FILE_BYTES, TOO_LARGE, Stamp, Tree, Unreadable

_EMPTY_FILE_IDS = ("e69de29bb2d1d643", "473a0f4c3be8a936")  # how they start, in SHA-1 and SHA-256


class StoredTree(Tree):
    def __init__(self, root: str, entries: dict[str, tuple[str, str]], commit: str | None) -> None:
        self.root = root
        self.commit = commit  # None for the index
        self._entries = entries  # path to mode and object id
        self._paths = sorted(entries)
        self._readers: dict[int, subprocess.Popen[bytes]] = {}  # by process, since workers cannot share one

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_readers": {}}

    @property
    def paths(self) -> Sequence[str]:
        return self._paths

    @cached_property
    def closed_folders(self) -> Mapping[str, str]:
        return {path: "submodule" for path, (mode, _) in self._entries.items() if mode == "160000"}

    def stamp(self, path: str) -> Stamp | None:
        mode, object_id = self._entries.get(path, ("", None))
        return None if mode in CAUSE_BY_MODE else object_id

    def open(self, path: str) -> io.BufferedIOBase:
        return io.BytesIO(git.run(self.root, "cat-file", "blob", self._object_id(path)))

    def read(self, path: str) -> bytes:
        object_id, reader = self._object_id(path), self._reader()
        assert reader.stdin and reader.stdout
        reader.stdin.write(f"{object_id}\n".encode())
        reader.stdin.flush()
        header = reader.stdout.readline().split()
        if len(header) != 3:
            raise Unreadable("missing from git")
        if (size := int(header[2])) > MAX_FILE_BYTES:
            _stop(self._readers.pop(os.getpid()), os.getpid())
            raise Unreadable(TOO_LARGE)
        data = reader.stdout.read(size)
        reader.stdout.read(1)
        return data

    def _object_id(self, path: str) -> str:
        if path not in self._entries:
            raise Unreadable("gone")
        mode, object_id = self._entries[path]
        if mode in CAUSE_BY_MODE:
            raise Unreadable(CAUSE_BY_MODE[mode])
        return object_id

    def _reader(self) -> "subprocess.Popen[bytes]":
        if (pid := os.getpid()) not in self._readers:
            self._readers[pid] = git.start(self.root, "cat-file", "--batch")
            weakref.finalize(self, _stop, self._readers[pid], pid)
        return self._readers[pid]


def _stop(reader: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:
        with reader:
            reader.kill()


def revision_tree(root: str, revision: str) -> StoredTree:
    commit = git.commit_id(root, revision)
    if commit is None:
        raise AdrError(f"`{revision}` names no commit in this repository")
    return _listed(root, commit, commit)


def folder_at(root: str, commit: str, folder: str) -> StoredTree:
    """Another folder's files in a commit. `folder` starts at the top of the work tree."""
    return _listed(root, commit, "--full-tree", f"{commit}:{folder}")


def _listed(root: str, commit: str, *what: str) -> StoredTree:
    entries = {}
    for record in git.records(git.run(root, "ls-tree", "-r", "-z", *what)):
        entry, _, path = record.partition("\t")
        mode, _, object_id = entry.split()
        entries[path] = (mode, object_id)
    return StoredTree(root, entries, commit)


def index_tree(root: str) -> StoredTree:
    entries = {}
    for record in git.records(git.run(root, "ls-files", "-z", "--stage")):
        entry, _, path = record.partition("\t")
        mode, object_id, stage = entry.split()
        if stage != "0":
            raise AdrError(f"{path} has a merge conflict; resolve it before judging the staged files")
        entries[path] = (mode, object_id)
    for path in _only_intended(root, entries):
        del entries[path]
    return StoredTree(root, entries, None)


def _only_intended(root: str, entries: dict[str, tuple[str, str]]) -> set[str]:
    """`git add -N` leaves an empty entry, which no commit will have."""
    empty = {path for path, (_, object_id) in entries.items() if object_id.startswith(_EMPTY_FILE_IDS)}
    if not empty:
        return empty
    nothing = git.run(root, "hash-object", "-t", "tree", "--stdin").decode().strip()
    options = ["--cached", "--ita-invisible-in-index", "--name-only", "--relative", "-z"]
    return empty.difference(git.records(git.run(root, "diff-index", *options, nothing)))
