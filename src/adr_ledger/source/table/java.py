"""How Java writes declarations and references."""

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
    split_visibility,
    text_of,
)
from adr_ledger.source.table.model import (
    CONTAINER_KINDS,
    ELEMENT,
    IN_SCOPE,
    NEW,
    SUPER,
    THIS,
    UNKNOWN,
    WHOLE_MODULE,
    Declaration,
    DeclarationKind,
    parse_type,
)

_TYPES: dict[str, DeclarationKind] = {
    "class_declaration": "class",
    "interface_declaration": "interface",
    "annotation_type_declaration": "interface",
    "enum_declaration": "enum",
    "record_declaration": "record",
}
_IMPLIED: dict[str, tuple[str, ...]] = {"interface": ("abstract",), "record": ("final",), "enum": ("final",)}


def scan_java(source: Source, dialect: str) -> ImportScan:
    return extract(source, dialect, JAVA)


def _package(out: Extractor, node: SgNode) -> None:
    *annotations, name = parts(node)
    for annotation in annotations:
        _annotation(out, annotation)
    out.set_package(node, name)


def _import(out: Extractor, node: SgNode) -> None:
    name, *rest = parts(node)
    written = plain_name(name.text())
    if (
        written.startswith("module") and name.text().split()[0] == "module"
    ):  # the grammar does not know `import module java.sql`
        out.add_import(node, written.removeprefix("module"), WHOLE_MODULE)
    else:
        out.add_import(node, written, "*" if rest else written.rpartition(".")[2])


def _header(out: Extractor, node: SgNode, *implied: str) -> dict[str, Any]:
    """Return the visibility, modifiers and annotations of a declaration."""
    words, annotations = [], []
    first = node.child(0)
    if first and first.kind() == "modifiers":
        for child in first.children():
            if name := child.field("name"):
                annotations.append((plain_name(name.text()), text_of(child.field("arguments"))[1:-1]))
            elif not child.is_named():
                words.append(child.kind())
    default = "public" if out.around.kind == "interface" else "package"
    visibility, modifiers = split_visibility((*words, *implied), default)
    return {"visibility": visibility, "modifiers": modifiers, "annotations": tuple(annotations)}


def _type_parameters(out: Extractor, node: SgNode) -> tuple[tuple[str, str], ...]:
    found = []
    for parameter in parts(node.field("type_parameters")):
        children = parts_by_kind(parameter)
        if name := children.get("type_identifier"):
            bounds = parts(children.get("type_bound"))
            found.append((out.take(name), bounds[0].text() if bounds else ""))
    return tuple(found)


def _type(out: Extractor, node: SgNode) -> None:
    kind, name = _TYPES[node.kind()], node.field("name")
    if name is None:
        return
    children = parts_by_kind(node)
    supertypes = parts(children.get("superclass"))
    for type_list in parts(children.get("super_interfaces") or children.get("extends_interfaces")):
        supertypes += parts(type_list)
    members = parts(node.field("body"))
    implied = _IMPLIED.get(kind, ())
    if kind == "enum" and any(member.field("body") for member in members):
        implied = ()
    if out.around.kind not in CONTAINER_KINDS and (kind != "class" or out.around.kind == "interface"):
        implied += ("static",)
    if "@interface" in children:
        implied += ("annotation",)
    header = _header(out, node, *implied)
    out.declare(
        kind,
        name,
        node,
        supertypes=tuple(each.text() for each in supertypes),
        type_parameters=_type_parameters(out, node),
        **header,
    )
    if kind == "class" and not any(member.kind() == "constructor_declaration" for member in members):
        visibility = header["visibility"]
        out.add(
            Declaration("constructor", name.text(), out.place_of(name), out.owner, visibility, ("implicit",))
        )


def _class_body(out: Extractor, node: SgNode) -> None:
    """Declare the anonymous class that a body belongs to, if it does."""
    parent = node.parent()
    if parent and parent.kind() in ("object_creation_expression", "enum_constant"):
        supertype = text_of(parent.field("type")) or out.around.type
        out.add(
            Declaration("class", "", out.place_of(parent), out.owner, "private", supertypes=(supertype,)),
            node,
        )


