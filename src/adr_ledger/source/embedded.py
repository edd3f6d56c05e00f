"""The code inside a file of another format: a component, MDX, or a notebook."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from adr_ledger.source.names import ImportPlace, PlaceFinder
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import without

Host = Literal["component", "template", "mdx", "notebook"]

_SCRIPT_OR_COMMENT = (
    r"\A(?:\s|<!--(?>.*?-->))*+---[ \t]*+\n(.*?)\n---|(?<!['`])<!--.*?(?:-->|\Z)"
    r'''|="[^"<]*+<!--[^"]*+"'''  # an attribute, in which no comment starts
    r"""|<script\b((?:"[^"]*+"|'[^']*+'|[^<>"'])*+)(?<!/)>(.*?)(?:</script|\Z)"""
)
_HOLDS_DATA = r"""\btype\s*=\s*["']?(?:[\w/+]*json|importmap|text/(?:x-)?template)"""
_SCRIPT_FILE = re.compile(r"""\ssrc\s*=\s*["']([.@~][^"']*)["']""")  # any other is served, and not bundled
_STYLE = r"<style\b.*?(?:</style|\Z)"
_VUE_EXPRESSION = r"""\{\{((?:(?!\{\{).)*?)\}\}|\s(?:v-|[:@])[\w:.\[\]-]++=(?:"([^"]*+)"|'([^']*+)')"""
_BLOCK_TAG = re.compile(r"(?:[#@:/]\w++(?:\s+if\b)?|\.\.\.)?")  # Svelte's `#if` and the like, or a spread
_HOLDS_JSX = r"""<script\b[^<>]*\blang\s*=\s*["']?[jt]sx"""
_FENCE_OR_MODULE_BLOCK = (
    r"(?ms)^[ \t]*(`{3,}+|~{3,}+).*?(?:^[ \t]*\1|\Z)|^((?:import|export)[\s{*\"'].*?)(?:\n\n|\Z)"
)

_JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'
# A quotation mark inside a JSON string has a backslash before it, so this finds only real keys.
_SOURCE_KEY = rf'(?<!\\)"(?:source|input)"\s*:\s*({_JSON_STRING}|\[(?:\s*+{_JSON_STRING}\s*+,?)*+\s*\])'
# The magics of IPython that run the Python after them.
_RUNS_PYTHON = r"(?:time|timeit|prun|capture|debug|px|python3?|writefile|file)\b"
_LINE_MAGIC = (
    rf"(\s*)(?:%{_RUNS_PYTHON}(?:\s+-[nr]\s*\d+|\s+-\w+)*\s*|((?:[\w., ]+=\s*)?)(?:%%?[A-Za-z]|![^=]|\?).*)"
)


class EmbeddedCode(NamedTuple):
    """The code in a file, and how to get from a place in the code to the place in the file."""

    source: Source
    dialect: str  # the grammar that parses it
    origins: Sequence[tuple[int, int]] = ()  # where each line starts in the file; empty if none has moved

    def place(self, line: int, column: int, width: int) -> ImportPlace:
        """Return the line, column and width in the file of a place in the code."""
        if not self.origins:
            return line, column, width
        file_line, start = self.origins[line - 1]
        return file_line, start + column - 1, width


def embedded_code(source: Source, host: Host) -> EmbeddedCode:
    """Return the code in a file, which is extracted once. A damaged notebook raises ValueError."""
    if host not in source.parsed:
        extractors = {
            "component": _component_scripts,
            "template": _template_expressions,
            "mdx": _mdx_modules,
            "notebook": _notebook_cells,
        }
        source.parsed[host] = extractors[host](source.text)
    code: EmbeddedCode = source.parsed[host]
    return code


def _component_scripts(text: str) -> EmbeddedCode:
    """Return the scripts of a Vue, Svelte or Astro component."""
    spans = []
    for found in re.finditer(_SCRIPT_OR_COMMENT, text, re.DOTALL):
        if found.lastindex and not re.search(_HOLDS_DATA, found[2] or ""):
            spans.append(found.span(found.lastindex))
    return EmbeddedCode(_only(text, spans), "tsx" if re.search(_HOLDS_JSX, text) else "typescript")


