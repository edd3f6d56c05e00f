"""What a JSONPath's filters mean. In XML a child is a list of elements and every value is text."""

from typing import Any

from jsonpath import JSONPathEnvironment, NodeList
from jsonpath.function_extensions import ExpressionType, FilterFunction

from adr_ledger.checks.data_comparisons import number_in, xml_texts
from adr_ledger.checks.patterns import matches_value
from adr_ledger.formats.documents import MAX_DEPTH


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
