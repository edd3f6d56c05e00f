"""What an edit's new Python imports add to the import checks, told from the files that they lead to."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib import import_module

from adr_ledger.checks.languages.base import Edge, Question
from adr_ledger.checks.languages.graph import Edit, Graph
from adr_ledger.checks.languages.python_edits import ImportChange, without_pairs
from adr_ledger.checks.languages.python_nearby import NearbyFiles
from adr_ledger.checks.languages.registry import PYTHON_FILES
from adr_ledger.checks.languages.statements import PythonImport
from adr_ledger.model.ledger import Scope, Spec
from adr_ledger.model.outcome import Finding
from adr_ledger.pipeline.project import Project
from adr_ledger.tree.partial import PartialTree
from adr_ledger.tree.scopes import covers, expand
from adr_ledger.tree.work import WorkTree

Sides = tuple[Sequence[Finding], Sequence[Finding]]

# Each has `named_in(spec)` and `on_edit(edit, spec)`.
_RULES = {"imports": "import_rule", "layers": "layer_rule", "cycles": "cycle_rule"}


class Neighbourhood:
    """Of one edited file."""

    def __init__(
        self, project: Project, whole: WorkTree, path: str, is_listed: Callable[[str], bool]
    ) -> None:
        self._project, self._whole, self._path, self._is_listed = project, whole, path, is_listed
        self._files: NearbyFiles | None = None  # shared by the checks

    def findings(self, spec: Spec, scope: Scope, change: ImportChange) -> Sides | None:
        """Those of the imports that go and of those that come. None if only the whole graph can tell."""
        try:
            return self._findings(spec, scope, change)
        except OSError:  # the whole listing says why
            return None

    def _findings(self, spec: Spec, scope: Scope, change: ImportChange) -> Sides | None:
        rule = import_module(f"adr_ledger.checks.languages.{_RULES[spec['type']]}")
        path, own_folders = self._path, self._project.ledger.config.own_folders
        if (files := self._files) is None:
            packages = tuple(_top_packages(self._whole.folder, self._is_listed))
            tree = PartialTree(self._whole, packages, (*PYTHON_FILES.dialects, *PYTHON_FILES.settings))
            files = self._files = NearbyFiles(tree, self._project.store, path, change.after)
        importers = expand(scope, files.sources, own_folders).paths
        if (modules := files.modules(Question(importers, rule.named_in(spec), spec["roots"]))) is None:
            return None
        graph = Graph(modules, importers, spec)

        def edges(statements: Sequence[PythonImport]) -> list[Edge]:
            return graph.counting(path, dict.fromkeys(modules.edges_of(path, statements)))

        def meaning(statement: PythonImport) -> frozenset[Edge]:
            return frozenset(edge._replace(place=(0, 0, 0)) for edge in edges([statement]))

        def findings_of(statements: Sequence[PythonImport]) -> list[Finding] | None:
            edit = Edit(graph, path, edges(statements), lambda: edges(change.before), is_in_scope)
            found = rule.on_edit(edit, spec)
            # As in a run, a statement has one finding however many names it takes.
            return list(dict.fromkeys(found)) if found is not None and files.are_all_read else None

        is_in_scope = cache(lambda each: covers(scope, each, own_folders))
        added, removed = without_pairs(change.added, change.removed, meaning)
        if (new := findings_of(added)) is None or (old := findings_of(removed) if new else []) is None:
            return None
        return old, new


def _top_packages(root: str, is_listed: Callable[[str], bool]) -> Iterator[str]:
    """Those at the root and in `src`, which are roots whatever the rest of the tree holds."""
    for prefix, folder in (("", root), ("src/", os.path.join(root, "src"))):
        for entry in os.scandir(folder) if os.path.isdir(folder) and not os.path.islink(folder) else ():
            is_plain = entry.name.isascii() and entry.name.isidentifier() and entry.name != "src"
            has_front = is_plain and not entry.is_symlink() and os.path.isfile(f"{entry.path}/__init__.py")
            if has_front and is_listed(f"{prefix}{entry.name}/__init__.py"):
                yield prefix + entry.name
