"""C#'s using directives, the qualified names in its code, and the types that a file declares."""

import re

from ast_grep_py import SgNode

from adr_ledger.checks.languages.places import Places
from adr_ledger.checks.languages.qualified import EVERYWHERE, IN_CODE, NAMED, OPEN, SHADOWED, Statement
from adr_ledger.checks.languages.qualified_scan import NAME, named, names_in, squeezed
from adr_ledger.checks.languages.statements import Scan
from adr_ledger.checks.probes import Source
from adr_ledger.checks.syntax import has_syntax_error, nodes, parsed, span, without

MAX_NAMESPACE = 500  # characters, as in a ledger

_NOT_CODE = (
    "comment", "string_literal", "verbatim_string_literal", "raw_string_literal", "character_literal",
    "string_content", "interpolation_format_clause", "preproc_arg",
)  # fmt: skip
_TYPES = tuple(
    f"{kind}_declaration" for kind in ("class", "struct", "interface", "enum", "record", "delegate")
)
_VARIABLES = (
    "variable_declarator", "parameter", "property_declaration", "method_declaration",
    "enum_member_declaration",
)  # fmt: skip
# What follows the name tells a directive from `using var x = ...` and `using Stream s = ...`.
_USING = re.compile(
    rf"\b(global\s++)?using\s++(static\s++)?(?:unsafe\s++)?(?:@?(\w++)\s*+=\s*+)?(?:(\w++)\s*+::\s*+)?@?({NAME})"
    r"(?=\s*+;|(?(2)|(?(3)|(?!))))"
)
_NAMESPACE = re.compile(rf"\bnamespace\s++@?({NAME})\s*+([{{;])")
_BLOCKS = re.compile(rf"{_NAMESPACE.pattern}|[{{}}]")

Region = tuple[int, int, str]  # where a namespace's body starts and ends, and its full name


def scan(source: Source, dialect: str) -> Scan:
    text, root = source.text, parsed(source, dialect)
    code, places = without(text, map(span, nodes(root, _NOT_CODE))), Places(text)
    regions, usings = _regions(code), list(_USING.finditer(code))
    statements: list[Statement] = []
    for using in usings:
        if using[1]:
            form, within = EVERYWHERE, using[3] or ""
        else:
            form = NAMED if using[2] or using[3] else OPEN
            within = "" if using[4] else _namespace_at(regions, using.start())
        statements.append((places.of(*using.span()), form, squeezed(using[5]), within))
    aliases = {using[3]: squeezed(using[5]) for using in usings if using[3]}
    code = without(code, sorted(found.span() for found in (*usings, *_NAMESPACE.finditer(code))))
    dotted, mentions = names_in(text, code, {name for _, name in named(root, _VARIABLES)})
    for at, place, name, is_variable in dotted:
        head, _, rest = name.partition(".")
        if head in aliases:
            name = f"{aliases[head]}.{rest}"
        elif not is_variable or "." in rest or head[0].isupper():
            name = name.removeprefix("global::")
        else:
            continue
        if name[0].isupper() or head.startswith("global::") or rest.count("."):
            within = "" if head.startswith("global::") else _namespace_at(regions, at)
            statements.append((place, SHADOWED if is_variable else IN_CODE, name, within))
    types = tuple(
        f"{_namespace_at(regions, span(node)[0])}.{name}".lstrip(".")
        for node, name in named(root, _TYPES)
        if not _is_nested(node)
    )
    namespaces = tuple(dict.fromkeys(name for _, _, name in regions)) or ("",)
    return tuple(statements), (namespaces, types, mentions), has_syntax_error(root)


def _regions(code: str) -> list[Region]:
    regions: list[Region] = []
    opened: list[int | None] = []  # for each open brace, its region
    for found in _BLOCKS.finditer(code):
        if found[1]:
            name = f"{_namespace_at(regions, found.start())}.{squeezed(found[1])}".lstrip(".")[:MAX_NAMESPACE]
            opened += [len(regions)] * (found[2] == "{")
            regions.append((found.end(), len(code), name))
        elif found[0] == "{":
            opened.append(None)
        elif opened and (index := opened.pop()) is not None:
            regions[index] = regions[index][0], found.start(), regions[index][2]
    return regions


def _namespace_at(regions: list[Region], at: int) -> str:
    return next((name for start, end, name in reversed(regions) if start <= at < end), "")


def _is_nested(node: SgNode) -> bool:
    return any(above.kind() in _TYPES for above in node.ancestors())
