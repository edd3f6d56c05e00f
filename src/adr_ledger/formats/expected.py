"""A value that a `data` check expects, in a form that a witness can hold.

Text, booleans and whole numbers stand for themselves. Any other number is `{"$number": "3.10"}`, as it
was typed, and null is `{"$null": true}`, which keeps `equals: null` apart from no `equals` at all.
"""

from typing import Any

NUMBER = "$number"
NULL = {"$null": True}


def expected_value(value: Any) -> Any:
    """Return a ledger's YAML value in the form that a witness holds. Raises ValueError for an empty one."""
    from adr_ledger.formats.yaml_values import Scalar, typed

    if isinstance(value, dict):
        return {str(key): expected_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [expected_value(item) for item in value]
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
