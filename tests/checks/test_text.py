import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox import NO_TODO

from adr_ledger.source import probes
from adr_ledger.source.probes import Source


def text_rule(**keys):
    return {"scope": "src", "check": {"type": "text", **keys}}


def hits(pattern, text, flag="-"):
    return probes.text_engine((flag + pattern,))(Source(text.encode())).get(flag + pattern, [])


@pytest.mark.parametrize(
    ("pattern", "text", "places"),
    [
        ("b", "ab\néb b", [(1, 2), (2, 2), (2, 4)]),
        (r"^\s*x", "\n\n  x\n", [(3, 1)]),
        (r"a\s+b", "a\nb\na b\n", [(3, 1)]),
        (r"a[^;]*b", "a\nb\n", []),
        (r"a\n\s*b", "a\n b\n", [(1, 1)]),
        (r"(?s)a.b", "a\nb\n", [(1, 1)]),
        (r"a[\s\S]b", "a\nb\n", [(1, 1)]),
        (r"a[^\n]*\sb", "a\nb\n", []),
        (r"^\s*x\n", "\n\n  x\n", [(3, 1)]),
        ("^$", "a\n\nb\n", [(2, 1)]),
        ("$", "é\nb", [(1, 2), (2, 2)]),
        ("^.{3,}$", "éé\nabc\n", [(2, 1)]),
    ],
)
def test_a_match_stays_in_its_line_unless_the_pattern_names_a_break(pattern, text, places):
    assert [hit[:2] for hit in hits(pattern, text)] == places


def test_multiline_lets_white_space_cross_lines(repo):
    files = {"src/a.py": "try:\n  x\nexcept:\n  pass\n"}
    assert repo.judge(text_rule(forbid=r"except:\s*pass"), files).exit == 0
    assert repo.judge(text_rule(forbid=r"except:\s*pass", multiline=True)).places() == ["src/a.py:3"]


_ATOM = st.sampled_from(["a", "b", " ", r"\s", r"\w", ".", "[^a]", "é", "(a|b )"])
_BODY = st.lists(st.tuples(_ATOM, st.sampled_from(["", "+", "{2}"])).map("".join), min_size=1, max_size=3)
_PATTERN = st.tuples(st.sampled_from(["", "^"]), _BODY.map("".join), st.sampled_from(["", "$"])).map("".join)


@given(st.lists(_PATTERN, min_size=1, max_size=5, unique=True), st.text("ab é\n", max_size=30))
def test_the_set_finds_what_each_pattern_finds_line_by_line(patterns, text):
    found = probes.text_engine(tuple("-" + p for p in patterns))(Source(text.encode()))
    for pattern in patterns:
        lines = enumerate(text.split("\n"), 1)
        wanted = [
            (n, m.start() + 1, len(m[0]), m[0]) for n, line in lines for m in re.finditer(pattern, line, re.A)
        ]
        assert found.get("-" + pattern, []) == wanted


def test_a_match_that_starts_in_a_region_is_passed_over(repo):
    text = 'é "x" x\n"#" x # x\n/* x\nx */x\n'
    check = {"type": "text", "forbid": "x", "outside": ['"[^"]*"', "#.*", r"/\*(?s:.*?)\*/"]}
    findings = repo.judge({"scope": "a.c", "check": check}, {"a.c": text}).result()["findings"]
    assert [(each["line"], each["column"]) for each in findings] == [(1, 7), (2, 5), (4, 5)]


def test_a_match_that_is_passed_over_hides_no_later_one(repo):
    check = {"type": "text", "forbid": r"eval\(.*\)", "outside": '"[^"]*"'}
    done = repo.judge({"scope": "a.c", "check": check}, {"a.c": 'log("eval(", eval(x))\n'})
    assert [(each["line"], each["column"]) for each in done.result()["findings"]] == [(1, 14)]


