"""How TypeScript and JavaScript write declarations and references."""

import re
from functools import cache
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
    supertype_made_by,
    text_of,
)
from adr_ledger.source.table.model import (
    COMPUTED,
    EITHER,
    ELEMENT,
    EXPORTED,
    MEMBER,
    NEW,
    RECORD,
    SUPER,
    THIS,
    UNKNOWN,
    UNKNOWN_CHAIN,
    Declaration,
    DeclarationKind,
    FileTable,
    Import,
    MemberChain,
    pack,
)

_MODIFIERS = {"abstract": "abstract", "static": "static", "async": "async", "readonly": "final"}
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
_PATTERN_NAMES = ("identifier", "shorthand_property_identifier_pattern")
_DOTTED = re.compile(r"[\w$.\s]+")
_NAME = re.compile(r"(?!(?:null|undefined|true|false)\Z)[^\W\d][\w$.]*")
_INSTANCEOF = re.compile(r"(?<![\w$.])([\w$]++) instanceof ([\w$.]+)")
_STRING = re.compile(r""""[^"\n]*"|'[^'\n]*'""")
_MAX_RECORD_DEPTH = 30  # less than what `parse_type` takes
_AROUND_A_VALUE = ("parenthesized_expression", "as_expression", "non_null_expression")
_COMMONJS_EXPORT = re.compile(r"module\.exports|(?:module\.)?exports\.([\w$]+)")


def scan_script(source: Source, dialect: str) -> ImportScan:
    """Return a file's table, in which whatever it exports is public, wherever the export stands."""
    imports, packed, is_partial = scan = extract(source, dialect, _syntax(dialect))
    table = FileTable(imports, packed)
    own = (each for each in table.imports() if each.name.startswith(MEMBER))
    exported = {each.name[1:] for each in own if each.alias.startswith(EXPORTED)}
    if not exported:
        return scan
    declarations = [
        each._replace(visibility="public") if each.owner == 0 and each.name in exported else each
        for each in table.declarations()
    ]
    return pack(table.imports(), declarations, table.references(), is_partial=is_partial)


# Imports and exports


def _specifier(node: SgNode) -> tuple[str, str]:
    """Return the two names in `a as b`."""
    name = text_of(node.field("name")).strip("\"'")
    return name, text_of(node.field("alias")).strip("\"'") or name


def _import(out: Extractor, node: SgNode) -> None:
    string = node.find(kind="string") if not node.field("source") else node.field("source")
    module = text_of(string)[1:-1]
    for each in (
        part for clause in parts(node) if clause.kind().endswith("clause") for part in parts(clause)
    ):
        if each.kind() == "identifier":
            out.add_import(node, f"{module}{MEMBER}default", each.text())
        elif each.kind() == "namespace_import":
            out.add_import(node, module, parts(each)[-1].text())
        elif each.kind() == "named_imports":
            for name, alias in map(_specifier, parts(each)):
                out.add_import(node, module + MEMBER + name, alias)


def _export(out: Extractor, node: SgNode) -> None:
    module, children = text_of(node.field("source"))[1:-1], parts_by_kind(node)
    declaration = node.field("declaration") or node.field("value") or ("=" in children and parts(node)[-1])
    if "export_clause" in children:
        for name, alias in map(_specifier, parts(children["export_clause"])):
            out.add_import(node, module + MEMBER + name, EXPORTED + alias)
    elif module:
        named = parts(children.get("namespace_export"))
        out.add_import(node, module, EXPORTED + (named[0].text() if named else "*"))
    elif declaration and ("default" in children or "=" in children):
        _export_value(out, declaration, "default")
    if declaration and declaration.kind() in _CLASSES:
        _class(out, declaration, node)  # its decorators may stand before `export`


def _export_value(out: Extractor, value: SgNode, alias: str) -> None:
    name = value if value.kind().endswith("identifier") else value.field("name")
    if name:
        out.imports.append(Import(out.place_of(value), MEMBER + name.text(), EXPORTED + alias))


