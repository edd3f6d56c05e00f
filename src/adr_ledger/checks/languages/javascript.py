"""JavaScript and TypeScript: a module's name is its path without the extension, or a package's name."""

import re
from collections.abc import Iterator, Sequence

from adr_ledger.checks.languages.base import Edge, Modules, remembered
from adr_ledger.checks.languages.files import Files, folder_of, joined, located, table, texts, upwards
from adr_ledger.checks.languages.javascript_settings import Aliases, Packages, aliases_of, mapped
from adr_ledger.checks.languages.names import TOP, Name
from adr_ledger.checks.languages.standard import NODE
from adr_ledger.checks.languages.statements import STANDARD
from adr_ledger.model import globs

Target = tuple[int, str, tuple[str, ...]]  # an edge's kinds, module and files

_EXTENSION = re.compile(r"(?<=[^/])(?:\.d)?\.(?:[cm]?[jt]s|[jt]sx)\Z")
_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts", ".d.mts", ".d.cts")
_NO_PACKAGE = re.compile(r"[~#$]|@/")  # how aliases start, and no package's name can
# What bundlers and frameworks are set up to mean, below the nearest package.json.
_USUAL_ALIASES = {
    **{alias: ["src/*", "app/*", "*"] for alias in ("@/*", "~/*", "/*")},
    "$lib": "src/lib",
    "$lib/*": "src/lib/*",
}
_OF_SVELTEKIT = ("$app/", "$env/", "$service-worker")
_PLATFORMS = (".ios", ".android", ".native", ".web")
_WITH_REGISTRY = re.compile(r"(?:npm|jsr):/?((?:@[^/]+/)?[^/@]+)(?:@[^/]*)?(.*)")  # as Deno writes them
_BUILT = re.compile(r"^(?:dist|build|lib|out)/(?:(?:esm?|cjs|types|src)/)?")


