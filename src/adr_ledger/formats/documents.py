"""JSON, YAML, TOML, XML and HCL as plain lists, dicts and scalars, with the line of each value."""

import json
import math
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from adr_ledger.formats.hcl import hcl_lines, parse_hcl
from adr_ledger.formats.numbers import with_spelling
from adr_ledger.formats.text import printable

MAX_DEPTH = 100
# How a witness holds the values that JSON would not keep as they were typed. See `expected_value`.
NUMBER = "$number"
NULL = {"$null": True}

_FORMATS = {
    "json": ".json .jsonc .json5 .webmanifest .ipynb .babelrc .swcrc .jshintrc composer.lock pipfile.lock",
    "yaml": ".yaml .yml .cff .clang-format .clang-tidy",
    "toml": ".toml pipfile cargo.lock poetry.lock uv.lock",
    "xml": ".xml .csproj .fsproj .vbproj .vcxproj .props .targets .nuspec .slnx .config .resx .xaml .pom",
    "hcl": ".tf .tfvars .tofu .hcl",
}
_BY_ENDING = {ending: name for name, endings in _FORMATS.items() for ending in endings.split()}

_UNCLOSED_JSON = {
    "object": "an object is not closed",
    "array": "an array is not closed",
    "string": "a string is not closed",
    "comment": "a comment is not closed",
    "NumericLiteral": "a number is malformed",
}
DocumentPath = tuple[str | int, ...]  # the document's index, then keys and indexes
_Lines = dict[DocumentPath, int]

_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*\'"""
_JSON_TOKEN = rf"//[^\n]*|/\*.*?\*/|{_STRING}|[\[\]{{}},:]|[^\s\[\]{{}},:/]+"
_TOML_KEY = r"""(?:[\w-]+|"(?:\\.|[^"\\\n])*"|'[^'\n]*')"""
_TOML_PATH = rf"{_TOML_KEY}(?:[ \t]*\.[ \t]*{_TOML_KEY})*"
_TOML_TOKEN = (
    rf"^[ \t]*(?P<open>\[\[?)[ \t]*(?P<table>{_TOML_PATH})[ \t]*(?P<close>\]\]?)"
    rf"|^[ \t]*(?P<key>{_TOML_PATH})[ \t]*="
    r'''|"""(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*|[\[\]{}]'''
)


def format_of(path: str) -> str | None:
    """Return the data format that a file's name stands for, if any."""
    name = posixpath.basename(path).lower()
    return _BY_ENDING.get(name) or _BY_ENDING.get(posixpath.splitext(name)[1])


def parse_document(text: str, format_name: str) -> Any:
    """Return the only document of a text, or the first if it is YAML. Raises ValueError."""
    return next(iter(parse_documents(text, format_name)), None)


def parse_documents(text: str, format_name: str) -> list[Any]:
    """Return the documents of a text. Raises ValueError, with the parser's complaint in one line."""
    levels = 2 * MAX_DEPTH if format_name == "xml" else MAX_DEPTH  # an element is a list and a dict
    try:
        return [_map_scalars(document, _date_as_text, levels) for document in _PARSERS[format_name](text)]
    except RecursionError:
        raise ValueError(f"nested more than {MAX_DEPTH} levels deep") from None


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


def expected_value(value: Any) -> Any:
    """Return a ledger's YAML value in the form that a witness holds. Raises ValueError for an empty one.

    Text, booleans and whole numbers stand for themselves. Any other number is `{"$number": "3.10"}`, as it
    was typed, and null is `{"$null": true}`, which keeps `equals: null` apart from no `equals` at all.
    """
    return _map_scalars(value, _expected_scalar)


def _expected_scalar(value: Any) -> Any:
    from adr_ledger.formats.yaml import Scalar, typed

    if not isinstance(value, Scalar):
        return value
    if value.plain and not value:
        raise ValueError("is empty; write `null` or `''` if one of those is meant")
    meant = typed(value)
    if meant is None:
        return NULL
    is_plain_integer = isinstance(meant, int) and str(meant) == value and abs(meant) < 2**53
    if is_plain_integer or isinstance(meant, str | bool):
        return meant
    return {NUMBER: str(value)}


def decode_json(text: str) -> Any:
    """Return the value of a JSON text, which may have comments and the rest of JSON5. Raises ValueError."""
    import pyjson5

    try:
        return pyjson5.decode(text, maxdepth=MAX_DEPTH)
    except pyjson5.Json5NestingTooDeep:
        raise ValueError(f"not JSON: nested more than {MAX_DEPTH} levels deep") from None
    except pyjson5.Json5Exception as error:
        raise ValueError(f"not JSON: {_json_mistake(error.message or '', text)}") from None


def _json_mistake(message: str, text: str) -> str:
    """Reword a message of pyjson5's, which is the only place where it gives the mistake's position."""
    near = re.search(r" near (\d+)", message)
    if not near or message.startswith("No JSON data"):
        return "it holds no value"
    offset = max(0, int(near[1]) - 1)
    if unclosed := re.match(r"Unclosed b'(\w+)'", message):
        mistake = _UNCLOSED_JSON.get(unclosed[1], "a value is cut short")
    elif message.startswith("Extra data"):
        mistake = "there is more text after the value"
        offset = len(text) - len(text[offset + 1 :].lstrip())
    else:
        found = re.search(r"found U\+(\w+)", message)
        character = chr(int(found[1], 16)) if found else text[offset : offset + 1]
        mistake = f"`{printable(character)}` is not expected here"
    line = text.count("\n", 0, offset) + 1
    return f"line {line}: {mistake}"


