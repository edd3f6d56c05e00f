"""The keys of `data`, and what those that compare (`equals`, `matches`, `min` and more) ask of a value."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any, Literal, NotRequired, TypedDict

from adr_ledger.checks.data.ordering import is_number, is_number_as_typed, is_same_number, order_of
from adr_ledger.formats.documents import NULL, NUMBER
from adr_ledger.model.ledger import Spec

_MAX_SHOWN = 100


class SameAsSpec(TypedDict):
    path: str
    query: str


class DataSpec(Spec):
    query: str | None
    equals: Any
    one_of: list[Any]
    contains: list[Any]
    matches: list[str]
    not_matches: list[str]
    min: Any
    max: Any
    same_as: SameAsSpec | None
    absent: bool
    optional: bool
    schema: str | None
    format: Literal["json", "yaml", "toml", "xml", "hcl"] | None
    count: str | None
    only: NotRequired[list[Any]]  # for a condition: count just the values that equal one of these
    gives: NotRequired[Literal["values", "keys"]]  # for `values`: what a finding's `match` is


class DataQuestion(DataSpec):
    """The keys with what they refer to in other files, so that one file's bytes settle the answer."""

    same_value: NotRequired[Any]
    schemas: NotRequired[dict[str, Any]]  # by path


def question_for_values(query: str, gives: Literal["values", "keys"], format_name: Any) -> DataSpec:
    """Return the measure that has a finding for each value or key that a query selects."""
    return DataSpec(
        type="data",
        count=query,
        gives=gives,
        format=format_name,
        query=None,
        equals=None,
        one_of=[],
        contains=[],
        matches=[],
        not_matches=[],
        min=None,
        max=None,
        same_as=None,
        absent=False,
        optional=False,
        schema=None,
    )


def is_counted(question: DataQuestion, value: Any) -> bool:
    """Return whether a selected value is one of those that a measure is limited to, if it is limited."""
    is_xml = question["format"] == "xml"
    values = xml_texts(value) if is_xml else [value]
    return "only" not in question or any(_equal(a, b, is_xml) for a in values for b in question["only"])


def failed_comparisons(question: DataQuestion, value: Any) -> Iterator[str]:
    """Yield a message for each comparison that a selected value fails."""
    is_xml = question["format"] == "xml"  # where everything is text
    for wanted in question["contains"]:
        if not _contains(value, wanted, is_xml):
            yield f"is {show_value(value)}, which does not contain {show_value(wanted)}"
    yield from _failed_patterns(question, value)
    for each in xml_texts(value) if is_xml else [value]:
        for failure in chain(_failed_equalities(question, each, is_xml), _failed_bounds(question, each)):
            yield f"is {show_value(each)}, {failure}"


def _failed_patterns(question: DataQuestion, value: Any) -> Iterator[str]:
    from adr_ledger.formats.regex import matches_value

    leaves = list(_leaves(value))
    if question["matches"] and not leaves:
        yield f"is {show_value(value)}, which has nothing to match"
    for leaf in leaves:
        text = leaf if isinstance(leaf, str) else show_value(leaf, limit=None)
        for pattern in question["not_matches"]:
            if matches_value(pattern, text):
                yield f"is {show_value(leaf)}, which matches `{pattern}`"
        for pattern in question["matches"]:
            if not matches_value(pattern, text):
                yield f"is {show_value(leaf)}, which does not match `{pattern}`"


def _failed_equalities(question: DataQuestion, value: Any, is_xml: bool) -> Iterator[str]:
    if question["equals"] is not None and not _equal(value, question["equals"], is_xml):
        yield f"not {show_value(question['equals'])}"
    if question["one_of"] and not any(_equal(value, wanted, is_xml) for wanted in question["one_of"]):
        yield f"not one of {show_value(question['one_of'])}"
    if question["same_as"]:
        wanted = question["same_value"]
        is_its_spelling = not isinstance(value, str) and show_value(value) == wanted
        if not _equal(value, wanted, is_xml) and not is_its_spelling:
            yield f"but {question['same_as']['path']} has {show_value(wanted)}"


def _failed_bounds(question: DataQuestion, value: Any) -> Iterator[str]:
    for bound, wrong_side, word in ((question["min"], -1, "below"), (question["max"], 1, "above")):
        if bound is None:
            continue
        order = order_of(value, bound)
        if order is None:
            yield "not a number"
            return
        if order == wrong_side:
            yield f"{word} {show_value(bound)}"


def show_value(value: Any, limit: int | None = _MAX_SHOWN) -> str:
    """Return a value as JSON for a message, with each number as it was typed."""
    if is_number_as_typed(value):
        return str(value[NUMBER])
    if hasattr(value, "spelling"):
        return str(value.spelling)
    if value == NULL:
        return "null"
    if isinstance(value, list):
        text = "[" + ", ".join(map(show_value, value[:limit])) + "]"
    else:
        text = json.dumps(value, ensure_ascii=False)
    if limit and len(text) > limit:
        return text[:limit] + "..."
    return text


def _equal(value: Any, wanted: Any, is_xml: bool) -> bool:
    """Return whether a document's value equals an expected one. Text equals a number that it spells."""
    if wanted == NULL:
        return value is None
    if is_number_as_typed(wanted) or type(wanted) in (int, float):
        if isinstance(value, str):
            return value == show_value(wanted)
        return is_number(value) and is_same_number(value, wanted)
    if isinstance(wanted, bool) and is_xml:
        return isinstance(value, str) and value.lower() == show_value(wanted)
    if isinstance(wanted, list):
        if not isinstance(value, list) or len(value) != len(wanted):
            return False
        return all(_equal(item, other, is_xml) for item, other in zip(value, wanted, strict=True))
    if isinstance(wanted, dict):
        return isinstance(value, dict) and len(value) == len(wanted) and _contains(value, wanted, is_xml)
    return type(value) is type(wanted) and bool(value == wanted)


def _contains(value: Any, wanted: Any, is_xml: bool) -> bool:
    """Return whether a list has an item, a mapping has some entries or a key, or a text has a part."""
    if isinstance(value, list):
        items = xml_texts(value) if is_xml else value
        return any(_equal(item, wanted, is_xml) for item in items)
    if isinstance(wanted, dict) and not is_number_as_typed(wanted):
        if not isinstance(value, dict):
            return False
        return all(key in value and _equal(value[key], wanted[key], is_xml) for key in wanted)
    if not isinstance(wanted, str):
        wanted = show_value(wanted)
    return isinstance(value, dict | str) and wanted in value


def xml_texts(elements: Any) -> list[Any]:
    """Return the text of one XML element or of each in a list. One without text stays as it is."""
    if not isinstance(elements, list):
        elements = [elements]
    return [element.get("#text", element) if isinstance(element, dict) else element for element in elements]


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    else:
        yield value
