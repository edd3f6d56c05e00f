"""Joins the files of a Gradle build: catalogs, variables, applied scripts, parents and convention plugins."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from adr_ledger.source.manifests.base import Dependency, ManifestEntry
from adr_ledger.source.manifests.files import ManifestFiles
from adr_ledger.source.manifests.gradle import kebab_case
from adr_ledger.source.manifests.registry import GRADLE_BUILD_FILES, is_gradle_build_logic
from adr_ledger.source.paths import folder_of, join_path, path_below, resolve_path, walk_up

_SETTINGS_FILES = ("settings.gradle", "settings.gradle.kts")

_Values = dict[str, list[ManifestEntry]]


class GradleBuild:
    """Works out the dependencies of Gradle scripts."""

    def __init__(self, files: ManifestFiles) -> None:
        self.files = files
        self._visible: dict[tuple[str, str], list[str]] = {}
        self._values: dict[tuple[str, str], _Values] = {}

    def dependencies(self, path: str) -> Iterator[Dependency]:
        """Yield what a script declares, and what the rest of the build adds to its project."""
        seen = {(path, "")}
        for entry in self.files.entries(path, "gradle"):
            yield from self._follow(path, path, entry, entry.line, seen)
        if posixpath.basename(path) not in GRADLE_BUILD_FILES or is_gradle_build_logic(path):
            return
        root = self._root_of(path)
        project = ":" + path_below(root, folder_of(path)).replace("/", ":")
        for parent in self._scripts_above(path):
            for entry in self.files.entries(parent, "gradle"):
                if entry.owner in ("*", project):
                    yield from self._follow(path, parent, entry, None, seen)

    def _follow(
        self, script: str, file: str, entry: ManifestEntry, line: int | None, seen: set[tuple[str, str]]
    ) -> Iterator[Dependency]:
        """Yield the dependencies that an entry of `file` gives to `script`, at this line of the script."""
        origin = None if file == script else (file, entry.line)
        used: list[tuple[str, str]] = []  # other build code: a file, and the owner of its entries that apply
        if entry.role == "include":
            if applied := self._applied_file(file, entry.name):
                used.append((applied, ""))
            else:
                yield Dependency(f"apply from: {entry.name}", line, (), origin, is_dynamic=True)
        elif entry.role == "call" and self._logic_files:
            used += [(each, f"{entry.name}()") for each in self._functions.get(entry.name, ())]
        elif entry.groups:
            for role, name in self._resolve(script, file, entry.role, entry.name, set()):
                yield Dependency(name, line, entry.groups, origin, is_dynamic=role == "dynamic")
                if "plugin" in entry.groups:
                    used += [(each, "") for each in self._plugins.get(name, ())]
        for other, owner in used:
            if (other, owner) not in seen:
                seen.add((other, owner))
                for inner in self.files.entries(other, "gradle"):
                    # A call runs one function's entries, and a whole script all those outside functions.
                    if inner.owner == owner or not (owner or inner.owner.endswith("()")):
                        yield from self._follow(script, other, inner, line, seen)

    def _resolve(self, script: str, file: str, role: str, name: str, seen: set[str]) -> list[tuple[str, str]]:
        """Return the packages behind a reference. One that nothing defines comes back as `dynamic`."""
        if role != "reference":
            return [(role, name)]
        if name in seen:
            return []
        seen.add(name)
        values = self._from_catalog(file, name) or self._from_variables(script, file, name)
        if values:
            resolved = (self._resolve(script, file, value.role, value.name, seen) for value in values)
            return list(chain.from_iterable(resolved))
        if name.startswith("compose."):  # the Compose plugin's own accessors
            artifact = kebab_case(name.removeprefix("compose.").removesuffix(".currentOs")).replace(".", "-")
            return [("package", f"org.jetbrains.compose.{artifact.partition('-')[0]}:{artifact}")]
        return [("dynamic", name)]

    def _from_catalog(self, file: str, reference: str) -> list[ManifestEntry]:
        """Return what a reference such as `libs.junit` stands for in the nearest catalog of that name."""
        catalog, _, accessor = reference.partition(".")
        for folder in walk_up(folder_of(file)):
            paths = [join_path(folder, f"gradle/{catalog}.versions.toml")]
            for settings in self.files.existing(folder, _SETTINGS_FILES):
                for entry in self._values_in(settings, "gradle").get(catalog, ()):
                    if entry.role == "catalog":
                        paths.insert(0, resolve_path(folder, entry.name))
            for path in paths:
                if path in self.files.tree:
                    values = self._values_in(path, "catalog").get(accessor, [])
                    return [
                        each._replace(name=f"{catalog}.{each.name}") if each.role == "reference" else each
                        for each in values
                    ]
        return []

    def _from_variables(self, script: str, file: str, reference: str) -> list[ManifestEntry]:
        """Return the values of a variable, from the nearest file that defines one of that name."""
        if (script, file) not in self._visible:
            self._visible[script, file] = self._visible_scripts(script, file)
        *owners, last = reference.split(".")
        for each in (*self._visible[script, file], *self._logic_files):
            values = self._values_in(each, "gradle").get(last, ())
            if found := [value for value in values if set(owners) <= set(value.key.split("."))]:
                return found
        return []

    def _visible_scripts(self, script: str, file: str) -> list[str]:
        """Return the scripts whose variables `file` can use when `script` applies it, nearest first."""
        scripts = [file, script, *self._scripts_above(script)]
        scripts += self.files.existing(self._root_of(script), _SETTINGS_FILES)
        for each in scripts:
            for entry in self.files.entries(each, "gradle"):
                applied = entry.role == "include" and self._applied_file(each, entry.name)
                if applied and applied not in scripts:
                    scripts.append(applied)
        return scripts

    def _values_in(self, path: str, kind: str) -> _Values:
        """Return what a catalog defines by accessor, or what a script defines by the name's last part."""
        if (path, kind) not in self._values:
            values = self._values[path, kind] = defaultdict(list)
            for entry in self.files.entries(path, kind):
                if entry.key and entry.role != "plugin":
                    values[entry.key if kind == "catalog" else entry.key.rpartition(".")[2]].append(entry)
        return self._values[path, kind]

    def _applied_file(self, file: str, written: str) -> str | None:
        """Return the script that `apply from` names. It may start at the file's folder or at one above."""
        relative = re.sub(r"^(?:\$\{[^}]*\}|\$[\w.]+)?/", "", written)
        paths = (resolve_path(folder, relative) for folder in walk_up(folder_of(file)))
        return next((path for path in paths if path in self.files.tree), None)

    def _root_of(self, path: str) -> str:
        folders = walk_up(folder_of(path))
        return next((folder for folder in folders if self.files.existing(folder, _SETTINGS_FILES)), "")

    def _scripts_above(self, path: str) -> list[str]:
        root = self._root_of(path)
        folders = [folder for folder in walk_up(folder_of(path)) if len(folder) >= len(root)]
        scripts = (each for folder in folders for each in self.files.existing(folder, GRADLE_BUILD_FILES))
        return [script for script in scripts if script != path]

    @cached_property
    def _logic_files(self) -> list[str]:
        return [path for path in self.files.tree.paths if is_gradle_build_logic(path)]

    @cached_property
    def _functions(self) -> dict[str, list[str]]:
        """The files of the build's own code that define each top-level function."""
        functions = defaultdict(list)
        for path in self._logic_files:
            for entry in self.files.entries(path, "gradle"):
                if entry.role == "function":
                    functions[entry.name].append(path)
        return functions

    @cached_property
    def _plugins(self) -> dict[str, list[str]]:
        """The files that hold each of the build's own plugins, by id."""
        by_stem = defaultdict(list)
        for path in self._logic_files:
            by_stem[re.sub(r"\.(?:gradle\.kts|gradle|kt|groovy)$", "", posixpath.basename(path))].append(path)
        plugins = {stem: paths for stem, paths in by_stem.items() if "/src/" in paths[0]}
        for path in self._logic_files:
            for entry in self.files.entries(path, "gradle"):
                if entry.role == "plugin":
                    ids = [each.name for each in self._from_catalog(path, entry.key)] or [entry.key]
                    plugins[ids[0]] = by_stem[entry.name.rpartition(".")[2]]
        return plugins
