"""Whatever is typed, globs and baselines give their own error or the right answer."""

import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adr_ledger.model import globs
from adr_ledger.model.errors import LedgerError
from adr_ledger.model.globs import nfc
from adr_ledger.run.baselines import Baseline, baseline_text, parse_baseline

DIGEST = "0123456789abcdef"


def joined(*pieces, size=8):
    return st.lists(st.sampled_from(pieces), max_size=size).map("".join)


NAMES = joined("a", "b", ".", " ", "\n", "[", "é", "e\u0301", "\udc80", size=3)
PATHS = st.lists(NAMES.filter(lambda name: name.strip(".")), min_size=1, max_size=3).map("/".join)
GLOBS = joined(*"ab.*?//{},[ !", "**", "/**/", "é", "e\u0301", "{a,b}", "\n", size=6)
ODD_PATHS = joined(*'a #"\\\t\r\n\x85\u2028\xa0\ufeff\udc80é<=', "<<<<<<<", DIGEST)
LINES = joined(*'a "\\\t\n#0²', "\\u", "\\ud800", "\r\n", "1", f"\t{DIGEST}\t", f" {DIGEST} 1\n", size=12)


def plainly_matches(segments, names):
    if not segments:
        return not names
    first, *rest = segments
    if first == "**":
        skips = range(len(names) + 1)
        return any(plainly_matches(rest, names[skip:]) for skip in skips) if rest else bool(names)
    if not names or not fnmatch.fnmatchcase(names[0], first.replace("[", "[[]")):
        return False
    return (not rest and not {"*", "?"} & set(first)) or plainly_matches(rest, names[1:])


@given(GLOBS, st.lists(PATHS, max_size=8))
def test_a_glob_is_refused_or_selects_what_a_plain_reading_does(text, paths):
    try:
        alternatives = globs.parse(text)
    except ValueError:
        return
    for glob in alternatives:
        expected = [path for path in sorted(paths) if plainly_matches(glob.segments, nfc(path).split("/"))]
        assert globs.select(glob, sorted(paths)) == expected


@given(st.dictionaries(ODD_PATHS, st.integers(1, 999_999_999), max_size=4))
def test_any_path_survives_a_baseline(counts):
    baseline = Baseline({(path, DIGEST): count for path, count in counts.items()})
    text = baseline_text(baseline).encode().decode()
    for line_end in ("\n", "\r\n", "\r"):
        assert parse_baseline("b.txt", text.replace("\n", line_end)) == baseline


@given(LINES)
def test_any_text_is_a_baseline_or_a_mistake_with_a_line(text):
    try:
        baseline = parse_baseline("b.txt", text)
    except LedgerError as error:
        assert all(problem.line for problem in error.problems)
    else:
        assert parse_baseline("b.txt", baseline_text(baseline).encode().decode()) == baseline


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (f"a {DIGEST[1:]} 1", "expected a path"),
        (f"a {DIGEST} -1", "expected a path"),
        (f'"a {DIGEST} 1', "expected a path"),
        ("<<<<<<< HEAD", "merge conflict"),
    ],
)
def test_a_mistake_in_a_baseline_is_named(line, said):
    with pytest.raises(LedgerError) as raised:
        parse_baseline("b.txt", f"\n{line}\n")
    assert raised.value.problems[0].line == 2 and said in str(raised.value.problems[0])