def _parse_yaml(text: str) -> list[Any]:
    from adr_ledger.formats.yaml import YamlError, read_documents, typed

    try:
        documents, doubled = read_documents(text)
    except YamlError as error:
        where = f"line {error.line}: " if error.line else ""
        if re.search(r"(?<!\$)\{\{", text):
            raise ValueError(f"{where}a template is not YAML until it is rendered") from None
        raise ValueError(f"not YAML: {where}{error}") from None
    if doubled:
        raise ValueError(f"line {doubled[0].line}: the key `{doubled[0]}` is doubled")
    return [_map_scalars(document, lambda text: with_spelling(typed(text), text)) for document in documents]


def _parse_toml(text: str) -> list[Any]:
    import tomli  # it reads TOML 1.1, which `tomllib` does only from Python 3.15

    try:
        return [tomli.loads(text, parse_float=lambda digits: with_spelling(float(digits), digits))]
    except ValueError as error:
        raise ValueError(f"not TOML: {error}") from None


def xml_name(written: str) -> str:
    """Return the name of an element or an `@attribute` without its namespace's prefix."""
    local = written.removeprefix("@").rpartition(":")[2]
    return "@" + local if written.startswith("@") else local


def _is_attribute(written: str, name: str) -> bool:
    """Return whether what a tag has is the attribute `@name`, and no declaration of a namespace."""
    return xml_name("@" + written) == name and not written.startswith("xmlns:")


def _parse_xml(text: str) -> list[Any]:
    from xml.parsers.expat import ExpatError

    import xmltodict

    def without_namespace(path: Any, key: str, value: Any) -> Any:
        if key.partition(":")[0] == "@xmlns":
            return None
        name = xml_name(key)
        if key.startswith("@"):
            # `android:text` and `tools:text` get one name, and neither may hide the other.
            _, attributes = path[-1]
            namesakes = [each for other, each in attributes.items() if _is_attribute(other, name)]
            return name, namesakes if len(namesakes) > 1 else value
        return name, "" if value is None else value

    def is_child(path: Any, key: str, value: Any) -> bool:
        return bool(path) and key != "#text"

    try:
        _refuse_deep_xml(text.lstrip())
        return [xmltodict.parse(text.lstrip(), force_list=is_child, postprocessor=without_namespace)]
    except (ExpatError, ValueError) as error:
        raise ValueError(f"not XML: {error}") from None


def _refuse_deep_xml(text: str) -> None:
    """Raise RecursionError for XML that is too deep, since xmltodict's time grows with the depth squared."""
    from xml.parsers.expat import ParserCreate

    open_elements: list[str] = []

    def start(name: str, attributes: Any) -> None:
        open_elements.append(name)
        if len(open_elements) > MAX_DEPTH:
            raise RecursionError

    parser = ParserCreate("utf-8")
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda name: open_elements.pop()
    parser.DefaultHandler = lambda data: None  # with one set, no entity is expanded
    parser.Parse(text.encode(), True)


def _map_scalars(value: Any, convert: Callable[[Any], Any], levels_left: float = math.inf) -> Any:
    """Return plain lists and dicts with each scalar converted. Raises RecursionError if they are too deep."""
    if levels_left < 0:
        raise RecursionError
    if isinstance(value, dict):
        return {str(key): _map_scalars(item, convert, levels_left - 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_scalars(item, convert, levels_left - 1) for item in value]
    return convert(value)


def _date_as_text(value: Any) -> Any:
    """Return a scalar as one of JSON's types, which TOML's dates and times are not."""
    return value.isoformat() if hasattr(value, "isoformat") else value


_PARSERS: dict[str, Callable[[str], list[Any]]] = {
    "json": lambda text: [decode_json(text)],
    "yaml": _parse_yaml,
    "toml": _parse_toml,
    "xml": _parse_xml,
    "hcl": parse_hcl,
}


def _yaml_lines(text: str) -> _Lines:
    from adr_ledger.formats.yaml import read_documents

    lines: _Lines = {}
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


def _json_lines(text: str) -> _Lines:
    # ast-grep could give the positions, but in time that grows with the square of a line's length: it takes
    # a second for 270 KB of minified JSON, where these tokens take 0.15 s for a megabyte.
    lines: _Lines = {}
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


def _toml_lines(text: str) -> _Lines:
    lines: _Lines = {}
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


def _xml_lines(text: str) -> _Lines:
    from xml.parsers.expat import ParserCreate

    lines: _Lines = {}
    open_elements: list[tuple[DocumentPath, Counter[str]]] = [((0,), Counter())]  # with their children
    parser = ParserCreate("utf-8")
    stripped = text.lstrip()
    blank_lines = text.count("\n", 0, len(text) - len(stripped))

    def start(qualified_name: str, attributes: Any) -> None:
        name = xml_name(qualified_name)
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


_LOCATORS = {
    "json": _json_lines,
    "yaml": _yaml_lines,
    "toml": _toml_lines,
    "xml": _xml_lines,
    "hcl": hcl_lines,
}
