"""Java: a type sees those of its own package without an import."""

from adr_ledger.checks.languages.qualified import QualifiedModules
from adr_ledger.checks.languages.standard import JAVA

_STANDARD = tuple(name + "." for name in JAVA)


class JavaModules(QualifiedModules):
    vendors = ("java", "javax", "jakarta", "jdk", "sun")
    implicit = ("java.lang",)
    front_file = "package-info"

    def is_standard(self, name: str) -> bool:
        return (name + ".").startswith(_STANDARD)

    def visible_from(self, namespace: str) -> list[str]:
        return [namespace]


MODULES = JavaModules
