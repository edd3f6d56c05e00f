"""The crates and modules of Rust, and what its paths resolve to."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any, NamedTuple

from adr_ledger.model.globs import is_under, nfc
from adr_ledger.source.languages.base import Edge, Modules, Target, TrackedFiles, memoized, standard_kind
from adr_ledger.source.languages.stdlib import RUST
from adr_ledger.source.manifests.base import strings_in, table_at
from adr_ledger.source.names import (
    DECLARED_THERE,
    GUESSED,
    PASSED_ON,
    ImportPlace,
    ModulePattern,
    RustPath,
    RustStatement,
)
from adr_ledger.source.paths import folder_of, join_path, nearest, path_below, resolve_path, walk_up
from adr_ledger.source.probes import text_probe

_MAX_RELOCATION_DEPTH = 32  # files that `#[path]` puts below one another
_TEST_FOLDERS = ("tests", "examples", "benches")  # like `bin`, each file or folder in these is a crate
_CARGO_DEPENDENCY_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")
_HAS_PATH_ATTRIBUTE = text_probe(r"#\[[^\]]*\bpath\s*=", multiline=True)

_MAX_ALIAS_DEPTH = 8  # the `use` statements through which one path is followed
# Types, primitives and the namespaces of attributes also start paths.
_NOT_A_CRATE = re.compile(r"[^a-z_].*|[iuf]\d+|[iu]size|bool|char|str|clippy|rustfmt|rustdoc|diagnostic|")


class _RustDeclarations(NamedTuple):
    """What a Rust file declares, by paths from the file's own module."""

    items: tuple[RustPath, ...] = ()
    file_modules: tuple[tuple[RustPath, tuple[str, ...]], ...] = ()  # each `mod x;`, with its `#[path]`s
    included: tuple[tuple[ImportPlace, str], ...] = ()  # each `include!`, with the path that it writes
    passed_on: tuple[str, ...] = ()  # the names that it re-exports and does not use
    words: tuple[str, ...] = ()  # those of its code, if it re-exports a glob

    @classmethod
    def of(cls, files: TrackedFiles, path: str) -> "_RustDeclarations":
        return cls(*files.declarations(path) or ())


class _CargoPackage(NamedTuple):
    """What a Cargo.toml says about the names in its package's code."""

    crate: str
    root_file: str = "src/lib.rs"
    renamed: dict[str, str] = {}  # the package behind each name that it gives a dependency
    is_2015: bool = False  # in that edition, `use` paths start at the crate's root


class _RustUse(NamedTuple):
    place: ImportPlace
    path: RustPath


