"""How Rust writes declarations and references."""

import re
from typing import Any

from ast_grep_py import SgNode

from adr_ledger.source.names import ImportScan
from adr_ledger.source.probes import Source
from adr_ledger.source.table.extract import (
    Extractor,
    Handler,
    Link,
    Syntax,
    extract,
    parts,
    parts_by_kind,
    plain_name,
    text_of,
)
from adr_ledger.source.table.model import (
    ATTACHED,
    IN_SCOPE,
    MEMBER,
    THIS,
    TYPE_KINDS,
    UNKNOWN,
    UNKNOWN_CHAIN,
    Declaration,
    DeclarationKind,
    MemberChain,
    parse_type,
)

_ITEMS: dict[str, DeclarationKind] = {
    "struct_item": "struct",
    "union_item": "struct",
    "enum_item": "enum",
    "trait_item": "trait",
    "type_item": "alias",
    "const_item": "field",
    "static_item": "field",
    "field_declaration": "field",
    "enum_variant": "field",
    "mod_item": "namespace",
}
_LIFETIME_OR_BORROW = re.compile(r"'\w+\s*,?|&")
_PATH_IN_A_MACRO = re.compile(r""""(?:[^"\\]|\\.)*"|(?<![\w.$])(\w+(?:::\w+)+|\w+(?=!?\())""")


def scan_rust(source: Source, dialect: str) -> ImportScan:
    return extract(source, dialect, RUST)


def _type_text(node: SgNode | None) -> str:
    return _LIFETIME_OR_BORROW.sub("", text_of(node)).replace("::", ".").strip()


def _use(out: Extractor, node: SgNode) -> None:
    is_conditional = "cfg" in dict(_attributes(node))
    pending: list[tuple[list[str], SgNode]] = [([], each) for each in parts(node)[-1:]]
    for before, each in pending:  # the list grows as it is read
        if each.kind() in ("use_list", "scoped_use_list"):
            start = [*before, *filter(None, plain_name(text_of(each.field("path"))).split("::"))]
            pending += [(start, inner) for inner in parts(each.field("list") or each)]
            continue
        written = each.field("path") if each.kind() == "use_as_clause" else each
        path = [*before, *filter(None, plain_name(text_of(written)).split("::"))]
        alias = text_of(each.field("alias"))
        if path[1:] and path[-1] in ("self", "*"):
            alias = "*" if path.pop() == "*" else alias
        if path:
            # Any other first name is looked up like one in code.
            is_rooted = path[0] in ("crate", "self", "super")
            name = MEMBER.join(path if is_rooted else ["", *path])
            out.add_import(node, name, alias or path[-1], is_conditional=is_conditional)


def _attributes(node: SgNode) -> list[tuple[str, str]]:
    """Return the name and the arguments of each attribute before a node."""
    annotations = []
    before = node.prev()
    while before and (before.kind() == "attribute_item" or before.kind().endswith("comment")):
        for attribute in parts(before) if before.kind() == "attribute_item" else ():
            name = _type_text(next(iter(parts(attribute)), None))
            annotations.append((name, text_of(attribute.field("arguments"))[1:-1]))
        before = before.prev()
    return annotations


def _header(out: Extractor, node: SgNode, *modifiers: str) -> dict[str, Any]:
    stated = text_of(parts_by_kind(node).get("visibility_modifier"))
    # The items of a trait, and of its implementations, are as visible as the trait.
    is_public = stated == "pub" or out.around.kind == "trait" or node.kind() == "enum_variant"
    is_public |= ATTACHED in out.around.modifiers and bool(out.around.supertypes)
    generics = (each.field("name") for each in parts(node.field("type_parameters")))
    return {
        "visibility": "public" if is_public else "internal" if stated else "private",
        "modifiers": modifiers,
        "annotations": tuple(_attributes(node)),
        "type_parameters": tuple((each.text(), "") for each in generics if each),
    }


def _item(out: Extractor, node: SgNode) -> None:
    kind, name = _ITEMS[node.kind()], node.field("name")
    if name is None or (kind == "namespace" and not node.field("body")):
        out.skip(node)
        return
    header = _header(out, node, *{"trait_item": ["abstract"], "const_item": ["final"]}.get(node.kind(), []))
    supertypes = [_type_text(each) for each in parts(node.field("bounds"))]
    for attribute, arguments in header["annotations"]:
        supertypes += plain_name(arguments).replace("::", ".").split(",") if attribute == "derive" else []
    written = out.around.name if node.kind() == "enum_variant" else _type_text(node.field("type"))
    out.declare(kind, name, node, supertypes=tuple(filter(None, supertypes)), type=written, **header)


