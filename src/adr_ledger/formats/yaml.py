"""YAML as lists, dicts and text that remember their lines. A scalar stays as it was typed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000
NULLS = ("", "~", "null", "Null", "NULL")

_HINTS = {
    "unknown escape character": "put a pattern in single quotes, where a backslash is itself",
    "character '\\t'": "indent with spaces, not tabs",
    "character '@'": "put a value that starts with `@` in quotes",
    "character '`'": "put a value that starts with a backtick in quotes",
    "mapping values are not allowed": "put a value that holds `: ` in quotes",
    "while scanning an alias": "put a glob that starts with `*` in quotes",
    "flow mapping": "inside {...} put a value that holds brackets, braces or commas in quotes",
}


class YamlError(ValueError):
    """A text is not YAML that we can read."""

    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line


class Scalar(str):
    """A scalar's text as it was typed, with its line."""

    line = 1
    plain = True  # no quotes and no `!!str`, so it may be meant as a number, a boolean or null
    tag: str | None = None
    is_yaml_1_1 = False  # its document says `%YAML 1.1`

    @property
    def is_null(self) -> bool:
        return self.plain and self in NULLS


class _YamlMapping(dict[Any, Any]):
    """A mapping with its line."""

    line = 1


class _YamlSequence(list[Any]):
    """A sequence with its line."""

    line = 1


Value = Scalar | _YamlMapping | _YamlSequence


def read_documents(text: str) -> tuple[list[Value], list[Scalar]]:
    """Return the documents that are not empty, and each key that repeats an earlier one in its mapping."""
    try:
        # Each parser refuses valid YAML that the other reads: the C one `[http://x.y/z]`, and the Python one
        # a tab after a colon. The C one goes first because it is nine times faster.
        with suppress(YAMLError, UnicodeError):
            return _Builder(YAML(typ="base").parse(text)).documents()
        return _Builder(YAML(typ="base", pure=True).parse(text)).documents()
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        message = ", ".join(part for part in (error.context, error.problem) if part)
        raise YamlError(mark.line + 1 if mark else None, _with_hint(message, text)) from None
    except (YAMLError, AssertionError) as error:  # ruamel asserts on a %YAML version it does not know
        raise YamlError(None, str(error).partition("\n")[0]) from None


def entries_in(documents: Iterable[Any]) -> list[Any]:
    """Return the entries of documents that are each one entry or a list of them."""
    entries = []
    for document in documents:
        entries += document if isinstance(document, list) else [document]
    return entries


