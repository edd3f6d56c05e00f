import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from claude_events import Conversation
from sandbox import NO_TODO, Sandbox

from adr_ledger.agents import conversations


@pytest.fixture
def claude(repo):
    repo.constraints(NO_TODO).write({"src/old.py": "TODO\n"})
    return Conversation(repo)


def test_old_violations_are_noted_and_never_block(claude, repo):
    briefing = claude.start()["hookSpecificOutput"]
    assert briefing["hookEventName"] == "SessionStart"
    assert "c: 1 finding, the first at src/old.py:1:1" in briefing["additionalContext"]
    repo.write({"src/old.py": "\nTODO\n"})
    assert claude.stop() == {}
    assert not (repo.root / ".adr").exists()


def test_three_strikes_and_a_fix_clears_them(claude, repo):
    claude.start()
    for _ in range(2):
        repo.write({"src/a.py": "TODO"})
        claude.start("compact")
        answers = [claude.stop() for _ in range(5)]
        assert [answer.get("decision") for answer in answers] == ["block"] * 3 + [None] * 2
        assert "src/a.py:1:1" in answers[0]["reason"] and "old.py" not in answers[0]["reason"]
        assert answers[3].keys() == {"systemMessage"} and "src/a.py" in answers[3]["systemMessage"]
        repo.write({"src/a.py": ""})
        assert claude.stop() == {}


def test_other_findings_start_the_count_again(claude, repo):
    claude.start()
    repo.write({"src/a.py": "TODO"})
    for _ in range(4):
        claude.stop()
    repo.write({"src/b.py": "TODO"})
    assert claude.stop()["decision"] == "block"


def test_two_conversations_at_once(repo):
    repo.constraints({"scope": "src", "check": {"type": "files", "companion": "tests/{name}"}})
    repo.write({"src/a.py": "", "tests/a.py": ""})
    one, two = both = [Conversation(repo, name, as_process=True) for name in ("one", "../two")]
    with ThreadPoolExecutor() as pool:
        list(pool.map(Conversation.start, both))
        assert one.write("src/b.py", "b = 1") is None
        repo.write({"src/b.py": "b = 1"})
        assert [answer.get("decision") for answer in pool.map(Conversation.stop, both)] == ["block", None]
    one.run = two.run = repo.adr
    repo.write({"src/b.py": "b = 2"})  # through a shell, so it could be either's
    assert [one.stop().get("decision") for _ in range(3)] == ["block", "block", None]
    assert two.stop()["decision"] == "block"


def test_with_no_start_the_last_commit_is_the_measure(claude, repo):
    repo.commit()
    repo.write({"src/a.py": "TODO"})
    reason = claude.stop()["reason"]
    assert "src/a.py" in reason and "old.py" not in reason


def test_a_rule_left_with_nothing_to_examine_blocks(claude, repo):
    claude.start()
    (repo.root / "src").rename(repo.root / "lib")
    assert "vacuous" in claude.stop()["reason"]


def test_a_ledger_changed_through_the_shell_is_told_once(claude, repo):
    claude.start()
    repo.write({"src/a.py": "TODO"}).adr("baseline", "c")
    assert "changed during this conversation" in claude.stop()["systemMessage"]
    assert claude.stop() == {}


def test_a_broken_ledger_never_traps(claude, repo):
    claude.start()
    repo.write({"constraints/all.yaml": "id: ["})
    assert [claude.stop().get("decision") for _ in range(4)] == ["block"] * 3 + [None]
    late = Conversation(repo, "late", as_process=True)
    for answer in (late.start(), late.stop()):
        assert answer.keys() == {"systemMessage"} and "constraints/all.yaml" in answer["systemMessage"]


def test_with_nowhere_to_count_strikes_it_tells_the_person(claude, repo, own_home):
    repo.commit()
    (own_home / ".cache").write_text("")
    repo.write({"src/a.py": "TODO"})
    answer = claude.stop()
    assert answer.keys() == {"systemMessage"} and "src/a.py" in answer["systemMessage"]


def test_old_conversations_are_forgotten(claude, repo, own_home, monkeypatch):
    monkeypatch.setattr(conversations, "MAX_CONVERSATIONS", 2)
    for name in "abcd":
        Conversation(repo, name).start()
    assert len(list(own_home.glob(".cache/**/conversations/*"))) == 2


