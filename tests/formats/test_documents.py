import json

from adr_ledger.formats.documents import expected_value
from adr_ledger.witness.envelope import MAX_DEPTH


def test_an_expected_value_can_be_as_deep_as_a_witness():
    value = json.loads("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    assert expected_value(value) == value
