import json
import os
import subprocess
import sys

import pytest
from claude_events import Conversation
from hypothesis import given, settings
from hypothesis import strategies as st
from sandbox import NO_TODO, Sandbox

from adr_ledger.checks.code.prefilter import MIN_LENGTH
from adr_ledger.query.denials import denials
from adr_ledger.repo import cache, git
from adr_ledger.repo.work_tree import would_be_listed

LAYERS = {"scope": "app", "check": {"type": "layers", "layers": ["app.top", "app.low"]}}


@pytest.fixture
def claude(repo):
    repo.constraints(NO_TODO | {"fix": "File an issue."}).write({"src/a.py": "a = 1\nb = 2\n"})
    return Conversation(repo)


def test_as_a_process(claude, repo, tmp_path):
    claude = Conversation(repo, as_process=True)
    assert claude.edit("src/a.py", "b = 2", "b = 2  # TODO", replace_all=False) == "deny"
    assert all(said in claude.reason for said in ("src/a.py:2:10", "A rule.", "File an issue.", "ADR-1"))
    assert claude.write("src/new/b.py", "b = 1\n") is None
    assert claude.tool("Write", file_path=str(tmp_path / "src/a.py"), content="TODO") is None
    assert repo.read("src/a.py") == "a = 1\nb = 2\n"
    assert not (repo.root / ".adr").exists()
    repo.write({"constraints/all.yaml": "id: ["})
    assert claude.write("src/b.py", "b = 1\n") == "ask"
    assert "constraints/all.yaml" in claude.reason


def test_only_what_an_edit_adds_blocks_it(claude, repo):
    repo.write({"src/a.py": "a = 1\nb = 2  # TODO\n"})
    assert claude.edit("src/a.py", "a = 1", "\n\na = 3") is None
    assert claude.edit("src/a.py", "a = 1", "a = 1  # TODO") == "deny"
    assert "src/a.py:1:" in claude.reason and "src/a.py:2:" not in claude.reason
    assert claude.write("docs/a.md", "TODO") is None


def test_waivers_and_baselines(claude, repo):
    waiver = {"paths": "src/old", "reason": "r", "owner": "o", "expires": "2999-01-01"}
    expired = waiver | {"paths": "src/older", "expires": "2001-01-01"}
    repo.constraints(NO_TODO | {"waivers": [waiver, expired]}).write({"src/a.py": "TODO\n"})
    assert claude.write("src/old/a.py", "TODO") is None
    assert claude.write("src/older/a.py", "TODO") == "deny"
    assert repo.adr("baseline", "c").exit == 0
    assert claude.write("src/a.py", "TODO TODO") == "deny"
    repo.write({"src/a.py": ""})
    assert claude.write("src/a.py", "TODO") is None


def test_files_that_no_run_sees(claude, repo):
    repo.write({"src/kept.gen": ""}).commit()
    repo.write({".gitignore": "*.gen\n!wanted.gen\nbuild/\n", ".git/info/exclude": "mine.py\n"})
    Sandbox(repo.root / "src/vendor", decision=False)
    for path in ("src/a.gen", "src/build/deep/a.py", "src/vendor/a.py"):
        assert claude.write(path, "TODO") is None, path
    for path in ("src/kept.gen", "src/wanted.gen", "src/mine.py", "src/[id] é.py"):
        assert claude.write(path, "TODO") == "deny", path


@pytest.mark.parametrize(
    "saved", [b"a = 1\r\nb = 2\r\n", b"\xef\xbb\xbfa = 1\nb = 2\n", "a = 1\nb = 2\n".encode("utf-16")]
)
def test_files_as_people_save_them(claude, repo, saved):
    repo.write({"src/a.py": saved})
    assert claude.edit("src/a.py", "a = 1\nb = 2", "a = 1\nb = 3") is None
    assert claude.edit("src/a.py", "a = 1\r\nb = 2", "a = 1\nTODO") == "deny"
    assert "src/a.py:2:1" in claude.reason


