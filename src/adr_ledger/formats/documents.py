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
    spelling = ""  # `0777`


class _SpelledFloat(float):
    spelling = ""  # `3.10`


def format_of(path: str) -> str | None:
    name = posixpath.basename(path).lower()
    return _BY_ENDING.get(name) or _BY_ENDING.get(posixpath.splitext(name)[1])


def parse_document(text: str, format_name: str) -> Any:
    """The only document, or a YAML file's first. Raises ValueError."""
    return next(iter(parse_documents(text, format_name)), None)


def parse_documents(text: str, format_name: str) -> list[Any]:
    """Raises ValueError, with the parser's complaint in one line."""
    try:
        documents = _PARSERS[format_name](text)
        deepest = MAX_DEPTH * (2 if format_name == "xml" else 1)  # an element is a list and a dict
        return [_plain(document, deepest) for document in documents]
    except RecursionError:
        raise ValueError(f"nested more than {MAX_DEPTH} levels deep") from None


def _json(text: str) -> list[Any]:
    import pyjson5

    try:
        return [pyjson5.decode(text, maxdepth=MAX_DEPTH)]
    except pyjson5.Json5Exception as error:
        raise ValueError(f"not JSON: {error.message}") from None


def _yaml(text: str) -> list[Any]:
    from adr_ledger.formats.yaml_values import YamlError, read_documents

    try:
        documents, doubled = read_documents(text)
    except YamlError as error:
        raise ValueError(f"not YAML: {f'line {error.line}: ' if error.line else ''}{error}") from None
    if doubled:
        raise ValueError(f"line {doubled[0].line}: the key `{doubled[0]}` is doubled")
    return [_typed(document) for document in documents]


def _typed(value: Any) -> Any:
    from adr_ledger.formats.yaml_values import typed

    if isinstance(value, dict):
        return {str(key): _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    meant = typed(value)
    return _spelled(meant, value) if type(meant) in (int, float) else meant


def _spelled(number: Any, text: str) -> Any:
    if str(number) == text:
        return number
    spelled = _SpelledInt(number) if isinstance(number, int) else _SpelledFloat(number)
    spelled.spelling = str(text)
    return spelled


def _toml(text: str) -> list[Any]:
    import tomllib

    try:
        return [tomllib.loads(text, parse_float=lambda typed: _spelled(float(typed), typed))]
    except ValueError as error:
        raise ValueError(f"not TOML: {error}") from None


def _xml(text: str) -> list[Any]:
    from xml.parsers.expat import ExpatError

    import xmltodict

    def without_namespace(path: Any, key: str, value: Any) -> Any:
        if key.partition(":")[0] == "@xmlns":
            return None
        return "@" * (key[0] == "@") + key.lstrip("@").rpartition(":")[2], "" if value is None else value

    def is_child(path: Any, key: str, value: Any) -> bool:
        return bool(path) and key != "#text"

    try:
        _refuse_deep_xml(text.lstrip())
        return [xmltodict.parse(text.lstrip(), force_list=is_child, postprocessor=without_namespace)]
    except (ExpatError, ValueError) as error:
        raise ValueError(f"not XML: {error}") from None


def _refuse_deep_xml(text: str) -> None:
    """xmltodict takes time in the square of the depth."""
    from xml.parsers.expat import ParserCreate

    open_elements: list[str] = []

    def start(name: str, attributes: Any) -> None:
        open_elements.append(name)
        if len(open_elements) > MAX_DEPTH:
            raise RecursionError

    parser = ParserCreate("utf-8")
    parser.StartElementHandler, parser.EndElementHandler = start, lambda name: open_elements.pop()
    parser.DefaultHandler = lambda data: None  # with one set, no entity is expanded
    parser.Parse(text.encode(), True)


def _plain(value: Any, levels_left: int) -> Any:
    """Only what JSON has, so TOML's dates become text."""
    if levels_left < 0:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _plain(item, levels_left - 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, levels_left - 1) for item in value]
    return value.isoformat() if hasattr(value, "isoformat") else value


_PARSERS = {"json": _json, "yaml": _yaml, "toml": _toml, "xml": _xml}
