"""The names of C#, where a project's files and settings can open a namespace for all of it."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from adr_ledger.formats.text import one_line
from adr_ledger.source.languages.base import FileRead, TrackedFiles
from adr_ledger.source.languages.stdlib import CSHARP_IMPLICIT
from adr_ledger.source.names import ImportPlace, join_dotted
from adr_ledger.source.paths import folder_of, join_path, nearest, path_below, walk_up
from adr_ledger.source.probes import Engine, Probe, Source
from adr_ledger.source.table.model import Declaration, Import, as_named, parse_type
from adr_ledger.source.table.namespaces import NamespaceTable
from adr_ledger.source.table.symbols import Type

_KEYWORDS = {
    "bool": "Boolean", "byte": "Byte", "sbyte": "SByte", "char": "Char", "decimal": "Decimal",
    "double": "Double", "float": "Single", "int": "Int32", "uint": "UInt32", "long": "Int64",
    "ulong": "UInt64", "short": "Int16", "ushort": "UInt16", "object": "Object", "string": "String",
    "void": "Void",
}  # fmt: skip
# The files whose usings hold for the Razor files in their folder and below, by the ending of those.
_RAZOR_IMPORTS = {".razor": "_Imports.razor", ".cshtml": "_ViewImports.cshtml"}
_PROPERTIES = "Directory.Build.props"

_PlainSettings = tuple[Any, ...]  # `_Settings` as the scanner keeps them


class _Settings(NamedTuple):
    """What an MSBuild file says about names."""

    usings: list[Import]
    removed: list[str]  # the implicit usings that it takes away, or that its SDK lacks
    has_implicit_usings: bool | None  # None if it does not say
    root_namespace: str = ""


class DotnetTable(NamespaceTable):
    type_suffixes = ("", "Attribute")
    primitives = {word: Type(name, opened=("System",)) for word, name in _KEYWORDS.items()}
    nests_namespaces = True
    has_conditional_imports = True
    element_members = frozenset(
        ("First", "FirstOrDefault", "Last", "LastOrDefault", "Single", "SingleOrDefault", "Value", "Result")
    )
    collection_members = frozenset(("Where", "OrderBy", "ToList", "ToArray", "Values", "ConfigureAwait"))

    def __init__(self, files: TrackedFiles, sources: Sequence[str]) -> None:
        super().__init__(files, sources)
        self._projects: dict[str, list[str]] = {}  # the project files in each folder
        for path in files.tree.paths:
            if path.endswith(".csproj") and files.exists(path):
                self._projects.setdefault(folder_of(path), []).append(path)
        self._project_of_folder: dict[str, str] = {}
        self._global_imports: dict[str, list[tuple[str, Import]]] = {}
        for path, table in self.tables.items():
            written = self._global_imports.setdefault(self.project_of(path), [])
            written += [(path, each) for each in table.imports() if each.is_global]
        build_files = tuple(path for path in files.tree.paths if path.endswith((".csproj", _PROPERTIES)))
        said = files.scanner.answers(build_files, Probe(settings_engine, ""))
        self._settings = {project: self._settings_of(project, said) for project in self._global_imports}
        self._implicit = {project: _implicit_usings(each) for project, each in self._settings.items()}
        for path in sources:
            if path.endswith(".razor"):
                self.add_namespace(self.namespace_of(path))

    def _settings_of(self, project: str, said: Mapping[str, _PlainSettings]) -> list[tuple[str, _Settings]]:
        """Return what each of a project's MSBuild files says, the one that has the last word first."""
        above = [join_path(folder, _PROPERTIES) for folder in walk_up(project)]
        found = []
        for path in filter(self.files.exists, (*self._projects.get(project, ()), *above)):
            self.files.inputs.add(FileRead(path))
            if path in said:
                settings = _Settings(as_named(Import, said[path][0]), *said[path][1:])
                found.append((path, settings))
                self._global_imports[project] += [(path, each) for each in settings.usings]
            else:
                self.files.mark_unreadable(path, "does not parse")
        return found

    def shared_names(self) -> list[object]:
        razor = [
            (path, table.namespaces, table.imports())
            for path, table in self.tables.items()
            if path.endswith(tuple(_RAZOR_IMPORTS.values()))
        ]
        of_projects = self._projects, self._settings, self._global_imports, self._implicit
        return [*super().shared_names(), sorted(self.namespaces), razor, *of_projects]

    def project_of(self, path: str) -> str:
        folder = folder_of(path)
        if folder not in self._project_of_folder:
            self._project_of_folder[folder] = nearest(folder, self._projects) or ""
        return self._project_of_folder[folder]

    def module_of(self, path: str, declared: Declaration) -> str:
        return self.namespace_of(path) if path.endswith(tuple(_RAZOR_IMPORTS)) else declared.name

    def namespace_of(self, path: str) -> str:
        written = super().namespace_of(path)
        if written or not path.endswith(tuple(_RAZOR_IMPORTS)):
            return written
        # A Razor file's folders follow the nearest `@namespace` above it, or else its project's namespace.
        folder = self.project_of(path)
        root = next(filter(None, (each.root_namespace for _, each in self._settings[folder])), "")
        for project in self._projects.get(folder, ()):
            root = root or project.rpartition("/")[2].removesuffix(".csproj")
        for file in self._razor_imports(path):
            if self.tables[file].namespaces[0]:
                folder, root = folder_of(file), self.tables[file].namespaces[0]
                break
        return join_dotted(root, folder_of(path_below(folder, path)).replace("/", "."))

    def _razor_imports(self, path: str) -> list[str]:
        """Return the files whose directives hold for a Razor file, nearest first."""
        name = _RAZOR_IMPORTS.get(path[path.rfind(".") :])
        files = (join_path(folder, name) for folder in walk_up(folder_of(path))) if name else ()
        return [file for file in files if file in self.tables and file != path]

    def global_imports(self, path: str) -> Sequence[tuple[str, Import]]:
        shared = [(file, each) for file in self._razor_imports(path) for each in self.tables[file].imports()]
        return self._global_imports[self.project_of(path)] + shared

    def implicit_namespaces(self, path: str) -> Sequence[str]:
        return self._implicit[self.project_of(path)]

    def is_full_name(self, name: str) -> bool:
        return name.startswith(("System.", "Microsoft."))

    def first_use(self, namespace: str, path: str) -> ImportPlace | None:
        """Return where a file first uses an outside namespace that is open in its whole project.

        Only the contents of the SDK's implicit usings are known. Any file may be using another namespace.
        """
        known = _implicit_names().get(namespace)
        if known is None:
            return 1, 1, 0
        symbols = self.symbols(path)
        for root, steps, owner, place in self.references(path):
            first = parse_type(root).name if root else steps[0]
            words = {
                first,
                first + "Attribute",
                *(step.partition("/")[0] + "/" for step in steps if "/" in step),
            }
            for word in known.intersection(words):
                uses = self.follow((root, steps), symbols[owner])[1]
                if word.endswith("/"):
                    if not any(use.symbol and use.member == word[:-1] for use in uses):
                        return place
                elif any(use.is_written and namespace in use.type.opened for use in uses):
                    return place
        return None


