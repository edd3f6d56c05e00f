"""The events that Claude Code gives a hook, and the replies that it understands."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from adr_ledger.agents.grants import Objection
from adr_ledger.formats.text import printable
from adr_ledger.model.errors import AdrError

MAX_HOOK_SECONDS = 100  # a hook that Claude Code has to end lets the edit through, so ours gives up first

HookReply = dict[str, str | dict[str, str]]


class HookCall(NamedTuple):
    """One event, with who sent it and from where."""

    event: Mapping[str, Any]
    agent: str
    conversation: str
    cwd: str
    home: str  # the root that the conversation began in


class HookTimeout(BaseException):
    """The hook ran out of time. It is no Exception, so that no check's error handler can swallow it."""


def permission_reply(objection: Objection) -> HookReply:
    """Return the reply that denies a tool call, or puts it to a person."""
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": objection.permission,
            "permissionDecisionReason": printable_lines(objection.reason),
        }
    }


def could_not_check(error: BaseException) -> str:
    """Return the notice for an error at the start or the end of a conversation."""
    return f"adr-ledger could not check this conversation's work: {describe_error(error)}"


def describe_error(error: BaseException) -> str:
    """Return an error in words, saying so if it is a bug of ours."""
    if isinstance(error, AdrError | OSError | HookTimeout):
        return str(error)
    if os.environ.get("ADR_DEBUG"):
        import traceback

        traceback.print_exception(error)
    return f"a fault in adr itself ({type(error).__name__}: {error}); ADR_DEBUG=1 shows the details"


def printable_lines(text: str) -> str:
    """Escape whatever could steer the terminal that Claude Code prints to, and keep the line breaks."""
    return "\n".join(map(printable, text.split("\n")))
