"""What names resolve to: the project's symbols, types, and the uses of either."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from adr_ledger.source.names import join_dotted
from adr_ledger.source.table.model import ARRAY, CONTAINER_KINDS, EITHER, STRUCTURAL, TYPE_KINDS, Declaration


class Symbol:
    """One of the project's declarations, linked to those around and inside it."""

    __slots__ = (
        "declared", "full_name", "has_imports", "kind", "members", "name", "namespace", "outermost", "owner",
        "parameters", "path",
    )  # fmt: skip

    def __init__(self, path: str, declared: Declaration, owner: "Symbol | None", full_name: str) -> None:
        self.path = path
        self.declared = declared
        self.kind = declared.kind
        self.name = declared.name
        self.owner = owner  # None only for the file
        self.full_name = full_name
        self.namespace: str = owner.namespace if owner and self.kind not in CONTAINER_KINDS else full_name
        # The top-level declaration that is or holds this one.
        self.outermost: Symbol = owner.outermost if owner and owner.kind not in CONTAINER_KINDS else self
        self.has_imports = False  # of its own, as a Python function may
        self.members: list[Symbol] = []
        self.parameters: list[Symbol] = []

    def __repr__(self) -> str:
        return f"<{self.kind} {self.full_name}>"

    def outwards(self) -> Iterator["Symbol"]:
        """Yield this symbol and each one around it, ending with the file."""
        symbol: Symbol | None = self
        while symbol:
            yield symbol
            symbol = symbol.owner

    @property
    def scopes(self) -> list["Symbol"]:
        """This symbol and each one around it, up to a namespace or the file."""
        scopes = []
        symbol: Symbol | None = self
        while symbol and symbol.kind not in CONTAINER_KINDS:
            scopes.append(symbol)
            symbol = symbol.owner
        return scopes

    @property
    def is_alias(self) -> bool:
        """Whether it is another name for a type."""
        return self.kind == "alias" or bool(self.declared.stands_for)

    @property
    def is_local(self) -> bool:
        """Whether it is anonymous, or declared inside a function's body or an initializer."""
        for each in self.outwards():
            if each.kind not in CONTAINER_KINDS and not each.name:
                return True
            if each is not self and each.kind not in TYPE_KINDS and each.kind not in CONTAINER_KINDS:
                return True
        return False

    def accepts(self, count: int) -> bool:
        """Return whether it can be called with so many arguments."""
        if count == len(self.parameters):
            return True
        modifiers = [parameter.declared.modifiers for parameter in self.parameters]
        if count > len(modifiers):
            return any("variadic" in each for each in modifiers)
        return count >= sum("optional" not in each and "variadic" not in each for each in modifiers)


class Type(NamedTuple):
    """A resolved type: one of the project's, an outside one, or a type parameter."""

    name: str  # in full if the source tells, and otherwise as written
    symbol: Symbol | None = None  # its declaration, if it is the project's
    arguments: tuple["Type", ...] = ()  # for a type parameter, its bound
    opened: tuple[str, ...] = ()  # if the name is not full: the namespaces that it may come from
    is_parameter: bool = False
    others: tuple["Type", ...] = ()  # what else its name may mean, as after `try: import ... except:`

    @property
    def readings(self) -> tuple["Type", ...]:
        """This type, and the others that its name may mean."""
        return (self._replace(others=()), *self.others) if self.others else (self,)

    def of(self, arguments: tuple["Type", ...]) -> "Type":
        """Return this type with other arguments."""
        return Type(self.name, self.symbol, arguments, self.opened, self.is_parameter, self.others)

    @property
    def full_names(self) -> list[str]:
        """Each full name that it may have."""
        return [self.name, *(f"{namespace}.{self.name}" for namespace in self.opened)]


class Use(NamedTuple):
    """A type that some code refers to, or a member of that type."""

    type: Type  # for a top-level function or property, that declaration
    member: str = ""  # dotted where it goes on through an outside type's fields, as `out.println` does
    symbol: Symbol | None = None  # the member's declaration, if it is the project's
    is_written: bool = False  # whether the code spells the type's name, and does not only get a value of it
    is_inherited: bool = False  # whether the member is reached through a subtype, which is a use of its own
    is_call: bool = False  # whether the name is called, so that an outside one may be a function

    @property
    def full_names(self) -> list[str]:
        return [join_dotted(name, self.member) for name in self.type.full_names]


def as_readings(types: Sequence[Type]) -> Type:
    """Return the first type, with all that the others may be as its other readings."""
    if len(types) == 1:
        return types[0]
    first, *others = dict.fromkeys(reading for each in types for reading in each.readings)
    return first._replace(others=tuple(others))


def one_of(found: Type) -> Iterator[Type]:
    """Yield each reading of a type, with the parts of an `EITHER` in its place."""
    for each in found.readings:
        if each.name == EITHER:
            yield from (part for argument in each.arguments for part in one_of(argument))
        else:
            yield each


def named_type(found: Type | None) -> Type | None:
    """Return a type or the type of an array's elements, unless that is a parameter or has no name."""
    while found and found.name == ARRAY:
        found = found.arguments[0]
    return found if found and found.name not in STRUCTURAL and not found.is_parameter else None


def type_arguments(generic: Type) -> dict[str, Type]:
    """Return a type's arguments by the names of its parameters."""
    if not generic.arguments or not generic.symbol:
        return {}
    names = (name for name, _ in generic.symbol.declared.type_parameters)
    return dict(zip(names, generic.arguments, strict=False))


def substitute(generic: Type, bound: Mapping[str, Type]) -> Type:
    if not bound or not (generic.arguments or generic.is_parameter):
        return generic
    if generic.is_parameter:
        return bound.get(generic.name, generic)
    return generic.of(tuple([substitute(each, bound) for each in generic.arguments]))
