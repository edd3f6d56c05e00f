"""The line on which each value of a parsed document starts. The parsers we use do not say."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

DocumentPath = tuple[str | int, ...]  # the document's index, then keys and indexes
Lines = dict[DocumentPath, int]

_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*\'"""
_JSON_TOKEN = rf"//[^\n]*|/\*.*?\*/|{_STRING}|[\[\]{{}},:]|[^\s\[\]{{}},:/]+"
_TOML_KEY = r"""(?:[\w-]+|"(?:\\.|[^"\\\n])*"|'[^'\n]*')"""
_TOML_PATH = rf"{_TOML_KEY}(?:[ \t]*\.[ \t]*{_TOML_KEY})*"
_TOML_TOKEN = (
    rf"^[ \t]*(?P<open>\[\[?)[ \t]*(?P<table>{_TOML_PATH})[ \t]*(?P<close>\]\]?)"
    rf"|^[ \t]*(?P<key>{_TOML_PATH})[ \t]*="
    r'''|"""(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*|[\[\]{}]'''
)


def line_finder(text: str, format_name: str) -> Callable[[DocumentPath], int | None]:
    """Return a function that gives the line of each value in a text that is known to parse.

    A value with no line of its own gets that of the nearest value that holds it.
    """
    lines = _LOCATORS[format_name](text)

    def line_of(place: DocumentPath) -> int | None:
        while place and place not in lines:
            place = place[:-1]
        return lines.get(place)

    return line_of


def _yaml_lines(text: str) -> Lines:
    from adr_ledger.formats.yaml_values import read_documents

    lines: Lines = {}
    documents, _doubled = read_documents(text)
    pending: list[tuple[DocumentPath, Any]] = [((), documents)]
    while pending:
        place, value = pending.pop()
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for step, child in children:
            lines[*place, step] = getattr(step, "line", child.line)  # a key has a line, and an index has none
            if not isinstance(child, str):
                pending.append(((*place, step), child))
    return lines


def _tokens_with_lines(pattern: str, text: str) -> Iterator[tuple[re.Match[str], int]]:
    line, counted_to = 1, 0
    for token in re.finditer(pattern, text, re.MULTILINE | re.DOTALL):
        line += text.count("\n", counted_to, token.start())
        counted_to = token.start()
        yield token, line


def _json_lines(text: str) -> Lines:
    # ast-grep could give the positions, but in time that grows with the square of a line's length: it takes
    # a second for 270 KB of minified JSON, where these tokens take 0.15 s for a megabyte.
    lines: Lines = {}
    place: list[Any] = [0]  # None stands for a key that is still to come
    for match, line in _tokens_with_lines(_JSON_TOKEN, text):
        token = match[0]
        if token in ("]", "}"):
            place.pop()
        elif token == ",":
            place[-1] = place[-1] + 1 if isinstance(place[-1], int) else None
        elif token != ":" and not token.startswith("/"):
            if place[-1] is None:
                place[-1] = _unquoted(token)
            lines.setdefault(tuple(place), line)
            if token == "[":
                place.append(0)
            elif token == "{":
                place.append(None)
    return lines


def _toml_lines(text: str) -> Lines:
    lines: Lines = {}
    entries: Counter[DocumentPath] = Counter()  # of each array of tables, so far
    table: DocumentPath = (0,)
    depth = 0  # of the arrays and inline tables that are open
    for token, line in _tokens_with_lines(_TOML_TOKEN, text):
        names = [_unquoted(name) for name in re.findall(_TOML_KEY, token["table"] or token["key"] or "")]
        if token["table"] and depth:  # an array inside an array, and not a table's header
            depth += len(token["open"]) - len(token["close"])
        elif token["table"]:
            table = (0,)
            for count, name in enumerate(names, 1):
                table = (*table, name)
                lines.setdefault(table, line)
                if token["open"] == "[[" and count == len(names):
                    entries[table] += 1
                if entries[table]:
                    table = (*table, entries[table] - 1)
            lines[table] = line
        elif token["key"] and not depth:
            for count in range(1, len(names) + 1):
                lines.setdefault((*table, *names[:count]), line)
        elif token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
    return lines


def _xml_lines(text: str) -> Lines:
    from xml.parsers.expat import ParserCreate

    lines: Lines = {}
    open_elements: list[tuple[DocumentPath, Counter[str]]] = [
        ((0,), Counter())
    ]  # each with its children so far
    parser = ParserCreate("utf-8")
    stripped = text.lstrip()
    blank_lines = text.count("\n", 0, len(text) - len(stripped))

    def start(qualified_name: str, attributes: Any) -> None:
        name = qualified_name.rpartition(":")[2]
        parent, siblings = open_elements[-1]
        place = (*parent, name)
        line = parser.CurrentLineNumber + blank_lines
        lines.setdefault(place, line)
        if len(open_elements) > 1:  # every element but the root is in a list
            place = (*place, siblings[name])
            lines[place] = line
        siblings[name] += 1
        open_elements.append((place, Counter()))

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda name: open_elements.pop()
    parser.Parse(stripped.encode(), True)
    return lines


def _unquoted(key: str) -> str:
    if key.startswith('"'):
        with suppress(ValueError):  # JSON5 and TOML have escapes that JSON lacks
            return str(json.loads(key))
    if key.startswith(('"', "'")):
        return key[1:-1]
    return key


_LOCATORS = {"json": _json_lines, "yaml": _yaml_lines, "toml": _toml_lines, "xml": _xml_lines}