def test_a_set_that_runs_out_of_memory_loses_nothing(monkeypatch):
    monkeypatch.setattr("re2.Set.Match", lambda self, text: None)
    assert set(probes.text_engine(("-a", "-b", "-c"))(Source(b"ab"))) == {"-a", "-b"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(repo, encoding, line_end):
    content = "TODO\ndéjà\nTODO\n".replace("\n", line_end).encode(encoding)
    assert repo.judge(text_rule(forbid="^TODO$"), {"src/a": content}).places() == ["src/a:1", "src/a:3"]


@pytest.mark.parametrize(
    ("path", "text", "check"),
    [
        (
            "go.mod",
            "module m\rrequire a.example/x v1.0.0\r",
            {"type": "dependencies", "forbid": "a.example/x"},
        ),
        ("a.py", "# c\rimport pickle\r", {"type": "imports", "forbid": "pickle"}),
        ("a.py", "x = 1\n# c\rimport pickle\n", {"type": "imports", "forbid": "pickle"}),
    ],
)
def test_a_carriage_return_hides_nothing(repo, path, text, check):
    assert repo.judge({"scope": path, "check": check}, {path: text}).exit == 1


def test_require_means_each_file_and_anywhere_means_one(repo):
    files = {"src/a": "SPDX\n", "src/b": "x\n", "src/empty": ""}
    assert repo.judge(text_rule(require="SPDX"), files).places() == ["src/b", "src/empty"]
    assert repo.judge(text_rule(require="SPDX", anywhere=True)).exit == 0
    assert repo.judge(text_rule(require=["SPDX", "other"], anywhere=True)).places() == ["."]


def test_where_and_unless_narrow_a_scope(repo):
    files = {"src/a": "@route\n", "src/b": "@route\n@login\n", "src/c": "x\n", "src/d": "@route @public\n"}
    scope = {"include": "src", "where": {"text": "@route"}, "unless": {"text": ["@public", "@open"]}}
    done = repo.judge(text_rule(require="@login") | {"scope": scope}, files)
    assert (done.places(), done.result()["scope"]["files"]) == (["src/a"], 2)


def test_a_file_that_where_cannot_read_is_not_dropped(repo, monkeypatch):
    monkeypatch.setattr("adr_ledger.repo.work_tree.MAX_FILE_BYTES", 400)
    scope = {"include": "src", "where": {"text": "x"}}
    done = repo.judge(NO_TODO | {"scope": scope}, {"src/a": "x", "src/big": "x TODO" * 100})
    assert (done.exit, done.result()["scope"]["unread"]) == (3, [{"path": "src/big", "cause": "too large"}])


def test_too_many_matches_cannot_be_waived_into_a_pass(repo, monkeypatch):
    for module in ("checks.base", "source.probes"):
        monkeypatch.setattr(f"adr_ledger.{module}.MAX_HITS_IN_A_FILE", 3)
    waiver = {"paths": "src", "reason": "r", "owner": "o", "expires": "2999-01-01"}
    assert (
        repo.judge(NO_TODO | {"waivers": waiver}, {"src/a": "TODO\n" * 9}).result()["verdict"]
        == "unevaluable"
    )


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"forbid": "\bTODO\b"}, "backspace"),
        ({"forbid": r"\bé"}, "ASCII"),
        ({"forbid": r"café\b"}, "ASCII"),
        ({"forbid": "(unclosed"}, "(unclosed"),
        ({"forbid": "a(?!b)"}, "look-around"),
        ({"forbid": r"\r\n"}, "CRLF"),
        ({"forbid": r"\b(?:x|über)\b"}, "ASCII"),
        ({"forbid": r"(café|x)\b"}, "ASCII"),
        ({"forbid": r"[\r]$"}, "CRLF"),
        ({"forbid": r"\r"}, "CRLF"),
        ({"forbid": "${HOME}"}, "dollar sign"),
        ({"forbid": r"$\(curl"}, "dollar sign"),
        ({"forbid": ["0-9"]}, "as a list"),
        ({"forbid": "$HOME"}, "dollar sign"),
        ({"forbid": "TODO\n"}, "line break"),
        ({"forbid": ""}, "is empty"),
        ({"forbid": []}, "could never fire"),
        ({"forbid": "a" * 20_001}, "at most"),
        ({"require": "x*"}, "could never fail"),
        ({"require": "^.{0,80}$"}, "could never fail"),
        ({"require": "^[^A-Z]*$"}, "could never fail"),
        ({"count": "x"}, "tension"),
        ({"forbid": "x", "anywhere": True}, "goes with"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_pattern_that_could_never_fire_is_a_ledger_error(repo, keys, said):
    done = repo.judge(text_rule(**keys), {"src/a": ""})
    assert done.exit == 2
    assert said in done.err


@pytest.mark.parametrize(
    "pattern",
    [
        r"\$HOME",
        r"[$]x",
        r"(^|\s)x",
        r"[^a]",
        r"a$|b",
        r"\\bé",
        r"\Q$a\E",
        r"(?i)^x",
        r"a\r?\nb",
        r"a(\r\n|\n)b",
        r"\b(xéx)\b",
        r"a$\n\s*b",
        r"(a$)",
    ],
)
def test_sound_patterns_are_not_refused(repo, pattern):
    assert repo.judge(text_rule(forbid=pattern), {"src/a": ""}).exit == 0
