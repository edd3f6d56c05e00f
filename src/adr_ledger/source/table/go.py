"""How Go writes declarations and references."""

import re

from ast_grep_py import SgNode

from adr_ledger.source.names import ImportScan
from adr_ledger.source.probes import Source
from adr_ledger.source.table.extract import Extractor, Link, Syntax, extract, parts, plain_name, text_of
from adr_ledger.source.table.model import (
    ATTACHED,
    ELEMENT,
    UNKNOWN,
    UNKNOWN_CHAIN,
    Declaration,
    DeclarationKind,
    MemberChain,
    Visibility,
)

_TYPES: dict[str, DeclarationKind] = {"struct_type": "struct", "interface_type": "interface"}
_NOT_IN_A_PACKAGES_NAME = re.compile(r"[./]v\d+$|[-.]go$|(?<=/)go-")


def scan_go(source: Source, dialect: str) -> ImportScan:
    return extract(source, dialect, GO)


def _import(out: Extractor, node: SgNode) -> None:
    path, alias = text_of(node.field("path"))[1:-1], text_of(node.field("name"))
    usual = _NOT_IN_A_PACKAGES_NAME.sub("", path).rpartition("/")[2].replace("-", "")
    out.add_import(node, path, "*" if alias == "." else alias or usual)


def _visibility(name: SgNode) -> Visibility:
    return "public" if name.text()[:1].isupper() else "package"


def _type_text(node: SgNode | None) -> str:
    """Return a type as `parse_type` reads it, which expects no brackets before an element's type."""
    if node is None:
        return ""
    kind, inner = node.kind(), parts(node)
    if kind in ("slice_type", "array_type"):
        return _type_text(inner[-1]) + "[]"
    if kind in ("pointer_type", "parameter_declaration"):
        return _type_text(inner[-1])
    if kind in ("map_type", "channel_type", "parameter_list"):
        name = {"map_type": "map", "channel_type": "chan"}.get(kind)
        arguments = ", ".join(map(_type_text, inner))
        return f"{name}<{arguments}>" if name else f"({arguments})"
    return node.text()


def _type(out: Extractor, node: SgNode) -> None:
    name, body = node.field("name"), node.field("type")
    if name is None or body is None:
        return
    if node.kind() == "type_alias":
        out.declare("alias", name, node, type=_type_text(body))
        return
    kind = _TYPES.get(body.kind(), "struct")
    members = parts(body) if kind == "interface" else parts(next(iter(parts(body)), None))
    embedded = [
        each
        for each in members
        if each.kind() in ("field_declaration", "type_elem") and not each.field("name")
    ]
    supertypes = tuple(_type_text(each.field("type") or each) for each in embedded)
    modifiers = ("abstract",) if kind == "interface" else ()
    out.declare(kind, name, node, visibility=_visibility(name), supertypes=supertypes, modifiers=modifiers)


def _function(out: Extractor, node: SgNode) -> None:
    name, receivers = node.field("name"), parts(node.field("receiver"))
    if name is None:
        return
    if receivers:
        owner = _type_text(receivers[0]).partition("[")[0]
        out.add(
            Declaration("struct", owner, out.place_of(name), out.owner, modifiers=(ATTACHED,), type=owner),
            node,
        )
    out.declare(
        "function" if node.kind() == "function_declaration" else "method",
        name,
        node,
        visibility=_visibility(name),
        modifiers=("abstract",) if node.kind() == "method_elem" else (),
        type=_type_text(node.field("result")) or "()",
    )
    for parameter in parts(node.field("parameters")):
        for each in [*parameter.field_children("name")] or [parameter]:
            written = _type_text(parameter.field("type"))
            out.add(Declaration("parameter", text_of(each), out.place_of(each), out.owner, type=written))


