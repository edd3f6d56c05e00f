"""Showing a snippet of code as the checks see it: its syntax tree, or the symbols that it declares."""

import json
from collections.abc import Iterator

from adr_ledger.checks.code.grammars import GRAMMARS, LANGUAGES
from adr_ledger.formats.text import clipped
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.source.languages import registry
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import has_syntax_error, is_syntax_error, parse
from adr_ledger.source.table.model import CONTAINER_KINDS, TYPE_KINDS, Declaration, FileTable
from adr_ledger.source.table.scan import scan_table

MAX_SNIPPET_CHARACTERS = 100_000
_MAX_TEXT_SHOWN = 60
_MAX_INDENT = 60
# ast-grep tells the child that has a field's name, and not the name of a child's field.
_COMMON_FIELDS = (
    *("name", "function", "object", "attribute", "property", "field", "arguments", "parameters", "type"),
    *("return_type", "body", "value", "key", "left", "right", "condition", "consequence", "alternative"),
    *("argument", "operand", "constructor", "source", "expression", "superclass", "superclasses", "pattern"),
)
_WITH_SYMBOLS = GRAMMARS.keys() & {name for each in registry.LANGUAGES for name in each.dialects.values()}
_NOT_PARSED = "(It does not parse as a whole file. Put it in the function or class that it belongs in.)"


def syntax_lines(text: str, language: str) -> list[str]:
    """Return the tree of named nodes, each with the `field` and `kind` that a `code` rule calls it by."""
    root = parse(_checked(text), _grammar_named(language))
    lines = []
    stack = [(root, 0, "")]
    while stack:
        node, depth, field = stack.pop()
        children = [child for child in node.children() if child.is_named() or is_syntax_error(child)]
        line = "  " * min(depth, _MAX_INDENT) + (f"{field}: " if field else "") + node.kind()
        if not children:
            line += " " + json.dumps(clipped(node.text(), _MAX_TEXT_SHOWN), ensure_ascii=False)
        lines.append(line)
        fields = {child: name for name in _COMMON_FIELDS if children for child in node.field_children(name)}
        stack += [(child, depth + 1, fields.get(child, "")) for child in reversed(children)]
    return [*lines, _NOT_PARSED] if has_syntax_error(root) else lines


def symbol_lines(text: str, language: str) -> list[str]:
    """Return each declaration below its owner, in the words of a `symbols` check."""
    dialect = _grammar_named(language)
    if dialect not in _WITH_SYMBOLS:
        known = ", ".join(sorted(_WITH_SYMBOLS))
        raise AdrError(f"the symbols of {dialect} are not read; those of {known} are")
    imports, packed, is_partial = scan_table(Source(_checked(text).encode()), dialect)
    declarations = FileTable(imports, packed).declarations()
    members: dict[int, list[int]] = {index: [] for index in range(len(declarations))}
    for index, each in enumerate(declarations[1:], 1):
        members[each.owner].append(index)
    lines = []
    stack = [(0, 0)]
    while stack:
        index, depth = stack.pop()
        if declarations[index].kind not in CONTAINER_KINDS:
            lines.append("  " * min(depth, _MAX_INDENT) + ", ".join(_facts(declarations[index])))
            depth += 1
        stack += [(member, depth) for member in reversed(members[index])]
    lines = lines or ["(It declares nothing.)"]
    return [*lines, _NOT_PARSED] if is_partial else lines


def _facts(declared: Declaration) -> Iterator[str]:
    if declared.kind in TYPE_KINDS and declared.type:  # a Rust `impl`, or a Go method's receiver
        yield f"more of {declared.name}"
        yield from (f"extends: {name}" for name in declared.supertypes)
        return
    yield f"{declared.kind} {declared.name or '(no name)'}"
    if declared.kind != "parameter":
        yield f"visibility: {declared.visibility}"
    yield from (
        f"is: {word}" for word in ("abstract", "static", "async", "final") if word in declared.modifiers
    )
    if "implicit" in declared.modifiers:
        yield "supplied by the compiler"
    yield from (f"extends: {name}" for name in declared.supertypes)
    yield from (f"annotated: {name}" for name, _ in declared.annotations)
    if declared.type:
        yield f"type: {declared.type}"


def _grammar_named(language: str) -> str:
    name = language.strip().lower()
    if name not in LANGUAGES:
        hint = did_you_mean(name, LANGUAGES) or f"; expected one of {', '.join(GRAMMARS)}"
        raise AdrError(f"no language is called `{clipped(language, _MAX_TEXT_SHOWN)}`{hint}")
    return LANGUAGES[name]


def _checked(text: str) -> str:
    """Return a snippet as a file would hold it, or raise AdrError if it is too long to be read through."""
    if len(text) > MAX_SNIPPET_CHARACTERS:
        raise AdrError(
            f"a snippet has at most {MAX_SNIPPET_CHARACTERS:,} characters; cut out the part in question"
        )
    return text.encode(errors="replace").decode().rstrip("\n") + "\n"
