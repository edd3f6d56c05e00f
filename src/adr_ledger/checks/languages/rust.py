"""Rust: a module is named by its crate and its file's path below `src`; `crate` is that of the importers."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from adr_ledger.checks.languages.base import Edge, Modules, standard_kind
from adr_ledger.checks.languages.files import TrackedFiles, folder_of, join_path, walk_up
from adr_ledger.checks.languages.names import ModulePattern
from adr_ledger.checks.languages.rust_crates import Crates, RustDeclarations, crate_identifier
from adr_ledger.checks.languages.standard import RUST
from adr_ledger.checks.languages.statements import GUESSED, ImportPlace, RustPath, RustStatement

_MAX_ALIAS_DEPTH = 8  # the `use` statements through which one path is followed
# Types, primitives and the namespaces of attributes also start paths.
_NOT_A_CRATE = re.compile(r"[^a-z_].*|[iuf]\d+|[iu]size|bool|char|str|clippy|rustfmt|rustdoc|diagnostic|")


class RustModules(Modules):
    separator = "::"
    name_regex = r"[\w-]+(?:::\w+)*|\."

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files, sources, roots)
        self.crates = Crates(files, sources)

    def name_of(self, path: str) -> str:
        return "::".join(self.crates.module_of(path))

    def expand_name(self, name: str, importers: Sequence[str]) -> list[str]:
        first, separator, rest = name.partition("::")
        if first == "crate":
            crates = sorted({self.names[path].partition("::")[0] for path in importers})
        else:
            # The project's crates go by their own names, and the others by what the code calls them.
            first, own = crate_identifier(first), self.crates.own
            renamed = sorted(
                {pair for each in self.crates.packages.values() for pair in each.renamed.items()}
            )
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
                for item in RustDeclarations.of(self.files, path).items:
                    if pattern.covers("::".join(filter(None, (module, *item)))):
                        return True
        return False

    def resolve(self, path: str) -> Iterator[Edge]:
        crates = self.crates
        folder, package, root = crates.package_folder(path), crates.package_of(path), crates.crate_root(path)
        for above in takewhile(lambda above: above != folder, walk_up(folder_of(path))):
            if above in crates.broken:
                self.files.mark_unreadable(join_path(above, "Cargo.toml"), "does not parse")
        statements: Sequence[RustStatement] = self.files.statements(path)
        if package.is_2015:
            statements = [self._upgrade_from_2015(statement, root) for statement in statements]
        scope = _RustScope(self, path, statements)
        renamed = {alias: crates.own[name] for alias, name in package.renamed.items() if name in crates.own}
        for place, inline, written, alias in statements:
            full, use = scope.resolve(written, inline)
            if not full:
                continue
            named = full
            if use and alias is None:
                place, named = use  # a path in code is reported where its start is imported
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
            yield Edge(path, place, kinds, "::".join(full), paths, stated)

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


class _RustUse(NamedTuple):
    place: ImportPlace
    path: RustPath


class _RustScope:
    """The names that are in scope in one file."""

    def __init__(self, modules: RustModules, file: str, statements: Sequence[RustStatement]) -> None:
        self._modules = modules
        self._module = modules.crates.module_of(file)
        self._crate_root = modules.crates.crate_root(file)
        self._items = set(RustDeclarations.of(modules.files, file).items)
        self._uses: dict[tuple[RustPath, str], list[_RustUse]] = {}  # by inline module and given name
        for place, inline, path, alias in statements:
            if alias:
                self._uses.setdefault((inline, alias), []).append(_RustUse(place, path))

    def has_glob(self, inline: RustPath) -> bool:
        return (inline, "*") in self._uses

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
