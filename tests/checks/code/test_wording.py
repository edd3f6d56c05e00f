import pytest

from adr_ledger.checks.code.wording import in_words


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("eval($$$)", "`eval($$$)`"),
        ({"rule": {"kind": "await_expression"}}, "an await expression"),
        ({"pattern": {"context": "a = 1", "selector": "assignment"}}, "`a = 1`"),
        ({"kind": "identifier", "regex": "^tmp"}, "an identifier matching `^tmp`"),
        ({"any": [{"pattern": "a()"}, {"pattern": "b()"}]}, "`a()` or `b()`"),
        ({"any": [{"pattern": name} for name in "abcdef"]}, "`a` or `b` or `c` or 3 more forms"),
        (
            {"all": [{"pattern": "f()"}, {"not": {"inside": {"kind": "try_statement", "stopBy": "end"}}}]},
            "`f()` outside a try statement",
        ),
        (
            {"kind": "call", "has": {"regex": "x"}, "not": {"pattern": "x()"}},
            "a call with code matching `x`, other than `x()`",
        ),
    ],
)
def test_a_rule_reads_as_words(pattern, words):
    assert in_words(pattern) == words


def test_a_baseline_of_the_first_release_still_covers_a_missing_rule(repo):
    rule = {"scope": "src", "check": {"type": "code", "language": "python", "require": {"kind": "comment"}}}
    repo.write({"src/a.py": "x = 1\n"}).constraints(rule)
    [finding] = repo.validate().result()["findings"]
    assert finding["message"] == "has nothing that matches a comment"
    repo.write({".adr/baselines/c.txt": "src/a.py\ta8b269c732376277\t1\n"})
    assert repo.validate().result()["verdict"] == "waived"
