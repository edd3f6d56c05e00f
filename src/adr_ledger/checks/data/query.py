"""Selects values from a document by JSONPath, as people write it for each format."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import re2
from jsonpath import JSONPath, JSONPathEnvironment, JSONPathError, JSONPathMatch, NodeList
from jsonpath.filter import FilterQuery, walk
from jsonpath.function_extensions import ExpressionType, FilterFunction
from jsonpath.segments import JSONPathChildSegment, JSONPathSegment
from jsonpath.selectors import Filter, IndexSelector, NameSelector

from adr_ledger.checks.data.comparisons import (
    DataQuestion,
    failed_comparisons,
    number_in,
    show_value,
    xml_texts,
)
from adr_ledger.formats.documents import MAX_DEPTH, DocumentPath, line_finder, parse_documents
from adr_ledger.formats.regex import matches_value
from adr_ledger.source.probes import Engine, Source


class _TextTest(FilterFunction):
    """A filter function that tests one value against another."""

    arg_types = [ExpressionType.VALUE, ExpressionType.VALUE]
    return_type = ExpressionType.LOGICAL


class _Regex(_TextTest):
    """`match()` and `search()` on RE2, where no text can make them run for ever."""

    def __init__(self, template: str) -> None:
        self.template = template

    def __call__(self, text: object, pattern: object) -> bool:
        return isinstance(text, str) and matches_value(self.template.format(pattern), text)


class _OfAnyElement(_TextTest):
    """Another test, which holds if it holds of the text of any XML element."""

    def __init__(self, test: Any) -> None:
        self.test = test

    def __call__(self, value: object, argument: object) -> bool:
        return any(
            self.test(text, each) for text in _operand_texts(value) for each in _operand_texts(argument)
        )


class QueryEnvironment(JSONPathEnvironment):
    """The JSONPath dialect for JSON, YAML and TOML."""

    max_recursion_depth = 2 * MAX_DEPTH + 2

    def setup_function_extensions(self) -> None:
        super().setup_function_extensions()
        self.function_extensions |= {"match": _Regex("^(?:{})$"), "search": _Regex("{}")}

    def compare(self, left: object, operator: str, right: object) -> bool:
        if operator in ("!=", "<>"):  # the library reads `<>`, and then finds it false of everything
            return not self.compare(left, "==", right)
        return super().compare(left, operator, right)


class XmlQueryEnvironment(QueryEnvironment):
    """The JSONPath dialect for XML, in which a test holds if it holds of any element."""

    def setup_function_extensions(self) -> None:
        super().setup_function_extensions()
        for name in ("match", "search", "startswith"):
            self.function_extensions[name] = _OfAnyElement(self.function_extensions[name])

    def compare(self, left: object, operator: str, right: object) -> bool:
        compare = super().compare
        if operator in ("&&", "||", "!=", "<>"):
            return compare(left, operator, right)
        if operator == "in" and isinstance(right, list):
            operator = "=="
        pairs = ((a, b) for a in _operand_texts(left) for b in _operand_texts(right))
        if operator in ("in", "contains", "=~"):
            return any(compare(a, operator, b) for a, b in pairs)
        return any(compare(_as_kind_of(a, b), operator, _as_kind_of(b, a)) for a, b in pairs)


def _operand_texts(value: object) -> list[Any]:
    if isinstance(value, NodeList):  # an empty one stands for what is missing
        return [text for node in value for text in xml_texts(node.obj)] or [value]
    return xml_texts(value)


def _as_kind_of(value: object, other: object) -> object:
    """Return a text as the boolean or number that it spells, if it is being compared with one."""
    if not isinstance(value, str):
        return value
    if isinstance(other, bool):
        return {"true": True, "false": False}.get(value.lower(), value)
    if isinstance(other, int | float) and (number := number_in(value)) is not None:
        return number
    return value


_STRING = r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|=~\s*/(?:\\.|[^/\\])*/)"""
# People write `$.a.@Version` and `$.jobs.unit-tests`; the grammar wants such names in brackets.
_DOTTED_NAME = _STRING + r"|(\.\.?)([@#$]?[^\W\d][\w-]*+)(?!\()"
# `[?@Include=='a']` means an attribute to anyone who knows XPath, and a child to the grammar.
_BARE_ATTRIBUTE = _STRING + r"|(?<!\.)@(?=[^\W\d])"

