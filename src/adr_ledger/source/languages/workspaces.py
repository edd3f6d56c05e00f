"""The npm packages of a tree, and which of them a package's name means to an importer."""

import re
from collections.abc import Iterator
from typing import Any

from adr_ledger.source.languages.base import TrackedFiles
from adr_ledger.source.languages.tsconfig import map_specifier, matches_any
from adr_ledger.source.manifests.base import strings_in, table_at
from adr_ledger.source.paths import folder_of, join_path, nearest, resolve_path, walk_up

_DEPENDENCY_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_LOCAL_PROTOCOLS = ("workspace:", "file:", "link:", "portal:")
_LOCAL_FOLDER = re.compile(r"(?:file:|link:|portal:|workspace:(?=\.)|(?=\.\.?/))(.+)")
_RENAMED = re.compile(r"(?P<protocol>workspace|npm):(?P<name>@?\w[^@]*)(?:@(?P<range>.*))?")
# The part of a version that `^` and `~` keep: its first number, or its first two if that is 0.
_COMPATIBLE_PART = re.compile(r"[\^~=v]?(0\.\d+|[1-9]\d*)(?:\.[\w.+-]*)?")


class Packages:
    """Every package.json of a tree, with the workspaces of npm, Yarn, pnpm and Lerna."""

    def __init__(self, files: TrackedFiles) -> None:
        paths = [path for path in files.find_named("package.json") if "node_modules" not in path.split("/")]
        parsed = {path: files.parse_table(path, "json") for path in paths}
        self.manifests = {folder_of(path): data or {} for path, data in parsed.items()}
        self._dependencies = {folder: _dependencies(data) for folder, data in self.manifests.items()}
        self._catalogs: dict[str, Any] = {}  # pnpm's versions, by what follows `catalog:`
        member_globs = list(self._read_workspaces(files))
        members = {path for path in paths if matches_any(member_globs, path)}
        linked = {
            name
            for table in self._dependencies.values()
            for name, version in table.items()
            if version.startswith(_LOCAL_PROTOCOLS)
        }
        self.by_name: dict[str, str] = {}  # the folder of each package that can be imported by name
        for path in sorted(paths, key=lambda path: path not in members):
            folder, name = folder_of(path), table_at(parsed[path]).get("name")
            if parsed[path] is None and (not folder or path in members):
                files.mark_unreadable(path, "does not parse")
            if isinstance(name, str) and (name in linked or path in members or name.startswith("@")):
                self.by_name.setdefault(name, folder)

    def around(self, folder: str) -> str | None:
        """Return the folder of the nearest package.json."""
        return nearest(folder, self.manifests)

    def is_declared(self, package: str, folder: str) -> bool:
        """Return whether a package.json at or above a folder depends on a package, or on its types."""
        types = "@types/" + package.lstrip("@").replace("/", "__")
        return any(self._dependencies.get(above, {}).keys() & {package, types} for above in walk_up(folder))

    def targets(self, name: str, importer: str | None = None) -> tuple[str, list[str]]:
        """Return the folder of a specifier's package and the paths in it that it may mean, the plainest last.

        `importer` is the folder of the importing package. An outside package gives no paths.
        """
        package = package_of(name)
        folder = self.by_name.get(package) if importer is None else self._folder_for(package, importer)
        if folder is None:
            return "", []
        subpath = "." + name[len(package) :]
        exports = self.manifests[folder].get("exports")
        if not any(key.startswith(".") for key in table_at(exports)):
            exports = {".": exports}
        targets = map_specifier(table_at(exports), subpath)
        if subpath != ".":
            targets.append("src/" + subpath)
        return folder, [*targets, subpath]

    def _folder_for(self, package: str, importer: str) -> str | None:
        """Return the folder of the package that an importer gets by a name, or None if it is installed."""
        version = self._dependencies[importer].get(package, "")
        if not version and self.manifests[importer].get("name") == package:
            return importer
        if version.startswith("catalog:"):
            version = str(table_at(self._catalogs, version.partition(":")[2] or "default").get(package))
        local = _LOCAL_FOLDER.fullmatch(version)
        if local and resolve_path(importer, local[1]) in self.manifests:
            return resolve_path(importer, local[1])
        renamed = _RENAMED.fullmatch(version)
        if renamed and (renamed["range"] or renamed["protocol"] == "npm"):
            package, version = renamed["name"], renamed["range"] or ""
        folder = self.by_name.get(package)
        if folder is None:
            return None
        wanted = _COMPATIBLE_PART.fullmatch(version)
        present = _COMPATIBLE_PART.fullmatch(str(self.manifests[folder].get("version")))
        return None if wanted and present and wanted[1] != present[1] else folder

    def _read_workspaces(self, files: TrackedFiles) -> Iterator[str]:
        """Yield globs for the package.json files of the workspaces' members, and note their catalogs."""
        members = [(folder, manifest.get("workspaces")) for folder, manifest in self.manifests.items()]
        for path in files.find_named("pnpm-workspace.yaml", "lerna.json"):
            data = files.parse_table(path, path.rpartition(".")[2])
            if data is None:
                files.mark_unreadable(path, "does not parse")
                continue
            members.append((folder_of(path), data.get("packages")))
            self._catalogs |= table_at(data, "catalogs")
            if "catalog" in data:
                self._catalogs["default"] = data["catalog"]
        for folder, patterns in members:
            for pattern in strings_in(patterns):
                yield join_path(resolve_path(folder, pattern), "package.json")


def package_of(specifier: str) -> str:
    """Return the leading segments of a specifier that name its package."""
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def _dependencies(manifest: dict[str, Any]) -> dict[str, str]:
    """Return the version of each package that a package.json depends on. The earlier tables win."""
    tables = (table_at(manifest, table) for table in reversed(_DEPENDENCY_TABLES))
    return {name: str(version) for table in tables for name, version in table.items()}
