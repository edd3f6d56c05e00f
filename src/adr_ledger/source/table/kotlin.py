"""How Kotlin writes declarations and references. Its grammar has no fields, so parts are found by kind."""

import re
from itertools import pairwise
from typing import Any

from ast_grep_py import SgNode

from adr_ledger.source.names import ImportScan
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import parse, parsed, span, without
from adr_ledger.source.table.extract import (
    Extractor,
    Handler,
    Link,
    Role,
    Syntax,
    parts,
    parts_by_kind,
    plain_name,
    split_visibility,
    text_of,
)
from adr_ledger.source.table.model import (
    ELEMENT,
    IN_SCOPE,
    SUPER,
    THIS,
    TYPE_KINDS,
    UNKNOWN,
    UNKNOWN_CHAIN,
    Declaration,
    DeclarationKind,
    MemberChain,
    parse_type,
)

_OPEN = frozenset(("open", "abstract", "sealed", "override"))
_IMPLIES = {"suspend": "async", "const": "static", "sealed": "abstract", "vararg": "variadic"}
_TYPE_NODES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "not_nullable_type")
_HOLD_MEMBERS = ("source_file", "class_body", "enum_class_body")

_ANNOTATED_FUNCTION_TYPE = re.compile(r"@(?<!\w@)\w++(?= \()")
_BARE_HEADER = re.compile(r"(?<![.:])(?:object(?= *+\{)|\w++ ++\w++(?:\([^()]*+\))?+)(?! *+[:<(])")
_NO_SUPERTYPE = "_"
_MAX_REPAIRS = 4  # one for each level of nested types

_GIVE_THE_RECEIVER = ("let", "also", "takeIf", "takeUnless", "use")
_GIVE_EACH_ELEMENT = ("forEach", "onEach", "map", "mapNotNull", "flatMap", "filter", "any", "all", "find")


def scan_kotlin(source: Source, dialect: str) -> ImportScan:
    text, root = _parse(source, dialect)
    return Extractor(KOTLIN, text).run(root)


def _parse(source: Source, dialect: str) -> tuple[str, SgNode]:
    """Parse a file, with its text adjusted where the grammar misreads valid code.

    The grammar takes the brackets in `@Composable () -> Unit` for the annotation's, so that annotation is
    blanked. It takes `object A {val a = 1}` for an infix call, unless the object has a supertype.
    """
    text = without(source.text, (each.span() for each in _ANNOTATED_FUNCTION_TYPE.finditer(source.text)))
    root = parsed(source, dialect) if text == source.text else parse(text, dialect)
    for _ in range(_MAX_REPAIRS):
        keywords = root.find_all(
            any=[{"kind": "simple_identifier"}, {"kind": "object_literal"}],
            regex="^(class|interface|object)$",
        )
        headers = [header for each in keywords if (header := _BARE_HEADER.match(text, span(each)[0]))]
        if not headers:
            break
        cuts = [0, *(header.end() for header in headers), len(text)]
        text = f":{_NO_SUPERTYPE}".join(text[start:end] for start, end in pairwise(cuts))
        root = parse(text, dialect)
    return text, root


def _package(out: Extractor, node: SgNode) -> None:
    if name := parts_by_kind(node).get("identifier"):
        out.set_package(node, name)


def _import(out: Extractor, node: SgNode) -> None:
    children = parts_by_kind(node)
    name = plain_name(text_of(children.get("identifier")))
    alias = name.rpartition(".")[2]
    if "wildcard_import" in children:
        alias = "*"
    for renamed in parts(children.get("import_alias")):
        alias = plain_name(renamed.text())
    if name:
        out.add_import(node, name, alias)


def _written_type(node: SgNode | None) -> str:
    return next((child.text() for child in parts(node) if child.kind() in _TYPE_NODES), "")


