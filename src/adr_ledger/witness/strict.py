"""JSON and base64 from strangers, read so that no two readers can see different things in them."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from adr_ledger.model.errors import AdrError

MAX_DEPTH = 200
MAX_VALUES = 2_000_000  # in one text; each takes some twenty times its spelling in memory

_WHITE_SPACE = re.compile(r"[ \t\r\n]*")
_FROM_URL_SAFE = str.maketrans("-_", "+/")
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"


class Refusal(AdrError):
    """Signed data that is not to be relied on. The message is a clause that says why."""


class Untrusted(Refusal):
    """It may be undamaged, but no key that counts has signed it."""


def json_values(text: str) -> Iterator[Any]:
    """The values that follow one another in a text, one a line or spread over several."""
    _limit_values(text)
    position = 0
    while (position := _after_space(text, position)) < len(text):
        start = position
        try:
            value, position = _ANY_JSON.raw_decode(text, start)
        except RecursionError:
            raise Refusal(_TOO_DEEP) from None
        except ValueError:
            line = text.count("\n", 0, start) + 1
            raise Refusal(f"line {line} is not JSON, or is cut short") from None
        _limit_depth(value, text.count("[", start, position) + text.count("{", start, position))
        yield value


def payload_value(payload: bytes) -> Any:
    try:
        _limit_values(text := payload.decode())
        value = _WITHOUT_FRACTIONS.decode(text)
    except RecursionError:
        raise Refusal(_TOO_DEEP) from None
    except ValueError:
        raise Refusal("a payload is not JSON") from None
    _limit_depth(value, payload.count(b"[") + payload.count(b"{"))
    return value


def from_base64(text: str, what: str) -> bytes:
    """Either alphabet, padded or not. Python would drop junk, and ignore a last character's spare bits."""
    standard = text.translate(_FROM_URL_SAFE) if "-" in text or "_" in text else text
    if not standard.endswith("="):
        standard += "=" * (-len(standard) % 4)
    try:
        data = base64.b64decode(standard)
        if base64.b64encode(data).decode() == standard:
            return data
    except ValueError:
        pass
    raise Refusal(f"{what} is not valid base64")


def shaped(value: Any, what: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    """An object that has these fields. Each is given as a type, a tuple of types, or a compiled pattern."""
    if type(value) is not dict:
        raise Refusal(f"{what} is not a JSON object")
    for name, expected in fields.items():
        found = value.get(name, ...)
        if type(found) is not expected and not _fits(found, expected):
            raise Refusal(f"`{name}` in {what} is {'missing' if found is ... else 'malformed'}")
    return value


def _fits(value: Any, expected: Any) -> bool:
    if isinstance(expected, re.Pattern):
        return type(value) is str and expected.fullmatch(value) is not None
    if isinstance(expected, tuple):
        return any(_fits(value, each) for each in expected)
    return value is None if expected is None else type(value) is expected


def _after_space(text: str, position: int) -> int:
    space = _WHITE_SPACE.match(text, position)
    return space.end() if space else position


def _limit_values(text: str) -> None:
    """Before parsing. A list's first item follows its bracket, an object's a brace, and the rest a comma."""
    if len(text) > MAX_VALUES and sum(map(text.count, ",[{")) > MAX_VALUES:
        raise Refusal(f"it holds more than {MAX_VALUES:,} values")


def _limit_depth(value: Any, brackets: int) -> None:
    level = [value] if brackets > MAX_DEPTH else []
    for _ in range(MAX_DEPTH):
        if not level:
            return
        inner = (
            each.values() if type(each) is dict else each for each in level if type(each) in (dict, list)
        )
        level = [item for items in inner for item in items if type(item) in (dict, list)]
    if level:
        raise Refusal(_TOO_DEEP)


def _without_doubles(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise Refusal("a JSON key is given twice, so readers would disagree on what it says")
    return value


def _not_whole(text: str) -> NoReturn:
    raise Refusal(f"it holds `{text[:20]}`, where only whole numbers may stand")


_ANY_JSON = json.JSONDecoder(object_pairs_hook=_without_doubles, parse_constant=_not_whole)
_WITHOUT_FRACTIONS = json.JSONDecoder(
    object_pairs_hook=_without_doubles, parse_constant=_not_whole, parse_float=_not_whole
)
