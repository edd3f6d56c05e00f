"""JavaScript and TypeScript: a module's name is its path without the extension, or a package's name.

Imports are resolved with the aliases of tsconfig.json files and the packages of the project's workspaces.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from adr_ledger.model import globs
from adr_ledger.source.families import scripts_among
from adr_ledger.source.languages.base import (
    Edge,
    FileRead,
    Modules,
    Target,
    TrackedFiles,
    memoized,
    standard_kind,
)
from adr_ledger.source.languages.stdlib import NODE
from adr_ledger.source.languages.tsconfig import Projects, TsProject, map_specifier, matches_any
from adr_ledger.source.languages.workspaces import Packages, package_of
from adr_ledger.source.manifests.base import strings_in, table_at
from adr_ledger.source.names import STANDARD, TOP, UNRESOLVED, ModulePattern
from adr_ledger.source.paths import folder_of, join_path, resolve_path, walk_up

_EXTENSION = re.compile(r"(?<=[^/])(?:\.d)?\.(?:[cm]?[jt]s|[jt]sx)\Z")
_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts", ".d.mts", ".d.cts")
_BUNDLERS_ENDINGS = (".json", ".vue", ".svelte", ".mdx", ".node")  # which an import may leave out too
_ASSET = re.compile(
    r"\.(?:css|s[ac]ss|less|styl|svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|eot|mp[34]|webm|wav|ogg|pdf"
    r"|json5?|ya?ml|toml|xml|csv|txt|md|html?|graphql|gql|glsl|wasm|node)\Z"
)
_GENERATED = re.compile(r"(?:\b|_)(?:gen|generated)(?:\b|_)|[$+]types\b")  # the last are a router's
_ALIAS_START = re.compile(r"[~#$]|@/")  # no package's name can start like this
# What bundlers and frameworks are usually set up to mean, below the nearest package.json.
_CONVENTIONAL_ALIASES = {
    **{alias: ["src/*", "app/*", "*"] for alias in ("@/*", "~/*", "/*")},
    **{alias: ["*"] for alias in ("~~/*", "@@/*", "@site/*")},
    "$lib": "src/lib",
    "$lib/*": "src/lib/*",
}
# The modules that SvelteKit, Nuxt, Docusaurus and plugins of Vite make up, and specifiers with a scheme.
_VIRTUAL = re.compile(
    r"(?:\$(?:app|env|service-worker)|#(?:app|build|components|imports)|~(?:icons|pages)"
    r"|@(?:theme(?:-\w+)?|docusaurus|generated))(?:/|\Z)|[\w-]+:"
)
_BUNDLER_CONFIG = re.compile(
    r"(?:vite|vitest|webpack|rspack|rsbuild|rollup|esbuild|babel|metro|craco|jest|next|nuxt|svelte|astro|vue)"
    r"\.(?:[\w-]+\.)+(?:[cm]?[jt]s|json)|\.babelrc(?:\.\w+)?|import_?map\.json"
)
# How such a file gives an alias its path: `"@db": "./db"`, `db: resolve(...)` or `find: "@db", replacement`.
_ALIAS_IN_A_CONFIG = (
    r"""(?:["']\^?{name}(?:\$|/[^"'\n]*)?["']|(?<![\w-]){name})\s*"""
    r"""(?::\s*(?:["'][./<]|`|[\w.]*(?:esolve|join|Path)\w*\()|,\s*replacement)"""
)
_PLATFORM_SUFFIXES = (".ios", ".android", ".native", ".web")
_DENO_SPECIFIER = re.compile(r"(?:npm|jsr):/?(?P<package>(?:@[^/]+/)?[^/@]+)(?:@[^/]*)?(?P<rest>.*)")
_BUILD_FOLDER = re.compile(r"^(?:dist|build|lib|out)/(?:(?:esm?|cjs|types|src)/)?")


class JavaScriptModules(Modules):
    """Resolves specifiers as TypeScript and bundlers do. A *stem* is a path that may lack its extension."""

    separator = "/"
    name_regex = r"(?!.*::).+"
    member_separator = "."
    member_declaration = r"\bNAME\b"
    index_module = "index"

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files, sources, roots)
        self._packages = Packages(files)
        self._projects = Projects(files, self._config_stems)

    def forget(self, stale: set[FileRead]) -> None:
        super().forget(stale)
        self._projects.forget(stale)

    def name_of(self, path: str) -> str:
        return _EXTENSION.sub("", globs.nfc(path))

    def is_module(self, path: str) -> bool:
        return path.endswith((*_ENDINGS, ".vue", ".svelte", ".astro"))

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
        for config in dict.fromkeys(self._settings_of(path)[0] for path in importers):
            # An import through an alias goes by its path even if no file is there.
            existing += map(self.name_of, _alias_stems(self._projects.read(config), name)[:1])
        is_path = self.contains(name.partition("/")[0])
        plain = self.name_of(name) if is_path else _external_target(name).imported
        return list(dict.fromkeys([plain, *existing, *self._expand_member(name, importers)]))

    def _expand_member(self, name: str, importers: Sequence[str]) -> list[str]:
        """Return the other names of a member such as `@acme/money.round`, through those of its module."""
        found = re.fullmatch(r"((?:.*/)?[^/.]+)(\.[^/]+)", name)
        if not found or _EXTENSION.search(name):
            return []
        module, member = found.groups()
        return [each + member for each in (*self.expand_name(module, importers), *self.entries_of(module))]

    def member_owners(self, path: str, imports: Sequence[Edge]) -> Iterator[tuple[str, int]]:
        yield from (("process", STANDARD), ("console", STANDARD))  # which need no import
        for edge in imports:
            yield edge.imported, edge.kinds
            yield edge.imported.removesuffix("/index"), edge.kinds

    def owners_of_use(self, path: str, written: str, owners: Iterable[str]) -> list[str]:
        module = self.locate(path, written).imported
        return [module, module.removesuffix("/index")]

    def entries_of(self, name: str) -> list[str]:
        pattern = ModulePattern("=" + name, [name], "/")
        packages = filter(pattern.covers, self._packages.by_name)
        entries = (self._find_first(self._package_stems(package)) for package in packages)
        return [self.name_of(entry) for entry in entries if entry]

    def _stems_behind(self, name: str, importers: Sequence[str]) -> Iterator[str]:
        """Yield the stems that a name in the ledger may mean to any of the importers."""
        pattern = ModulePattern(name, [name], "/")
        if name not in self._packages.by_name:
            yield from self._package_stems(name)
        yield from (folder for package, folder in self._packages.by_name.items() if pattern.covers(package))
        for config, package in dict.fromkeys(map(self._settings_of, importers)):
            project = self._projects.read(config)
            covered = [key for key in project.paths if pattern.covers(key.removesuffix("/*"))]
            for alias in (name, name + "/*", *covered):
                stems = project.candidates(alias) or _conventional_stems(package, alias)
                for stem in (
                    *stems,
                    *self._source_stems(package or "", self._subpath_targets(package, alias)),
                ):
                    yield stem.removesuffix("/*")

    def _is_project_path(self, path: str) -> bool:
        fixed = folder_of(path.partition("*")[0]) if "*" in path else path
        return self.contains(fixed) and self.exists(ModulePattern(path, [path], "/"))

    @memoized
    def _settings_of(self, path: str) -> tuple[str, str | None]:
        """Return a file's tsconfig.json, and the folder of its package.json."""
        return self._projects.owner_of(path), self._packages.around(folder_of(path))

    def locate(self, path: str, written: str) -> Target:
        return self._resolve_specifier(folder_of(path), self._settings_of(path)[0], written)

    def resolve(self, path: str) -> Iterator[Edge]:
        folder = folder_of(path)
        for place, kinds, written in self.files.statements(path):
            config, _ = self._settings_of(path)
            specifier = written.rpartition("!")[2].partition("?")[0]  # without a bundler's loader or query
            if "#" in specifier:
                specifier = re.sub(r"(\.\w+)#[^/]*\Z", r"\1", specifier)  # or a fragment, as in `a.js#b`
            if "*" in specifier:
                targets = self._resolve_glob(folder, config, specifier)
            else:
                targets = [self._resolve_specifier(folder, config, specifier)]
            yield from (target.edge(path, place, kinds) for target in targets)

    @memoized
    def _resolve_glob(self, folder: str, config: str, glob: str) -> list[Target]:
        """Return the files that a bundler takes for a glob, or else the outside package that it is in."""
        if glob.startswith("."):
            stems = [resolve_path(folder, glob)]
        else:
            conventional = _conventional_stems(self._packages.around(folder), glob)
            stems = [*self._projects.read(config).candidates(glob), *conventional, *self._package_stems(glob)]
        for stem in stems:
            start = re.split(r"[*{\[]", stem)[0]
            paths = globs.starting_with(start, self.files.tree.paths)
            # An import of `a.js` may mean `a.ts`.
            forms = [stem, _EXTENSION.sub(".{ts,tsx}", stem) if stem.endswith(".js") else stem]
            if found := [path for path in paths if matches_any(forms, path) and self.files.exists(path)]:
                return [self._own_target(path) for path in found]
        fixed = folder_of(glob.partition("*")[0])
        return [_external_target(fixed)] if re.match(r"\w|@[\w.-]+/\w", fixed) else []

    @memoized
    def _resolve_specifier(self, folder: str, config: str, name: str) -> Target:
        project = self._projects.read(config)
        if name in (".", "..") or name.startswith(("./", "../")):
            return self._resolve_relative(folder, project, name)

        package = self._packages.around(folder)
        stems = project.candidates(name)
        own_stems = stems[:1] if _ALIAS_START.match(name) and map_specifier(project.paths, name) else []
        import_map_folder, import_map = self._import_map(folder)
        for start, targets in (
            (package or "", self._subpath_targets(package, name)),
            (import_map_folder, map_specifier(import_map, name)),
        ):
            if any(target.startswith(".") for target in targets):
                own_stems = self._source_stems(start, targets)
                stems += own_stems
            elif targets and not self._find_first(stems):
                name = targets[0]  # another package's, which may be in the workspace
        is_standard = name.partition("/")[0] in NODE or name.startswith("node:")
        package_stems = [] if is_standard else self._package_stems(name, package)
        if found := self._find_first([*stems, *package_stems]):
            return self._own_target(found)

        # The project's own module may have no file, as when it is generated.
        if package_stems:
            return self._target_without_file(package_stems[-1], package_stems)
        if own_stems:
            return self._target_without_file(own_stems[0], own_stems)
        conventional = _conventional_stems(package, name)
        if found := self._find_first(conventional):
            return self._own_target(found)
        if is_standard or _VIRTUAL.match(name) or self._packages.is_declared(package_of(name), folder):
            return _external_target(name)
        if aliased := _alias_stems(project, name):
            return self._target_without_file(aliased[0], aliased)
        for stem in (*stems, *conventional):
            if self.files.link_above(stem):
                return self._target_without_file(stem, [stem])
        if _ALIAS_START.match(name) and project.missing_parent and not project.paths:
            detail = f"{project.missing_parent} may define {name}"
            self.files.mark_unreadable(config, "extends a file that is not in the project", detail)
        elif not map_specifier(project.paths, name) and self._looks_local(folder, name, conventional):
            return _external_target(name)._replace(kinds=UNRESOLVED)
        return _external_target(name)

    def _resolve_relative(self, folder: str, project: TsProject, name: str) -> Target:
        stem = resolve_path(folder, name)
        is_folder = name.rpartition("/")[2] in ("", ".", "..")
        found = self._find_entry_point(stem) if is_folder else self._find(stem)
        found = found or self._find_first([*project.in_other_roots(stem), *self._projects.sources_of(stem)])
        return self._own_target(found) if found else self._target_without_file(stem, [stem])

    def _looks_local(self, folder: str, name: str, stems: list[str]) -> bool:
        """Return whether a specifier that no package.json declares seems to be an alias of local code.

        `stems` are the paths that it would mean by convention.
        """
        if _ASSET.search(name) or self._is_made_by_a_build([name, *stems]):
            return False
        if _ALIAS_START.match(name):
            return True
        package = self._packages.around(folder)
        if package is None:
            return False
        as_key = re.compile(_ALIAS_IN_A_CONFIG.format(name=re.escape(name.partition("/")[0])))
        configs = (path for above in walk_up(folder) for path in self._bundler_configs.get(above, ()))
        if any(self.files.parse(path, as_key.search) for path in configs):
            return True
        # A bundler can be told to look in `src`. A name of one segment is too often a package's as well.
        inner = name.lstrip("@")
        return "/" in name and bool(
            self._find_first(join_path(package, top + inner) for top in ("src/", "app/"))
        )

    @cached_property
    def _bundler_configs(self) -> dict[str, list[str]]:
        """The settings of bundlers and test runners, by folder. Those in `config` count for its parent."""
        found: dict[str, list[str]] = {}
        for path in self.files.tree.paths:
            folder, _, name = path.rpartition("/")
            if _BUNDLER_CONFIG.fullmatch(name):
                is_apart = folder.rpartition("/")[2] in ("config", "build", "webpack")
                found.setdefault(folder_of(folder) if is_apart else folder, []).append(path)
        return found

    def _own_target(self, path: str) -> Target:
        """Return the module of a file or a stem, with its variants for each platform."""
        name = self.name_of(path or "index")
        if "node_modules/" in name:
            return _external_target(name.rpartition("node_modules/")[2])
        files = [file for suffix in _PLATFORM_SUFFIXES for file in self.index.get(name + suffix, ())]
        self.files.inputs.update(files)
        if path in self.index.get(name, ()):
            files.insert(0, path)
        return Target(name, tuple(files))

    def _target_without_file(self, stem: str, alternatives: Sequence[str]) -> Target:
        """Return the module of a stem that was not found. It is a dead end, unless a build makes it."""
        target = self._own_target(stem)
        if target.files or "node_modules/" in stem or _ASSET.search(stem):
            return target
        if link := next(filter(None, map(self.files.link_above, alternatives)), None):
            return target._replace(dead_end=link)
        if self.files.exists(stem):  # a file with no extension
            self.files.inputs.add(FileRead(stem))
            if scripts_among((stem,), self.files.scanner).get(stem) not in _ENDINGS:
                return target
            self.add_scripts([stem])
            return target._replace(files=(stem,))
        return target if self._is_made_by_a_build(alternatives) else target._replace(dead_end=stem)

    def _is_made_by_a_build(self, stems: Iterable[str]) -> bool:
        """Return whether one of these stems says that it is generated, or git would ignore its file."""
        for stem in stems:
            forms = [stem, stem + "/index.js", *(_EXTENSION.sub("", stem) + end for end in (".ts", ".js"))]
            if _GENERATED.search(stem) or any(map(self.files.is_ignored, forms)):
                return True
        return False

    def _find_first(self, stems: Iterable[str]) -> str | None:
        return next(filter(None, map(self._find, stems)), None)

    @memoized
    def _find(self, stem: str) -> str | None:
        """Return the file that a stem means, as a file or else as a folder."""
        return self._find_file(stem) or self._find_entry_point(stem)

    def _find_file(self, stem: str) -> str | None:
        bare = _EXTENSION.sub("", stem)
        candidates = [
            *(bare + ending for ending in _ENDINGS),
            *(stem + ending for ending in _BUNDLERS_ENDINGS),
        ]
        if "." in stem.rpartition("/")[2]:  # a file with no extension is a script, or a link to a folder
            candidates.insert(0, stem)
        if stem.endswith("js") and bare != stem:
            # TypeScript's imports name the JavaScript that a file will become.
            candidates = [stem[:-2] + "ts", stem[:-2] + "tsx", *candidates]
        return self.files.first_existing(candidates)

    def _find_entry_point(self, folder: str) -> str | None:
        """Return the file that an import of a folder loads."""
        manifest = self._packages.manifests.get(folder, {})
        targets = strings_in([manifest.get(key) for key in ("source", "module", "main", "types", "typings")])
        stems = self._source_stems(folder, targets)
        stems += [join_path(each, "index") for each in (*stems, folder)]
        if manifest:
            stems.append(join_path(folder, "src/index"))
        return next(filter(None, map(self._find_file, stems)), None)

    def _subpath_targets(self, package: str | None, name: str) -> list[str]:
        """Return what `imports` in a package.json makes of a name."""
        if package is None or not name.startswith("#"):
            return []
        return map_specifier(table_at(self._packages.manifests[package], "imports"), name)

    @memoized
    def _import_map(self, folder: str) -> tuple[str, dict[str, str]]:
        """Return the folder of the nearest deno.json, and its `imports` with a `*` after each prefix."""
        names = ("deno.json", "deno.jsonc")
        path = self.files.first_existing(join_path(up, name) for up in walk_up(folder) for name in names)
        if path is None:
            return "", {}
        settings = self.files.parse_table(path, "json")
        if settings is None:
            self.files.mark_unreadable(path, "does not parse")
        imports = table_at(settings, "imports")
        starred = {key + "*": f"{target}*" for key, target in imports.items() if key.endswith("/")}
        return folder_of(path), imports | starred

    def _package_stems(self, name: str, importer: str | None = None) -> list[str]:
        """Return the stems that a name in one of the project's packages may mean, with the plainest last."""
        return self._source_stems(*self._packages.targets(name, importer))

    def _config_stems(self, name: str) -> list[str]:
        folder, targets = self._packages.targets(name)
        return [resolve_path(folder, target) for target in targets]

    def _source_stems(self, folder: str, targets: Iterable[str]) -> list[str]:
        """Return the stems of a package's targets, each after those of its likely sources.

        A package points at what is built, which is seldom in the tree.
        """
        stems: list[str] = []
        for target in targets:
            built = resolve_path(folder, target)
            usual = resolve_path(folder, _BUILD_FOLDER.sub("src/", resolve_path("", target)))
            stems += dict.fromkeys([*self._projects.sources_of(built), usual, built])
        return stems


def _alias_stems(project: TsProject, name: str) -> list[str]:
    """Return the project's own paths that `paths` gives a name. A key such as `*` fits packages too."""
    aliases = {key: targets for key, targets in project.paths.items() if key.partition("*")[0].strip("@")}
    stems = project.candidates(name)[: len(map_specifier(aliases, name))]
    return [] if any("node_modules/" in stem for stem in stems) else stems


def _conventional_stems(package: str | None, name: str) -> list[str]:
    return [resolve_path(package or "", target) for target in map_specifier(_CONVENTIONAL_ALIASES, name)]


def _external_target(name: str) -> Target:
    """Return the module of Node or of an installed package that a specifier names."""
    if deno := _DENO_SPECIFIER.fullmatch(name):
        name = deno["package"] + deno["rest"]
    bare = name.removeprefix("node:")
    if bare.partition("/")[0] in NODE:
        return Target(bare, kinds=STANDARD)
    if name != package_of(name):  # a package itself can be called `chart.js`
        name = _EXTENSION.sub("", name)
    return Target(name, kinds=standard_kind(name.startswith("node:")))
