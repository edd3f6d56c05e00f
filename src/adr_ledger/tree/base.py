"""What every kind of tree offers."""

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property

from blake3 import blake3

from adr_ledger.formats.text import decode
from adr_ledger.model import globs
from adr_ledger.model.outcome import Cause

MAX_FILE_BYTES = 64 * 1024 * 1024
TOO_LARGE: Cause = "too large"

CacheKey = tuple[int | str, ...] | str


class Unreadable(Exception):
    """A path of a tree cannot be read as a file."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause)
        self.cause = cause


class Tree(ABC):
    """A set of files, which gives their paths and their bytes.

    Paths are relative to the root, with `/`, and spelled as the disk spells them.
    """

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

    def start_listing(self, *, with_edits: bool = True) -> None:  # noqa: B027 - most know their paths already
        """Start to list the paths in the background, and `with_edits` to compare them with the index."""

    def read(self, path: str) -> bytes:
        """Return the bytes to hash and to check. Raises Unreadable."""
        with self.open(path) as stream:
            return stream.read()

    def text(self, path: str) -> str:
        """Return a file's decoded text. Raises Unreadable."""
        return decode(self.read(path))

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
        hasher = blake3()
        with self.open(path) as stream:
            while block := stream.read(1 << 20):
                hasher.update(block)
        return hasher.hexdigest()

    def stored_under(self, name: str) -> Sequence[str]:
        """Return the file of this name or those in this folder, whether or not git ignores them."""
        return [path for path in globs.starting_with(name, self.paths) if globs.is_under(path, name)]

    @cached_property
    def _members(self) -> frozenset[str]:
        return frozenset(self.paths)

    def __contains__(self, path: str) -> bool:
        return path in self._members
