"""The files on disk."""

import io
import os
import stat
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from adr_ledger.formats.text import decode, path_bytes, path_text
from adr_ledger.system.folders import git_folder_of, work_tree_top
from adr_ledger.tree.base import MAX_FILE_BYTES, TOO_LARGE, Stamp, Tree, Unreadable

if TYPE_CHECKING:
    from adr_ledger.tree.listing import Listing

# Without these, opening a link would follow it and opening a pipe would wait for a writer.
_OPEN_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
_SECOND = 1_000_000_000
_SINGLE_EOL_QUERIES = 8


class WorkTree(Tree):
    """What git tracks or does not ignore; outside git, every file."""

    folder: str

    def __init__(self, root: str) -> None:
        self.folder = root
        self.in_git = work_tree_top(root) is not None
        self._prefix = os.path.join(os.fsencode(root), b"")
        self._opened_at = time.time_ns()
        self._stamps: dict[str, Stamp | None] = {}
        self._eol_queries = 0
        self._asked: Callable[[], Listing] | None = None
        self._real_folders = {""}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "listing": self.listing, "_asked": None}

    def start_listing(self, *, with_edits: bool = True) -> None:
        from adr_ledger.tree.listing import ask_for_listing

        if self.in_git and not self._asked:
            self._asked = ask_for_listing(self.folder, with_edits=with_edits)

    def differs_from_index(self) -> bool:
        from adr_ledger.tree.listing import ask_for_listing, hidden_edits

        if (edited := self.listing.edited) is None:
            edited = ask_for_listing(self.folder, with_edits=True)().edited
        return bool(edited or self.listing.untracked) or any(hidden_edits(self.folder, self.listing.staged))

    @cached_property
    def listing(self) -> "Listing":
        from adr_ledger.tree.listing import Listing

        self.start_listing(with_edits=False)
        if self._asked:
            return self._asked()
        refused: list[str] = []
        return Listing(sorted(self.walk("", refused)), {}, dict.fromkeys(refused, "no permission"), (), ())

    @cached_property
    def closed_folders(self) -> Mapping[str, str]:
        return {path: cause for path, cause in self.listing.causes.items() if cause != "not checked out"}

    @property
    def paths(self) -> Sequence[str]:
        return self.listing.paths

    def stored_under(self, name: str) -> Sequence[str]:
        parts = name.split("/")
        for depth in range(1, len(parts) + 1):
            if os.path.islink(self.on_disk(above := "/".join(parts[:depth]))):
                return [above]
        is_folder = os.path.isdir(self.on_disk(name))
        on_disk = self.walk(name + "/", []) if is_folder else [name] * os.path.exists(self.on_disk(name))
        # What a sparse checkout leaves out must show as unreadable, and not seem never to have been there.
        return sorted({*on_disk, *(super().stored_under(name) if self._is_sparse else ())})

    @cached_property
    def _is_sparse(self) -> bool:
        git_folder = git_folder_of(self.folder)
        return git_folder is not None and os.path.exists(os.path.join(git_folder, "info", "sparse-checkout"))

    def open(self, path: str) -> io.BufferedIOBase:
        return self._open(path)[0]

    def read(self, path: str) -> bytes:
        data = self._stored(path)
        if self.in_git and b"\r\n" in data and self._git_added_crlf(path):
            return data.replace(b"\r\n", b"\n")
        return data

    def text(self, path: str) -> str:
        return decode(self._stored(path))  # decoding undoes CRLF anyway, so git need not be asked

    def stamp(self, path: str) -> Stamp | None:
        if path not in self._stamps:
            self._stamps[path] = self._take_stamp(path)
        return self._stamps[path]

    def _take_stamp(self, path: str) -> Stamp | None:
        try:
            status = os.lstat(self.on_disk(path))
        except OSError:
            return None
        changed = max(status.st_mtime_ns, status.st_ctime_ns)
        # A second edit within one tick of the file system's clock would leave the same times.
        tick = _SECOND // 20 if status.st_mtime_ns % _SECOND and status.st_ctime_ns % _SECOND else 2 * _SECOND
        if changed > self._opened_at - tick:
            return None
        # What is in the index decides whether CRLF is undone.
        entry = self.listing.staged.get(path, path)
        return (entry, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)

    def on_disk(self, path: str) -> bytes:
        return self._prefix + path_bytes(path)

    def _open(self, path: str) -> tuple[io.BufferedIOBase, int]:
        full = self.on_disk(path)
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
        """Git goes on listing a tracked file after its folder has become a link."""
        if (folder := path.rpartition("/")[0]) in self._real_folders:
            return False
        if os.path.islink(self.on_disk(folder)) or self._is_through_link(folder):
            return True
        self._real_folders.add(folder)
        return False

    def _stored(self, path: str) -> bytes:
        stream, size = self._open(path)
        with stream:
            if size > MAX_FILE_BYTES:
                raise Unreadable(TOO_LARGE)
            try:
                return stream.read()
            except OSError:
                raise Unreadable("read error") from None

    def _git_added_crlf(self, path: str) -> bool:
        from adr_ledger.tree.listing import checked_out_with_crlf

        # Git reads every file that it is asked about: ask about all only once CRLF proves common.
        self._eol_queries += 1
        if self._eol_queries <= _SINGLE_EOL_QUERIES:
            return path in checked_out_with_crlf(self.folder, path)
        return path in self._all_with_added_crlf

    @cached_property
    def _all_with_added_crlf(self) -> frozenset[str]:
        from adr_ledger.tree.listing import checked_out_with_crlf

        return checked_out_with_crlf(self.folder, ".")

    def walk(self, start: str, refused: list[str]) -> Iterator[str]:
        folders = [start]
        while folders:
            folder = folders.pop()
            try:
                entries = list(os.scandir(self.on_disk(folder)))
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
