"""Selects values from a document by JSONPath, as people write it for each format."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

import re2
from jsonpath import JSONPath, JSONPathEnvironment, JSONPathError, JSONPathMatch, NodeList
from jsonpath.filter import BaseExpression, FilterQuery, FloatLiteral, walk
from jsonpath.function_extensions import ExpressionType, FilterFunction
from jsonpath.parse import Parser
from jsonpath.segments import JSONPathChildSegment, JSONPathSegment
from jsonpath.selectors import Filter, IndexSelector, NameSelector, WildcardSelector
from jsonpath.stream import TokenStream

from adr_ledger.checks.data.comparisons import xml_texts
from adr_ledger.checks.data.ordering import is_number, is_same_number, number_in, order_of, spelling_of
from adr_ledger.checks.data.patterns import search_bounded
from adr_ledger.formats.documents import MAX_DEPTH, xml_name
from adr_ledger.formats.numbers import with_spelling
from adr_ledger.formats.regex import matches_value

_STRING = r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|=~\s*/(?:\\.|[^/\\])*/)"""
# People write `$.a.@Version` and `$.jobs.unit-tests`; the grammar wants such names in brackets.
_DOTTED_NAME = _STRING + r"|(\.\.?)([@#$]?[^\W\d][\w-]*+)(?!\()"
# `[?@Include=='a']` means an attribute to anyone who knows XPath, and a child to the grammar.
_BARE_ATTRIBUTE = _STRING + r"|(?<!\.)@(?=[^\W\d])"

_ORDERS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}

Segments = Sequence[JSONPathSegment]


def selected_values(query: str, document: Any, format_name: str) -> list[Any]:
    """Return the values that a query selects in a document. Raises ValueError."""
    head, rest = compile_query(query, format_name)
    return [node.obj for node in follow([*head, *rest], root_node(document))]


def problem_in_query(query: str) -> str | None:
    """Return why a query is not a JSONPath, if it is not."""
    try:
        compile_query(query, "json")
    except (ValueError, RecursionError, re.error) as error:
        hint = "write a name that has other signs than `-` and `_` in brackets, as in `$['@a/b']`"
        return f"`{query}` is not a JSONPath: {error}; {hint}"
    return None


@lru_cache(maxsize=1024)
def compile_query(query: str, format_name: str) -> tuple[Segments, Segments]:
    """Compile a JSONPath for one format into its head, up to the last wildcard, and the rest.

    Each node that the head selects is expected to have the rest. Raises ValueError.
    """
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
    if format_name in ("xml", "hcl"):
        for each in _with_filter_paths(path):
            each.segments = tuple(map(_for_elements, each.segments))
            if format_name == "xml":
                _drop_prefixes(each)
    split = len(path.segments)
    while split and _selects_one_child(path.segments[split - 1]):
        split -= 1
    return path.segments[:split], path.segments[split:]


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


def count_subjects(head: Segments, rest: Segments, document: Any, *, is_absent: bool) -> int | None:
    """Count what a query is about in a document, or return None if that is only the document itself.

    Those are the elements under the last wildcard, or with no wildcard the parents of the value. What must be
    absent is not there to count, so a final filter counts all that it tests, and a final `*` its parents.
    """
    segments = [*head, *rest]
    if head and rest:
        subjects = head
    elif segments and any(isinstance(selector, Filter) for selector in segments[-1].selectors):
        last = segments[-1]
        everything = (WildcardSelector(env=last.env, token=last.token),)
        subjects = [*segments[:-1], type(last)(env=last.env, token=last.token, selectors=everything)]
    elif head and not is_absent and not all(isinstance(each, NameSelector) for each in head[-1].selectors):
        subjects = head
    else:
        subjects = segments[:-1]
    return len(follow(subjects, root_node(document))) if subjects else None


class _TextTest(FilterFunction):
    """A filter function that tests one value against another."""

    arg_types = [ExpressionType.VALUE, ExpressionType.VALUE]
    return_type = ExpressionType.LOGICAL

    def __init__(self, test: Callable[..., bool], *bound: object) -> None:
        self.test = partial(test, *bound)

    def __call__(self, value: object, argument: object) -> bool:
        return self.test(value, argument)


def _matches(template: str, text: object, pattern: object) -> bool:
    """Apply `match()` or `search()` with RE2, where no text can make it run for ever."""
    return isinstance(text, str) and matches_value(template.format(pattern), text)