def _header(out: Extractor, node: SgNode, *implied: str) -> dict[str, Any]:
    """Return the visibility, modifiers and annotations of a declaration."""
    words, annotations = list(implied), []
    for child in parts(parts_by_kind(node).get("modifiers")):
        if child.kind() == "annotation":
            annotations += _annotations(child)
        else:
            words.append(child.text())
    words += [_IMPLIES[word] for word in words if word in _IMPLIES]
    if "companion" in out.around.modifiers:
        words.append("static")
    visibility, modifiers = split_visibility(tuple(words), "public")
    return {"visibility": visibility, "modifiers": modifiers, "annotations": tuple(annotations)}


def _annotations(node: SgNode) -> list[tuple[str, str]]:
    found = []
    for each in parts(node):
        if each.kind() == "user_type":
            found.append((plain_name(each.text()), ""))
        elif each.kind() == "constructor_invocation":
            found.append((plain_name(_written_type(each)), parts(each)[-1].text()[1:-1]))
    return found


def _final_unless_open(header: dict[str, Any]) -> dict[str, Any]:
    if _OPEN.isdisjoint(header["modifiers"]) and "final" not in header["modifiers"]:
        header["modifiers"] += ("final",)
    return header


def _type_parameters(out: Extractor, node: SgNode) -> tuple[tuple[str, str], ...]:
    return tuple(
        (out.take(name), _written_type(parameter))
        for parameter in parts(parts_by_kind(node).get("type_parameters"))
        if (name := parts_by_kind(parameter).get("type_identifier"))
    )


def _supertypes(node: SgNode) -> tuple[str, ...]:
    specifiers = (child for child in parts(node) if child.kind() == "delegation_specifier")
    written = (_written_type(each) or _written_type(each.child(0)) for each in specifiers)
    return tuple(each for each in written if each != _NO_SUPERTYPE)


def _type(out: Extractor, node: SgNode) -> None:
    children = parts_by_kind(node)
    kind: DeclarationKind = "class"
    implied: list[str] = [word for word in ("companion", "object") if word in children]
    if "interface" in children:
        kind, implied = "interface", ["abstract"]
    elif "enum" in children:
        kind = "enum"
    header = _final_unless_open(_header(out, node, *implied))
    if "annotation" in header["modifiers"]:
        kind = "interface"
    name = children.get("type_identifier") or children.get("companion")
    if name is None:
        return
    if "type_identifier" not in children:
        header["name"] = "Companion"
    out.declare(
        kind, name, node, supertypes=_supertypes(node), type_parameters=_type_parameters(out, node), **header
    )
    constructor = Declaration("constructor", out.around.name, out.place_of(name), out.owner)
    if primary := children.get("primary_constructor"):
        _primary_constructor(out, primary, constructor)
    elif kind == "class" and "class" in children:
        members = parts(children.get("class_body"))
        if not any(each.kind() == "secondary_constructor" for each in members):
            out.add(constructor._replace(modifiers=("implicit",)))


def _primary_constructor(out: Extractor, node: SgNode, constructor: Declaration) -> None:
    header = _header(out, node)
    if out.around.kind == "enum":
        header["visibility"] = "private"
    index = out.add(constructor._replace(**header))
    for parameter in parts(node):
        children = parts_by_kind(parameter)
        name, written = children.get("simple_identifier"), _written_type(parameter)
        if name is None or parameter.kind() != "class_parameter":
            continue
        header = _header(out, parameter, *(("optional",) if "=" in children else ()))
        out.declare("parameter", name, None, owner=index, type=written, **header)
        if keyword := children.get("binding_pattern_kind"):
            header = _header(out, parameter, *(("final",) if keyword.text() == "val" else ()))
            out.declare("property", name, None, type=written, **header)
        else:
            out.bind(out.take(name), (written, ()))


def _object_literal(out: Extractor, node: SgNode) -> None:
    anonymous = Declaration("class", "", out.place_of(node), out.owner, "private", ("final",))
    out.add(anonymous._replace(supertypes=_supertypes(node)), node)


def _type_alias(out: Extractor, node: SgNode) -> None:
    if name := parts_by_kind(node).get("type_identifier"):
        parameters = _type_parameters(out, node)
        out.declare(
            "alias", name, node, type=_written_type(node), type_parameters=parameters, **_header(out, node)
        )


