"""Which paths a scope's globs cover."""

from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.model import globs
from adr_ledger.model.ledger import Scope


class Expansion(NamedTuple):
    """The paths in a scope, and the includes that found nothing."""

    paths: tuple[str, ...]
    missing: tuple[str, ...] = ()  # files and folders that an include names and that do not exist
    unmatched: tuple[str, ...] = ()  # wildcards that match nothing


def expand(scope: Scope, paths: Sequence[str], own_folders: tuple[str, ...]) -> Expansion:
    """Apply a scope's globs to sorted paths. The tool's own folders count only where a glob names them."""
    found: list[str] = []
    missing: list[str] = []
    unmatched: list[str] = []
    for include in scope.include:
        sizes_before = len(found), len(missing)
        for glob in globs.parse(include):
            matched = globs.select(glob, paths)
            hidden = tuple(folder + "/" for folder in own_folders if not globs.is_under(glob.names, folder))
            found += [path for path in matched if not path.startswith(hidden)]
            if not matched and glob.names and not globs.exists(glob.names, paths):
                missing.append(glob.names)
        if (len(found), len(missing)) == sizes_before:
            unmatched.append(include)
    if scope.exclude:
        is_excluded = globs.matcher(scope.exclude)
        found = [path for path in found if not is_excluded(path)]
    return Expansion(tuple(sorted(dict.fromkeys(found))), tuple(dict.fromkeys(missing)), tuple(unmatched))


def covers(scope: Scope, path: str, own_folders: tuple[str, ...]) -> bool:
    """Return whether the globs would take in this path, whether or not it exists."""
    return bool(expand(scope, [path], own_folders).paths)


def reaches_into(scope: Scope, folder: str) -> bool:
    """Return whether files below this folder could be in the scope."""
    is_excluded = globs.matcher(scope.exclude)
    if is_excluded(folder) or is_excluded(f"{folder}/\0/\0"):  # a name that only `**` could match
        return False
    return any(globs.reaches_into(glob, folder) for text in scope.include for glob in globs.parse(text))