def typed(scalar: Scalar) -> str | bool | int | float | None:
    """Return what a scalar means in YAML 1.2, where `on` and `no` are text, or in a document marked 1.1."""
    if not scalar.plain:
        return str(scalar)
    if scalar.is_null:
        return None
    if scalar.is_yaml_1_1 and (meant := _only_in_yaml_1_1(scalar)) is not None:
        return meant
    if scalar in ("true", "True", "TRUE", "false", "False", "FALSE"):
        return scalar[0] in "tT"
    if re.fullmatch(r"[-+]?[0-9]{1,300}", scalar):
        return int(scalar)
    if re.fullmatch(r"0x[0-9a-fA-F]{1,200}|0o[0-7]{1,300}", scalar):
        return int(scalar, 0)
    if re.fullmatch(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?", scalar):
        return float(scalar)
    return str(scalar)


def _only_in_yaml_1_1(text: str) -> bool | int | float | None:
    """Return the boolean or number that YAML 1.1 sees where 1.2 sees something else, if it sees one."""
    if re.fullmatch(r"[yY]|[yY]es|YES|[oO]n|ON", text):
        return True
    if re.fullmatch(r"[nN]|[nN]o|NO|[oO]ff|OFF", text):
        return False
    if not re.fullmatch(r"[-+]?[0-9][0-9a-fA-Fx_.:]{0,200}", text):
        return None
    digits = text.replace("_", "")
    if re.fullmatch(r"[-+]?0[0-7]+", digits):
        return int(digits, 8)
    if re.fullmatch(r"[-+]?(0b[01]+|0x[0-9a-fA-F]+|[1-9][0-9]*)", digits):
        return int(digits, 0)
    if re.fullmatch(r"[-+]?[1-9][0-9]*(:[0-5]?[0-9])+", digits):  # base 60
        number = 0
        for part in digits.lstrip("-+").split(":"):
            number = number * 60 + int(part)
        return -number if digits.startswith("-") else number
    return float(digits) if re.fullmatch(r"[-+]?[0-9]+\.[0-9]*", digits) else None


def _with_hint(message: str, text: str) -> str:
    """Add to the parser's complaint the likely way to mend it, if one is known."""
    if re.search(r"(?m)^\s*\xa0|:\xa0", text):
        return f"{message}; the file has a non-breaking space where YAML needs a plain one"
    for symptom, hint in _HINTS.items():
        if symptom in message:
            return f"{message}; {hint}"
    return message


class _Builder:
    """Builds values from a parser's events, within limits on their depth and on what aliases expand to."""

    def __init__(self, stream: Iterator[Any]) -> None:
        self.stream = stream
        self.anchors: dict[str, tuple[Value, int, int]] = {}  # each with its size and its height
        self.doubled: list[Scalar] = []
        self.is_yaml_1_1 = False
        self.size = 0  # values so far, with aliases expanded
        self.aliased = 0  # those of them that came from aliases
        self.deepest = 0  # the greatest depth reached inside the value being built

    def documents(self) -> tuple[list[Value], list[Scalar]]:
        values = []
        for event in self.stream:
            if isinstance(event, events.DocumentStartEvent):
                self.is_yaml_1_1 = event.version == (1, 1)
            elif isinstance(event, events.NodeEvent):
                values.append(self.value(event, 0))
        documents = [value for value in values if not (isinstance(value, Scalar) and value.is_null)]
        return documents, self.doubled

    def value(self, event: Any, depth: int) -> Value:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            return self.alias(event.anchor, line, depth)
        size_before, deepest_before = self.size, self.deepest
        self.deepest = 0
        self.grow(1, depth, line)
        value: Value
        if isinstance(event, events.ScalarEvent):
            value = Scalar(event.value)
            value.tag = event.tag
            if self.is_yaml_1_1:
                value.is_yaml_1_1 = True
            value.plain = not event.style and event.tag not in ("!", "tag:yaml.org,2002:str")
        elif isinstance(event, events.SequenceStartEvent):
            value = _YamlSequence(self.children(depth + 1))
        else:
            value = self.mapping(depth + 1)
        value.line = line
        if event.anchor:
            self.anchors[event.anchor] = (value, self.size - size_before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return value

    def alias(self, name: str, line: int, depth: int) -> Value:
        if name not in self.anchors:
            raise YamlError(line, f"`*{name}` names no anchor; put a glob that starts with `*` in quotes")
        value, size, height = self.anchors[name]
        self.aliased += size
        if self.aliased > MAX_ALIASED_VALUES:
            raise YamlError(line, f"aliases expand to more than {MAX_ALIASED_VALUES:,} values")
        self.grow(size, depth + height, line)
        return value

    def grow(self, size: int, depth: int, line: int) -> None:
        """Count `size` more values that reach down to `depth`."""
        if depth > MAX_DEPTH:
            raise YamlError(line, f"nested more than {MAX_DEPTH} levels deep")
        self.size += size
        self.deepest = max(self.deepest, depth)

    def children(self, depth: int) -> list[Value]:
        children = []
        for event in self.stream:
            if isinstance(event, events.CollectionEndEvent):
                break
            children.append(self.value(event, depth))
        return children

    def mapping(self, depth: int) -> _YamlMapping:
        children = self.children(depth)
        own = _YamlMapping()
        merged: list[Value] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                raise YamlError(key.line, "a key must be text; put a value that starts with `{` in quotes")
            if key == "<<" and key.plain:
                merged += entries_in([value])
                continue
            if key in own:
                self.doubled.append(key)
            own[key] = value
        for source in merged:
            if not isinstance(source, _YamlMapping):
                raise YamlError(source.line, "`<<` merges a mapping or a list of them")
            own.update({key: value for key, value in source.items() if key not in own})
        return own
