"""The start of a conversation, and each time the agent would stop."""

import time
from typing import NamedTuple

from adr_ledger.agents import conversations
from adr_ledger.agents.claude_protocol import HookCall, HookReply, could_not_check, printable_lines
from adr_ledger.agents.claude_settings import ClaudeHooks
from adr_ledger.agents.conversations import ConversationState
from adr_ledger.agents.grants import SETTINGS
from adr_ledger.agents.open_findings import OpenFindings, open_findings, open_findings_at_head, rule_digests
from adr_ledger.agents.roots import roots_governing
from adr_ledger.checks.registry import reviewer_role
from adr_ledger.formats.digests import hex_digest
from adr_ledger.model.errors import AdrError, LedgerError
from adr_ledger.model.outcome import Finding
from adr_ledger.pipeline.project import Project, open_project
from adr_ledger.reports.agent_messages import Violations, briefing_message, unfinished_message
from adr_ledger.tree.base import Unreadable
from adr_ledger.verdicts.baselines import Baseline, baseline_of, not_in_baseline

MAX_STRIKES = 3
MAX_FILES_NAMED = 10


class StopAnswer(NamedTuple):
    """What one project says when the agent would stop."""

    reason: str  # why the agent must go on; empty if it need not
    notices: list[str]  # for the person


def at_start(call: HookCall) -> HookReply:
    """Brief the agent, and remember what is already wrong in each project."""
    briefings = []
    for root in _current_roots(call):
        project = open_project(root)
        conversations.log_activity(call.conversation, project.root)
        found = open_findings(project)
        # The event comes again on resuming and compacting, which must not make new violations old.
        if conversations.load_conversation(project.root, call.conversation) is None:
            conversations.save_conversation(project.root, call.conversation, _first_state(project, found))
        briefings.append(briefing_message(project.ledger, call.agent, _violations(project, found)))
    context = printable_lines("\n\n".join(briefings))
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context}}


def at_stop(call: HookCall) -> HookReply:
    """Block the stop while the conversation leaves a new violation in any project that it worked in."""
    reasons: list[str] = []
    notices: list[str] = []
    for root in dict.fromkeys([*conversations.roots_worked_in(call.conversation), *_current_roots(call)]):
        try:
            answer = _stop_in(open_project(root), call.conversation)
        except (AdrError, OSError) as error:  # the other projects are still to be checked
            answer = StopAnswer("", [could_not_check(error)])
        heading = "" if root == call.cwd else f"In {root}:\n"  # its paths start at its own root
        if answer.reason:
            reasons.append(heading + answer.reason)
        if answer.notices:
            notices.append(heading + "\n".join(answer.notices))
    reply: HookReply = {}
    if reasons:
        reply.update(decision="block", reason=printable_lines("\n\n".join(reasons)))
    if notices:
        reply.update(systemMessage=printable_lines("\n".join(notices)))
    return reply


def _current_roots(call: HookCall) -> list[str]:
    return roots_governing(call.cwd, call.home) or [call.home]


def _stop_in(project: Project, conversation: str) -> StopAnswer:
    """Compare one project with how it stood when the conversation began."""
    state = conversations.load_conversation(project.root, conversation)
    try:
        found = open_findings(project)
    except LedgerError as error:
        if state is None:  # it may have been broken all along
            raise
        reason = f"The ledger could be read when this conversation began. Now {error}"
        return _count_strike(project, conversation, state, StopAnswer(reason, []), cause=str(error))
    if state is None:
        state = _first_state(project, open_findings_at_head(project))
    new = _findings_caused_by(conversation, project, found, state)

    notices = []
    rules = _state_of_rules(project)
    if changed := sorted({path for path, _ in rules.items() ^ state.rules.items()}):
        if len(changed) > MAX_FILES_NAMED:
            changed[MAX_FILES_NAMED:] = ["and more"]
        notices.append(
            f"adr-ledger: the rules changed during this conversation; review {', '.join(changed)}."
        )
    # Only a reviewer can put these right.
    if reviews := [name for name in new if reviewer_role(project.ledger.constraints[name])]:
        notices.append(f"adr-ledger: this work needs a new review for {', '.join(reviews)}.")
    new = {name: findings for name, findings in new.items() if name not in reviews}

    reason = unfinished_message(project.ledger, _violations(project, new)) if new else ""
    cause = ascii([(name, sorted(baseline_of(findings).items())) for name, findings in new.items()])
    return _count_strike(
        project, conversation, state._replace(rules=rules), StopAnswer(reason, notices), cause
    )


def _count_strike(
    project: Project, conversation: str, state: ConversationState, answer: StopAnswer, cause: str
) -> StopAnswer:
    """Save the state with this stop counted, and lift a block that has come too often for one cause."""
    digest = hex_digest(cause.encode(errors="replace"))
    if not answer.reason:
        state = state._replace(blocked_on="", strikes=0)
    elif digest == state.blocked_on:
        state = state._replace(strikes=state.strikes + 1)
    else:
        state = state._replace(blocked_on=digest, strikes=1)
    try:
        conversations.save_conversation(project.root, conversation, state)
    except OSError as error:
        if answer.reason:  # with no count of strikes, blocking could go on for ever
            message = f"its notes cannot be written ({error}), so it does not block.\n{answer.reason}"
            raise AdrError(message) from None
    if state.strikes <= MAX_STRIKES:
        return answer
    lifted = f"adr-ledger let the agent stop after blocking it {MAX_STRIKES} times for the same findings."
    return StopAnswer("", [*answer.notices, lifted, answer.reason])


def _first_state(project: Project, found: OpenFindings) -> ConversationState:
    known = {}
    for name, findings in found.items():
        known[name] = [(path, match, count) for (path, match), count in baseline_of(findings).items()]
    return ConversationState(known, _state_of_rules(project), time.time())


def _state_of_rules(project: Project) -> dict[str, str]:
    """Return, by path, a value that changes when the rules in that file do."""
    # Claude Code keeps its own things in the settings, so only the state of our hooks counts.
    return rule_digests(project) | {SETTINGS: ClaudeHooks(project.root).status_in_settings().state}


def _findings_caused_by(
    conversation: str, project: Project, found: OpenFindings, state: ConversationState
) -> OpenFindings:
    """Return the findings that are new since the conversation began, and are not another one's work."""
    others = conversations.written_by_others(project.root, conversation, state.began)
    their_paths = {path for path, _ in others}

    def is_theirs(finding: Finding) -> bool:
        if finding.path not in their_paths:
            return False
        try:
            return (finding.path, conversations.content_key(project.tree.read(finding.path))) in others
        except Unreadable:
            return False

    caused = {}
    for name, findings in found.items():
        known = Baseline({(path, match): count for path, match, count in state.known.get(name, ())})
        if ours := [finding for finding in not_in_baseline(findings, known) if not is_theirs(finding)]:
            caused[name] = ours
    return caused


def _violations(project: Project, found: OpenFindings) -> Violations:
    return [(project.ledger.constraints[name], findings) for name, findings in found.items()]