def _matches_whole(pattern: Any, text: str) -> bool:
    """Apply `=~` to a pattern that the library has compiled, without letting it backtrack for ever."""
    if not hasattr(pattern, "flags"):
        return False
    flags = "".join(f"(?{letter})" for letter, flag in _FLAGS.items() if pattern.flags & flag)
    return search_bounded(f"^(?:{flags}{pattern.pattern})$", text)


def _holds_of_any_element(test: Any, value: object, argument: object) -> bool:
    return any(test(text, each) for text in _operand_texts(value) for each in _operand_texts(argument))


class _Parser(Parser):
    def parse_float_literal(self, stream: TokenStream) -> BaseExpression:
        """Parse a number that remembers how it was typed, since 3.10 may be a version."""
        text = stream.current().value
        super().parse_float_literal(stream)
        return FloatLiteral(value=with_spelling(float(text), text))


class _QueryEnvironment(JSONPathEnvironment):
    """The JSONPath dialect for JSON, YAML and TOML."""

    parser_class = _Parser
    max_recursion_depth = 2 * MAX_DEPTH + 2

    def setup_function_extensions(self) -> None:
        super().setup_function_extensions()
        self.function_extensions["match"] = _TextTest(_matches, "^(?:{})$")
        self.function_extensions["search"] = _TextTest(_matches, "{}")

    def compare(self, left: object, operator: str, right: object) -> bool:
        if operator in ("!=", "<>"):  # the library reads `<>`, and then finds it false of everything
            return not self.compare(left, "==", right)
        if operator == "=~" and isinstance(left, str):
            return _matches_whole(right, left)
        if operator == "==" and is_number(left) and is_number(right):
            return is_same_number(left, right)
        if operator in _ORDERS and all(isinstance(each, str) or is_number(each) for each in (left, right)):
            if (order := order_of(left, right)) is not None:
                return order in _ORDERS[operator]
            if not all(isinstance(each, str) for each in (left, right)) or order_of(right, right) == 0:
                raise ValueError(
                    f"`{spelling_of(left)} {operator} {spelling_of(right)}` needs numbers or versions"
                )
        return super().compare(left, operator, right)


class _XmlQueryEnvironment(_QueryEnvironment):
    """The JSONPath dialect for XML, in which a test holds if it holds of any element."""

    def setup_function_extensions(self) -> None:
        super().setup_function_extensions()
        for name in ("match", "search", "startswith"):
            self.function_extensions[name] = _TextTest(_holds_of_any_element, self.function_extensions[name])

    def compare(self, left: object, operator: str, right: object) -> bool:
        compare = super().compare
        if operator in ("&&", "||", "!=", "<>"):
            return compare(left, operator, right)
        if operator == "in" and isinstance(right, list):
            operator = "=="
        pairs = ((a, b) for a in _operand_texts(left) for b in _operand_texts(right))
        if operator in ("in", "contains", "=~", *_ORDERS):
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
        return with_spelling(number, value)
    return value


_ENVIRONMENT = _QueryEnvironment()
_XML_ENVIRONMENT = _XmlQueryEnvironment()


class _InEachElement(JSONPathChildSegment):
    """A child segment that looks into each item of a list, as XML elements and HCL blocks are in lists."""

    def resolve(self, nodes: Iterable[JSONPathMatch]) -> Iterable[JSONPathMatch]:
        elements: list[JSONPathMatch] = []
        for node in nodes:
            if isinstance(node.obj, list):
                elements += [node.new_child(item, index) for index, item in enumerate(node.obj)]
            else:
                elements.append(node)
        return super().resolve(elements)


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


def _with_filter_paths(path: JSONPath) -> list[JSONPath]:
    """Return a path and the paths inside its filters."""
    paths = [path]
    for segment in path.segments:
        for selector in segment.selectors:
            if isinstance(selector, Filter):
                paths += [node.path for node in walk(selector.expression) if isinstance(node, FilterQuery)]
    return paths


def _drop_prefixes(path: JSONPath) -> None:
    """Take the namespaces' prefixes off a path's names, as they are taken off those in a document."""
    for segment in path.segments:
        for selector in segment.selectors:
            if isinstance(selector, NameSelector):
                selector.name = xml_name(selector.name)


def _for_elements(segment: JSONPathSegment) -> JSONPathSegment:
    """Return a segment that looks into lists, if this one selects by name."""
    is_by_name = all(isinstance(selector, NameSelector) for selector in segment.selectors)
    if is_by_name and isinstance(segment, JSONPathChildSegment):
        return _InEachElement(env=segment.env, token=segment.token, selectors=segment.selectors)
    return segment
