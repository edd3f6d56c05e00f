"""JavaScript and TypeScript: a module's name is its path without the extension, or a package's name.

Imports are resolved with the aliases of tsconfig.json files and the packages of the project's workspaces.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from adr_ledger.formats.documents import parse_document
from adr_ledger.model import globs
from adr_ledger.source.languages.base import Edge, Modules, Target, TrackedFiles, memoized, standard_kind
from adr_ledger.source.languages.stdlib import NODE
from adr_ledger.source.manifests.base import strings_in, table_at
from adr_ledger.source.names import STANDARD, TOP, ModulePattern
from adr_ledger.source.paths import folder_of, join_path, nearest, resolve_path, walk_up

_MAX_EXTENDED_CONFIGS = 50
_DEPENDENCY_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_LOCAL_PROTOCOLS = ("workspace:", "file:", "link:", "portal:")

_EXTENSION = re.compile(r"(?<=[^/])(?:\.d)?\.(?:[cm]?[jt]s|[jt]sx)\Z")
_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts", ".d.mts", ".d.cts")
_ALIAS_START = re.compile(r"[~#$]|@/")  # no package's name can start like this
# What bundlers and frameworks are usually set up to mean, below the nearest package.json.
_CONVENTIONAL_ALIASES = {
    **{alias: ["src/*", "app/*", "*"] for alias in ("@/*", "~/*", "/*")},
    "$lib": "src/lib",
    "$lib/*": "src/lib/*",
}
_SVELTEKIT_MODULES = ("$app/", "$env/", "$service-worker")
_PLATFORM_SUFFIXES = (".ios", ".android", ".native", ".web")
_DENO_SPECIFIER = re.compile(r"(?:npm|jsr):/?(?P<package>(?:@[^/]+/)?[^/@]+)(?:@[^/]*)?(?P<rest>.*)")
_BUILD_FOLDER = re.compile(r"^(?:dist|build|lib|out)/(?:(?:esm?|cjs|types|src)/)?")


class _PathAliases(NamedTuple):
    """The `baseUrl` and `paths` of a tsconfig.json, with those that it inherits."""

    base_url: str | None = None
    paths: dict[str, Any] = {}
    paths_folder: str = ""  # of the file that has `paths`
    missing_parent: str | None = None  # a file that is extended and is not in the tree

    def candidates(self, name: str) -> list[str]:
        """Return the paths that a specifier may mean, in the order in which TypeScript tries them."""
        start = self.paths_folder if self.base_url is None else self.base_url
        found = [_resolve_option(start, target) for target in _map_specifier(self.paths, name)]
        if self.base_url is not None:
            found.append(resolve_path(self.base_url, name))
        return found


class JavaScriptModules(Modules):
    """Resolves specifiers as TypeScript and bundlers do. A *stem* is a path that may lack its extension."""

    separator = "/"
    name_regex = r"(?!.*::).+"
    index_module = "index"

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files, sources, roots)
        paths = [path for path in files.find_named("package.json") if "node_modules" not in path.split("/")]
        parsed = {path: files.parse_table(path, "json") for path in paths}
        self._manifests = {folder_of(path): data or {} for path, data in parsed.items()}
        is_member = globs.matcher(tuple(_member_globs(files, self._manifests)))
        linked = set(_linked_names(self._manifests))
        self._packages: dict[str, str] = {}  # the folder of each package that can be imported by name
        for path, data in parsed.items():
            folder, name = folder_of(path), table_at(data).get("name")
            if data is None and (not folder or is_member(path)):
                files.mark_unreadable(path, "does not parse")
            if isinstance(name, str) and (name in linked or is_member(path) or name.startswith("@")):
                self._packages.setdefault(name, folder)

    def name_of(self, path: str) -> str:
        return _EXTENSION.sub("", globs.nfc(path))

    def is_own(self, name: str) -> bool:
        first = name.partition("/")[0]
        return (first not in NODE and self.contains(first)) or bool(_ALIAS_START.match(name))

    def exists(self, pattern: ModulePattern) -> bool:
        if super().exists(pattern):
            return True
        # Styles, pictures and data are imported too.
        paths = (p for prefix in pattern.prefixes for p in globs.starting_with(prefix, self.files.tree.paths))
        return self.files.first_existing(filter(pattern.covers, paths)) is not None

    def expand_name(self, name: str, importers: Sequence[str]) -> list[str]:
        """Return the name and, if it is an alias or a workspace's package, the paths that it leads to."""
        if name == TOP:
            return [name]
        if name.startswith("./"):
            return [self.name_of(name[2:])]
        paths = []
        for module in map(self.name_of, self._stems_behind(name, importers)):
            paths += [module.removesuffix("/index"), module]  # an alias of an index file is also its folder's
        existing = [path for path in paths if path and self._is_project_path(path)]
        is_path = self.contains(name.partition("/")[0])
        plain = self.name_of(name) if is_path else _external_target(name).imported
        return list(dict.fromkeys([plain, *existing]))

    def _stems_behind(self, name: str, importers: Sequence[str]) -> Iterator[str]:
        """Yield the stems that a name in the ledger may mean to any of the importers."""
        pattern = ModulePattern(name, [name], "/")
        if name not in self._packages:
            yield from self._package_stems(name)
        yield from (folder for package, folder in self._packages.items() if pattern.covers(package))
        # Folders with the same tsconfig.json and package.json have the same aliases, so one of them will do.
        folders = sorted(set(map(folder_of, importers)))
        by_settings = {(self._tsconfig(folder), self._package_folder(folder)): folder for folder in folders}
        for folder in by_settings.values():
            aliases = self._aliases(folder)
            covered = [key for key in aliases.paths if pattern.covers(key.removesuffix("/*"))]
            for alias in (name, name + "/*", *covered):
                for stem in aliases.candidates(alias) or self._conventional_stems(folder, alias):
                    yield stem.removesuffix("/*")

    def _is_project_path(self, path: str) -> bool:
        fixed = folder_of(path.partition("*")[0]) if "*" in path else path
        return self.contains(fixed) and self.exists(ModulePattern(path, [path], "/"))

    def resolve(self, path: str) -> Iterator[Edge]:
        folder = folder_of(path)
        for place, kinds, written in self.files.statements(path):
            specifier = written.rpartition("!")[2].partition("?")[0]  # without a bundler's loader or query
            yield self._resolve_specifier(folder, specifier).edge(path, place, kinds)

    @memoized
    def _resolve_specifier(self, folder: str, name: str) -> Target:
        if name in (".", "..") or name.startswith(("./", "../")):
            stem = resolve_path(folder, name)
            is_folder = name.rpartition("/")[2] in ("", ".", "..")
            return self._own_target(self._find_entry_point(stem) if is_folder else self._find(stem), stem)

        aliases, package_folder = self._aliases(folder), self._package_folder(folder)
        stems = aliases.candidates(name)
        if name.startswith("#") and package_folder is not None:
            targets = _map_specifier(table_at(self._manifests[package_folder], "imports"), name)
            if targets and not any(target.startswith(".") for target in targets):
                return _external_target(targets[0])
            stems += _source_stems(package_folder, targets)
        is_standard = name.partition("/")[0] in NODE or name.startswith("node:")
        package_stems = [] if is_standard else self._package_stems(name, package_folder)
        if found := self._find_first([*stems, *package_stems]):
            return self._own_target(found, found)

        # The project's own module may have no file, as when it is generated.
        if package_stems:
            return self._own_target(None, package_stems[-1])
        is_alias = _ALIAS_START.match(name)
        if is_alias and _map_specifier(aliases.paths, name):
            return self._own_target(None, stems[0])

        if found := self._find_first(self._conventional_stems(folder, name)):
            return self._own_target(found, found)
        may_be_inherited = aliases.missing_parent and not aliases.paths
        if is_alias and may_be_inherited and not name.startswith(_SVELTEKIT_MODULES):
            config, detail = self._tsconfig(folder) or "", f"{aliases.missing_parent} may define {name}"
            self.files.mark_unreadable(config, "extends a file that is not in the project", detail)
        return _external_target(name)

    def _own_target(self, path: str | None, stem: str) -> Target:
        """Return the module of a file, or of a stem that has none, with its variants for each platform."""
        name = self.name_of(path or stem or "index")
        if "node_modules/" in name:
            return _external_target(name.rpartition("node_modules/")[2])
        files = [file for suffix in _PLATFORM_SUFFIXES for file in self.index.get(name + suffix, ())]
        self.files.inputs.update(files)
        if path and path in self.names:
            files.insert(0, path)
        return Target(name, tuple(files))

    def _find_first(self, stems: Iterable[str]) -> str | None:
        return next(filter(None, map(self._find, stems)), None)

    @memoized
    def _find(self, stem: str) -> str | None:
        """Return the file that a stem means, as a file or else as a folder."""
        return self._find_file(stem) or self._find_entry_point(stem)

    def _find_file(self, stem: str) -> str | None:
        bare = _EXTENSION.sub("", stem)
        candidates = [stem, *(bare + ending for ending in _ENDINGS), stem + ".json"]
        if stem.endswith("js") and bare != stem:
            # TypeScript's imports name the JavaScript that a file will become.
            candidates = [stem[:-2] + "ts", stem[:-2] + "tsx", *candidates]
        return self.files.first_existing(candidates)

    def _find_entry_point(self, folder: str) -> str | None:
        """Return the file that an import of a folder loads."""
        manifest = self._manifests.get(folder, {})
        targets = strings_in([manifest.get(key) for key in ("source", "module", "main", "types")])
        stems = [*_source_stems(folder, targets), join_path(folder, "index")]
        if manifest:
            stems.append(join_path(folder, "src/index"))
        return next(filter(None, map(self._find_file, stems)), None)

    def _conventional_stems(self, folder: str, name: str) -> list[str]:
        start = self._package_folder(folder) or ""
        return [resolve_path(start, target) for target in _map_specifier(_CONVENTIONAL_ALIASES, name)]

    def _package_stems(self, name: str, own_folder: str | None = None) -> list[str]:
        """Return the stems that a name in one of the project's packages may mean, with the plainest last.

        The package in `own_folder`, which is the importer's, can always be imported by its name.
        """
        package = "/".join(name.split("/")[: _package_segments(name)])
        folder = self._packages.get(package)
        if own_folder is not None and self._manifests[own_folder].get("name") == package:
            folder = own_folder
        if folder is None:
            return []
        subpath = "." + name[len(package) :]
        exports = self._manifests[folder].get("exports")
        if not any(key.startswith(".") for key in table_at(exports)):
            exports = {".": exports}
        targets = _map_specifier(table_at(exports), subpath)
        if subpath != ".":
            targets.append("src/" + subpath)
        return _source_stems(folder, [*targets, subpath])

    def _package_folder(self, folder: str) -> str | None:
        """Return the folder of the nearest package.json."""
        return nearest(folder, self._manifests)

    def _tsconfig(self, folder: str) -> str | None:
        """Return the nearest tsconfig.json or jsconfig.json."""
        names = ("tsconfig.json", "jsconfig.json")
        candidates = (join_path(above, name) for above in walk_up(folder) for name in names)
        return self.files.first_existing(candidates)

    @memoized
    def _aliases(self, folder: str) -> _PathAliases:
        config = self._tsconfig(folder)
        return self._read_tsconfig(config) if config else _PathAliases()

    @memoized
    def _read_tsconfig(self, path: str) -> _PathAliases:
        """Return the aliases of a tsconfig.json or jsconfig.json, following `extends` and `references`."""
        aliases = _PathAliases()
        files_read = 0

        def apply(config: str) -> dict[str, Any]:
            """Add a file's options to `aliases`, after those that it extends, and return its content."""
            nonlocal aliases, files_read
            files_read += 1
            if files_read > _MAX_EXTENDED_CONFIGS:
                self.files.mark_unreadable(path, "extends itself or too many files")
                return {}
            data = self.files.parse(config, _parse_tsconfig)
            if not isinstance(data, dict):
                self.files.mark_unreadable(config, "does not parse")
                return {}
            folder = folder_of(config)
            for name in strings_in(data.get("extends")):
                stems = [resolve_path(folder, name)] if name.startswith(".") else self._package_stems(name)
                candidates = [(stem, stem + ".json", join_path(stem, "tsconfig.json")) for stem in stems]
                if parent := self.files.first_existing(chain.from_iterable(candidates)):
                    apply(parent)
                else:
                    aliases = aliases._replace(missing_parent=name)
            options = table_at(data, "compilerOptions")
            if isinstance(options.get("baseUrl"), str):
                aliases = aliases._replace(base_url=_resolve_option(folder, fill_in(options["baseUrl"])))
            if "paths" in options:
                written = table_at(options, "paths")
                paths = {key: list(map(fill_in, strings_in(targets))) for key, targets in written.items()}
                aliases = aliases._replace(paths=paths, paths_folder=folder)
            return data

        def fill_in(option: str) -> str:
            return option.replace("${configDir}", "/" + folder_of(path))

        # A tsconfig.json may only point at others beside it, such as tsconfig.app.json.
        for name in strings_in(apply(path).get("references")):
            other = resolve_path(folder_of(path), name)
            if not aliases.paths and folder_of(other) == folder_of(path) and self.files.exists(other):
                apply(other)
        return aliases


