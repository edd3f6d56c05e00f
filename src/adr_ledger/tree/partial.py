"""The files on disk, where some folders are looked into only by name. Walking them is most of a listing."""

import io
import os
from collections.abc import Mapping, Sequence
from functools import cached_property

from adr_ledger.formats.text import path_text
from adr_ledger.tree.base import Tree
from adr_ledger.tree.ignoring import listed_outside, would_be_listed
from adr_ledger.tree.work import WorkTree

_SINGLE_QUERIES = 8


class PartialTree(Tree):
    """Whatever looks at the disk raises OSError if it may not, or if git has left files out."""

    def __init__(self, whole: WorkTree, unlisted: tuple[str, ...], endings: tuple[str, ...]) -> None:
        """It holds only the files whose names have these endings."""
        self.whole, self.unlisted, self.endings = whole, unlisted, endings
        self._admitted: dict[str, bool] = {}
        self._entries: dict[str, dict[str, bool]] = {}
        self._queries = 0

    @cached_property
    def _known(self) -> set[str]:
        if self.whole.in_git:
            return listed_outside(self.whole.folder, self.unlisted, self.endings)
        return {path for path in self.whole.walk("", [], self.unlisted) if path.endswith(self.endings)}

    @cached_property
    def paths(self) -> Sequence[str]:
        """Those outside the unlisted folders."""
        inside = tuple(folder + "/" for folder in self.unlisted)
        outside = (path for path in self._known if not path.startswith(inside))
        return sorted(path for path in outside if os.path.lexists(self.whole.on_disk(path)))

    def __contains__(self, path: str) -> bool:
        return self._admitted.get(path) or super().__contains__(path)

    def entries(self, folder: str) -> dict[str, bool]:
        """The names on disk, each with whether it is a folder."""
        if folder not in self._entries:
            found = os.scandir(self.whole.on_disk(folder))
            self._entries[folder] = {path_text(e.name): e.is_dir(follow_symlinks=False) for e in found}
        return self._entries[folder]

    def admit(self, path: str) -> bool:
        """Take in a file that is on disk in an unlisted folder, if the whole tree has it."""
        if path not in self._admitted:
            self._admitted[path] = path in self._known or self._is_untracked(path)
        return self._admitted[path]

    def _is_untracked(self, path: str) -> bool:
        # Each question starts git: list everything once untracked files prove common.
        self._queries += self.whole.in_git
        if self._queries > _SINGLE_QUERIES:
            return path in self.whole
        return would_be_listed(self.whole.folder, path)

    @property
    def closed_folders(self) -> Mapping[str, str]:
        return self.whole.closed_folders

    def stored_under(self, name: str) -> Sequence[str]:
        return self.whole.stored_under(name)

    def open(self, path: str) -> io.BufferedIOBase:
        return self.whole.open(path)

    def read(self, path: str) -> bytes:
        return self.whole.read(path)

    def stamp(self, path: str) -> None:
        """One would take the whole listing."""
