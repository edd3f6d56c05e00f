"""Each agent's hook, run as a process with that agent's payloads."""

import difflib
import json
import os
import shutil
import subprocess
import sysconfig

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox import NO_TODO

from adr_ledger.agents.edit_tools import files_after
from adr_ledger.agents.settings import LAYOUTS
from adr_ledger.formats import json_comments


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


def update(path, new):
    return patch(f"*** Update File: {path}", "@@", "-old", f"+{new}")


def cursor(root, event, **more):
    common = {"conversation_id": "c", "cursor_version": "3.11.25", "workspace_roots": [str(root)]}
    return common | {"hook_event_name": event} | more


def codex(root, event, **more):
    return {"session_id": "c", "turn_id": "t", "cwd": str(root), "hook_event_name": event} | more


def stamped(root, event, **more):  # Gemini CLI, and Copilot's PascalCase events
    return {
        "session_id": "c",
        "timestamp": "2026-01-01T00:00:00Z",
        "cwd": str(root),
        "hook_event_name": event,
    } | more


def camel(root, **more):
    return {"sessionId": "c", "timestamp": 1, "cwd": str(root)} | more


def tool(name, **given):
    return {"tool_name": name, "tool_input": given}


def replacement(path, new):
    return {"filePath": path, "oldString": "old", "newString": new}


# Each takes the root, a path and the text that replaces the line `old`.
EDITS = {
    "cursor": lambda r, p, new: cursor(r, "preToolUse", **tool("Write", file_path=f"{r}/{p}", content=new)),
    "codex": lambda r, p, new: codex(r, "PreToolUse", **tool("apply_patch", command=update(p, new))),
    "gemini": lambda r, p, new: stamped(
        r, "BeforeTool", **tool("replace", file_path=p, old_string="old", new_string=new)
    ),
    "gemini write": lambda r, p, new: stamped(
        r, "BeforeTool", **tool("write_file", file_path=p, content=new)
    ),
    "copilot": lambda r, p, new: stamped(r, "PreToolUse", **tool("Edit", path=p, old_str="old", new_str=new)),
    "copilot patch": lambda r, p, new: stamped(r, "PreToolUse", tool_name="Edit", tool_input=update(p, new)),
    "copilot camel": lambda r, p, new: camel(
        r, toolName="create", toolArgs=json.dumps({"path": p, "file_text": new})
    ),
    "copilot vscode": lambda r, p, new: stamped(
        r, "PreToolUse", **tool("multi_replace_string_in_file", replacements=[replacement(p, new)])
    ),
}
TURNS = {
    "cursor": lambda r: (cursor(r, "sessionStart"), cursor(r, "stop", status="completed", loop_count=0)),
    "codex": lambda r: (codex(r, "SessionStart", source="startup"), codex(r, "Stop")),
    "gemini": lambda r: (stamped(r, "SessionStart", source="startup"), stamped(r, "AfterAgent")),
    "copilot": lambda r: (stamped(r, "SessionStart", source="new"), stamped(r, "Stop")),
    "copilot camel": lambda r: (camel(r, source="new"), camel(r, stopReason="end_turn")),
}
BORROWED = [("claude", "cursor"), ("claude", "copilot")]


def decision(agent, reply):
    """Return the decision from the one place where this agent looks for it."""
    if agent in ("codex", "claude"):
        return reply.get("hookSpecificOutput", {}).get("permissionDecision")
    return reply.get({"cursor": "permission", "gemini": "decision", "copilot": "permissionDecision"}[agent])


def send(repo, command, event):
    done = repo.process("hook", command, stdin=json.dumps(event))
    assert done.exit == 0, done.err
    return json.loads(done.out or "{}")


