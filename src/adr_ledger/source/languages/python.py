"""The modules of Python, and the roots below which their names start."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from adr_ledger.model import globs
from adr_ledger.source.languages.base import Edge, Modules, RootHints, Target, TrackedFiles, memoized
from adr_ledger.source.languages.stdlib import PYTHON
from adr_ledger.source.names import STANDARD, PythonStatement, join_dotted
from adr_ledger.source.paths import folder_of, join_path, nearest, path_below, resolve_path, walk_up

_MAY_DECLARE_ROOTS = r"\b(?:where|from|package-dir|python-source|module-root)\"?\s*=|hatch\.build"
_ALL = re.compile(r"^__all__\b[^=\n]*=\s*[\[(]([^\])]*)", re.MULTILINE)
_ENDINGS = ("/__init__.py", ".py", ".pyw", "/__init__.pyi", ".pyi")  # in order of precedence


class PythonModules(Modules):
    """In Python, a module's name is its path below the nearest root, with or without `__init__.py`."""

    name_regex = r"[^\s/:@-]+"
    member_separator = "."
    member_declaration = r"(?m)\b(?:def|class|as)\s+NAME\b|^\s*NAME\s*[:=,]|\bimport\b.*\bNAME\b"

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files, sources, roots)
        self._roots = _conventional_roots(files, sources) | roots
        self._sorted_roots = sorted(self._roots)
        self._packages: dict[str, tuple[str, str]] = {}  # by folder

    @classmethod
    def extra_roots(cls, files: TrackedFiles, sources: Sequence[str], hints: RootHints) -> frozenset[str]:
        return frozenset(hints.roots or _implied_roots(files, sources, hints))

    def name_of(self, path: str) -> str:
        folder, _, file_name = path.rpartition("/")
        _, package = self._package(folder)
        stem = globs.nfc(file_name.rpartition(".")[0] or file_name)
        return package if stem == "__init__" and package else join_dotted(package, stem)

    def is_module(self, path: str) -> bool:
        # Neither a notebook, nor a script, nor a file such as `settings.sample.py` can be imported.
        return path.endswith(_ENDINGS) and path.rpartition("/")[2].count(".") == 1

    def is_own(self, name: str) -> bool:
        top = name.partition(".")[0]
        if (top in PYTHON and top not in self.index) or self._is_installed_beside(name):
            return False
        # A name that starts above a root, such as `src.shop`, counts too, since it would never match.
        stem = name.partition(".*")[0].replace(".", "/")
        return self.contains(top) or ("." in name and _has_module_at(self.files, self.sources, stem))

    def member_owners(self, path: str, imports: Sequence[Edge]) -> Iterator[tuple[str, int]]:
        statements: Sequence[PythonStatement] = self.files.statements(path)
        for _, kinds, written, names in statements:
            module = self._full_name(path, written)
            if not names:
                yield module, kinds
                yield module.partition(".")[0], kinds  # `import a.b` gives access to all of `a`
            for name in names:
                yield module if name == "*" else join_dotted(module, name), kinds

    def owners_of_use(self, path: str, written: str, owners: Iterable[str]) -> list[str]:
        return [self._full_name(path, written)]

    def _full_name(self, path: str, written: str) -> str:
        return self._absolute_name(folder_of(path), written)[1] if written.startswith(".") else written

    def _is_installed_beside(self, name: str) -> bool:
        """Return whether a name is of a distribution that shares one of the project's namespace packages."""
        parts = name.split(".")
        length = next((n for n in range(1, len(parts) + 1) if not self.contains(".".join(parts[:n]))), 0)
        if length < 2 or ".".join(parts[: length - 1]) in self.index:
            return False
        distribution = re.compile(r"(?i)(?<![\w.-])" + "[-_.]".join(map(re.escape, parts[:length])) + r"\b")
        manifests = self.files.find_named("pyproject.toml", "setup.cfg", "setup.py", "requirements.txt")
        return any(self.files.parse(path, distribution.search) for path in manifests)

    def locate(self, path: str, written: str) -> Target:
        folder = folder_of(path)
        if written.startswith("."):
            targets = self._relative_targets(folder, written, ())
        else:
            targets = self._absolute_targets(self._package(folder)[0], self._search_path(folder), written, ())
        return targets[0] if targets else Target("")

    def resolve(self, path: str) -> Iterator[Edge]:
        folder = folder_of(path)
        root, _ = self._package(folder)
        search_path = self._search_path(folder)
        statements: Sequence[PythonStatement] = self.files.statements(path)
        for place, kinds, module, names in statements:
            if module[0] == ".":
                targets = self._relative_targets(folder, module, names)
            else:
                targets = self._absolute_targets(root, search_path, module, names)
            if names == ("*",):
                targets = [*targets, *(each for target in targets for each in self._exported(root, target))]
            for target in targets:
                yield target.edge(path, place, kinds)

    @memoized
    def _exported(self, root: str, package: Target) -> list[Target]:
        """Return the submodules that `import *` loads, which are those in a package's `__all__`."""
        targets = []
        for path in package.files:
            listed = self.files.parse(path, _ALL.findall) if path.endswith("/__init__.py") else None
            for name in re.findall(r"""["'](\w+)["']""", "".join(listed or ())):
                submodule = f"{package.imported}.{name}"
                if files := self._module_files(root, submodule):
                    targets.append(Target(submodule, files))
        return targets

    def _package(self, folder: str) -> tuple[str, str]:
        """Return a folder's nearest root, and its name below that, which is "" for the root itself."""
        if folder not in self._packages:
            root = nearest(folder, self._roots) or ""
            self._packages[folder] = root, globs.nfc(path_below(root, folder)).replace("/", ".")
        return self._packages[folder]

    @memoized
    def _search_path(self, folder: str) -> tuple[str, ...]:
        """Return the folders that may be on a file's `sys.path`: those outside any package, then its root."""
        root, _ = self._package(folder)
        folders: list[str] = []
        for above in walk_up(folder):
            if above and self.files.exists(above + "/__init__.py"):
                folders.clear()
            elif above != root:
                folders.append(above)
        return (*folders, root)

    @memoized
    def _relative_targets(self, folder: str, module: str, names: tuple[str, ...]) -> list[Target]:
        return self._own_targets(*self._absolute_name(folder, module), names)

    def _absolute_name(self, folder: str, module: str) -> tuple[str, str]:
        """Return the root and the full name of a module that is written with leading dots."""
        rest = module.lstrip(".")
        for _ in range(len(module) - len(rest) - 1):
            folder = folder_of(folder)
        root, package = self._package(folder)
        return root, join_dotted(package, rest)

    @memoized
    def _absolute_targets(
        self, root: str, search_path: tuple[str, ...], module: str, names: tuple[str, ...]
    ) -> list[Target]:
        top = module.partition(".")[0]
        if self._is_standard(root, top):
            return _external_targets(module, names, STANDARD)
        if self._has_top(top):
            return self._own_targets(root, module, names)
        for folder in search_path:
            stem = join_path(folder, module.replace(".", "/"))
            inner_root, name = self._package(stem)
            if folder in self._roots and inner_root != folder:  # as in `from src.shop import x`
                tops = [name.partition(".")[0]] if name else names
                if any(
                    _has_module_at(self.files, self.sources, join_path(inner_root, each)) for each in tops
                ):
                    # The name as written counts too: it may be an installed package's.
                    prefix = path_below(folder, inner_root).replace("/", ".") + "."
                    targets = self._own_targets(inner_root, name, names)
                    return [each._replace(above_root=prefix) for each in targets]
            elif folder != root and _has_module_at(self.files, self.sources, stem):
                # It may as well be an installed package of that name: keep the name, and follow the chain.
                targets = self._own_targets(inner_root, name, names)
                return [Target(module + each.imported[len(name) :], each.files) for each in targets]
        link = self._link_to(module, search_path)
        return [target._replace(dead_end=link) for target in _external_targets(module, names)]

    @memoized
    def _is_standard(self, root: str, top: str) -> bool:
        """Return whether a top-level name is the standard library's, and no module in a root hides it."""
        return top in PYTHON and not self.files.first_existing(join_path(root, top) + end for end in _ENDINGS)

    @memoized
    def _has_top(self, top: str) -> bool:
        return self.contains(top)

    def _link_to(self, module: str, folders: Iterable[str]) -> str:
        """Return the link or submodule in which a module without a file would lie, or ""."""
        stem = module.replace(".", "/")
        for folder in folders:
            if link := self.files.link_above(join_path(folder, stem)):
                return link
        return ""

    def _own_targets(self, root: str, module: str, names: tuple[str, ...]) -> list[Target]:
        """Resolve `from module import names` in the project, where each name may be a module or a member."""
        targets = []
        for name in names or ("*",):
            submodule = module if name == "*" else join_dotted(module, name)
            # Most names are members, and this saves a result for each of them.
            may_be_module = submodule in self.names_and_parents
            if may_be_module and (files := self._module_files(root, submodule)) is not None:
                targets.append(Target(submodule, files))
            elif link := self._link_to(submodule, self._sorted_roots):
                targets.append(Target(submodule, stated=module, dead_end=link))
            elif files := self._module_files(root, module):
                targets.append(Target(module, files))
            elif submodule:
                targets.append(Target(submodule, stated=module))
        return list(dict.fromkeys(targets))

    @memoized
    def _module_files(self, root: str, module: str) -> tuple[str, ...] | None:
        """Return the files that an import may load: () for a namespace package, and None for no module."""
        paths = list(filter(self.is_module, self.index.get(module, ())))
        if not paths:
            return () if self.contains(module) else None
        by_root: dict[str, str] = {}
        for path in sorted(paths, key=lambda path: [not path.endswith(ending) for ending in _ENDINGS]):
            by_root.setdefault(self._package(folder_of(path))[0], path)
        # Of several projects with this module, the importer's own wins. Otherwise any may be the one.
        found = (by_root[root],) if root in by_root else tuple(sorted(by_root.values()))
        self.files.inputs.update(found)
        return found


