"""`values`: what each source gives, and how the verbs compare."""

import random

import pytest
from change_sandbox import against_base, assert_stopped, branch
from claude_events import Conversation

VERSION = {"scope": "package.json", "data": "$.version"}
IN_SHIMS = {"text": 'VERSION = "(.+)"'}


def rule(scope, each, **verbs):
    verbs = {key.rstrip("_"): value for key, value in verbs.items()}
    return {"scope": scope, "check": {"type": "values", "each": each, **verbs}}


def found(done):
    return [(each["path"], each["line"], each["message"]) for each in done.result()["findings"]]


def given(repo, source, files):
    """Return the values that a source gives, each with its place."""
    nothing_real = {"scope": "other.txt", "text": "none"}
    done = repo.judge(rule("s", source, in_=nothing_real), files | {"other.txt": "none\n"})
    return [(path, line, message.split("`")[1]) for path, line, message in found(done)]


@pytest.mark.parametrize(
    ("source", "name", "text", "expected"),
    [
        ({"text": r"v=(\d)|w=(\d)"}, "a.txt", "é v=1\r\nw=2\r\n", [(1, "1"), (2, "2")]),
        ({"text": r"\d+"}, "a.txt", "a 10\n", [(1, "10")]),
        ({"text": r"<a>\s*(\w+)", "multiline": True}, "a.txt", "<a>\n  x\n", [(2, "x")]),
        ({"text": r"v=(\d)", "outside": "#.*"}, "a.txt", "# v=1\nv=2 # v=3\n", [(2, "2")]),
        ({"text": r"\w+", "extract": "^get(.+)"}, "a.txt", "getA setB\n", [(1, "A")]),
        ({"data": "$.a"}, "a.yaml", "a:\n- 3.10\n- true\n- x\n-\n", [(2, "3.10"), (3, "true"), (4, "x")]),
        ({"data": "$.a"}, "a.json", '{"a": ["x", "x"]}', [(1, "x"), (1, "x")]),
        ({"data": "$.p.v"}, "a.xml", '<p>\n<v k="1">2.0</v></p>', [(2, "2.0")]),
        ({"keys": "$.t"}, "a.toml", "[t]\nx = 1\ny = 2\n", [(2, "x"), (3, "y")]),
        ({"keys": "$.variable"}, "a.tf", '\nvariable "x" {}\n', [(2, "x")]),
        (
            {"code": "add($VALUE)", "language": "python"},
            "a.py",
            "add('x')\n# add(y)\nadd(\n  z)\nadd('a' + 'b')\n",
            [(1, "x"), (4, "z"), (5, "'a' + 'b'")],
        ),
        (
            {"code": "__all__ = [$$$VALUE]", "language": "python"},
            "a.py",
            "__all__ = [\n  'a',  # first\n  \"b\",\n]\n",
            [(2, "a"), (3, "b")],
        ),
    ],
)
def test_what_a_source_gives(repo, source, name, text, expected):
    assert [each[1:] for each in given(repo, source, {f"s/{name}": text})] == expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("s/{value}_*.sql", [("s/01_add_users.sql", "01")]),
        ("{value}.py", [("s/a/b.py", "b"), ("s/a/c.py", "c")]),
        ("s/{value...}.py", [("s/a/b.py", "a/b"), ("s/a/c.py", "a/c")]),
        ("s/{value}/**", [("s/a", "a")]),
        ("s/{value}/", [("s/a", "a")]),
        ("s/{{value}.sql,{value}/b.py}", [("s/01_add_users.sql", "01_add_users"), ("s/a/b.py", "a")]),
    ],
)
def test_what_a_path_gives(repo, template, expected):
    files = dict.fromkeys(["s/01_add_users.sql", "s/a/b.py", "s/a/c.py"], "")
    assert [(path, value) for path, _, value in given(repo, {"path": template}, files)] == expected


def test_a_finding_names_the_other_side(repo):
    files = {"package.json": '{\n"version": "2"}', "s/a.py": 'VERSION = "2"\n', "s/b.py": 'VERSION = "1"\n'}
    done = repo.judge(rule("s", IN_SHIMS, in_=VERSION), files)
    assert found(done) == [("s/b.py", 1, "`1` differs from `2` at package.json:2")]


def test_a_name_that_a_list_lacks_is_not_said_to_differ_from_its_only_name(repo):
    files = {"s/en.json": '{"hello": 1,\n"bye": 2}', "fr.json": '{"hello": 1}'}
    done = repo.judge(rule("s", {"keys": "$"}, in_={"scope": "fr.json", "keys": "$"}), files)
    assert found(done) == [("s/en.json", 2, "`bye` is not among the values of `$` in fr.json")]


def test_copies_are_equal_whatever_their_line_endings(repo):
    files = {"L": "a\nb\n", "s/1": b"\xef\xbb\xbfa\r\nb", "s/2": "a\nB\n", "s/3": b"\0a"}
    done = repo.judge(rule("s", {"content": True}, in_={"scope": "L", "content": True}), files)
    assert [path for path, _, _ in found(done)] == ["s/2", "s/3"]


@pytest.mark.parametrize("verb", ["in", "not_in", "same_as"])
@pytest.mark.parametrize(
    ("manifest", "verdict"), [("{}", "vacuous"), ("{", "unevaluable"), (None, "vacuous")]
)
def test_a_second_source_that_gives_nothing_is_no_evidence(repo, verb, manifest, verdict):
    files = {"s/a.py": 'VERSION = "2"\n'} | ({"package.json": manifest} if manifest else {})
    assert repo.judge(rule("s", IN_SHIMS, **{verb: VERSION}), files).result()["verdict"] == verdict


