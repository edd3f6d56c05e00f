"""Trees, which give the paths and the bytes of the files under check, and the part of one in a scope."""

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from blake3 import blake3

from adr_ledger.formats.text import decode
from adr_ledger.model import globs
from adr_ledger.model.globs import is_under
from adr_ledger.model.ledger import Scope
from adr_ledger.model.outcome import Cause

MAX_FILE_BYTES = 64 * 1024 * 1024
TOO_LARGE: Cause = "too large"

CacheKey = tuple[int | str, ...] | str


class Unreadable(Exception):
    """A path of a tree cannot be read as a file."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause)
        self.cause = cause


class Expansion(NamedTuple):
    """The paths in a scope, and the includes that found nothing."""

    paths: tuple[str, ...]
    missing: tuple[str, ...] = ()  # files and folders that an include names and that do not exist
    unmatched: tuple[str, ...] = ()  # wildcards that match nothing


class Tree(ABC):
    """A set of files. Paths are relative to the root, with `/`, and spelled as the disk spells them."""

    folder: str | None = None  # where these files really are, if they are on disk

    @property
    @abstractmethod
    def paths(self) -> Sequence[str]:
        """Every file, link and submodule, sorted."""

    @abstractmethod
    def open(self, path: str) -> io.BufferedIOBase:
        """Open the bytes as they are stored. Raises Unreadable."""

    @abstractmethod
    def cache_key(self, path: str) -> CacheKey | None:
        """Return a cheap value that changes whenever the content does, or None if there is none."""

    @property
    @abstractmethod
    def closed_folders(self) -> Mapping[str, Cause]:
        """The paths that stand for a folder that we cannot look into, each with the cause."""

    def link_target(self, path: str) -> str | None:
        """Return where a link points, as it is written, or None if the path is no link."""
        return None

    def start_listing(self, *, with_edits: bool = True) -> None:  # noqa: B027 - most know their paths already
        """Start to list the paths in the background. With `with_edits`, also compare them with the index."""

    def read(self, path: str) -> bytes:
        """Return the bytes to hash and to check. Raises Unreadable."""
        with self.open(path) as stream:
            return stream.read()

    def text(self, path: str) -> str:
        """Return a file's decoded text. Raises Unreadable."""
        return decode(self.read(path))

    def read_or_none(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it cannot be read for any reason."""
        try:
            return self.read(path)
        except Unreadable:
            return None

    def text_or_none(self, path: str) -> str | None:
        """Return a file's text, or None if it cannot be read for any reason."""
        try:
            return self.text(path)
        except Unreadable:
            return None

    def digest(self, path: str) -> str:
        """Return a file's BLAKE3 digest in hex, even if it is too large to hold in memory."""
        try:
            return blake3(self.read(path)).hexdigest()
        except Unreadable as error:
            if error.cause != TOO_LARGE:
                raise
        import hashlib

        with self.open(path) as stream:
            return hashlib.file_digest(stream, blake3).hexdigest()  # type: ignore[type-var]

    def stored_under(self, name: str) -> Sequence[str]:
        """Return the file of this name or those in this folder, whether or not git ignores them."""
        return [path for path in globs.starting_with(name, self.paths) if is_under(path, name)]

    @cached_property
    def _members(self) -> frozenset[str]:
        return frozenset(self.paths)

    def __contains__(self, path: str) -> bool:
        return path in self._members


class OverlayTree(Tree):
    """The tree below, with some files replaced, added or removed in memory."""

    def __init__(self, below: Tree, edits: Mapping[str, bytes | None]) -> None:
        self.below = below
        self.edits = edits  # None removes a file

    @cached_property
    def paths(self) -> Sequence[str]:
        if all(data is not None and path in self.below for path, data in self.edits.items()):
            return self.below.paths
        return self._with_edits(self.below.paths, "")

    @property
    def closed_folders(self) -> Mapping[str, Cause]:
        return self.below.closed_folders

    def link_target(self, path: str) -> str | None:
        return None if path in self.edits else self.below.link_target(path)

    def stored_under(self, name: str) -> Sequence[str]:
        return self._with_edits(self.below.stored_under(name), name)

    def _with_edits(self, paths: Sequence[str], under: str) -> list[str]:
        added = [path for path, data in self.edits.items() if data is not None and is_under(path, under)]
        return sorted([path for path in paths if path not in self.edits] + added)

    def open(self, path: str) -> io.BufferedIOBase:
        if path in self.edits:
            return io.BytesIO(self.read(path))
        return self.below.open(path)

    def read(self, path: str) -> bytes:
        if path not in self.edits:
            return self.below.read(path)
        data = self.edits[path]
        if data is None:
            raise Unreadable("gone")
        return data

    def cache_key(self, path: str) -> CacheKey | None:
        if path in self.edits:
            return None
        return self.below.cache_key(path)


def without_folder(tree: Tree) -> Tree:
    """Return the same files as a tree in which no command can run."""
    return OverlayTree(tree, {})


def expand(scope: Scope, paths: Sequence[str], own_folders: tuple[str, ...]) -> Expansion:
    """Apply a scope's globs to sorted paths. The tool's own folders count only where a glob names them."""
    found: list[str] = []
    missing: list[str] = []
    unmatched: list[str] = []
    for include in scope.include:
        count_before = len(found) + len(missing)
        for glob in globs.parse(include):
            matched = globs.select(glob, paths)
            hidden = tuple(folder + "/" for folder in own_folders if not is_under(glob.names, folder))
            found += [path for path in matched if not path.startswith(hidden)]
            if not matched and glob.names and not globs.exists(glob.names, paths):
                missing.append(glob.names)
        if len(found) + len(missing) == count_before:
            unmatched.append(include)
    if scope.exclude:
        is_excluded = globs.matcher(scope.exclude)
        found = [path for path in found if not is_excluded(path)]
    return Expansion(tuple(sorted(dict.fromkeys(found))), tuple(dict.fromkeys(missing)), tuple(unmatched))


def covers(scope: Scope, path: str, own_folders: tuple[str, ...]) -> bool:
    """Return whether the globs would take in this path, whether or not it exists."""
    return bool(expand(scope, [path], own_folders).paths)


def reaches_into(scope: Scope, folder: str) -> bool:
    """Return whether files below this folder could be in the scope."""
    is_excluded = globs.matcher(scope.exclude)
    if is_excluded(folder) or is_excluded(f"{folder}/\0/\0"):  # a name that only `**` could match
        return False
    return any(globs.reaches_into(glob, folder) for text in scope.include for glob in globs.parse(text))