def _external_targets(module: str, names: tuple[str, ...], kinds: int = 0) -> list[Target]:
    """Return the targets in a module outside the project, where each imported name may be a module too."""
    submodules = [module if name == "*" else f"{module}.{name}" for name in names or ("*",)]
    return [Target(submodule, kinds=kinds, stated=module) for submodule in submodules]


def _conventional_roots(files: TrackedFiles, sources: Sequence[str]) -> set[str]:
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
                declared = files.parse(marker, _declared_roots) or ()
                roots.update(resolve_path(folder, root) for root in declared)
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


@lru_cache(maxsize=256)  # one commit after another has the same text
def _declared_roots(pyproject: str) -> list[str]:
    """Return the folders in which the text of a pyproject.toml tells its build backend to find packages."""
    if not re.search(_MAY_DECLARE_ROOTS, pyproject):  # most declare none, and need not be parsed
        return []
    from adr_ledger.formats.documents import parse_document
    from adr_ledger.source.manifests.base import strings_in, table_at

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


def _implied_roots(files: TrackedFiles, sources: Sequence[str], hints: RootHints) -> set[str]:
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
                is_scope_package or _has_module_at(files, sources, f"{parent}/{stem}") for stem in submodules
            )
            if not is_meant or _is_in_package(files, parent):
                continue
            if not _starts_above(files, sources, parent, tops):
                files.inputs.add(globs.starting_with(package, sources)[0])
                roots.add(parent)
    return roots


def _has_module_at(files: TrackedFiles, sources: Sequence[str], stem: str) -> bool:
    """Return whether a path without an extension is that of a Python file, or of a folder with one."""
    return bool(files.first_existing([stem + ".py", *globs.starting_with(stem + "/", sources)[:1]]))


def _starts_above(files: TrackedFiles, sources: Sequence[str], folder: str, tops: set[str]) -> bool:
    """Return whether one of a check's top-level names is found above a folder, which then is no root."""
    for above in walk_up(folder_of(folder)):
        for root in (above, join_path(above, "src")):
            if any(_has_module_at(files, sources, join_path(root, top)) for top in sorted(tops) if top):
                return True
    return False


def _is_in_package(files: TrackedFiles, folder: str) -> bool:
    return bool(files.first_existing(f"{above}/__init__.py" for above in walk_up(folder) if above))
