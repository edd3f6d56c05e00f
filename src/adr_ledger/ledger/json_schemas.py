"""JSON Schemas for editors, made from the models and as lenient as they are about how a value is typed."""

import re
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from adr_ledger.ledger.schema.constraint import AdjustmentModel, ConstraintModel
from adr_ledger.ledger.schema.fields import Many
from adr_ledger.ledger.schema.files import ConfigModel, DecisionModel, TrustModel

SCHEMAS: dict[str, Any] = {
    "decision": Many[DecisionModel],
    "constraint": Many[ConstraintModel | AdjustmentModel],
    "config": ConfigModel,
    "trust": TrustModel,
}

_BLANK = {"type": "null"}


def json_schema(name: str) -> JsonSchemaValue:
    """Return the JSON Schema for one kind of file, named as in SCHEMAS."""
    schema = TypeAdapter(SCHEMAS[name]).json_schema(
        schema_generator=_LenientSchemaGenerator, ref_template="#/definitions/{model}"
    )
    definitions = schema.pop("$defs", {})
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the one that every YAML editor reads
        "title": f"adr-ledger {name} file",
        **_allow_also(schema, _BLANK),
        "definitions": definitions,
    }


class _LenientSchemaGenerator(GenerateJsonSchema):
    """Generates schemas that allow what the loader allows, such as `yes` for true and any letter case."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def literal_schema(self, schema: core_schema.LiteralSchema) -> JsonSchemaValue:
        return _keyword_schema(schema["expected"])

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        words = ["true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "0", "1"]
        bit = {"type": "integer", "minimum": 0, "maximum": 1}
        return {"anyOf": [{"type": "boolean"}, _any_case_schema(words), bit]}

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        return {"anyOf": [super().int_schema(schema), {"type": "string", "pattern": "^[0-9][0-9_]*$"}]}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])  # None means that the key was left out

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        result = super().default_schema(schema)
        if result.get("default") == "":  # a blank is read as empty text
            return _allow_also(result, _BLANK)
        return {key: value for key, value in result.items() if key != "default" or value not in (None, [])}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        if callable(schema["discriminator"]):  # the members differ in shape, and no key tells them apart
            return {"anyOf": super().tagged_union_schema(schema)["oneOf"]}
        # An editor offers only the tags of the members that fit so far, unless they are all listed here.
        tags = {str(schema["discriminator"]): _keyword_schema(list(map(str, schema["choices"])))}
        return {"properties": tags, "anyOf": super().tagged_union_schema(schema)["oneOf"]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        result = super().model_schema(schema)
        properties = result["properties"]
        if schema["cls"] is DecisionModel:  # `- Redis: too costly` is taken for a sentence
            mappings = {"type": ["object", "array"]}
            properties["alternatives"] = _allow_also(properties["alternatives"], mappings)
        for key in getattr(schema["cls"], "may_be_blank", ()):
            if key in properties:
                properties[key] = _allow_also(properties[key], _BLANK)
        return result


def _allow_also(schema: JsonSchemaValue, other: JsonSchemaValue) -> JsonSchemaValue:
    """Return a union of two schemas, with the first one's description and default on the outside."""
    about = {key: schema[key] for key in ("description", "default") if key in schema}
    rest = {key: value for key, value in schema.items() if key not in about}
    choices = rest["anyOf"] if list(rest) == ["anyOf"] else [rest]
    return about | {"anyOf": [*choices, other]}


def _keyword_schema(words: list[str]) -> JsonSchemaValue:
    """Return a schema with which an editor offers these words, and accepts them in any letter case."""
    return {"anyOf": [{"enum": words}, _any_case_schema(words)]}


def _any_case_schema(words: list[str]) -> JsonSchemaValue:
    # JSON Schema's patterns have no flag to ignore case, so `no` becomes `[nN][oO]`.
    spelled = [
        re.sub("[a-z]", lambda c: f"[{c[0]}{c[0].upper()}]", re.sub("[^a-z]", r"[\g<0>]", w)) for w in words
    ]
    message = f"Expected one of: {', '.join(words)}."
    return {"type": "string", "pattern": f"^({'|'.join(spelled)})$", "patternErrorMessage": message}
