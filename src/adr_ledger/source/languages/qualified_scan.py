"""The scanners of Java and C#: imports, the dotted names in code, and the words that may be types."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from adr_ledger.source.names import Form, ImportPlace, ImportScan, PlaceFinder, QualifiedStatement
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import has_syntax_error, nodes, parsed, span, without

_DOTTED_NAME = r"[^\W\d][\w$]*+(?:\s*+\.\s*+@?[^\W\d][\w$]*+)*+"

_NAME_USE = re.compile(
    rf"(?P<member>\.\s*+|(?<!global)::\s*+)?(?<![\w$])(?P<global>global::)?(?P<name>{_DOTTED_NAME})"
)
_AFTER_A_TYPE = re.compile(r"[?\[\]]*+\s*+(?:>|[^\W\d])")
_BEFORE_A_TYPE = re.compile(r"(?:\bnew\s+|<\s*)\Z")
_ASSIGNMENT = re.compile(r"\s*+=(?![=>])")

_JAVA_NOT_CODE = ("line_comment", "block_comment", "string_literal", "character_literal")
_JAVA_TYPES = [f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type")]
_JAVA_VARIABLES = ("variable_declarator", "formal_parameter", "enum_constant", "enhanced_for_statement")
_JAVA_HEADER = re.compile(
    r"(?<![\w$])(?P<keyword>package|import(?:\s++(?:static|module)(?=\s))?)"
    rf"\s++(?P<name>{_DOTTED_NAME})(?P<star>\s*+\.\s*+\*)?"
)
# A package starts and ends in lower case, and a class starts with a capital.
_JAVA_QUALIFIED_CLASS = re.compile(r"(?=[a-z_])(?:[\w$]++\.)*[a-z_][\w$]*+\.[A-Z][\w$]*")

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
    rf"(?:@?(?P<alias>\w++)\s*+=\s*+)?(?:(?P<extern>\w++)\s*+::\s*+)?@?(?P<name>{_DOTTED_NAME})"
    # What follows the name tells a directive from `using var x = ...` and `using Stream s = ...`.
    r"(?=\s*+;|(?(static)|(?(alias)|(?!))))"
)
_NAMESPACE = re.compile(rf"\bnamespace\s++@?(?P<name>{_DOTTED_NAME})\s*+(?P<opener>[{{;])")
_NAMESPACE_OR_BRACE = re.compile(rf"{_NAMESPACE.pattern}|[{{}}]")


class _DottedName(NamedTuple):
    """The first use of a dotted name in code."""

    name: str
    offset: int
    place: ImportPlace
    form: Form  # "code" or "shadowed"


class _NamespaceBody(NamedTuple):
    start: int
    end: int
    name: str


def scan_java(source: Source, dialect: str) -> ImportScan:
    """Return a Java file's imports and qualified names, with its package, its types and the words it uses."""
    text, root = source.text, parsed(source, dialect)
    code = without(text, map(span, nodes(root, _JAVA_NOT_CODE)))
    places = PlaceFinder(text)
    headers = list(_JAVA_HEADER.finditer(code))
    package = ""
    statements: list[QualifiedStatement] = []
    for header in headers:
        if header["keyword"] == "package":
            package = package or _plain_name(header["name"])
        elif not header["keyword"].endswith("module"):
            form: Form = "namespace" if header["star"] else "type"
            statements.append((places.find(*header.span()), form, _plain_name(header["name"]), ""))

    variables = {name for _, name in _named_nodes(root, _JAVA_VARIABLES)}
    dotted, mentions = _find_names(text, without(code, (header.span() for header in headers)), variables)
    for use in dotted:
        if qualified := _JAVA_QUALIFIED_CLASS.match(use.name):
            statements.append((use.place, use.form, qualified[0], ""))

    types = []
    for node, name in _named_nodes(root, _JAVA_TYPES):
        parent = node.parent()
        if parent and parent.kind() in ("program", "ERROR"):
            types.append(f"{package}.{name}".lstrip("."))
    return tuple(statements), ((package,), tuple(types), mentions), has_syntax_error(root)


