"""Whether a run would see a file, found out without walking the whole tree."""

import os

from adr_ledger.formats.text import path_bytes
from adr_ledger.system import git
from adr_ledger.system.folders import work_tree_top


def would_be_listed(root: str, path: str) -> bool:
    """Return whether a work tree would list this path: git neither ignores it nor has it in a submodule."""
    if ".git" in path.split("/"):
        return False
    top = work_tree_top(root)
    if top is None:
        return True
    if work_tree_top(os.path.dirname(os.path.join(root, path))) != top:
        return False
    return not _is_ignored(root, path)


def _is_ignored(root: str, path: str) -> bool:
    process = git.start(root, "--no-literal-pathspecs", "check-ignore", "--verbose", "-z", "--stdin")
    output, _ = process.communicate(path_bytes(f"./{path}\0"))
    if process.returncode:
        return False
    source, _line, pattern, _path = git.records(output)
    # As in a run, only the repository's own .gitignore files count.
    is_own = not os.path.isabs(source) and os.path.basename(source) == ".gitignore"
    return is_own and not pattern.startswith("!")
