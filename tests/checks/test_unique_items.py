"""A schema's `uniqueItems` is judged by hashing, and must agree with JSON's equality."""

import pytest

from adr_ledger.checks.data.schema import schema_violations


@pytest.mark.parametrize(
    ("items", "are_unique"),
    [
        ([1, True, "1", [1], [True], {"a": 1}, {"a": True}, 0, False, None, [], {}], True),
        ([[1, 2], [2, 1]], True),
        ([1, 1.0], False),
        ([{"a": [1], "b": None}, 2, {"b": None, "a": [1.0]}], False),
        ([{"a": n} for n in range(20_000)], True),
    ],
)
def test_unique_items(items, are_unique):
    violations = list(schema_violations("s.json", {"s.json": {"uniqueItems": True}}, items))
    assert len(violations) == (0 if are_unique else 1)