@pytest.fixture
def repo(repo, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    return repo.constraints(NO_TODO).write({"src/a.py": "old\n"})


@pytest.mark.parametrize(("command", "kind"), [*((kind.split()[0], kind) for kind in EDITS), *BORROWED])
def test_edits(repo, command, kind):
    agent, event = kind.split()[0], EDITS[kind]
    denied = send(repo, command, event(repo.root, "src/a.py", "TODO"))
    assert decision(agent, denied) == "deny" and "src/a.py:1:1" in str(denied)
    clean = repo.process("hook", command, stdin=json.dumps(event(repo.root, "src/a.py", "new")))
    assert (clean.exit, clean.out.strip()) == (0, "{}" if agent == "cursor" else "")
    settings = LAYOUTS[agent].file
    guarded = send(repo.write({settings: "old\n"}), command, event(repo.root, settings, "{}"))
    assert decision(agent, guarded) == ("ask" if agent == "copilot" else "deny")
    assert "can turn the hooks off" in str(guarded)


@pytest.mark.parametrize(("command", "kind"), [*((kind.split()[0], kind) for kind in TURNS), *BORROWED])
def test_turns(repo, command, kind):
    agent = kind.split()[0]
    start, stop = TURNS[kind](repo.root)
    reply = send(repo, command, start)
    context = reply["hookSpecificOutput"] if agent in ("codex", "gemini") else reply
    assert "1 hard constraint" in context["additional_context" if agent == "cursor" else "additionalContext"]
    assert send(repo, command, stop) == {}
    reply = send(repo.write({"src/b.py": "TODO"}), command, stop)
    assert "src/b.py:1:1" in reply["followup_message" if agent == "cursor" else "reason"]
    assert reply.get("decision") == {"cursor": None, "gemini": "deny"}.get(agent, "block")


def test_what_is_no_edit_or_no_stop_gets_no_objection(repo):
    repo.write({"src/b.py": "TODO"})
    assert (
        send(repo, "copilot", stamped(repo.root, "PreToolUse", **tool("read_file", filePath=".git/HEAD")))
        == {}
    )
    assert send(repo, "cursor", cursor(repo.root, "stop", status="aborted")) == {}


@pytest.mark.parametrize("agent", ["cursor", "codex", "gemini"])
@pytest.mark.parametrize("text", ["", "[]", "{}"])
def test_bad_input_is_denied_where_asking_would_pass(repo, agent, text):
    assert decision(agent, json.loads(repo.adr("hook", agent, stdin=text).out)) == "deny"


def test_a_patch_is_judged_as_a_whole(repo):
    repo.constraints(NO_TODO, {"id": "loops", "scope": "src", "check": {"type": "cycles", "among": "."}})
    repo.write({"src/a.py": "import b\n", "src/b.py": "x = 1\n", "src/c.py": "x = 1\n", "notes.py": "TODO\n"})

    def judged(*lines):
        reply = send(
            repo, "codex", codex(repo.root, "PreToolUse", **tool("apply_patch", command=patch(*lines)))
        )
        assert "could not judge" not in str(reply)
        return decision("codex", reply)

    def imports(name, other):
        return f"*** Update File: src/{name}.py", "-x = 1", f"+import {other}"

    assert judged(*imports("b", "a")) == "deny"
    assert judged(*imports("b", "a"), "*** Update File: src/a.py", "-import b", "+y = 2") is None
    assert judged(*imports("b", "c"), *imports("c", "b")) == "deny"
    assert judged("*** Update File: notes.py", "*** Move to: src/notes.py") == "deny"
    assert judged("*** Delete File: notes.py", "*** Add File: src/d.py", "+x = 1") is None
    assert judged("*** Delete File: .adr/config.yaml") == "deny"


def test_hunks_are_placed_as_the_tools_place_them(tmp_path):
    (tmp_path / "a").write_bytes("def f():\r\n  x\r\ndef g():\r\n  x\r\n\u201cq\u201d\r\nz\r\nz\r\n".encode())
    text = patch(
        "*** Update File: a",
        "@@ def g():",
        "-x ",
        "+  y",
        "@@",
        '-"q"',
        "@@",
        "-z",
        "+last",
        "*** End of File",
        "@@",
        "+more",
    )
    assert files_after(text, str(tmp_path)) == {
        str(tmp_path / "a"): b"def f():\r\n  x\r\ndef g():\r\n  y\r\nz\r\nlast\r\nmore\r\n"
    }


LINES = st.lists(st.sampled_from(["a", " a", "", "@@", "+b", "*** End Patch"]), min_size=1, max_size=8)


@given(LINES, LINES)
def test_a_diff_gives_the_new_text(tmp_path_factory, old, new):
    file = tmp_path_factory.mktemp("patch") / "a"
    file.write_bytes("".join(line + "\n" for line in old).encode())
    hunk = list(difflib.unified_diff(old, new, n=99, lineterm=""))[3:]
    after = files_after(patch("*** Update File: a", "@@", *hunk), str(file.parent))
    assert after[str(file)].decode() == "".join(line + "\n" for line in new)


@pytest.mark.parametrize("shell", ["sh", "bash", "pwsh"])
@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "copilot"])
def test_the_installed_command_in_each_shell(repo, agent, shell):
    program = shutil.which(shell) or pytest.skip(f"needs {shell}")
    repo.adr("hook", "install", agent)
    (group,) = json.loads(repo.read(LAYOUTS[agent].file))["hooks"][LAYOUTS[agent].events[1]]
    command = group.get("hooks", [group])[0]["command"]

    def decided(new, path=os.environ["PATH"]):
        event = codex(repo.root, "PreToolUse", **tool("Write", file_path="src/a.py", content=new))
        event = EDITS[agent](repo.root, "src/a.py", new) if agent in EDITS else event
        options = {
            "env": os.environ | {"PATH": path},
            "cwd": repo.root,
            "input": json.dumps(event),
            "text": True,
        }
        return decision(
            agent, json.loads(subprocess.check_output([program, "-c", command], **options) or "{}")
        )

    assert decided("TODO") == "deny" and decided("new") is None
    assert decided("new", os.defpath) == ("deny" if agent in ("codex", "gemini") else "ask")