class RustModules(Modules):
    """In Rust, a module is named by its crate and its path below `src`. `crate` means the importers'."""

    separator = "::"
    member_separator = "::"
    name_regex = r"[\w-]+(?:::\w+)*|\."

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files, sources, roots)
        self.crates = _Crates(files, sources)

    def would_now_read(self, edited: Collection[str]) -> bool:
        sources = tuple(path for path in edited if path in self.names)
        return bool(self.files.scanner.answers(sources, _HAS_PATH_ATTRIBUTE))

    def name_of(self, path: str) -> str:
        return "::".join(self.crates.module_of(path))

    def expand_name(self, name: str, importers: Sequence[str]) -> list[str]:
        first, separator, rest = name.partition("::")
        if first == "crate":
            crates = sorted({self.names[path].partition("::")[0] for path in importers})
        else:
            # The project's crates go by their own names, and the others by what the code calls them.
            first, own = _crate_identifier(first), self.crates.own
            packages = self.crates.packages.values()
            renamed = sorted({pair for package in packages for pair in package.renamed.items()})
            crates = [own.get(first, first)]
            crates += [own[package] for alias, package in renamed if alias == first and package in own]
            crates += [alias for alias, package in renamed if package == first and package not in own]
        return [crate + separator + rest for crate in dict.fromkeys(crates)]

    def is_own(self, name: str) -> bool:
        return name.partition("::")[0] in {"crate", "self", "super", *self.crates.own.values()}

    def is_inline(self, pattern: ModulePattern) -> bool:
        for name in pattern.expansions:
            module, paths = self._enclosing_module(tuple(name.split("::")), None)
            for path in paths:
                for item in _RustDeclarations.of(self.files, path).items:
                    if pattern.covers("::".join(filter(None, (module, *item)))):
                        return True
        return False

    def locate(self, path: str, written: str) -> Target:
        if written == "crate":
            return Target("::".join(self.crates.crate_root(path)))
        package = self.crates.package_of(path).renamed.get(written, written)
        return Target(self.crates.own.get(package, written))

    def resolve(self, path: str) -> Iterator[Edge]:
        crates = self.crates
        folder, package, root = crates.package_folder(path), crates.package_of(path), crates.crate_root(path)
        for above in takewhile(lambda above: above != folder, walk_up(folder_of(path))):
            if above in crates.broken:
                self.files.mark_unreadable(join_path(above, "Cargo.toml"), "does not parse")
        statements, scope = self._statements(path), self._scope(path)
        declarations = _RustDeclarations.of(self.files, path)
        renamed = {alias: crates.own[name] for alias, name in package.renamed.items() if name in crates.own}
        for place, inline, written, alias in statements:
            full, use = scope.resolve(written, inline)
            if not full:
                continue
            named = full
            if use and alias is None:
                place, named = use  # a path in code is reported where its start is imported
            origin = self._through_reexports(full, crates.module_of(path), folder)
            if origin != full:
                named = origin[: len(origin) - len(full) + len(named)] or origin
                full = origin
            if full[0] in renamed and full[0] != root[0]:
                named = (renamed[full[0]], *named[1:])
                full = (renamed[full[0]], *full[1:])
            stated = "::".join(takewhile(lambda part: not part[:1].isupper(), named))
            module, paths = self._enclosing_module(full, folder)
            kinds = standard_kind(full[0] in RUST and not paths)
            if paths:
                stated = min(stated, module, key=len)
            elif alias is None and full == written and scope.has_glob(inline):
                kinds |= GUESSED  # what looks like a crate's name may have come with the glob
            if alias in declarations.passed_on or (alias == "*" and self._only_passes_on(path, full)):
                kinds |= PASSED_ON
            if self._is_declared_above(full, module, paths, path):
                kinds |= DECLARED_THERE
            link = self._link_to(full, module, paths)
            yield Edge(path, place, kinds, "::".join(full), paths, stated, dead_end=link)
        for place, relative in declarations.included:
            file = resolve_path(folder_of(path), relative)
            if file in self.names and self.files.exists(file):
                yield Edge(path, place, 0, self.names[file], (file,))

    def member_owners(self, path: str, imports: Sequence[Edge]) -> list[tuple[str, int]]:
        opened = [(module, 0) for module in self._opened_by_globs(path)]
        return opened + [(edge.imported, edge.kinds) for edge in imports]

    def owners_of_use(self, path: str, written: str, owners: Iterable[str]) -> Iterable[str]:
        if not written:  # the name is bare, so it came with a glob
            return self._opened_by_globs(path)
        return ["::".join(self._scope(path).resolve(tuple(written.split("::")), ())[0])]

    def _opened_by_globs(self, path: str) -> list[str]:
        scope = self._scope(path)
        globs = [(written, inline) for _, inline, written, alias in self._statements(path) if alias == "*"]
        return ["::".join(scope.resolve(*glob)[0]) for glob in globs]

    def _statements(self, path: str) -> Sequence[RustStatement]:
        statements: Sequence[RustStatement] = self.files.statements(path)
        if self.crates.package_of(path).is_2015:
            root = self.crates.crate_root(path)
            return [self._upgrade_from_2015(statement, root) for statement in statements]
        return statements

    @memoized
    def _scope(self, path: str) -> "_RustScope":
        return _RustScope(self, path, self._statements(path))

    def _through_reexports(self, full: RustPath, importer: RustPath, folder: str | None) -> RustPath:
        """Return where a path leads if a module above the importer only passes its item on.

        Any other module's re-export is its public face, and using it is a dependency on that module.
        """
        for _ in range(_MAX_ALIAS_DEPTH):
            module, paths = self._enclosing_module(full, folder)
            length = module.count("::") + 1
            if not paths or not length < min(len(full), len(importer)) or importer[:length] != full[:length]:
                break
            origins = (self._origin(path, full[length], folder) for path in paths)
            origin = next(filter(None, origins), None)
            if origin is None or origin == full[: length + 1]:
                break
            full = (*origin, *full[length + 1 :])
        return full

    @memoized
    def _origin(self, path: str, name: str, folder: str | None) -> RustPath:
        """Return the path from which a file's module has a name, or () if it has no such name."""
        scope = self._scope(path)
        if used := scope.used_as(name):
            return used[0]
        if scope.declares(name):
            return (*self.crates.module_of(path), name)
        start = self._globs_by_name(path, folder).get(name)
        return (*start, name) if start else ()

    @memoized
    def _globs_by_name(self, path: str, folder: str | None) -> dict[str, RustPath]:
        """Return, for each name that a file's globs bring, the module of the first that brings it."""
        found: dict[str, RustPath] = {}
        seen = {path}
        for start in self._scope(path).used_as("*"):
            for name in self._names_behind(start, folder, seen):
                found.setdefault(name, start)
        return found

    def _names_behind(self, start: RustPath, folder: str | None, seen: set[str]) -> Iterator[str]:
        """Yield the names that a glob brings from the files not yet `seen`, and add those files to it."""
        opened = [start]
        for each in opened:  # the list grows as it is read
            module, paths = self._enclosing_module(each, folder)
            for path in paths if module == "::".join(each) else ():
                if path not in seen:
                    seen.add(path)
                    yield from self._scope(path).names
                    opened += self._scope(path).used_as("*")

    def _only_passes_on(self, path: str, opened: RustPath) -> bool:
        """Return whether a file that re-exports globs uses none of the names that one of them brings."""
        folder, scope = self.crates.package_folder(path), self._scope(path)
        if not scope.words or self._enclosing_module(opened, folder)[0] != "::".join(opened):
            return False
        brought = self._names_behind(opened, folder, {path})
        return not any(name in scope.words and name not in scope.names for name in brought)

    def _is_declared_above(self, full: RustPath, module: str, paths: tuple[str, ...], importer: str) -> bool:
        """Return whether a path is of an item that a module above the importer declares itself."""
        item = full[module.count("::") + 1 :][:1]
        if not item or not self.names[importer].startswith(module + "::"):
            return False
        return all(
            self._scope(path).declares(item[0]) and not self._scope(path).used_as(item[0]) for path in paths
        )

    def _link_to(self, full: RustPath, module: str, paths: tuple[str, ...]) -> str:
        """Return the link or submodule that holds the child of `module` into which a path goes on, or ""."""
        child = full[module.count("::") + 1 :][:1]
        if not paths or not child:
            return ""
        owns_folder = paths[0].rpartition("/")[2] in ("mod.rs", "lib.rs", "main.rs")
        folder = folder_of(paths[0]) if owns_folder else paths[0].removesuffix(".rs")
        return self.files.link_above(join_path(folder, child[0]))

    def _upgrade_from_2015(self, statement: RustStatement, root: RustPath) -> RustStatement:
        """Add the `crate::` that the 2015 edition leaves off a `use`, or a path that starts with `::`."""
        place, inline, path, alias = statement
        is_global = path[0] == ""
        rest = path[1:] if is_global else path
        if (alias or is_global) and rest and self.contains("::".join((*root, rest[0]))):
            return place, inline, ("crate", *rest), alias
        return statement

    def _enclosing_module(self, full: RustPath, folder: str | None) -> tuple[str, tuple[str, ...]]:
        """Return the innermost of the project's modules that has a file and holds a path, and its files.

        Files of the package in `folder` win over others, and a library wins over a binary.
        """
        for length in range(len(full), 0, -1):
            module = "::".join(full[:length])
            paths = self.index.get(module) or self.crates.other_names.get(full[:length])
            if paths:
                paths = [path for path in paths if self.crates.package_folder(path) == folder] or paths
                paths = [path for path in paths if not path.endswith("main.rs")] or paths
                self.files.inputs.update(paths)
                return module, tuple(paths)
        return "", ()


