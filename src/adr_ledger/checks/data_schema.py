"""JSON Schema for `data`. References are looked up among the project's files and never fetched."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urljoin

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from adr_ledger.model.ledger import Spec

_MAX_MESSAGE = 300


def unusable(path: str, schemas: dict[str, Any]) -> str | None:
    for name, schema in schemas.items():
        if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
            return f"{name} is not a JSON Schema"
        try:
            validator_for(schema, Draft202012Validator).check_schema(schema)
        except SchemaError as error:
            return f"{name} is not a JSON Schema: {error.message[:_MAX_MESSAGE]}"
    # Unknown keywords are ignored, so any other JSON file would pass everything.
    if not schemas[path].keys() & validator_for(schemas[path], Draft202012Validator).VALIDATORS.keys():
        return f"{path} has no keyword that could fail"
    return None


def misfits(question: Spec, value: Any) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Raises ValueError if the schema cannot be applied."""
    path = question["schema"]
    try:
        errors = list(_validator(path, json.dumps(question["schemas"])).iter_errors(value))
    except Unresolvable as error:
        raise ValueError(f"{path} refers to {error.ref}, which is not among the project's files") from None
    except (RecursionError, re.error) as error:
        raise ValueError(f"{path} cannot be applied: {error}") from None
    for error_found in errors:
        yield tuple(error_found.absolute_path), f"does not fit {path}: {error_found.message[:_MAX_MESSAGE]}"


@lru_cache(maxsize=64)
def _validator(path: str, schemas_as_json: str) -> Any:
    schemas = json.loads(schemas_as_json)
    main = schemas[path]
    base = urljoin(f"file:///{quote(path)}", main.get("$id", ""))
    folder = "/" + posixpath.dirname(path)
    registry: Registry[Any] = Registry().with_resources(
        (uri, Resource.from_contents(schema, DRAFT202012))
        for name, schema in schemas.items()
        # A relative reference starts from the `$id` where there is one, and else from the file.
        for uri in (f"file:///{quote(name)}", urljoin(base, quote(posixpath.relpath("/" + name, folder))))
    )
    return validator_for(main, Draft202012Validator)(main | {"$id": base}, registry=registry)