def _assignment(out: Extractor, node: SgNode) -> None:
    target, value = node.field("left"), node.field("right")
    if target is None or value is None or target.kind() != "member_expression":
        return
    if exported := _COMMONJS_EXPORT.fullmatch(target.text()):
        for each in parts(value) if value.kind() == "object" else ():
            _export_value(out, each.field("value") or each, text_of(each.field("key") or each))
        _export_value(out, value, exported[1] or "default")
    elif out.around.kind == "constructor" and text_of(target.field("object")) == "this":
        name = parts(target)[-1]
        visibility = "private" if name.text().startswith("#") else "public"
        out.declare(
            "field", name, None, owner=out.around.owner, visibility=visibility, value=out.chain(value)
        )


def _require(out: Extractor, declarator: SgNode, target: SgNode, value: SgNode) -> bool:
    """Record a declarator as an import if it takes its value from `require`."""
    found = re.fullmatch(
        r"""(?:require|await import)\(\s*["']([^"']+)["']\s*\)(?:\.([\w$]+))?""", value.text()
    )
    if found and target.kind() == "identifier":
        out.add_import(declarator, found[1] + MEMBER + (found[2] or "default"), target.text())
    elif found:
        for each in parts(target):
            name = text_of(each.field("key") or each)
            out.add_import(declarator, found[1] + MEMBER + name, text_of(each.field("value") or each))
    return found is not None


def _import_alias(out: Extractor, node: SgNode) -> None:
    alias, target = parts(node)
    out.add_import(node, MEMBER.join(["", *plain_name(target.text()).split(".")]), alias.text())


# Declarations


def _header(out: Extractor, node: SgNode, *implied: str) -> dict[str, Any]:
    """Return the visibility, modifiers and decorators of a declaration."""
    children, parent = node.children(), node.parent()
    while parent and parent.kind() == "ambient_declaration":
        parent = parent.parent()
    is_exported = parent is not None and parent.kind() == "export_statement"
    decorators = [
        each for each in (*parts(parent if is_exported else None), *children) if each.kind() == "decorator"
    ]
    before = node.prev() if out.around.kind == "class" else None
    while before and before.kind() in ("decorator", "comment"):  # a method's stand beside it
        decorators += [before] if before.kind() == "decorator" else []
        before = before.prev()
    stated = [each.text() for each in children if each.kind() == "accessibility_modifier"]
    is_member = out.around.kind in ("class", "interface", "enum", "constructor")
    is_public = (is_exported or is_member) and not any(
        each.kind() == "private_property_identifier" for each in children
    )
    calls = [each for decorator in decorators for each in parts(decorator)]
    return {
        "visibility": stated[0] if stated else "public" if is_public else "private",
        "modifiers": (*(_MODIFIERS[each.kind()] for each in children if each.kind() in _MODIFIERS), *implied),
        "annotations": tuple(
            (plain_name(text_of(each.field("function") or each)), text_of(each.field("arguments"))[1:-1])
            for each in calls
        ),
        "type_parameters": tuple(
            (text_of(each.field("name")), text_of(each.field("constraint")))
            for each in parts(node.field("type_parameters"))
        ),
    }


def _written_type(node: SgNode, field: str = "type") -> str:
    return _type_text(node.field(field)).lstrip(":? ")


def _type_text(node: SgNode | None, depth: int = 0) -> str:
    """Return a type without its strings, and with each object type in the form of a `RECORD`."""
    text = text_of(node)
    if node and node.kind() == "intersection_type" and depth <= _MAX_RECORD_DEPTH:
        return f"{EITHER}<{', '.join(_type_text(part, depth + 1) for part in parts(node))}>"
    if node is None or "{" not in text or depth > _MAX_RECORD_DEPTH:
        return _STRING.sub("string", text)
    if node.kind() != "object_type":
        return " ".join([_type_text(child, depth + 1) for child in node.children()])
    members = []
    for member in parts(node):
        name, written = text_of(member.field("name")), member.field("type") or member.field("return_type")
        if name.isidentifier() and written:
            members.append(f"${name}<{_type_text(written, depth + 1).lstrip(':? ')}>")
            members.append(_type_text(member.field("parameters"), depth + 1))
        else:
            members.append(_STRING.sub("string", member.text()))
    return f"{RECORD}<{', '.join(filter(None, members))}>"


