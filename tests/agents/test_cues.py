"""A check is spared only for an edit that adds no finding to it."""

import random

import pytest
from claude_events import Conversation

from adr_ledger.checks import patterns
from adr_ledger.checks.code_rules.python_pieces import MIN_LENGTH
from adr_ledger.pipeline import edit_gates, proposals
from adr_ledger.pipeline.project import open_project

TOKENS = [
    *"abks1 -,}|||(())**++??.^$",
    *(r"\b", r"\.", r"\|", r"\(", r"\pL", r"\p{Greek}", r"\141", r"\x61", r"\x{61}", r"\Q", r"\E", r"\d"),
    *("{0}", "{0,1}", "{2}", "{,1}", "{", "[ab]", "[]|]", "[^]a]", "[[:alpha:]]", "[(]", "[", "]"),
    *("(?i)", "(?m)", "(?:", "(?i:", "(?P<n>", "ab", "ba"),
]


@pytest.mark.parametrize(
    ("pattern", "literal"),
    [
        (r"\beval\(", "eval("),
        (r"(?i)Password\s*=", "password"),
        (r"colou?r", "colo"),
        (r"(cat|mouse)trap", "trap"),
        (r"cat|mouse", ""),
        (r"^.{200,}$", ""),
    ],
)
def test_the_literal_of_a_pattern(pattern, literal):
    assert patterns.literal_in(pattern) == literal


def test_every_match_holds_its_pattern_s_literal():
    rng, matched = random.Random(1), 0
    texts = ["".join(rng.choices("aabbABks\u212a\u017f1 -,.|({}]", k=rng.randint(0, 5))) for _ in range(400)]
    for _ in range(6000):
        pattern = "".join(rng.choices(TOKENS, k=rng.randint(1, 6)))
        try:
            patterns.compiled(pattern)
        except patterns.re2.error:
            continue
        if literal := patterns.literal_in(pattern):
            found = [text for text in texts if patterns.matches(pattern, text)]
            assert all(literal in text.casefold() for text in found), pattern
            matched += bool(found)
    assert matched > 100


TEXT = [r"\beval\(", "(?i)todo", r"[ \t]+$", r"\Ax", r"1\z", r"(?-m)^x", r"1\nx", r"1\Cx", "^.{40,}$", "é|ü"]
CODE = ["eval($$$A)", "$A.run($B % $C)", "raise Exception($$$A)", "x = $A", "def $F(): return 1"]
CHECKS = [
    *({"type": "text", "forbid": pattern} for pattern in TEXT),
    *({"type": "code", "language": "python", "forbid": pattern} for pattern in CODE),
    {"type": "text", "forbid": r"1\s+x", "multiline": True},
    {"type": "text", "forbid": "TODO", "require": "eval"},
    {
        "type": "code",
        "language": "python",
        "forbid": {"pattern": "eval($A)", "inside": {"kind": "block", "stopBy": "end"}},
    },
]
STATEMENTS = [
    *("x = 1\n", "y = 1", "eval(x)\n", "eval (\n  x)\n", "# eval(x)\n", "# ToDo \n", "z = 'ü'\n"),
    *("'''\ndef g():\n    eval(x)\n'''\n", "def g():\n    eval(x)\n", "def f():\n    return 1\n"),
    *("class C:\n    db.run(a % b)\n", "db.run(a)\n", "raise Exception()\n", "# " + "-" * MIN_LENGTH + "\n"),
]


def test_an_edit_is_answered_as_if_every_check_ran(repo, monkeypatch):
    repo.constraints(*({"id": f"c{n}", "scope": "*.py", "check": check} for n, check in enumerate(CHECKS)))
    rng, project, denied = random.Random(2), open_project(str(repo.root)), set()
    for _ in range(400):
        old = [each.rstrip("\n") + "\n" for each in rng.choices(STATEMENTS, k=rng.randint(0, 8))]
        new, at = old.copy(), rng.randint(0, len(old))
        new[at : at + rng.randint(0, 1)] = [
            each + "\n" for each in rng.choices(STATEMENTS, k=rng.randint(0, 1))
        ]
        contents = ("".join(each).removesuffix("\n" * rng.randint(0, 2)).encode() for each in (old, new))
        proposal = edit_gates.Proposal("a.py", *contents)
        answer = proposals.breaches(project, proposal)
        with monkeypatch.context() as patch:
            patch.setattr(edit_gates, "ruled_out", lambda *_: ())
            assert answer == proposals.breaches(project, proposal), proposal
        denied.update(breach.constraint.id for breach in answer)
    assert len(denied) == len(CHECKS)


def test_taking_quotes_away_brings_code_to_life(repo):
    repo.constraints({"scope": "*.py", "check": {"type": "code", "language": "python", "forbid": "eval($A)"}})
    body = "def f():\n    pass\ndef g():\n    eval(x)\ndef h():\n    pass\n" + "pass\n" * MIN_LENGTH
    repo.write({"a.py": f"'''\n{body}'''\n"})
    assert Conversation(repo).write("a.py", body) == "deny"


def test_an_edit_that_brings_a_file_into_a_scope_answers_for_its_old_lines(repo):
    scope = {"include": "*.py", "where": {"text": "strict"}}
    repo.write({"a.py": "# TODO\n"}).constraints(
        {"scope": scope, "check": {"type": "text", "forbid": "TODO"}}
    )
    assert Conversation(repo).write("a.py", "# TODO\n# strict\n") == "deny"


def test_a_changed_pattern_is_not_judged_by_its_old_cues(repo):
    claude = Conversation(repo)
    for pattern, answer in (("TODO", None), ("FIXME", "deny")):
        repo.constraints({"scope": "*.py", "check": {"type": "text", "forbid": pattern}})
        assert claude.write("a.py", "# FIXME\n") == answer