def _map_specifier(patterns: dict[str, Any], name: str) -> list[str]:
    """Return the targets of the key that fits a name best, as `paths`, `exports` and `imports` choose it."""
    if name in patterns:
        return strings_in(patterns[name])
    wildcards = [key for key in patterns if "*" in key]
    for key in sorted(wildcards, key=lambda key: (-key.index("*"), -len(key))):
        before, _, after = key.partition("*")
        if name.startswith(before) and name[len(before) :].endswith(after):
            middle = name[len(before) : len(name) - len(after)]
            return [target.replace("*", middle) for target in strings_in(patterns[key])]
    return []


def _linked_names(manifests: dict[str, Any]) -> Iterator[str]:
    """Yield the dependencies that some package takes from a local folder."""
    for manifest in manifests.values():
        for table in _DEPENDENCY_TABLES:
            for name, version in table_at(manifest, table).items():
                if str(version).startswith(_LOCAL_PROTOCOLS):
                    yield name


def _member_globs(files: TrackedFiles, manifests: dict[str, Any]) -> Iterator[str]:
    """Yield globs for the package.json files of the members of npm, Yarn, pnpm and Lerna workspaces."""
    members = [(folder, manifest.get("workspaces")) for folder, manifest in manifests.items()]
    for path in files.find_named("pnpm-workspace.yaml", "lerna.json"):
        data = files.parse_table(path, path.rpartition(".")[2])
        if data is None:
            files.mark_unreadable(path, "does not parse")
        else:
            members.append((folder_of(path), data.get("packages")))
    for folder, patterns in members:
        for pattern in strings_in(patterns):
            glob = "./" + join_path(resolve_path(folder, pattern), "package.json")
            try:
                globs.parse(glob)
            except ValueError:
                continue
            yield glob


