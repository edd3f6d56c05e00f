"""The roots of a Python project: the folders below which the names of modules start."""

import re
from collections.abc import Sequence

from adr_ledger.checks.languages.base import RootHints
from adr_ledger.checks.languages.files import (
    TrackedFiles,
    folder_of,
    join_path,
    resolve_path,
    strings_in,
    table_at,
    walk_up,
)
from adr_ledger.checks.languages.standard import PYTHON
from adr_ledger.formats.documents import parse_document
from adr_ledger.model import globs

_MAY_DECLARE_ROOTS = r"\b(?:where|from|package-dir|python-source|module-root)\"?\s*=|hatch\.build"


def conventional_roots(files: TrackedFiles, sources: Sequence[str]) -> set[str]:
    """Return the top folder, each project's folder and those that it declares, and each `src` folder.

    A folder inside a package is no root.
    """
    roots = {""}
    for marker in files.find_named("pyproject.toml", "setup.cfg", "setup.py"):
        folder = folder_of(marker)
        is_module = marker.endswith(".py") and "src" in folder.split("/")
        if not is_module and not _is_in_package(files, folder):
            roots.add(folder)
            if marker.endswith(".toml"):
                roots.update(
                    resolve_path(folder, root) for root in files.parse(marker, _declared_roots) or ()
                )
    first_files: dict[str, str] = {}  # below each innermost `src`, by the folder that holds it
    for path in sources:
        if "/src/" in f"/{path}":
            first_files.setdefault(f"/{path}".rpartition("/src/")[0][1:], path)
    for parent, path in first_files.items():
        files.inputs.add(path)  # so that the folder exists in an auditor's slice
        for folder in walk_up(join_path(parent, "src")):
            if folder.rpartition("/")[2] == "src" and not _is_in_package(files, folder_of(folder)):
                roots.add(folder)
    return roots


def _declared_roots(pyproject: str) -> list[str]:
    """Return the folders in which the text of a pyproject.toml tells its build backend to find packages."""
    if not re.search(_MAY_DECLARE_ROOTS, pyproject):  # most declare none, and need not be parsed
        return []
    tools = table_at(parse_document(pyproject, "toml"), "tool")
    declared = [
        table_at(tools, "setuptools", "packages", "find").get("where"),
        table_at(tools, "setuptools", "package-dir").get(""),
        table_at(tools, "maturin").get("python-source"),
        table_at(tools, "pdm", "build").get("package-dir"),
        table_at(tools, "uv", "build-backend").get("module-root"),
    ]
    poetry_packages = table_at(tools, "poetry").get("packages")
    if isinstance(poetry_packages, list):
        declared += [table_at(package).get("from") for package in poetry_packages]
    hatch_packages = strings_in(table_at(tools, "hatch", "build", "targets", "wheel").get("packages"))
    return [*strings_in(declared), *(folder_of(path.rstrip("/")) for path in hatch_packages)]


def implied_roots(files: TrackedFiles, sources: Sequence[str], hints: RootHints) -> set[str]:
    """Return the folders that no file marks, but that a check's names show to be roots.

    Nothing on disk says whether `backend/shop` is the package `shop` or `backend.shop`. A check that
    speaks of `shop.infra` does.
    """
    roots = set()
    names = [name.partition("*")[0].strip("=.").split(".") for name in hints.names]
    tops = {parts[0] for parts in names}
    for top in sorted(tops - PYTHON):
        segment = f"/{top}/"
        submodules = ["/".join(parts) for parts in names if parts[0] == top and len(parts) > 1]
        for parent in dict.fromkeys(path.partition(segment)[0] for path in sources if segment in path):
            if "src" in parent.split("/") or not globs.starting_with(parent + "/", hints.importers):
                continue
            # A name that may be an outside module's needs more to show that it means this folder.
            package = parent + segment
            holds_scope = len(globs.starting_with(package, hints.importers)) == len(hints.importers)
            is_scope_package = holds_scope and files.exists(package + "__init__.py")
            is_meant = hints.names_are_own or any(
                is_scope_package or has_module_at(files, sources, f"{parent}/{stem}") for stem in submodules
            )
            if (
                is_meant
                and not _is_in_package(files, parent)
                and not _starts_above(files, sources, parent, tops)
            ):
                files.inputs.add(globs.starting_with(package, sources)[0])
                roots.add(parent)
    return roots


def has_module_at(files: TrackedFiles, sources: Sequence[str], stem: str) -> bool:
    """Return whether a path without an extension is that of a Python file, or of a folder with one."""
    return bool(files.first_existing([stem + ".py", *globs.starting_with(stem + "/", sources)[:1]]))


def _starts_above(files: TrackedFiles, sources: Sequence[str], folder: str, tops: set[str]) -> bool:
    """Return whether one of a check's top-level names is found above a folder, which then is no root."""
    for above in walk_up(folder_of(folder)):
        for root in (above, join_path(above, "src")):
            if any(has_module_at(files, sources, join_path(root, top)) for top in sorted(tops) if top):
                return True
    return False


def _is_in_package(files: TrackedFiles, folder: str) -> bool:
    return bool(files.first_existing(f"{above}/__init__.py" for above in walk_up(folder) if above))
