"""Whether a run would see a file, found out without walking the whole tree."""

import mmap
import os
from contextlib import suppress

from adr_ledger.formats.text import path_bytes
from adr_ledger.system.folders import git_folder_of, work_tree_top


def would_be_listed(root: str, path: str) -> bool:
    """One that git ignores, or in a submodule, it would not."""
    if ".git" in path.split("/"):
        return False
    if (top := work_tree_top(root)) is None:
        return True
    full = os.path.join(root, path)
    if work_tree_top(os.path.dirname(full)) != top:
        return False
    return _is_surely_tracked(top, os.path.relpath(full, top)) or not _is_ignored(root, path)


def _is_surely_tracked(top: str, path: str) -> bool:
    """Starting git takes a tenth of the hook's time, and a plain index has each path after its length."""
    name = path_bytes(path.replace(os.sep, "/"))
    with (
        suppress(OSError, OverflowError, ValueError),
        open(f"{git_folder_of(top)}/index", "rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as index,
    ):
        return index.find(len(name).to_bytes(2) + name + b"\0") >= 0
    return False


def _is_ignored(root: str, path: str) -> bool:
    from adr_ledger.system import git

    question = "--no-literal-pathspecs", "check-ignore", "--verbose", "-z", "--stdin"
    if not (rule := git.records(git.ask(root, *question, stdin=path_bytes(f"./{path}\0")) or b"")):
        return False
    # As in a run, only the repository's own .gitignore files count.
    source, _, pattern, _ = rule
    is_own = not os.path.isabs(source) and os.path.basename(source) == ".gitignore"
    return is_own and not pattern.startswith("!")
