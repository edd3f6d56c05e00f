"""The kinds of value that the schemas are made of, each taken as people type it."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic_core import core_schema

from adr_ledger.formats.dates import parse_date
from adr_ledger.ledger.schema.base import (
    HALF_A_CHARACTER,
    JsonSchema,
    M,
    Model,
    Schema,
    Validation,
    nested,
    optional,
    refuse,
)
from adr_ledger.model import globs
from adr_ledger.model.errors import did_you_mean
from adr_ledger.model.ledger import UNIT, SpecProblem

T = TypeVar("T")
U = TypeVar("U")

MAX_WHOLE_NUMBER = 2**53 - 1  # the most that every JSON reader holds exactly

_ANY_SCALAR = {"type": ["string", "number", "boolean"]}  # YAML's scalars are all read as text
_SWITCH_WORDS = ("true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "0", "1")


def problems_found_by_type(spec: Any, validation: Validation) -> Iterable[SpecProblem]:
    """Return the mistakes that only a check's type can see, such as a pattern that could never match."""
    text = json.dumps(spec, ensure_ascii=False)
    # pydantic-core does not look into the values that it takes as they are.
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        return [((), HALF_A_CHARACTER)]
    if not validation.check_type:
        return ()
    in_a_unit = json.loads(text.replace(UNIT, "unit")) if UNIT in text else spec
    return validation.check_type(spec).problems(in_a_unit)


def as_list(value: Any) -> list[Any]:
    """Return a list as it is, and any other value as a list of one."""
    return value if isinstance(value, list) else [value]


def many(item: Schema[T], *, may_be_empty: bool = True) -> Schema[list[T]]:
    """Return the schema of a list, for which a single item will do."""
    core = core_schema.list_schema(item.core, min_length=None if may_be_empty else 1)
    array: JsonSchema = {"type": "array", "items": item.json}
    if not may_be_empty:
        array["minItems"] = 1
    return Schema[list[T]](core, {"anyOf": [item.json, array]}, item.model_names).before(as_list)


def mapping(key: Schema[str], value: Schema[T]) -> Schema[dict[str, T]]:
    """Return the schema of a mapping whose keys the author chooses."""
    core = core_schema.dict_schema(key.core, value.core)
    return Schema(core, {"type": "object", "additionalProperties": value.json}, value.model_names)


def whole_number(least: int, most: int) -> Schema[int]:
    number = {"type": "integer", "minimum": least, "maximum": most}
    digits = {"type": "string", "pattern": "^[0-9][0-9_]*$"}
    return Schema(core_schema.int_schema(ge=least, le=most), {"anyOf": [number, digits]})


def literal(*words: str) -> Schema[str]:
    """Return the schema of one of these words. An editor offers them, and allows any letter case."""
    json = {"anyOf": [{"enum": list(words)}, _in_any_case(words)]}
    return Schema(core_schema.literal_schema(list(words)), json)


def keyword(*words: str) -> Schema[str]:
    """Return the schema of one of these words, in any letter case."""
    return any_case(literal(*words))


def any_case(schema: Schema[T]) -> Schema[T]:
    """Return a schema that reads text in lower case, and without surrounding space."""
    return schema.before(_folded)


def tagged_by(tag: str, models: Mapping[str, type[M]]) -> Schema[M]:
    """Return the schema of one of these models, chosen by a key whose value may be in any letter case."""

    def fold_tag(value: Any) -> Any:
        if isinstance(value, dict) and tag in value:
            return {**value, tag: _folded(value[tag])}
        return value

    members = {word: nested(model) for word, model in models.items()}
    core = core_schema.tagged_union_schema({word: each.core for word, each in members.items()}, tag)
    # An editor offers only the tags of the members that fit so far, unless they are all listed here.
    json = any_of(*(each.json for each in members.values())) | {"properties": {tag: literal(*models).json}}
    return Schema[M](core, json, [model.__name__ for model in models.values()]).before(fold_tag)


