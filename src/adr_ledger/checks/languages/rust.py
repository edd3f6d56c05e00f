"""Rust: a module is named by its crate and its file's path below `src`; `crate` is that of the importers."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

from adr_ledger.checks.languages.base import Edge, Modules
from adr_ledger.checks.languages.files import Files, below, folder_of, joined, upwards
from adr_ledger.checks.languages.names import Name
from adr_ledger.checks.languages.standard import RUST
from adr_ledger.checks.languages.statements import GUESSED, STANDARD, Place
from adr_ledger.formats.documents import parse_document
from adr_ledger.model.globs import is_under, nfc

Path = tuple[str, ...]

_MAX_ALIASES = 8  # through which one path is followed
_NO_CRATE = re.compile(r"[^a-z_].*|[iuf]\d+|[iu]size|bool|char|str|clippy|rustfmt|rustdoc|diagnostic|")
_OWN_CRATES = ("bin", "tests", "examples", "benches")  # each file or folder in these is a crate


class RustModules(Modules):
    separator = "::"
    spelling = r"[\w-]+(?:::\w+)*|\."

    def __init__(self, files: Files, sources: Sequence[str], settings: None) -> None:
        super().__init__(files, sources, settings)
        self._packages: dict[str, tuple[str, str]] = {}  # by folder: the crate's name and its root file
        self._broken: set[str] = set()
        for path in files.called("Cargo.toml"):
            data = files.parsed(path, partial(parse_document, format_name="toml"))
            if data is None:
                self._broken.add(folder_of(path))
            elif name := _text(data, "lib", "name") or _text(data, "package", "name"):
                root = posixpath.normpath(_text(data, "lib", "path") or "src/lib.rs")
                self._packages[folder_of(path)] = name.replace("-", "_"), root
        self._crates = {name for name, _ in self._packages.values()}

    def name_of(self, path: str) -> str:
        return "::".join(self._module(path))

    def _folder(self, path: str) -> str | None:
        return next((above for above in upwards(folder_of(path)) if above in self._packages), None)

    def _module(self, path: str) -> Path:
        if (folder := self._folder(path)) is None:
            crate, root, inner = "crate", "src/lib.rs", "src/" + f"/{path}".rpartition("/src/")[2].lstrip("/")
        else:
            (crate, root), inner = self._packages[folder], below(folder, path)
        if inner == root or inner == "src/main.rs":
            return (crate,)
        start = folder_of(root) if is_under(inner, folder_of(root)) else ""
        parts = nfc(below(start, inner)).removesuffix(".rs").split("/")
        is_front = parts[-1] == "mod" or (parts[-1] == "main" and parts[0] in _OWN_CRATES)
        return (crate, *(parts[:-1] if is_front else parts))

    def _crate_root(self, path: str) -> Path:
        """What `crate::` means in the file."""
        module, parts = self._module(path), below(self._folder(path) or "", path).split("/")
        if parts[:2] == ["src", "bin"]:
            return module[: len(parts) - 1 if len(parts) < 4 else 3]
        return module[:2] if parts[0] in _OWN_CRATES[1:] else module[:1]

    def spellings(self, name: str, importers: Sequence[str]) -> list[str]:
        head, separator, rest = name.partition("::")
        if head != "crate":
            return [head.replace("-", "_") + separator + rest]
        crates = sorted({self.names[path].partition("::")[0] for path in importers})
        return [crate + separator + rest for crate in crates]

    def is_own(self, name: str) -> bool:
        return name.partition("::")[0] in {"crate", "self", "super", *self._crates}

    def exists(self, name: Name) -> bool:
        if super().exists(name):
            return True
        for spelling in name.spellings:  # an inline module or an item
            module, paths = self._holder(tuple(spelling.split("::")), None)
            inner = (item for path in paths for item in self.files.scan(path)[1] or ())
            if any(name.covers("::".join(filter(None, (module, *item)))) for item in inner):
                return True
        return False

    def resolve(self, path: str) -> Iterator[Edge]:
        folder = self._folder(path)
        for above in takewhile(lambda above: above != folder, upwards(folder_of(path))):
            if above in self._broken:
                self.files.refuse(joined(above, "Cargo.toml"), "does not parse")
        statements, declared, _ = self.files.scan(path)
        file = _File(self, self._module(path), self._crate_root(path), statements, set(declared or ()))
        for place, inline, written, alias in statements:
            whole, use = file.absolute(written, inline)
            if not whole:
                continue
            place, named = use if use and alias is None else (place, whole)  # reported where it is imported
            stated = "::".join(takewhile(lambda part: not part[:1].isupper(), named))
            module, paths = self._holder(whole, folder)
            kinds = STANDARD * (whole[0] in RUST and not paths)
            if paths:
                stated = min(stated, module, key=len)
            elif alias is None and whole == written and file.has_glob(inline):
                kinds |= GUESSED
            yield Edge(path, place, kinds, "::".join(whole), paths, stated)

    def _holder(self, whole: Path, folder: str | None) -> tuple[str, tuple[str, ...]]:
        """The innermost of the project's modules that has a file and holds the path, with its files."""
        for count in range(len(whole), 0, -1):
            if paths := self.index.get(module := "::".join(whole[:count])):
                paths = [path for path in paths if self._folder(path) == folder] or paths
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


def _text(data: dict[str, Any], section: str, key: str) -> str | None:
    value = table.get(key) if isinstance(table := data.get(section), dict) else None
    return value if isinstance(value, str) else None


MODULES = RustModules
