"""`adr hook AGENT`: one event on standard input, and the reply on standard output.

Most agents go ahead after any exit status but 2, so an error is sent as a reply too, with status 0.
"""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from adr_ledger.agents.grants import cannot_judge
from adr_ledger.agents.protocol import (
    CLAUDE,
    MAX_HOOK_SECONDS,
    Answer,
    Dialect,
    HookCall,
    HookTimeout,
    could_not_check,
    describe_error,
)
from adr_ledger.formats.text import printable_lines
from adr_ledger.model.errors import AdrError
from adr_ledger.repo.folders import find_root

MAX_EVENT_BYTES = 128 * 1024 * 1024
_TURN_EVENTS = ("SessionStart", "Stop")
_EXIT_BLOCK = 2
_NO_EVENT = "standard input is not a JSON object with a `hook_event_name`"


def respond(agent: str, arguments: list[str]) -> int:
    """Reply to the agent's event on standard input, and return the exit status."""
    dialect, name = _dialect_of(agent, {}), ""

    def report(error: BaseException) -> int:
        if name in _TURN_EVENTS:
            return _send(dialect, name, Answer(notice=could_not_check(error)))
        return _send(dialect, name, Answer(cannot_judge(describe_error(error))))

    try:
        with _deadline(report):
            event = _read_event(agent)
            dialect = _dialect_of(agent, event)
            event = dialect.as_claude_event(event)
            if not isinstance(event.get("hook_event_name"), str):
                raise AdrError(_NO_EVENT)
            name = event["hook_event_name"]
            answer = _answer_to(name, event, dialect, arguments)
    except BaseException as error:  # also a panic in a Rust library, and an interruption
        return report(error)
    return _send(dialect, name, answer)


def _dialect_of(agent: str, event: dict[str, Any]) -> Dialect:
    """Return the dialect of an event. Cursor and Copilot also run the hooks in Claude Code's settings."""
    if agent == CLAUDE.name:
        if "cursor_version" in event or "workspace_roots" in event:
            agent = "cursor"
        elif "timestamp" in event and "permission_mode" not in event:
            agent = "copilot"
        else:
            return CLAUDE
    from adr_ledger.agents.dialects import DIALECTS

    return DIALECTS[agent]


def _send(dialect: Dialect, event: str, answer: Answer) -> int:
    """Write the reply, and return the exit status."""
    try:
        reply = dialect.reply_to(event, answer)
        if reply or dialect.name == "cursor":  # it takes silence for a failure, and `{}` for no objection
            sys.stdout.write(json.dumps(reply) + "\n")
            sys.stdout.flush()
        if answer.notice and "systemMessage" not in reply:  # Cursor keeps standard error in its hooks log
            sys.stderr.write(printable_lines(answer.notice) + "\n")
    except BaseException:
        return _EXIT_BLOCK
    return 0


def _read_event(agent: str) -> dict[str, Any]:
    if sys.stdin.isatty():
        raise AdrError(f"`adr hook {agent}` reads an agent's event; `adr hook install {agent}` sets that up")
    data = sys.stdin.buffer.read(MAX_EVENT_BYTES + 1)
    if len(data) > MAX_EVENT_BYTES:
        raise AdrError(f"the event is over {MAX_EVENT_BYTES:,} bytes")
    with suppress(ValueError, RecursionError):
        event = json.loads(data)
        if isinstance(event, dict):
            return event
    raise AdrError(_NO_EVENT)


def _answer_to(name: str, event: dict[str, Any], dialect: Dialect, arguments: list[str]) -> Answer:
    if name == "PreToolUse":
        return _before_tool_use(_hook_call(event, dialect, arguments), dialect)
    if name not in _TURN_EVENTS:
        return Answer()
    from adr_ledger.agents.turns import at_start, at_stop

    call = _hook_call(event, dialect, arguments)
    return at_stop(call) if name == "Stop" else at_start(call)


def _hook_call(event: dict[str, Any], dialect: Dialect, arguments: list[str]) -> HookCall:
    options = _parse_hook_options(arguments)
    cwd = os.path.abspath(event.get("cwd") or ".")
    started_in = cwd
    if dialect is CLAUDE:
        started_in = os.environ.get("CLAUDE_PROJECT_DIR") or cwd
    # The hook runs wherever the agent has gone, and a relative root must not go with it.
    root = os.path.join(started_in, options["--root"]) if "--root" in options else None
    home = find_root(root, started_in)
    # A main agent that was started with `claude --agent NAME` has a type too, but no id.
    agent = str(event.get("agent_type") or "")
    if not agent or not (event.get("agent_id") or _has_grant(home, agent)):
        agent = options.get("--agent") or dialect.name
    return HookCall(event, agent, str(event.get("session_id") or ""), cwd, home)


def _has_grant(root: str, agent: str) -> bool:
    """Return whether a project's config names the agent. A wrong config is reported when it is used."""
    from adr_ledger.ledger.load import load_config
    from adr_ledger.model.globs import nfc
    from adr_ledger.run.project import open_project

    with suppress(AdrError):
        project = open_project(root)
        return nfc(agent) in (load_config(project.tree, project.cache).agents or {})
    return False


def _parse_hook_options(arguments: list[str]) -> dict[str, str]:
    """Return the value of each option. The hook runs before every edit, so it does without click."""
    words = []
    for argument in arguments:
        if argument == "#":  # PowerShell passes this on from the command that `settings` installs
            continue
        words += argument.split("=", 1) if argument.startswith("--") else [argument]
    options = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or options.keys() - {"--agent", "--root"}:
        raise AdrError(f"the hook takes --agent NAME and --root DIR, not `{' '.join(arguments)}`")
    return options


def _before_tool_use(call: HookCall, dialect: Dialect) -> Answer:
    """Judge a call of an edit tool, and keep a record of the denial or of what it writes."""
    edits = dialect.edits(call.event, call.cwd)
    if not edits:
        return Answer()
    from adr_ledger.agents.conversations import log_activity
    from adr_ledger.agents.edits import judge_edits
    from adr_ledger.query.denials import Denial, record

    objection, judgements = judge_edits(edits, call.home, call.agent)
    for project, path, objections, breaches, content in judgements:
        if breaches or any(each.permission == "deny" for each in objections):
            by_grant = Denial(project.now, None, path, call.agent, call.conversation, 0)
            by_content = [
                by_grant._replace(constraint=breach.constraint.id, findings=len(breach.findings))
                for breach in breaches
            ]
            record(project.root, by_content or [by_grant])
        elif not objection or objection.permission != "deny":
            log_activity(call.conversation, project.root, path, content)
    return Answer(objection)


@contextmanager
def _deadline(report: Callable[[BaseException], int]) -> Iterator[None]:
    """Raise HookTimeout inside the block once its time is up. On Windows, report it and exit instead."""
    timeout = HookTimeout(f"it took over {MAX_HOOK_SECONDS} seconds; `adr validate` fills the cache")

    def give_up(*_: object) -> None:
        raise timeout

    if not hasattr(signal, "SIGALRM"):  # Windows
        import faulthandler
        import threading

        timer = threading.Timer(MAX_HOOK_SECONDS, lambda: os._exit(report(timeout)))
        timer.start()
        # A slow regular expression keeps every thread waiting. The installed command objects to this exit.
        faulthandler.dump_traceback_later(MAX_HOOK_SECONDS + 5, exit=True, file=2)
        try:
            yield
        finally:
            timer.cancel()
            faulthandler.cancel_dump_traceback_later()
        return
    previous_handler = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(MAX_HOOK_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous_handler)
