"""Converts files between git's stored form and their checked-out form, as `.gitattributes` asks.

A run hashes the files of a checkout, and an auditor may hold a commit or an archive of it. Git is asked in
an empty repository with no config, so that no filter program which somebody named can run.
"""

import hashlib
import io
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress

from adr_ledger.formats.text import decode, is_binary, path_bytes, path_text
from adr_ledger.model.outcome import Cause
from adr_ledger.repo import git
from adr_ledger.repo.git_tree import StoredTree
from adr_ledger.repo.tree import MAX_FILE_BYTES, TOO_LARGE, CacheKey, Tree, Unreadable
from adr_ledger.repo.work_tree import WorkTree

_ATTRIBUTES_NAME = ".gitattributes"
_CONVERSIONS = re.compile(r"filter=lfs|working-tree-encoding=|eol=crlf")
_LFS_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize \d+\n"
)
_NO_CONFIG = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_ATTR_NOSYSTEM": "1",
}


class _Attributes:
    """What a tree's own `.gitattributes` files say of its paths."""

    def __init__(self, tree: Tree, files: Mapping[str, str], prefix: str) -> None:
        self.tree = tree
        self.prefix = prefix  # of the tree in its repository, from whose top `files` are named
        self._folder = tempfile.TemporaryDirectory()
        self._git("init", "--quiet", "--template=")
        for path, text in files.items():
            self._stage(path, path_bytes(text))  # git reads attributes from the index

    def _stage(self, path: str, data: bytes) -> None:
        """Put a file in the index. Git refuses a path there that leads outside the repository."""
        blob = self._git("hash-object", "-w", "--no-filters", "--stdin", stdin=data).decode().strip()
        self._git("update-index", "--add", "--cacheinfo", "100644", blob, path)

    def values_of(self, attribute: str) -> dict[str, str]:
        """Return an attribute's value for each path that has one."""
        paths = b"".join(path_bytes(self.prefix + path) + b"\0" for path in self.tree.paths)
        fields = git.records(self._git("check-attr", "--cached", "-z", "--stdin", attribute, stdin=paths))
        values = zip(self.tree.paths, fields[2::3], strict=True)
        return {path: value for path, value in values if value not in ("unspecified", "unset", "set")}

    def checked_out(self, path: str, data: bytes) -> bytes:
        """Return stored bytes as git would write them to this path."""
        path = self.prefix + path
        self._stage(path, data)
        name, _, _ = path_text(self._git("checkout-index", "--temp", "--", path)).partition("\t")
        with open(os.path.join(self._folder.name, name), "rb") as stream:
            return stream.read()

    def _git(self, *args: str, stdin: bytes = b"") -> bytes:
        own_index = {"GIT_INDEX_FILE": os.path.join(self._folder.name, ".git", "index")}
        options = "-c", f"core.attributesFile={os.devnull}"
        return git.run(self._folder.name, *options, *args, stdin=stdin, env=_NO_CONFIG | own_index)


class ConvertedTree(Tree):
    """The tree below, with some files in another form."""

    def __init__(self, below: Tree) -> None:
        self.below = below
        self.edits: dict[str, bytes] = {}
        self.lfs_objects: dict[str, str] = {}  # where each is kept, by the path that points to it
        self.unfetched: list[str] = []  # the LFS files that this clone lacks, which stay pointers

    @property
    def paths(self) -> Sequence[str]:
        return self.below.paths

    @property
    def closed_folders(self) -> Mapping[str, Cause]:
        return self.below.closed_folders

    def link_target(self, path: str) -> str | None:
        return self.below.link_target(path)

    def cache_key(self, path: str) -> CacheKey | None:
        return None if path in self.edits or path in self.lfs_objects else self.below.cache_key(path)

    def open(self, path: str) -> io.BufferedIOBase:
        if path in self.edits:
            return io.BytesIO(self.edits[path])
        if path not in self.lfs_objects:
            return self.below.open(path)
        with open(self.lfs_objects[path], "rb") as stream:  # the commit vouches only for the object's name
            if hashlib.file_digest(stream, "sha256").hexdigest() != os.path.basename(stream.name):
                raise Unreadable("read error")
        return open(self.lfs_objects[path], "rb")

    def read(self, path: str) -> bytes:
        if path in self.lfs_objects and os.path.getsize(self.lfs_objects[path]) > MAX_FILE_BYTES:
            raise Unreadable(TOO_LARGE)
        return super().read(path) if path in self.edits or path in self.lfs_objects else self.below.read(path)


def as_hashed_in_a_checkout(tree: Tree) -> ConvertedTree | None:
    """Return a commit's or an archive's files as a run in a checkout reads them. None means no change."""
    names = (path for path in tree.paths if path.rpartition("/")[2] == _ATTRIBUTES_NAME)
    files = {path: tree.text_or_none(path) or "" for path in names}
    converted = ConvertedTree(tree)
    if isinstance(tree, StoredTree) and tree.commit:
        prefix = git.prefix_of(tree.root)
        files = {prefix + path: text for path, text in files.items()} | _files_above(tree, prefix)
        if any(map(_CONVERSIONS.search, files.values())):
            _check_out(converted, tree, _Attributes(tree, files, prefix))
    elif isinstance(tree, WorkTree) and not tree.in_git and any(map(_CONVERSIONS.search, files.values())):
        for path, ending in _Attributes(tree, files, "").values_of("eol").items():
            with suppress(Unreadable):
                if ending == "crlf":
                    data = tree.read(path)
                    if not is_binary(decode(data)):
                        converted.edits[path] = data.replace(b"\r\n", b"\n")
    return converted if converted.edits or converted.lfs_objects or converted.unfetched else None


def _files_above(tree: StoredTree, prefix: str) -> dict[str, str]:
    """Return the attribute files of the folders between the repository's top and the project."""
    folders, files = prefix.split("/")[:-1], {}
    for depth in range(len(folders)):
        path = "/".join([*folders[:depth], _ATTRIBUTES_NAME])
        with suppress(git.GitError):
            files[path] = decode(git.run(tree.root, "cat-file", "blob", f"{tree.commit}:{path}"))
    return files


def _check_out(converted: ConvertedTree, tree: StoredTree, attributes: _Attributes) -> None:
    """Give the files their working-tree encoding, and put LFS objects in the place of their pointers."""
    for path in attributes.values_of("working-tree-encoding"):
        with suppress(Unreadable):
            stored = tree.read(path)
            data = attributes.checked_out(path, stored)
            converted.edits[path] = data if b"\r\n" in stored else data.replace(b"\r\n", b"\n")
    common = path_text(git.run(tree.root, "rev-parse", "--git-common-dir")).removesuffix("\n")
    for path, program in attributes.values_of("filter").items():
        with suppress(Unreadable):
            if program == "lfs" and (pointer := _LFS_POINTER.fullmatch(tree.read(path))):
                name = pointer[1].decode()
                place = os.path.join(tree.root, common, "lfs", "objects", name[:2], name[2:4], name)
                if os.path.isfile(place):
                    converted.lfs_objects[path] = place
                else:
                    converted.unfetched.append(path)
