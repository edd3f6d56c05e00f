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
    old = "import a\ndef f(): pass\n"
    assert have_equal_imports(old, "import a\ndef g(): pass\n", of_equal_kinds=True)
    assert not have_equal_imports(old, "import a\ndef f(): import b\n", of_equal_kinds=False)


def test_an_edit_between_imports_changes_at_most_their_kinds():
    old, new = (f"import a\n{block} F():\n    def g(): pass\n    import b\n" for block in ("class", "def"))
    old, new = (text.replace("import a\n", "import a\ndef e(): pass\n") for text in (old, new))
    assert have_equal_imports(old, new, of_equal_kinds=False)
    assert not have_equal_imports(old, new, of_equal_kinds=True)


@settings(max_examples=500)
@given(_TEXT, _TEXT, _TEXT, _TEXT, st.booleans())
def test_texts_said_to_have_equal_imports_scan_alike(start, old_part, new_part, end, of_equal_kinds):
    texts = [start + part + end for part in (old_part, new_part)]
    scans = (scan(Source(text.encode()), "python")[0] for text in texts)
    old, new = ([statement[2 - of_equal_kinds :] for statement in each] for each in scans)
    assert old == new or not have_equal_imports(*texts, of_equal_kinds=of_equal_kinds)
