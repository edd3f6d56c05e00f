"""The schema of the `symbols` check and of its conditions."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    SerializerFunctionWrapHandler,
    Tag,
    model_serializer,
    model_validator,
)

from adr_ledger.ledger.schema.checks import CheckModel, Limits
from adr_ledger.ledger.schema.fields import (
    Count,
    GlobText,
    Keyword,
    Many,
    MissingKey,
    Model,
    PathText,
    Pattern,
    Text,
    refuse,
)
from adr_ledger.ledger.schema.graph_checks import MAX_NAME_LENGTH, MAX_WILDCARDS, ModuleText
from adr_ledger.model.ledger import SpecProblem

_Kind = Literal[
    "type", "class", "interface", "record", "enum", "struct", "trait",
    "function", "method", "constructor", "field", "property",
]  # fmt: skip
_Visibility = Literal["public", "protected", "internal", "package", "private"]
_Quality = Literal[
    "abstract", "static", "async", "final", "nested", "anonymous", "implicit", "annotation", "init"
]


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


_SimpleName = Annotated[Text, AfterValidator(_simple_name)]
_FullName = Annotated[Text, AfterValidator(_full_name)]
_BY_SHAPE = Discriminator(lambda value: "<mapping>" if isinstance(value, dict | Model) else "<text>")
_Nested = Annotated["SymbolConditionModel", Tag("<mapping>")]
_Reference = Annotated[Annotated[_FullName, Tag("<text>")] | _Nested, _BY_SHAPE]
_Parameters = Annotated[Annotated[Count, Tag("<text>")] | _Nested, _BY_SHAPE]


class SymbolConditionModel(Model):
    """A test of a declaration. Every key must hold. Where a key has a list, one of its values is enough."""

    refused_keys = {
        "implements": "`extends` covers interfaces too",
        "returns": "`type` is what a function returns",
        "package": "write `in`",
        "namespace": "write `in`",
    }

    kind: Many[Keyword[_Kind]] = Field([], description="What it is, where `type` covers every kind of type.")
    name: Many[_SimpleName] = Field([], description="Its name, with `*` for any text.")
    matches: Many[Pattern] = Field([], description="An RE2 expression that is found in its name.")
    loosely: bool = Field(False, description="Let `name` ignore letter case, `-` and `_`.")
    in_: Many[ModuleText] = Field(
        [], alias="in", description="Its module, or a module that contains that one."
    )
    path: Many[GlobText] = Field([], description="A glob that its file matches.")
    visibility: Many[Keyword[_Visibility]] = Field([], description="Its visibility, written or by default.")
    is_: Many[Keyword[_Quality]] = Field([], alias="is", description="A modifier, written or implied.")
    extends: Many[_Reference] = Field(
        [], description="A type that it extends or implements, directly or not."
    )
    annotated: Many[_Reference] = Field([], description="An annotation, attribute or decorator that it has.")
    with_: dict[str, Text] = Field(
        {}, alias="with", description="Under `annotated`, the arguments by name or position. `*` is any text."
    )
    type: Many[_Reference] = Field([], description="Its type or return type, or a type argument of that.")
    raw_type: Many[_Reference] = Field([], description="Its type or return type, without the type arguments.")
    of: Many[_Reference] = Field([], description="Under `extends` or `type`, one of the type arguments.")
    parameters: Many[_Parameters] = Field(
        [], description="How many parameters it has, or a condition that one meets."
    )
    owner: Many[_Reference] = Field([], description="The type that declares it.")
    has: Many[_Nested] = Field([], description="A member that it declares.")
    uses: Many[_Reference] = Field([], description="A module, type or member that it refers to.")
    not_: Many[_Nested] = Field([], alias="not", description="None of these conditions holds.")
    any: Many[_Nested] = Field([], description="One of these conditions holds.")
    all: Many[_Nested] = Field([], description="Each of these conditions holds.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        given = self.model_fields_set - {"loosely"}
        refuse(((key.rstrip("_"),), "is empty") for key in sorted(given) if not getattr(self, key))
        if not given:
            refuse([((), MissingKey("needs a key, such as `kind` or `name`"))])
        if self.loosely and not self.name:
            refuse([(("loosely",), "goes with `name`")])
        return self

    @model_serializer(mode="wrap")
    def _only_given_keys(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        return {key: value for key, value in dump(self).items() if value}


class SymbolsCheck(Limits, CheckModel):
    """Judges classes, functions and other declarations by their names, supertypes, members and uses."""

    verbs = ("must", "forbid")

    type: Literal["symbols"]
    that: SymbolConditionModel | None = Field(
        None, description="Which declarations are the subjects. The default is all."
    )
    must: SymbolConditionModel | None = Field(None, description="Each subject that fails this is a finding.")
    forbid: Many[SymbolConditionModel] = Field(
        [], description="Each subject that meets one of these is a finding."
    )
    count: Many[SymbolConditionModel] = Field([], description="Count the subjects that meet one of these.")
    supertypes: dict[_FullName, Many[_FullName]] = Field(
        {}, description="The supertypes of each type that comes from outside the project."
    )
    roots: Many[PathText] = Field([], description="More folders that hold top-level Python packages.")

    def problems(self) -> Iterator[SpecProblem]:
        yield from super().problems()
        for key in filter(self.is_left_empty, ("that", "must", "forbid", "count")):
            yield (key,), "is empty"
