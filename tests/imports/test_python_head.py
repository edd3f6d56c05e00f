from hypothesis import given, settings
from hypothesis import strategies as st

from adr_ledger.checks.languages.python_head import have_equal_imports
from adr_ledger.checks.languages.python_scan import scan
from adr_ledger.checks.probes import Source

_LINES = [
    "import a",
    "from b import (",
    "c,",
    ")",
    "def f():",
    "    import d",
    "x = 1",
    "'''",
    "class C: pass",
    "# import",
]
_TEXT = st.lists(st.sampled_from(_LINES), max_size=5).map(
    lambda lines: "".join(f"{line}\n" for line in lines)
)


def test_an_edit_below_the_imports_is_known_to_change_none():
    assert have_equal_imports("import a\ndef f(): pass\n", "import a\ndef g(): pass\n")
    assert not have_equal_imports("import a\ndef f(): pass\n", "import a\ndef f(): import b\n")


@settings(max_examples=500)
@given(_TEXT, _TEXT, _TEXT)
def test_texts_said_to_have_equal_imports_scan_alike(start, old_end, new_end):
    old, new = (scan(Source((start + end).encode()), "python")[0] for end in (old_end, new_end))
    assert old == new or not have_equal_imports(start + old_end, start + new_end)