def test_links_and_dots(claude, repo, tmp_path):
    (repo.root / "alias").symlink_to("src")
    (repo.root / "rules").symlink_to("constraints")
    (repo.root / "b.py").symlink_to("src/a.py")
    (repo.root / "src/out").symlink_to(tmp_path / "home")
    (tmp_path / "door").symlink_to(repo.root)
    for path in ("alias/c.py", "b.py", "docs/../src/a.py", "../project/src/a.py", "../door/src/a.py"):
        assert claude.write(path, "TODO") == "deny", path
    assert claude.tool("Write", file_path="src/a.py", content="TODO") == "deny"
    assert claude.write("src/out/a.py", "TODO") is None
    assert claude.write("rules/all.yaml", "") == "ask"


def test_each_tool(claude, repo):
    file = str(repo.root / "src/a.py")
    steps = [{"old_string": "a = 1", "new_string": "TODO"}, {"old_string": "TODO", "new_string": "a = 3"}]
    assert claude.tool("MultiEdit", file_path=file, edits=steps) is None
    assert claude.tool("MultiEdit", file_path=file, edits=steps[:1]) == "deny"
    assert claude.edit("src/a.py", "=", "TODO", replace_all=True) == "deny"
    assert "src/a.py:2:" in claude.reason
    assert claude.edit("src/new.py", "", "TODO") == "deny"
    repo.write({"src/a.py": "say(\u201chi\u201d)"})
    assert claude.edit("src/a.py", 'say("hi")', "TODO") == "deny"
    assert claude.tool("Read", file_path=file) is None


def test_notebooks(claude, repo):
    cells = [
        {"id": "x", "cell_type": "code", "source": ["# TODO"]},
        {"id": "y", "cell_type": "code", "source": []},
    ]
    repo.write({"src/n.ipynb": json.dumps({"cells": cells})})

    def edit(**given):
        return claude.tool("NotebookEdit", notebook_path=str(repo.root / "src/n.ipynb"), **given)

    assert edit(cell_id="x", new_source="1 # TODO") is None
    assert edit(cell_id="cell-1", new_source="# TODO") == "deny"
    assert edit(edit_mode="insert", cell_type="markdown", new_source="TODO") == "deny"
    assert edit(edit_mode="delete", cell_id="y", new_source="") is None
    assert edit(cell_id="z", new_source="") == "ask"


def test_what_a_later_edit_can_satisfy_never_blocks(claude, repo):
    files = {"type": "files", "companion": "tests/test_{name}", "require": "X.md", "forbid": "*.pem"}
    same = {"type": "data", "query": "$.v", "same_as": {"path": "b.json", "query": "$.v"}}
    poles = {"x": {"means": "x", "measure": {"type": "text", "count": "TODO"}}, "y": {"means": "y"}}
    repo.write({"a.json": '{"v": 1}', "b.json": '{"v": 1}'}).constraints(
        {"id": "files", "scope": "src", "check": files},
        {"id": "any", "scope": "src", "check": {"type": "text", "require": "a = 1", "anywhere": True}},
        {"id": "same", "scope": "a.json", "check": same},
        {"id": "tension", "kind": "tension", "scope": "src", "poles": poles, "reference": {"x": 0}},
        {"id": "command", "scope": "src", "check": {"type": "command", "run": "touch ran; false"}},
        {"id": "guides", "check": {"type": "guides"}},
    )
    assert claude.write("src/a.py", "TODO") is claude.write("src/b.py", "TODO") is None
    assert claude.write("a.json", '{"v": 2}') is None
    assert claude.write("src/key.pem", "") == "deny"
    assert claude.write("a.json", '{"v": ') == "ask"
    assert not (repo.root / "ran").exists()