def test_a_file_from_an_earlier_conversation_is_no_excuse(repo):
    repo.constraints({"scope": "src", "check": {"type": "files", "companion": "tests/{name}"}})
    assert Conversation(repo, "yesterday").write("src/a.py", "a = 1") is None
    repo.write({"src/a.py": "a = 1", "tests/a.py": ""})
    today = Conversation(repo, "today", as_process=True)
    today.start()
    (repo.root / "tests/a.py").unlink()
    assert today.stop()["decision"] == "block"


def test_going_to_another_project_does_not_leave_the_work_behind(claude, repo, tmp_path):
    other = Sandbox(tmp_path / "other").write({"constraints/all.yaml": "id: ["})
    claude.start()
    repo.write({"src/a.py": "TODO"})
    answer = claude.send("Stop", cwd=str(other.root))
    assert "src/a.py" in answer["reason"] and "constraints/all.yaml" in answer["systemMessage"]


def test_a_project_that_was_edited_from_outside_is_checked(claude, repo, tmp_path):
    other = Sandbox(tmp_path / "other").write({"src/a.py": "", "tests/a.py": ""})
    other.constraints({"scope": "src", "check": {"type": "files", "companion": "tests/{name}"}}).commit()
    claude.start()
    assert claude.write("../other/src/b.py", "") is None
    other.write({"src/b.py": ""})
    assert all(said in claude.stop()["reason"] for said in ("src/b.py", str(other.root)))
    shutil.rmtree(other.root)
    assert claude.stop() == {}


def test_a_frozen_path_changed_through_the_shell_blocks(repo):
    check = {"type": "changes", "forbid": "frozen", "companion": "NEWS"}
    repo.constraints({"check": check}).write({"frozen/1.sql": "", "frozen/2.sql": ""}).commit()
    claude = Conversation(repo.write({"frozen/1.sql": "by the person"}))
    claude.start()
    repo.write({"src/a.py": ""})
    assert claude.stop() == {}
    (repo.root / "frozen/2.sql").unlink()
    reason = claude.stop()["reason"]
    assert "frozen/2.sql" in reason and "frozen/1.sql" not in reason


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".adr/trust.yaml", "keys: []"),
        (".adr/config.yaml", "agents: {claude: {edit: '**'}}"),
        (".claude/settings.json", "{}"),
        ("constraints/all.yaml", ""),
        ("schema.json", "{}"),
    ],
)
def test_the_person_is_told_which_rules_changed(claude, repo, path, text):
    repo.write({"schema.json": '{"required": ["a"]}', "a.json": '{"a": 1}'})
    repo.constraints({"scope": "a.json", "check": {"type": "data", "schema": "schema.json"}})
    repo.adr("hook", "install", "claude")
    claude.start()
    repo.write({".claude/settings.local.json": '{"permissions": {"allow": ["Read"]}}'})
    assert claude.stop() == {}
    repo.write({path: text})
    assert path in claude.stop()["systemMessage"]


@pytest.mark.parametrize("source", ["fork", "resume"])
def test_a_fork_answers_for_its_parents_work(claude, repo, source):
    repo.commit()
    claude.start()
    repo.write({"src/a.py": "TODO"})
    fork = Conversation(repo, "fork")
    assert "a.py" not in str(fork.start(source))
    reason = fork.stop()["reason"]
    assert "src/a.py" in reason and "old.py" not in reason


def test_the_agent_hears_of_a_drift_once(repo):
    poles = {name: {"means": name, "measure": {"type": "text", "count": name}} for name in ("x", "y")}
    tension = {"id": "t", "kind": "tension", "scope": "src", "poles": poles, "reference": {"x": 5, "y": 5}}
    repo.constraints(tension).write({"src/a.py": "x y\n" * 5})
    claude = Conversation(repo)
    claude.start()
    assert claude.stop() == {}
    repo.write({"src/b.py": "y\n" * 20})
    assert "drifted toward y (x 5, from 5; y 25, from 5)" in claude.stop()["reason"]
    assert claude.stop() == {}
    later = Conversation(repo, "later")
    assert "broken" not in str(later.start()) and later.stop() == {}