def scan_csharp(source: Source, dialect: str) -> ImportScan:
    """Return a C# file's usings and qualified names, with its namespaces, its types and the words it uses."""
    text, root = source.text, parsed(source, dialect)
    code = without(text, map(span, nodes(root, _CSHARP_NOT_CODE)))
    places = PlaceFinder(text)
    bodies = _namespace_bodies(code)
    usings = list(_USING.finditer(code))
    statements: list[QualifiedStatement] = []
    form: Form
    for using in usings:
        if using["global"]:
            form, context = "global", using["alias"] or ""
        else:
            form = "type" if using["static"] or using["alias"] else "namespace"
            context = "" if using["extern"] else _namespace_at(bodies, using.start())
        statements.append((places.find(*using.span()), form, _plain_name(using["name"]), context))

    aliases = {using["alias"]: _plain_name(using["name"]) for using in usings if using["alias"]}
    code = without(code, sorted(header.span() for header in (*usings, *_NAMESPACE.finditer(code))))
    dotted, mentions = _find_names(text, code, {name for _, name in _named_nodes(root, _CSHARP_VARIABLES)})
    for name, offset, place, form in dotted:
        first, _, rest = name.partition(".")
        if first in aliases:
            name = f"{aliases[first]}.{rest}"
        elif form == "shadowed" and "." not in rest and not first[0].isupper():
            continue  # a member of a local variable
        if first.startswith("global::"):
            statements.append((place, form, name.removeprefix("global::"), ""))
        elif name[0].isupper() or "." in rest:
            statements.append((place, form, name, _namespace_at(bodies, offset)))

    types = []
    for node, name in _named_nodes(root, _CSHARP_TYPES):
        if not any(outer.kind() in _CSHARP_TYPES for outer in node.ancestors()):
            types.append(f"{_namespace_at(bodies, span(node)[0])}.{name}".lstrip("."))
    namespaces = tuple(dict.fromkeys(body.name for body in bodies)) or ("",)
    return tuple(statements), (namespaces, tuple(types), mentions), has_syntax_error(root)


def _plain_name(written: str) -> str:
    """Return a dotted name without white space, and without C#'s `@` and `global::`."""
    return "".join(written.split()).replace("@", "").removeprefix("global::")


def _named_nodes(root: SgNode, kinds: Collection[str]) -> Iterator[tuple[SgNode, str]]:
    """Yield the declarations of these kinds, each with its name."""
    for node in nodes(root, kinds):
        if name := node.field("name"):
            yield node, name.text().lstrip("@")


def _find_names(
    text: str, code: str, variables: Collection[str]
) -> tuple[list[_DottedName], dict[str, ImportPlace]]:
    """Return the first use of each dotted name, and of each word that may be a type.

    `code` is the text with its comments, strings and imports blanked.
    """
    dotted: dict[str, _DottedName] = {}
    mentions: dict[str, ImportPlace] = {}
    places = PlaceFinder(text)
    for use in _NAME_USE.finditer(code):
        if use["member"]:
            continue
        start, end = use.span("name")
        name = _plain_name(use["name"])
        word, dot, _ = name.partition(".")
        is_variable = word in variables and not use["global"]
        if use["global"]:
            name = "global::" + name
        if dot and name not in dotted:
            form: Form = "shadowed" if is_variable else "code"
            dotted[name] = _DottedName(name, start, places.find(start, end), form)
        word_end = start + len(word)
        if not word[0].isupper() or word in mentions or _ASSIGNMENT.match(code, word_end):
            continue
        if not is_variable or _is_used_as_type(code, start, word_end):
            mentions[word] = places.find(start, word_end)
    return list(dotted.values()), mentions


def _namespace_bodies(code: str) -> list[_NamespaceBody]:
    """Return the span and the full name of each namespace, outer ones before those inside them."""
    bodies: list[_NamespaceBody] = []
    open_braces: list[int | None] = []  # for each, the index of the body that it starts
    for token in _NAMESPACE_OR_BRACE.finditer(code):
        if token["name"]:
            name = f"{_namespace_at(bodies, token.start())}.{_plain_name(token['name'])}".lstrip(".")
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


def _is_used_as_type(code: str, start: int, end: int) -> bool:
    return bool(_AFTER_A_TYPE.match(code, end) or _BEFORE_A_TYPE.search(code, max(0, start - 9), start))
