"""The scanner of JavaScript and TypeScript, which finds every form of import."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from adr_ledger.source.embedded import embedded_code, script_files
from adr_ledger.source.names import EMPTY_SCAN, LAZY, TYPE_ONLY, ImportPlace, ImportScan, PlaceFinder
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import has_syntax_error, nodes, parsed, span

_MIGHT_IMPORT = re.compile(r"import|require|from|<reference|define")
_MIGHT_CALL = re.compile(r"""import(?!\s++[\w{*"'])|require|Require|define\b""")
_IMPORT_FUNCTION = (
    r"^(import|((module|require\.main|process\.mainModule)\.)?require|require\.(resolve|context)"
    r"|import\.meta\.(resolve|glob|globEager)|jest\.requireActual|vi\.importActual|define{})$"
)
_MADE_REQUIRE = re.compile(r"\b(\w+)\s*=\s*(?:\w+\.)?createRequire\(", re.ASCII)
_JSDOC_IMPORT = re.compile(r"""(?:\{[^{}\n]{0,200}?\bimport\(|@import\b[^'"@]*\bfrom)\s*(["'])([^"'\n]+)\1""")
_REFERENCE = re.compile(r"""///\s*<reference\s+(?P<key>path|types)\s*=\s*(["'])(?P<target>[^"']+)\2""")
_TYPE_STATEMENT = re.compile(r"(?:import|export)\s+type(?:of)?\b\s*(?!from\s*[\"']|[,=\s])")
_BEFORE_A_MODULE = re.compile(r"(?<![\w$.])(?:(?:from|import)\s*|(?:import|require)\s*\(\s*)\Z")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_FUNCTION_NODES = frozenset(
    ("arrow_function", "function_declaration", "function_expression", "generator_function",
     "generator_function_declaration", "method_definition")
)  # fmt: skip
_TYPE_NODES = frozenset(("type_alias_declaration", "type_annotation", "type_arguments", "type_query"))


def scan_javascript(source: Source, dialect: str) -> ImportScan:
    """Return the place, the kinds and the specifier of each import, re-export, `require` and reference."""
    text = source.text
    if not _MIGHT_IMPORT.search(text):
        return EMPTY_SCAN
    root = parsed(source, dialect)
    is_partial = has_syntax_error(root)
    imports: dict[tuple[int, int], tuple[int, str]] = {}  # the kinds and the specifier, by span
    for string, kinds in _import_statements(root):
        imports[span(string)] = kinds, string.text()[1:-1]
    for node, kinds, specifier in (*_import_calls(root, text), *_module_urls(root, text)):
        imports[span(node)] = kinds, specifier
    if "/**" in text and not dialect.startswith("t"):  # TypeScript's own files take no types from comments
        for comment in root.find_all(kind="comment", regex=r"^/\*\*[\s\S]*import"):
            offset = span(comment)[0]
            for found in _JSDOC_IMPORT.finditer(comment.text()):
                imports[offset + found.start(1), offset + found.end()] = TYPE_ONLY, found[2]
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


def scan_markup(source: Source) -> list[tuple[ImportPlace, int, str]]:
    """Return a component's imports outside its scripts: `<script src>`, and `import()` in its template."""
    places = PlaceFinder(source.text)
    found = [(places.find(*where), 0, path) for where, path in script_files(source.text)]
    if "import(" in source.text:
        template = embedded_code(source, "template")
        calls = _import_calls(parsed(template.source, template.dialect), template.source.text)
        found += [(places.find(*span(node)), kinds, name) for node, kinds, name in calls if name]
    return found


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


def _import_calls(root: SgNode, text: str) -> Iterator[tuple[SgNode, int, str]]:
    """Yield the argument, the kinds and the specifier of each `import()`, `require()` and their like."""
    if not _MIGHT_CALL.search(text):
        return
    made = _MADE_REQUIRE.findall(text) if "createRequire" in text else []
    functions = _IMPORT_FUNCTION.format("".join("|" + name for name in made))
    for call in root.find_all(kind="call_expression", has={"field": "function", "regex": functions}):
        function, arguments = call.children()[0].text(), _operands(call.field("arguments"))
        around = {node.kind() for node in call.ancestors()}
        kinds = 0
        if function == "import" and around & _TYPE_NODES:
            kinds = TYPE_ONLY
        elif function == "import" or around & _FUNCTION_NODES:
            kinds = LAZY
        if function == "define":  # AMD: define("name", ["a", "b"], function (a, b) {})
            is_amd = bool(arguments) and arguments[-1].kind() in _FUNCTION_NODES
            arguments = [each for each in arguments if is_amd and each.kind() == "array"]
        for node, specifier in _specifiers(arguments[:1]):
            if function == "require.context":
                yield node, kinds, specifier.rstrip("/") + "/**"
            elif not (function == "define" and specifier in ("require", "exports", "module")):
                is_excluded = "glob" in function and specifier.startswith("!")
                yield node, kinds, "" if is_excluded else specifier


def _module_urls(root: SgNode, text: str) -> Iterator[tuple[SgNode, int, str]]:
    """Yield the same of each `new URL("./worker.js", import.meta.url)` that names a module."""
    if "import.meta.url" in text:
        for url in root.find_all(pattern="new URL($PATH, import.meta.url)"):
            for node, path in _specifiers([url["PATH"]]):
                if re.search(r"\.[cm]?[jt]sx?\Z", path):
                    yield node, LAZY, path if path.startswith((".", "/", "@", "~")) else "./" + path


def _specifiers(pending: list[SgNode]) -> Iterator[tuple[SgNode, str]]:
    """Yield the specifiers that these expressions can be. A computed one in a fixed folder is a glob."""
    for node in pending:
        kind = node.kind()
        if kind == "string" or (kind == "template_string" and "${" not in node.text()):
            yield node, node.text()[1:-1]
        elif kind in ("template_string", "binary_expression"):
            if folder := re.match(r"""["'`]([^"'`$]*\w/)[^"'`$/]*(?:\$\{|["']\s*\+)""", node.text()):
                ending = re.search(r"""(\.\w+)["'`]\Z""", node.text())
                yield node, folder[0][1:].rstrip("${\"' +\n") + ("*" + ending[1] if ending else "*")
        elif kind == "ternary_expression":
            pending += filter(None, (node.field("consequence"), node.field("alternative")))
        elif kind == "array":
            pending += _operands(node)
        elif kind in ("parenthesized_expression", "as_expression", "satisfies_expression"):
            pending += _operands(node)[:1]


def _operands(node: SgNode | None) -> list[SgNode]:
    children = node.children() if node else []
    return [child for child in children if child.is_named() and child.kind() != "comment"]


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
