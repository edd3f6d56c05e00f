"""JSONPath queries, as people write them for each format."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import re2
from jsonpath import JSONPath, JSONPathError, JSONPathMatch
from jsonpath.filter import FilterQuery, walk
from jsonpath.segments import JSONPathChildSegment, JSONPathSegment
from jsonpath.selectors import Filter, IndexSelector, NameSelector

from adr_ledger.checks.data_filters import QueryEnvironment, XmlQueryEnvironment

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
