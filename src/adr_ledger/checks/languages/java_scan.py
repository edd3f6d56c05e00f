"""Java's imports, the qualified names in its code, and the types that a file declares."""

import re

from adr_ledger.checks.languages.places import Places
from adr_ledger.checks.languages.qualified import IN_CODE, NAMED, OPEN, SHADOWED, Statement
from adr_ledger.checks.languages.qualified_scan import NAME, named, names_in, squeezed
from adr_ledger.checks.languages.statements import Scan
from adr_ledger.checks.probes import Source
from adr_ledger.checks.syntax import has_syntax_error, nodes, parsed, span, without

_NOT_CODE = ("line_comment", "block_comment", "string_literal", "character_literal")
_TYPES = tuple(f"{kind}_declaration" for kind in ("class", "interface", "enum", "record", "annotation_type"))
_VARIABLES = ("variable_declarator", "formal_parameter", "enum_constant", "enhanced_for_statement")
_HEADER = re.compile(
    rf"(?<![\w$])(package|import(?:\s++(?:static|module)(?=\s))?)\s++({NAME})(\s*+\.\s*+\*)?"
)


def scan(source: Source, dialect: str) -> Scan:
    text, root = source.text, parsed(source, dialect)
    code, places = without(text, map(span, nodes(root, _NOT_CODE))), Places(text)
    headers = list(_HEADER.finditer(code))
    package = next((squeezed(found[2]) for found in headers if found[1] == "package"), "")
    statements: list[Statement] = [
        (places.of(*found.span()), OPEN if found[3] else NAMED, squeezed(found[2]), "")
        for found in headers
        if found[1] != "package" and not found[1].endswith("module")
    ]
    variables = {name for _, name in named(root, _VARIABLES)}
    dotted, mentions = names_in(text, without(code, (found.span() for found in headers)), variables)
    for _, place, name, is_variable in dotted:
        # A package starts and ends in lower case, and a class starts with a capital.
        if found := re.match(r"(?=[a-z_])(?:[\w$]++\.)*[a-z_][\w$]*+\.[A-Z][\w$]*", name):
            statements.append((place, SHADOWED if is_variable else IN_CODE, found[0], ""))
    outermost = (
        name
        for node, name in named(root, _TYPES)
        if (up := node.parent()) and up.kind() in ("program", "ERROR")
    )
    types = tuple(f"{package}.{name}".lstrip(".") for name in outermost)
    return tuple(statements), ((package,), types, mentions), has_syntax_error(root)
