"""Units, counts and named scopes, which work alike for every type of check."""

import random

import pytest
from change_sandbox import against_base, assert_stopped, branch
from claude_events import Conversation
from sandbox import Sandbox

PARTS = {
    "parts/a/part.json": '{"tier": "gold"}',
    "parts/a/main.py": "start()\n",
    "parts/a/README.md": "a\n",
    "parts/b/part.json": '{"tier": "gold"}',
    "parts/b/main.py": "# TODO\n",
    "parts/c/part.json": '{"tier": "none"}',
    "parts/c/main.py": "# TODO\n",
    "parts/c/README.md": "c\n",
    "parts/d/notes.txt": "no code\n",
    "docs/a.md": "a\n",
    "README.md": "",
}
IS_GOLD = {"file": "part.json", "data": "$.tier", "equals": "gold"}
STARTS = {"type": "text", "require": "start", "anywhere": True}
NO_TODO = {"type": "text", "forbid": "TODO"}
TODOS = {"type": "text", "count": "TODO"}


def in_parts(check, **scope):
    return {"scope": {"include": "parts/**/*.py", "per": "parts/*", **scope}, "check": check}


def paths(done):
    return [each["path"] for each in done.result()["findings"]]


CASES = [
    (in_parts(STARTS), ["parts/b", "parts/c", "parts/d"]),
    (in_parts(STARTS, exclude="parts/d"), ["parts/b", "parts/c"]),
    (in_parts(STARTS, where=IS_GOLD), ["parts/b"]),
    (in_parts(STARTS, unless={"file": "README.md"}), ["parts/b", "parts/d"]),
    (in_parts(STARTS, where={"text": "TODO"}, unless=IS_GOLD), ["parts/c"]),
    (in_parts(NO_TODO, where=IS_GOLD), ["parts/b/main.py"]),
    (in_parts(TODOS | {"at_least": 1}), ["parts/a", "parts/d"]),
    (in_parts(TODOS | {"at_most": 0}, per="file"), ["parts/b/main.py", "parts/c/main.py"]),
    (in_parts({"type": "size", "count": "bytes", "at_most": 7}), ["parts/a"]),
    (in_parts({"type": "files", "require": "README.md"}), ["parts/b", "parts/d"]),
    (in_parts({"type": "files", "require": "parts/{unit}/README.md"}), ["parts/b", "parts/d"]),
    (in_parts({"type": "files", "require": "docs/{unit}.md"}), ["parts/b", "parts/c", "parts/d"]),
    (
        in_parts({"type": "files", "allow": ["*.py", "*.md", "part.json"]}, include="parts"),
        ["parts/d/notes.txt"],
    ),
]


@pytest.mark.parametrize(("constraint", "expected"), CASES)
def test_each_unit_is_judged_alone_and_a_slice_agrees(repo, constraint, expected):
    repo.write(PARTS).constraints(constraint).commit()
    assert paths(repo.validate()) == expected
    folder = repo.root.parent / "slice"
    exported = repo.adr("export", "c", "--output", folder, "--with-files")
    assert exported.exit == 0, exported.err
    options = ("--key", "key.pem", "--only", "c", "--against", ".", "--recheck", "--format", "json")
    (witness,) = Sandbox(folder, git=False, decision=False).adr("verify", *options).json["witnesses"]
    assert (witness["comparison"]["differences"], witness["comparison"]["rechecked"]) == ([], 1)


@pytest.mark.parametrize("seed", range(8))
def test_units_give_what_a_constraint_for_each_folder_gives(repo, seed):
    draw = random.Random(seed)
    names = ["a", "a.b", "a-b", "ab"]
    lines = ["", "start\n", "TODO\n", "TODO TODO start\n"]
    repo.write({f"p/{name}/{file}": draw.choice(lines) for name in names for file in ("x.py", "deep/y.py")})
    for check in (STARTS, NO_TODO, TODOS | {"at_least": 1, "at_most": 2}):
        apart = []
        for name in names:
            found = paths(repo.judge({"scope": f"p/{name}", "check": check}))
            apart += [f"p/{name}" if path == "." else path for path in found]
        assert paths(repo.judge({"scope": {"include": "p", "per": "p/*"}, "check": check})) == sorted(apart)