def _variables(out: Extractor, node: SgNode) -> None:
    """Declare the fields of a struct or the variables of a package, and bind any others."""
    written, values = _type_text(node.field("type")), parts(node.field("value") or node.field("right"))
    if node.kind() == "variadic_parameter_declaration":
        written += "[]"
    names = [each for each in node.field_children("name") or parts(node.field("left")) if each.is_named()]
    is_field = out.around.kind == ("struct" if node.kind() == "field_declaration" else "file")
    embedded = node.field("type") if is_field and node.kind() == "field_declaration" and not names else None
    if embedded:  # such a field is named after its type
        generic = embedded.field("type") or embedded
        name = generic.field("name") or generic
        field = Declaration("field", name.text(), out.place_of(name), out.owner, type=written)
        out.add(field._replace(visibility=_visibility(name)), node)
    for position, name in enumerate(names):
        value = _value_of(out, node, values, position, len(names))
        if is_field:
            modifiers = ("final",) if node.kind() == "const_spec" else ()
            body = node if position == len(names) - 1 else None
            out.declare(
                "field",
                name,
                body,
                visibility=_visibility(name),
                modifiers=modifiers,
                type=written,
                value=value,
            )
        else:
            out.bind(out.take(name), (written, ()) if written else value)


def _value_of(out: Extractor, node: SgNode, values: list[SgNode], position: int, names: int) -> MemberChain:
    """Return the chain of the variable at a position, among so many names."""
    if node.kind() == "range_clause":
        root, steps = out.chain(node.field("right"))
        return root, (*steps, ELEMENT)
    if names > 1 and len(values) == 1 and values[0].kind() == "call_expression":
        root, steps = out.chain(values[0])
        return root, (*steps, str(position))
    return out.chain(values[position]) if position < len(values) else UNKNOWN_CHAIN


def _call(out: Extractor, node: SgNode) -> Link:
    function = node.field("function")
    builtin = function.text() if function and function.kind() == "identifier" else ""
    if builtin in ("new", "make", "append") and (arguments := parts(node.field("arguments"))):
        return arguments[0] if builtin == "append" else _type_text(arguments[0]), ""
    return function or UNKNOWN, ""


def _dotted_type(out: Extractor, node: SgNode) -> None:
    out.refer((plain_name(node.text()), ()), node)
    out.skip(node)


def _key(out: Extractor, node: SgNode) -> None:
    """Record `A{B: 1}` as a use of `A.B`."""
    key = parts(node)[0]
    if key.text().isidentifier():
        body = node.parent()
        literal = body and body.parent()
        written = literal and literal.field("type")
        name = out.take(key)
        if not written:  # it is an element of another literal
            out.refer((UNKNOWN, (name,)), key)
        elif written.kind() not in ("map_type", "slice_type", "array_type"):
            out.refer((_type_text(written), (name,)), key)


_VARIABLES = ("field_declaration", "var_spec", "const_spec", "short_var_declaration", "range_clause")

GO = Syntax(
    handlers={
        "import_spec": _import,
        "type_spec": _type,
        "type_alias": _type,
        **dict.fromkeys(("function_declaration", "method_declaration", "method_elem"), _function),
        **dict.fromkeys((*_VARIABLES, "parameter_declaration", "variadic_parameter_declaration"), _variables),
        "qualified_type": _dotted_type,
        "keyed_element": _key,
    },
    links={
        "selector_expression": lambda _, node: (
            node.field("operand") or UNKNOWN,
            text_of(node.field("field")),
        ),
        "call_expression": _call,
        "index_expression": lambda _, node: (node.field("operand") or UNKNOWN, ELEMENT),
        "unary_expression": lambda _, node: (node.field("operand") or UNKNOWN, ""),
        "composite_literal": lambda _, node: (_type_text(node.field("type")), ""),
        "type_assertion_expression": lambda _, node: (_type_text(node.field("type")), ""),
    },
    starts=frozenset(("selector_expression",)),
    names={"identifier": "value", "type_identifier": "type"},
    blocks=frozenset(("block", "func_literal", "function_type", "if_statement", "for_statement")),
)
