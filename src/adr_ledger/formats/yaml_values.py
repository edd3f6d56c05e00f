"""YAML as lists, dicts and text that remember their lines. A scalar stays as it was typed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000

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
    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line


class Scalar(str):
    line = 1
    plain = True  # no quotes and no `!!str`, so it may be meant as a number, a boolean or null
    tag: str | None = None

    @property
    def is_null(self) -> bool:
        return self.plain and self in ("", "~", "null", "Null", "NULL")


class Mapping(dict[Any, Any]):
    line = 1


class Sequence(list[Any]):
    line = 1


Value = Scalar | Mapping | Sequence


def read_documents(text: str) -> tuple[list[Value], list[Scalar]]:
    """The documents that are not empty, and every key that repeats an earlier one in its mapping."""
    try:
        # The C parser is five times faster, but refuses some valid YAML, such as `[http://x.y/z]`.
        with suppress(YAMLError, UnicodeError):
            return _Builder(YAML(typ="base").parse(text)).documents()
        return _Builder(YAML(typ="base", pure=True).parse(text)).documents()
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        said = ", ".join(filter(None, [error.context, error.problem]))
        hint = next((f"; {hint}" for sign, hint in _HINTS.items() if sign in said), "")
        if re.search(r"(?m)^\s*\xa0|:\xa0", text):
            hint = "; the file has a non-breaking space where YAML needs a plain one"
        raise YamlError(mark.line + 1 if mark else None, said + hint) from None
    except (YAMLError, AssertionError) as error:  # ruamel asserts on a %YAML version it does not know
        raise YamlError(None, str(error).partition("\n")[0]) from None


def entries_in(documents: Iterable[Any]) -> list[Any]:
    """A document is one entry, or a list of them."""
    return [entry for top in documents for entry in (top if isinstance(top, list) else [top])]


def typed(scalar: Scalar) -> str | bool | int | float | None:
    """What a scalar means in YAML 1.2, where `on` and `no` are text."""
    if not scalar.plain:
        return str(scalar)
    if scalar.is_null:
        return None
    if scalar in ("true", "True", "TRUE", "false", "False", "FALSE"):
        return scalar[0] in "tT"
    if re.fullmatch(r"[-+]?[0-9]{1,300}|0x[0-9a-fA-F]{1,200}|0o[0-7]{1,300}", scalar):
        return int(scalar, 0 if scalar[1:2] in ("x", "o") else 10)
    if re.fullmatch(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?", scalar):
        return float(scalar)
    return str(scalar)


class _Builder:
    def __init__(self, stream: Iterator[Any]) -> None:
        self.stream = stream
        self.anchors: dict[str, tuple[Value, int, int]] = {}  # each with its size and its height
        self.doubled: list[Scalar] = []
        self.size = 0
        self.aliased = 0
        self.deepest = 0

    def documents(self) -> tuple[list[Value], list[Scalar]]:
        values = [self.value(event, 0) for event in self.stream if isinstance(event, events.NodeEvent)]
        return [v for v in values if not (isinstance(v, Scalar) and v.is_null)], self.doubled

    def value(self, event: Any, depth: int) -> Value:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            return self.alias(event.anchor, line, depth)
        size_before, deepest_before, self.deepest = self.size, self.deepest, 0
        self.grow(1, depth, line)
        value: Value
        if isinstance(event, events.ScalarEvent):
            value = Scalar(event.value)
            value.tag = event.tag
            value.plain = not event.style and event.tag not in ("!", "tag:yaml.org,2002:str")
        elif isinstance(event, events.SequenceStartEvent):
            value = Sequence(self.children(depth + 1))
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
        if depth > MAX_DEPTH:
            raise YamlError(line, f"nested more than {MAX_DEPTH} levels deep")
        self.size += size
        self.deepest = max(self.deepest, depth)

    def children(self, depth: int) -> list[Value]:
        found = []
        while not isinstance(event := next(self.stream), events.CollectionEndEvent):
            found.append(self.value(event, depth))
        return found

    def mapping(self, depth: int) -> Mapping:
        children = self.children(depth)
        own, merged = Mapping(), list[Any]()
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                raise YamlError(key.line, "a key must be text; put a value that starts with `{` in quotes")
            if key == "<<" and key.plain:
                merged += value if isinstance(value, Sequence) else [value]
                continue
            if key in own:
                self.doubled.append(key)
            own[key] = value
        for source in merged:
            if not isinstance(source, Mapping):
                raise YamlError(source.line, "`<<` merges a mapping or a list of them")
            own.update({key: value for key, value in source.items() if key not in own})
        return own
