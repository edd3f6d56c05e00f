import unicodedata
from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adr_ledger.model import globs
from adr_ledger.model.ledger import Scope
from adr_ledger.repo.tree import expand

OWN = ("decisions", "constraints", ".adr")


@pytest.mark.parametrize(
    ("glob", "matching", "others"),
    [
        ("src", ["src", "src/a", "src/a/b"], ["src2/a", "x/src/a"]),
        ("src/", ["src/a"], ["x/src/a"]),
        ("*.py", ["a.py", "a/b/.c.py"], ["a.pyi", "a.py/b"]),
        ("./*.py", ["a.py"], ["a/b.py"]),
        ("src/*", ["src/a"], ["src/a/b"]),
        ("src/*/", ["src/a/b/c"], ["src/a"]),
        ("*.egg-info/", ["x/a.egg-info/b"], ["a.egg-info"]),
        ("src/**", ["src/a", "src/a/b"], ["src"]),
        ("**/tests", ["tests/a", "x/y/tests/a"], ["xtests/a"]),
        ("a/**/b/*.py", ["a/b/c.py", "a/x/y/b/c.py"], ["a/b/x/c.py"]),
        ("{a,b/{c,d}}/*.{x,y}", ["a/f.x", "b/d/f.y"], ["b/f.x"]),
        ("{*.py,setup.cfg}", ["a/b.py", "setup.cfg"], ["a/setup.cfg"]),
        ("app/[id]", ["app/[id]/p"], ["app/i/p"]),
        ("{{name}}/x", ["{{name}}/x"], ["name/x"]),
        ("a?c", ["abc", "x/abc"], ["a/c", "ac"]),
        (".", ["a", "a/b"], []),
        ("café/*", ["café/a", unicodedata.normalize("NFD", "café/a")], ["cafe/a"]),
        ("K/*K", ["\u212a/\u212a"], ["K/k"]),
        ("*", ["line\nbreak"], []),
    ],
)
def test_what_a_glob_matches(glob, matching, others):
    paths = sorted(matching + others)
    assert expand(Scope((glob,)), paths, OWN).paths == tuple(sorted(matching))
    assert [path for path in paths if globs.matcher((glob,))(path)] == sorted(matching)


@pytest.mark.parametrize(
    "glob",
    [
        "",
        "!a",
        "a**",
        "/etc",
        "../a",
        "a/../b",
        "C:/a",
        "a\\b",
        "{a,b",
        "*.{pem}",
        "*.pem, *.key",
        "*.pem, id_rsa",
        "{a,b}" * 11,
    ],
)
def test_globs_that_are_refused(glob):
    with pytest.raises(ValueError, match=r"glob|`"):
        globs.parse(glob)


@pytest.mark.parametrize(
    ("glob", "path"),
    [
        ("Notes *.{md, txt}", "Notes 1.txt"),
        ("app/(shop)/*.tsx", "app/(shop)/a.tsx"),
        ("a, b/*.md", "a, b/c.md"),
    ],
)
def test_spaces_and_brackets_can_be_meant(glob, path):
    assert globs.matcher((glob,))(path)


@pytest.mark.parametrize("kind", ["files", "changes"])
@pytest.mark.parametrize("separator", [",", ", ", ";", "|", " | ", " "])
@pytest.mark.parametrize("names", [("src/*.pem", "src/*.key"), (".env*", "id_rsa"), (".env", "*.pem")])
def test_several_forbidden_names_in_one_text_are_refused(repo, kind, separator, names):
    done = repo.judge({"scope": "**", "check": {"type": kind, "forbid": separator.join(names)}}, {".env": ""})
    assert (done.exit, "several globs go in a list" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("glob", "name"),
    [("* *", "a b"), ("*;*", "a;b"), ("*,v", "a,v"), ("Untitled *.md", "Untitled 1.md"), ("a?b", "a,b")],
)
def test_a_forbidden_name_can_hold_such_a_sign(repo, glob, name):
    done = repo.judge({"scope": "**", "check": {"type": "files", "forbid": glob}}, {name: ""})
    assert done.places() == [name]