_ENVIRONMENT = QueryEnvironment()
_XML_ENVIRONMENT = XmlQueryEnvironment()


class DataQuery(NamedTuple):
    """A JSONPath in two parts. Each node that the head selects is expected to have the rest."""

    head: Sequence[JSONPathSegment]  # up to the last wildcard
    rest: Sequence[JSONPathSegment]

    @property
    def rest_text(self) -> str:
        return "".join(map(str, self.rest))


class _InEachElement(JSONPathChildSegment):
    """A child segment that looks into each item of a list, since the XML elements of a name are one."""

    def resolve(self, nodes: Iterable[JSONPathMatch]) -> Iterable[JSONPathMatch]:
        elements: list[JSONPathMatch] = []
        for node in nodes:
            if isinstance(node.obj, list):
                elements += [node.new_child(item, index) for index, item in enumerate(node.obj)]
            else:
                elements.append(node)
        return super().resolve(elements)


def problem_in_query(query: str) -> str | None:
    """Return why a query is not a JSONPath, if it is not."""
    try:
        compile_query(query, "json")
    except (ValueError, RecursionError, re.error) as error:
        hint = "write a name that has other signs than `-` and `_` in brackets, as in `$['@a/b']`"
        return f"`{query}` is not a JSONPath: {error}; {hint}"
    return None


@lru_cache(maxsize=1024)
def compile_query(query: str, format_name: str) -> DataQuery:
    """Compile a JSONPath for documents of one format. Raises ValueError."""
    environment = _ENVIRONMENT
    if format_name == "xml":
        environment = _XML_ENVIRONMENT
        query = re.sub(_BARE_ATTRIBUTE, lambda found: found[1] or "@.@", query)
    try:
        path = environment.compile(re.sub(_DOTTED_NAME, _bracket_name, query))
    except JSONPathError as error:
        raise ValueError(error.message) from None
    if not isinstance(path, JSONPath):
        raise ValueError("write one query for each constraint")
    if format_name == "xml":
        _look_in_each_element(path)
    split = len(path.segments)
    while split and _selects_one_child(path.segments[split - 1]):
        split -= 1
    return DataQuery(path.segments[:split], path.segments[split:])


def _bracket_name(found: re.Match[str]) -> str:
    string, dots, name = found.groups()
    if string:
        return string
    if dots == "..":
        return f"..['{name}']"
    return f"['{name}']"


def _selects_one_child(segment: JSONPathSegment) -> bool:
    if not isinstance(segment, JSONPathChildSegment) or len(segment.selectors) != 1:
        return False
    return isinstance(segment.selectors[0], NameSelector | IndexSelector)


def _look_in_each_element(path: JSONPath) -> None:
    """Make the segments that select by name look into lists, in a path and in the paths of its filters."""
    paths = [path]
    for segment in path.segments:
        for selector in segment.selectors:
            if isinstance(selector, Filter):
                paths += [node.path for node in walk(selector.expression) if isinstance(node, FilterQuery)]
    for each in paths:
        each.segments = tuple(map(_for_elements, each.segments))


def _for_elements(segment: JSONPathSegment) -> JSONPathSegment:
    is_by_name = all(isinstance(selector, NameSelector) for selector in segment.selectors)
    if is_by_name and isinstance(segment, JSONPathChildSegment):
        return _InEachElement(env=segment.env, token=segment.token, selectors=segment.selectors)
    return segment


def root_node(document: Any) -> JSONPathMatch:
    return JSONPathMatch(filter_context={}, obj=document, parent=None, path="$", parts=(), root=document)


