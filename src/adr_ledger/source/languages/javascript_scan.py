"""The scanner of JavaScript and TypeScript, also inside Vue, Svelte and Astro components."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from adr_ledger.source.names import EMPTY_SCAN, LAZY, TYPE_ONLY, ImportScan, PlaceFinder
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import has_syntax_error, nodes, parsed, span

_MIGHT_IMPORT = re.compile(r"import|require|from|<reference")
_IMPORT_FUNCTION = r"^(import|require|module\.require)$"
_REFERENCE = re.compile(r"""///\s*<reference\s+(?P<key>path|types)\s*=\s*(["'])(?P<target>[^"']+)\2""")
_TYPE_STATEMENT = re.compile(r"(?:import|export)\s+type(?:of)?\b\s*(?!from\s*[\"']|[,=\s])")
_BEFORE_A_MODULE = re.compile(r"(?<![\w$.])(?:(?:from|import)\s*|(?:import|require)\s*\(\s*)\Z")
_SCRIPT_OR_COMMENT = (
    r"\A\s*+---\n(.*?)\n---|<!--.*?(?:-->|\Z)"
    r"""|<script\b(?:"[^"]*+"|'[^']*+'|[^<>"'])*+>(.*?)(?:</script|\Z)"""
)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_FUNCTION_NODES = frozenset(
    ("arrow_function", "function_declaration", "function_expression", "generator_function",
     "generator_function_declaration", "method_definition")
)  # fmt: skip
_TYPE_NODES = frozenset(("type_alias_declaration", "type_annotation", "type_arguments", "type_query"))


def scan_javascript(source: Source, dialect: str) -> ImportScan:
    """Return the place, the kinds and the specifier of each import, re-export, `require` and reference."""
    if dialect == "component":
        return scan_javascript(Source(_component_scripts(source.text).encode()), "typescript")
    text = source.text
    if not _MIGHT_IMPORT.search(text):
        return EMPTY_SCAN
    root = parsed(source, dialect)
    is_partial = has_syntax_error(root)
    imports: dict[tuple[int, int], tuple[int, str]] = {}  # the kinds and the specifier, by span
    for string, kinds in (*_import_statements(root), *_import_calls(root)):
        imports[span(string)] = kinds, string.text()[1:-1]
    if is_partial or "export import" in text:
        # Where the parser has lost its way, it still recognises strings.
        for start, end in map(span, nodes(root, ["string"])):
            if _BEFORE_A_MODULE.search(text, max(0, start - 40), start):
                imports.setdefault((start, end), (0, text[start + 1 : end - 1]))
    if "<reference" in text:
        for comment, target in _references(root):
            imports[span(comment)] = TYPE_ONLY, target
    places = PlaceFinder(text)
    statements = []
    for (start, end), (kinds, specifier) in sorted(imports.items()):
        if specifier:
            statements.append((places.find(start, end), kinds, _unescape(specifier)))
    return tuple(statements), None, is_partial


def _component_scripts(text: str) -> str:
    """Return a component's text with all but its scripts blanked, so that their positions stay."""
    pieces: list[str] = []
    done = 0
    for found in re.finditer(_SCRIPT_OR_COMMENT, text, re.DOTALL):
        if found.lastindex:
            start, end = found.span(found.lastindex)
            pieces += re.sub(r"[^\n]", " ", text[done:start]), text[start:end]
            done = end
    return "".join(pieces)


def _import_statements(root: SgNode) -> Iterator[tuple[SgNode, int]]:
    """Yield the string and the kinds of each `import` statement and each `export ... from`."""
    for node in nodes(root, ["import_statement", "export_statement"]):
        string = node.field("source")
        if string is None and node.kind() == "import_statement":  # import x = require("x")
            string = node.find(kind="string")
        if string is not None:
            yield string, TYPE_ONLY if _takes_only_types(node) else 0


def _takes_only_types(statement: SgNode) -> bool:
    text = statement.text()
    if _TYPE_STATEMENT.match(text):
        return True
    if "type" not in text or not re.match(r"(?:import|export)\s*\{", text):
        return False
    specifiers = nodes(statement, ["import_specifier", "export_specifier"])
    return bool(specifiers) and all(specifier.children()[0].kind() == "type" for specifier in specifiers)


def _import_calls(root: SgNode) -> Iterator[tuple[SgNode, int]]:
    """Yield the string and the kinds of each `import()` and `require()`."""
    for call in root.find_all(kind="call_expression", has={"field": "function", "regex": _IMPORT_FUNCTION}):
        for string in _first_argument_strings(call):
            around = {node.kind() for node in call.ancestors()}
            is_import = call.text().startswith("import")
            if is_import and around & _TYPE_NODES:
                yield string, TYPE_ONLY
            elif is_import or around & _FUNCTION_NODES:
                yield string, LAZY
            else:
                yield string, 0


def _first_argument_strings(call: SgNode) -> Iterator[SgNode]:
    """Yield the string literals that a call's first argument can be."""
    pending = [call.field("arguments")]
    for node in filter(None, pending):
        kind = node.kind()
        if kind == "string" or (kind == "template_string" and "${" not in node.text()):
            yield node
        elif kind == "ternary_expression":
            pending += node.field("consequence"), node.field("alternative")
        elif kind in ("arguments", "parenthesized_expression", "as_expression"):
            operands = [child for child in node.children() if child.is_named() and child.kind() != "comment"]
            pending += operands[:1]


def _references(root: SgNode) -> Iterator[tuple[SgNode, str]]:
    """Yield each `/// <reference>` comment, with its target as an import would write it."""
    for comment in root.find_all(kind="comment", regex="^///"):
        if reference := _REFERENCE.match(comment.text()):
            target = reference["target"]
            if reference["key"] == "path" and not target.startswith("."):
                target = "./" + target
            yield comment, target


def _unescape(literal: str) -> str:
    value = _ESCAPE.sub(lambda escape: escape[3] or chr(int(escape[1] or escape[2], 16)), literal)
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins surrogate pairs
