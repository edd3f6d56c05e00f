"""Whatever is typed, a baseline file gives its own error or the right answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adr_ledger.model.errors import LedgerError
from adr_ledger.run.baselines import Baseline, baseline_text, parse_baseline

DIGEST = "0123456789abcdef"


def joined(*pieces, size=8):
    return st.lists(st.sampled_from(pieces), max_size=size).map("".join)


ODD_PATHS = joined(*'a #"\\\t\r\n\x85\u2028\xa0\ufeff\udc80é<=', "<<<<<<<", DIGEST)
LINES = joined(*'a "\\\t\n#0²', "\\u", "\\ud800", "\r\n", "1", f"\t{DIGEST}\t", f" {DIGEST} 1\n", size=12)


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
