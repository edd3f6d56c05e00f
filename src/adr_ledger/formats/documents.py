"""JSON, YAML, TOML and XML as plain lists, dicts and scalars."""

import posixpath
from typing import Any

MAX_DEPTH = 100

_FORMATS = {
    "json": ".json .jsonc .json5 .webmanifest .ipynb .babelrc .swcrc .jshintrc composer.lock pipfile.lock",
    "yaml": ".yaml .yml .cff .clang-format .clang-tidy",
    "toml": ".toml pipfile cargo.lock poetry.lock uv.lock",
    "xml": ".xml .csproj .fsproj .vbproj .vcxproj .props .targets .nuspec .slnx .config .resx .xaml .pom",
}
_BY_ENDING = {ending: name for name, endings in _FORMATS.items() for ending in endings.split()}


class _SpelledInt(int):
    """An integer that remembers how it was typed, such as `0777`."""

    spelling = ""


class _SpelledFloat(float):
    """A float that remembers how it was typed, such as `3.10`."""

    spelling = ""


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
        return [_plain(document, levels) for document in _PARSERS[format_name](text)]
    except RecursionError:
        raise ValueError(f"nested more than {MAX_DEPTH} levels deep") from None


def _parse_json(text: str) -> list[Any]:
    import pyjson5

    try:
        return [pyjson5.decode(text, maxdepth=MAX_DEPTH)]
    except pyjson5.Json5Exception as error:
        raise ValueError(f"not JSON: {error.message}") from None


def _parse_yaml(text: str) -> list[Any]:
    from adr_ledger.formats.yaml_values import YamlError, read_documents

    try:
        documents, doubled = read_documents(text)
    except YamlError as error:
        where = f"line {error.line}: " if error.line else ""
        raise ValueError(f"not YAML: {where}{error}") from None
    if doubled:
        raise ValueError(f"line {doubled[0].line}: the key `{doubled[0]}` is doubled")
    return [_with_types(document) for document in documents]


def _with_types(value: Any) -> Any:
    """Replace each scalar of a YAML document with the value that it means."""
    from adr_ledger.formats.yaml_values import typed

    if isinstance(value, dict):
        return {str(key): _with_types(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_types(item) for item in value]
    meant = typed(value)
    if type(meant) in (int, float):
        return _with_spelling(meant, value)
    return meant


def _with_spelling(number: Any, text: str) -> Any:
    """Return a number that remembers its text, if Python would print it otherwise."""
    if str(number) == text:
        return number
    spelled = _SpelledInt(number) if isinstance(number, int) else _SpelledFloat(number)
    spelled.spelling = str(text)
    return spelled


def _parse_toml(text: str) -> list[Any]:
    import tomllib

    try:
        return [tomllib.loads(text, parse_float=lambda digits: _with_spelling(float(digits), digits))]
    except ValueError as error:
        raise ValueError(f"not TOML: {error}") from None


def _parse_xml(text: str) -> list[Any]:
    from xml.parsers.expat import ExpatError

    import xmltodict

    def without_namespace(path: Any, key: str, value: Any) -> Any:
        if key.partition(":")[0] == "@xmlns":
            return None
        name = key.removeprefix("@").rpartition(":")[2]
        if key.startswith("@"):
            name = "@" + name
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


def _plain(value: Any, levels_left: int) -> Any:
    """Return a value with only JSON's types, so TOML's dates become text. Raises RecursionError if deep."""
    if levels_left < 0:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _plain(item, levels_left - 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, levels_left - 1) for item in value]
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value


_PARSERS = {"json": _parse_json, "yaml": _parse_yaml, "toml": _parse_toml, "xml": _parse_xml}
