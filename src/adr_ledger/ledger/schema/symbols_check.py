"""The schema of the `symbols` check and of its conditions."""

import re
from collections.abc import Iterator
from typing import Any

from adr_ledger.ledger.schema.base import (
    MissingKey,
    Model,
    Schema,
    Validation,
    nested,
    optional,
    refuse,
    required,
)
from adr_ledger.ledger.schema.checks import CheckModel, Limits
from adr_ledger.ledger.schema.fields import (
    COUNT,
    GLOB,
    PATH,
    PATTERN,
    STRING,
    SWITCH,
    TEXT,
    keyword,
    literal,
    many,
    mapping,
    text_or_mapping,
)
from adr_ledger.ledger.schema.graph_checks import MAX_NAME_LENGTH, MAX_WILDCARDS, MODULE
from adr_ledger.model.ledger import SpecProblem

_KIND = keyword(
    "type", "class", "interface", "record", "enum", "struct", "trait",
    "function", "method", "constructor", "field", "property",
)  # fmt: skip
_VISIBILITY = keyword("public", "protected", "internal", "package", "private")
_QUALITY = keyword(
    "abstract", "static", "async", "final", "nested", "anonymous", "implicit", "annotation", "init"
)


def _within_limits(text: str) -> str:
    if len(text) > MAX_NAME_LENGTH or len(re.findall(r"\*+", text)) > MAX_WILDCARDS:
        raise ValueError(f"a name has at most {MAX_NAME_LENGTH} characters and {MAX_WILDCARDS} wildcards")
    return text


def _simple_name(text: str) -> str:
    if re.search(r"[.:/^+|()\[\]<>\\,]", re.sub(r"\{[^{}]*\}", "", text)):
        raise ValueError(
            f"`{text}`: expected a simple name, with `*` for any text; "
            "a module goes in `in`, an expression in `matches`, and several names in a list"
        )
    return _within_limits(text)


def _full_name(text: str) -> str:
    """Validate the name of a type or member, and drop what code writes around it."""
    name = re.sub(r"(?:<[\s,]*>|\(\)|`\d+)\Z", "", text)
    if "/" not in name:
        name = name.removeprefix("@").removeprefix("#").strip("[]")
    if re.search(r"[<\[]", name) and "/" not in name:
        raise ValueError(f"`{text}`: give type arguments apart, as in `{{name: List, of: Order}}`")
    if not name or (re.search(r"[,|()\s^\\]|^\.|\.\.|\.$", name) and "/" not in name):
        raise ValueError(f"`{text}`: expected one simple or full name, such as `shop.Order` or `shop.*`")
    return _within_limits(name)


_SIMPLE_NAME = TEXT.after(_simple_name)
_FULL_NAME = TEXT.after(_full_name)
_CONDITION: Schema["SymbolConditionModel"] = nested("SymbolConditionModel")
_REFERENCE = text_or_mapping(_FULL_NAME, _CONDITION)
_PARAMETERS = text_or_mapping(COUNT, _CONDITION)


class SymbolConditionModel(Model):
    """A test of a declaration. Every key must hold. Where a key has a list, one of its values is enough."""

    refused_keys = {
        "implements": "`extends` covers interfaces too",
        "returns": "`type` is what a function returns",
        "package": "write `in`",
        "namespace": "write `in`",
    }

    kind = optional(many(_KIND), [], "What it is, where `type` covers every kind of type.")
    name = optional(many(_SIMPLE_NAME), [], "Its name, with `*` for any text.")
    matches = optional(many(PATTERN), [], "An RE2 expression that is found in its name.")
    loosely = optional(SWITCH, False, "Let `name` ignore letter case, `-` and `_`.")
    in_ = optional(many(MODULE), [], "Its module, or a module that contains that one.")
    path = optional(many(GLOB), [], "A glob that its file matches.")
    visibility = optional(many(_VISIBILITY), [], "Its visibility, written or by default.")
    is_ = optional(many(_QUALITY), [], "A modifier, written or implied.")
    extends = optional(many(_REFERENCE), [], "A type that it extends or implements, directly or not.")
    annotated = optional(many(_REFERENCE), [], "An annotation, attribute or decorator that it has.")
    with_ = optional(
        mapping(STRING, TEXT), {}, "Under `annotated`, the arguments by name or position. `*` is any text."
    )
    type = optional(many(_REFERENCE), [], "Its type or return type, or a type argument of that.")
    raw_type = optional(many(_REFERENCE), [], "Its type or return type, without the type arguments.")
    of = optional(many(_REFERENCE), [], "Under `extends` or `type`, one of the type arguments.")
    parameters = optional(many(_PARAMETERS), [], "How many parameters it has, or a condition that one meets.")
    owner = optional(many(_REFERENCE), [], "The type that declares it.")
    has = optional(many(_CONDITION), [], "A member that it declares.")
    uses = optional(many(_REFERENCE), [], "A module, type or member that it refers to.")
    not_ = optional(many(_CONDITION), [], "None of these conditions holds.")
    any = optional(many(_CONDITION), [], "One of these conditions holds.")
    all = optional(many(_CONDITION), [], "Each of these conditions holds.")

    def validate(self, validation: Validation) -> None:
        given = vars(self).keys() - {"loosely"}
        refuse(((key.rstrip("_"),), "is empty") for key in sorted(given) if not getattr(self, key))
        if not given:
            refuse([((), MissingKey("needs a key, such as `kind` or `name`"))])
        if self.loosely and not self.name:
            refuse([(("loosely",), "goes with `name`")])

    def dump(self, *, defaults: bool = True) -> dict[str, Any]:
        return super().dump(defaults=False)  # a condition has many keys, and few of them are ever given


class SymbolsCheck(Limits, CheckModel):
    """Judges classes, functions and other declarations by their names, supertypes, members and uses."""

    verbs = ("must", "forbid")

    type = required(literal("symbols"))
    that = optional(_CONDITION, None, "Which declarations are the subjects. The default is all.")
    must = optional(_CONDITION, None, "Each subject that fails this is a finding.")
    forbid = optional(many(_CONDITION), [], "Each subject that meets one of these is a finding.")
    count = optional(many(_CONDITION), [], "Count the subjects that meet one of these.")
    supertypes = optional(
        mapping(_FULL_NAME, many(_FULL_NAME)),
        {},
        "The supertypes of each type that comes from outside the project.",
    )
    roots = optional(many(PATH), [], "More folders that hold top-level Python packages.")

    def problems(self) -> Iterator[SpecProblem]:
        yield from super().problems()
        for key in filter(self.is_left_empty, ("that", "must", "forbid", "count")):
            yield (key,), "is empty"
