"""The engine behind `data`: parse a file once, select values by JSONPath, and test them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from adr_ledger.checks.data_comparisons import complaints, shown
from adr_ledger.checks.data_paths import compiled, follow, top_of
from adr_ledger.checks.data_spec import DataQuestion
from adr_ledger.checks.probes import Engine, Source
from adr_ledger.formats.documents import parse_documents
from adr_ledger.formats.locations import Place, line_finder

Found = tuple[Place, str]  # where, and what is wrong there
# What is wrong in a file (line, message, and what a baseline knows it by), or why it does not parse.
Answer = list[tuple[int | None, str, str]] | str


def prepare(arguments: tuple[str, ...]) -> Engine:
    """Each argument is a check as JSON, with the format and whatever it needs from other files."""
    questions = {argument: json.loads(argument) for argument in arguments}
    return lambda source: {
        a: answer for a, question in questions.items() if (answer := _answer(question, source))
    }


def _answer(question: DataQuestion, source: Source) -> Answer:
    format_name = question["format"]
    assert format_name, "a probe names the format of its files"
    try:
        if format_name not in source.parsed:
            source.parsed[format_name] = parse_documents(source.text, format_name)
        found = list(_wrong_in(question, source.parsed[format_name]))
    except ValueError as error:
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


def _wrong_in(question: DataQuestion, documents: list[Any]) -> Iterator[Found]:
    query = question["count"] or question["query"]
    path = compiled(query or "$", question["format"])
    selected, lacking = list[tuple[Place, Any]](), list[Place]()
    for index, document in enumerate(documents if query else documents or [None]):
        for element in follow(path.head, top_of(document)):
            nodes = follow(path.rest, element)
            selected += [((index, *node.parts), node.obj) for node in nodes]
            # With no wildcard, the documents of a YAML file are the elements that must each have the path.
            if not nodes and (path.head or len(documents) > 1):
                lacking.append((index, *element.parts))
    if question["count"] or question["absent"]:
        yield from ((place, f"is {shown(value)}, and must be absent") for place, value in selected)
        return
    if not question["optional"]:
        yield from ((place, f"has no {path.rest_text}") for place in lacking)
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