def _function(out: Extractor, node: SgNode) -> None:
    children = parts_by_kind(node)
    name = children.get("simple_identifier") or children.get("constructor")
    if name is None:
        return
    kind: DeclarationKind = "method" if out.around.kind in TYPE_KINDS else "function"
    body = children.get("function_body")
    header = _header(out, node, *(("abstract",) if out.around.kind == "interface" and not body else ()))
    if node.kind() == "secondary_constructor":
        kind, header["name"] = "constructor", out.around.name
    elif out.around.kind != "interface":
        header = _final_unless_open(header)
    index = out.declare(
        kind,
        name,
        node,
        type=_written_type(node),
        type_parameters=_type_parameters(out, node),
        receiver=text_of(children.get("receiver_type")),
        **header,
    )
    _parameters(out, children.get("function_value_parameters"))
    if body and body.text().startswith("=") and parts(body):
        out.declarations[index] = out.around._replace(value=out.chain(parts(body)[0]))


def _parameters(out: Extractor, node: SgNode | None) -> None:
    for parameter in parts(node):
        if parameter.kind() != "parameter":
            continue
        name, written = parts(parameter)[0], _written_type(parameter)
        before = parameter.prev()
        marks = parts(before) if before and before.kind() == "parameter_modifiers" else []
        modifiers = ["variadic" for each in marks if each.text() == "vararg"]
        if text_of(parameter.next()) == "=":
            modifiers.append("optional")
        annotations = tuple(each for mark in marks for each in _annotations(mark))
        out.declare(
            "parameter", name, None, type=written, modifiers=tuple(modifiers), annotations=annotations
        )
        out.bind(out.take(name), (written, ()))


def _property(out: Extractor, node: SgNode) -> None:
    children = parts_by_kind(node)
    variable, parent = children.get("variable_declaration"), node.parent()
    if variable is None or parent is None:
        return
    name, written = parts(variable)[0], _written_type(variable)
    value = out.chain(children["="].next()) if "=" in children else UNKNOWN_CHAIN
    if parent.kind() not in _HOLD_MEMBERS:
        out.bind(out.take(name), (written, ()) if written else value)
        return
    out.hide(name.text())
    is_final = text_of(children.get("binding_pattern_kind")) == "val"
    following = node.next()
    out.declare(
        "property",
        name,
        following if following and following.kind() in ("getter", "setter") else node,
        type=written,
        value=value,
        type_parameters=_type_parameters(out, node),
        receiver=text_of(children.get("receiver_type")),
        **_header(out, node, *(("final",) if is_final else ())),
    )


def _enum_entry(out: Extractor, node: SgNode) -> None:
    if name := parts_by_kind(node).get("simple_identifier"):
        out.declare("field", name, node, type=out.around.name, **_header(out, node, "static", "final"))


def _variable(out: Extractor, node: SgNode, value: MemberChain = UNKNOWN_CHAIN) -> None:
    name, written = parts_by_kind(node).get("simple_identifier"), _written_type(node)
    if name and not out.is_taken(name):
        out.bind(out.take(name), (written, ()) if written else value)


def _loop(out: Extractor, node: SgNode) -> None:
    children = parts_by_kind(node)
    if "variable_declaration" in children and "in" in children:
        root, steps = out.chain(children["in"].next())
        _variable(out, children["variable_declaration"], (root, (*steps, ELEMENT)))


def _lambda(out: Extractor, node: SgNode) -> None:
    """Bind `it`, or the one named parameter, whose type the standard functions tell."""
    value = UNKNOWN_CHAIN
    argument = node.parent()
    suffix = argument.parent() if argument and argument.kind() == "annotated_lambda" else None
    function = suffix and suffix.prev()
    if function and function.kind() == "navigation_expression":
        receiver, *_, member = parts(function)
        name = member.text().lstrip("?.")
        if name in _GIVE_THE_RECEIVER or name in _GIVE_EACH_ELEMENT:
            root, steps = out.chain(receiver)
            value = root, (*steps, ELEMENT) if name in _GIVE_EACH_ELEMENT else steps
    parameters = parts(parts_by_kind(node).get("lambda_parameters"))
    if not parameters:
        out.bind("it", value)
    elif len(parameters) == 1:
        _variable(out, parameters[0], value)


