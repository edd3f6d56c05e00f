"""The import statements of JavaScript and TypeScript."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from adr_ledger.checks.languages.places import Places
from adr_ledger.checks.languages.statements import LAZY, TYPE_ONLY, Scan
from adr_ledger.checks.probes import Source
from adr_ledger.checks.syntax import has_syntax_error, nodes, parsed, span

Found = tuple[SgNode, int]  # the string that names the module, and the import's kinds

_MIGHT_IMPORT = re.compile(r"import|require|from|<reference")
_IMPORTERS = r"^(import|require|module\.require)$"
_REFERENCE = re.compile(r"""///\s*<reference\s+(path|types)\s*=\s*(["'])([^"']+)\2""")
_OF_TYPES = re.compile(r"(?:import|export)\s+type(?:of)?\b\s*(?!from\s*[\"']|[,=\s])")
_BEFORE_A_MODULE = re.compile(r"(?<![\w$.])(?:(?:from|import)\s*|(?:import|require)\s*\(\s*)\Z")
_SCRIPT = (
    r"\A\s*+---\n(.*?)\n---|<!--.*?(?:-->|\Z)"
    r"""|<script\b(?:"[^"]*+"|'[^']*+'|[^<>"'])*+>(.*?)(?:</script|\Z)"""
)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_FUNCTIONS = frozenset(
    ("arrow_function", "function_declaration", "function_expression", "generator_function",
     "generator_function_declaration", "method_definition")
)  # fmt: skip
_TYPES = frozenset(("type_alias_declaration", "type_annotation", "type_arguments", "type_query"))


def scan(source: Source, dialect: str) -> Scan:
    if dialect == "component":
        return scan(Source(_scripts_in(source.text).encode()), "typescript")
    text = source.text
    if not _MIGHT_IMPORT.search(text):
        return (), None, False
    root = parsed(source, dialect)
    is_partial = has_syntax_error(root)
    found = {span(string): (kinds, string.text()) for string, kinds in [*_statements(root), *_calls(root)]}
    if is_partial or "export import" in text:
        # Where the grammar is lost, it still knows a string when it sees one.
        for start, end in map(span, nodes(root, ["string"])):
            if _BEFORE_A_MODULE.search(text, max(0, start - 40), start):
                found.setdefault((start, end), (0, text[start:end]))
    for comment in root.find_all(kind="comment", regex="^///") if "<reference" in text else ():
        if reference := _REFERENCE.match(comment.text()):
            here = "./" * (reference[1] == "path" and not reference[3].startswith("."))
            found[span(comment)] = TYPE_ONLY, f"'{here}{reference[3]}'"
    places = Places(text)
    statements = [
        (places.of(*where), kinds, _value(quoted)) for where, (kinds, quoted) in sorted(found.items())
    ]
    return tuple(statement for statement in statements if statement[2]), None, is_partial


def _scripts_in(text: str) -> str:
    """A Vue, Svelte or Astro component's scripts, each where it was."""
    pieces, done = list[str](), 0
    for found in re.finditer(_SCRIPT, text, re.DOTALL):
        if found.lastindex:
            start, end = found.span(found.lastindex)
            pieces += re.sub(r"[^\n]", " ", text[done:start]), text[start:end]
            done = end
    return "".join(pieces)


def _statements(root: SgNode) -> Iterator[Found]:
    for node in nodes(root, ["import_statement", "export_statement"]):
        string = node.field("source")
        if string is None and node.kind() == "import_statement":  # import x = require("x")
            string = node.find(kind="string")
        if string is not None:
            yield string, TYPE_ONLY * _takes_only_types(node)


def _takes_only_types(node: SgNode) -> bool:
    text = node.text()
    if _OF_TYPES.match(text):
        return True
    if "type" not in text or not re.match(r"(?:import|export)\s*\{", text):
        return False
    listed = nodes(node, ["import_specifier", "export_specifier"])
    return bool(listed) and all(each.children()[0].kind() == "type" for each in listed)


def _calls(root: SgNode) -> Iterator[Found]:
    for call in root.find_all(kind="call_expression", has={"field": "function", "regex": _IMPORTERS}):
        for string in _strings_in(call.field("arguments")):
            around = {node.kind() for node in call.ancestors()}
            if not call.text().startswith("import"):
                yield string, LAZY * bool(around & _FUNCTIONS)
            else:
                yield string, TYPE_ONLY if around & _TYPES else LAZY


def _strings_in(arguments: SgNode | None) -> Iterator[SgNode]:
    """The literals that the first argument can be."""
    pending = [arguments]
    for node in filter(None, pending):
        kind = node.kind()
        if kind == "string" or (kind == "template_string" and "${" not in node.text()):
            yield node
        elif kind == "ternary_expression":
            pending += node.field("consequence"), node.field("alternative")
        elif kind in ("arguments", "parenthesized_expression", "as_expression"):
            pending += [each for each in node.children() if each.is_named() and each.kind() != "comment"][:1]


def _value(quoted: str) -> str:
    value = _ESCAPE.sub(lambda found: found[3] or chr(int(found[1] or found[2], 16)), quoted[1:-1])
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
