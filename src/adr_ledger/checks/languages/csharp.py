"""C#: a type sees those of its own namespace and of every one around it without a `using`."""

from collections.abc import Sequence
from typing import Any

from adr_ledger.checks.languages.files import Files, folder_of, joined, upwards
from adr_ledger.checks.languages.qualified import QualifiedModules, Shared
from adr_ledger.checks.languages.standard import CSHARP_IMPLICIT, CSHARP_NAMESPACES
from adr_ledger.formats.text import one_line


class CSharpModules(QualifiedModules):
    vendors = ("System", "Microsoft")  # projects put extension methods in these
    implicit = CSHARP_IMPLICIT
    namespaces = CSHARP_NAMESPACES
    suffixes = ("", "Attribute")

    def __init__(self, files: Files, sources: Sequence[str], settings: None) -> None:
        super().__init__(files, sources, settings)
        for path in files.tree.paths:
            if path.endswith(".csproj") and files.has(path):
                self.projects.setdefault(folder_of(path), []).append(path)

    def shared_by(self, project: str) -> list[Shared]:
        above = [joined(folder, "Directory.Build.props") for folder in upwards(project)]
        shared = []
        for path in filter(self.files.has, (*self.projects.get(project, ()), *above)):
            if (usings := self.files.parsed(path, _usings)) is None:
                self.files.refuse(path, "does not parse")
            shared += [Shared(path, name, alias) for name, alias in (usings or {}).get("items", ())]
        return shared

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] == "System"

    def visible_from(self, namespace: str) -> list[str]:
        parts = namespace.split(".") if namespace else []
        return [".".join(parts[:count]) for count in range(len(parts), -1, -1)]


def _usings(text: str) -> dict[str, Any]:
    """Each `<Using>` item's name and alias."""
    if "<Using " not in one_line(text):
        return {}
    from adr_ledger.checks.manifests.entries import Document, text_of

    return {
        "items": [
            (name.strip(), text_of(element, "Alias"))
            for place, element in Document(text, "xml").elements()
            for name in text_of(element, "Include").split(";")
            if place[-2] == "Using" and name.strip()
        ]
    }


MODULES = CSharpModules