class _RustScope:
    """The names that are in scope in one file."""

    def __init__(self, modules: RustModules, file: str, statements: Sequence[RustStatement]) -> None:
        self._modules = modules
        self._module = modules.crates.module_of(file)
        self._crate_root = modules.crates.crate_root(file)
        declarations = _RustDeclarations.of(modules.files, file)
        self._items = set(declarations.items)
        self.words = set(declarations.words)
        self._uses: dict[tuple[RustPath, str], list[_RustUse]] = {}  # by inline module and given name
        for place, inline, path, alias in statements:
            if alias:
                self._uses.setdefault((inline, alias), []).append(_RustUse(place, path))

    @cached_property
    def names(self) -> set[str]:
        """What the file's own module declares, or imports by name."""
        candidates = {*(item[0] for item in self._items), *(alias for _, alias in self._uses)} - {"*"}
        return {name for name in candidates if self.declares(name) or self.used_as(name)}

    def has_glob(self, inline: RustPath) -> bool:
        return (inline, "*") in self._uses

    def declares(self, name: str) -> bool:
        return (name,) in self._items or (name, "") in self._items

    def used_as(self, alias: str) -> list[RustPath]:
        """Return what the file's own module imports under a name, or with "*" by globs."""
        return list(
            filter(None, (self.resolve(use.path, (), 1)[0] for use in self._uses.get(((), alias), ())))
        )

    def resolve(self, path: RustPath, inline: RustPath, depth: int = 0) -> tuple[RustPath, _RustUse | None]:
        """Return a path as it is from its crate, or () if it is no module's, and the `use` it starts from."""
        first, rest = path[0], path[1:]
        here = (*self._module, *inline)
        can_follow = depth < _MAX_ALIAS_DEPTH
        if first == "crate":
            return (*self._crate_root, *rest), None
        if first == "self" and rest and (inline, rest[0]) in self._uses and can_follow:
            return self.resolve(rest, inline, depth + 1)
        if first in ("self", "super"):
            steps = list(takewhile(lambda part: part in ("self", "super"), path))
            ancestor = here[: max(1, len(here) - steps.count("super"))]
            return (*ancestor, *path[len(steps) :]), None
        if not first:
            return rest, None
        if (*inline, first) in self._items:
            return (*here, *path), None
        if (inline, first) in self._uses and can_follow:
            use = self._uses[inline, first][0]
            if use.path[0] != first and use.path[:2] != ("", first):
                start, _ = self.resolve(use.path, inline, depth + 1)
                if not start:
                    return (), None
                return (*start, *rest), _RustUse(use.place, start)
        if depth == 0:
            for glob in self._uses.get((inline, "*"), ()):
                start, _ = self.resolve(glob.path, inline, 1)
                if start and self._modules.contains("::".join((*start, first))):
                    return (*start, *path), None
                if glob.path == ("super",) and inline:
                    return self.resolve(path, inline[:-1])
        if _NOT_A_CRATE.fullmatch(first):
            return (), None
        return path, None


