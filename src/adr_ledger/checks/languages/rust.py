"""Rust: a module is named by its crate and its file's path below `src`; `crate` is that of the importers."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from adr_ledger.checks.languages.base import Edge, Modules
from adr_ledger.checks.languages.files import Files, folder_of, joined, upwards
from adr_ledger.checks.languages.names import Name
from adr_ledger.checks.languages.rust_crates import Crates, Path, underscored
from adr_ledger.checks.languages.standard import RUST
from adr_ledger.checks.languages.statements import GUESSED, STANDARD, Place

_MAX_ALIASES = 8  # through which one path is followed
_NO_CRATE = re.compile(r"[^a-z_].*|[iuf]\d+|[iu]size|bool|char|str|clippy|rustfmt|rustdoc|diagnostic|")


class RustModules(Modules):
    separator = "::"
    spelling = r"[\w-]+(?:::\w+)*|\."

    def __init__(self, files: Files, sources: Sequence[str], settings: None) -> None:
        super().__init__(files, sources, settings)
        self._crates = Crates(files, sources)

    def name_of(self, path: str) -> str:
        return "::".join(self._crates.module(path))

    def spellings(self, name: str, importers: Sequence[str]) -> list[str]:
        head, separator, rest = name.partition("::")
        if head == "crate":
            heads = sorted({self.names[path].partition("::")[0] for path in importers})
        else:
            # The project's crates go by their own names, and the others by what the code calls them.
            head, own = underscored(head), self._crates.own
            renamed = sorted(
                {pair for each in self._crates.packages.values() for pair in each.renamed.items()}
            )
            heads = [own.get(head, head)]
            heads += [own[package] for alias, package in renamed if alias == head and package in own]
            heads += [alias for alias, package in renamed if package == head and package not in own]
        return [crate + separator + rest for crate in dict.fromkeys(heads)]

    def is_own(self, name: str) -> bool:
        return name.partition("::")[0] in {"crate", "self", "super", *self._crates.own.values()}

    def is_inline(self, name: Name) -> bool:
        for spelling in name.spellings:  # an inline module or an item
            module, paths = self._holder(tuple(spelling.split("::")), None)
            inner = (item for path in paths for item in self._declared(path))
            if any(name.covers("::".join(filter(None, (module, *item)))) for item in inner):
                return True
        return False

    def _declared(self, path: str) -> set[Path]:
        return set((self.files.scan(path)[1] or [()])[0])

    def resolve(self, path: str) -> Iterator[Edge]:
        crates = self._crates
        folder, package, root = crates.folder(path), crates.package(path), crates.root(path)
        for above in takewhile(lambda above: above != folder, upwards(folder_of(path))):
            if above in crates.broken:
                self.files.refuse(joined(above, "Cargo.toml"), "does not parse")
        statements = self.files.scan(path)[0]
        if package.is_2015:
            statements = [
                (p, i, self._from_root(root, each, alias), alias) for p, i, each, alias in statements
            ]
        file = _File(self, crates.module(path), root, statements, self._declared(path))
        renamed = {alias: crates.own[name] for alias, name in package.renamed.items() if name in crates.own}
        for place, inline, written, alias in statements:
            whole, use = file.absolute(written, inline)
            if not whole:
                continue
            place, named = use if use and alias is None else (place, whole)  # reported where it is imported
            if whole[0] in renamed and whole[0] != root[0]:
                whole, named = ((renamed[whole[0]], *each[1:]) for each in (whole, named))
            stated = "::".join(takewhile(lambda part: not part[:1].isupper(), named))
            module, paths = self._holder(whole, folder)
            kinds = STANDARD * (whole[0] in RUST and not paths)
            if paths:
                stated = min(stated, module, key=len)
            elif alias is None and whole == written and file.has_glob(inline):
                kinds |= GUESSED
            yield Edge(path, place, kinds, "::".join(whole), paths, stated)

    def _from_root(self, root: Path, path: Path, alias: str | None) -> Path:
        """In the 2015 edition a `use`, or a path that starts with `::`, starts at the crate's root."""
        rest = path if path[0] else path[1:]
        is_own = (alias or not path[0]) and rest and self.holds("::".join((*root, rest[0])))
        return ("crate", *rest) if is_own else path

    def _holder(self, whole: Path, folder: str | None) -> tuple[str, tuple[str, ...]]:
        """The innermost of the project's modules that has a file and holds the path, with its files."""
        for count in range(len(whole), 0, -1):
            if paths := self.index.get(module := "::".join(whole[:count])) or self._crates.borrowed.get(
                whole[:count]
            ):
                paths = [path for path in paths if self._crates.folder(path) == folder] or paths
                paths = [path for path in paths if not path.endswith("main.rs")] or paths
                self.files.needs.update(paths)
                return module, tuple(paths)
        return "", ()


class _File:
    """The names that are in reach in one file."""

    def __init__(
        self, modules: RustModules, module: Path, crate: Path, statements: Any, declared: set[Path]
    ) -> None:
        self._modules, self._module, self._crate, self._declared = modules, module, crate, declared
        self._uses: dict[tuple[Path, str], list[tuple[Place, Path]]] = {}
        for place, inline, path, alias in statements:
            if alias:
                self._uses.setdefault((inline, alias), []).append((place, path))

    def has_glob(self, inline: Path) -> bool:
        """Whether a name that looks like a crate's may have come with a `*`."""
        return (inline, "*") in self._uses

    def absolute(self, path: Path, inline: Path, depth: int = 0) -> tuple[Path, tuple[Place, Path] | None]:
        """The path from its crate, or nothing if it is no module's; and the `use` that it goes on from."""
        head, rest, here = path[0], path[1:], (*self._module, *inline)
        if head == "crate":
            return (*self._crate, *rest), None
        if head == "self" and rest and (inline, rest[0]) in self._uses and depth < _MAX_ALIASES:
            return self.absolute(rest, inline, depth + 1)
        if head in ("self", "super"):
            ups = list(takewhile(("self", "super").__contains__, path))
            return (*here[: max(1, len(here) - ups.count("super"))], *path[len(ups) :]), None
        if not head:
            return rest, None
        if (*inline, head) in self._declared:
            return (*here, *path), None
        for place, used in self._uses.get((inline, head), ())[:1] if depth < _MAX_ALIASES else ():
            if used[0] != head and used[:2] != ("", head):
                start = self.absolute(used, inline, depth + 1)[0]
                return ((*start, *rest), (place, start)) if start else ((), None)
        for _, used in self._uses.get((inline, "*"), ()) if depth == 0 else ():
            start = self.absolute(used, inline, 1)[0]
            if start and self._modules.holds("::".join((*start, head))):
                return (*start, *path), None
            if used == ("super",) and inline:
                return self.absolute(path, inline[:-1])
        return () if _NO_CRATE.fullmatch(head) else path, None


MODULES = RustModules
