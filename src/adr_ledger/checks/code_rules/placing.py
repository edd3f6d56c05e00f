"""Finding the context in which a pattern parses as what its author meant."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from adr_ledger.checks.code_rules.grammars import GRAMMARS, HOLE
from adr_ledger.checks.syntax import is_syntax_error, parse, span

if TYPE_CHECKING:
    from ast_grep_py import SgNode

METAVARIABLE = r"\${1,3}[A-Z_][A-Z_0-9]*|\$\$\$"
_DOLLARS = re.compile(r"\$+(?=[A-Z_])|(?<!\$)\$\$\$(?!\$)")
_TYPE_NAME = re.compile(r"\w[\w.:]*(?:<.*>)?")


class ParsedPattern(NamedTuple):
    """One way to parse a pattern."""

    pattern: dict[str, Any]  # ast-grep's pattern object
    node: "SgNode"


@lru_cache(maxsize=4096)
def parse_pattern(text: str, selector: str | None, dialect: str) -> tuple[ParsedPattern, ...]:
    """Return every way in which a match of the pattern may parse; none if the pattern does not."""
    if selector:
        node = parse(_with_sigils(text, dialect), dialect).find(kind=selector)
        if node and _parses_cleanly(node, dialect):
            return (ParsedPattern({"context": text, "selector": selector}, node),)
        return ()
    text = text.strip()
    if re.fullmatch(METAVARIABLE, text):
        return (ParsedPattern({"context": text}, parse("", dialect)),)
    for context in GRAMMARS[dialect].contexts:
        if first := _parse_in(context, text, dialect):
            return _with_other_shapes(first, text, dialect)
    if dialect == "cpp":
        return _parse_cpp_function(text)
    return ()


def _with_other_shapes(first: ParsedPattern, text: str, dialect: str) -> tuple[ParsedPattern, ...]:
    """Return the first parse of a pattern, and each parse elsewhere that has nodes of other kinds."""
    by_shape = {_shape(first.node): first}
    for context, spelling in _other_contexts(first.node.kind(), text, dialect):
        if other := _parse_in(context, spelling, dialect):
            by_shape.setdefault(_shape(other.node), other)
    return tuple(by_shape.values())


def _other_contexts(kind: str, text: str, dialect: str) -> list[tuple[str, str]]:
    """Return the other contexts where a pattern of this kind means the same, each with its text there."""
    grammar = GRAMMARS[dialect]
    if grammar.as_type and _TYPE_NAME.fullmatch(text):
        return [(grammar.as_type, text)]
    if kind in ("binary_expression", "throw_expression") and "…;" in grammar.contexts:
        return [("…;", text)]  # `T *x = y` is also a declaration, and `throw x` a statement
    if not re.search("declaration|definition|local_function", kind):
        return []
    if dialect == "css":  # the last declaration of a block needs no `;`
        return [(context, text.rstrip(";")) for context in grammar.as_member]
    if text.endswith(("}", ";")):
        return [(context.replace("…;", HOLE), text) for context in grammar.as_member]
    return [(context, text) for context in grammar.as_member]


def _parse_cpp_function(text: str) -> tuple[ParsedPattern, ...]:
    """Parse `void $F() { $$$ }` with its body left open, which matches any body."""
    head = re.fullmatch(r"(.*\{)\s*\$\$\$\w*\s*\}", text, re.DOTALL)
    if not head:
        return ()
    node = parse(_with_sigils(head[1], "cpp"), "cpp").child(0)
    if not node or node.kind() != "function_definition" or node.find(kind="ERROR"):
        return ()
    declarator = node.find(kind="function_declarator")
    name = declarator and declarator.field("declarator")
    if name and name.kind() == "identifier" and any(literal_leaves(name, "cpp")):
        return ()  # a literal name would match a function's and never a method's
    return (ParsedPattern({"context": head[1], "selector": node.kind()}, node),)


def literal_leaves(node: "SgNode", dialect: str) -> Iterator["SgNode"]:
    """Yield the tokens of a pattern that are not metavariables."""
    return (each for each in _literal_nodes(node, dialect) if each.is_leaf())


def _literal_nodes(node: "SgNode", dialect: str) -> Iterator["SgNode"]:
    metavariable = re.compile(METAVARIABLE.replace(r"\$", re.escape(GRAMMARS[dialect].sigil)))
    pending = [node]
    while pending:
        node = pending.pop()
        if not metavariable.fullmatch(node.text()):
            yield node
            pending += reversed(node.children())


def _with_sigils(text: str, dialect: str) -> str:
    """Return a pattern as ast-grep parses it, with the dialect's sigil for each metavariable's `$`."""
    return _DOLLARS.sub(lambda dollars: GRAMMARS[dialect].sigil * len(dollars[0]), text)


def _parses_cleanly(node: "SgNode", dialect: str) -> bool:
    """Return whether ast-grep takes this as a pattern: it allows a missing `;`, and `$$$` anywhere."""
    any_number = GRAMMARS[dialect].sigil * 3
    skipped = node.find_all(kind="ERROR")
    if not all(re.fullmatch(re.escape(any_number) + r"\w*", each.text()) for each in skipped):
        return False
    return not any(is_syntax_error(each) and each.kind() != ";" for each in _literal_nodes(node, dialect))


def _takes_a_body_for_a_value(node: "SgNode") -> bool:
    """Return whether the body of `f() { $$$ }` was parsed as a list of values, as C++ and Zig prefer."""
    for braces in node.find_all(regex=r"^\{"):
        if braces.kind() == "initializer_list":
            before = braces.prev()
            if before and before.kind() in ("function_declarator", "function_signature"):
                return True
    return False


def _parse_in(context: str, text: str, dialect: str) -> ParsedPattern | None:
    """Parse a pattern in one context. Return None unless it is exactly one node there."""
    before, _, after = context.partition(HOLE)
    wanted = _with_sigils(text, dialect)
    root = parse(before + wanted + after, dialect)
    if not _parses_cleanly(root, dialect) or _takes_a_body_for_a_value(root):
        return None
    spellings = [wanted]
    if after.startswith(";"):
        spellings.append(wanted + ";")
    for spelling in spellings:
        # The innermost is the most general. A selector takes the first node of its kind, so that must be it.
        for node in reversed(_nodes_spelling(root, len(before), spelling)):
            first = root.find(kind=node.kind())
            if first and span(first) == span(node):
                return ParsedPattern({"context": before + text + after, "selector": node.kind()}, first)
    return None


def _nodes_spelling(node: "SgNode", start: int, text: str) -> list["SgNode"]:
    """Return the named nodes below this one that are exactly the text at `start`, outermost first."""
    found = []
    end = start + len(text)
    while holders := [child for child in node.children() if _holds(child, start, end)]:
        node = holders[0]
        if node.is_named() and node.kind() != "ERROR" and node.text().strip() == text:
            found.append(node)
    return found


def _holds(node: "SgNode", start: int, end: int) -> bool:
    node_start, node_end = span(node)
    return node_start <= start and end <= node_end


def _shape(node: "SgNode") -> tuple[str, ...]:
    return tuple(each.kind() for each in node.find_all(regex=""))