@pytest.mark.parametrize(("glob", "left"), [("parts/b", 2), ("parts/b/**", 2), ("parts/b/*.py", 3)])
def test_a_waiver_covers_a_unit_only_if_it_covers_all_of_it(repo, glob, left):
    waiver = {"paths": glob, "reason": "Soon.", "owner": "ana", "expires": "2999-01-01"}
    findings = repo.judge(in_parts(STARTS) | {"waivers": waiver}, PARTS).result()["findings"]
    assert sum(not each["waived"] for each in findings) == left


def test_a_name_stays_a_name_inside_a_pattern(repo):
    files = {"p/a.b/x.txt": "a-b\n", "p/c++/x.txt": "c++\n"}
    rule = {"scope": {"include": "p", "per": "p/*"}, "check": {"type": "text", "require": "^{unit}$"}}
    assert paths(repo.judge(rule, files)) == ["p/a.b/x.txt"]
    assert repo.judge(rule, {"p/{x,y}/x.txt": ""}).result()["verdict"] == "unevaluable"


@pytest.mark.parametrize(("module", "verdict"), [("app.lib.{unit}", "passed"), ("app.lbi.{unit}", "vacuous")])
def test_only_a_name_that_no_unit_has_is_a_slip(repo, module, verdict):
    files = {
        "app/lib/a/__init__.py": "",
        "app/api/a/v.py": "",
        "app/api/health/v.py": "",
        "app/__init__.py": "",
    }
    check = {"type": "imports", "forbid": module}
    assert repo.judge({"scope": {"per": "app/api/*"}, "check": check}, files).result()["verdict"] == verdict


@pytest.mark.parametrize(
    ("scope", "edit", "verdict"),
    [
        ({"per": "prts/*"}, {}, "vacuous"),
        ({"where": {"data": "$.tier"}}, {}, "vacuous"),
        ({"where": IS_GOLD}, {"parts/b/part.json": "{"}, "unevaluable"),
    ],
)
def test_units_that_cannot_be_chosen_are_no_pass(repo, scope, edit, verdict):
    assert repo.judge(in_parts(NO_TODO, **scope), PARTS | edit).result()["verdict"] == verdict


def test_a_sibling_brings_a_unit_into_the_scope(repo):
    branch(repo.write(PARTS | {"parts/b/main.py": ""}).constraints(in_parts(NO_TODO, where=IS_GOLD)))
    conversation = Conversation(repo)
    assert conversation.write("parts/b/main.py", "# TODO\n") == "deny"
    assert conversation.write("parts/c/main.py", "# TODO TODO\n") is None
    repo.write({"parts/c/part.json": '{"tier": "gold"}'})
    assert paths(repo.validate("--changed")) == ["parts/c/main.py"]
    (at_base,) = against_base(repo).json["base"]["results"]
    assert (at_base["verdict"], len(at_base["new"])) == ("passed", 1)


@pytest.mark.parametrize("scope", [{"exclude": "parts/a"}, {"where": IS_GOLD}, {"per": "parts"}])
def test_fewer_units_are_a_loosening(repo, scope):
    branch(
        repo.write(
            {
                "parts/a/x.py": "start\n",
                "parts/b/x.py": "start\n",
                "parts/b/part.json": PARTS["parts/b/part.json"],
            }
        ).constraints(in_parts(STARTS))
    )
    assert_stopped(against_base(repo.constraints(in_parts(STARTS, **scope))), "scope-narrowed")


def test_a_count_is_blocked_only_where_no_other_file_can_help(repo):
    repo.write({"s/a.py": "TODO\n", "s/b.py": ""})
    repo.constraints({"scope": "s", "check": TODOS | {"at_least": 1, "at_most": 1}}).commit()
    conversation = Conversation(repo)
    assert conversation.write("s/b.py", "TODO\n") is None
    assert conversation.write("s/a.py", "\n") is None
    assert conversation.write("s/b.py", "TODO TODO\n") == "deny"


