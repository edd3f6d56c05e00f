"""The engine behind `data`: it parses a file, selects its values and reports those that fail."""

import json
import re
from collections.abc import Iterator
from typing import Any

from adr_ledger.checks.data.comparisons import (
    DataQuestion,
    failed_comparisons,
    is_counted,
    show_value,
    xml_texts,
)
from adr_ledger.checks.data.query import compile_query, count_subjects, follow, root_node
from adr_ledger.formats.documents import DocumentPath, line_finder, parse_documents
from adr_ledger.source.probes import Engine, Source

# A file's number of subjects and what is wrong in it (line, message, and what a baseline knows it by), or why
# it does not parse.
DataAnswer = tuple[int | None, list[tuple[int | None, str, str]]] | str

_HAS_NO = "has no "


def data_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine for data probes. An argument is a `DataQuestion` as JSON."""
    questions = {argument: json.loads(argument) for argument in arguments}

    def examine(source: Source) -> dict[str, DataAnswer]:
        return {argument: _answer(question, source) for argument, question in questions.items()}

    return examine


def _answer(question: DataQuestion, source: Source) -> DataAnswer:
    format_name = question["format"]
    assert format_name, "a probe names the format of its files"
    documents_key = f"documents of {format_name}"  # a syntax tree is kept under the bare name
    try:
        if documents_key not in source.parsed:
            source.parsed[documents_key] = parse_documents(source.text, format_name)
        violations = list(_violations(question, source.parsed[documents_key], format_name))
        subjects = _subjects(question, source.parsed[documents_key], format_name)
    except ValueError as error:
        return str(error)
    if not violations:
        return subjects, []

    lines_key = f"lines of {format_name}"
    if lines_key not in source.parsed:
        source.parsed[lines_key] = line_finder(source.text, format_name)
    line_of = source.parsed[lines_key]
    answer = []
    for place, message in violations:
        path = _as_jsonpath(place)
        if "gives" in question:
            answer.append((line_of(place), path, message))
            continue
        # Indexes are left out of what a baseline knows, so that reordering a list changes nothing.
        match = re.sub(r"\[\d+\]", "[]", path) + message
        answer.append((line_of(place), f"{path} {_with_plain_names(message)}".strip(), match))
    return subjects, sorted(answer, key=lambda entry: entry[0] or 0)


def _subjects(question: DataQuestion, documents: list[Any], format_name: str) -> int | None:
    if not question["query"]:
        return None
    head, rest = compile_query(question["query"], format_name)
    if format_name == "hcl" and head and not question["absent"] and not question["optional"]:
        # No one file must have what the query selects, so it is the count that shows if none does.
        return len(follow(head, root_node(documents[0])))
    counts = [count_subjects(head, rest, each, is_absent=question["absent"]) for each in documents or [None]]
    return None if None in counts else sum(filter(None, counts))


def _violations(
    question: DataQuestion, documents: list[Any], format_name: str
) -> Iterator[tuple[DocumentPath, str]]:
    """Yield each place in a file's documents that fails the check, with what is wrong there."""
    query = question["count"] or question["query"]
    head, rest = compile_query(query or "$", format_name)
    if not query and not documents:
        documents = [None]  # an empty file is still put to the schema

    selected: list[tuple[DocumentPath, Any]] = []
    lacking: list[DocumentPath] = []
    for index, document in enumerate(documents):
        for element in follow(head, root_node(document)):
            nodes = follow(rest, element)
            selected += [((index, *node.parts), node.obj) for node in nodes]
            # With no wildcard, the documents of a YAML file are the elements that must each have the path.
            if not nodes and (head or len(documents) > 1):
                lacking.append((index, *element.parts))

    if "gives" in question:
        for place, value in dict(selected).items():
            yield from _texts_in(place, value, question)
        return
    if question["count"] or question["absent"]:
        for place, value in selected:
            if is_counted(question, value):
                yield place, f"is {show_value(value)}, and must be absent"
        return
    if not question["optional"]:
        for place in lacking:
            yield place, _HAS_NO + "".join(map(str, rest))
        # Terraform reads a folder's files as one, so no single file has to hold a resource.
        if not selected and not lacking and not (format_name == "hcl" and head):
            yield (), f"nothing is at {query}"
    for place, value in selected:
        for message in failed_comparisons(question, value):
            yield place, message
        if question["schema"]:
            from adr_ledger.checks.data.schema import schema_violations

            for below, message in schema_violations(question["schema"], question["schemas"], value):
                yield (*place, *below), message


def _texts_in(place: DocumentPath, value: Any, question: DataQuestion) -> Iterator[tuple[DocumentPath, str]]:
    """Yield a selected value as text, or its keys if those are asked for. A list stands for its items."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts_in((*place, index), item, question)
    elif question["gives"] == "keys":
        if isinstance(value, dict):
            yield from (((*place, key), key) for key in value)
    elif value is not None:
        (plain,) = xml_texts(value) if question["format"] == "xml" else [value]
        if isinstance(plain, dict):
            plain = dict(sorted(plain.items()))
        yield place, plain if isinstance(plain, str) else show_value(plain, limit=None)


def _with_plain_names(message: str) -> str:
    """Return `has no ['a']['b']` as `has no a.b`. Baselines know the finding by the first form."""
    if not message.startswith(_HAS_NO):
        return message
    steps = re.sub(r"\['([@\w-]+)'\]", r".\1", message.removeprefix(_HAS_NO))
    return _HAS_NO + steps.removeprefix(".")


def _as_jsonpath(place: DocumentPath) -> str:
    """Return a place as a message shows it, such as `$.jobs[0]`. The whole file is the empty text."""
    if not place:
        return ""
    path = "$"
    for step in place[1:]:
        is_plain_name = isinstance(step, str) and re.fullmatch(r"[@\w-]+", step)
        path += f".{step}" if is_plain_name else f"[{step!r}]"
    return path
