import json

import pytest

from adr_ledger.formats.documents import expected_value, parse_document
from adr_ledger.witness.envelope import MAX_DEPTH


def test_an_expected_value_can_be_as_deep_as_a_witness():
    value = json.loads("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    assert expected_value(value) == value


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('\n{"a": 1', "line 2: an object is not closed"),
        ('{\n"a": [1,\n2', "line 2: an array is not closed"),
        ('{\n"a": "b\n"}', "line 2: a string is not closed"),
        ("{}\n/* x", "line 2: a comment is not closed"),
        ("[\n1.2.3]", "line 2: a number is malformed"),
        ('["é😀",\n1\n"b"]', 'line 3: `"` is not expected here'),
        ("[1,\n,\n]", "line 2: `,` is not expected here"),
        ("[1]\n\nx\n", "line 3: there is more text after the value"),
        ("[1]\nx", "line 2: there is more text after the value"),
        ("[tr", "line 1: a value is cut short"),
        ("// nothing", "it holds no value"),
        ("[" * 200, "nested more than 100 levels deep"),
    ],
)
def test_broken_json_is_described_in_words_with_its_line(text, said):
    with pytest.raises(ValueError) as refusal:
        parse_document(text, "json")
    assert str(refusal.value) == f"not JSON: {said}"
