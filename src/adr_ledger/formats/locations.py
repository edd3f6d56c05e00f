"""The line on which each value of a parsed document starts. The parsers we use do not say."""

import json
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

Place = tuple[str | int, ...]  # the document's index, then keys and indexes
Lines = dict[Place, int]

_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*\'"""
_JSON_TOKEN = rf"//[^\n]*|/\*.*?\*/|{_STRING}|[\[\]{{}},:]|[^\s\[\]{{}},:/]+"
_TOML_KEY = r"""(?:[\w-]+|"(?:\\.|[^"\\\n])*"|'[^'\n]*')"""
_TOML_PATH = rf"{_TOML_KEY}(?:[ \t]*\.[ \t]*{_TOML_KEY})*"
_TOML_TOKEN = (
    rf"^[ \t]*(?P<open>\[\[?)[ \t]*(?P<table>{_TOML_PATH})[ \t]*\]|^[ \t]*(?P<key>{_TOML_PATH})[ \t]*="
    r'''|"""(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*|[\[\]{}]'''
)


def line_finder(text: str, format_name: str) -> Callable[[Place], int | None]:
    """For text that parses. A value with no line of its own gets that of the nearest one above it."""
    lines = _LOCATORS[format_name](text)
    return lambda place: next(
        (lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in lines), None
    )


def _yaml(text: str) -> Lines:
    from adr_ledger.formats.yaml_values import read_documents

    lines: Lines = {}
    pending: list[tuple[Place, Any]] = [((), read_documents(text)[0])]
    while pending:
        place, value = pending.pop()
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for step, child in children:
            lines[*place, step] = getattr(step, "line", child.line)
            if not isinstance(child, str):
                pending.append(((*place, step), child))
    return lines


def _json(text: str) -> Lines:
    lines: Lines = {}
    place: list[Any] = [0]  # None stands for a key that is still to come
    line, counted_to = 1, 0
    for found in re.finditer(_JSON_TOKEN, text, re.DOTALL):
        token = found[0]
        line, counted_to = line + text.count("\n", counted_to, found.start()), found.start()
        if token in "]}":
            place.pop()
        elif token == ",":
            place[-1] = place[-1] + 1 if isinstance(place[-1], int) else None
        elif token != ":" and token[0] != "/":
            if place[-1] is None:
                place[-1] = _unquoted(token)
            lines.setdefault(tuple(place), line)
            place += [0] if token == "[" else [None] if token == "{" else []
    return lines


def _toml(text: str) -> Lines:
    lines: Lines = {}
    entries: Counter[Place] = Counter()  # of each array of tables, so far
    table: Place = (0,)
    line, counted_to, depth, position = 1, 0, 0, 0
    tokens = re.compile(_TOML_TOKEN, re.MULTILINE | re.DOTALL)
    while found := tokens.search(text, position):
        position = found.end()
        line, counted_to = line + text.count("\n", counted_to, found.start()), found.start()
        names = [_unquoted(name) for name in re.findall(_TOML_KEY, found["table"] or found["key"] or "")]
        if found["table"] and depth:  # an array inside an array, not a table's header
            depth += len(found["open"]) - 1
        elif found["table"]:
            table, position = (0,), position + len(found["open"]) - 1
            for index, name in enumerate(names, 1):
                table = (*table, name)
                lines.setdefault(table, line)
                entries[table] += found["open"] == "[[" and index == len(names)
                table = (*table, entries[table] - 1) if entries[table] else table
            lines[table] = line
        elif found["key"] and not depth:
            for length in range(1, len(names) + 1):
                lines.setdefault((*table, *names[:length]), line)
        else:
            depth += (found[0] in ("[", "{")) - (found[0] in ("]", "}"))
    return lines


def _xml(text: str) -> Lines:
    from xml.parsers.expat import ParserCreate

    lines: Lines = {}
    open_elements: list[tuple[Place, Counter[str]]] = [((0,), Counter())]
    parser, stripped = ParserCreate("utf-8"), text.lstrip()
    blank_lines = text.count("\n", 0, len(text) - len(stripped))

    def start(name: str, attributes: Any) -> None:
        (above, seen), name = open_elements[-1], name.rpartition(":")[2]
        place = (*above, name, seen[name]) if len(open_elements) > 1 else (*above, name)
        seen[name] += 1
        lines[place] = parser.CurrentLineNumber + blank_lines
        lines.setdefault((*above, name), lines[place])
        open_elements.append((place, Counter()))

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda name: open_elements.pop()
    parser.Parse(stripped.encode(), True)
    return lines


def _unquoted(token: str) -> str:
    with suppress(ValueError):
        if token[0] == '"':
            return str(json.loads(token))
    return token[1:-1] if token[0] in "\"'" else token


_LOCATORS = {"json": _json, "yaml": _yaml, "toml": _toml, "xml": _xml}