def _method(out: Extractor, node: SgNode) -> None:
    if name := node.field("name"):
        returned = node.field("type")
        implied = ("abstract",) if out.around.kind == "interface" and not node.field("body") else ()
        header = _header(out, node, *implied)
        if not returned and out.around.kind == "enum":
            header["visibility"] = "private"
        out.declare(
            "method" if returned else "constructor",
            name,
            node,
            type=text_of(returned),
            type_parameters=_type_parameters(out, node),
            **header,
        )


def _field(out: Extractor, node: SgNode) -> None:
    header = _header(out, node, *(("static", "final") if out.around.kind == "interface" else ()))
    declared = []
    for declarator in node.field_children("declarator"):
        if name := declarator.field("name"):
            out.hide(name.text())
            declared.append(out.declare("field", name, None, type=_type_of(node, declarator), **header))
    if declared:
        out.enter(declared[0], node)


def _enum_constant(out: Extractor, node: SgNode) -> None:
    if name := node.field("name"):
        header = _header(out, node, "static", "final") | {"visibility": "public"}
        out.declare("field", name, node, type=out.around.name, **header)


def _type_of(declaration: SgNode, declarator: SgNode) -> str:
    return text_of(declaration.field("type")) + text_of(declarator.field("dimensions"))


def _parameter(out: Extractor, node: SgNode) -> None:
    name, written, implied = node.field("name"), _type_of(node, node), []
    if node.kind() == "spread_parameter":
        *_, element, declarator = parts(node)
        name, written, implied = declarator.field("name"), element.text() + "[]", ["variadic"]
    parameters = node.parent()
    holder = parameters and parameters.parent()
    if name is None or holder is None:
        return
    if holder.kind() == "record_declaration":
        header = _header(out, node, "final") | {"visibility": "private"}
        out.declare("field", name, None, type=written, **header)
        out.declare("method", name, None, type=written, modifiers=("implicit",))
        return
    if holder.kind() != "lambda_expression":
        out.declare("parameter", name, None, type=written, **_header(out, node, *implied))
    _bind(out, name, written)


def _bind(
    out: Extractor, name: SgNode | None, written: str, value: SgNode | None = None, *steps: str
) -> None:
    """Add a local variable of a written type. With `var`, it has the type of the value after the steps."""
    if name is None:
        return
    if written in ("var", ""):
        root, first_steps = out.chain(value)
        out.bind(out.take(name), (root, first_steps + steps))
    else:
        out.bind(out.take(name), (written, ()))


def _local(out: Extractor, node: SgNode) -> None:
    for declarator in node.field_children("declarator"):
        _bind(out, declarator.field("name"), _type_of(node, declarator), declarator.field("value"))


def _resource(out: Extractor, node: SgNode) -> None:
    _bind(out, node.field("name"), text_of(node.field("type")), node.field("value"))


def _loop(out: Extractor, node: SgNode) -> None:
    _bind(out, node.field("name"), text_of(node.field("type")), node.field("value"), ELEMENT)


def _catch(out: Extractor, node: SgNode) -> None:
    _bind(out, node.field("name"), text_of(parts_by_kind(node).get("catch_type")))


def _instanceof(out: Extractor, node: SgNode) -> None:
    _bind(out, node.field("name"), text_of(node.field("right")))


def _pattern(out: Extractor, node: SgNode) -> None:
    *_, written, name = parts(node)
    _bind(out, name, written.text())


def _lambda(out: Extractor, node: SgNode) -> None:
    parameters = node.field("parameters")
    if parameters and parameters.kind() != "formal_parameters":
        for name in parts(parameters) or [parameters]:
            out.bind(out.take(name))


def _type_name(out: Extractor, name: SgNode) -> None:
    """Record a dotted name as one type, and not as its parts."""
    if not out.is_taken(name):
        out.refer((parse_type(name.text()).name, ()), name)
    part: SgNode | None = name
    while part and (children := parts(part)):
        if part.kind() != "generic_type":
            out.take(children[-1])
        part = children[0]
    out.take(name)


