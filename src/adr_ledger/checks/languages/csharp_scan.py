"""The scanner of C#."""

import re
from typing import NamedTuple

from adr_ledger.checks.languages.places import PlaceFinder
from adr_ledger.checks.languages.qualified_scan import DOTTED_NAME, find_names, named_nodes, plain_name
from adr_ledger.checks.languages.statements import (
    GLOBAL_IMPORT,
    NAMESPACE_IMPORT,
    SHADOWED_NAME,
    TYPE_IMPORT,
    ImportScan,
    QualifiedStatement,
)
from adr_ledger.checks.probes import Source
from adr_ledger.checks.syntax import has_syntax_error, nodes, parsed, span, without

_MAX_NAMESPACE_LENGTH = 500  # as in a ledger

_CSHARP_NOT_CODE = (
    "comment", "string_literal", "verbatim_string_literal", "raw_string_literal", "character_literal",
    "string_content", "interpolation_format_clause", "preproc_arg",
)  # fmt: skip
_CSHARP_TYPES = [
    f"{kind}_declaration" for kind in ("class", "struct", "interface", "enum", "record", "delegate")
]
_CSHARP_VARIABLES = (
    "variable_declarator", "parameter", "property_declaration", "method_declaration",
    "enum_member_declaration",
)  # fmt: skip
_USING = re.compile(
    r"\b(?P<global>global\s++)?using\s++(?P<static>static\s++)?(?:unsafe\s++)?"
    rf"(?:@?(?P<alias>\w++)\s*+=\s*+)?(?:(?P<extern>\w++)\s*+::\s*+)?@?(?P<name>{DOTTED_NAME})"
    # What follows the name tells a directive from `using var x = ...` and `using Stream s = ...`.
    r"(?=\s*+;|(?(static)|(?(alias)|(?!))))"
)
_NAMESPACE = re.compile(rf"\bnamespace\s++@?(?P<name>{DOTTED_NAME})\s*+(?P<opener>[{{;])")
_NAMESPACE_OR_BRACE = re.compile(rf"{_NAMESPACE.pattern}|[{{}}]")


class _NamespaceBody(NamedTuple):
    start: int
    end: int
    name: str


def scan_csharp(source: Source, dialect: str) -> ImportScan:
    """Return a C# file's usings and qualified names, with its namespaces, its types and the words it uses."""
    text, root = source.text, parsed(source, dialect)
    code = without(text, map(span, nodes(root, _CSHARP_NOT_CODE)))
    places = PlaceFinder(text)
    bodies = _namespace_bodies(code)
    usings = list(_USING.finditer(code))
    statements: list[QualifiedStatement] = []
    for using in usings:
        if using["global"]:
            form, context = GLOBAL_IMPORT, using["alias"] or ""
        else:
            form = TYPE_IMPORT if using["static"] or using["alias"] else NAMESPACE_IMPORT
            context = "" if using["extern"] else _namespace_at(bodies, using.start())
        statements.append((places.find(*using.span()), form, plain_name(using["name"]), context))

    aliases = {using["alias"]: plain_name(using["name"]) for using in usings if using["alias"]}
    code = without(code, sorted(header.span() for header in (*usings, *_NAMESPACE.finditer(code))))
    dotted, mentions = find_names(text, code, {name for _, name in named_nodes(root, _CSHARP_VARIABLES)})
    for name, offset, place, form in dotted:
        first, _, rest = name.partition(".")
        if first in aliases:
            name = f"{aliases[first]}.{rest}"
        elif form == SHADOWED_NAME and "." not in rest and not first[0].isupper():
            continue  # a member of a local variable
        if first.startswith("global::"):
            statements.append((place, form, name.removeprefix("global::"), ""))
        elif name[0].isupper() or "." in rest:
            statements.append((place, form, name, _namespace_at(bodies, offset)))

    types = []
    for node, name in named_nodes(root, _CSHARP_TYPES):
        if not any(outer.kind() in _CSHARP_TYPES for outer in node.ancestors()):
            types.append(f"{_namespace_at(bodies, span(node)[0])}.{name}".lstrip("."))
    namespaces = tuple(dict.fromkeys(body.name for body in bodies)) or ("",)
    return tuple(statements), (namespaces, tuple(types), mentions), has_syntax_error(root)


def _namespace_bodies(code: str) -> list[_NamespaceBody]:
    """Return the span and the full name of each namespace, outer ones before those inside them."""
    bodies: list[_NamespaceBody] = []
    open_braces: list[int | None] = []  # for each, the index of the body that it starts
    for token in _NAMESPACE_OR_BRACE.finditer(code):
        if token["name"]:
            name = f"{_namespace_at(bodies, token.start())}.{plain_name(token['name'])}".lstrip(".")
            if token["opener"] == "{":
                open_braces.append(len(bodies))
            bodies.append(_NamespaceBody(token.end(), len(code), name[:_MAX_NAMESPACE_LENGTH]))
        elif token[0] == "{":
            open_braces.append(None)
        elif open_braces:
            index = open_braces.pop()
            if index is not None:
                bodies[index] = bodies[index]._replace(end=token.start())
    return bodies


def _namespace_at(bodies: list[_NamespaceBody], offset: int) -> str:
    return next((body.name for body in reversed(bodies) if body.start <= offset < body.end), "")
