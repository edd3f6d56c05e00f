"""Which of two values is the greater, when each may be a number or a version."""

import re
from typing import Any

from adr_ledger.formats.documents import NUMBER

_VERSION = r"v?([0-9]{1,20}(?:\.[0-9]{1,20})*)(-[\w.-]+)?(?:\+[\w.-]+)?"
# A number such as 3.10, which is less than 3.9 as a decimal and more as a version.
_LIKE_A_VERSION = r"[1-9][0-9]*\.[0-9]*[1-9]0+"

_VersionKey = tuple[list[int], bool, list[tuple[bool, int | str]]]


def order_of(left: Any, right: Any) -> int | None:
    """Return -1, 0 or 1 as `left` is less than, equal to or more than `right`, or None if they have no order.

    They are versions if one is no number, as `9.0.1` is not, or if `right` is text. Raises ValueError if it
    matters which they are, and only a final zero hints at it.
    """
    numbers = number_in(left), number_in(right)
    versions = _version_in(left), _version_in(right)
    by_number = None if None in numbers else _compare(*numbers)
    by_version = None if None in versions else _compare(*versions)
    if by_number is None or (by_version is not None and isinstance(right, str)):
        return by_version
    if by_version not in (None, by_number) and _is_like_a_version(left, right):
        shown = f"{spelling_of(left)} and {spelling_of(right)}"
        raise ValueError(
            f"{shown} have one order as numbers and another as versions; quote a version's limit"
        )
    return by_number


def is_same_number(value: Any, wanted: Any) -> bool:
    """Return whether two numbers are equal. 3.1 is not 3.10, unless the format forgets how it was typed."""
    if hasattr(value, "spelling") and _is_like_a_version(value, wanted):
        return spelling_of(value) == spelling_of(wanted)
    return number_in(value) == number_in(wanted)


def _is_like_a_version(*values: Any) -> bool:
    """Return whether any of these numbers is typed with a final zero that would matter in a version."""
    return any(re.fullmatch(_LIKE_A_VERSION, spelling_of(value)) for value in values)


def spelling_of(value: Any) -> str:
    """Return a number or a text as it was typed."""
    return str(value[NUMBER] if is_number_as_typed(value) else getattr(value, "spelling", value))


def number_in(value: Any) -> int | float | None:
    """Return the number that a value is or spells, if any."""
    if is_number_as_typed(value):
        value = value[NUMBER]
    if isinstance(value, str):
        from adr_ledger.formats.yaml import Scalar, typed

        value = typed(Scalar(value))
    is_nan = value != value
    return value if is_number(value) and not is_nan else None


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_number_as_typed(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {NUMBER}


def _version_in(value: Any) -> _VersionKey | None:
    """Return a key that sorts versions as Semantic Versioning does, with `2` equal to `2.0.0`."""
    is_scalar = isinstance(value, str) or is_number(value) or is_number_as_typed(value)
    found = re.fullmatch(_VERSION, spelling_of(value)) if is_scalar else None
    if not found or re.fullmatch(r"\d{4}-\d\d-.*", found[0]):  # a date
        return None
    release = [int(part) for part in found[1].split(".")]
    while release and not release[-1]:
        release.pop()
    labels = found[2][1:].split(".") if found[2] else []
    return release, not labels, [(False, int(each)) if each.isdecimal() else (True, each) for each in labels]


def _compare(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)
