"""The modules of C#."""

from collections.abc import Sequence

from adr_ledger.checks.languages.files import TrackedFiles, folder_of, join_path, walk_up
from adr_ledger.checks.languages.qualified import GlobalImport, QualifiedModules
from adr_ledger.checks.languages.standard import CSHARP_IMPLICIT, CSHARP_NAMESPACES
from adr_ledger.checks.manifests.entries import ManifestDocument, xml_text
from adr_ledger.formats.text import one_line


class CSharpModules(QualifiedModules):
    """In C#, a type sees those of its own namespace, and of every one around it, without a `using`."""

    vendors = ("System", "Microsoft")  # projects put extension methods in these
    implicit_namespaces = CSHARP_IMPLICIT
    known_namespaces = CSHARP_NAMESPACES
    type_suffixes = ("", "Attribute")

    def __init__(self, files: TrackedFiles, sources: Sequence[str], roots: frozenset[str]) -> None:
        super().__init__(files, sources, roots)
        for path in files.tree.paths:
            if path.endswith(".csproj") and files.exists(path):
                self.projects.setdefault(folder_of(path), []).append(path)

    def imports_in_settings(self, project: str) -> list[GlobalImport]:
        above = [join_path(folder, "Directory.Build.props") for folder in walk_up(project)]
        imports = []
        for path in filter(self.files.exists, (*self.projects.get(project, ()), *above)):
            usings = self.files.parse(path, _parse_using_items)
            if usings is None:
                self.files.mark_unreadable(path, "does not parse")
            else:
                imports += [GlobalImport(path, name, alias) for name, alias in usings]
        return imports

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] == "System"

    def visible_from(self, namespace: str) -> list[str]:
        parts = namespace.split(".") if namespace else []
        return [".".join(parts[:count]) for count in range(len(parts), -1, -1)]


def _parse_using_items(text: str) -> list[tuple[str, str]]:
    """Return the name and the alias of each `<Using>` item of an MSBuild file."""
    if "<Using " not in one_line(text):
        return []
    usings = []
    for keys, element in ManifestDocument(text, "xml").elements():
        if keys[-2] == "Using":
            names = map(str.strip, xml_text(element, "Include").split(";"))
            usings += [(name, xml_text(element, "Alias")) for name in names if name]
    return usings