def test_a_baseline_lets_a_count_fall_and_not_rise(repo):
    repo.judge({"scope": "s", "check": TODOS | {"at_most": 1}}, {"s/a.py": "TODO\n" * 4})
    assert repo.adr("baseline", "c").exit == 0
    assert [repo.write({"s/a.py": "TODO\n" * number}).validate().exit for number in (4, 3, 5)] == [0, 0, 1]


@pytest.mark.parametrize(
    ("edit", "loosens"),
    [({"at_most": 2}, False), ({"at_least": 2}, False), ({"at_most": 4}, True), ({"count": "TODO|x"}, True)],
)
def test_which_way_a_count_tightens(repo, edit, loosens):
    check = TODOS | {"at_least": 1, "at_most": 3}
    branch(repo.write({"s/a.py": "TODO TODO\n"}).constraints({"scope": "s", "check": check}))
    assert bool(against_base(repo.constraints({"scope": "s", "check": check | edit})).exit) == loosens


def test_a_named_scope_is_its_globs_to_a_claim_and_to_a_loosening(repo):
    def claim():
        return repo.validate().result()["claim"]

    repo.write({"a/x.py": "", "b/x.py": ""}).constraints({"scope": ["a", "b"], "check": NO_TODO})
    spelled_out = claim()
    branch(repo)
    repo.write({".adr/config.yaml": "scopes: {core: [a, b]}\n"})
    repo.constraints({"scope": {"named": "core"}, "check": NO_TODO})
    assert (claim(), against_base(repo).exit) == (spelled_out, 0)
    assert_stopped(against_base(repo.write({".adr/config.yaml": "scopes: {core: a}\n"})), "scope-narrowed")


def test_each_changed_file_needs_its_own_companion(repo):
    repo.write(dict.fromkeys(["en/x/a.md", "en/b.md", "de/x/a.md", "de/b.md"], "one\n"))
    check = {"type": "changes", "under": "en", "companion": "de/{path}"}
    branch(repo.constraints({"scope": "en", "check": check}))
    assert paths(against_base(repo.write({"en/x/a.md": "two\n", "de/b.md": "two\n"}))) == ["en/x/a.md"]
    assert paths(against_base(repo.write({"de/x/a.md": None}))) == ["en/x/a.md"]
    assert against_base(repo.write({"en/x/a.md": None})).exit == 0


def test_each_changed_unit_needs_its_own_changelog(repo):
    repo.write(dict.fromkeys(["p/a/x", "p/a/LOG", "p/b/x", "p/b/LOG", "p/c/x"], "one\n"))
    branch(repo.constraints({"scope": {"per": "p/*"}, "check": {"type": "changes", "companion": "LOG"}}))
    repo.write(dict.fromkeys(["p/a/x", "p/a/LOG", "p/b/x"], "two\n") | {"p/c/x": None})
    assert paths(against_base(repo)) == ["p/b/LOG"]


@pytest.mark.parametrize(
    ("constraint", "says"),
    [
        ({"scope": {"named": "core"}, "check": NO_TODO}, "has no `core`"),
        ({"scope": {"where": {"file": "a"}}, "check": NO_TODO}, "add `per`"),
        ({"scope": "s", "check": {"type": "files", "require": "{unit}.md"}}, "add `per`"),
        (in_parts({"type": "command", "run": "make"}), "takes no `per`"),
        (in_parts(TODOS | {"at_least": 0}), "needs `at_least`"),
        (in_parts(TODOS | {"at_least": 2, "at_most": 1}), "could never pass"),
        (in_parts(NO_TODO | {"at_most": 1}), "goes with `count`"),
        (in_parts(NO_TODO | TODOS | {"at_most": 1}), "cannot go with `count`"),
    ],
)
def test_keys_that_do_not_fit_are_refused(repo, constraint, says):
    done = repo.judge(constraint, PARTS)
    assert (done.exit, says in done.err) == (2, True), done.err
