"""How C# writes declarations and references."""

from typing import Any

from ast_grep_py import SgNode

from adr_ledger.source.names import ImportScan
from adr_ledger.source.probes import Source
from adr_ledger.source.table.extract import (
    Extractor,
    Handler,
    Link,
    Role,
    Syntax,
    extract,
    parts,
    parts_by_kind,
    plain_name,
    split_visibility,
    text_of,
)
from adr_ledger.source.table.model import (
    AWAITED,
    CONTAINER_KINDS,
    ELEMENT,
    GLOBAL,
    IN_SCOPE,
    NEW,
    SUPER,
    THIS,
    UNKNOWN,
    Declaration,
    DeclarationKind,
    Visibility,
    parse_type,
)

_TYPES: dict[str, DeclarationKind] = {
    "class_declaration": "class",
    "interface_declaration": "interface",
    "struct_declaration": "struct",
    "enum_declaration": "enum",
    "record_declaration": "record",
    "delegate_declaration": "class",
}
_FINAL = frozenset(("sealed", "readonly", "const"))
# The nodes whose children are types without a field that says so.
_HOLD_TYPES = frozenset(("base_list", "type_argument_list", "attribute", "explicit_interface_specifier"))
_HOLD_LABELS = frozenset(("labeled_statement", "goto_statement", "extern_alias_directive", "subpattern"))
_HOLD_ASSIGNED_NAMES = ("anonymous_object_creation_expression", "with_initializer", "attribute_argument")
_MAX_NAMESPACE_DEPTH = 100


def scan_csharp(source: Source, dialect: str) -> ImportScan:
    return extract(source, dialect, CSHARP)


def _using(out: Extractor, node: SgNode) -> None:
    written, alias = parts(node)[-1], node.field("name")
    target = parse_type(written.text())
    name = target.name if target.name.startswith("global::") else target.name.rpartition("::")[2]
    is_global = text_of(node.child(0)) == "global"
    if is_global:
        name = name.removeprefix("global::")
    pending = list(target.arguments)
    for argument in pending:
        out.refer((argument.name, ()), written)
        pending += argument.arguments
    if name[:1].isidentifier():
        out.add_import(node, name, plain_name(text_of(alias)) or "*", is_global=is_global)
    out.skip(node)


def _namespace(out: Extractor, node: SgNode) -> None:
    name = node.field("name")
    if name and len(node.ancestors()) < _MAX_NAMESPACE_DEPTH:
        body = node if node.field("body") else node.get_root().root()
        out.declare("namespace", name, body, name=plain_name(name.text()))
        out.skip(name)


def _header(out: Extractor, node: SgNode, *implied: str) -> dict[str, Any]:
    """Return the visibility, modifiers and attributes of a declaration."""
    words, annotations = list(implied), []
    for child in node.named_children():
        if child.kind() == "modifier":
            words.append(child.text())
        elif child.kind() == "attribute_list":
            for attribute in parts(child):
                if name := attribute.field("name"):
                    arguments = parts_by_kind(attribute).get("attribute_argument_list")
                    annotations.append((plain_name(name.text()), text_of(arguments)[1:-1]))
    if _FINAL.intersection(words):
        words.append("final")
    if "const" in words:
        words.append("static")
    default = "private"
    if out.around.kind in CONTAINER_KINDS:
        default = "private" if "file" in words else "internal"
    elif out.around.kind in ("interface", "enum"):
        default = "public"
    visibility, modifiers = split_visibility(tuple(words), default)
    return {"visibility": visibility, "modifiers": modifiers, "annotations": tuple(annotations)}


def _type_parameters(out: Extractor, node: SgNode) -> tuple[tuple[str, str], ...]:
    bounds: dict[str, str] = {}
    for child in node.named_children():
        if child.kind() == "type_parameter_list":
            bounds = {out.take(name): "" for each in parts(child) if (name := each.field("name"))}
        elif child.kind() == "type_parameter_constraints_clause":
            name, *constraints = parts(child)
            bounds[out.take(name)] = next(
                filter(None, (text_of(each.field("type")) for each in constraints)), ""
            )
    return tuple(bounds.items())


