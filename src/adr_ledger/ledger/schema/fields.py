"""The kinds of value that the schemas are made of, each taken as people type it."""

import json
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import InitErrorDetails

from adr_ledger.formats.dates import parse_date
from adr_ledger.formats.yaml import Scalar
from adr_ledger.model import globs
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.ledger import UNIT, CheckTypeLookup, SpecProblem

T = TypeVar("T")

MAX_WHOLE_NUMBER = 2**53 - 1  # the most that every JSON reader holds exactly


class Validation:
    """The context of one validation: what it needs from outside, and its notes for error messages."""

    def __init__(
        self,
        check_type: CheckTypeLookup | None = None,
        scopes: Mapping[str, Any] | None = None,
        *,
        skips_unknown_keys: bool = False,
    ) -> None:
        self.scopes = scopes or {}  # those that the config names
        self.skips_unknown_keys = skips_unknown_keys
        self.check_type = check_type
        self.models: dict[int, type[Model]] = {}  # what each mapping was read as, by the id() of its keys


def problems_found_by_type(spec: Any, info: ValidationInfo) -> Iterable[SpecProblem]:
    """Return the mistakes that only a check's type can see, such as a pattern that could never match."""
    if isinstance(info.context, Validation) and info.context.check_type:
        in_a_unit = json.loads(json.dumps(spec).replace(UNIT, "unit")) if UNIT in repr(spec) else spec
        return info.context.check_type(spec).problems(in_a_unit)
    return ()


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, serialize_by_alias=True)

    # Keys that mean nothing when left blank. Any other blank key is a mistake: it may be a gate half written.
    may_be_blank: ClassVar[tuple[str, ...]] = ()
    # Why a key that people expect here does not exist.
    refused_keys: ClassVar[dict[str, str]] = {}

    @classmethod
    def keys_typed(cls) -> list[str]:
        """Return the model's keys as they are written in YAML."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        """Return the mapping that a shorter form of the value stands for."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _normalise(cls, value: Any, info: ValidationInfo) -> Any:
        """Expand a shorthand, and drop the keys that may be blank and are."""
        value = cls.from_shorthand(value)
        if not isinstance(value, dict):
            return value
        if isinstance(info.context, Validation):
            info.context.models.update((id(key), cls) for key in value)
            if info.context.skips_unknown_keys:
                value = {key: value[key] for key in cls.keys_typed() if key in value}
        return {key: item for key, item in value.items() if not (key in cls.may_be_blank and is_null(item))}


def is_null(value: Any) -> bool:
    """Return whether a YAML value is null or was left blank."""
    return value is None or (isinstance(value, Scalar) and value.is_null)


class MissingKey(str):
    """A message which says that a key is needed. Mistyping that key causes one too."""


def refuse(problems: Iterable[SpecProblem]) -> None:
    """Raise all these mistakes at once, each at its own place inside the value being validated."""
    errors = [
        InitErrorDetails(type="value_error", loc=place, input=None, ctx={"error": message})
        for place, message in problems
    ]
    if errors:
        raise ValidationError.from_exception_data("ledger", errors)


def as_list(value: Any) -> list[Any]:
    """Return a list as it is, and any other value as a list of one."""
    return value if isinstance(value, list) else [value]


def keyword(value: Any) -> Any:
    """Return text in lower case and without surrounding space, and any other value as it is."""
    return value.strip().lower() if isinstance(value, str) else value


def tagged_by(key: str) -> BeforeValidator:
    """Return a validator that lets the key which picks a union's member be written in any letter case."""

    def normalise(value: Any) -> Any:
        if isinstance(value, dict) and key in value:
            return {**value, key: keyword(value[key])}
        return value

    return BeforeValidator(normalise)


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text


def _glob(text: str) -> str:
    globs.parse(text)
    return text


