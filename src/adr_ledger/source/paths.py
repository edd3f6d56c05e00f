"""Paths inside a project. They are relative to its root, which is the folder ""."""

import posixpath
from collections.abc import Container, Iterator


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def join_path(folder: str, name: str) -> str:
    """Join two paths, of which either may be empty."""
    return f"{folder}/{name}" if folder and name else folder or name


def resolve_path(folder: str, relative: str) -> str:
    """Return the path that a relative one leads to from a folder, without `.` and `..`."""
    path = posixpath.normpath(join_path(folder, relative))
    return "" if path == "." else path


def path_below(folder: str, path: str) -> str:
    """Return a path relative to a folder that holds it."""
    return path[len(folder) + 1 :] if folder else path


def walk_up(folder: str) -> Iterator[str]:
    """Yield the folder and those above it, ending with the root."""
    while folder:
        yield folder
        folder = folder_of(folder)
    yield ""


def nearest(folder: str, among: Container[str]) -> str | None:
    """Return the innermost of some folders that is this one or lies above it."""
    return next((above for above in walk_up(folder) if above in among), None)