def follow(segments: Iterable[JSONPathSegment], start: JSONPathMatch) -> list[JSONPathMatch]:
    """Return the nodes that the segments lead to. Raises ValueError if a filter cannot be applied."""
    nodes = [start]
    for segment in segments:
        try:
            nodes = list(segment.resolve(nodes))
        except (JSONPathError, TypeError, re2.error) as error:
            raise ValueError(f"the query cannot be applied: {error}") from None
    return nodes


def selected_values(query: str, document: Any, format_name: str) -> list[Any]:
    """Return the values that a query selects in a document. Raises ValueError."""
    head, rest = compile_query(query, format_name)
    return [node.obj for node in follow([*head, *rest], root_node(document))]


# What is wrong in a file (line, message, and what a baseline knows it by), or why it does not parse.
DataAnswer = list[tuple[int | None, str, str]] | str


def data_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine for data probes. An argument is a `DataQuestion` as JSON."""
    questions = {argument: json.loads(argument) for argument in arguments}

    def examine(source: Source) -> dict[str, DataAnswer]:
        answers = {argument: _answer(question, source) for argument, question in questions.items()}
        return {argument: answer for argument, answer in answers.items() if answer}

    return examine


def _answer(question: DataQuestion, source: Source) -> DataAnswer:
    format_name = question["format"]
    assert format_name, "a probe names the format of its files"
    try:
        if format_name not in source.parsed:
            source.parsed[format_name] = parse_documents(source.text, format_name)
        violations = list(_violations(question, source.parsed[format_name], format_name))
    except ValueError as error:
        return str(error)
    if not violations:
        return []

    lines_key = f"lines of {format_name}"
    if lines_key not in source.parsed:
        source.parsed[lines_key] = line_finder(source.text, format_name)
    line_of = source.parsed[lines_key]
    answer = []
    for place, message in violations:
        path = _as_jsonpath(place)
        # Indexes are left out of what a baseline knows, so that reordering a list changes nothing.
        match = re.sub(r"\[\d+\]", "[]", path) + message
        answer.append((line_of(place), f"{path} {message}".strip(), match))
    return sorted(answer, key=lambda entry: entry[0] or 0)


def _violations(
    question: DataQuestion, documents: list[Any], format_name: str
) -> Iterator[tuple[DocumentPath, str]]:
    """Yield each place in a file's documents that fails the check, with what is wrong there."""
    query = question["count"] or question["query"]
    path = compile_query(query or "$", format_name)
    if not query and not documents:
        documents = [None]  # an empty file is still put to the schema

    selected: list[tuple[DocumentPath, Any]] = []
    lacking: list[DocumentPath] = []
    for index, document in enumerate(documents):
        for element in follow(path.head, root_node(document)):
            nodes = follow(path.rest, element)
            selected += [((index, *node.parts), node.obj) for node in nodes]
            # With no wildcard, the documents of a YAML file are the elements that must each have the path.
            if not nodes and (path.head or len(documents) > 1):
                lacking.append((index, *element.parts))

    if question["count"] or question["absent"]:
        for place, value in selected:
            yield place, f"is {show_value(value)}, and must be absent"
        return
    if not question["optional"]:
        for place in lacking:
            yield place, f"has no {path.rest_text}"
        if not selected and not lacking:
            yield (), f"nothing is at {query}"
    for place, value in selected:
        for message in failed_comparisons(question, value):
            yield place, message
        if question["schema"]:
            from adr_ledger.checks.data.schema import schema_violations

            for below, message in schema_violations(question["schema"], question["schemas"], value):
                yield (*place, *below), message


def _as_jsonpath(place: DocumentPath) -> str:
    """Return a place as a message shows it, such as `$.jobs[0]`. The whole file is the empty text."""
    if not place:
        return ""
    path = "$"
    for step in place[1:]:
        is_plain_name = isinstance(step, str) and re.fullmatch(r"[@\w-]+", step)
        path += f".{step}" if is_plain_name else f"[{step!r}]"
    return path