def _path(text: str) -> str:
    if "*" in text:
        raise ValueError(f"`{text}`: expected one path, with no wildcard")
    globs.parse(text.replace("{", "").replace("}", ""))
    return "/".join(name for name in globs.nfc(text).split("/") if name not in ("", "."))


def _name(text: str) -> str:
    # Some scripts need the zero-width joiners, which Python does not count as printable.
    if not text.replace("\u200c", "").replace("\u200d", "").isprintable() or len(text) > 200:
        raise ValueError("expected a short name on one line")
    return globs.nfc(text)


def _number(value: Any) -> int | str:
    """Return a whole number as it is and a fraction as text, since a witness holds no fractions."""
    try:
        number = float(str(value).removesuffix("%"))
    except ValueError:
        raise ValueError(f"expected a number, not `{value}`") from None
    if not 0 <= number <= 1_000_000:
        raise ValueError(f"expected a number from 0 to 1,000,000, not `{value}`")
    return int(number) if number.is_integer() else repr(number)


class _OrOne:
    """Lets the JSON Schema of a list also accept a single item."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        array = handler(schema)
        return {"anyOf": [array["items"], array]}


_ANY_SCALAR = WithJsonSchema({"type": ["string", "number", "boolean"]})

Keyword = Annotated[T, BeforeValidator(keyword)]
Many = Annotated[list[T], _OrOne(), BeforeValidator(as_list)]
Verbatim = Annotated[str, _ANY_SCALAR]
Pattern = Annotated[str, Field(min_length=1), _ANY_SCALAR]
Text = Annotated[str, AfterValidator(_not_blank), AfterValidator(str.strip), _ANY_SCALAR]
NameText = Annotated[Text, AfterValidator(_name)]
GlobText = Annotated[Text, AfterValidator(_glob)]
PathText = Annotated[Text, AfterValidator(_path)]
Date = Annotated[Text, AfterValidator(parse_date)]
Count = Annotated[int, Field(ge=0, le=MAX_WHOLE_NUMBER)]
Number = Annotated[int | str, BeforeValidator(_number), WithJsonSchema({"type": ["number", "string"]})]


class PathsModel(Model):
    """A set of paths. You can also write one glob or a list of globs in place of the mapping."""

    may_be_blank = ("exclude",)

    include: Many[GlobText] = Field(["**"], min_length=1, description="Globs for the files to take in.")
    exclude: Many[GlobText] = Field([], description="Globs for the files to leave out.")
    named: Many[NameText] = Field(
        [], exclude=True, description="Scopes that the config defines, in place of `include`."
    )

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if value == {}:
            raise ValueError("is empty; `**` means every file")
        return value if isinstance(value, dict) else {"include": value}

    @model_validator(mode="after")
    def _with_named_scopes(self, info: ValidationInfo) -> Self:
        """Put the globs that the names stand for in their place, so that all else sees the real ones."""
        if "named" not in self.model_fields_set:
            return self
        known = info.context.scopes if isinstance(info.context, Validation) else {}
        if not self.named or "include" in self.model_fields_set:
            refuse([(("named",), "takes the place of `include`, and needs a name")])
        refuse(
            (("named", index), f"the config's `scopes` has no `{name}`{did_you_mean(name, known)}")
            for index, name in enumerate(self.named)
            if name not in known
        )
        scopes = [known[name] for name in self.named]
        if any(scope["exclude"] != scopes[0]["exclude"] for scope in scopes):
            refuse([(("named",), "scopes that exclude different files cannot be joined")])
        include = list(dict.fromkeys(glob for scope in scopes for glob in scope["include"]))
        exclude = [*scopes[0]["exclude"], *self.exclude]
        return self.model_copy(update={"include": include, "exclude": exclude})


class OrGlobs:
    """Lets the JSON Schema of a scope also accept a glob or a list of them."""

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        glob = {"type": ["string", "number", "boolean"]}
        return {"anyOf": [glob, {"type": "array", "items": glob}, handler(schema)]}
