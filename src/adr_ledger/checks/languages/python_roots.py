"""The folders below which Python modules' names start."""

import re
from collections.abc import Sequence
from typing import Any

from adr_ledger.checks.languages.base import Question
from adr_ledger.checks.languages.files import Files, folder_of, joined, located, table, texts, upwards
from adr_ledger.checks.languages.standard import PYTHON
from adr_ledger.model import globs

_SAYS_WHERE = r"\b(?:where|from|package-dir|python-source|module-root)\"?\s*=|hatch\.build"


def usual_roots(files: Files, sources: Sequence[str]) -> set[str]:
    """The root, each project's folder and those that it names, and each `src`, unless inside a package."""
    roots = {""}
    for marker in files.called("pyproject.toml", "setup.cfg", "setup.py"):
        folder = folder_of(marker)
        is_module = marker.endswith(".py") and "src" in folder.split("/")
        if not is_module and not _in_package(files, folder):
            roots.add(folder)
            if marker.endswith(".toml"):
                roots.update(located(folder, name) for name in _declared_roots(files.parsed(marker, _tools)))
    first_in = {
        f"/{path}".rpartition("/src/")[0][1:]: path for path in reversed(sources) if "/src/" in f"/{path}"
    }
    for parent, path in first_in.items():
        files.needs.add(path)
        for folder in upwards(joined(parent, "src")):
            if folder.rpartition("/")[2] == "src" and not _in_package(files, folder_of(folder)):
                roots.add(folder)
    return roots


def _tools(text: str) -> Any:
    if not re.search(_SAYS_WHERE, text):  # most do not, and are long
        return None
    from adr_ledger.formats.documents import parse_document

    return parse_document(text, "toml").get("tool")


def _declared_roots(tools: Any) -> list[str]:
    """Where a pyproject.toml tells its build backend to look for packages."""
    packages = table(tools, "poetry").get("packages")
    named = [
        table(tools, "setuptools", "packages", "find").get("where"),
        table(tools, "setuptools", "package-dir").get(""),
        table(tools, "maturin").get("python-source"),
        table(tools, "pdm", "build").get("package-dir"),
        table(tools, "uv", "build-backend").get("module-root"),
        [table(package).get("from") for package in packages] if isinstance(packages, list) else None,
    ]
    wheel = table(tools, "hatch", "build", "targets", "wheel")
    return [*texts(named), *(folder_of(path.rstrip("/")) for path in texts(wheel.get("packages")))]


def implied_roots(files: Files, sources: Sequence[str], question: Question) -> set[str]:
    """Folders that no file marks, but that the check's names show to be roots.

    Nothing on disk says whether `backend/shop` is the package `shop` or `backend.shop`. A check that
    speaks of `shop.infra` does.
    """
    roots: set[str] = set()
    names = [name.partition("*")[0].strip("=.").split(".") for name in question.named.names]
    heads = {parts[0] for parts in names}
    for head in sorted(heads - PYTHON):
        inside = f"/{head}/"
        for parent in dict.fromkeys(path.partition(inside)[0] for path in sources if inside in path):
            if "src" in parent.split("/") or not globs.starting_with(parent + "/", question.importers):
                continue
            holds_all = len(globs.starting_with(parent + inside, question.importers)) == len(
                question.importers
            ) and files.has(f"{parent}{inside}__init__.py")
            is_meant = question.named.own or any(
                holds_all or has_module(files, sources, "/".join([parent, *parts]))
                for parts in names
                if parts[0] == head and len(parts) > 1
            )
            if is_meant and not _in_package(files, parent) and not _is_at_top(files, sources, parent, heads):
                files.needs.add(globs.starting_with(parent + inside, sources)[0])
                roots.add(parent)
    return roots


def has_module(files: Files, sources: Sequence[str], stem: str) -> bool:
    return bool(files.first([stem + ".py", *globs.starting_with(stem + "/", sources)[:1]]))


def _is_at_top(files: Files, sources: Sequence[str], parent: str, heads: set[str]) -> bool:
    """Whether one of the check's names starts above this folder, so that it needs no other root."""
    return any(
        has_module(files, sources, joined(joined(folder, source), head))
        for folder in upwards(folder_of(parent))
        for source in ("", "src")
        for head in sorted(heads)
        if head
    )


def _in_package(files: Files, folder: str) -> bool:
    return bool(files.first(f"{above}/__init__.py" for above in upwards(folder) if above))
