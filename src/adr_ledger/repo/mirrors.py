"""Reading a project from a bare mirror of its repository."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from adr_ledger.repo import git


def mirror_of(path: str) -> Path | None:
    """Return the bare repository in an absolute path such as `shop.git` or `shop.git/apps/pay`, if any."""
    folder = next((each for each in (Path(path), *Path(path).parents) if each.is_dir()), None)
    if folder and (folder / "HEAD").is_file() and (folder / "objects").is_dir():
        return folder
    return None


@contextmanager
def folder_of_mirror(mirror: Path, path: str) -> Iterator[str]:
    """Yield a folder in which git sees the project that a path in a mirror names.

    Git knows a subfolder only in a work tree, so this makes an empty one that borrows the mirror's objects.
    """
    with tempfile.TemporaryDirectory() as temporary:
        top = os.path.realpath(temporary)
        git.run(top, "clone", "--quiet", "--mirror", "--shared", str(mirror), ".git")
        git.run(top, "config", "core.bare", "false")
        folder = os.path.normpath(os.path.join(top, os.path.relpath(path, mirror)))
        os.makedirs(folder, exist_ok=True)
        yield folder
