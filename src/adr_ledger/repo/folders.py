"""Where the project is, and where this user's caches and keys are."""

import os
from collections.abc import Iterator

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import path_text
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import CONFIG_PATHS


def find_root(given: str | None = None, start: str = ".") -> str:
    """Return the given root, else the nearest folder with a config, else the work tree's top."""
    if given is not None:
        if not os.path.isdir(given):
            raise AdrError(f"the root `{given}` is not a folder")
        return os.path.realpath(given)
    start = os.path.realpath(start)
    for folder in _upward(start):
        if any(os.path.isfile(os.path.join(folder, config)) for config in CONFIG_PATHS):
            return folder
    return work_tree_top(start) or start


def work_tree_top(folder: str) -> str | None:
    """Return the top of the git work tree that holds a folder, if any."""
    for candidate in _upward(folder):
        marker = os.path.join(candidate, ".git")
        if os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD")):
            return candidate
    return None


def git_folder_of(folder: str) -> str | None:
    """Return the git directory of the work tree that holds a folder, without starting git."""
    top = work_tree_top(folder)
    if top is None:
        return None
    marker = os.path.join(top, ".git")
    if os.path.isdir(marker):
        return marker
    # A linked worktree or a submodule has a file that names it.
    with open(marker, "rb") as stream:
        return os.path.join(top, os.fsdecode(stream.readline().removeprefix(b"gitdir:").strip()))


def path_below(root: str, full: str) -> str | None:
    """Return a full path relative to the root: "" for the root, None if outside. No link is followed."""
    if not os.path.join(full, "").startswith(os.path.join(root, "")):
        return None
    return project_spelling(full[len(root) :].strip(os.sep))


def project_spelling(relative: str) -> str:
    """Return an operating system's path as a tree has it: with `/`, and in UTF-8 whatever the locale."""
    return path_text(os.fsencode(relative)).replace(os.sep, "/")


def project_id(root: str) -> str:
    """Return the name under which a project's files are kept in the user's folders."""
    return hex_digest(os.fsencode(root))[:24]


def cache_folder() -> str:
    return _user_folder("XDG_CACHE_HOME", "LOCALAPPDATA", ".cache")


def state_folder() -> str:
    return _user_folder("XDG_STATE_HOME", "LOCALAPPDATA", os.path.join(".local", "state"))


def config_folder() -> str:
    return _user_folder("XDG_CONFIG_HOME", "APPDATA", ".config")


def in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def _user_folder(variable: str, windows_variable: str, below_home: str) -> str:
    # The folders are XDG's on macOS too, which is not where platformdirs would look for users' keys.
    base = os.environ.get(variable) or os.environ.get(windows_variable, "")
    if not os.path.isabs(base):
        base = os.path.join(os.path.expanduser("~"), below_home)
    return os.path.join(base, "adr-ledger")


def _upward(folder: str) -> Iterator[str]:
    """Yield a folder and each one above it."""
    yield folder
    while folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        yield folder