class _Crates:
    """The project's Cargo packages, and the module of each file in them."""

    def __init__(self, files: TrackedFiles, sources: Sequence[str]) -> None:
        self._files = files
        paths = files.find_named("Cargo.toml")
        manifests = {folder_of(path): files.parse_table(path, "toml") for path in paths}
        self.broken = {folder for folder, data in manifests.items() if data is None}
        self.packages: dict[str, _CargoPackage] = {}  # by folder
        self.own: dict[str, str] = {}  # the crate of each package, by the package's name
        for folder, data in manifests.items():
            name = table_at(data, "package").get("name")
            if data and isinstance(name, str):
                tables = (table_at(manifests.get(up), "workspace", "dependencies") for up in walk_up(folder))
                self.packages[folder] = _read_package(name, data, next(filter(None, tables), {}))
                self.own[_crate_identifier(name)] = self.packages[folder].crate
        # For each file that `#[path]` places: the file that declares it, and its path below that module.
        self._relocated: dict[str, tuple[str, RustPath]] = {}
        self.other_names: dict[RustPath, list[str]] = {}  # further modules that such files answer to
        self._follow_path_attributes(tuple(sources))

    def package_folder(self, path: str) -> str | None:
        return nearest(folder_of(path), self.packages)

    def package_of(self, path: str) -> _CargoPackage:
        folder = self.package_folder(path)
        return _CargoPackage("crate") if folder is None else self.packages[folder]

    def module_of(self, path: str) -> RustPath:
        if path not in self._relocated:
            return self._module_by_location(path)
        declarer, inner = self._relocated[path]
        return (*self.module_of(declarer), *inner)

    def crate_root(self, path: str) -> RustPath:
        """Return the module that `crate::` means in a file."""
        module = self.module_of(path)
        if path in self._relocated:
            return module[:1]
        parts = path_below(self.package_folder(path) or "", path).split("/")
        if parts[:2] == ["src", "bin"]:
            return module[: min(len(parts) - 1, 3)]
        if parts[0] in (*_TEST_FOLDERS, "build.rs"):
            return module[:2]
        return module[:1]

    def _module_by_location(self, path: str) -> RustPath:
        package, folder = self.package_of(path), self.package_folder(path)
        if folder is None:
            inner = "src/" + f"/{path}".rpartition("/src/")[2].lstrip("/")
        else:
            inner = path_below(folder, path)
        if inner in (package.root_file, "src/main.rs"):
            return (package.crate,)
        if is_under(inner, folder_of(package.root_file)):
            inner = path_below(folder_of(package.root_file), inner)
        parts = nfc(inner).removesuffix(".rs").split("/")
        if parts[-1] == "mod" or (parts[-1] == "main" and parts[0] in ("bin", *_TEST_FOLDERS)):
            parts.pop()
        return (package.crate, *parts)

    def _follow_path_attributes(self, sources: tuple[str, ...]) -> None:
        """Find the files that `#[path]` makes other modules than their locations say, and their children."""
        pending = list(self._files.scanner.answers(sources, _HAS_PATH_ATTRIBUTE))
        self._files.load(pending)
        named_by_attribute: set[str] = set()
        declared = []
        for path in pending:
            for inner, target, has_attribute in self._relocated_children(path, path in named_by_attribute):
                declared.append((path, inner, target))
                if self._can_relocate(target, path):
                    self._relocated[target] = path, inner
                    pending.append(target)
                    if has_attribute:
                        named_by_attribute.add(target)
        for path, inner, target in declared:
            modules = {(*self.module_of(path), *inner), self._module_by_location(target)}
            for module in modules - {self.module_of(target)}:
                self.other_names.setdefault(module, []).append(target)

    def _can_relocate(self, target: str, declarer: str) -> bool:
        # A test or a build script that borrows a file does not take it from its crate.
        is_same_package = self.package_folder(declarer) == self.package_folder(target)
        if len(self.crate_root(declarer)) != 1 or not is_same_package:
            return False
        if len(self.module_of(target)) == 1 or target in self._relocated:
            return False
        above = [declarer]
        while above[-1] in self._relocated:
            above.append(self._relocated[above[-1]][0])
        return target not in above and len(above) < _MAX_RELOCATION_DEPTH

    def _relocated_children(self, path: str, is_named: bool) -> Iterator[tuple[RustPath, str, bool]]:
        """Yield each child that is not where its name says: its path, its file, and whether it has `#[path]`.

        A file that `#[path]` names (`is_named`) has its children beside it, as `mod.rs` has.
        """
        owns_folder = is_named or path.endswith("/mod.rs") or self.module_of(path) == self.crate_root(path)
        children_folder = folder_of(path) if owns_folder else path.removesuffix(".rs")
        for inner, attributes in _RustDeclarations.of(self._files, path).file_modules:
            start = join_path(children_folder, "/".join(inner[:-1])) if inner[1:] else folder_of(path)
            targets = [
                resolve_path(folder_of(path), name[1:]) if name[0] == "/" else resolve_path(start, name)
                for name in attributes
                if name.endswith(".rs")
            ]
            if path in self._relocated and not attributes:
                stem = join_path(children_folder, "/".join(inner))
                targets = [stem + ".rs", stem + "/mod.rs"]
            for target in filter(self._files.exists, dict.fromkeys(targets)):
                yield inner, target, bool(attributes)


