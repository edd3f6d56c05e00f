"""Strict readers for untrusted JSON and base64. They refuse whatever two readers could read differently."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn, TypeVar, cast, get_args, get_origin, get_type_hints, is_typeddict

import msgspec  # pydantic would do, but loading it makes `adr verify` a third slower

from adr_ledger.model.errors import AdrError

MAX_DEPTH = 200
MAX_VALUES = 2_000_000  # in one text; a parsed value takes some twenty times the memory of its spelling

_NOT_WHITE_SPACE = re.compile(r"[^ \t\r\n]")
_FROM_URL_SAFE = str.maketrans("-_", "+/")
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
# What a refusal calls the object under a key, where that is not "the KEY".
_PART_NAMES = {
    "signatures": "a signature",
    "subject": "a subject",
    "digest": "a subject's digest",
    "unread": "an unread file",
    "constraints": "the run record",
    "changes": "a change",
    "files": "the review's files",
}

Shape = TypeVar("Shape")


class Refusal(AdrError):
    """Signed data is not to be relied on. The message is a clause that says why."""


class Untrusted(Refusal):
    """The data may be undamaged, but no key that counts has signed it."""


def json_values(text: str) -> Iterator[object]:
    """Yield the JSON values in a text, whether each takes one line or several."""
    _check_value_count(text)
    end = 0
    while next_value := _NOT_WHITE_SPACE.search(text, end):
        start = next_value.start()
        try:
            value, end = _ENVELOPE_DECODER.raw_decode(text, start)
        except RecursionError:
            raise Refusal(_TOO_DEEP) from None
        except ValueError:
            line = text.count("\n", 0, start) + 1
            raise Refusal(f"line {line} is not JSON, or is cut short") from None
        _check_depth(value, text[start:end])
        yield value


def payload_value(payload: bytes) -> object:
    """Parse a signed payload, in which no number may have a fraction."""
    try:
        text = payload.decode()
        _check_value_count(text)
        value = _PAYLOAD_DECODER.decode(text)
    except RecursionError:
        raise Refusal(_TOO_DEEP) from None
    except ValueError:
        raise Refusal("a payload is not JSON") from None
    _check_depth(value, text)
    return value


def from_base64(text: str, what: str) -> bytes:
    """Decode base64 in either alphabet, padded or not."""
    if "-" in text or "_" in text:
        text = text.translate(_FROM_URL_SAFE)
    if not text.endswith("="):
        text += "=" * (-len(text) % 4)
    try:
        data = base64.b64decode(text)
        # Python drops junk and ignores the last character's spare bits. Encoding again shows both.
        if base64.b64encode(data).decode() == text:
            return data
    except ValueError:
        pass
    raise Refusal(f"{what} is not valid base64")


def check_shape(value: object, shape: type[Shape], what: str) -> Shape:
    """Return the value if it fits the TypedDict `shape`, or raise a Refusal that calls it `what`.

    Keys that the type does not have are allowed and kept, since a claim's id covers them.
    """
    if not _has_type(value, shape):
        raise Refusal(_describe_mismatch(value, shape, what))
    return cast(Shape, value)


def check_format(text: str, pattern: re.Pattern[str], key: str, what: str) -> None:
    """Refuse the text of `key` unless the pattern matches all of it."""
    if not pattern.fullmatch(text):
        raise Refusal(f"`{key}` in {what} is malformed")


def _has_type(value: object, expected: Any) -> bool:
    try:
        msgspec.convert(value, expected)
    except (msgspec.ValidationError, UnicodeError):
        return False
    return True


def _describe_mismatch(value: object, shape: Any, what: str) -> str:
    """Name the first key that keeps a value from fitting a TypedDict or a `dict[str, T]`."""
    if not isinstance(value, dict):
        return f"{what} is not a JSON object"
    types = get_type_hints(shape) if is_typeddict(shape) else dict.fromkeys(value, get_args(shape)[1])
    for key, expected in types.items():
        if key not in value and key in shape.__required_keys__:
            return f"`{key}` in {what} is missing"
        if key not in value or _has_type(value[key], expected):
            continue
        part, part_name = value[key], _PART_NAMES.get(key, f"the {key}")
        if isinstance(part, dict) and (is_typeddict(expected) or get_origin(expected) is dict):
            return _describe_mismatch(part, expected, part_name)
        if isinstance(part, list) and get_origin(expected) is list and is_typeddict(*get_args(expected)):
            (item_type,) = get_args(expected)
            item = next(item for item in part if not _has_type(item, item_type))
            return _describe_mismatch(item, item_type, part_name)
        return f"`{key}` in {what} is malformed"
    return f"{what} is malformed"


def _check_value_count(text: str) -> None:
    """Refuse a text with too many values before it is parsed. Each follows a comma, bracket or brace."""
    if len(text) > MAX_VALUES and sum(map(text.count, ",[{")) > MAX_VALUES:
        raise Refusal(f"it holds more than {MAX_VALUES:,} values")


def _check_depth(value: object, text: str) -> None:
    """Refuse a value that is nested too deeply. `text` is what it was parsed from."""
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        children: list[object] = []
        for parent in level:
            if isinstance(parent, dict):
                children += parent.values()
            elif isinstance(parent, list):
                children += parent
        level = [child for child in children if isinstance(child, (dict, list))]
    if level:
        raise Refusal(_TOO_DEEP)


def _refuse_duplicate_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise Refusal("a JSON key is given twice, so readers would disagree on what it says")
    return value


def _refuse_number(text: str) -> NoReturn:
    raise Refusal(f"it holds `{text[:20]}`, where only whole numbers may stand")


_ENVELOPE_DECODER = json.JSONDecoder(object_pairs_hook=_refuse_duplicate_keys, parse_constant=_refuse_number)
_PAYLOAD_DECODER = json.JSONDecoder(
    object_pairs_hook=_refuse_duplicate_keys, parse_constant=_refuse_number, parse_float=_refuse_number
)