def text_or_mapping(short: Schema[T], long: Schema[U]) -> Schema[T | U]:
    """Return the schema of a value with two forms. Only the mistakes of the form that it has are told."""
    core = core_schema.tagged_union_schema(
        {"<text>": short.core, "<mapping>": long.core},
        lambda value: "<mapping>" if isinstance(value, dict) else "<text>",
    )
    return Schema(core, {"anyOf": [short.json, long.json]}, long.model_names)


def or_globs(paths: Schema[T]) -> Schema[T]:
    """Let an editor accept a glob or a list of them, in place of a mapping of paths."""
    return paths.shown_as(any_of(many(GLOB).json, paths.json))


def any_of(*choices: JsonSchema) -> JsonSchema:
    """Return the union of JSON Schemas. The members of one that is a union itself are taken in."""
    members: list[JsonSchema] = []
    for choice in choices:
        members += choice["anyOf"] if list(choice) == ["anyOf"] else [choice]
    return {"anyOf": members}


def _in_any_case(words: tuple[str, ...]) -> JsonSchema:
    # JSON Schema's patterns have no flag to ignore case, so `no` becomes `[nN][oO]`.
    spelled = ["".join(f"[{c}{c.upper()}]" if c.isalpha() else f"[{c}]" for c in word) for word in words]
    message = f"Expected one of: {', '.join(words)}."
    return {"type": "string", "pattern": f"^({'|'.join(spelled)})$", "patternErrorMessage": message}


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _trimmed(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text.strip()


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


ANY: Schema[Any] = Schema(core_schema.any_schema(), {})
STRING: Schema[str] = Schema(core_schema.str_schema(), {"type": "string"})
VERBATIM = STRING.shown_as(_ANY_SCALAR)
PATTERN: Schema[str] = Schema(core_schema.str_schema(min_length=1), _ANY_SCALAR)
TEXT = VERBATIM.after(_trimmed)
NAME = TEXT.after(_name)
GLOB = TEXT.after(_glob)
PATH = TEXT.after(_path)
DATE = TEXT.after(parse_date)
COUNT = whole_number(0, MAX_WHOLE_NUMBER)
NUMBER = ANY.after(_number).shown_as({"type": ["number", "string"]})
SWITCH: Schema[bool] = Schema(
    core_schema.bool_schema(),
    any_of({"type": "boolean"}, _in_any_case(_SWITCH_WORDS), {"type": "integer", "minimum": 0, "maximum": 1}),
)


class PathsModel(Model):
    """A set of paths. You can also write one glob or a list of globs in place of the mapping."""

    may_be_blank = ("exclude",)

    include = optional(many(GLOB, may_be_empty=False), ["**"], "Globs for the files to take in.")
    exclude = optional(many(GLOB), [], "Globs for the files to leave out.")
    named = optional(
        many(NAME), [], "Scopes that the config defines, in place of `include`.", is_dumped=False
    )

    @classmethod
    def prepare(cls, value: Any) -> Any:
        if value == {}:
            raise ValueError("is empty; `**` means every file")
        return value if isinstance(value, dict) else {"include": value}

    def validate(self, validation: Validation) -> None:
        """Put the globs that the names stand for in their place, so that all else sees the real ones."""
        if not self.is_given("named"):
            return
        known = validation.scopes
        if not self.named or self.is_given("include"):
            refuse([(("named",), "takes the place of `include`, and needs a name")])
        refuse(
            (("named", index), f"the config's `scopes` has no `{name}`{did_you_mean(name, known)}")
            for index, name in enumerate(self.named)
            if name not in known
        )
        scopes = [known[name] for name in self.named]
        if any(scope["exclude"] != scopes[0]["exclude"] for scope in scopes):
            refuse([(("named",), "scopes that exclude different files cannot be joined")])
        self.include = list(dict.fromkeys(glob for scope in scopes for glob in scope["include"]))
        self.exclude = [*scopes[0]["exclude"], *self.exclude]


PATHS = or_globs(nested(PathsModel))
