"""Finding the context in which a pattern parses as what its author meant."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from adr_ledger.checks.code_rules.grammars import GRAMMARS, HOLE
from adr_ledger.checks.syntax import is_syntax_error, parse, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode
else:
    SgNode = (
        Any  # a quoted type in a NamedTuple starts Python's compiler, which the edit hook has no time for
    )

METAVARIABLE = r"\${1,3}[A-Z_][A-Z_0-9]*|\$\$\$"
_DOLLARS = re.compile(r"\$+(?=[A-Z_])|(?<!\$)\$\$\$(?!\$)")
_TYPE_NAME = re.compile(r"\w[\w.:]*(?:<.*>)?")


class Reading(NamedTuple):
    """One way to parse a pattern."""

    pattern: dict[str, Any]  # ast-grep's pattern object
    node: SgNode


@lru_cache(maxsize=4096)
def readings(text: str, selector: str | None, dialect: str) -> tuple[Reading, ...]:
    """Every reading that a match may have; none if the pattern does not parse."""
    if selector:
        node = parse(_as_parsed(text, dialect), dialect).find(kind=selector)
        is_sound = node is not None and _is_sound(node, dialect)
        return (Reading({"context": text, "selector": selector}, node),) if node and is_sound else ()
    text, grammar = text.strip(), GRAMMARS[dialect]
    if re.fullmatch(METAVARIABLE, text):
        return (Reading({"context": text}, parse("", dialect)),)
    first = next(filter(None, (_read_in(context, text, dialect) for context in grammar.contexts)), None)
    if first is None:
        return _cpp_function(text) if dialect == "cpp" else ()
    others = (_read_in(context, spelling, dialect) for context, spelling in _elsewhere(first, text, dialect))
    by_shape: dict[tuple[str, ...], Reading] = {}
    for reading in filter(None, (first, *others)):
        by_shape.setdefault(_shape(reading.node), reading)
    return tuple(by_shape.values())


def _elsewhere(first: Reading, text: str, dialect: str) -> list[tuple[str, str]]:
    """Other places where the same text means the same, but has nodes of other kinds."""
    grammar, kind = GRAMMARS[dialect], first.node.kind()
    if grammar.as_type and _TYPE_NAME.fullmatch(text):
        return [(grammar.as_type, text)]
    if kind in ("binary_expression", "throw_expression") and "…;" in grammar.contexts:
        return [("…;", text)]  # `T *x = y` is also a declaration, and `throw x` a statement
    if not re.search("declaration|definition|local_function", kind):
        return []
    if dialect == "css":  # the last declaration of a block needs no `;`
        return [(each, text.rstrip(";")) for each in grammar.as_member]
    is_ended = text.endswith(("}", ";"))
    return [(each.replace("…;", HOLE) if is_ended else each, text) for each in grammar.as_member]


def _cpp_function(text: str) -> tuple[Reading, ...]:
    """A body that is left open matches any body. A name would be a function's and never a method's."""
    head = re.fullmatch(r"(.*\{)\s*\$\$\$\w*\s*\}", text, re.DOTALL)
    node = head and parse(_as_parsed(head[1], "cpp"), "cpp").child(0)
    if not head or not node or node.kind() != "function_definition" or node.find(kind="ERROR"):
        return ()
    declarator = node.find(kind="function_declarator")
    name = declarator and declarator.field("declarator")
    if name and name.kind() == "identifier" and any(literal_leaves(name, "cpp")):
        return ()
    return (Reading({"context": head[1], "selector": node.kind()}, node),)


def literal_leaves(node: SgNode, dialect: str) -> Iterator[SgNode]:
    """The tokens of a pattern that are not metavariables."""
    return (each for each in _literal_nodes(node, dialect) if each.is_leaf())


def _literal_nodes(node: SgNode, dialect: str) -> Iterator[SgNode]:
    metavariable = re.compile(METAVARIABLE.replace(r"\$", re.escape(GRAMMARS[dialect].sigil)))
    pending = [node]
    while pending:
        node = pending.pop()
        if not metavariable.fullmatch(node.text()):
            yield node
            pending += reversed(node.children())


def _as_parsed(text: str, dialect: str) -> str:
    return _DOLLARS.sub(lambda dollars: GRAMMARS[dialect].sigil * len(dollars[0]), text)


def _is_sound(node: SgNode, dialect: str) -> bool:
    """ast-grep leaves a missing `;` out of a pattern, and takes `$$$` even where no name may stand."""
    any_number = GRAMMARS[dialect].sigil * 3
    skipped = node.find_all(kind="ERROR")
    if not all(re.fullmatch(re.escape(any_number) + r"\w*", each.text()) for each in skipped):
        return False
    return not any(is_syntax_error(each) and each.kind() != ";" for each in _literal_nodes(node, dialect))


def _takes_a_body_for_a_value(node: SgNode) -> bool:
    """C++ and Zig would rather read the body of `f() { $$$ }` as a list of values."""
    before = (each.prev() for each in node.find_all(regex=r"^\{") if each.kind() == "initializer_list")
    return any(each and each.kind() in ("function_declarator", "function_signature") for each in before)


def _read_in(context: str, text: str, dialect: str) -> Reading | None:
    before, _, after = context.partition(HOLE)
    wanted = _as_parsed(text, dialect)
    root = parse(before + wanted + after, dialect)
    if not _is_sound(root, dialect) or _takes_a_body_for_a_value(root):
        return None
    for spelling in (wanted, wanted + ";") if after.startswith(";") else (wanted,):
        nodes = _spelling(root, len(before), spelling)
        # The innermost is the most general. A selector takes the first node of its kind, so that must be it.
        for node in reversed(nodes):
            first = root.find(kind=node.kind())
            if first and span(first) == span(node):
                return Reading({"context": before + text + after, "selector": node.kind()}, first)
    return None


def _spelling(root: SgNode, start: int, text: str) -> list[SgNode]:
    """The named nodes below the root that are exactly this text, outermost first."""
    found, node, end = [], root, start + len(text)
    while holders := [c for c in node.children() if span(c)[0] <= start and end <= span(c)[1]]:
        node = holders[0]
        if node.is_named() and node.kind() != "ERROR" and node.text().strip() == text:
            found.append(node)
    return found


def _shape(node: SgNode) -> tuple[str, ...]:
    return tuple(each.kind() for each in node.find_all(regex=""))
