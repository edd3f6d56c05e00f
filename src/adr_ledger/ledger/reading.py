"""One YAML file through one schema, with each mistake in plain words and on its line."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from adr_ledger.formats.text import is_binary
from adr_ledger.formats.yaml_values import Scalar, Value, YamlError, read_documents
from adr_ledger.ledger.schema.fields import MissingKey, Validation, is_null
from adr_ledger.model.errors import LedgerError, Problem, did_you_mean

_EXPECTED = {
    "string_type": "text",
    "list_type": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
    "model_attributes_type": "a mapping",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
}


def documents_in(path: str, text: str, problems: list[Problem]) -> list[Value]:
    """The YAML documents that are not empty. Mistakes are added to `problems`."""
    if is_binary(text):
        problems.append(Problem(path, None, "is not text; save it as UTF-8"))
        return []
    try:
        documents, doubled = read_documents(text)
    except YamlError as error:
        problems.append(Problem(path, error.line, f"is not valid YAML: {error}"))
        return []
    hint = "; start each entry of a list with `- `, or put `---` between them"
    problems += [
        Problem(path, key.line, f"the key `{key}` is doubled{hint * (key == 'id')}") for key in doubled
    ]
    for tagged in _tagged(documents) if "!" in text else ():
        said = f"YAML takes `{tagged.tag}` for a tag; put it in quotes, or list a glob under `exclude`"
        problems.append(Problem(path, tagged.line, said))
    return documents


def _tagged(value: Any) -> Iterator[Scalar]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _tagged(child)
    elif value.tag and value.tag.startswith("!"):
        yield value


def validated(
    schema: Any, value: Any, path: str, problems: list[Problem], validation: Validation | None = None
) -> Any:
    """The value as an instance of the schema, or None with its mistakes added to `problems`."""
    validation = validation or Validation()
    try:
        return adapter_for(schema).validate_python(value, context=validation)
    except ValidationError as error:
        errors = error.errors()
    if validation.skips_unknown_keys:
        # A key that seems to be missing may be the one that was mistyped, and so skipped.
        errors = [each for each in errors if not isinstance(each.get("ctx", {}).get("error"), MissingKey)]
    problems.extend(_explain(errors, value, path, validation))
    if not validation.skips_unknown_keys and any(each["type"] == "extra_forbidden" for each in errors):
        # An unknown key keeps a check's patterns from being looked at, and those may be wrong too.
        validated(schema, value, path, problems, Validation(validation.check_type, skips_unknown_keys=True))
    return None


def validated_file(schema: Any, path: str, text: str, called: str) -> Any:
    """A file that is one document, as an instance of the schema. Raises LedgerError with every mistake."""
    problems: list[Problem] = []
    documents = documents_in(path, text, problems)
    problems += [Problem(path, extra.line, f"{called} is one YAML document") for extra in documents[1:]]
    model = validated(schema, documents[0] if documents else {}, path, problems)
    if problems:
        raise LedgerError(problems)
    return model


@cache
def adapter_for(schema: Any) -> TypeAdapter[Any]:
    return TypeAdapter(schema)


def _explain(errors: list[ErrorDetails], root: Any, path: str, validation: Validation) -> Iterator[Problem]:
    for error in errors:
        is_about_a_tag = error["type"] == "union_tag_invalid"
        place = (*error["loc"], error["ctx"]["discriminator"].strip("'")) if is_about_a_tag else error["loc"]
        keys, line, value = _locate(root, place[:-1] if error["type"] == "missing" else place)
        if error["type"] == "extra_forbidden":
            message, keys = _unknown_key(keys[-1], validation), keys[:-1]
        else:
            message = _message(error, value)
        yield Problem(path, line, f"{'.'.join(keys)}: {message}" if keys else message)


def _locate(value: Any, place: tuple[int | str, ...]) -> tuple[list[str], int | None, Any]:
    """Follow pydantic's path through what was typed, passing over the steps that only pydantic has."""
    keys, line, tag_passed = [], getattr(value, "line", None), False
    for step in place:
        if isinstance(value, dict):
            # A union's tag comes first in the path, and may be spelled like one of the keys.
            if not tag_passed and step in (str(value.get("type")).lower(), str(value.get("kind")).lower()):
                tag_passed = True
            elif (key := next((key for key in value if key == step), None)) is not None:
                value, line, tag_passed = value[key], getattr(key, "line", line), False
                keys.append(key)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value, tag_passed = value[step], False
            line = getattr(value, "line", line)
    return keys, line, value


def _unknown_key(key: str, validation: Validation) -> str:
    model = validation.models[id(key)]
    if key in model.refused_keys:
        return f"`{key}` is not allowed: {model.refused_keys[key]}"
    known = model.keys_typed()
    return f"unknown key `{key}`{did_you_mean(key, known) or '; expected one of ' + ', '.join(known)}"


def _message(error: ErrorDetails, value: Any) -> str:
    kind, details = error["type"], error.get("ctx", {})
    if kind == "missing":
        return f"`{error['loc'][-1]}` is missing"
    if kind == "value_error":
        return str(details["error"])
    if (is_null(value) and not value) or kind in ("too_short", "string_too_short"):
        return "is empty; give it a value or take the key out"
    if kind == "union_tag_not_found" and isinstance(value, dict):
        tag = details["discriminator"].strip("'")
        slip = next(
            (
                f" (`{key}` may be a slip for it)"
                for key in value
                if len(key) > 2 and did_you_mean(key, [tag])
            ),
            "",
        )
        return f"`{tag}` is missing{slip}{': write `kind: hard` or `kind: tension`' if tag == 'kind' else ''}"
    if kind in ("literal_error", "union_tag_invalid"):
        choices = (details.get("expected") or details["expected_tags"]).split("'")[1::2]
        hint = did_you_mean(str(value), choices)
        return f"expected one of {', '.join(choices)}, not {_described(value)}{hint}"
    if kind == "string_unicode":
        return "holds half of a character; write the character itself"
    if kind in _EXPECTED or kind == "union_tag_not_found":
        needs_quotes = kind == "string_type" and isinstance(value, dict | list)
        hint = "; put it in quotes if it is meant as text" * needs_quotes
        return f"expected {_EXPECTED.get(kind, 'a mapping')}, not {_described(value)}{hint}"
    return error["msg"].replace("Input should be", "expected a value") + f", not {_described(value)}"


def _described(value: Any) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    return f"`{str(value)[:80]}`"
