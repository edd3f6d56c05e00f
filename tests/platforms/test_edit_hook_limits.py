"""The parts of the edit hook that depend on the disk and on the system's signals."""

import json
import subprocess
import sys

import pytest
from claude_events import Conversation
from sandbox import NO_TODO


def test_another_letter_case_does_not_escape_the_rules(repo):
    claude = Conversation(repo.constraints(NO_TODO).write({"src/a.py": ""}))
    ignores_case = (repo.root / "SRC").exists()
    for path in ("SRC/A.py", "SRC/new.py"):
        assert claude.write(path, "TODO") == ("deny" if ignores_case else None)


@pytest.mark.parametrize("setup", ["", "vars(signal).pop('SIGALRM', None)"])
def test_the_time_limit_holds_with_and_without_an_alarm(setup):
    script = f"""
import signal, time
from adr_ledger.agents import hook
{setup}
hook.MAX_HOOK_SECONDS = 1
hook._answer_to = lambda *_: time.sleep(60)
hook.respond("claude", [])
"""
    output = subprocess.check_output(
        [sys.executable, "-c", script], input=b'{"hook_event_name": "PreToolUse"}'
    )
    answer = json.loads(output)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "ask" and "took over 1" in answer["permissionDecisionReason"]