class JavaScriptModules(Modules):
    separator = "/"
    spelling = r"(?!.*::).+"
    front_file = "index"

    def __init__(self, files: Files, sources: Sequence[str], settings: None) -> None:
        super().__init__(files, sources, settings)
        self._packages = Packages(files)

    def name_of(self, path: str) -> str:
        return _EXTENSION.sub("", globs.nfc(path))

    def is_own(self, name: str) -> bool:
        head = name.partition("/")[0]
        return (head not in NODE and self.holds(head)) or bool(_NO_PACKAGE.match(name))

    def exists(self, name: Name) -> bool:
        # Styles, pictures and data are imported too.
        paths = (path for start in name.starts for path in globs.starting_with(start, self.files.tree.paths))
        return super().exists(name) or bool(self.files.first(filter(name.covers, paths)))

    def spellings(self, name: str, importers: Sequence[str]) -> list[str]:
        """An alias or a workspace package's name also stands for the path that it leads to."""
        if name == TOP or name.startswith("./"):
            return [name if name == TOP else self.name_of(name[2:])]
        written, packages = Name(name, [name], "/"), self._packages.by_name
        stems = [] if name in packages else self._in_package(name)
        stems += [folder for package, folder in packages.items() if written.covers(package)]
        folders = {(self._config(f), self._home(f)): f for f in sorted(set(map(folder_of, importers)))}
        for folder in folders.values():
            covered = [key for key in self._aliases(folder).paths if written.covers(key.removesuffix("/*"))]
            for alias in (name, name + "/*", *covered):
                meant = self._aliases(folder).candidates(alias) or self._usually(folder, alias)
                stems += [stem.removesuffix("/*") for stem in meant]
        # An alias of an index file is that of its folder.
        paths = [each for path in map(self.name_of, stems) for each in (path.removesuffix("/index"), path)]
        found = [
            path
            for path in dict.fromkeys(filter(None, paths))
            if self.holds(folder_of(path.partition("*")[0]) if "*" in path else path)
            and self.exists(Name(path, [path], "/"))
        ]
        plain = self.name_of(name) if self.holds(name.partition("/")[0]) else _outside(name)[1]
        return list(dict.fromkeys([plain, *found]))

    def resolve(self, path: str) -> Iterator[Edge]:
        folder = folder_of(path)
        for place, kinds, written in self.files.scan(path)[0]:
            bare = written.rpartition("!")[2].partition("?")[0]  # no loader or query
            more, imported, files = self._target(folder, bare)
            yield Edge(path, place, kinds | more, imported, files)

    @remembered
    def _target(self, folder: str, name: str) -> Target:
        if name in (".", "..") or name.startswith(("./", "../")):
            stem = located(folder, name)
            is_folder = name.rpartition("/")[2] in ("", ".", "..")
            return self._own(self._entry(stem) if is_folder else self._found(stem), stem)
        aliases, home = self._aliases(folder), self._home(folder)
        stems = aliases.candidates(name)
        if name.startswith("#") and home is not None:
            targets = mapped(table(self._packages.by_folder[home], "imports"), name)
            if targets and not any(target.startswith(".") for target in targets):
                return _outside(targets[0])
            stems += [stem for target in targets for stem in _with_source(home, target)]
        is_standard = name.partition("/")[0] in NODE or name.startswith("node:")
        in_package = [] if is_standard else self._in_package(name, home)
        if found := next(filter(None, map(self._found, [*stems, *in_package])), None):
            return self._own(found, found)
        if in_package:
            return self._own(None, in_package[-1])
        if _NO_PACKAGE.match(name) and mapped(aliases.paths, name):
            return self._own(None, stems[0])
        if found := next(filter(None, map(self._found, self._usually(folder, name))), None):
            return self._own(found, found)
        if (
            _NO_PACKAGE.match(name)
            and aliases.lacks
            and not (aliases.paths or name.startswith(_OF_SVELTEKIT))
        ):
            config = self._config(folder) or ""
            self.files.refuse(
                config, "extends a file that is not in the project", f"{aliases.lacks} may define {name}"
            )
        return _outside(name)

    def _own(self, path: str | None, stem: str) -> Target:
        name = self.name_of(path or stem or "index")
        if "node_modules/" in name:
            return _outside(name.rpartition("node_modules/")[2])
        variants = [file for platform in _PLATFORMS for file in self.index.get(name + platform, ())]
        self.files.needs.update(variants)
        return 0, name, (path, *variants) if path and path in self.names else tuple(variants)

    def _usually(self, folder: str, name: str) -> list[str]:
        return [located(self._home(folder) or "", target) for target in mapped(_USUAL_ALIASES, name)]

    @remembered
    def _found(self, stem: str) -> str | None:
        return self._file(stem) or self._entry(stem)

    def _file(self, stem: str) -> str | None:
        bare = _EXTENSION.sub("", stem)
        # TypeScript's imports name the JavaScript that a file will become.
        compiled_from = [stem[:-2] + "ts", stem[:-2] + "tsx"] if stem.endswith("js") and bare != stem else []
        return self.files.first([*compiled_from, stem, *(bare + end for end in _ENDINGS), stem + ".json"])

    def _entry(self, folder: str) -> str | None:
        package = table(self._packages.by_folder.get(folder))
        named = texts([package.get(key) for key in ("source", "module", "main", "types")])
        stems = [stem for target in named for stem in _with_source(folder, target)]
        stems += [joined(folder, "index"), *[joined(folder, "src/index")] * bool(package)]
        return next(filter(None, map(self._file, stems)), None)

    def _in_package(self, name: str, home: str | None = None) -> list[str]:
        """The paths that a name in one of the project's packages may mean; the plainest is last."""
        parts = name.split("/")
        package = "/".join(parts[: 1 + name.startswith("@")])
        is_self = home is not None and table(self._packages.by_folder[home]).get("name") == package
        folder = home if is_self else self._packages.by_name.get(package)
        if folder is None:
            return []
        rest = "." + name[len(package) :]
        exports = table(self._packages.by_folder[folder]).get("exports")
        by_path = exports if any(key.startswith(".") for key in table(exports)) else {".": exports}
        targets = [*mapped(table(by_path), rest), *["src/" + rest] * (rest != "."), rest]
        return [stem for target in targets for stem in _with_source(folder, target)]

    def _home(self, folder: str) -> str | None:
        return next((above for above in upwards(folder) if above in self._packages.by_folder), None)

    def _config(self, folder: str) -> str | None:
        return self.files.first(
            joined(up, name) for up in upwards(folder) for name in ("tsconfig.json", "jsconfig.json")
        )

    @remembered
    def _aliases(self, folder: str) -> Aliases:
        config = self._config(folder)
        return self._aliases_in(config) if config else Aliases()

    @remembered
    def _aliases_in(self, config: str) -> Aliases:
        return aliases_of(self.files, config, self._in_package)


def _with_source(folder: str, target: str) -> list[str]:
    """A package points at what is built, which is seldom in the tree: try its source first."""
    target = located("", target)
    return [located(folder, path) for path in dict.fromkeys([_BUILT.sub("src/", target), target])]


def _outside(name: str) -> Target:
    if found := _WITH_REGISTRY.fullmatch(name):
        name = found[1] + found[2]
    bare = name.removeprefix("node:")
    if bare.partition("/")[0] in NODE:
        return STANDARD, bare, ()
    is_file = name.count("/") > name.startswith("@")  # a package itself can be called `chart.js`
    return STANDARD * (bare != name), _EXTENSION.sub("", name) if is_file else name, ()


MODULES = JavaScriptModules
