"""The engine behind `data`: parse a file once, select values by JSONPath, and test them."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from jsonpath import JSONPath, JSONPathEnvironment, JSONPathError
from jsonpath.segments import JSONPathChildSegment
from jsonpath.selectors import IndexSelector, NameSelector

from adr_ledger.checks.data_tests import complaints, shown
from adr_ledger.checks.probes import Engine, Source
from adr_ledger.formats.documents import MAX_DEPTH, parse_documents
from adr_ledger.formats.locations import Place, line_finder
from adr_ledger.model.ledger import Spec

Found = tuple[Place, str]  # where, and what is wrong there
# What is wrong in a file (line, message, and what a baseline knows it by), or why it does not parse.
Answer = list[tuple[int | None, str, str]] | str

_ENVIRONMENT = JSONPathEnvironment()
_ENVIRONMENT.max_recursion_depth = 2 * MAX_DEPTH + 2
# People write `$.a.@Version` and `$.jobs.unit-tests`; the grammar wants such names in brackets.
_DOTTED_NAME = r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(?<![\d.])(\.\.?)([@#$]?[^\W\d][\w-]*)(?!\w*\()"""


def prepare(arguments: tuple[str, ...]) -> Engine:
    """Each argument is a check as JSON, with the format and whatever it needs from other files."""
    questions = {argument: json.loads(argument) for argument in arguments}
    return lambda source: {
        a: answer for a, question in questions.items() if (answer := _answer(question, source))
    }


def flaw_in_query(query: str) -> str | None:
    try:
        _compiled(query)
    except (JSONPathError, ValueError, RecursionError, re.error) as error:
        return f"`{query}` is not a JSONPath: {getattr(error, 'message', error)}"
    return None


def selected_values(query: str, document: Any) -> list[Any]:
    return [value for _, value in _select(_compiled(query)[0], (), document)]


@lru_cache(maxsize=1024)
def _compiled(query: str) -> tuple[JSONPath, JSONPath, JSONPath]:
    """The whole query, its part up to the last wildcard, and the rest."""

    def bracketed(found: re.Match[str]) -> str:
        return found[1] or f"{'..' if found[2] == '..' else ''}['{found[3]}']"

    whole = _ENVIRONMENT.compile(re.sub(_DOTTED_NAME, bracketed, query))
    if not isinstance(whole, JSONPath):
        raise ValueError("write one query for each constraint")
    segments = whole.segments
    split = max(
        (index for index, segment in enumerate(segments, 1) if not _names_one_child(segment)), default=0
    )
    head, rest = (JSONPath(env=_ENVIRONMENT, segments=part) for part in (segments[:split], segments[split:]))
    return whole, head, rest


def _names_one_child(segment: Any) -> bool:
    is_single = isinstance(segment, JSONPathChildSegment) and len(segment.selectors) == 1
    return is_single and isinstance(segment.selectors[0], NameSelector | IndexSelector)


def _select(query: JSONPath, above: Place, value: Any) -> list[tuple[Place, Any]]:
    if isinstance(value, str):  # the library would parse it as JSON
        return [] if query.segments else [(above, value)]
    return [((*above, *match.parts), match.obj) for match in query.finditer(value)]


def _answer(question: Spec, source: Source) -> Answer:
    format_name = question["format"]
    try:
        if format_name not in source.parsed:
            source.parsed[format_name] = parse_documents(source.text, format_name)
        found = list(_wrong_in(question, source.parsed[format_name]))
    except (ValueError, JSONPathError) as error:
        return str(error)
    if not found:
        return []
    if (key := f"lines of {format_name}") not in source.parsed:
        source.parsed[key] = line_finder(source.text, format_name)
    answer = [
        # Indexes are left out of what a baseline knows, so that reordering a list changes nothing.
        (
            source.parsed[key](place),
            f"{_spelled(place)} {said}".strip(),
            re.sub(r"\[\d+\]", "[]", _spelled(place)) + said,
        )
        for place, said in found
    ]
    return sorted(answer, key=lambda entry: entry[0] or 0)


def _wrong_in(question: Spec, documents: list[Any]) -> Iterator[Found]:
    query = question["count"] or question["query"]
    _, head, rest = _compiled(query or "$")
    selected, lacking = [], []
    for index, document in enumerate(documents if query else documents or [None]):
        for place, element in _select(head, (index,), document):
            selected += (values := _select(rest, place, element))
            lacking += [place] * (not values and bool(head.segments))
    if question["count"] or question["absent"]:
        yield from ((place, f"is {shown(value)}, and must be absent") for place, value in selected)
        return
    if not question["optional"]:
        yield from ((place, f"has no {str(rest).removeprefix('$')}") for place in lacking)
        if not selected and not lacking:
            yield (), f"nothing is at {query}"
    for place, value in selected:
        yield from ((place, said) for said in complaints(question, value))
        if question["schema"]:
            from adr_ledger.checks.data_schema import misfits

            yield from (((*place, *below), said) for below, said in misfits(question, value))


def _spelled(place: Place) -> str:
    steps = (
        f".{step}" if re.fullmatch(r"[@\w-]+", str(step)) and isinstance(step, str) else f"[{step!r}]"
        for step in place[1:]
    )
    return "$" + "".join(steps) if place else ""