def _type(out: Extractor, node: SgNode) -> None:
    kind, name = _TYPES[node.kind()], node.field("name")
    if name is None:
        return
    children = parts_by_kind(node)
    bases = [each for each in parts(children.get("base_list")) if each.kind() != "argument_list"]
    implied = []
    if kind == "interface":
        implied.append("abstract")
    elif {"struct", "enum", "delegate"} & children.keys():
        implied.append("final")
    header = _header(out, node, *implied)
    if "static" in header["modifiers"]:
        header["modifiers"] += ("final",)
    out.declare(
        kind,
        name,
        node,
        supertypes=() if kind == "enum" else tuple(text_of(each.field("type") or each) for each in bases),
        type_parameters=_type_parameters(out, node),
        **header,
    )
    constructor = Declaration("constructor", name.text(), out.place_of(name), out.owner, "public")
    if "delegate" in children:
        return
    if parameters := children.get("parameter_list"):
        _primary_constructor(out, constructor, parameters, is_mutable="struct" in children)
    elif kind in ("class", "record") and {"static", "partial"}.isdisjoint(header["modifiers"]):
        members = parts(node.field("body"))
        if not any(member.kind() == "constructor_declaration" for member in members):
            visibility: Visibility = "protected" if "abstract" in header["modifiers"] else "public"
            out.add(constructor._replace(visibility=visibility, modifiers=("implicit",)))


def _primary_constructor(out: Extractor, constructor: Declaration, node: SgNode, *, is_mutable: bool) -> None:
    """Declare the constructor in a type's header, whose parameters are a record's properties."""
    index = out.add(constructor)
    modifiers = () if is_mutable and "readonly" not in out.around.modifiers else ("final", "init")
    for name, fields in _parameters_in(out, node):
        out.declare("parameter", name, None, owner=index, **fields)
        if out.around.kind == "record":
            out.declare("property", name, None, **fields | {"visibility": "public", "modifiers": modifiers})
        else:
            out.bind(out.take(name), (fields["type"], ()))


def _parameters_in(out: Extractor, node: SgNode | None) -> list[tuple[SgNode, dict[str, Any]]]:
    found = []
    # The grammar gives a `params` parameter no node of its own.
    for parameter in (*parts(node), node) if node else ():
        if name := parameter.field("name"):
            implied = ["variadic"] if parameter is node else []
            if "=" in parts_by_kind(parameter):
                implied.append("optional")
            found.append(
                (name, {"type": text_of(parameter.field("type")), **_header(out, parameter, *implied)})
            )
    return found


def _function(out: Extractor, node: SgNode) -> None:
    kind: DeclarationKind = "constructor" if node.kind() == "constructor_declaration" else "method"
    if node.kind() == "local_function_statement":
        kind = "function"
    children = parts_by_kind(node)
    name = node.field("name") or children.get("operator") or children.get("this")
    if name is None:
        return
    is_abstract = out.around.kind == "interface" and not node.field("body")
    parameters = _parameters_in(out, node.field("parameters"))
    is_extension = bool(parameters) and "this" in parameters[0][1]["modifiers"]
    out.declare(
        "property" if node.kind() == "indexer_declaration" else kind,
        name,
        node,
        type=text_of(node.field("returns") or node.field("type")),
        type_parameters=_type_parameters(out, node),
        receiver=parameters[0][1]["type"] if is_extension else "",
        **_header(out, node, *(("abstract",) if is_abstract else ())),
    )
    for parameter, fields in parameters:
        out.declare("parameter", parameter, None, **fields)
        out.bind(out.take(parameter), (fields["type"], ()))


def _property(out: Extractor, node: SgNode) -> None:
    if name := node.field("name"):
        accessors = {text_of(each.field("name")) for each in parts(node.field("accessors"))}
        implied = () if {"set", "add"} & accessors else ("final", *(accessors & {"init"}))
        header = _header(out, node, *implied)
        written = text_of(node.field("type"))
        out.declare("property", name, node, type=written, **header)
        out.bind("value", (written, ()))