def test_allow_empty_does_not_excuse_a_value_that_an_empty_list_lacks(repo):
    files = {"s/a.py": 'VERSION = "2"\n', "package.json": "{}"}
    assert repo.judge(rule("s", IN_SHIMS, in_=VERSION) | {"allow_empty": True}, files).exit == 1


def test_comparing_values_with_themselves_is_no_evidence(repo):
    done = repo.judge(rule("s", IN_SHIMS, in_=IN_SHIMS | {"scope": "**"}), {"s/a.py": 'VERSION = "2"\n'})
    assert done.result()["verdict"] == "vacuous"


@pytest.mark.parametrize("seed", range(12))
def test_the_verbs_agree_with_sets(repo, seed):
    draw = random.Random(seed)
    ours, theirs = ([draw.choice(["a-b", "AB", "c", "d", "e"]) for _ in range(4)] for _ in "12")
    loosely = bool(seed % 2)
    a, b = ([each.replace("-", "").lower() if loosely else each for each in side] for side in (ours, theirs))
    lacking = [("a.txt", line) for line, each in enumerate(a, 1) if each not in b]
    expected = {
        "in": lacking,
        "not_in": [("a.txt", line) for line, each in enumerate(a, 1) if each in b],
        "same_as": lacking + [("b.txt", line) for line, each in enumerate(b, 1) if each not in a],
        "unique": [("a.txt", line) for line, each in enumerate(a, 1) if a.count(each) > 1],
    }
    repo.write({"a.txt": "\n".join(ours), "b.txt": "\n".join(theirs)})
    for verb, places in expected.items():
        other = True if verb == "unique" else {"scope": "b.txt", "text": ".+"}
        done = repo.judge(rule("a.txt", {"text": ".+"}, loosely=loosely, **{verb: other}))
        assert [each[:2] for each in found(done)] == places, verb


def test_a_release_is_no_loosening_and_the_hook_lets_it_be_made(repo):
    repo.write({"package.json": '{"version": "1"}', "s/a.py": 'VERSION = "1"\n'})
    branch(repo.constraints(rule("s", IN_SHIMS, in_=VERSION)))
    assert Conversation(repo).write("s/a.py", 'VERSION = "2"\n') is None
    repo.write({"package.json": '{"version": "2"}'})
    assert repo.validate("--changed").result()["verdict"] == "violated"
    repo.write({"s/a.py": 'VERSION = "2"\n'})
    assert against_base(repo).exit == 0
    repo.constraints(rule("s", IN_SHIMS, in_=VERSION, loosely=True))
    assert_stopped(against_base(repo), "check-weakened")


@pytest.mark.parametrize(
    ("each", "says"),
    [
        ({"path": "docs/*.md"}, "write `{value}` once"),
        ({"code": "f($X)", "language": "python"}, "write `$VALUE`"),
        ({"text": "(", "data": "$"}, "exactly one of"),
        ({"text": "("}, "not an RE2 expression"),
        ({"data": "$["}, "not a JSONPath"),
        ({"text": "a", "scope": "s"}, "the constraint's own `scope`"),
    ],
)
def test_a_source_that_cannot_work_is_refused(repo, each, says):
    done = repo.judge(rule("s", each, unique=True), {"s/a": ""})
    assert (done.exit, says in done.err) == (2, True), done.err


def test_extract_gives_each_of_its_matches(repo):
    source = {"text": "^/api (.*)", "extract": r"@(\S+)"}
    assert given(repo, source, {"s/owners": "/api @a @b\n"}) == [("s/owners", 1, "a"), ("s/owners", 1, "b")]


def test_a_value_may_lie_in_a_region_if_its_match_starts_outside(repo):
    source = IN_SHIMS | {"outside": ['"[^"]*"', "#.*"]}
    assert given(repo, source, {"s/a": 'VERSION = "1"\n# VERSION = "2"\n'}) == [("s/a", 1, "1")]


@pytest.mark.parametrize(
    ("scope", "allow_empty", "verdict"),
    [("s/{a,b}.py", False, "vacuous"), ("s/{a,b}.py", True, "passed"), ("s", False, "passed")],
)
def test_a_file_that_is_named_in_full_must_give_a_value(repo, scope, allow_empty, verdict):
    files = {"package.json": '{"version": "2"}', "s/a.py": 'VERSION = "2"\n', "s/b.py": "VERSION = '1'\n"}
    constraint = rule(scope, IN_SHIMS, in_=VERSION) | {"allow_empty": allow_empty}
    assert repo.judge(constraint, files).result()["verdict"] == verdict


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("README.md", "unevaluable"), ("./README.md", "passed"), ("parts/{unit}/README.md", "violated")],
)
def test_a_second_source_that_could_start_in_the_unit_must_say_where_it_starts(repo, name, verdict):
    files = {"README.md": "- x\n", "parts/a/README.md": "- y\n", "parts/a/inputs": "x\n"}
    scope = {"include": "parts/*/inputs", "per": "parts/*"}
    constraint = rule(scope, {"text": ".+"}, in_={"scope": name, "text": "^- (.+)"})
    assert repo.judge(constraint, files).result()["verdict"] == verdict


def test_wildcards_in_a_path_do_not_backtrack(repo):
    files = {"s/" + "a" * 120: "", "s/aaaaaaaéaab": ""}
    assert given(repo, {"path": "s/*a*a*a*a*a*a*a{value}a*a*b"}, files) == [("s/aaaaaaaéaab", None, "é")]
