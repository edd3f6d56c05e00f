"""JSONPath queries, as people write them for each format."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import re2
from jsonpath import JSONPath, JSONPathEnvironment, JSONPathError, JSONPathMatch
from jsonpath.function_extensions import ExpressionType, FilterFunction
from jsonpath.segments import JSONPathChildSegment
from jsonpath.selectors import IndexSelector, NameSelector

from adr_ledger.checks.data_comparisons import number_in, xml_texts
from adr_ledger.checks.patterns import matches_value
from adr_ledger.formats.documents import MAX_DEPTH

# People write `$.a.@Version` and `$.jobs.unit-tests`; the grammar wants such names in brackets.
_DOTTED_NAME = r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(\.\.?)([@#$]?[^\W\d][\w-]*)(?!\w*\()"""
# `@['Group']['Name']`, in a filter: the elements of a name are a list, in which no name is ever found.
_NAME_IN_ELEMENTS = r"""@(?:\[[^\]]+\])*\[['"][^@#'"][^'"]*['"]\]\[['"]"""


class _Regex(FilterFunction):
    """`match()` and `search()` on RE2, where no text can make them run for ever."""

    arg_types = [ExpressionType.VALUE, ExpressionType.VALUE]
    return_type = ExpressionType.LOGICAL

    def __init__(self, template: str, *, is_xml: bool) -> None:
        self.template, self.is_xml = template, is_xml

    def __call__(self, text: object, pattern: object) -> bool:
        texts = _texts(text) if self.is_xml else [text]
        return any(isinstance(t, str) and matches_value(self.template.format(pattern), t) for t in texts)


class _Environment(JSONPathEnvironment):
    max_recursion_depth = 2 * MAX_DEPTH + 2

    def setup_function_extensions(self) -> None:
        super().setup_function_extensions()
        for name, template in (("match", "^(?:{})$"), ("search", "{}")):
            self.function_extensions[name] = _Regex(template, is_xml=isinstance(self, _XmlEnvironment))


class _XmlEnvironment(_Environment):
    def compare(self, left: object, operator: str, right: object) -> bool:
        """A child is a list of elements and a value is text, so a filter asks whether any of them fits."""
        if operator == "!=":
            return not self.compare(left, "==", right)
        if operator not in ("==", "<", "<=", ">", ">="):
            return super().compare(left, operator, right)
        pairs = [(a, b) for a in _texts(left) for b in _texts(right)]
        compare = super().compare
        return any(compare(_as_kind_of(a, b), operator, _as_kind_of(b, a)) for a, b in pairs)


def _texts(value: object) -> list[Any]:
    return xml_texts(value) if type(value) in (list, dict) else [value]


def _as_kind_of(value: object, other: object) -> object:
    if isinstance(value, str) and isinstance(other, bool):
        return {"true": True, "false": False}.get(value.lower(), value)
    number = number_in(value) if isinstance(value, str) and isinstance(other, int | float) else None
    return value if number is None else number


_ENVIRONMENT, _XML_ENVIRONMENT = _Environment(), _XmlEnvironment()


class Query(NamedTuple):
    head: Sequence[Any]  # the segments up to the last wildcard
    rest: Sequence[Any]

    @property
    def rest_text(self) -> str:
        return "".join(map(str, self.rest))


def flaw_in_query(query: str) -> str | None:
    try:
        compiled(query)
    except (JSONPathError, ValueError, RecursionError, re.error) as error:
        hint = "write a name that has other signs than `-` and `_` in brackets, as in `$['@a/b']`"
        return f"`{query}` is not a JSONPath: {getattr(error, 'message', error)}; {hint}"
    return None


@lru_cache(maxsize=1024)
def compiled(query: str, format_name: str = "json") -> Query:
    def bracketed(found: re.Match[str]) -> str:
        return found[1] or f"{'..' if found[2] == '..' else ''}['{found[3]}']"

    query = re.sub(_DOTTED_NAME, bracketed, query)
    if format_name == "xml" and re.search(_NAME_IN_ELEMENTS, query):
        raise ValueError("in XML, a filter needs an index after an element's name, as in `@.Group[0].Name`")
    whole = (_XML_ENVIRONMENT if format_name == "xml" else _ENVIRONMENT).compile(query)
    if not isinstance(whole, JSONPath):
        raise ValueError("write one query for each constraint")
    wild = (
        n for n, segment in enumerate(whole.segments, 1) if not _picks(segment, NameSelector | IndexSelector)
    )
    split = max(wild, default=0)
    return Query(whole.segments[:split], whole.segments[split:])


def top_of(document: Any) -> JSONPathMatch:
    return JSONPathMatch(filter_context={}, obj=document, parent=None, path="$", parts=(), root=document)


def follow(segments: Iterable[Any], start: JSONPathMatch, format_name: str) -> list[JSONPathMatch]:
    """Raises ValueError if a filter cannot be applied to what it meets."""
    nodes = [start]
    for segment in segments:
        if format_name == "xml" and _picks(segment, NameSelector):
            # Elements of a name are a list, in which a name would never be found: look in each.
            nodes = [each for node in nodes for each in _items(node)]
        try:
            nodes = list(segment.resolve(nodes))
        except (JSONPathError, TypeError, re2.error) as error:
            raise ValueError(f"the query cannot be applied: {error}") from None
    return nodes


def selected_values(query: str, document: Any, format_name: str) -> list[Any]:
    head, rest = compiled(query, format_name)
    return [node.obj for node in follow([*head, *rest], top_of(document), format_name)]


def _items(node: JSONPathMatch) -> list[JSONPathMatch]:
    return (
        [node.new_child(item, n) for n, item in enumerate(node.obj)] if isinstance(node.obj, list) else [node]
    )


def _picks(segment: Any, selector: Any) -> bool:
    is_single = isinstance(segment, JSONPathChildSegment) and len(segment.selectors) == 1
    return is_single and isinstance(segment.selectors[0], selector)
