"""`adr hook claude`: one event on standard input, and the reply on standard output.

Claude Code takes any exit status but 2 as leave to go on. So an error becomes a reply too, with status 0.
"""

import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from adr_ledger.agents.claude_protocol import (
    EDIT_TOOLS,
    MAX_HOOK_SECONDS,
    HookCall,
    HookReply,
    HookTimeout,
    content_after,
    could_not_check,
    describe_error,
    edited_path,
    permission_reply,
    printable_lines,
    text_field,
)
from adr_ledger.agents.grants import DEFAULT_AGENT, cannot_judge
from adr_ledger.model.errors import AdrError
from adr_ledger.repo.folders import find_root

MAX_EVENT_BYTES = 128 * 1024 * 1024
_TURN_EVENTS = ("SessionStart", "Stop")
_EXIT_BLOCK = 2


def respond(arguments: list[str]) -> int:
    """Reply to the event on standard input, and return the exit status."""
    name = None
    try:
        with _deadline():
            event = _read_event()
            name = event["hook_event_name"]
            reply = _reply_to(name, event, arguments)
    except BaseException as error:  # also a panic in a Rust library, and an interruption
        if name in _TURN_EVENTS:
            reply = {"systemMessage": printable_lines(could_not_check(error))}
        else:
            reply = permission_reply(cannot_judge(describe_error(error)))
    try:
        if reply:
            sys.stdout.write(json.dumps(reply) + "\n")
            sys.stdout.flush()
    except BaseException:
        return _EXIT_BLOCK
    return 0


def _read_event() -> dict[str, Any]:
    if sys.stdin.isatty():
        raise AdrError("`adr hook claude` reads an event from Claude Code; `adr hook install` sets that up")
    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(data) > MAX_EVENT_BYTES:
        raise AdrError(f"the event is over {MAX_EVENT_BYTES:,} bytes")
    with suppress(ValueError, RecursionError):
        event = json.loads(data)
        if isinstance(event, dict) and isinstance(event.get("hook_event_name"), str):
            return event
    raise AdrError("standard input is not a JSON object with a `hook_event_name`")


def _reply_to(name: str, event: dict[str, Any], arguments: list[str]) -> HookReply:
    if name == "PreToolUse":
        return _before_tool_use(_hook_call(event, arguments))
    if name not in _TURN_EVENTS:
        return {}
    from adr_ledger.agents.claude_turns import at_start, at_stop

    call = _hook_call(event, arguments)
    return at_stop(call) if name == "Stop" else at_start(call)


def _hook_call(event: dict[str, Any], arguments: list[str]) -> HookCall:
    options = _parse_hook_options(arguments)
    cwd = os.path.abspath(event.get("cwd") or ".")
    started_in = os.environ.get("CLAUDE_PROJECT_DIR") or cwd
    # The hook runs wherever the agent has gone, and a relative root must not go with it.
    root = os.path.join(started_in, options["--root"]) if "--root" in options else None
    agent = event.get("agent_type") or options.get("--agent") or DEFAULT_AGENT
    return HookCall(event, str(agent), str(event.get("session_id") or ""), cwd, find_root(root, started_in))


def _parse_hook_options(arguments: list[str]) -> dict[str, str]:
    """Return the value of each option. The hook runs before every edit, so it does without click."""
    words = []
    for argument in arguments:
        words += argument.split("=", 1) if argument.startswith("--") else [argument]
    options = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or options.keys() - {"--agent", "--root"}:
        raise AdrError(f"the hook takes --agent NAME and --root DIR, not `{' '.join(arguments)}`")
    return options


def _before_tool_use(call: HookCall) -> HookReply:
    """Judge a call of an edit tool, and keep a record of the denial or of what it writes."""
    tool = text_field(call.event, "tool_name")
    if tool not in EDIT_TOOLS:
        return {}
    from adr_ledger.agents.conversations import log_activity
    from adr_ledger.agents.edits import judge_edit
    from adr_ledger.query.denials import Denial, record

    tool_input = call.event.get("tool_input") or {}
    file = os.path.join(call.cwd, os.path.expanduser(edited_path(tool, tool_input)))
    objection, judgements = judge_edit(file, call.home, call.agent, partial(content_after, tool, tool_input))
    for project, path, objections, breaches, content in judgements:
        if any(each.permission == "deny" for each in objections):
            by_grant = Denial(project.now, None, path, call.agent, call.conversation, 0)
            by_content = [
                by_grant._replace(constraint=breach.constraint.id, findings=len(breach.findings))
                for breach in breaches
            ]
            record(project.root, by_content or [by_grant])
        elif not objection or objection.permission != "deny":
            log_activity(call.conversation, project.root, path, content)
    return permission_reply(objection) if objection else {}


@contextmanager
def _deadline() -> Iterator[None]:
    """Raise HookTimeout inside the block once its time is up. Windows has no alarm, and so no limit."""

    def give_up(*_: object) -> None:
        raise HookTimeout(f"it took over {MAX_HOOK_SECONDS} seconds; `adr validate` fills the cache")

    if not hasattr(signal, "SIGALRM"):
        yield
        return
    previous_handler = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(MAX_HOOK_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous_handler)