def _field(out: Extractor, node: SgNode) -> None:
    variables = parts_by_kind(node).get("variable_declaration")
    header = _header(out, node)
    declared = [
        out.declare("field", name, None, type=text_of(variables and variables.field("type")), **header)
        for each in parts(variables)
        if each.kind() == "variable_declarator" and (name := each.field("name"))
    ]
    if declared:
        out.enter(declared[0], node)


def _enum_member(out: Extractor, node: SgNode) -> None:
    if name := node.field("name"):
        out.declare("field", name, node, type=out.around.name, **_header(out, node, "static", "final"))


def _bind(
    out: Extractor, name: SgNode | None, written: str, value: SgNode | None = None, *steps: str
) -> None:
    """Add a local variable of a written type. With `var`, it has the type of the value after the steps."""
    if name is None or name.kind() != "identifier":
        return
    if written in ("var", ""):
        root, first_steps = out.chain(value)
        out.bind(out.take(name), (root, first_steps + steps))
    else:
        out.bind(out.take(name), (written, ()))


def _locals(out: Extractor, node: SgNode) -> None:
    for declarator in parts(node):
        name = declarator.field("name")
        if declarator.kind() == "variable_declarator" and name and not out.is_taken(name):
            _bind(out, name, text_of(node.field("type")), next(iter(parts(declarator)[1:]), None))


def _typed_names(out: Extractor, node: SgNode) -> None:
    for name in node.field_children("name"):
        if not out.is_taken(name):
            _bind(out, name, text_of(node.field("type")))


def _loop(out: Extractor, node: SgNode) -> None:
    _bind(out, node.field("left"), text_of(node.field("type")), node.field("right"), ELEMENT)


def _label(out: Extractor, node: SgNode) -> None:
    if name := node.field("name"):
        out.take(name)


def _initializer(out: Extractor, node: SgNode) -> None:
    """Record `new A { B = 1 }` as a use of `A.B`."""
    creation = node.parent()
    written = text_of(creation and creation.field("type"))
    declarator = creation and creation.parent()
    if not written and declarator and declarator.kind() == "variable_declarator":  # `A a = new() { B = 1 }`
        declaration = declarator.parent()
        written = text_of(declaration and declaration.field("type"))
    for assignment in parts(node):
        name = assignment.field("left")
        if name and name.kind() == "identifier" and assignment.kind() == "assignment_expression":
            out.refer((written or UNKNOWN, (out.take(name),)), name)


def _qualified_name(out: Extractor, node: SgNode) -> None:
    """Record a dotted name as one type, and not as its parts."""
    if not out.is_taken(node):
        written = parse_type(node.text())
        out.refer((written.name + _arity_of(len(written.arguments)), ()), node)
    part: SgNode | None = node
    while part:
        out.take(part.field("name") or part)
        part = part.field("qualifier")
    out.take(node)


def _arity_of(count: int) -> str:
    """Return blank type arguments, since `A` and `A<T>` are different types."""
    return f"<{','.join(['_'] * count)}>" if count else ""


def _role(node: SgNode) -> Role:
    parent = node.parent()
    if parent is None:
        return "none"
    kind = parent.kind()
    if kind.startswith("preproc") or (kind in _HOLD_LABELS and text_of(node.next()) in (":", ";")):
        return "none"
    if kind in _HOLD_ASSIGNED_NAMES and text_of(node.next()) == "=":
        return "none"
    if kind in _HOLD_TYPES or node in (parent.field("type"), parent.field("returns")):
        return "type"
    if kind in ("as_expression", "is_expression") and node == parent.field("right"):
        return "type"
    return "value"


def _word(out: Extractor, name: SgNode | None) -> str:
    """Return a member's name without its type arguments."""
    return out.take(name).partition("<")[0].strip() if name else ""


def _call(out: Extractor, node: SgNode) -> Link:
    function = node.field("function")
    count = f"/{len(parts(node.field('arguments')))}"
    if function is None:
        return UNKNOWN, ""
    if function.kind() in ("identifier", "generic_name"):
        return IN_SCOPE, _word(out, function) + count
    if function.kind() in ("member_access_expression", "conditional_access_expression"):
        before, step = _member(out, function)
        return before, step + count
    return function, "Invoke" + count