def _annotation(out: Extractor, node: SgNode) -> None:
    if name := node.field("name"):
        _type_name(out, name)


def _first_is_type(out: Extractor, node: SgNode) -> None:
    _type_name(out, parts(node)[0])


def _all_are_types(out: Extractor, node: SgNode) -> None:
    for name in parts(node):
        _type_name(out, name)


def _first_is_label(out: Extractor, node: SgNode) -> None:
    for label in parts(node)[:1]:
        if label.kind() == "identifier":
            out.take(label)


def _other_constructor(out: Extractor, node: SgNode) -> None:
    root = SUPER if text_of(node.field("constructor")) == "super" else THIS
    out.refer((root, (_call_step(NEW, node),)), node)


def _call_step(name: str, call: SgNode) -> str:
    return f"{name}/{len(parts(call.field('arguments')))}"


def _call(out: Extractor, node: SgNode) -> Link:
    name = node.field("name")
    return node.field("object") or IN_SCOPE, _call_step(out.take(name) if name else "", node)


def _field_access(out: Extractor, node: SgNode) -> Link:
    receiver, name = node.field("object"), node.field("field")
    if name is None or name.kind() == "this":  # `Outer.this`
        return receiver or UNKNOWN, ""
    return receiver or UNKNOWN, out.take(name)


def _method_reference(out: Extractor, node: SgNode) -> Link:
    receiver, *_, name = node.children()
    step = NEW if name.kind() == "new" else out.take(name)
    return receiver.text() if "type" in receiver.kind() else receiver, step + "/"


_DECLARING: dict[str, Handler] = {
    "package_declaration": _package,
    "import_declaration": _import,
    **dict.fromkeys(_TYPES, _type),
    "class_body": _class_body,
    "method_declaration": _method,
    "annotation_type_element_declaration": _method,
    "constructor_declaration": _method,
    "compact_constructor_declaration": _method,
    "field_declaration": _field,
    "constant_declaration": _field,
    "enum_constant": _enum_constant,
    "formal_parameter": _parameter,
    "spread_parameter": _parameter,
}
_HANDLERS: dict[str, Handler] = {
    **_DECLARING,
    "uses_module_directive": _all_are_types,
    "provides_module_directive": _all_are_types,
    "explicit_constructor_invocation": _other_constructor,
    "local_variable_declaration": _local,
    "resource": _resource,
    "enhanced_for_statement": _loop,
    "catch_formal_parameter": _catch,
    "instanceof_expression": _instanceof,
    "type_pattern": _pattern,
    "record_pattern_component": _pattern,
    "record_pattern": _first_is_type,
    "lambda_expression": _lambda,
    "scoped_type_identifier": _type_name,
    "annotation": _annotation,
    "marker_annotation": _annotation,
    "element_value_pair": _first_is_label,
    "labeled_statement": _first_is_label,
}

JAVA = Syntax(
    handlers=_HANDLERS,
    declaring=tuple(_DECLARING),
    links={
        "method_invocation": _call,
        "field_access": _field_access,
        "method_reference": _method_reference,
        "object_creation_expression": lambda _, node: (text_of(node.field("type")), _call_step(NEW, node)),
        "array_access": lambda _, node: (node.field("array") or UNKNOWN, ELEMENT),
        "cast_expression": lambda _, node: (text_of(node.field("type")), ""),
        "parenthesized_expression": lambda _, node: (parts(node)[0], ""),
        "ternary_expression": lambda _, node: (node.field("consequence") or UNKNOWN, ""),
        "assignment_expression": lambda _, node: (node.field("left") or UNKNOWN, ""),
    },
    starts=frozenset(("method_invocation", "field_access", "method_reference", "object_creation_expression")),
    unsearched=frozenset(("package_declaration", "import_declaration", "line_comment", "block_comment")),
    names={"identifier": "value", "type_identifier": "type"},
    roots={"this": THIS, "super": SUPER, "string_literal": "String", "class_literal": "Class"},
    blocks=frozenset(
        ("block", "lambda_expression", "for_statement", "enhanced_for_statement", "catch_clause")
    ),
)
