"""What `equals`, `one_of`, `contains`, `matches`, `min`, `max` and `same_as` ask of a value."""

import json
from collections.abc import Iterator
from typing import Any

from adr_ledger.checks.data_spec import DataQuestion
from adr_ledger.checks.patterns import matches_value
from adr_ledger.formats.expected import NULL, NUMBER

_MAX_SHOWN = 100


def complaints(question: DataQuestion, value: Any) -> Iterator[str]:
    untyped = question["format"] == "xml"  # where everything is text
    for wanted in question["contains"]:
        if not _contains(value, wanted, untyped):
            yield f"is {shown(value)}, which does not contain {shown(wanted)}"
    for leaf in _leaves(value):
        text = leaf if isinstance(leaf, str) else getattr(leaf, "spelling", None) or json.dumps(leaf)
        yield from (
            f"is {shown(leaf)}, which matches `{p}`"
            for p in question["not_matches"]
            if matches_value(p, text)
        )
        yield from (
            f"is {shown(leaf)}, which does not match `{p}`"
            for p in question["matches"]
            if not matches_value(p, text)
        )
    if question["matches"] and not list(_leaves(value)):
        yield f"is {shown(value)}, which has nothing to match"
    for each in xml_texts(value) if untyped else [value]:
        yield from (f"is {shown(each)}, {said}" for said in _comparisons(question, each, untyped))


def _comparisons(question: DataQuestion, value: Any, untyped: bool) -> Iterator[str]:
    if question["equals"] is not None and not _equal(value, question["equals"], untyped):
        yield f"not {shown(question['equals'])}"
    if question["one_of"] and not any(_equal(value, wanted, untyped) for wanted in question["one_of"]):
        yield f"not one of {shown(question['one_of'])}"
    if other := question["same_as"]:
        wanted = question["same_value"]
        is_its_spelling = isinstance(wanted, str) and not isinstance(value, str) and shown(value) == wanted
        if not (_equal(value, wanted, untyped) or is_its_spelling):
            yield f"but {other['path']} has {shown(wanted)}"
    for bound, word in ((question["min"], "below"), (question["max"], "above")):
        if (limit := number_in(bound)) is None:
            continue
        if (number := number_in(value)) is None:
            yield "not a number"
            return
        if number < limit if word == "below" else number > limit:
            yield f"{word} {shown(bound)}"


def number_in(value: Any) -> int | float | None:
    """The number that a value is or spells."""
    value = value[NUMBER] if _is_number_as_typed(value) else value
    if isinstance(value, str):
        from adr_ledger.formats.yaml_values import Scalar, typed

        value = typed(Scalar(value))
    return value if _is_number(value) and value == value else None


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def as_expected(selected: list[Any], format_name: str) -> list[Any]:
    """Values from another file, in the form that `equals` has."""
    values = [each for value in selected for each in xml_texts(value)] if format_name == "xml" else selected
    return [{NUMBER: value.spelling} if hasattr(value, "spelling") else value for value in values]


def shown(value: Any) -> str:
    if _is_number_as_typed(value):
        return str(value[NUMBER])
    if hasattr(value, "spelling"):
        return str(value.spelling)
    if isinstance(value, list):
        text = "[" + ", ".join(map(shown, value[:_MAX_SHOWN])) + "]"
    else:
        text = json.dumps(None if value == NULL else value, ensure_ascii=False)
    return text if len(text) <= _MAX_SHOWN else text[:_MAX_SHOWN] + "..."


def _is_number_as_typed(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {NUMBER}


def _equal(value: Any, wanted: Any, untyped: bool) -> bool:
    if wanted == NULL:
        return value is None
    if _is_number_as_typed(wanted) or type(wanted) in (int, float):
        if isinstance(value, str):
            return value == shown(wanted)
        return _is_number(value) and value == number_in(wanted)
    if isinstance(wanted, bool) and untyped:
        return isinstance(value, str) and value.lower() == shown(wanted)
    if isinstance(wanted, list):
        fits = isinstance(value, list) and len(value) == len(wanted)
        return fits and all(_equal(*pair, untyped) for pair in zip(value, wanted, strict=True))
    if isinstance(wanted, dict):
        return isinstance(value, dict) and len(value) == len(wanted) and _contains(value, wanted, untyped)
    return type(value) is type(wanted) and bool(value == wanted)


def _contains(value: Any, wanted: Any, untyped: bool) -> bool:
    if isinstance(value, list):
        return any(_equal(item, wanted, untyped) for item in (xml_texts(value) if untyped else value))
    if isinstance(wanted, dict) and not _is_number_as_typed(wanted):
        return isinstance(value, dict) and all(
            k in value and _equal(value[k], w, untyped) for k, w in wanted.items()
        )
    return isinstance(value, dict | str) and (wanted if isinstance(wanted, str) else shown(wanted)) in value


def xml_texts(value: Any) -> list[Any]:
    """In XML, the text of each element of a name."""
    items = value if isinstance(value, list) else [value]
    return [item.get("#text", item) if isinstance(item, dict) else item for item in items]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _leaves(child)
    else:
        yield value
