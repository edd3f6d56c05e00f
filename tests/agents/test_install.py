import json
import os
import subprocess
import sysconfig

import pytest
from claude_events import Conversation
from sandbox import NO_TODO, Sandbox

SETTINGS = ".claude/settings.json"


@pytest.fixture
def repo(repo, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    return repo.constraints(NO_TODO).write({"src/a.py": ""})


def states(repo, **options):
    return [hook["state"] for hook in repo.adr("hook", "status", "--format", "json", **options).json["hooks"]]


def tried(repo, *args):
    return subprocess.run(["git", *args], cwd=repo.root, capture_output=True, text=True)


def test_nothing_of_the_users_is_lost(repo):
    mine = {"env": {"é": "1"}, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    saved = (
        b"\xef\xbb\xbf"
        + (json.dumps(mine, indent="\t", ensure_ascii=False) + "\n").replace("\n", "\r\n").encode()
    )
    repo.write({SETTINGS: saved})
    assert states(repo) == ["absent"] * 3
    assert repo.adr("hook", "install").exit == 0
    assert states(repo) == ["installed"] * 3
    assert repo.adr("hook", "install").out.count("unchanged") == 3
    assert repo.adr("hook", "uninstall").exit == 0
    assert (repo.root / SETTINGS).read_bytes() == saved and states(repo) == ["absent"] * 3


@pytest.mark.parametrize(
    "text", ["{,}", "[]", '{"hooks": []}', '{"hooks": {"Stop": [1]}}', '{"a": 1, "a": 2}']
)
def test_settings_that_make_no_sense_are_left(repo, text):
    assert repo.write({SETTINGS: text}).adr("hook", "install").exit == 2
    assert repo.read(SETTINGS) == text and states(repo) == ["faulty", "installed", "installed"]


def test_the_installed_command_denies_and_asks_when_the_tool_is_missing(repo):
    repo.adr("hook", "install", "claude")
    (group,) = json.loads(repo.read(SETTINGS))["hooks"]["PreToolUse"]
    given = {"file_path": str(repo.root / "src/a.py"), "content": "TODO"}
    event = json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": given})
    for path, decision in ((os.environ["PATH"], "deny"), (str(repo.root), "ask")):
        options = {"env": os.environ | {"PATH": path}, "cwd": repo.root, "input": event, "text": True}
        output = subprocess.check_output(group["hooks"][0]["command"], shell=True, **options)
        assert json.loads(output)["hookSpecificOutput"]["permissionDecision"] == decision
    repo.write({".claude/settings.local.json": '{"disableAllHooks": true}'})
    assert states(repo)[0] == "faulty"


def test_a_reworded_hook_counts_and_is_completed(repo):
    group = {
        "matcher": "Edit|Write",
        "hooks": [{"type": "command", "command": "uv run adr-ledger hook claude"}],
    }
    repo.write({SETTINGS: json.dumps({"hooks": {"PreToolUse": [group]}})})
    assert states(repo)[0] == "faulty"
    repo.adr("hook", "install", "claude")
    groups = json.loads(repo.read(SETTINGS))["hooks"]["PreToolUse"]
    assert groups[0] == group and groups[1]["matcher"] == "MultiEdit|NotebookEdit"


@pytest.mark.parametrize(
    ("prefix", "state"), [("", "installed"), ("uv run ", "installed"), ("  # ", "absent")]
)
def test_someone_elses_hook_counts_only_if_it_calls_us(repo, prefix, state):
    repo.write({".git/hooks/pre-commit": f"#!/bin/sh\n{prefix}adr-ledger hook git pre-commit -- .\n"})
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    assert states(repo)[1] == state


def test_someone_elses_hook_stays(repo, own_home):
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nmine\n"})
    done = repo.adr("hook", "install", "git")
    assert done.exit == 2 and "adr-ledger hook git pre-commit" in done.err
    assert states(repo) == ["absent", "absent", "installed"]
    repo.adr("hook", "uninstall")
    assert repo.read(".git/hooks/pre-commit") == "#!/bin/sh\nmine\n"
    repo.git("config", "core.hooksPath", str(own_home / "hooks"))
    assert repo.adr("hook", "install", "git").exit == 2 and not (own_home / "hooks").exists()


@pytest.mark.parametrize("linked", [False, True])
def test_git_hooks(repo, tmp_path, linked):
    command = {
        "id": "cmd",
        "scope": "src",
        "check": {"type": "command", "run": 'test ! -e src/flag -a -z "$GIT_DIR"'},
    }
    repo.constraints(NO_TODO, command).commit()
    repo.git("init", "-q", "--bare", str(tmp_path / "remote"))
    if linked:
        repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
        repo = Sandbox(tmp_path / "linked", git=False, decision=False)
    assert repo.adr("hook", "install", "git").exit == 0
    push = ["push", str(tmp_path / "remote"), "HEAD:refs/heads/x"]

    repo.write({"src/a.py": "TODO"}).git("add", "src")
    repo.write({"src/a.py": "", "src/flag": ""})
    refused = tried(repo, "commit", "-m", "staged is wrong")
    assert refused.returncode and "src/a.py:1" in refused.stderr
    repo.write({"src/a.py": "# fine"}).git("commit", "-am", "right")
    assert "violated cmd" in tried(repo, *push).stdout

    repo.write({"src/a.py": "TODO", "src/flag": None}).git("commit", "--no-verify", "-am", "wrong")
    repo.write({"src/a.py": "# only on disk"})
    refused = tried(repo, *push)
    assert refused.returncode and "src/a.py:1" in refused.stdout
    repo.git("commit", "--no-verify", "-am", "right")
    repo.git(*push)


def test_projects_below_the_top_share_the_hooks(repo):
    other = Sandbox(repo.root / "it's b", git=False).constraints(NO_TODO)
    other.write({".adr/config.yaml": "project: b", "src/a.py": "TODO"})
    repo.adr("hook", "install", "git")
    other.adr("hook", "install", "git")
    repo.git("add", "-A")
    assert "src/a.py:1" in tried(repo, "commit", "-m", "x").stderr
    other.adr("hook", "uninstall")
    assert states(repo)[1:] == ["installed"] * 2 and states(other)[1:] == ["absent"] * 2


def test_a_branch_with_no_ledger_can_be_pushed_and_deleted(repo):
    repo.commit()
    bare = repo.git("commit-tree", "-m", "empty", repo.git("hash-object", "-wt", "tree", os.devnull))
    for name in (bare, "0" * 40):
        done = repo.adr("hook", "git", "pre-push", stdin=f"refs/heads/x {name} refs/heads/x {bare}\n")
        assert done.exit == 0 and "checked nothing" in done.out


@pytest.mark.parametrize("change", [{"async": True}, {"if": "Edit(*.md)"}])
def test_a_hook_that_cannot_block_every_edit_is_faulty(repo, change):
    repo.adr("hook", "install", "claude")
    settings = json.loads(repo.read(".claude/settings.json"))
    settings["hooks"]["PreToolUse"][0]["hooks"][0] |= change
    repo.write({".claude/settings.json": json.dumps(settings)})
    assert "lacks all or part of PreToolUse" in repo.adr("hook", "status", "claude").out


def test_settings_that_git_ignores_are_pointed_out(repo):
    assert "ignores" not in repo.adr("hook", "install", "claude").out
    assert "git ignores" in repo.write({".gitignore": ".claude/"}).adr("hook", "status", "claude").out


@pytest.mark.parametrize(
    ("matcher", "state"),
    [
        ("Write, Edit,MultiEdit | NotebookEdit", "installed"),
        ("Edit$|Write", "installed"),
        ("Edit,Write", "faulty"),
    ],
)
def test_matchers_are_read_as_claude_code_reads_them(repo, matcher, state):
    repo.adr("hook", "install", "claude")
    repo.write({SETTINGS: repo.read(SETTINGS).replace("Write|Edit|MultiEdit|NotebookEdit", matcher)})
    assert states(repo)[0] == state


def test_the_first_releases_command_counts_and_is_brought_up_to_date(repo):
    repo.adr("hook", "install", "claude")
    current = repo.read(SETTINGS)
    settings = json.loads(current)
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"] = (
        """adr-ledger hook claude || echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", """
        '"permissionDecision": "ask", "permissionDecisionReason": '
        """"adr-ledger did not run, so this edit was not judged. Is it on PATH?"}}'"""
    )
    released = {SETTINGS: json.dumps(settings, indent=2)}
    assert states(repo.write(released))[0] == "installed"
    repo.adr("hook", "install", "claude")
    assert repo.read(SETTINGS) == current
    repo.write(released).adr("hook", "uninstall")
    assert not (repo.root / SETTINGS).exists()


def test_a_ledger_in_a_subfolder_is_checked_from_the_top(tmp_path, repo):
    top = Sandbox(tmp_path / "top", decision=False)
    one, two = (Sandbox(top.root / name, git=False).constraints(NO_TODO) for name in ("one", "two"))
    for project in (one, two):
        project.write({".adr/config.yaml": "project: p", "src/a.py": ""}).adr("hook", "install", "claude")
    assert top.read(SETTINGS) == one.read(SETTINGS) and states(one)[0] == "installed"
    claude = Conversation(top)
    claude.start()
    two.write({"src/a.py": "TODO"})
    assert "two:\n" in claude.stop()["reason"]
    two.adr("hook", "uninstall", "claude")
    assert states(one)[0] == "installed"
    top.write({SETTINGS: None})
    assert states(one)[0] == "faulty"