def _parse_tsconfig(text: str) -> object:
    """Parse a tsconfig.json, which TypeScript allows to be empty."""
    return parse_document(text, "json") if text.strip() else {}


def _resolve_option(folder: str, target: str) -> str:
    """Resolve a path in a tsconfig.json. One that starts with `/` is taken from the project's root."""
    if target.startswith("/"):
        return resolve_path("", target.lstrip("/"))
    return resolve_path(folder, target)


def _source_stems(folder: str, targets: Iterable[str]) -> list[str]:
    """Return the stems of a package's targets, each after that of its likely source.

    A package points at what is built, which is seldom in the tree.
    """
    stems = []
    for target in targets:
        built = resolve_path("", target)
        for path in dict.fromkeys([_BUILD_FOLDER.sub("src/", built), built]):
            stems.append(resolve_path(folder, path))
    return stems


def _package_segments(specifier: str) -> int:
    """Return how many of a specifier's leading segments name its package."""
    return 2 if specifier.startswith("@") else 1


def _external_target(name: str) -> Target:
    """Return the module of Node or of an installed package that a specifier names."""
    if deno := _DENO_SPECIFIER.fullmatch(name):
        name = deno["package"] + deno["rest"]
    bare = name.removeprefix("node:")
    if bare.partition("/")[0] in NODE:
        return Target(bare, kinds=STANDARD)
    if name.count("/") >= _package_segments(name):  # a package itself can be called `chart.js`
        name = _EXTENSION.sub("", name)
    return Target(name, kinds=standard_kind(name.startswith("node:")))