def script_files(text: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield the span and the path of each file that a component loads with `<script src>`."""
    for found in re.finditer(_SCRIPT_OR_COMMENT, text.replace("/>", " >"), re.DOTALL):
        if found[2] and (file := _SCRIPT_FILE.search(text, *found.span(2))):
            yield file.span(1), file[1]


def _template_expressions(text: str) -> EmbeddedCode:
    """Return the expressions in a component's markup, each as a statement of its own."""
    others = re.finditer(f"{_SCRIPT_OR_COMMENT}|{_STYLE}", text, re.DOTALL)
    # A match that starts with `=` is an attribute's value, which belongs to the markup.
    markup = without(text, (found.span() for found in others if not found[0].startswith("=")))
    if re.search(r"(?m)^<template\b", markup):
        spans = [
            found.span(found.lastindex or 0) for found in re.finditer(_VUE_EXPRESSION, markup, re.DOTALL)
        ]
    else:
        spans = list(_braced_expressions(markup))
    # The character that closes each expression makes room for a semicolon.
    characters = list(markup)
    for _, end in spans:
        characters[end] = ";"
    return EmbeddedCode(_only("".join(characters), [(start, end + 1) for start, end in spans]), "tsx")


def _braced_expressions(markup: str) -> Iterator[tuple[int, int]]:
    """Yield the span inside each outermost pair of braces, less any tag that starts it."""
    depth = start = 0
    for brace in re.finditer("[{}]", markup):
        if brace[0] == "{":
            if not depth and (tag := _BLOCK_TAG.match(markup, brace.end())):
                start = tag.end()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, brace.start()


def _mdx_modules(text: str) -> EmbeddedCode:
    """Return the paragraphs of MDX that start with `import` or `export`, outside fenced code."""
    spans = [found.span(2) for found in re.finditer(_FENCE_OR_MODULE_BLOCK, text) if found[2]]
    return EmbeddedCode(_only(text, spans), "tsx")


def _only(text: str, spans: Sequence[tuple[int, int]]) -> Source:
    """Return the text with all but these spans blanked, so that their positions stay."""
    ends = [0, *(end for _, end in spans)]
    gaps = zip(ends, (start for start, _ in spans), strict=False)
    return Source(without(text[: ends[-1]], gaps).encode())


def _notebook_cells(text: str) -> EmbeddedCode:
    """Return the Python in a Jupyter notebook. A notebook in another language has none."""
    try:
        cells = _python_cells(json.loads(text))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not a Jupyter notebook") from None
    written = re.finditer(_SOURCE_KEY, text)
    places = PlaceFinder(text)
    lines, origins = [], []
    for cell in cells:
        offset = 0
        for found in written:  # this goes on from the cell before
            if "".join(json.loads(found[1])) == cell:
                offset = found.start(1)
                starts = list(_line_starts(found[1]))
                break
        else:
            starts = [0] * (cell.count("\n") + 1)
        for line, start in zip(cell.split("\n"), starts, strict=False):
            lines.append(_without_magic(line.replace("\r", "")))
            origins.append(places.find(offset + start, offset + start)[:2])
    return EmbeddedCode(Source("\n".join(lines).encode(errors="replace")), "python", origins)


def _python_cells(notebook: Any) -> list[str]:
    metadata = notebook.get("metadata", {})
    language = metadata.get("kernelspec", {}).get("language") or metadata.get("language_info", {}).get("name")
    if language and "python" not in language.lower():
        return []
    sheets = notebook.get("worksheets", [notebook])  # format 3 has worksheets, and `input` for `source`
    cells = [cell for sheet in sheets for cell in sheet["cells"] if cell["cell_type"] == "code"]
    texts = ["".join(cell.get("source") or cell.get("input", "")) for cell in cells]
    return [text for text in texts if text and not re.match(rf"\s*%%(?!{_RUNS_PYTHON})", text)]


def _line_starts(written: str) -> Iterator[int]:
    """Yield the offset of each line of a cell in its JSON, which is a string or a list of strings."""
    yield written.index('"') + 1
    for escape in re.finditer(r'(\\n|\\u000[aA])(?:"\s*,\s*")?|\\.', written):
        if escape[1]:
            yield escape.end()


def _without_magic(line: str) -> str:
    """Return a line as Python, with IPython's magics and shell commands taken out."""
    magic = re.match(_LINE_MAGIC, line)
    if not magic:
        return line
    indent, assignment = magic.groups()
    return indent + (assignment or "") + (line[magic.end() :] or "...")
