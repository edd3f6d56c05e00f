"""The modules of Java."""

from adr_ledger.checks.languages.qualified import QualifiedModules
from adr_ledger.checks.languages.standard import JAVA

_JAVA_PREFIXES = tuple(name + "." for name in JAVA)


class JavaModules(QualifiedModules):
    """In Java, a type sees those of its own package without an import."""

    vendors = ("java", "javax", "jakarta", "jdk", "sun")
    implicit_namespaces = ("java.lang",)
    index_module = "package-info"

    def is_standard(self, name: str) -> bool:
        return (name + ".").startswith(_JAVA_PREFIXES)

    def visible_from(self, namespace: str) -> list[str]:
        return [namespace]
