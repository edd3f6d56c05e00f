"""Where the project is, and where this user's caches and keys are."""

import os
from collections.abc import Iterator

from adr_ledger.formats.text import path_text
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import CONFIG_PATHS


def find_root(given: str | None = None, start: str = ".") -> str:
    """The root that was given, else the nearest folder with a config, else the work tree's top."""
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
    for candidate in _upward(folder):
        marker = os.path.join(candidate, ".git")
        if os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD")):
            return candidate
    return None


def git_folder_of(folder: str) -> str | None:
    """Found without starting git. A linked worktree or a submodule has a file that names it."""
    if (top := work_tree_top(folder)) is None:
        return None
    if os.path.isdir(marker := os.path.join(top, ".git")):
        return marker
    with open(marker, "rb") as stream:
        return os.path.join(top, os.fsdecode(stream.readline().removeprefix(b"gitdir:").strip()))


def path_below(root: str, full: str) -> str | None:
    """As the project spells it; "" for the root, and None for a path outside. No link is followed."""
    if not os.path.join(full, "").startswith(os.path.join(root, "")):
        return None
    return project_spelling(full[len(root) :].strip(os.sep))


def project_spelling(relative: str) -> str:
    """A path from the operating system as a tree has it: with `/`, and in UTF-8 whatever the locale."""
    return path_text(os.fsencode(relative)).replace(os.sep, "/")


def cache_folder() -> str:
    return _user_folder("XDG_CACHE_HOME", "LOCALAPPDATA", ".cache")


def config_folder() -> str:
    return _user_folder("XDG_CONFIG_HOME", "APPDATA", ".config")


def in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def _user_folder(variable: str, windows_variable: str, below_home: str) -> str:
    # Importing platformdirs alone would take a third of the time that an edit hook may use.
    chosen = os.environ.get(variable) or os.environ.get(windows_variable, "")
    base = chosen if os.path.isabs(chosen) else os.path.join(os.path.expanduser("~"), below_home)
    return os.path.join(base, "adr-ledger")


def _upward(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)
