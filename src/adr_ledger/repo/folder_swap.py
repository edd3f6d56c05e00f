"""Replacing a whole folder, so that a crash leaves the old files or the new ones, never some of each."""

import ctypes
import os
import shutil
import sys
from collections.abc import Mapping

from adr_ledger.repo.files import inside, write_atomically

_AT_FDCWD = -100  # on Linux: a relative path starts from the current folder
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, and RENAME_SWAP on macOS


def replace_folder(folder: str, files: Mapping[str, bytes]) -> None:
    """Make a folder hold exactly these files, given by their paths in it. With none, remove the folder.

    The caller must hold the project's lock, since the drafts have one place. That lets the next call clear
    away what a killed one left.
    """
    parent, name = os.path.split(folder)
    scratch = os.path.join(parent, f".{name}.tmp")
    new, old = os.path.join(scratch, "new"), os.path.join(scratch, "old")
    shutil.rmtree(scratch, ignore_errors=True)
    os.makedirs(scratch)
    try:
        write_atomically(os.path.join(scratch, ".gitignore"), b"*\n")
        for path, data in files.items():
            write_atomically(inside(new, path), data)
        if not (files and _exchange(new, folder)):
            if os.path.lexists(folder):
                os.rename(folder, old)
            if files:
                os.rename(new, folder)
    except BaseException:
        if os.path.lexists(old) and not os.path.lexists(folder):
            os.rename(old, folder)
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    shutil.rmtree(scratch, ignore_errors=True)


def _exchange(first: str, second: str) -> bool:
    """Swap two folders in one step, and return whether that worked. Windows and some disks cannot."""
    if sys.platform == "win32":
        return False
    libc = ctypes.CDLL(None)  # `os` has no such call
    one, other = os.fsencode(first), os.fsencode(second)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(one, other, _EXCHANGE) == 0
