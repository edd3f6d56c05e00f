"""Which of an edit's Python imports could add a finding to an import check, told without any graph.

Each test here may only ever err toward keeping an import.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

from adr_ledger.checks.base import Context
from adr_ledger.checks.languages.names import ALONE, all_members, members_of
from adr_ledger.checks.languages.registry import requests
from adr_ledger.checks.languages.standard import PYTHON
from adr_ledger.checks.languages.statements import PythonImport
from adr_ledger.formats.multisets import left_over
from adr_ledger.model.ledger import Scope, Spec
from adr_ledger.tree.base import Tree
from adr_ledger.tree.scopes import covers

T = TypeVar("T")

_ENDINGS = ("", ".py", ".pyi", ".pyw")


class ImportChange(NamedTuple):
    before: Sequence[PythonImport]
    after: Sequence[PythonImport]
    added: Sequence[PythonImport]  # only those that could matter to the check
    removed: Sequence[PythonImport]  # taking one away can only move a finding, never make one


def import_change(
    spec: Spec,
    scope: Scope,
    path: str,
    before: Context | None,
    after: Context,
    is_listed: Callable[[str], bool],
) -> ImportChange | None:
    """`before` is None for a new file. None if the edit could change what other files' imports mean."""
    old, new = _imports(path, before) if before else (), _imports(path, after)
    if old is None or new is None:
        return None

    def is_package(folder: str) -> bool:
        marker = f"{folder}/__init__.py"
        return marker != path and bool(after.tree.stored_under(marker)) and is_listed(marker)

    module = _only_name(path, is_package) if not spec["roots"] else None
    if before is None:
        if not module:
            return None
        package, new_parts = _below_a_package(path, is_package)
        # The package's `from . import new` was of itself so far, and so no import.
        is_forbidden = any(module.startswith(f"{name}.") for name in spec.get("forbid", ()))
        if is_forbidden and covers(scope, f"{package}/__init__.py", after.own_folders):
            return None
        if _could_name(spec, module, new_parts):
            return None
    added, removed = without_pairs(new, old, _without_place)
    if module and spec["type"] == "layers" and _is_in_free_layer(spec, module):
        added = []
    return ImportChange(
        old, new, [s for s in added if not _leads_nowhere(spec, path, s, after.tree)], removed
    )


def _without_place(statement: PythonImport) -> Hashable:
    return statement[1:]


def without_pairs(
    first: Sequence[T], second: Sequence[T], key: Callable[[T], Hashable]
) -> tuple[list[T], list[T]]:
    """What is left of each when those with equal keys have cancelled out, the earliest first."""
    return left_over(first, Counter(map(key, second)), key), left_over(second, Counter(map(key, first)), key)


def _only_name(path: str, is_package: Callable[[str], bool]) -> str | None:
    """A file has one name, however it is imported, only in a package at the top or in `src`."""
    root = "src/" * path.startswith("src/")
    parts = path.removeprefix(root).removesuffix(".py").split("/")
    if not path.isascii() or "." in "".join(parts) or len(parts) == 1 or (root and is_package("src")):
        return None
    return ".".join(parts) if is_package(root + parts[0]) else None


def _imports(path: str, context: Context) -> Sequence[PythonImport] | None:
    ((paths, (probe,)),) = requests([path])
    statements: Sequence[PythonImport] = context.scanner.answers(paths, probe).get(path, ((),))[0]
    return None if context.scanner.text_evidence(paths).unread else statements


def _sought(spec: Spec) -> list[str]:
    """An import is a finding, or ends a chain, only at a module that one of these stands for."""
    if spec["type"] == "layers":
        return spec["within"] or all_members(spec["layers"])
    return ["*"] if spec.get("allow") else list(spec.get("forbid") or spec.get("among") or ())


def _below_a_package(path: str, is_package: Callable[[str], bool]) -> tuple[str, list[str]]:
    """The nearest package, for which imports of a new file stood so far, and the names below it."""
    folder, *parts = path.removesuffix(".py").rsplit("/", 1)
    while not is_package(folder):
        folder, _, name = folder.rpartition("/")
        parts.append(name)
    return folder, parts


def _could_name(spec: Spec, module: str, new_parts: list[str]) -> bool:
    """Whether the check could tell a new module from the package that holds it."""
    if spec.get("allow") or spec.get("among"):
        return True
    if spec.get("exhaustive") and not any(_is_in(spec, layer, module) for layer in spec["layers"]):
        return True
    layers = all_members(spec.get("layers", ()))
    names = " ".join([*_sought(spec), *layers, *spec.get("except", ()), *spec["ignore"]])
    return "*" in names or ALONE in names or not set(new_parts).isdisjoint(re.split(r"[.\s]|->", names))


def _is_in_free_layer(spec: Spec, module: str) -> bool:
    """The highest layer may import anything, and no chain goes on through it."""
    return not isinstance(highest := spec["layers"][0], list) and _is_in(spec, highest, module)


def _is_in(spec: Spec, layer: object, module: str) -> bool:
    container = "".join(name + "." for name in spec["within"])
    return not spec["within"][1:] and any(module.startswith(f"{container}{n}.") for n in members_of(layer))


def _leads_nowhere(spec: Spec, path: str, statement: PythonImport, tree: Tree) -> bool:
    _, _, module, names = statement
    heads = {name.removeprefix(ALONE).partition(".")[0] for name in _sought(spec)}
    if module[0] == "." or not all(head.isascii() and head.isidentifier() for head in heads):
        return False
    # A module can be reached from a folder above its root, so any part of the name may be its first.
    parts = module.split(".")
    if not module.isascii() or not heads.isdisjoint([*parts, *names]):
        return False
    if not spec["transitive"]:
        return True
    # Only a file in the importer's own root comes before the standard library.
    above = [path[: slash.end()] for slash in re.finditer("^|/", path)]
    return parts[0] in PYTHON and not any(
        tree.stored_under(folder + parts[0] + ending) for folder in above for ending in _ENDINGS
    )
