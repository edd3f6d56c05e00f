"""JSON Schemas for editors, made from the models and as lenient as they are about how a value is typed."""

import inspect
from typing import Any

from adr_ledger.ledger.schema.base import JsonSchema, Key, Model, Schema, nested
from adr_ledger.ledger.schema.constraint import ADJUSTMENT, CONSTRAINT
from adr_ledger.ledger.schema.fields import any_of, many
from adr_ledger.ledger.schema.files import DECISION, ConfigModel, TrustModel

_ENTRY: Schema[Any] = Schema(
    CONSTRAINT.core,
    any_of(CONSTRAINT.json, ADJUSTMENT.json),
    [*CONSTRAINT.model_names, *ADJUSTMENT.model_names],
)
SCHEMAS: dict[str, Schema[Any]] = {
    "decision": many(DECISION),
    "constraint": many(_ENTRY),
    "config": nested(ConfigModel),
    "trust": nested(TrustModel),
}

_BLANK = {"type": "null"}


def json_schema(name: str) -> JsonSchema:
    """Return the JSON Schema for one kind of file, named as in SCHEMAS."""
    schema = SCHEMAS[name]
    definitions = {model.__name__: _of_model(model) for model in schema.models()}
    whole = schema.json
    about = {}
    if "$ref" in whole:  # the file is one mapping
        whole = definitions.pop(schema.model_names[0])
        about = {"description": whole.pop("description")}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the one that every YAML editor reads
        "title": f"adr-ledger {name} file",
        **about,
        **any_of(whole, _BLANK),
        "definitions": dict(sorted(definitions.items())),
    }


def _of_model(model: type[Model]) -> JsonSchema:
    schema: JsonSchema = {"title": model.__name__, "type": "object", "additionalProperties": False}
    if model.__doc__:
        schema["description"] = inspect.cleandoc(model.__doc__)
    schema["properties"] = {
        name: _of_key(key, name in model.may_be_blank) for name, key in model.declared.items()
    }
    if required := [name for name, key in model.declared.items() if key.is_required]:
        schema["required"] = required
    return schema


def _of_key(key: Key[Any], may_be_blank: bool) -> JsonSchema:
    schema = dict(key.schema.json)
    if may_be_blank or key.default == "":  # a blank is read as empty text
        schema = any_of(schema, _BLANK)
    if not key.is_required and key.default not in (None, []):
        schema["default"] = key.default
    if key.description:
        schema["description"] = key.description
    return schema
