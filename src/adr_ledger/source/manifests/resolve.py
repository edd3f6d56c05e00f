"""What a manifest declares, once its references to other files are followed."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from adr_ledger.model.outcome import Unread
from adr_ledger.source.manifests.base import Dependency, ManifestEntry, maven_groups, project_name
from adr_ledger.source.manifests.files import ManifestFiles
from adr_ledger.source.manifests.registry import MSBUILD_IMPORTS, kind_of, may_hold_requirements
from adr_ledger.source.paths import folder_of, join_path, resolve_path, walk_up

if TYPE_CHECKING:
    from adr_ledger.source.manifests.gradle_build import GradleBuild

_DEVELOPMENT_WORD = r"dev|develop|development|tests?|testing|lint|linting|docs?|ci|typing|mypy|commit"
_MAX_PROPERTY_DEPTH = 4
_WILDCARDS = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}


class DependencyReader:
    """Reads a manifest's dependencies, following its includes, parents, imports and workspace."""

    def __init__(self, files: ManifestFiles) -> None:
        self.files = files

    def read(self, path: str, kind: str) -> list[Dependency]:
        """Return a manifest's dependencies in the order of its lines."""
        if kind == "gradle":
            dependencies = self._gradle.dependencies(path)
        elif kind == "maven":
            dependencies = self._maven(path)
        elif kind == "nuget":
            dependencies = self._msbuild(path)
        else:
            dependencies = self._listed(path, kind)
        return sorted(dependencies, key=lambda dependency: dependency.line or 0)

    @cached_property
    def _gradle(self) -> "GradleBuild":
        from adr_ledger.source.manifests.gradle_build import GradleBuild

        return GradleBuild(self.files)

    def _listed(self, path: str, kind: str) -> Iterator[Dependency]:
        """Yield the dependencies of a manifest of any kind but Gradle, Maven and MSBuild."""
        for entry in self.files.entries(path, kind):
            groups = entry.groups or _groups_of_requirements(path)
            if entry.role == "include":
                for file, included in self._included_entries(path, entry.name):
                    yield Dependency(included.name, entry.line, groups, (file, included.line))
            elif entry.role == "setup":
                yield from self._from_setup_files(path, entry)
            elif entry.role == "inherited":
                yield Dependency(self._workspace_package(path, entry.name), entry.line, groups)
            elif entry.role in ("package", "dynamic"):
                yield Dependency(entry.name, entry.line, groups, is_dynamic=entry.role == "dynamic")

    def _included_entries(self, manifest: str, target: str) -> Iterator[tuple[str, ManifestEntry]]:
        """Yield the entries of an included requirements file and of those it includes, each with its file."""
        pending = [(manifest, target)]
        seen = {manifest}
        for includer, written in pending:
            path = _beside(includer, written)
            if path in seen:
                continue
            seen.add(path)
            exists = path in self.files.tree and may_hold_requirements(path)
            entries = self.files.entries(path, "requirements") if exists else []
            if not exists or path not in self.files.digests:
                detail = f"`{written[:200]}` is not a requirements file of the project"
                self.files.unread.add(Unread(manifest, "includes a file that cannot be read", detail))
            for entry in entries:
                if entry.role == "include":
                    pending.append((path, entry.name))
                else:
                    yield path, entry

    def _from_setup_files(self, pyproject: str, entry: ManifestEntry) -> Iterator[Dependency]:
        """Yield the group that a pyproject.toml leaves to the setup files beside it."""
        found = [
            each._replace(line=entry.line, origin=each.origin or (path, each.line))
            for path in self.files.existing(folder_of(pyproject), ("setup.cfg", "setup.py"))
            for each in self._listed(path, posixpath.basename(path))
            if entry.groups[0] in each.groups
        ]
        if entry.line and not found:  # it is marked `dynamic`, so something else must compute it
            yield Dependency(entry.name, entry.line, entry.groups, is_dynamic=True)
        yield from found

    def _workspace_package(self, member: str, key: str) -> str:
        """Return the package behind `KEY.workspace = true`. The workspace is above, unless it is named."""
        entries = self.files.entries(member, "cargo")
        named = [_beside(member, each.name) for each in entries if each.role == "parent"]
        for folder in named or walk_up(folder_of(member)):
            for path in self.files.existing(folder, ["Cargo.toml"]):
                for entry in self.files.entries(path, "cargo"):
                    if entry.key == key and entry.groups == ("managed",):
                        return entry.name
        detail = f"no workspace in the project defines `{key[:200]}`"
        self.files.unread.add(Unread(member, "extends a file that is not in the project", detail))
        return key

    def _maven(self, path: str) -> Iterator[Dependency]:
        """Yield a POM's dependencies and its parents', with properties and managed scopes filled in."""
        family = self._pom_and_parents(path)
        entries = [(file, entry) for file in reversed(family) for entry in self.files.entries(file, "maven")]
        properties = {entry.key: entry.name for _, entry in entries if entry.role == "property"}
        packages = [
            (file, entry._replace(name=_filled(entry.name, properties), key=_filled(entry.key, properties)))
            for file, entry in entries
            if entry.role == "package"
        ]
        scopes = {each.name: each.key for _, each in packages if each.groups == ("managed",) and each.key}
        own_entries = self.files.entries(path, "maven")
        parent_line = next((each.line for each in own_entries if each.role == "parent"), None)
        for file, entry in packages:
            groups = entry.groups
            if groups not in (("managed",), ("build",)):
                groups = maven_groups(entry.key or scopes.get(entry.name, "compile"), groups[0])
            if file == path:
                yield Dependency(entry.name, entry.line, groups)
            elif groups != ("managed",):
                yield Dependency(entry.name, parent_line, groups, (file, entry.line))

    def _pom_and_parents(self, path: str) -> list[str]:
        """Return a POM and those of its ancestors that are where Maven looks for them, nearest first."""
        family = [path]
        for child in family:
            for entry in self.files.entries(child, "maven"):
                if entry.role != "parent":
                    continue
                parent = _beside(child, entry.name)
                if not parent.endswith(".xml"):
                    parent = join_path(parent, "pom.xml")
                if parent in self.files.tree and parent not in family:
                    values = {(each.key, each.name) for each in self.files.entries(parent, "maven")}
                    if ("project.artifactId", entry.key) in values:
                        family.append(parent)
        return family

    def _msbuild(self, path: str) -> Iterator[Dependency]:
        """Yield a project's references, with those of the files that it imports, by name or by default."""
        pending: list[tuple[str, int | None]] = [(path, None)]
        if path.lower().endswith("proj"):
            for name in ("Directory.Build.props", "Directory.Build.targets", "Directory.Packages.props"):
                pending += [(file, None) for file in self._nearest(folder_of(path), name)]
        seen = {file for file, _ in pending}
        for file, imported_at in pending:
            for entry in self.files.entries(file, "nuget"):
                line, origin = (entry.line, None) if file == path else (imported_at, (file, entry.line))
                if entry.role == "include":
                    imports = [each for each in self._imported_files(file, entry.name) if each not in seen]
                    seen.update(imports)
                    pending += [(each, line) for each in imports]
                elif entry.role == "projects":
                    left_out = [self._matching(path, each) for each in entry.key.split(";") if each]
                    for project in self._matching(path, entry.name):
                        if project != path and not any(project in each for each in left_out):
                            yield Dependency(project_name(project), line, entry.groups, origin)
                elif file == path or entry.groups != ("managed",):
                    yield Dependency(entry.name, line, entry.groups, origin, entry.role == "dynamic")

    def _imported_files(self, importer: str, written: str) -> list[str]:
        """Return the project's files that an `Import` may name. Those of an SDK are not among them."""
        name = re.search(r"[\w.*-]+\.(?:props|targets|projitems|proj)\b", written)
        if name and "FileAbove" in written:
            return self._nearest(folder_of(folder_of(importer)), name[0]) if folder_of(importer) else []
        written = written.replace("$(MSBuildThisFileDirectory)", "./")
        written = written.replace("$(MSBuildProjectDirectory)", ".")
        if "$(" not in written:
            return self._matching(importer, written)
        # The property is most likely a folder above, such as the repository's root.
        tail = written.rpartition(")")[2].replace("\\", "/").lstrip("/")
        return self._nearest(folder_of(importer), tail) if name else []

    def _matching(self, project: str, written: str) -> list[str]:
        """Return the MSBuild files that a path with wildcards names, in any letter case."""
        pattern = _beside(project, written.strip()).lower()
        if "*" not in pattern and "?" not in pattern:
            paths = [self._msbuild_files[pattern]] if pattern in self._msbuild_files else []
        else:
            from adr_ledger.formats.regex import matches_value

            parts = re.split(r"(\*\*/|\*|\?)", pattern[:1000])
            regex = "^" + "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts) + "$"
            paths = [path for lower, path in self._msbuild_files.items() if matches_value(regex, lower)]
        return self.files.existing("", paths)

    @cached_property
    def _msbuild_files(self) -> dict[str, str]:
        """The path of each project and importable file, by that path in lower case."""
        found = (p for p in self.files.tree.paths if p.endswith(MSBUILD_IMPORTS) or kind_of(p) == "nuget")
        return {path.lower(): path for path in found}

    def _nearest(self, start: str, name: str) -> list[str]:
        """Return the nearest file of this name in or above a folder, as a list of one or none."""
        return next(filter(None, (self.files.existing(folder, [name]) for folder in walk_up(start))), [])


def _beside(manifest: str, written: str) -> str:
    """Return the path that a manifest writes relative to its own folder."""
    written = written.replace("\\", "/")
    return written if written.startswith("/") else resolve_path(folder_of(manifest), written)


def _filled(text: str, properties: dict[str, str]) -> str:
    """Return a POM's text with the properties that are known filled in."""
    for _ in range(_MAX_PROPERTY_DEPTH):
        text = re.sub(r"\$\{([^}]*)\}", lambda use: properties.get(use[1], use[0]), text[:1000])
    return text


def _groups_of_requirements(path: str) -> tuple[str, ...]:
    """Return the groups of a requirements file, which only its name and its folder's can tell."""
    *folders, name = path.lower().split("/")
    words = [word for word in re.split(r"[_.-]|requirements", name.rpartition(".")[0]) if word]
    if any(re.fullmatch(_DEVELOPMENT_WORD, word) for word in (*words, *folders[-1:])):
        return ("dev", *words)
    return ("runtime", *words)
