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

from adr_ledger.checks.patterns import matches_value
from adr_ledger.formats.documents import MAX_DEPTH

# People write `$.a.@Version` and `$.jobs.unit-tests`; the grammar wants such names in brackets.
_DOTTED_NAME = r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(\.\.?)([@#$]?[^\W\d][\w-]*)(?!\w*\()"""


class _Regex(FilterFunction):
    """`match()` and `search()` on RE2, where no text can make them run for ever."""

    arg_types = [ExpressionType.VALUE, ExpressionType.VALUE]
    return_type = ExpressionType.LOGICAL

    def __init__(self, template: str) -> None:
        self.template = template

    def __call__(self, text: object, pattern: object) -> bool:
        return isinstance(text, str) and matches_value(self.template.format(pattern), text)


_ENVIRONMENT = JSONPathEnvironment()
_ENVIRONMENT.max_recursion_depth = 2 * MAX_DEPTH + 2
_ENVIRONMENT.function_extensions |= {"match": _Regex("^(?:{})$"), "search": _Regex("{}")}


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
def compiled(query: str) -> Query:
    def bracketed(found: re.Match[str]) -> str:
        return found[1] or f"{'..' if found[2] == '..' else ''}['{found[3]}']"

    whole = _ENVIRONMENT.compile(re.sub(_DOTTED_NAME, bracketed, query))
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
    head, rest = compiled(query)
    return [node.obj for node in follow([*head, *rest], top_of(document), format_name)]


def _items(node: JSONPathMatch) -> list[JSONPathMatch]:
    return (
        [node.new_child(item, n) for n, item in enumerate(node.obj)] if isinstance(node.obj, list) else [node]
    )


def _picks(segment: Any, selector: Any) -> bool:
    is_single = isinstance(segment, JSONPathChildSegment) and len(segment.selectors) == 1
    return is_single and isinstance(segment.selectors[0], selector)
