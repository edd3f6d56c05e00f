"""The edits to a Python file that cannot add a finding to an import check, told without building the graph.

Each test here may only ever err toward building it.
"""

import re
from collections import Counter
from collections.abc import Callable

from adr_ledger.checks.base import Context
from adr_ledger.checks.languages.names import ALONE, members_of
from adr_ledger.checks.languages.registry import requests
from adr_ledger.checks.languages.standard import PYTHON
from adr_ledger.model.ledger import Spec
from adr_ledger.tree.base import Tree

Import = tuple[int, str, tuple[str, ...]]  # a statement without its place

_ENDINGS = ("", ".py", ".pyi", ".pyw")


def adds_nothing(
    spec: Spec, path: str, before: Context | None, after: Context, is_listed: Callable[[str], bool]
) -> bool:
    """`before` is None for a new file. Taking an import away can only move a finding, never make one."""
    if (imports := _imports(path, after)) is None:
        return False

    def is_package(folder: str) -> bool:
        marker = f"{folder}/__init__.py"
        return marker != path and bool(after.tree.stored_under(marker)) and is_listed(marker)

    module = _only_name(path, is_package) if not spec["roots"] else None
    if before is None:
        folder, _, stem = path.removesuffix(".py").rpartition("/")
        # Below `src`, an import of `src.shop.new` would come to mean something else.
        if not module or path.startswith("src/") or not is_package(folder) or _could_name(spec, stem):
            return False
    elif (earlier := _imports(path, before)) is None:
        return False
    else:
        imports -= earlier
    if module and _is_in_free_layer(spec, module):
        return True
    return all(_leads_nowhere(spec, path, statement, after.tree) for statement in imports)


def _only_name(path: str, is_package: Callable[[str], bool]) -> str | None:
    """A file has one name, however it is imported, only in a package at the top or in `src`."""
    root = "src/" * path.startswith("src/")
    parts = path.removeprefix(root).removesuffix(".py").split("/")
    if not path.isascii() or "." in "".join(parts) or len(parts) == 1 or (root and is_package("src")):
        return None
    return ".".join(parts) if is_package(root + parts[0]) else None


def _imports(path: str, context: Context) -> Counter[Import] | None:
    ((paths, (probe,)),) = requests([path])
    statements = context.scanner.answers(paths, probe).get(path, ((),))[0]
    if context.scanner.text_evidence(paths).unread:
        return None
    return Counter(statement[1:] for statement in statements)


def _sought(spec: Spec) -> list[str]:
    """An import is a finding, or ends a chain, only at a module that one of these stands for."""
    if spec["type"] == "layers":
        return spec["within"] or [name for layer in spec["layers"] for name in members_of(layer)]
    return ["*"] if spec.get("allow") else list(spec.get("forbid") or spec.get("among") or ())


def _could_name(spec: Spec, stem: str) -> bool:
    """Whether the check could tell a new module from its package, for which imports of it stood so far."""
    if stem in ("__init__", "setup") or spec.get("exhaustive") or spec.get("allow") or spec.get("among"):
        return True
    layers = [name for layer in spec.get("layers", ()) for name in members_of(layer)]
    names = " ".join([*_sought(spec), *layers, *spec.get("except", ()), *spec["ignore"]])
    return "*" in names or ALONE in names or stem in re.split(r"[.\s]|->", names)


def _is_in_free_layer(spec: Spec, module: str) -> bool:
    """The highest layer may import anything, and no chain goes on through it."""
    if spec["type"] != "layers" or isinstance(highest := spec["layers"][0], list) or spec["within"][1:]:
        return False
    container = "".join(name + "." for name in spec["within"])
    return any(module.startswith(f"{container}{name}.") for name in members_of(highest))


def _leads_nowhere(spec: Spec, path: str, statement: Import, tree: Tree) -> bool:
    _, module, names = statement
    heads = {name.removeprefix(ALONE).partition(".")[0] for name in _sought(spec)}
    if module[0] == "." or not all(head.isascii() and head.isidentifier() for head in heads):
        return False
    # A module can be reached from a folder above its root, so any part of the name may be its first.
    parts = module.split(".")
    if not module.isascii() or not heads.isdisjoint([*parts, *names]):
        return False
    if not spec["transitive"]:
        return True
    if parts[0] in PYTHON:  # only a file in the importer's own root comes before the standard library
        above = [path[: slash.end()] for slash in re.finditer("^|/", path)]
        return not any(tree.stored_under(folder + parts[0] + end) for folder in above for end in _ENDINGS)
    everything = "/" + "/".join(tree.paths)
    return f"/{parts[0]}/" not in everything and f"/{parts[0]}." not in everything