def _impl(out: Extractor, node: SgNode) -> None:
    extended, trait = parse_type(_type_text(node.field("type"))).name, _type_text(node.field("trait"))
    header: dict[str, Any] = _header(out, node, ATTACHED) | {
        "annotations": (),
        "supertypes": (trait,) if trait else (),
    }
    out.add(
        Declaration(
            "struct", extended.rpartition(".")[2], out.place_of(node), out.owner, type=extended, **header
        ),
        node,
    )


def _function(out: Extractor, node: SgNode) -> None:
    name, parameters = node.field("name"), parts(node.field("parameters"))
    if name is None:
        return
    is_member = out.around.kind in TYPE_KINDS
    others = [
        each for each in parameters if each.kind() == "parameter" and text_of(each.field("pattern")) != "self"
    ]
    holds = {
        "async": "async" in text_of(parts_by_kind(node).get("function_modifiers")),
        "static": is_member and len(others) == len(parameters),
        "abstract": is_member and not node.field("body"),
    }
    header = _header(out, node, *(word for word in holds if holds[word]))
    out.declare(
        "method" if is_member else "function",
        name,
        node,
        type=_type_text(node.field("return_type")) or "()",
        **header,
    )
    for each in others:
        written, pattern = _type_text(each.field("type")), each.field("pattern")
        out.add(Declaration("parameter", text_of(pattern), out.place_of(each), out.owner, type=written))
        _bind(out, pattern, (written, ()))


def _bind(out: Extractor, pattern: SgNode | None, value: MemberChain = UNKNOWN_CHAIN) -> None:
    if pattern and pattern.kind() in ("identifier", "shorthand_field_identifier"):
        if not pattern.text()[:1].isupper():  # else it is a variant or a constant
            out.bind(out.take(pattern), value)
    elif pattern and (pattern.kind().endswith("pattern") or pattern.kind() == "closure_parameters"):
        for each in parts(pattern):
            _bind(out, each)


def _let(out: Extractor, node: SgNode) -> None:
    written = _type_text(node.field("type"))
    _bind(out, node.field("pattern"), (written, ()) if written else out.chain(node.field("value")))


def _macro(out: Extractor, node: SgNode) -> None:
    """Record a macro, and the paths and calls among its arguments, which the grammar leaves as tokens."""
    for path in filter(None, _PATH_IN_A_MACRO.findall(node.text())):
        out.refer((IN_SCOPE, tuple(path.split("::"))), node)
    out.skip(node)


def _dotted_type(out: Extractor, node: SgNode) -> None:
    out.refer((_type_text(node), ()), node)
    out.skip(node)


def _path(out: Extractor, node: SgNode) -> Link:
    before, name = node.field("path"), node.field("name")
    step = out.take(name) if name else ""
    if before and before.text() == "Self":
        return THIS, step
    return before or IN_SCOPE, step


def _self(out: Extractor, node: SgNode) -> Link:
    """`self` is the module where it starts a path, and otherwise the receiver."""
    return (IN_SCOPE, "self") if text_of(node.next()) == "::" else (THIS, "")


def _first(out: Extractor, node: SgNode) -> Link:
    return next(iter(parts(node)), UNKNOWN), ""


_HANDLERS: dict[str, Handler] = {
    "use_declaration": _use,
    **dict.fromkeys(_ITEMS, _item),
    "impl_item": _impl,
    "function_item": _function,
    "function_signature_item": _function,
    **dict.fromkeys(("let_declaration", "let_condition"), _let),
    **dict.fromkeys(("for_expression", "match_arm"), lambda out, node: _bind(out, node.field("pattern"))),
    "closure_expression": lambda out, node: _bind(out, node.field("parameters")),
    "macro_invocation": _macro,
    **dict.fromkeys(("attribute_item", "macro_definition", "lifetime"), Extractor.skip),
    "scoped_type_identifier": _dotted_type,
}

RUST = Syntax(
    handlers=_HANDLERS,
    links={
        "scoped_identifier": _path,
        "self": _self,
        **dict.fromkeys(("crate", "super"), lambda _, node: (IN_SCOPE, node.text())),
        "field_expression": lambda _, node: (node.field("value") or UNKNOWN, text_of(node.field("field"))),
        "struct_expression": lambda _, node: (_type_text(node.field("name")), ""),
        "reference_expression": lambda _, node: (node.field("value") or UNKNOWN, ""),
        **dict.fromkeys(("call_expression", "generic_function", "generic_type", "await_expression"), _first),
    },
    starts=frozenset(("scoped_identifier", "field_expression")),
    names={"identifier": "value", "type_identifier": "type"},
    blocks=frozenset(("block", "closure_expression", "match_arm", "for_expression")),
)
