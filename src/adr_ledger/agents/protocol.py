"""The events that an agent gives a hook, and the replies that it takes.

Claude Code's protocol is the model. `dialects` describes how the other agents differ from it.
"""

import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from adr_ledger.agents.edit_tools import FileEdit, claude_edits
from adr_ledger.agents.grants import Objection
from adr_ledger.formats.text import printable_lines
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


class Answer(NamedTuple):
    """The hook's response to an event, before it is put in one agent's format."""

    objection: Objection | None = None  # to an edit
    context: str = ""  # what the agent is told at the start
    block: str = ""  # why it may not stop yet
    notice: str = ""  # for the person


class Dialect(NamedTuple):
    """How one agent formats its events, and the replies that it takes."""

    name: str
    as_claude_event: Callable[[dict[str, Any]], dict[str, Any]]
    edits: Callable[[Mapping[str, Any], str], list[FileEdit]]  # takes the event and the working folder
    reply: Callable[[str, Answer], HookReply]  # takes the event's name
    can_ask: bool

    def reply_to(self, event: str, answer: Answer) -> HookReply:
        """Return the reply for an answer. If the agent cannot ask a person, `ask` becomes `deny`."""
        objection = answer.objection
        if objection:
            permission, reason = objection
            if permission == "ask" and not self.can_ask:
                permission = "deny"
                reason += " (This hook cannot ask, so the edit was not made. Tell the person.)"
            objection = Objection(permission, printable_lines(reason))
        texts = map(printable_lines, (answer.context, answer.block, answer.notice))
        return self.reply(event, Answer(objection, *texts))


def claude_reply(event: str, answer: Answer) -> HookReply:
    """Return an answer as Claude Code takes it."""
    reply: HookReply = {}
    if answer.objection:
        reply["hookSpecificOutput"] = {
            "hookEventName": "PreToolUse",
            "permissionDecision": answer.objection.permission,
            "permissionDecisionReason": answer.objection.reason,
        }
    if answer.context:
        reply["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": answer.context}
    if answer.block:
        reply.update(decision="block", reason=answer.block)
    if answer.notice:
        reply.update(systemMessage=answer.notice)
    return reply


CLAUDE = Dialect("claude", dict, claude_edits, claude_reply, can_ask=True)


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
