"""Which crate and module each Rust file is, from Cargo.toml and from `#[path]`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from adr_ledger.checks.languages.files import Files, below, folder_of, joined, located, table, texts, upwards
from adr_ledger.checks.probes import probe
from adr_ledger.formats.documents import parse_document
from adr_ledger.model.globs import is_under, nfc

Path = tuple[str, ...]

MAX_MOVES = 32  # files that `#[path]` puts below one another

_OWN_CRATES = ("bin", "tests", "examples", "benches")  # each file or folder in these is a crate
_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")
_MAY_MOVE = probe("text", r"m#\[[^\]]*\bpath\s*=")


class Package(NamedTuple):
    name: str  # of its crate
    root: str = "src/lib.rs"
    renamed: dict[str, str] = {}  # the package behind each name that it gives a dependency
    is_2015: bool = False  # its `use` paths start at the crate's root


class Crates:
    def __init__(self, files: Files, sources: Sequence[str]) -> None:
        self._files = files
        toml = partial(parse_document, format_name="toml")
        manifests = {folder_of(path): files.parsed(path, toml) for path in files.called("Cargo.toml")}
        self.broken = {folder for folder, data in manifests.items() if data is None}
        self.packages: dict[str, Package] = {}  # by folder
        self.own: dict[str, str] = {}  # each package's crate
        for folder, data in manifests.items():
            if isinstance(name := table(data, "package").get("name"), str):
                inherited = (table(manifests.get(up), "workspace", "dependencies") for up in upwards(folder))
                self.packages[folder] = _package(name, table(data), next(filter(None, inherited), {}))
                self.own[underscored(name)] = self.packages[folder].name
        self._moved: dict[str, tuple[str, Path]] = {}  # the file that declares each, and its path below that
        self.borrowed: dict[Path, list[str]] = {}  # the files of modules that are named for another place
        self._follow_paths(tuple(sources))

    def folder(self, path: str) -> str | None:
        return next((above for above in upwards(folder_of(path)) if above in self.packages), None)

    def package(self, path: str) -> Package:
        return Package("crate") if (folder := self.folder(path)) is None else self.packages[folder]

    def module(self, path: str) -> Path:
        if path not in self._moved:
            return self._by_place(path)
        declarer, inner = self._moved[path]
        return (*self.module(declarer), *inner)

    def root(self, path: str) -> Path:
        """What `crate::` means in the file."""
        module, parts = self.module(path), below(self.folder(path) or "", path).split("/")
        if path in self._moved:
            return module[:1]
        if parts[:2] == ["src", "bin"]:
            return module[: len(parts) - 1 if len(parts) < 4 else 3]
        return module[:2] if parts[0] in (*_OWN_CRATES[1:], "build.rs") else module[:1]

    def _by_place(self, path: str) -> Path:
        (crate, root, *_), folder = self.package(path), self.folder(path)
        inner = (
            "src/" + f"/{path}".rpartition("/src/")[2].lstrip("/") if folder is None else below(folder, path)
        )
        if inner == root or inner == "src/main.rs":
            return (crate,)
        start = folder_of(root) if is_under(inner, folder_of(root)) else ""
        parts = nfc(below(start, inner)).removesuffix(".rs").split("/")
        is_front = parts[-1] == "mod" or (parts[-1] == "main" and parts[0] in _OWN_CRATES)
        return (crate, *(parts[:-1] if is_front else parts))

    def _follow_paths(self, sources: tuple[str, ...]) -> None:
        pending = list(self._files.scanner.answers(sources, _MAY_MOVE))
        self._files.load(pending)
        fronts, declared = set[str](), []  # the files that `#[path]` names have their children beside them
        for path in pending:
            for inner, target, is_named in self._children(path, is_front=path in fronts):
                declared.append((path, inner, target))
                # A test or a build script that borrows a file does not take it from its crate.
                is_ours = len(self.root(path)) == 1 and self.folder(path) == self.folder(target)
                if is_ours and len(self.module(target)) > 1 and self._can_move(target, path):
                    self._moved[target] = path, inner
                    fronts.update([target] * is_named)
                    pending.append(target)
        for path, inner, target in declared:
            for module in {(*self.module(path), *inner), self._by_place(target)} - {self.module(target)}:
                self.borrowed.setdefault(module, []).append(target)

    def _can_move(self, target: str, declarer: str) -> bool:
        above = [declarer]
        while above[-1] in self._moved:
            above.append(self._moved[above[-1]][0])
        return target not in self._moved and target not in above and len(above) < MAX_MOVES

    def _children(self, path: str, *, is_front: bool) -> Iterator[tuple[Path, str, bool]]:
        """The modules of a file that are not where their names say, and whether `#[path]` names each."""
        is_front = is_front or path.endswith("/mod.rs") or self.module(path) == self.root(path)
        home = folder_of(path) if is_front else path.removesuffix(".rs")
        for inner, named in (self._files.scan(path)[1] or ((), ()))[1]:
            start = joined(home, "/".join(inner[:-1])) if inner[1:] else folder_of(path)
            usual = joined(home, "/".join(inner))
            targets = {located(start, name): True for name in named if name.endswith(".rs")}
            if path in self._moved and not named:
                targets = {usual + ".rs": False, usual + "/mod.rs": False}
            yield from ((inner, target, targets[target]) for target in filter(self._files.has, targets))


def _package(name: str, data: dict[str, Any], inherited: dict[str, Any]) -> Package:
    renamed = {}
    for listed in (table(owner, key) for owner in (data, *table(data, "target").values()) for key in _TABLES):
        for key in listed:
            for package in texts(
                table(inherited if table(listed, key).get("workspace") else listed, key).get("package")
            ):
                renamed[underscored(key)] = underscored(package)
    binaries = data["bin"] if isinstance(data.get("bin"), list) and "lib" not in data else []
    mains = [
        path for each in binaries[:1] for path in texts(table(each).get("path")) if path.endswith("main.rs")
    ]
    outside = [path for path in mains if not located("", path).startswith(("src/", "bin/"))]
    return Package(
        underscored([*texts(table(data, "lib").get("name")), name][0]),
        located("", [*texts(table(data, "lib").get("path")), *outside, "src/lib.rs"][0]),
        renamed,
        is_2015=table(data, "package").get("edition", "2015") == "2015",
    )


def underscored(name: str) -> str:
    return name.replace("-", "_")