def _user_type(out: Extractor, node: SgNode) -> None:
    out.refer((parse_type(node.text()).name, ()), node)


def _role(node: SgNode) -> Role:
    parent = node.parent()
    if parent and parent.kind() == "value_argument" and text_of(node.next()) == "=":
        return "none"
    return "value"


def _call(out: Extractor, node: SgNode) -> Link:
    function, count = node, 0
    while function.kind() == "call_expression":  # a trailing lambda may be a call of its own
        function, *_, suffix = parts(function)
        for each in parts(suffix):
            if each.kind() == "value_arguments":
                count += len(parts(each))
            elif each.kind() == "annotated_lambda":
                count += 1
    if function.kind() == "simple_identifier":
        return IN_SCOPE, f"{out.take(function)}/{count}"
    if function.kind() == "navigation_expression":
        before, step = _member(out, function)
        return before, f"{step.removesuffix('/')}/{count}"
    return function, f"invoke/{count}"


def _member(out: Extractor, node: SgNode) -> Link:
    """Return the last link of `a.b`, which on the left of `=` is a flat list of suffixes."""
    before, *suffixes = parts(node)
    names = [
        out.take(name)
        for suffix in suffixes
        if suffix.kind() == "navigation_suffix"
        for name in parts(suffix)
    ]
    if not suffixes:
        return before, ""
    if len(suffixes) > 1 or not names:
        return before, names[0] if names else ELEMENT
    return before, names[0] + ("/" if suffixes[0].text().startswith("::") else "")


def _reference(out: Extractor, node: SgNode) -> Link:
    children = parts_by_kind(node)
    name = children.get("simple_identifier")
    return children.get("type_identifier") or IN_SCOPE, f"{out.take(name)}/" if name else "class"


def _first(out: Extractor, node: SgNode) -> Link:
    return next(iter(parts(node)), UNKNOWN), ""


def _is_harmless_error(node: SgNode) -> bool:
    """Return whether an error is only the grammar's wish for a line break before a class's closing brace."""
    return [child.kind().endswith("_declaration") for child in node.children()] == [True]


_HANDLERS: dict[str, Handler] = {
    "package_header": _package,
    "import_header": _import,
    **dict.fromkeys(("class_declaration", "object_declaration", "companion_object"), _type),
    "object_literal": _object_literal,
    "type_alias": _type_alias,
    "function_declaration": _function,
    "secondary_constructor": _function,
    "property_declaration": _property,
    "enum_entry": _enum_entry,
    **dict.fromkeys(
        ("variable_declaration", "parameter", "parameter_with_optional_type", "catch_block"), _variable
    ),
    "lambda_literal": _lambda,
    "for_statement": _loop,
    "user_type": _user_type,
}

KOTLIN = Syntax(
    handlers=_HANDLERS,
    links={
        "call_expression": _call,
        "navigation_expression": _member,
        "directly_assignable_expression": _member,
        "callable_reference": _reference,
        "indexing_expression": lambda out, node: (_first(out, node)[0], ELEMENT),
        "as_expression": lambda _, node: (_written_type(node) or UNKNOWN, ""),
        **dict.fromkeys(("parenthesized_expression", "postfix_expression", "elvis_expression"), _first),
    },
    starts=frozenset(
        ("call_expression", "navigation_expression", "directly_assignable_expression", "callable_reference")
    ),
    names={"simple_identifier": _role, "interpolated_identifier": "value", "type_identifier": "none"},
    roots={"this_expression": THIS, "super_expression": SUPER, "string_literal": "String"},
    blocks=frozenset(("control_structure_body", "lambda_literal", "for_statement", "catch_block")),
    is_harmless_error=_is_harmless_error,
)
