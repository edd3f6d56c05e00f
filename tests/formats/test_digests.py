import rfc8785
from hypothesis import example, given
from hypothesis import strategies as st

from adr_ledger.formats.digests import address, address_of, manifest

_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
)


@given(_VALUES)
@example({"\U0001f600": 1, "\ufb33": 2})
@example(["\x7f\u2028\b\x1f"])
def test_an_address_is_that_of_the_rfc_8785_form(value):
    assert address_of(value) == address(rfc8785.dumps(value))


def test_a_manifest_is_sorted_by_bytes_and_escaped_as_b3sum_does():
    assert manifest({"é": "3", "a/b": "2", "a\nb\\": "1"}) == "\\1  a\\nb\\\\\n2  a/b\n3  é\n".encode()
    assert manifest({"a/b": "2", "B": "1", "a.b": "3"}) == b"1  B\n3  a.b\n2  a/b\n"
    assert manifest({"a\\b": "1"}) == b"\\1  a\\\\b\n"
