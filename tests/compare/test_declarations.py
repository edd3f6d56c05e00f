"""Which edits to a declaration are shown to be no weaker, and the words for those that are not."""

import random
import re

import pytest
from check_edits import declared

from adr_ledger.checks.inclusion import glob_within, globs_may_overlap, regex_within
from adr_ledger.compare.declarations import weakenings
from adr_ledger.formats.regex import compile_regex
from adr_ledger.model import globs

PYTHON = {"language": "python"}
QUERY = {"query": "$.a"}


def said(kind, before, after, scopes=("src", "src"), **known):
    old, new = (
        declared({"scope": scope, "check": {"type": kind} | keys})
        for scope, keys in zip(scopes, (before, after), strict=True)
    )
    return "; ".join(each.detail for each in weakenings(old, new, **known))


@pytest.mark.parametrize(
    ("kind", "looser", "tighter", "words"),
    [
        (
            "imports",
            {"forbid": "marshal"},
            {"forbid": ["pickle", "marshal"]},
            "`pickle` is no longer forbidden",
        ),
        ("imports", {"forbid": "shop.db.sql"}, {"forbid": "shop.db"}, "`shop.db` is no longer forbidden"),
        ("imports", {"forbid": "=shop.db"}, {"forbid": "shop.*"}, "`shop.*` is no longer forbidden"),
        ("imports", {"allow": ["$stdlib", "attrs"]}, {"allow": "$stdlib"}, "`attrs` is now allowed"),
        ("imports", {"forbid": "a"}, {"forbid": "a", "allow": "b"}, "`allow` was removed"),
        ("imports", {"forbid": "a", "except": "a.b"}, {"forbid": "a"}, "`a.b` is now an exception"),
        ("imports", {"forbid": "a"}, {"forbid": ["a", "b"], "except": "b.c"}, "`b` is no longer forbidden"),
        (
            "imports",
            {"forbid": "a", "ignore": "x -> a"},
            {"forbid": "a", "ignore": "x.y -> a"},
            "now ignored",
        ),
        ("size", {"max_lines": 40000}, {"max_lines": 400}, "`max_lines` went from `400` to `40000`"),
        (
            "size",
            {"max_lines": 4},
            {"max_lines": 4, "max_bytes": 9},
            "`max_bytes`, which was `9`, was removed",
        ),
        ("text", {"forbid": r"\bTODO\b"}, {"forbid": r"(?i)\b(TODO|FIXME)\b"}, "is no longer forbidden"),
        ("text", {"forbid": r"\bTODO\b"}, {"forbid": "TODO"}, "`TODO` is no longer forbidden"),
        ("text", {"require": "Copyright"}, {"require": "Copyright Acme"}, "is no longer required"),
        (
            "text",
            {"require": "a", "anywhere": True},
            {"require": "a"},
            "`anywhere` went from `false` to `true`",
        ),
        (
            "text",
            {"forbid": "a"},
            {"forbid": "a", "require": "b", "anywhere": True},
            "`b` is no longer required",
        ),
        ("files", {"forbid": "src/*.pem"}, {"forbid": "*.{pem,key}"}, "is no longer forbidden"),
        ("files", {"forbid": "src/id_rsa/**"}, {"forbid": "src/id_rsa"}, "is no longer forbidden"),
        ("changes", {"allow": "src"}, {"allow": "src/api"}, "`src` may now change"),
        ("data", QUERY | {"one_of": [1, 2]}, QUERY | {"equals": 1}, "the value 2 is now allowed"),
        ("data", QUERY | {"max": 10}, QUERY | {"max": 9.5}, "`max` went from `9.5` to `10`"),
        ("dependencies", {"forbid": "types-a"}, {"forbid": "types-*"}, "`types-*` is no longer forbidden"),
        ("dependencies", {"forbid": "a", "groups": "dev"}, {"forbid": "a"}, "`groups` was set to"),
        ("layers", {"layers": ["a", "c"]}, {"layers": ["a", "b", "c"]}, "`b` is no longer a layer"),
        ("layers", {"layers": ["a", "b"]}, {"layers": [["a", "b"]]}, "`a` may now import `b`"),
        ("cycles", {"among": "a"}, {"among": "a", "recursive": True, "depth": 1}, "`recursive` went from"),
        ("command", {"run": "lint"}, {"run": "lint", "output": "sarif"}, "`output` went from"),
        ("command", {"run": "lint"}, {"run": "lint", "evidence": "ok"}, "the same `evidence`"),
    ],
)
def test_an_edit_is_free_one_way_and_put_in_words_the_other(kind, looser, tighter, words):
    assert said(kind, looser, tighter) == ""
    assert words in said(kind, tighter, looser)


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("text", {"forbid": ["a", "b"]}, {"forbid": "b|a"}),
        ("text", {"forbid": r"a\.(b|c)"}, {"forbid": "a[.](?:c|b)"}),
        (
            "code",
            PYTHON | {"forbid": "f($A,$$$REST)"},
            {"language": "py", "forbid": {"pattern": "f($X, $$$)"}},
        ),
        ("files", {"forbid": "*.{a,b}"}, {"forbid": ["**/*.b", "*.a"]}),
        ("data", {"query": "$['a']", "equals": 1}, {"query": "$.a", "one_of": [1]}),
        ("dependencies", {"forbid": "Typing_Extensions"}, {"forbid": "typing-extensions"}),
        ("layers", {"layers": [["a", "b"], "c"]}, {"layers": [["b", "a"], ["c"]]}),
        ("command", {"run": "lint src"}, {"run": ["lint", "src"], "timeout": 5}),
    ],
)
def test_the_same_rule_in_another_spelling_is_no_edit(kind, one, other):
    paths = ["src/requirements.txt"]
    assert said(kind, one, other, paths=paths) == said(kind, other, one, paths=paths) == ""


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("data", QUERY | {"equals": True}, QUERY | {"equals": 1}),
        ("code", PYTHON | {"forbid": "f('a, b')"}, PYTHON | {"forbid": "f('a,b')"}),
        ("code", PYTHON | {"forbid": "f($A)"}, {"language": "ruby", "forbid": "f($A)"}),
        ("command", {"run": "a\nb"}, {"run": "a b"}),
        ("command", {"run": "grep 'a b'"}, {"run": "grep 'a  b'"}),
        ("review", {"by": "security"}, {"by": "anyone"}),
    ],
)
def test_rules_that_only_look_alike_differ(kind, one, other):
    assert said(kind, one, other) and said(kind, other, one)


