"""The part of Python's import graph that one file's imports lead to, found without listing any package.

No root lies in a package, so its files matter only once an import names them. The rest of the tree is listed,
since any folder there may be a root.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from adr_ledger.checks.facts import FactStore
from adr_ledger.checks.languages.base import Edge, Question
from adr_ledger.checks.languages.files import Files
from adr_ledger.checks.languages.python import PythonModules
from adr_ledger.checks.languages.registry import PYTHON_FILES
from adr_ledger.checks.languages.statements import PythonImport
from adr_ledger.checks.scanner import Scanner
from adr_ledger.model.globs import is_under, nfc
from adr_ledger.model.outcome import Unread
from adr_ledger.system.cache import Cache
from adr_ledger.tree.partial import PartialTree

_FEW_FILES = 6  # these are quicker to read than what is known of all the others is to load


class NearbyFiles(Files):
    tree: PartialTree

    def __init__(
        self, tree: PartialTree, known: FactStore, path: str, statements: Sequence[PythonImport]
    ) -> None:
        """`path` is the edited file, which may be new, and `statements` what it would import."""
        super().__init__(Scanner(tree, FactStore(Cache(None))))
        self._known = known
        self._modules: dict[Hashable, NearbyModules] = {}
        self.scans[path] = statements, None, False
        fronts = [folder + "/__init__.py" for folder in tree.unlisted]
        self.sources = sorted({path, *filter(tree.admit, fronts), *PYTHON_FILES.among(tree.paths)})

    def has(self, path: str) -> bool:
        return path in self.scans or path in self.tree

    def load(self, paths: Iterable[str]) -> None:
        if not (unseen := tuple(sorted(set(paths).difference(self.scans)))):
            return
        if len(self.scans) + len(unseen) > _FEW_FILES and self.scanner.store is not self._known:
            self.scanner = Scanner(self.tree, self._known)
        super().load(unseen)
        self.needs.update(self.scanner.text_evidence(unseen).unread)

    @property
    def are_all_read(self) -> bool:
        return not any(isinstance(need, Unread) for need in self.needs)

    def modules(self, question: Question) -> "NearbyModules | None":
        """None if the names might be others in the whole tree."""
        roots = PythonModules.settings(self, self.sources, question)
        if roots not in self._modules:
            self._modules[roots] = NearbyModules(self, self.sources, roots)
        modules, unlisted = self._modules[roots], self.tree.unlisted
        # Which roots a check implies depends on all the files in its scope.
        is_guess = bool(unlisted and roots and not question.roots)
        is_inside = any(is_under(root, folder) for root in modules.roots for folder in unlisted)
        return None if is_guess or is_inside else modules


class NearbyModules(PythonModules):
    files: NearbyFiles

    def edges_of(self, path: str, statements: Sequence[PythonImport]) -> Iterator[Edge]:
        for _, _, module, names in statements:
            if module[0] == ".":
                rest, above = module.lstrip("."), path.split("/")
                module = ".".join([*above[: len(rest) - len(module)], *filter(None, [rest])])
            for name in names or ("*",):
                self._look_for(nfc(f"{module}.{name}").split("."))
        return super().edges_of(path, statements)

    def _look_for(self, parts: list[str]) -> None:
        # A module can be reached from a folder above its root, so any part of the name may be its first.
        for package in self.files.tree.unlisted:
            for at, part in enumerate(parts):
                if part == package.rpartition("/")[2]:
                    self._descend(package, parts[at + 1 :])

    def _descend(self, folder: str, parts: list[str]) -> None:
        for part in parts:
            onward = None
            for name, is_folder in self._by_head(folder).get(part, ()):
                path = f"{folder}/{name}"
                if not is_folder:
                    self._take([path])
                elif name == part and self._is_package(path):
                    onward = path
                else:  # only the files below it tell whether it is a module
                    self._take(self.files.tree.stored_under(path))
            if onward is None:
                return
            folder = onward

    def _by_head(self, folder: str) -> dict[str, list[tuple[str, bool]]]:
        if (key := ("entries", folder)) not in self.memo:
            self.memo[key] = {}
            for name, is_folder in self.files.tree.entries(folder).items():
                self.memo[key].setdefault(nfc(name).partition(".")[0], []).append((name, is_folder))
        found: dict[str, list[tuple[str, bool]]] = self.memo[key]
        return found

    def _is_package(self, folder: str) -> bool:
        if self.files.tree.entries(folder).get("__init__.py") is False:
            self._take([folder + "/__init__.py"])
        return folder + "/__init__.py" in self.names

    def _take(self, paths: Sequence[str]) -> None:
        for path in paths:
            if path not in self.names and PYTHON_FILES.among([path]) and self.files.tree.admit(path):
                self.add(path)
