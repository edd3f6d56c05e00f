"""C#: a type sees those of its own namespace and of every one around it without a `using`."""

from adr_ledger.checks.languages.files import folder_of
from adr_ledger.checks.languages.qualified import QualifiedModules


class CSharpModules(QualifiedModules):
    vendors = ("System", "Microsoft")  # projects put extension methods in these
    suffixes = ("", "Attribute")

    def projects(self) -> set[str]:
        return {folder_of(p) for p in self.files.tree.paths if p.endswith(".csproj") and self.files.has(p)}

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] == "System"

    def visible_from(self, namespace: str) -> list[str]:
        parts = namespace.split(".") if namespace else []
        return [".".join(parts[:count]) for count in range(len(parts), -1, -1)]


MODULES = CSharpModules
