"""Another tree with some files replaced, added or removed, in memory."""

import io
from collections.abc import Mapping, Sequence
from functools import cached_property

from adr_ledger.model.globs import is_under
from adr_ledger.tree.base import Stamp, Tree, Unreadable


class OverlayTree(Tree):
    def __init__(self, below: Tree, edits: Mapping[str, bytes | None]) -> None:
        self.below = below
        self.edits = edits  # None removes a file

    @cached_property
    def paths(self) -> Sequence[str]:
        return self._edited(self.below.paths, "")

    @property
    def closed_folders(self) -> Mapping[str, str]:
        return self.below.closed_folders

    def stored_under(self, name: str) -> Sequence[str]:
        return self._edited(self.below.stored_under(name), name)

    def _edited(self, paths: Sequence[str], under: str) -> list[str]:
        added = [path for path, data in self.edits.items() if data is not None and is_under(path, under)]
        return sorted([path for path in paths if path not in self.edits] + added)

    def open(self, path: str) -> io.BufferedIOBase:
        return io.BytesIO(self.read(path)) if path in self.edits else self.below.open(path)

    def read(self, path: str) -> bytes:
        if path not in self.edits:
            return self.below.read(path)
        if (data := self.edits[path]) is None:
            raise Unreadable("gone")
        return data

    def stamp(self, path: str) -> Stamp | None:
        return None if path in self.edits else self.below.stamp(path)


def without_folder(tree: Tree) -> Tree:
    """The same files, as a tree in which no command can run."""
    return OverlayTree(tree, {})