def _implicit_usings(files: Sequence[tuple[str, _Settings]]) -> Sequence[str]:
    """Return the namespaces that the SDK opens in a project with these MSBuild files."""
    # A file that is not read, such as an imported .props, may turn them on, so only a plain no counts.
    settings = [each for _, each in files]
    said = [each.has_implicit_usings for each in settings if each.has_implicit_usings is not None]
    if said and not said[0]:
        return ()
    return [name for name in CSHARP_IMPLICIT if not any(name in each.removed for each in settings)]


@cache
def _implicit_names() -> dict[str, frozenset[str]]:
    """Return the types of each implicit using, and its extension methods with a `/` after each."""
    text = Path(__file__).with_name("implicit_usings.txt").read_text(encoding="utf-8")
    return {namespace: frozenset(names) for namespace, *names in map(str.split, text.splitlines())}


def settings_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine that reads an MSBuild file's settings. One that does not parse has no answer."""

    def read(source: Source) -> dict[str, _PlainSettings]:
        try:
            settings = _parse_settings(source.text)
        except (ValueError, RecursionError):
            return {}
        return {"": (list(map(tuple, settings.usings)), *settings[1:])}

    return read


def _parse_settings(text: str) -> _Settings:
    settings = _Settings([], [], None)
    if "Microsoft.NET.Sdk" in text and "Microsoft.NET.Sdk.Web" not in text:
        is_host = "Sdk.Worker" in text or "Sdk.BlazorWebAssembly" in text
        lacking = "Microsoft.AspNetCore." if is_host else "Microsoft."
        settings.removed.extend(name for name in CSHARP_IMPLICIT if name.startswith(lacking))
    if not any(tag in one_line(text) for tag in ("<Using ", "<ImplicitUsings", "<RootNamespace")):
        return settings
    from adr_ledger.source.manifests.base import ManifestDocument, xml_text  # a warm run parses none

    for keys, element in ManifestDocument(text, "xml").elements():
        if keys[-2] == "Using":
            for name in filter(None, map(str.strip, xml_text(element, "Include").split(";"))):
                settings.usings.append(Import((1, 1, 0), name, xml_text(element, "Alias") or "*", 0, True))
            settings.removed.extend(map(str.strip, xml_text(element, "Remove").split(";")))
        if (root := xml_text(element, "RootNamespace")) and "$" not in root:
            settings = settings._replace(root_namespace=root)
        if said := xml_text(element, "ImplicitUsings").lower():
            settings = settings._replace(has_implicit_usings=said not in ("disable", "false"))
    return settings
