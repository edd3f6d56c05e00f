"""`adr hook claude`: one event on standard input, and the answer on standard output.

The exit status is always 0. Claude Code takes any other but 2 as leave to go on, so trouble is an answer too.
"""

import json
import os
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from adr_ledger.agents.grants import DEFAULT_AGENT, Objection, cannot_judge
from adr_ledger.formats.text import printable
from adr_ledger.model.errors import AdrError
from adr_ledger.system.folders import find_root

MAX_EVENT_BYTES = 128 * 1024 * 1024
MAX_SECONDS = 100  # a hook that Claude Code has to end lets the edit through, so ours gives up first

Answer = dict[str, Any]


class Call(NamedTuple):
    event: Mapping[str, Any]
    agent: str
    conversation: str
    cwd: str
    home: str  # the root that the conversation began in


class _OutOfTime(BaseException):
    """No Exception, so that nothing on its way takes it for one check's trouble and goes on."""


def respond(arguments: list[str]) -> int:
    name = None
    try:
        with _deadline():
            event = _read_event()
            name = event["hook_event_name"]
            answer = _answer(name, event, arguments)
    except BaseException as error:  # also a panic in a Rust library, and an interruption
        answer = _in_trouble(name, describe(error))
    try:
        if answer:
            sys.stdout.write(json.dumps(answer) + "\n")
            sys.stdout.flush()
    except BaseException:
        return 2  # the one status that blocks
    return 0


def describe(error: BaseException) -> str:
    if isinstance(error, AdrError | OSError | _OutOfTime):
        return str(error)
    if os.environ.get("ADR_DEBUG"):
        import traceback

        traceback.print_exception(error)
    return f"a fault in adr itself ({type(error).__name__}: {error}); ADR_DEBUG=1 shows the details"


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


def _answer(name: str, event: Mapping[str, Any], arguments: list[str]) -> Answer:
    if name == "PreToolUse":
        return _before_tool(_call(event, arguments))
    if name not in ("SessionStart", "Stop"):
        return {}
    from adr_ledger.agents import claude_turns

    call = _call(event, arguments)
    return claude_turns.at_stop(call) if name == "Stop" else claude_turns.at_start(call)


def _call(event: Mapping[str, Any], arguments: list[str]) -> Call:
    words = [part for word in arguments for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    options = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or options.keys() - {"--agent", "--root"}:
        raise AdrError(f"the hook takes --agent NAME and --root DIR, not `{' '.join(arguments)}`")
    cwd = os.path.abspath(event.get("cwd") or ".")
    started_in = os.environ.get("CLAUDE_PROJECT_DIR") or cwd
    # The hook runs wherever the agent has gone, and a relative root must not go with it.
    home = find_root(os.path.join(started_in, options["--root"]) if "--root" in options else None, started_in)
    agent = event.get("agent_type") or options.get("--agent") or DEFAULT_AGENT
    return Call(event, str(agent), str(event.get("session_id") or ""), cwd, home)


def _before_tool(call: Call) -> Answer:
    from adr_ledger.agents import edit_tools, edits

    tool, given = edit_tools.text_field(call.event, "tool_name"), call.event.get("tool_input") or {}
    if tool not in edit_tools.EDIT_TOOLS:
        return {}
    full = os.path.join(call.cwd, os.path.expanduser(edit_tools.target(tool, given)))
    propose = partial(edit_tools.content_after, tool, given)
    answer, rulings = edits.rule_on(full, call.home, call.agent, propose)
    for project, path, objections, breaches, content in rulings:
        if any(objection.permission == "deny" for objection in objections):
            from adr_ledger.pipeline import denials

            causes: list[tuple[str | None, int]] = [(b.constraint.id, len(b.findings)) for b in breaches]
            denied = (
                denials.Denial(project.now, name, path, call.agent, call.conversation, count)
                for name, count in causes or [(None, 0)]
            )
            denials.record(project.root, denied)
        elif not answer or answer.permission != "deny":
            from adr_ledger.agents import conversations

            conversations.note(call.conversation, project.root, path, content)
    return permission(answer) if answer else {}


def _in_trouble(name: str | None, why: str) -> Answer:
    if name in ("SessionStart", "Stop"):
        return {"systemMessage": shown(could_not_check(why))}
    return permission(cannot_judge(why))


def could_not_check(why: str) -> str:
    return f"adr-ledger could not check this conversation's work: {why}"


def permission(objection: Objection) -> Answer:
    output = {"permissionDecision": objection.permission, "permissionDecisionReason": shown(objection.reason)}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **output}}


def shown(text: str) -> str:
    """Claude Code prints it, so nothing in it may steer a terminal."""
    return "\n".join(map(printable, text.split("\n")))


@contextmanager
def _deadline() -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise _OutOfTime(f"it took over {MAX_SECONDS} seconds; `adr validate` fills the cache")

    if not hasattr(signal, "SIGALRM"):
        yield
        return
    earlier = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(MAX_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, earlier)