def test_scopes_by_content_and_changes(claude, repo):
    repo.write({"src/a.py": "TODO\n", "frozen/1.sql": "", "frozen/2.sql": ""}).constraints(
        NO_TODO | {"scope": {"include": "src", "where": {"text": "strict"}}},
        {"id": "frozen", "check": {"type": "changes", "forbid": "frozen", "companion": "NEWS"}},
    ).commit()
    assert claude.write("src/a.py", "TODO TODO") is None
    assert claude.write("src/a.py", "TODO strict") == "deny"
    assert claude.write("frozen/1.sql", "x") == claude.write("frozen/3.sql", "x") == "deny"
    repo.write({"frozen/2.sql": "changed"})
    assert claude.write("frozen/2.sql", "") is None


def test_code_and_import_chains(claude, repo):
    code = {"id": "e", "scope": "app", "check": {"type": "code", "language": "python", "forbid": "eval($$$)"}}
    repo.write({"app/top.py": "", "app/low.py": "import app.other\n", "app/other.py": "x = 1\n"})
    repo.constraints(LAYERS | {"scope": "app/low.py"}, code)
    assert claude.write("app/top.py", "import app.low  # eval(x)\n") is None
    assert claude.write("app/top.py", "eval(x)\n") == "deny"
    assert claude.write("app/low.py", "from . import top\n") == "deny"
    assert claude.write("app/other.py", "import app.top\n") == "deny"
    assert "app/low.py:1" in claude.reason


def test_a_baselined_import_excuses_no_other(claude, repo):
    repo.write({"app/top.py": "", "app/low.py": "import app.top\n", "app/other.py": ""}).constraints(LAYERS)
    assert repo.adr("baseline", "c").exit == 0
    assert claude.write("app/low.py", "import app.top\nimport app.other\n") is None
    assert claude.write("app/low.py", "import app.top\nimport app.top\n") == "deny"


def test_dependencies_also_through_an_include(claude, repo):
    repo.write({"requirements.txt": "-r pins.txt\n", "pins.txt": "click\n"})
    repo.constraints({"check": {"type": "dependencies", "forbid": "requests", "require": "click"}})
    assert claude.write("pins.txt", "rich\n") is claude.write("src/a.py", "requests") is None
    assert claude.write("pins.txt", "requests\n") == "deny"
    assert claude.write("web/package.json", '{"dependencies": {"requests": "1"}}') == "deny"
    assert "A rule." in repo.adr("for", "pyproject.toml").out
    assert "A rule." not in repo.adr("for", "src/a.py").out


def test_a_plain_edit_loads_nothing_slow(claude, repo):
    repo.write({"app/top.py": "", "app/low.py": "import os\nx = 1\n"}).constraints(
        NO_TODO | {"id": "t"}, LAYERS
    )
    claude.write("src/a.py", "")
    for path in ("src/a.py", "app/low.py"):
        given = {"file_path": str(repo.root / path), "old_string": "= 1", "new_string": "= 2"}
        event = json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": given})
        command = [sys.executable, "-X", "importtime", "-m", "adr_ledger", "hook", "claude"]
        done = subprocess.run(command, input=event, text=True, capture_output=True, cwd=repo.root)
        loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert not done.stdout and "adr_ledger.agents.edits" in loaded
        assert not loaded & {"click", "pydantic_core", "ruamel.yaml"}


@pytest.mark.parametrize(
    "path",
    [
        "constraints/all.yaml",
        "Decisions/2.yaml",
        ".adr/baselines/c.txt",
        "docs/.adr/config.yaml",
        ".claude/settings.json",
        ".git/hooks/pre-commit",
        "../home/.claude/settings.json",
    ],
)
def test_the_rules_are_not_the_agents_to_change(claude, path):
    assert claude.write(path, "{}") == "ask"


