"""JSONPath queries, as people write them for each format."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import re2
from jsonpath import JSONPath, JSONPathError, JSONPathMatch
from jsonpath.filter import FilterQuery, walk
from jsonpath.segments import JSONPathChildSegment
from jsonpath.selectors import Filter, IndexSelector, NameSelector

from adr_ledger.checks.data_filters import Environment, XmlEnvironment

_STRING = r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|=~\s*/(?:\\.|[^/\\])*/)"""
# People write `$.a.@Version` and `$.jobs.unit-tests`; the grammar wants such names in brackets.
_DOTTED_NAME = _STRING + r"|(\.\.?)([@#$]?[^\W\d][\w-]*+)(?!\()"
# `[?@Include=='a']` means an attribute to anyone who knows XPath, and a child to the grammar.
_BARE_ATTRIBUTE = _STRING + r"|(?<!\.)@(?=[^\W\d])"

_ENVIRONMENT, _XML_ENVIRONMENT = Environment(), XmlEnvironment()


class Query(NamedTuple):
    head: Sequence[Any]  # the segments up to the last wildcard
    rest: Sequence[Any]

    @property
    def rest_text(self) -> str:
        return "".join(map(str, self.rest))


class _InEachElement(JSONPathChildSegment):
    """The XML elements of a name are a list, in which a name would never be found."""

    def resolve(self, nodes: Iterable[JSONPathMatch]) -> Iterable[JSONPathMatch]:
        return super().resolve(each for node in nodes for each in _items(node))


def flaw_in_query(query: str) -> str | None:
    try:
        compiled(query, "json")
    except (ValueError, RecursionError, re.error) as error:
        hint = "write a name that has other signs than `-` and `_` in brackets, as in `$['@a/b']`"
        return f"`{query}` is not a JSONPath: {error}; {hint}"
    return None


@lru_cache(maxsize=1024)
def compiled(query: str, format_name: str) -> Query:
    def bracketed(found: re.Match[str]) -> str:
        return found[1] or f"{'..' if found[2] == '..' else ''}['{found[3]}']"

    if is_xml := format_name == "xml":
        query = re.sub(_BARE_ATTRIBUTE, lambda found: found[1] or "@.@", query)
    try:
        whole = (_XML_ENVIRONMENT if is_xml else _ENVIRONMENT).compile(re.sub(_DOTTED_NAME, bracketed, query))
    except JSONPathError as error:
        raise ValueError(error.message) from None
    if not isinstance(whole, JSONPath):
        raise ValueError("write one query for each constraint")
    if is_xml:
        _look_in_each_element(whole)
    wild = (
        n for n, segment in enumerate(whole.segments, 1) if not _picks(segment, NameSelector | IndexSelector)
    )
    split = max(wild, default=0)
    return Query(whole.segments[:split], whole.segments[split:])


def _look_in_each_element(whole: JSONPath) -> None:
    filters = (each for segment in whole.segments for each in segment.selectors if isinstance(each, Filter))
    inner = [node.path for each in filters for node in walk(each.expression) if isinstance(node, FilterQuery)]
    for path in (whole, *inner):
        path.segments = tuple(
            _InEachElement(env=segment.env, token=segment.token, selectors=segment.selectors)
            if isinstance(segment, JSONPathChildSegment)
            and all(isinstance(each, NameSelector) for each in segment.selectors)
            else segment
            for segment in path.segments
        )


def top_of(document: Any) -> JSONPathMatch:
    return JSONPathMatch(filter_context={}, obj=document, parent=None, path="$", parts=(), root=document)


def follow(segments: Iterable[Any], start: JSONPathMatch) -> list[JSONPathMatch]:
    """Raises ValueError if a filter cannot be applied to what it meets."""
    nodes = [start]
    for segment in segments:
        try:
            nodes = list(segment.resolve(nodes))
        except (JSONPathError, TypeError, re2.error) as error:
            raise ValueError(f"the query cannot be applied: {error}") from None
    return nodes


def selected_values(query: str, document: Any, format_name: str) -> list[Any]:
    head, rest = compiled(query, format_name)
    return [node.obj for node in follow([*head, *rest], top_of(document))]


def _items(node: JSONPathMatch) -> list[JSONPathMatch]:
    return (
        [node.new_child(item, n) for n, item in enumerate(node.obj)] if isinstance(node.obj, list) else [node]
    )


def _picks(segment: Any, selector: Any) -> bool:
    is_single = isinstance(segment, JSONPathChildSegment) and len(segment.selectors) == 1
    return is_single and isinstance(segment.selectors[0], selector)
