"""Validating YAML against a schema, and reporting each mistake in plain words with its line."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import ErrorDetails, ValidationError

from adr_ledger.formats.text import is_binary
from adr_ledger.formats.yaml import Scalar, Value, YamlError, read_documents
from adr_ledger.ledger.schema.base import HALF_A_CHARACTER, M, MissingKey, Schema, Validation, is_null, nested
from adr_ledger.model.errors import LedgerError, Problem, did_you_mean

_EXPECTED_TYPES = {
    "string_type": "text",
    "list_type": "a list",
    "dict_type": "a mapping",
    "model_attributes_type": "a mapping",
    "union_tag_not_found": "a mapping",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
}


def parse_yaml_file(path: str, text: str, problems: list[Problem]) -> list[Value]:
    """Return a file's YAML documents that are not empty. Mistakes are added to `problems`."""
    if is_binary(text):
        problems.append(Problem(path, None, "is not text; save it as UTF-8"))
        return []
    try:
        documents, doubled = read_documents(text)
    except YamlError as error:
        problems.append(Problem(path, error.line, f"is not valid YAML: {error}"))
        return []
    for key in doubled:
        message = f"the key `{key}` is doubled"
        if key == "id":
            message += "; start each entry of a list with `- `, or put `---` between them"
        problems.append(Problem(path, key.line, message))
    if "!" in text:
        for scalar in _tagged_scalars(documents):
            message = f"YAML takes `{scalar.tag}` for a tag; put it in quotes, or list a glob under `exclude`"
            problems.append(Problem(path, scalar.line, message))
    return documents


def validate_value(
    schema: Schema[Any],
    value: object,
    path: str,
    problems: list[Problem],
    validation: Validation | None = None,
) -> Any:
    """Return the value as an instance of the schema, or add its mistakes to `problems` and return None."""
    validation = validation or Validation()
    try:
        return schema.validate(value, validation)
    except ValidationError as error:
        errors = error.errors(include_url=False)
    if validation.skips_unknown_keys:
        # A key that seems to be missing may be the one that was mistyped, and so skipped.
        errors = [each for each in errors if not isinstance(each.get("ctx", {}).get("error"), MissingKey)]
    problems.extend(_explain_error(error, value, path, validation) for error in errors)
    if not validation.skips_unknown_keys and any(each["type"] == "extra_forbidden" for each in errors):
        # An unknown key keeps a check's patterns from being looked at, and those may be wrong too.
        validate_value(
            schema,
            value,
            path,
            problems,
            Validation(validation.check_type, validation.scopes, skips_unknown_keys=True),
        )
    return None


def validate_file(model: type[M], path: str, text: str, noun: str) -> M:
    """Return a file of one document as an instance of a model, or raise LedgerError with every mistake."""
    problems: list[Problem] = []
    documents = parse_yaml_file(path, text, problems)
    problems += [Problem(path, extra.line, f"{noun} is one YAML document") for extra in documents[1:]]
    valid: M = validate_value(nested(model), documents[0] if documents else {}, path, problems)
    if problems:
        raise LedgerError(problems)
    return valid


def _tagged_scalars(value: Value | list[Value]) -> Iterator[Scalar]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _tagged_scalars(child)
    elif value.tag and value.tag.startswith("!"):
        yield value


def _explain_error(error: ErrorDetails, root: object, path: str, validation: Validation) -> Problem:
    """Turn one of pydantic's errors into a problem with a line, the keys above it and a plain message."""
    location = error["loc"]
    if error["type"] == "union_tag_invalid":
        location += (error["ctx"]["discriminator"].strip("'"),)
    elif error["type"] == "missing":
        location = location[:-1]
    keys, line, value = _locate_error(root, location)
    if error["type"] == "extra_forbidden":
        message = _unknown_key_message(keys.pop(), validation)
    else:
        message = _error_message(error, value)
    return Problem(path, line, f"{'.'.join(keys)}: {message}" if keys else message)


def _locate_error(value: object, location: tuple[int | str, ...]) -> tuple[list[str], int | None, object]:
    """Return the keys, line and raw value at an error's location, skipping steps that only pydantic has."""
    keys = []
    line = getattr(value, "line", None)
    tag_passed = False
    for step in location:
        if isinstance(value, dict):
            # A union's tag comes first in the path, and may be spelled like one of the keys.
            if not tag_passed and step in (str(value.get("type")).lower(), str(value.get("kind")).lower()):
                tag_passed = True
            elif step in value:
                key = next(key for key in value if key == step)  # Unlike `step`, this knows its line.
                keys.append(key)
                value, tag_passed = value[key], False
                line = getattr(key, "line", line)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value, tag_passed = value[step], False
            line = getattr(value, "line", line)
    return keys, line, value


def _unknown_key_message(key: str, validation: Validation) -> str:
    model = validation.models[id(key)]
    if key in model.refused_keys:
        return f"`{key}` is not allowed: {model.refused_keys[key]}"
    known = list(model.declared)
    return f"unknown key `{key}`{did_you_mean(key, known) or '; expected one of ' + ', '.join(known)}"


def _error_message(error: ErrorDetails, value: object) -> str:
    kind, details = error["type"], error.get("ctx", {})
    if kind == "missing":
        return f"`{error['loc'][-1]}` is missing"
    if kind == "value_error":
        return str(details["error"])
    if (is_null(value) and not value) or kind in ("too_short", "string_too_short"):
        return "is empty; give it a value or take the key out"
    if kind == "union_tag_not_found" and isinstance(value, dict):
        return _missing_tag_message(details["discriminator"].strip("'"), list(value))
    if kind in ("literal_error", "union_tag_invalid"):
        choices = (details.get("expected") or details["expected_tags"]).split("'")[1::2]
        hint = did_you_mean(str(value), choices)
        return f"expected one of {', '.join(choices)}, not {_describe_value(value)}{hint}"
    if kind == "string_unicode":
        return HALF_A_CHARACTER
    if kind == "string_type" and isinstance(value, dict | list):
        return f"expected text, not {_describe_value(value)}; put it in quotes if it is meant as text"
    if kind in _EXPECTED_TYPES:
        return f"expected {_EXPECTED_TYPES[kind]}, not {_describe_value(value)}"
    return error["msg"].replace("Input should be", "expected a value") + f", not {_describe_value(value)}"


def _missing_tag_message(tag: str, keys: list[str]) -> str:
    message = f"`{tag}` is missing"
    typos = [key for key in keys if len(key) > 2 and did_you_mean(key, [tag])]
    if typos:
        message += f" (`{typos[0]}` may be a slip for it)"
    if tag == "kind":
        message += ": write `kind: hard` or `kind: tension`"
    return message


def _describe_value(value: object) -> str:
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list):
        return "a list"
    return f"`{str(value)[:80]}`"