def _read_package(name: str, manifest: dict[str, Any], inherited: dict[str, Any]) -> _CargoPackage:
    """Return the package of a Cargo.toml. `inherited` is its workspace's table of dependencies."""
    renamed = {}
    for owner in (manifest, *table_at(manifest, "target").values()):
        for table in _CARGO_DEPENDENCY_TABLES:
            for key in table_at(owner, table):
                details = table_at(owner, table, key)
                if details.get("workspace"):
                    details = table_at(inherited, key)
                for package in strings_in(details.get("package")):
                    renamed[_crate_identifier(key)] = _crate_identifier(package)
    crate_names = strings_in(table_at(manifest, "lib").get("name")) or [name]
    is_2015 = table_at(manifest, "package").get("edition", "2015") == "2015"
    return _CargoPackage(_crate_identifier(crate_names[0]), _root_file(manifest), renamed, is_2015)


def _root_file(manifest: dict[str, Any]) -> str:
    """Return the root file of a package's library, or of a first binary that lives outside `src`."""
    if paths := strings_in(table_at(manifest, "lib").get("path")):
        return resolve_path("", paths[0])
    binaries = manifest.get("bin")
    if "lib" not in manifest and binaries and isinstance(binaries, list):
        for path in strings_in(table_at(binaries[0]).get("path")):
            if path.endswith("main.rs") and not resolve_path("", path).startswith(("src/", "bin/")):
                return resolve_path("", path)
    return "src/lib.rs"


def _crate_identifier(name: str) -> str:
    """Return a package's name as code writes it."""
    return name.replace("-", "_")