def test_a_dot_does_not_nest_in_javascript():
    edit = "imports", {"allow": "lodash"}, {"allow": ["lodash", "lodash.merge"]}
    assert said(*edit, paths=["src/a.py"]) == ""
    assert said(*edit, paths=["src/a.ts", "src/a.py"]) == "`lodash.merge` is now allowed"


def test_a_name_may_go_with_what_it_named():
    edit = "layers", {"within": "shop", "layers": ["a", "b", "c"]}, {"within": "shop", "layers": ["a", "c"]}
    assert said(*edit, gone=["shop/b"]) == ""
    assert said(*edit, gone=["b"]) == "`b` is no longer a layer"
    assert said("text", {"forbid": ["old", "a"]}, {"forbid": "a"}, (["src", "old"], "src"), gone=["old"]) == (
        "`old` is no longer forbidden"
    )


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("src", "**", ""),
        ("src", "src/**", ""),
        ("src/*.py", "*.py", ""),
        ("src", {"include": ["src", "lib"], "exclude": "lib/gen"}, ""),
        ("*.py", {"include": ["*.py", "*.ts"], "exclude": "*.d.ts"}, ""),
        ({"exclude": "tests"}, {"exclude": "tests/data"}, ""),
        ({"where": {"text": "a"}}, {"where": {"text": ["a", "b"]}}, ""),
        ("src", "src/*.py", "`src` is no longer in its scope"),
        ("src", {"include": "src", "exclude": "src/later"}, "`src/later` is now excluded"),
        ("**", {"unless": {"text": "noqa"}}, "files with `noqa` are now left out"),
        ("**", {"where": {"text": "a"}}, "only files with `a` are now in its scope"),
    ],
)
def test_a_scope_may_only_widen(before, after, words):
    assert said("text", {"forbid": "x"}, {"forbid": "x"}, (before, after)) == words


def test_where_one_match_is_enough_a_scope_may_only_narrow():
    check = {"require": "x", "anywhere": True}
    assert said("text", check, check, ("**", "src")) == ""
    assert "easier to meet" in said("text", check, check, ("src", "**"))


def test_what_is_said_of_two_globs_holds_for_every_path():
    rng, shown = random.Random(1), 0
    names = ["a", "b", "ab", "ba"]
    paths = ["/".join(rng.choices(names, k=rng.randint(1, 4))) for _ in range(300)]
    for _ in range(3000):
        parts = ["a", "b", "*", "**", "a*", "*a", "?", "*?"]
        one, other = ("/".join(rng.choices(parts, k=rng.randint(1, 3))) for _ in range(2))
        first, second = (set(filter(globs.matcher((glob,)), paths)) for glob in (one, other))
        if glob_within(one, [other]):
            shown += 1
            assert first <= second, (one, other)
        assert globs_may_overlap(one, [other]) or not first & second, (one, other)
    assert shown > 300


def test_what_is_said_of_two_expressions_holds_for_every_text():
    rng, shown = random.Random(2), 0
    parts = [
        "a",
        "b",
        "A",
        "(a|b)",
        "(?:ab|b)",
        "a?",
        "b+",
        "(ab)?",
        "[^a]",
        r"\b",
        "^",
        "$",
        "|",
        r"\.",
        ".",
    ]
    texts = ["".join(rng.choices("abA. ", k=rng.randint(1, 5))).encode() for _ in range(100)]
    for _ in range(4000):
        one, other = (
            rng.choice(["", "", "(?i)"]) + "".join(rng.choices(parts, k=rng.randint(1, most)))
            for most in (4, 2)
        )
        if regex_within(one, [other]) and not re.search(r"^\||\|$", other):
            shown += 1
            first, second = compile_regex(one), compile_regex(other)
            assert all(second.search(text) for text in texts if first.search(text)), (one, other)
    assert shown > 100
