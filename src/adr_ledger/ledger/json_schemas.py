"""JSON Schemas for editors, made from the models and as lenient as they are about how a value is typed."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from adr_ledger.ledger.schema.config import ConfigModel
from adr_ledger.ledger.schema.constraint import ConstraintModel
from adr_ledger.ledger.schema.decision import DecisionModel
from adr_ledger.ledger.schema.fields import Many
from adr_ledger.ledger.schema.trust import TrustModel

SCHEMAS: dict[str, Any] = {
    "decision": Many[DecisionModel],
    "constraint": Many[ConstraintModel],
    "config": ConfigModel,
    "trust": TrustModel,
}

_BLANK = {"type": "null"}


def json_schema(name: str) -> dict[str, Any]:
    schema = TypeAdapter(SCHEMAS[name]).json_schema(
        schema_generator=_AsTyped, ref_template="#/definitions/{model}"
    )
    definitions = schema.pop("$defs", {})
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the one that every YAML editor reads
        "title": f"adr-ledger {name} file",
        **_or(schema, _BLANK),
        "definitions": definitions,
    }


class _AsTyped(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        return _keywords(schema["expected"])

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        words = ["true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "0", "1"]
        bit = {"type": "integer", "minimum": 0, "maximum": 1}
        return {"anyOf": [{"type": "boolean"}, _in_any_case(words), bit]}

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        return {"anyOf": [super().int_schema(schema), {"type": "string", "pattern": "^[0-9][0-9_]*$"}]}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])  # None means that the key was left out

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        made = super().default_schema(schema)
        if made.get("default") == "":  # a blank is read as empty text
            return _or(made, _BLANK)
        return {key: value for key, value in made.items() if key != "default" or value not in (None, [])}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        # An editor offers only the tags of the members that fit so far, unless they are all listed here.
        tags = {str(schema["discriminator"]): _keywords(list(map(str, schema["choices"])))}
        return {"properties": tags, "anyOf": super().tagged_union_schema(schema)["oneOf"]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        made = super().model_schema(schema)
        properties = made["properties"]
        if schema["cls"] is DecisionModel:  # `- Redis: too costly` is taken for a sentence
            mappings = {"type": ["object", "array"]}
            properties["alternatives"] = _or(properties["alternatives"], mappings)
        for key in getattr(schema["cls"], "may_be_blank", ()):
            if key in properties:
                properties[key] = _or(properties[key], _BLANK)
        return made


def _or(schema: JsonSchemaValue, other: JsonSchemaValue) -> JsonSchemaValue:
    about = {key: schema[key] for key in ("description", "default") if key in schema}
    rest = {key: value for key, value in schema.items() if key not in about}
    return about | {"anyOf": [*(rest["anyOf"] if list(rest) == ["anyOf"] else [rest]), other]}


def _keywords(words: list[str]) -> JsonSchemaValue:
    """The enum is what an editor offers, and the pattern what it lets through."""
    return {"anyOf": [{"enum": words}, _in_any_case(words)]}


def _in_any_case(words: list[str]) -> JsonSchemaValue:
    spelled = (
        "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else f"[{c}]" for c in word) for word in words
    )
    said = f"Expected one of: {', '.join(words)}."
    return {"type": "string", "pattern": f"^({'|'.join(spelled)})$", "patternErrorMessage": said}