def _class(out: Extractor, node: SgNode, whole: SgNode | None = None, **fields: Any) -> None:
    """Declare a class, unless the statement around it has done so."""
    body = node.field("body")
    if body is None or out.is_taken(body):
        return
    out.take(body)
    supertypes = []
    for clause in parts(parts_by_kind(node).get("class_heritage")):
        if clause.kind() == "implements_clause":
            supertypes += [each.text() for each in parts(clause)]
        else:
            base = _bare(clause.field("value") if clause.kind() == "extends_clause" else clause)
            named = text_of(base and (base.field("function") or base))  # a mixin goes by its function
            if base and _DOTTED.fullmatch(named):
                type_arguments = text_of(clause.field("type_arguments"))
                supertypes.append(
                    out.supertype(supertype_made_by(named, base.field("arguments"), type_arguments))
                )
            else:
                supertypes.append(COMPUTED)
    name = node.field("name")
    own_name = out.take(name) if name else "default" if whole and not fields else ""
    header: dict[str, Any] = (
        {"name": own_name, "place": out.place_of(name or node)} | _header(out, node) | fields
    )
    out.add(Declaration("class", owner=out.owner, supertypes=tuple(supertypes), **header), whole or node)


def _bare(value: SgNode | None) -> SgNode | None:
    """Return an expression without the brackets and casts around it."""
    while value and value.kind() in _AROUND_A_VALUE:
        value = next(iter(parts(value)), None)
    return value


def _named_by(value: SgNode | None) -> str:
    """Return an expression if it is only a name, which may be that of a class."""
    text = text_of(_bare(value))
    return text if _NAME.fullmatch(text) else ""


def _named(kind: DeclarationKind, *implied: str) -> Handler:
    def declare(out: Extractor, node: SgNode) -> None:
        if name := node.field("name"):
            supertypes = tuple(each.text() for each in parts(parts_by_kind(node).get("extends_type_clause")))
            header = _header(out, node, *implied)
            out.declare(
                kind, name, node, supertypes=supertypes, type=_type_text(node.field("value")), **header
            )

    return declare


def _function(out: Extractor, node: SgNode) -> None:
    name, parent = node.field("name"), node.parent()
    if name and node.kind().endswith("declaration"):
        out.hide(name.text())
        out.declare("function", name, node, type=_written_type(node, "return_type"), **_header(out, node))
    elif name and parent and parent.kind() in ("class_body", "interface_body"):
        _method(out, node, name)
    elif parent and parent.kind() == "export_statement":
        header: dict[str, Any] = _header(out, node) | {"type": _written_type(node, "return_type")}
        out.add(Declaration("function", "default", out.place_of(node), out.owner, **header), node)
    else:
        if name:
            out.take(name)
        # A function that is a declaration's value has that declaration's parameters.
        is_value = parent is not None and out.around.kind in ("function", "method")
        variable = parent and (parent.field("name") or parent.field("property"))
        _parameters(
            out, node, declares=bool(is_value and variable and out.place_of(variable) == out.around.place)
        )
        return
    _parameters(out, node, declares=True)


def _method(out: Extractor, node: SgNode, name: SgNode) -> None:
    words = parts_by_kind(node)
    kind: DeclarationKind = "constructor" if name.text() == "constructor" else "method"
    implied = ["abstract"] if out.around.kind == "interface" else []
    if "get" in words or "set" in words:
        kind = "property"
        siblings = (each for each in parts(node.parent()) if text_of(each.field("name")) == name.text())
        implied += [] if any("set" in parts_by_kind(each) for each in siblings) else ["final"]
    out.declare(kind, name, node, type=_written_type(node, "return_type"), **_header(out, node, *implied))


