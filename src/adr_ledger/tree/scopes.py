"""Which paths a scope's globs cover."""

from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.model import globs
from adr_ledger.model.globs import Glob
from adr_ledger.model.ledger import Scope


class Expansion(NamedTuple):
    paths: tuple[str, ...]
    missing: tuple[str, ...] = ()  # files and folders that an include names and that do not exist
    unmatched: tuple[str, ...] = ()  # wildcards that match nothing


def expand(scope: Scope, paths: Sequence[str], own_folders: tuple[str, ...]) -> Expansion:
    found: list[str] = []
    missing, unmatched = list[str](), list[str]()
    for include in scope.include:
        before = len(found), len(missing)
        for glob in globs.parse(include):
            matched = globs.select(glob, paths)
            hidden = _hidden_from(glob, own_folders)
            found += [path for path in matched if not path.startswith(hidden)]
            if not matched and glob.names and not globs.exists(glob.names, paths):
                missing.append(glob.names)
        if (len(found), len(missing)) == before:
            unmatched.append(include)
    if scope.exclude:
        excluded = globs.matcher(scope.exclude)
        found = [path for path in found if not excluded(path)]
    return Expansion(tuple(sorted(dict.fromkeys(found))), tuple(dict.fromkeys(missing)), tuple(unmatched))


def covers(scope: Scope, path: str, own_folders: tuple[str, ...]) -> bool:
    """Whether the globs would take in this path, whether or not it exists."""
    return bool(expand(scope, [path], own_folders).paths)


def reaches_into(scope: Scope, folder: str) -> bool:
    """Whether files below this folder could be in the scope."""
    is_excluded = globs.matcher(scope.exclude)
    if is_excluded(folder) or is_excluded(f"{folder}/\0/\0"):  # a name that only `**` could match
        return False
    return any(globs.reaches_into(glob, folder) for text in scope.include for glob in globs.parse(text))


def _hidden_from(glob: Glob, own_folders: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(folder + "/" for folder in own_folders if not globs.is_under(glob.names, folder))
