"""Another tree with some files replaced, added or removed, in memory."""

import io
from collections.abc import Mapping, Sequence
from functools import cached_property

from adr_ledger.tree.base import Stamp, Tree, Unreadable


class OverlayTree(Tree):
    def __init__(self, below: Tree, edits: Mapping[str, bytes | None]) -> None:
        self.below = below
        self.edits = edits  # None removes a file

    @cached_property
    def paths(self) -> Sequence[str]:
        kept = [path for path in self.below.paths if path not in self.edits]
        return sorted(kept + [path for path, data in self.edits.items() if data is not None])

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