def test_a_glob_cannot_backtrack_for_ever():
    assert not globs.matcher(("*a" * 40 + "b",))("a" * 200)
    assert not globs.matcher(("**/a/" * 30 + "b",))("a/" * 100 + "c")


def _reference(pattern, names):
    if not pattern:
        return not names
    if pattern[0] == "**":
        return any(_reference(pattern[1:], names[n:]) for n in range(len(pattern) == 1, len(names) + 1))
    if not names or not fnmatchcase(names[0], pattern[0]):
        return False
    return (len(pattern) == 1 and not {"*", "?"} & set(pattern[0])) or _reference(pattern[1:], names[1:])


_SEGMENT = st.just("**") | st.text("ab*?", min_size=1, max_size=4).filter(lambda name: "**" not in name)
_NAMES = st.lists(st.text("ab", min_size=1, max_size=3), min_size=1, max_size=5)


@given(st.lists(_SEGMENT, min_size=1, max_size=5), st.lists(_NAMES, max_size=20))
def test_globs_agree_with_a_plain_recursive_matcher(pattern, paths):
    matches = globs.matcher(("./" + "/".join(pattern),))
    assert [matches("/".join(names)) for names in paths] == [_reference(pattern, names) for names in paths]


@given(st.text("ab/*{},.!\\? é", max_size=12))
def test_any_text_is_a_glob_or_is_refused(text):
    try:
        parsed = globs.parse(text)
    except ValueError:
        return
    paths = ["a", "a/b", "ab/a.b", "b/é"]
    selected = {path for glob in parsed for path in globs.select(glob, paths)}
    assert selected == set(filter(globs.matcher((text,)), paths))


def test_a_name_that_is_not_there_differs_from_a_wildcard_with_no_match():
    found = expand(Scope(("src", "tolos/**/*.py", "src/*.rs", "{src,lib}/*.py")), ["src/a.py"], OWN)
    assert found == (("src/a.py",), ("tolos", "lib"), ("src/*.rs",))


def test_the_ledger_is_in_scope_only_when_named():
    paths = [".adr/config.yaml", "a.yaml", "constraints/c.yaml", "decisions/1.yaml"]
    assert expand(Scope(("*.yaml",)), paths, OWN).paths == ("a.yaml",)
    assert expand(Scope(("decisions/*.yaml", ".adr")), paths, OWN).paths == (
        ".adr/config.yaml",
        "decisions/1.yaml",
    )


def joined(*pieces, size=8):
    return st.lists(st.sampled_from(pieces), max_size=size).map("".join)


NAMES = joined("a", "b", ".", " ", "\n", "[", "é", "e\u0301", "\udc80", size=3)
PATHS = st.lists(NAMES.filter(lambda name: name.strip(".")), min_size=1, max_size=3).map("/".join)
GLOBS = joined(*"ab.*?//{},[ !", "**", "/**/", "é", "e\u0301", "{a,b}", "\n", size=6)


def plainly_matches(segments, names):
    if not segments:
        return not names
    first, *rest = segments
    if first == "**":
        skips = range(len(names) + 1)
        return any(plainly_matches(rest, names[skip:]) for skip in skips) if rest else bool(names)
    if not names or not fnmatchcase(names[0], first.replace("[", "[[]")):
        return False
    return (not rest and not {"*", "?"} & set(first)) or plainly_matches(rest, names[1:])


@given(GLOBS, st.lists(PATHS, max_size=8))
def test_a_glob_is_refused_or_selects_what_a_plain_reading_does(text, paths):
    try:
        alternatives = globs.parse(text)
    except ValueError:
        return
    for glob in alternatives:
        expected = [
            path for path in sorted(paths) if plainly_matches(glob.segments, globs.nfc(path).split("/"))
        ]
        assert globs.select(glob, sorted(paths)) == expected
