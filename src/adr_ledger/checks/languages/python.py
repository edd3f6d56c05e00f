"""Python: a module's name is its path below the nearest root, with or without `__init__.py`."""

from collections.abc import Iterator, Sequence

from adr_ledger.checks.languages.base import Edge, Modules, Question, remembered
from adr_ledger.checks.languages.files import Files, below, folder_of, joined, upwards
from adr_ledger.checks.languages.python_roots import has_module, implied_roots, usual_roots
from adr_ledger.checks.languages.standard import PYTHON
from adr_ledger.checks.languages.statements import STANDARD
from adr_ledger.model.globs import nfc

Target = tuple[int, str, tuple[str, ...], str, str]  # an edge's fields, from its kinds on

_ENDINGS = ("/__init__.py", ".py", ".pyw", "/__init__.pyi", ".pyi")  # in order of precedence


class PythonModules(Modules):
    spelling = r"[^\s/:@-]+"

    def __init__(self, files: Files, sources: Sequence[str], settings: frozenset[str]) -> None:
        super().__init__(files, sources, settings)
        self.roots = usual_roots(files, sources) | settings
        self._packages: dict[str, tuple[str, str]] = {}

    @classmethod
    def settings(cls, files: Files, sources: Sequence[str], question: Question) -> frozenset[str]:
        return frozenset(question.roots or implied_roots(files, sources, question))

    def name_of(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        package, stem = self._package(folder)[1], nfc(name.rpartition(".")[0])
        return package if stem == "__init__" and package else _dotted(package, stem)

    def is_own(self, name: str) -> bool:
        head = name.partition(".")[0]
        if head in PYTHON and head not in self.index:
            return False
        # A name that starts above a root, such as `src.shop`, would never match.
        path = name.partition(".*")[0].replace(".", "/")
        return self.holds(head) or ("." in name and has_module(self.files, self.sources, path))

    def resolve(self, path: str) -> Iterator[Edge]:
        folder = folder_of(path)
        root, loose = self._package(folder)[0], self._loose_folders(folder)
        for place, kinds, module, names in self.files.scan(path)[0]:
            if module[0] == ".":
                targets = self._relative(folder, module, names)
            else:
                targets = self._absolute(root, loose, module, names)
            for more, imported, files, stated, above_root in targets:
                yield Edge(path, place, kinds | more, imported, files, stated, above_root)

    def _package(self, folder: str) -> tuple[str, str]:
        """A folder's root, and its name below that."""
        if folder not in self._packages:
            root = next(above for above in upwards(folder) if above in self.roots)
            self._packages[folder] = root, nfc(below(root, folder)).replace("/", ".")
        return self._packages[folder]

    @remembered
    def _loose_folders(self, folder: str) -> tuple[str, ...]:
        """The folders above a file that may be on its `sys.path` when it runs, besides its root."""
        root, loose = self._package(folder)[0], list[str]()
        for above in upwards(folder):
            if above and self.files.has(above + "/__init__.py"):
                loose.clear()
            elif above != root:
                loose.append(above)
        return tuple(loose)

    @remembered
    def _relative(self, folder: str, module: str, names: tuple[str, ...]) -> list[Target]:
        rest = module.lstrip(".")
        for _ in range(len(module) - len(rest) - 1):
            folder = folder_of(folder)
        root, package = self._package(folder)
        return self._own(root, _dotted(package, rest), names)

    @remembered
    def _absolute(
        self, root: str, loose: tuple[str, ...], module: str, names: tuple[str, ...]
    ) -> list[Target]:
        head = module.partition(".")[0]
        if head in PYTHON and not self._file_at(joined(root, head)):
            return _outside(STANDARD, module, names)
        if self.holds(head):
            return self._own(root, module, names)
        for folder in (*loose, root):
            stem = joined(folder, module.replace(".", "/"))
            inner, named = self._package(stem)
            if folder in self.roots and inner != folder:  # as in `from src.shop import x`
                heads = [named.partition(".")[0]] if named else names
                if any(has_module(self.files, self.sources, joined(inner, each)) for each in heads):
                    # The name as written counts too: it may be an installed package's.
                    above_root = below(folder, inner).replace("/", ".") + "."
                    return [(*target[:-1], above_root) for target in self._own(inner, named, names)]
            elif folder != root and has_module(self.files, self.sources, stem):
                # It may as well be an installed package of that name: keep the name, and follow the chain.
                targets = self._own(inner, named, names)
                return [(0, module + name[len(named) :], files, "", "") for _, name, files, _, _ in targets]
        return _outside(0, module, names)

    def _own(self, root: str, module: str, names: tuple[str, ...]) -> list[Target]:
        targets: list[Target] = []
        for name in names or ("*",):
            full = module if name == "*" else _dotted(module, name)
            if (files := self._files_of(root, full)) is not None:
                targets.append((0, full, files, "", ""))
            elif files := self._files_of(root, module):
                targets.append((0, module, files, "", ""))
            elif full:
                targets.append((0, full, (), module, ""))
        return targets

    @remembered
    def _files_of(self, root: str, module: str) -> tuple[str, ...] | None:
        """Empty for a package with no `__init__.py`, and None if there is no such module."""
        paths = [
            path
            for path in self.index.get(module, ())
            if "." not in path.rpartition("/")[2].rpartition(".")[0]
        ]
        if not paths:
            return () if self.holds(module) else None
        by_root: dict[str, str] = {}
        for path in sorted(paths, key=lambda path: [not path.endswith(ending) for ending in _ENDINGS]):
            by_root.setdefault(self._package(folder_of(path))[0], path)
        # Of several projects with this module, the importer's own wins. Otherwise any may be the one.
        found = (by_root[root],) if root in by_root else tuple(sorted(by_root.values()))
        self.files.needs.update(found)
        return found

    def _file_at(self, stem: str) -> str | None:
        return self.files.first(stem + ending for ending in _ENDINGS)


def _outside(kinds: int, module: str, names: tuple[str, ...]) -> list[Target]:
    """What is taken from a module that we cannot see may be a module too."""
    return [
        (kinds, module if name == "*" else f"{module}.{name}", (), module, "") for name in names or ("*",)
    ]


def _dotted(first: str, second: str) -> str:
    return f"{first}.{second}" if first and second else first or second


MODULES = PythonModules
