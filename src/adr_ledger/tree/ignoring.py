"""Whether a run would see a file, found out without walking the whole tree."""

import os

from adr_ledger.formats.text import path_bytes
from adr_ledger.system import git
from adr_ledger.system.folders import work_tree_top


def would_be_listed(root: str, path: str) -> bool:
    """Return whether a run would list a file at this path: not if git ignores it or it is in a submodule."""
    if ".git" in path.split("/"):
        return False
    if (top := work_tree_top(root)) is None:
        return True
    full = os.path.join(root, path)
    if work_tree_top(os.path.dirname(full)) != top:
        return False
    return not _is_ignored(root, path)


def _is_ignored(root: str, path: str) -> bool:
    """Return whether a .gitignore file hides the path. Git never says so of a file that it tracks."""
    question = "--no-literal-pathspecs", "check-ignore", "--verbose", "-z", "--stdin"
    if not (rule := git.records(git.ask(root, *question, stdin=path_bytes(f"./{path}\0")) or b"")):
        return False
    # As in a run, only the repository's own .gitignore files count.
    source, _, pattern, _ = rule
    is_own = not os.path.isabs(source) and os.path.basename(source) == ".gitignore"
    return is_own and not pattern.startswith("!")