def test_grants(claude, repo):
    grants = {
        "claude": {"edit": ["src", "constraints"], "ask": "src/db", "deny": "src/db/keys"},
        "writer": {"edit": "docs"},
    }
    repo.write({".adr/config.yaml": json.dumps({"agents": grants})})
    expected = {
        "src/b.py": None,
        "src/db/a.py": "ask",
        "src/db/keys/a.py": "deny",
        "docs/a.md": "deny",
        "constraints/b.yaml": "ask",
        "decisions/2.yaml": "deny",
    }
    assert {path: claude.write(path, "") for path in expected} == expected
    assert claude.write("src/db/a.py", "TODO") == "deny"
    for writer in (
        Conversation(repo, agent_id="a1", agent_type="writer"),
        Conversation(repo, agent_type="writer"),
        Conversation(repo, arguments=["--agent", "writer"]),
    ):
        assert (writer.write("docs/a.md", ""), writer.write("src/b.py", "")) == (None, "deny")
    assert Conversation(repo, agent_id="a1", agent_type="unnamed").write("src/b.py", "") == "deny"
    repo.write({".adr/config.yaml": "agents: {}"})
    assert claude.write("src/b.py", "") == "deny"


def test_a_linked_work_tree_has_its_own_rules(claude, repo):
    repo.write({".adr/config.yaml": "agents: {claude: {edit: src}}"}).commit()
    repo.git("worktree", "add", "-q", ".claude/worktrees/w")
    assert claude.write(".claude/worktrees/w/src/a.py", "") is None
    assert claude.write(".claude/worktrees/w/src/a.py", "TODO") == "deny"


@pytest.mark.parametrize("text", ["", "[]", "{", "[" * 100_000, '{"hook_event_name": "PreToolUse"}'], ids=len)
def test_input_that_makes_no_sense_asks(claude, text):
    assert claude.send_text(text)["hookSpecificOutput"]["permissionDecision"] == "ask"


def test_what_cannot_be_judged_asks(claude, repo, monkeypatch):
    assert claude.edit("src/a.py", "not there", "TODO") == "ask"
    assert claude.write("src/a.py", "\0 TODO") == "ask" and claude.write("docs/a.bin", "\0") is None
    assert claude.write("src/\0", "") == claude.write("src/\ud800", "") == "ask"
    assert claude.write("src", "") == claude.write("src/a.py", None) == "ask"
    assert Conversation(repo, arguments=["--agnet", "x"]).write("src/a.py", "") == "ask"
    monkeypatch.setattr("adr_ledger.agents.edits.breaches", lambda *_: sys.exit(1))
    answer = claude.send("PreToolUse", tool_name="Write", tool_input={"file_path": "src/a.py", "content": ""})
    assert answer["hookSpecificOutput"]["permissionDecision"] == "ask"


def test_denials_are_kept_within_bounds(claude, repo, monkeypatch):
    claude.write("src/a.py", "TODO TODO")
    claude.write("src/a.py", "")
    assert [denial[1:] for denial in denials(str(repo.root))] == [("c", "src/a.py", "claude", "one", 2)]
    monkeypatch.setattr(cache, "MAX_JOURNAL_BYTES", 300)
    for number in range(12):
        claude.write(f"src/{number}.py", "TODO")
    kept = denials(str(repo.root))
    assert len(kept) <= 6 and kept[-1].path == "src/11.py"


LINES = st.lists(st.sampled_from(["TODO", "x TODO", "TODOS", "", "é"]), max_size=4).map("\n".join)


@settings(max_examples=25)
@given(old=LINES, new=LINES)
def test_it_denies_exactly_when_a_run_would_count_more(claude, repo, old, new):
    counts = [len(repo.write({"src/a.py": text}).validate().places()) for text in (new, old)]
    assert claude.write("src/a.py", new) == ("deny" if counts[0] > counts[1] else None)


def test_a_denial_by_grant_holds_when_the_edit_cannot_be_judged(claude, repo):
    repo.write({".adr/config.yaml": "agents: {claude: {edit: src}}", "constraints/all.yaml": "id: ["})
    assert (claude.write("docs/a.md", ""), claude.write("src/a.py", "")) == ("deny", "ask")


