"""A tree with edits that exist only in memory."""

import io
from collections.abc import Mapping, Sequence
from functools import cached_property

from adr_ledger.model.globs import is_under
from adr_ledger.model.outcome import Cause
from adr_ledger.tree.base import CacheKey, Tree, Unreadable


class OverlayTree(Tree):
    """The tree below, with some files replaced, added or removed in memory."""

    def __init__(self, below: Tree, edits: Mapping[str, bytes | None]) -> None:
        self.below = below
        self.edits = edits  # None removes a file

    @cached_property
    def paths(self) -> Sequence[str]:
        return self._with_edits(self.below.paths, "")

    @property
    def closed_folders(self) -> Mapping[str, Cause]:
        return self.below.closed_folders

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
