"""The names of Java and Kotlin, which see each other's declarations."""

from collections.abc import Mapping, Sequence

from adr_ledger.source.table.namespaces import NamespaceTable
from adr_ledger.source.table.symbols import Symbol, Type, Use

_KOTLIN_DEFAULTS = (
    "kotlin", "kotlin.annotation", "kotlin.collections", "kotlin.comparisons", "kotlin.io", "kotlin.ranges",
    "kotlin.sequences", "kotlin.text", "kotlin.jvm", "java.lang",
)  # fmt: skip
_PRIMITIVES = ("void", "boolean", "byte", "short", "int", "long", "char", "float", "double")


class JvmTable(NamespaceTable):
    primitives = {name: Type(name) for name in _PRIMITIVES}
    infers_member_types = True  # in Kotlin
    element_members = frozenset(
        ("get", "getFirst", "getLast", "next", "orElse", "orElseGet", "orElseThrow", "peek", "poll", "pop")
    ) | {"first", "firstOrNull", "last", "lastOrNull", "single"}
    collection_members = frozenset(
        ("iterator", "values", "stream", "filter", "sorted", "findFirst", "toList")
    )

    def implicit_namespaces(self, path: str) -> Sequence[str]:
        return ("java.lang",) if path.endswith(".java") else _KOTLIN_DEFAULTS

    def other_spelling(self, step: str) -> str:
        # Kotlin reads a getter as a property, Java the reverse, and Lombok makes getters from fields.
        if step.startswith("get") and step.endswith("/0"):
            return step[3:4].lower() + step[4:-2]
        return step if "/" in step else f"get{step[:1].upper()}{step[1:]}/0"

    def _result(self, overloads: Sequence[Symbol], bound: Mapping[str, Type], uses: list[Use]) -> Type | None:
        method = overloads[0]
        # A signature-polymorphic method (JLS 15.12.3) takes its types from each call.
        if (
            "native" in method.declared.modifiers
            and method.namespace == "java.lang.invoke"
            and [each.declared.modifiers for each in method.parameters] == [("variadic",)]
        ):
            return None
        return super()._result(overloads, bound, uses)

    def outside_type_length(self, names: Sequence[str]) -> int:
        # By convention a package is in lower case, and a class starts with a capital.
        for count, name in enumerate(names, 1):
            if name[:1].isupper():
                return count
        return len(names)

    def is_full_name(self, name: str) -> bool:
        return name[:1].islower() and "." in name and not name.islower()
