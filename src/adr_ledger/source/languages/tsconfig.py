"""TypeScript's projects: which tsconfig.json a file belongs to, and what its options say about imports."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from adr_ledger.formats.documents import parse_document
from adr_ledger.model import globs
from adr_ledger.source.languages.base import Memoizing, TrackedFiles, memoized
from adr_ledger.source.manifests.base import strings_in, table_at
from adr_ledger.source.paths import folder_of, join_path, path_below, resolve_path, walk_up

_MAX_EXTENDED_CONFIGS = 50
_CONFIG_NAME = re.compile(r"[tj]sconfig.*\.json")
_FILE_LISTS = ("files", "include", "exclude")
_PATH_OPTIONS = ("baseUrl", "rootDir", "rootDirs", "outDir", "declarationDir")


class TsProject(NamedTuple):
    """A tsconfig.json or jsconfig.json with what it inherits. Its paths start at the root of the tree."""

    path: str = ""
    options: dict[str, tuple[str, ...]] = {}  # those of `_FILE_LISTS` and `_PATH_OPTIONS` that are set
    paths: dict[str, Any] = {}
    paths_folder: str = ""  # of the file that has `paths`
    references: tuple[str, ...] = ()
    missing_parent: str | None = None  # a file that is extended and is not in the tree

    def option(self, name: str) -> tuple[str, ...]:
        return self.options.get(name, ())

    @property
    def lists_files(self) -> bool:
        return "files" in self.options or "include" in self.options

    def includes(self, path: str) -> bool:
        """Return whether `files`, `include` and `exclude` take in a file, whatever its extension."""
        if path in self.option("files"):
            return True
        included = self.option("include") if self.lists_files else (folder_of(self.path),)
        return matches_any(included, path) and not matches_any(self.option("exclude"), path)

    def candidates(self, name: str) -> list[str]:
        """Return the paths that a specifier may mean, in the order in which TypeScript tries them."""
        base_url = self.option("baseUrl")
        start = base_url[0] if base_url else self.paths_folder
        found = [_resolve_option(start, target) for target in map_specifier(self.paths, name)]
        return found + [resolve_path(base, name) for base in base_url]

    def in_other_roots(self, stem: str) -> list[str]:
        """Return the places of a path in each of the folders that `rootDirs` merges into one."""
        roots = self.option("rootDirs")
        holding = [root for root in roots if globs.is_under(stem, root)]
        if not holding:
            return []
        inner = path_below(max(holding, key=len), stem)
        return [join_path(root, inner) for root in roots]

    def sources_of(self, built: str) -> Iterator[str]:
        """Yield the paths from which the project may compile a path in its `outDir`."""
        # Without `rootDir`, the root is what all the sources have in common, or the config's own folder.
        listed = [folder_of(path) for path in self.option("files")]
        listed += [re.sub(r"/?[^/]*(?:[*?].*|\.\w+)\Z", "", glob) for glob in self.option("include")]
        roots = self.option("rootDir") or (*listed, folder_of(self.path))
        for output in (*self.option("outDir"), *self.option("declarationDir")):
            if globs.is_under(built, output):
                yield from (join_path(root, path_below(output, built)) for root in roots)


class Projects(Memoizing):
    """The TypeScript projects of a tree, which are read when they are asked about."""

    def __init__(self, files: TrackedFiles, package_stems: Callable[[str], Sequence[str]]) -> None:
        """`package_stems` gives the paths that a name in one of the workspace's packages may mean."""
        super().__init__(files)
        self._package_stems = package_stems

    def owner_of(self, path: str) -> str:
        """Return the config that a file is compiled with, as an editor finds it, or "" if there is none.

        That is the nearest one that includes the file, or a project which that one refers to.
        """
        configs = self._configs_above(folder_of(path))
        for config in configs:
            project = self.read(config)
            if project.lists_files and project.includes(path):
                return config
            for other in (*self._referenced(config), project):
                if other.includes(path):
                    return other.path
        if not configs:
            return ""
        # A file that none lists is compiled when it is imported, most likely by a project in its folder.
        nearest = self.read(configs[0])
        beside = [
            each for each in self._referenced(nearest.path) if each.path.startswith(folder_of(configs[0]))
        ]
        return next((each.path for each in (nearest, *beside) if each.paths), nearest.path)

    def sources_of(self, built: str) -> list[str]:
        """Return the paths from which some project above a path may compile it."""
        configs = [config for above in walk_up(built) for config in self._by_folder.get(above, ())]
        return [source for config in configs for source in self.read(config).sources_of(built)]

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.files.tree.paths:
            if "sconfig" in path and _CONFIG_NAME.fullmatch(path.rpartition("/")[2]):
                found.setdefault(folder_of(path), []).append(path)
        return found

    @memoized
    def _configs_above(self, folder: str) -> list[str]:
        names = ("tsconfig.json", "jsconfig.json")
        candidates = (join_path(above, name) for above in walk_up(folder) for name in names)
        return list(filter(self.files.exists, candidates))

    @memoized
    def _referenced(self, config: str) -> list[TsProject]:
        """Return the projects that a config refers to, directly or not, with the nearer ones first."""
        found = [config]
        for each in found:
            found += [other for other in self.read(each).references if other not in found]
        return list(map(self.read, found[1:]))

    @memoized
    def read(self, path: str) -> TsProject:
        """Return the project of a config, following `extends`. The path "" gives one with no options."""
        project = TsProject(path, {})
        if not path:
            return project
        layers, missing_parent = self._with_parents(path)

        def fill_in(value: object) -> list[str]:
            texts = (text.replace("\\", "/") for text in strings_in(value))
            return [text.replace("${configDir}", "/" + folder_of(path)) for text in texts]

        for folder, data in layers:
            options = table_at(data, "compilerOptions")
            for table, keys in ((data, _FILE_LISTS), (options, _PATH_OPTIONS)):
                for key in table.keys() & keys:
                    project.options[key] = tuple(
                        _resolve_option(folder, each) for each in fill_in(table[key])
                    )
            if "paths" in options:
                paths = {key: fill_in(targets) for key, targets in table_at(options, "paths").items()}
                project = project._replace(paths=paths, paths_folder=folder)
        written = fill_in(layers[-1][1].get("references"))  # these are not inherited
        references = (self._find_config([resolve_path(folder_of(path), name)]) for name in written)
        return project._replace(references=tuple(filter(None, references)), missing_parent=missing_parent)

    def _with_parents(self, path: str) -> tuple[list[tuple[str, dict[str, Any]]], str | None]:
        """Return the folder and content of a config after those that it extends, and one that is missing."""
        layers: list[tuple[str, dict[str, Any]]] = []
        missing = None
        pending = [path]
        while pending:
            if len(layers) == _MAX_EXTENDED_CONFIGS:
                self.files.mark_unreadable(path, "extends itself or too many files")
                break
            config = pending.pop()
            data = self.files.parse(config, _parse_tsconfig)
            if not isinstance(data, dict):
                self.files.mark_unreadable(config, "does not parse")
                data = {}
            folder = folder_of(config)
            layers.append((folder, data))
            for name in strings_in(data.get("extends")):
                stems = [resolve_path(folder, name)] if name.startswith(".") else self._package_stems(name)
                if parent := self._find_config(stems):
                    pending.append(parent)
                else:
                    missing = name
        return layers[::-1], missing

    def _find_config(self, stems: Sequence[str]) -> str | None:
        forms = ((stem, stem + ".json", join_path(stem, "tsconfig.json")) for stem in stems)
        return self.files.first_existing(path for paths in forms for path in paths)


def map_specifier(patterns: dict[str, Any], name: str) -> list[str]:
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


def matches_any(patterns: Sequence[str], path: str) -> bool:
    """Return whether a file matches one of some globs from the root. One that leaves the tree is skipped."""
    for pattern in patterns:
        try:
            if globs.matcher(("./" + pattern,))(path):
                return True
        except ValueError:
            continue
    return False


def _parse_tsconfig(text: str) -> object:
    """Parse a tsconfig.json, which TypeScript allows to be empty."""
    return parse_document(text, "json") if text.strip() else {}


def _resolve_option(folder: str, target: str) -> str:
    """Resolve a path in a tsconfig.json. One that starts with `/` is taken from the project's root."""
    if target.startswith("/"):
        return resolve_path("", target.lstrip("/"))
    return resolve_path(folder, target)
