"""The scanner of Java."""

import re

from adr_ledger.checks.languages.places import PlaceFinder
from adr_ledger.checks.languages.qualified_scan import DOTTED_NAME, find_names, named_nodes, plain_name
from adr_ledger.checks.languages.statements import (
    NAMESPACE_IMPORT,
    TYPE_IMPORT,
    ImportScan,
    QualifiedStatement,
)
from adr_ledger.checks.probes import Source
from adr_ledger.checks.syntax import has_syntax_error, nodes, parsed, span, without

_JAVA_NOT_CODE = ("line_comment", "block_comment", "string_literal", "character_literal")
_JAVA_TYPES = [f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type")]
_JAVA_VARIABLES = ("variable_declarator", "formal_parameter", "enum_constant", "enhanced_for_statement")
_JAVA_HEADER = re.compile(
    r"(?<![\w$])(?P<keyword>package|import(?:\s++(?:static|module)(?=\s))?)"
    rf"\s++(?P<name>{DOTTED_NAME})(?P<star>\s*+\.\s*+\*)?"
)
# A package starts and ends in lower case, and a class starts with a capital.
_JAVA_QUALIFIED_CLASS = re.compile(r"(?=[a-z_])(?:[\w$]++\.)*[a-z_][\w$]*+\.[A-Z][\w$]*")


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
            package = package or plain_name(header["name"])
        elif not header["keyword"].endswith("module"):
            form = NAMESPACE_IMPORT if header["star"] else TYPE_IMPORT
            statements.append((places.find(*header.span()), form, plain_name(header["name"]), ""))

    variables = {name for _, name in named_nodes(root, _JAVA_VARIABLES)}
    dotted, mentions = find_names(text, without(code, (header.span() for header in headers)), variables)
    for use in dotted:
        if qualified := _JAVA_QUALIFIED_CLASS.match(use.name):
            statements.append((use.place, use.form, qualified[0], ""))

    types = []
    for node, name in named_nodes(root, _JAVA_TYPES):
        parent = node.parent()
        if parent and parent.kind() in ("program", "ERROR"):
            types.append(f"{package}.{name}".lstrip("."))
    return tuple(statements), ((package,), tuple(types), mentions), has_syntax_error(root)
