"""What tsconfig.json and package.json say about where a module is."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from adr_ledger.checks.languages.files import (
    TrackedFiles,
    folder_of,
    join_path,
    resolve_path,
    strings_in,
    table_at,
)
from adr_ledger.formats.documents import parse_document
from adr_ledger.model import globs

_MAX_EXTENDED_CONFIGS = 50
_DEPENDENCY_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_LOCAL_PROTOCOLS = ("workspace:", "file:", "link:", "portal:")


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


class NpmWorkspace:
    """The project's package.json files, and which of the packages can be imported by name."""

    def __init__(self, files: TrackedFiles) -> None:
        paths = [path for path in files.find_named("package.json") if "node_modules" not in path.split("/")]
        parsed = {path: files.parse_table(path, "json") for path in paths}
        self.manifests = {folder_of(path): data or {} for path, data in parsed.items()}
        is_member = globs.matcher(tuple(self._member_globs(files)))
        linked = set(self._linked_names())
        self.folders: dict[str, str] = {}  # by the package's name
        for path, data in parsed.items():
            folder, name = folder_of(path), table_at(data).get("name")
            if data is None and (not folder or is_member(path)):
                files.mark_unreadable(path, "does not parse")
            if isinstance(name, str) and (name in linked or is_member(path) or name.startswith("@")):
                self.folders.setdefault(name, folder)

    def _linked_names(self) -> Iterator[str]:
        """Yield the dependencies that some package takes from a local folder."""
        for manifest in self.manifests.values():
            for table in _DEPENDENCY_TABLES:
                for name, version in table_at(manifest, table).items():
                    if str(version).startswith(_LOCAL_PROTOCOLS):
                        yield name

    def _member_globs(self, files: TrackedFiles) -> Iterator[str]:
        """Yield globs for the package.json files of the members of npm, Yarn, pnpm and Lerna workspaces."""
        members = [(folder, manifest.get("workspaces")) for folder, manifest in self.manifests.items()]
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


class PathAliases(NamedTuple):
    """The `baseUrl` and `paths` of a tsconfig.json, with those that it inherits."""

    base_url: str | None = None
    paths: dict[str, Any] = {}
    paths_folder: str = ""  # of the file that has `paths`
    missing_parent: str | None = None  # a file that is extended and is not in the tree

    def candidates(self, name: str) -> list[str]:
        """Return the paths that a specifier may mean, in the order in which TypeScript tries them."""
        start = self.paths_folder if self.base_url is None else self.base_url
        found = [_resolve_option(start, target) for target in map_specifier(self.paths, name)]
        if self.base_url is not None:
            found.append(resolve_path(self.base_url, name))
        return found


def read_tsconfig(files: TrackedFiles, path: str, package_paths: Callable[[str], list[str]]) -> PathAliases:
    """Return the aliases of a tsconfig.json or jsconfig.json, following `extends` and `references`.

    `package_paths` gives the paths that a name in one of the project's packages may mean.
    """
    aliases = PathAliases()
    files_read = 0

    def apply(config: str) -> dict[str, Any]:
        """Add a file's options to `aliases`, after those of the files that it extends. Return its content."""
        nonlocal aliases, files_read
        files_read += 1
        if files_read > _MAX_EXTENDED_CONFIGS:
            files.mark_unreadable(path, "extends itself or too many files")
            return {}
        data = files.parse(config, _parse_tsconfig)
        if not isinstance(data, dict):
            files.mark_unreadable(config, "does not parse")
            return {}
        folder = folder_of(config)
        for name in strings_in(data.get("extends")):
            stems = [resolve_path(folder, name)] if name.startswith(".") else package_paths(name)
            if parent := files.first_existing(_tsconfig_candidates(stems)):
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
        if not aliases.paths and folder_of(other) == folder_of(path) and files.exists(other):
            apply(other)
    return aliases


def _parse_tsconfig(text: str) -> object:
    """Parse a tsconfig.json, which TypeScript allows to be empty."""
    return parse_document(text, "json") if text.strip() else {}


def _tsconfig_candidates(stems: list[str]) -> Iterator[str]:
    for stem in stems:
        yield from (stem, stem + ".json", join_path(stem, "tsconfig.json"))


def _resolve_option(folder: str, target: str) -> str:
    """Resolve a path in a tsconfig.json. One that starts with `/` is taken from the project's root."""
    if target.startswith("/"):
        return resolve_path("", target.lstrip("/"))
    return resolve_path(folder, target)