def test_grants_hold_in_a_submodule_with_its_own_ledger(claude, repo):
    repo.write({".adr/config.yaml": "agents: {claude: {edit: src}}"})
    Sandbox(repo.root / "vendor").write({".adr/config.yaml": "project: vendor"})
    assert claude.write("vendor/a.py", "") == "deny"


def test_settings_under_another_name(claude, repo, monkeypatch, tmp_path):
    repo.write({"config/claude.json": "{}", ".claude/x": ""})
    (repo.root / ".claude/settings.json").symlink_to("../config/claude.json")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "mine"))
    for path in ("config/claude.json", "../mine/settings.json", ".git/config.worktree"):
        assert claude.write(path, "{}") == "ask", path


def test_the_root_option_does_not_move_with_the_agent(repo):
    Sandbox(repo.root / "app", git=False).constraints(NO_TODO).write({"src/a.py": ""})
    given = {"file_path": str(repo.root / "app/src/a.py"), "content": "TODO"}
    event = json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": given})
    started_in = {"CLAUDE_PROJECT_DIR": str(repo.root / "app")}
    assert '"deny"' in repo.process("hook", "claude", "--root", ".", stdin=event, env=started_in).out


def test_taking_an_import_away_is_never_denied(claude, repo):
    repo.write({"app/a.py": "import app.b\n" * 3, "app/b.py": "import app.a\n" * 2})
    repo.constraints({"scope": "app", "check": {"type": "cycles", "among": "app"}})
    assert claude.write("app/a.py", "import app.b\n") is None


def test_a_deletion_that_makes_an_import_count_is_denied(claude, repo):
    repo.write({"app/top.py": "", "app/low.py": "# import app.top\n"}).constraints(LAYERS)
    assert claude.write("app/low.py", "import app.top\n") == "deny"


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


def test_a_changed_pattern_takes_effect_at_the_next_edit(repo):
    claude = Conversation(repo)
    for pattern, answer in (("TODO", None), ("FIXME", "deny")):
        repo.constraints({"scope": "*.py", "check": {"type": "text", "forbid": pattern}})
        assert claude.write("a.py", "# FIXME\n") == answer


@pytest.mark.parametrize("version", ["2", "4"])
def test_tracked_files_count_whatever_git_ignores(repo, version):
    repo.write({"deep/a.gen": "", "deep/b.gen": ""}).commit()
    repo.write({".gitignore": "*.gen"})
    repo.git("update-index", "--index-version", version)
    paths = ["deep/a.gen", "deep/b.gen", "a.gen", "deep/c.gen"]
    assert [would_be_listed(str(repo.root), path) for path in paths] == [True, True, False, False]


def test_a_missing_git_is_named(repo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(git.GitError, match="git is needed"):
        git.run(str(repo.root), "version")


def test_a_main_agent_with_a_type_is_no_subagent(repo):
    repo.constraints(NO_TODO).write({".adr/config.yaml": "agents: {claude: {edit: src}}"})
    assert Conversation(repo, agent_type="reviewer").write("src/a.py", "") is None
    assert Conversation(repo, agent_type="reviewer", agent_id="a1").write("src/a.py", "") == "deny"


def test_another_letter_case_is_the_same_folder_only_where_the_disk_says_so(repo, monkeypatch):
    claude = Conversation(repo.constraints(NO_TODO).write({"src/a.py": ""}))
    assert claude.write("SRC/b.py", "TODO") is None or (repo.root / "SRC").exists()
    lexists, folder = os.path.lexists, str(repo.root / "src").casefold()
    monkeypatch.setattr(os.path, "lexists", lambda path: lexists(path) or str(path).casefold() == folder)
    assert claude.write("SRC/b.py", "TODO") == "deny" and "src/b.py:1:1" in claude.reason