def _member(out: Extractor, node: SgNode) -> Link:
    before, *_, last = node.children()
    if last.kind() == "element_binding_expression":
        return before, ELEMENT
    return before, _word(out, last.field("name") if last.kind() == "member_binding_expression" else last)


def _creation(out: Extractor, node: SgNode) -> Link:
    return text_of(node.field("type")) or UNKNOWN, f"{NEW}/{len(parts(node.field('arguments')))}"


def _null_coalescing(out: Extractor, node: SgNode) -> Link:
    """Return the left of `a ?? b`. The type of any other operator's result is not known."""
    return (text_of(node.field("operator")) == "??" and node.field("left")) or UNKNOWN, ""


def _inner(out: Extractor, node: SgNode) -> Link:
    return next(iter(parts(node)), UNKNOWN), ""


_FUNCTIONS = (
    "method_declaration", "constructor_declaration", "destructor_declaration", "operator_declaration",
    "conversion_operator_declaration", "indexer_declaration", "local_function_statement",
)  # fmt: skip
_WITH_TYPED_NAMES = (
    "parameter", "declaration_expression", "declaration_pattern", "recursive_pattern", "catch_declaration",
    "tuple_pattern", "from_clause", "var_pattern", "parenthesized_variable_designation",
)  # fmt: skip
_DECLARING: dict[str, Handler] = {
    "using_directive": _using,
    "namespace_declaration": _namespace,
    "file_scoped_namespace_declaration": _namespace,
    **dict.fromkeys(_TYPES, _type),
    **dict.fromkeys(_FUNCTIONS, _function),
    "property_declaration": _property,
    "event_declaration": _property,
    "field_declaration": _field,
    "event_field_declaration": _field,
    "enum_member_declaration": _enum_member,
}
_HANDLERS: dict[str, Handler] = {
    **_DECLARING,
    "variable_declaration": _locals,
    **dict.fromkeys(_WITH_TYPED_NAMES, _typed_names),
    "implicit_parameter": lambda out, node: out.bind(out.take(node)),
    "foreach_statement": _loop,
    **dict.fromkeys(("argument", "attribute_argument", "tuple_element"), _label),
    "initializer_expression": _initializer,
    **dict.fromkeys(("qualified_name", "alias_qualified_name", "generic_name"), _qualified_name),
}

CSHARP = Syntax(
    handlers=_HANDLERS,
    declaring=tuple(_DECLARING),
    links={
        "invocation_expression": _call,
        "member_access_expression": _member,
        "conditional_access_expression": _member,
        "object_creation_expression": _creation,
        "generic_name": lambda _, node: (node.text(), ""),
        "predefined_type": lambda _, node: (node.text(), ""),
        "alias_qualified_name": lambda out, node: (GLOBAL, _word(out, node.field("name"))),
        "element_access_expression": lambda _, node: (node.field("expression") or UNKNOWN, ELEMENT),
        "await_expression": lambda out, node: (_inner(out, node)[0], AWAITED),
        "cast_expression": lambda _, node: (text_of(node.field("type")) or UNKNOWN, ""),
        "as_expression": lambda _, node: (text_of(node.field("right")) or UNKNOWN, ""),
        "parenthesized_expression": _inner,
        "postfix_unary_expression": _inner,
        "conditional_expression": lambda _, node: (node.field("consequence") or UNKNOWN, ""),
        "binary_expression": _null_coalescing,
    },
    starts=frozenset(
        (
            "invocation_expression",
            "member_access_expression",
            "conditional_access_expression",
            "object_creation_expression",
        )
    ),
    names={"identifier": _role},
    roots={
        "this": THIS,
        "base": SUPER,
        "string_literal": "string",
        "interpolated_string_expression": "string",
    },
    blocks=frozenset(("block", "lambda_expression", "for_statement", "foreach_statement", "catch_clause")),
)
