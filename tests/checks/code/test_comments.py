import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adr_ledger.checks.code import search as code_search
from adr_ledger.checks.code.grammars import GRAMMARS
from adr_ledger.checks.code.search import comment_kinds
from adr_ledger.source.probes import Source
from adr_ledger.source.syntax import parse


@pytest.mark.parametrize("dialect", GRAMMARS)
def test_the_kinds_of_comment_are_the_grammars(dialect):
    def exists(kind):
        try:
            parse("", dialect).find(kind=kind)
        except RuntimeError:
            return False
        return True

    kinds = ("comment", "line_comment", "block_comment", "multiline_comment")
    assert comment_kinds(dialect) == tuple(filter(exists, kinds))


_CALL = "os . run ( g ( a , b ) , k = 1 )"
_SOURCES = {
    "python": (
        "# c\n",
        ["( CALL )", "def f ( x = CALL ) : pass", "@ d ( CALL )\nclass C : pass", "f ( lambda : CALL )"],
    ),
    "javascript": ("/* c */", ["CALL ;", "f ( ( ) => { if ( CALL ) { CALL } } )", "class C { x = CALL ; }"]),
    "java": ("/* c */", ["class C { int x = CALL ; void f ( ) { return CALL ; } }"]),
    "go": ("/* c */", ["package p\nvar x = CALL\nfunc f ( ) { defer CALL }"]),
}


@settings(max_examples=200)
@given(st.data(), st.sampled_from(list(_SOURCES)))
def test_sparing_the_second_parse_loses_no_match(data, dialect):
    comment, frames = _SOURCES[dialect]
    call = _CALL if dialect == "python" else _CALL.replace("k = 1", "1")
    words = data.draw(st.sampled_from(frames)).replace("CALL", call).split(" ")
    commented = data.draw(st.sets(st.integers(1, len(words) - 1), max_size=3))
    text = " ".join(comment * (index in commented) + word for index, word in enumerate(words))
    arguments = tuple(
        f'["{dialect}", "{pattern}"]' for pattern in ("os.run($A, $B)", "g(a, b)", "$X.run(g($A, b), $$$)")
    )
    searches = list(map(code_search.CodeSearch, arguments))
    unspared = code_search.search_source(Source(text.encode()), dialect, searches)
    spared = code_search.code_engine(arguments)(Source(text.encode()))
    assert all(search.is_flat_call for search in searches)
    assert {a: hits for a, (hits, _) in spared.items() if hits} == {
        a: hits for a, (hits, _) in unspared.items() if hits
    }


@pytest.mark.parametrize(
    ("language", "name", "text"),
    [("javascript", "a.js", "eval /* c */ (x);\n"), ("python", "a.py", "(eval  # c\n (x))\n")],
)
def test_a_comment_before_the_arguments_hides_no_call(repo, language, name, text):
    check = {"type": "code", "language": language, "forbid": "eval($$$)"}
    assert repo.judge({"scope": "src", "check": check}, {f"src/{name}": text}).places() == [f"src/{name}:1"]
