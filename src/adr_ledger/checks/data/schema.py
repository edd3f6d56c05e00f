"""JSON Schema for `data`. References are looked up among the project's files and never fetched."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote, urljoin

from jsonschema import Draft7Validator, Draft202012Validator, SchemaError, _keywords, _legacy_keywords, _utils
from jsonschema.validators import extend, validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from adr_ledger.checks.data.patterns import search_bounded

_MAX_MESSAGE = 300
# For a schema that names no draft. It may be written for draft 7, whose `dependencies` later ones ignore.
_DEFAULT_DIALECT = extend(  # type: ignore[no-untyped-call]
    Draft202012Validator, {"dependencies": Draft7Validator.VALIDATORS["dependencies"]}
)


def problem_in_schemas(path: str, schemas: dict[str, Any]) -> str | None:
    """Return why the schema at `path`, or one that it refers to, cannot be used, if there is a reason."""
    for name, schema in schemas.items():
        if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
            return f"{name} is not a JSON Schema"
        try:
            dialect: Any = validator_for(schema, _DEFAULT_DIALECT)
            dialect.check_schema(schema, format_checker=None)  # it would refuse patterns that `re` lacks
        except SchemaError as error:
            return f"{name} is not a JSON Schema: {error.message[:_MAX_MESSAGE]}"
    # Unknown keywords are ignored, so any other JSON file would pass everything. `format` only annotates.
    keywords = validator_for(schemas[path], _DEFAULT_DIALECT).VALIDATORS.keys() - {"format"}
    if keywords.isdisjoint(schemas[path]):
        return f"{path} has no keyword that could fail"
    return None


def schema_violations(
    path: str, schemas: dict[str, Any], value: Any
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Yield the keys that lead to each part of a value that fails the schema at `path`, with a message.

    Raises ValueError if the schema cannot be applied.
    """
    try:
        with _in_bounded_time():
            violations = list(_validator(path, json.dumps(schemas)).iter_errors(value))
    except Unresolvable as error:
        raise ValueError(f"{path} refers to {error.ref}, which is not among the project's files") from None
    except Exception as error:  # a reference can lead to anything, and the library then fails in any way
        raise ValueError(f"{path} cannot be applied: {error}") from None
    for violation in violations:
        yield tuple(violation.absolute_path), f"does not fit {path}: {violation.message[:_MAX_MESSAGE]}"


@lru_cache(maxsize=64)
def _validator(path: str, schemas_as_json: str) -> Any:
    """Build the validator for the schema at `path`. The schemas come as JSON so that it can be cached."""
    schemas = json.loads(schemas_as_json)
    main = schemas[path]
    dialect = validator_for(main, _DEFAULT_DIALECT)
    base = urljoin(f"file:///{quote(path)}", main.get("$id", ""))
    folder = "/" + posixpath.dirname(path)
    registry: Registry[Any] = Registry().with_resources(
        (uri, Resource.from_contents(schema, DRAFT202012))
        for name, schema in schemas.items()
        # A relative reference starts from the `$id` where there is one, and else from the file.
        for uri in (f"file:///{quote(name)}", urljoin(base, quote(posixpath.relpath("/" + name, folder))))
    )
    return dialect(main | {"$id": base}, registry=registry)


@contextmanager
def _in_bounded_time() -> Iterator[None]:
    """Make the library search in bounded time, and judge `uniqueItems` without comparing every pair.

    It calls `re.search` for four keywords, and goes back to its own validator wherever a schema has
    `$schema`, so replacing keywords would not be enough.
    """
    modules = [vars(module) for module in (_keywords, _legacy_keywords, _utils)]
    for names in modules:
        names["re"] = SimpleNamespace(search=search_bounded)
    vars(_keywords)["uniq"] = _are_unique
    try:
        yield
    finally:
        for names in modules:
            names["re"] = re
        vars(_keywords)["uniq"] = _utils.uniq


def _are_unique(items: list[Any]) -> bool:
    return len(set(map(_hashable, items))) == len(items)


def _hashable(value: Any) -> Any:
    """Return a key that equal JSON values share. `1` equals `1.0`, and differs from `true`."""
    if isinstance(value, dict):
        return frozenset((key, _hashable(each)) for key, each in value.items())
    if isinstance(value, list):
        return list, *map(_hashable, value)
    return isinstance(value, bool), value
