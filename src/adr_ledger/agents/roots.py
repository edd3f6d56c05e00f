"""Which projects an agent's work belongs to."""

import os

from adr_ledger.model.ledger import CONFIG_PATHS
from adr_ledger.system.folders import find_root, git_folder_of, path_below, work_tree_top


def roots_governing(folder: str, home: str) -> list[str]:
    """Return the roots whose rules hold in a folder: the nearest, and `home` if the folder is in it."""
    folder = os.path.realpath(folder)
    nearest = find_root(start=folder)
    roots = [nearest] if _has_ledger(nearest) else []
    # A linked work tree below the project's root is another copy of the project, with its own ledger.
    is_copy = roots and work_tree_top(home) != work_tree_top(folder) and _is_in_linked_work_tree(folder)
    if not is_copy and home not in roots and path_below(home, folder) is not None:
        roots.append(home)
    return roots


def names_of_file(file: str) -> list[str]:
    """Return where a write to this path lands, and then the other names that the file goes by."""
    plain = os.path.normpath(file)  # a tool may fold `..` away before the disk follows any link
    folder, name = os.path.split(plain)
    names = [os.path.realpath(plain), os.path.realpath(file), os.path.join(os.path.realpath(folder), name)]
    return list(dict.fromkeys([*names, plain]))


def _is_in_linked_work_tree(folder: str) -> bool:
    git_folder = git_folder_of(folder)
    return git_folder is not None and os.path.exists(os.path.join(git_folder, "commondir"))


def _has_ledger(root: str) -> bool:
    def has(name: str) -> bool:
        return os.path.exists(os.path.join(root, name))

    return any(map(has, CONFIG_PATHS)) or (has("decisions") and has("constraints"))