def _signature(out: Extractor, node: SgNode) -> None:
    """Declare a method without a body, unless it only describes an overload of one that has a body."""
    following = node.next()
    while following and not following.field("name"):
        following = following.next()
    is_overload = following is not None and text_of(following.field("name")) == text_of(node.field("name"))
    if is_overload and out.around.kind == "class":
        out.skip(node)
    else:
        _function(out, node)


def _parameters(out: Extractor, function: SgNode, *, declares: bool) -> None:
    single = function.field("parameter")
    for parameter in [single] if single else parts(function.field("parameters")):
        pattern = parameter.field("pattern") or parameter.field("left") or parameter
        written = _written_type(parameter)
        if declares and pattern.kind() != "this":
            header: dict[str, Any] = _header(out, parameter) | {"visibility": "public"}
            name = pattern.text().lstrip(".")
            out.add(Declaration("parameter", name, out.place_of(pattern), out.owner, type=written, **header))
            if out.around.kind == "constructor" and {"accessibility_modifier", "readonly"} & set(
                parts_by_kind(parameter)
            ):
                out.declare(
                    "field", pattern, None, owner=out.around.owner, type=written, **_header(out, parameter)
                )
        _bind(out, pattern, (written or UNKNOWN, ()))


def _bind(out: Extractor, pattern: SgNode | None, value: MemberChain = UNKNOWN_CHAIN) -> None:
    """Add the local variables in a pattern. Those that take a member of the value keep its chain."""
    if pattern is None:
        return
    kind, (root, steps) = pattern.kind(), value
    if kind in _PATTERN_NAMES:
        out.bind(out.take(pattern), value)
    elif kind == "object_pattern":
        for each in parts(pattern):
            key = text_of(each.field("key") or each.field("left") or each)
            _bind(
                out,
                each.field("value") or each,
                (root, (*steps, key)) if key.isidentifier() else UNKNOWN_CHAIN,
            )
    elif kind.endswith("_pattern"):
        for each in parts(pattern)[: 1 if "assignment" in kind else None]:
            _bind(out, each)


def _variable(out: Extractor, node: SgNode) -> None:
    target, value, statement = node.field("name"), node.field("value"), node.parent()
    if target is None or statement is None or (value and _require(out, node, target, value)):
        return
    holder = statement.parent()
    is_top = holder is not None and holder.kind() in ("program", "export_statement", "ambient_declaration")
    is_top |= out.around.kind == "namespace"
    if target.kind() == "identifier" and (is_top or (value and value.kind() == "class")):
        implied = ["final"] if statement.text().startswith("const") else []
        _with_value(out, node, target, "function", _header(out, statement, *implied))
    else:
        written = _written_type(node)
        _bind(out, target, (written, ()) if written else out.chain(value))
        if (named := _named_by(value)) and target.kind() == "identifier":
            out.let_stand_for(target.text(), named)
        for each in parts(target) if named and target.kind() == "object_pattern" else ():
            key = text_of(each.field("key") or each)
            out.let_stand_for(text_of(each.field("value") or each), f"{named}.{key}")


def _field(out: Extractor, node: SgNode) -> None:
    name, parent = node.field("name") or node.field("property"), node.parent()
    if name and parent and parent.kind() in ("class_body", "interface_body"):
        _with_value(out, node, name, "method", _header(out, node))


def _with_value(
    out: Extractor, node: SgNode, name: SgNode, callable_kind: DeclarationKind, header: dict[str, Any]
) -> None:
    """Declare a variable or a field, which is a function or a class if that is its value."""
    value = node.field("value")
    if value and value.kind() in _FUNCTION_VALUES:
        header["modifiers"] += ("async",) if "async" in parts_by_kind(value) else ()
        out.declare(callable_kind, name, node, type=_written_type(value, "return_type"), **header)
    elif value and value.kind() == "class":
        _class(
            out, value, node, name=out.take(name), place=out.place_of(name), visibility=header["visibility"]
        )
    else:
        kind: DeclarationKind = "property" if out.around.kind == "interface" else "field"
        is_constant = callable_kind == "function" and "final" in header["modifiers"]
        header["stands_for"] = _named_by(value) if is_constant else ""
        out.declare(kind, name, node, type=_written_type(node), value=out.chain(value), **header)