@pytest.mark.parametrize("shell", ["sh", "bash", "pwsh"])
def test_gemini_may_stop_where_the_program_is_missing(repo, shell):
    program = shutil.which(shell) or pytest.skip(f"needs {shell}")
    repo.adr("hook", "install", "gemini")
    (group,) = json.loads(repo.read(LAYOUTS["gemini"].file))["hooks"]["AfterAgent"]
    words = [program, "-c", group["hooks"][0]["command"]]
    reply = json.loads(subprocess.check_output(words, env=os.environ | {"PATH": os.defpath}, input=b""))
    assert list(reply) == ["systemMessage"] and "was not checked" in reply["systemMessage"]


def test_installing_for_codex_says_that_the_hooks_need_trust(repo):
    assert "until you trust them" in repo.adr("hook", "install", "codex").out


@pytest.mark.parametrize("agent", ["cursor", "codex", "gemini", "copilot"])
def test_install_status_and_uninstall(repo, agent):
    assert agent not in repo.adr("hook", "status").out
    assert repo.adr("hook", "install", agent).out.split()[:2] == [agent, "installed"]
    assert "unchanged" in repo.adr("hook", "install", agent).out
    assert f"{agent:<12}installed" in repo.adr("hook", "status").out
    assert repo.adr("hook", "uninstall").exit == 0 and not (repo.root / LAYOUTS[agent].file).exists()


def test_a_patch_gets_one_denial_that_names_each_finding_once(repo):
    repo.constraints(NO_TODO, {"id": "loops", "scope": "src", "check": {"type": "cycles", "among": "."}})
    text = patch(
        *("*** Add File: src/b.py", "+import c", "+# TODO"),
        *("*** Add File: src/c.py", "+import b", "+# TODO"),
    )
    reply = send(repo, "codex", codex(repo.root, "PreToolUse", **tool("apply_patch", command=text)))
    reason = reply["hookSpecificOutput"]["permissionDecisionReason"]
    assert reason.count("This edit would break") == 1 and "2 hard constraints" in reason
    assert reason.count("src/b.py:2:3") == reason.count("src/c.py:2:3") == reason.count(".py:1:1") == 1


def test_an_edit_that_only_names_its_files_asks(repo):
    event = stamped(repo.root, "PreToolUse", **tool("editFiles", files=["src/a.py"]))
    assert decision("copilot", send(repo, "copilot", event)) == "ask"


@pytest.mark.parametrize(
    "text",
    [
        '// ours\n{\n  /* a "look" */\n  "theme": "a//b", // dark\n  "vim": true // keys\n}\n',
        '{\r\n  // why\r\n  "vim": true\r\n}\r\n',
        "// nothing yet\n{}\n",
    ],
)
def test_comments_in_gemini_settings_are_kept(repo, text):
    file = repo.root / LAYOUTS["gemini"].file
    file.parent.mkdir()
    file.write_bytes(text.encode())
    assert repo.adr("hook", "install", "gemini").exit == 0
    assert "installed" in repo.adr("hook", "status", "gemini").out
    assert repo.adr("hook", "uninstall", "gemini").exit == 0
    assert file.read_bytes().decode() == text


@pytest.mark.parametrize("text", ['{"a": 1, "a": 2} // twice', '{"a": /* open', "{'a': 'b'}", "[" * 9999])
def test_gemini_settings_that_would_lose_something_are_left(repo, text):
    done = repo.write({LAYOUTS["gemini"].file: text}).adr("hook", "install", "gemini")
    assert done.exit == 2 and "cannot be read as JSON" in done.out + done.err
    assert repo.read(LAYOUTS["gemini"].file) == text


JSON = st.recursive(
    st.sampled_from([1, -1.5, None, "", "//", '"/*', "\\", ","]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=6,
)


@given(JSON, JSON, st.sampled_from([" // note, \n", "/* note\n */", "\n// note */\n/* x */"]))
def test_rewritten_json_has_the_new_value_and_every_comment(old, new, comment):
    commented = comment + json.dumps(old, indent=1).replace("\n", comment)
    text = json_comments.with_comments_of(commented, json.dumps(new, indent=2))
    assert json_comments.loads(text) == new
    assert text.count("note") == commented.count("note")


def test_a_hook_that_gemini_lists_as_disabled_is_faulty(repo):
    repo.adr("hook", "install", "gemini")
    file = LAYOUTS["gemini"].file
    settings = json.loads(repo.read(file))
    for disabled, state in [("lint", "installed"), ("adr-ledger hook gemini", "faulty")]:
        repo.write({file: json.dumps(settings | {"hooksConfig": {"disabled": [disabled]}})})
        assert state in repo.adr("hook", "status", "gemini").out
