"""A baseline entry covers its finding and no worse one, and when a new entry is a loosening."""

import json

import pytest
from change_sandbox import OTHER, against_base, assert_free, assert_stopped, start
from claude_events import Conversation

PATH = ".adr/baselines/c.txt"
NO_CYCLES = {"scope": "src", "check": {"type": "cycles", "among": "src"}}
RING = {
    "src/a.ts": "import './b';\nimport './c';\n",
    "src/b.ts": "import './a';\n",
    "src/c.ts": "import './b';\n",
}


def size(limit):
    return {"scope": "src/a.py", "check": {"type": "size", "max_lines": limit}}


def text(*forbid):
    return {"scope": "src", "check": {"type": "text", "forbid": list(forbid)}}


def lines(count):
    return {"src/a.py": "x = 1\n" * count}


def rebaselined(repo, constraint, files=None):
    assert repo.write(files or {}).constraints(constraint, OTHER).adr("baseline", "c").exit == 0
    return against_base(repo)


def moved(done):
    (result,) = (each for each in done.json["base"]["results"] if each["constraint"] == "c")
    return done.result()["verdict"], len(result["new"]), len(result["fixed"])


def test_a_baselined_file_may_shrink_and_may_not_grow(repo):
    start(repo, size(2), lines(5), baseline=True)
    assert moved(against_base(repo.write(lines(4)))) == ("waived", 0, 0)
    assert moved(done := against_base(repo.write(lines(6)))) == ("violated", 1, 0)
    assert "since it was baselined" in done.result()["findings"][0]["message"]
    assert "(unchanged)" in repo.adr("baseline", "--prune").out
    assert_stopped(rebaselined(repo, size(2)), "baseline-grown")
    assert_free(rebaselined(repo, size(2), lines(3)))
    assert repo.write(lines(4)).validate().exit == 1


def test_the_hook_agrees_with_the_baseline(repo):
    conversation = Conversation(start(repo, size(2), lines(5), baseline=True))
    assert [conversation.write(*lines(count).popitem()) for count in (4, 6)] == [None, "deny"]


def test_a_baselined_line_may_move_and_be_indented_and_may_not_change(repo):
    start(repo, text(r"eval\("), {"src/a.py": "eval('1+1')\n"}, baseline=True)
    assert repo.write({"src/a.py": "if a:\r\n    eval( '1+1' )\r\n"}).validate().exit == 0
    assert moved(against_base(repo.write({"src/a.py": "eval(body)\n"}))) == ("violated", 1, 0)


def test_a_baselined_result_of_a_command_covers_only_its_line(repo):
    place = {"artifactLocation": {"uri": "src/a.py"}, "region": {"startLine": 1}}
    result = {"message": {"text": "Use of eval"}, "locations": [{"physicalLocation": place}]}
    files = {"src/a.py": "eval('1+1')\n", "log.json": json.dumps({"runs": [{"results": [result]}]})}
    check = {"type": "command", "run": "cat log.json", "output": "sarif"}
    assert start(repo, {"scope": "src", "check": check}, files, baseline=True).validate().exit == 0
    assert repo.write({"src/a.py": "eval(body)\n"}).validate().exit == 1


def test_editing_a_line_that_already_failed_adds_no_finding(repo):
    start(repo, text("TODO"), {"src/a.py": "a = 1  # TODO\n"})
    assert moved(against_base(repo.write({"src/a.py": "a = 2  # TODO\n"}))) == ("violated", 0, 0)


def test_a_baselined_cycle_may_lose_a_member_and_may_not_gain_one(repo):
    start(repo, NO_CYCLES, RING, baseline=True)
    assert repo.write({"src/c.ts": "export {};\n"}).validate().exit == 0
    assert repo.write({"src/c.ts": "import './d';\n", "src/d.ts": "import './b';\n"}).validate().exit == 1


def test_a_baselined_cycle_follows_a_renamed_member(repo):
    start(repo, NO_CYCLES, RING, baseline=True).git("mv", "src/c.ts", "src/d.ts")
    repo.write({"src/a.ts": "import './b';\nimport './d';\n"}).adr("mv", "src/c.ts", "src/d.ts")
    assert_free(done := against_base(repo))
    assert moved(done) == ("waived", 0, 0)


@pytest.mark.parametrize(("count", "is_free"), [(4, True), (5, False)])
def test_only_what_a_tighter_limit_newly_finds_may_be_baselined(repo, count, is_free):
    done = rebaselined(start(repo, size(4), lines(3)), size(2), lines(count))
    assert done.exit == (0 if is_free else 1)


def test_an_entry_for_a_new_finding_may_leave_no_room(repo):
    assert_free(rebaselined(start(repo, size(4), lines(3)), size(2)))
    assert_stopped(
        against_base(repo.write({PATH: repo.read(PATH).replace("<=3", "<=900")})), "baseline-grown"
    )


def test_a_tightening_is_no_cover_for_what_the_old_rule_finds(repo):
    start(repo, text("TODO"), {"src/a.py": "# FIXME\n# TODO\n"}, baseline=True)
    assert_free(rebaselined(repo, text("(?i)TODOS?", "FIXME")))
    done = rebaselined(repo, text("TODO", "FIXME"), {"src/b.py": "# TODO\n"})
    assert_stopped(done, "baseline-grown")
    assert done.json["changes"][0]["detail"] == "its baseline lets in 1 new or worse finding: src/b.py"