def _enum_body(out: Extractor, node: SgNode) -> None:
    for each in parts(node):
        out.declare(
            "field", each.field("name") or each, None, type=out.around.name, modifiers=("static", "final")
        )


def _loop(out: Extractor, node: SgNode) -> None:
    root, steps = out.chain(node.field("right"))
    _bind(out, node.field("left"), (root, (*steps, ELEMENT)))


def _narrow(out: Extractor, node: SgNode) -> None:
    """Give a variable the type that an `instanceof` in a condition tests it for."""
    for name, written in _INSTANCEOF.findall(text_of(node.field("condition"))):
        out.narrow(name, written)


def _dotted_type(out: Extractor, node: SgNode) -> None:
    out.refer((plain_name(node.text()), ()), node)
    out.skip(node)


def _member(out: Extractor, node: SgNode) -> Link:
    return node.field("object") or UNKNOWN, text_of(node.field("property"))


def _inner(out: Extractor, node: SgNode) -> Link:
    return next(iter(parts(node)), UNKNOWN), ""


def _cast(out: Extractor, node: SgNode) -> Link:
    _, *written = parts(node)  # `as const` has no type
    return _type_text(written[-1]) if written else UNKNOWN, ""


def _role_of_identifier(node: SgNode) -> Role:
    parent = node.parent()
    is_tag = parent is not None and parent.kind().startswith("jsx_") and parent.kind() != "jsx_expression"
    return "none" if is_tag and node.text().islower() else "value"


_CLASSES = ("class_declaration", "class", "abstract_class_declaration")
_FUNCTIONS = (
    *_FUNCTION_VALUES,
    "function_declaration",
    "generator_function_declaration",
    "method_definition",
)
_HANDLERS: dict[str, Handler] = {
    "import_statement": _import,
    "export_statement": _export,
    "assignment_expression": _assignment,
    **dict.fromkeys(_CLASSES[:2], _class),
    **dict.fromkeys(_FUNCTIONS, _function),
    "variable_declarator": _variable,
    "for_in_statement": _loop,
    "if_statement": _narrow,
    "catch_clause": lambda out, node: _bind(out, node.field("parameter")),
}
_TYPED_HANDLERS: dict[str, Handler] = {
    "abstract_class_declaration": _class,
    "interface_declaration": _named("interface", "abstract"),
    "enum_declaration": _named("enum", "final"),
    "type_alias_declaration": _named("alias"),
    "import_alias": _import_alias,
    "internal_module": _named("namespace"),
    "enum_body": _enum_body,
    "public_field_definition": _field,
    "property_signature": _field,
    "method_signature": _signature,
    "abstract_method_signature": _function,
    "function_type": lambda out, node: _parameters(out, node, declares=False),
    "nested_type_identifier": _dotted_type,
}


@cache
def _syntax(dialect: str) -> Syntax:
    """Return a dialect's syntax, which may only name the kinds of nodes that its grammar has."""
    is_typed = dialect != "javascript"
    names: dict[str, Any] = {"identifier": _role_of_identifier, "shorthand_property_identifier": "value"}
    blocks = (*_FUNCTIONS, "statement_block", "for_statement", "for_in_statement", "catch_clause")
    return Syntax(
        handlers=_HANDLERS | (_TYPED_HANDLERS if is_typed else {"field_definition": _field}),
        links={
            "member_expression": _member,
            "call_expression": lambda _, node: (node.field("function") or UNKNOWN, ""),
            "new_expression": lambda _, node: (node.field("constructor") or UNKNOWN, NEW),
            "subscript_expression": lambda _, node: (node.field("object") or UNKNOWN, ELEMENT),
            "as_expression": _cast,
            **dict.fromkeys(("parenthesized_expression", "non_null_expression", "await_expression"), _inner),
        },
        starts=frozenset(("member_expression", "new_expression")),
        names=names | ({"type_identifier": "type"} if is_typed else {}),
        roots={"this": THIS, "super": SUPER},
        blocks=frozenset((*blocks, *(["function_type"] if is_typed else []))),
    )
