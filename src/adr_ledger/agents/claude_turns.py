"""The start of a conversation, and each time the agent would stop."""

import time
from contextlib import suppress

from adr_ledger.agents import claude_settings, conversations
from adr_ledger.agents.claude_hook import Answer, Call, could_not_check, describe, shown
from adr_ledger.agents.conversations import Memory
from adr_ledger.agents.grants import SETTINGS
from adr_ledger.agents.open_findings import OpenFindings, open_findings, open_findings_at_head, rule_digests
from adr_ledger.agents.roots import projects_of
from adr_ledger.checks.registry import reviewer_role
from adr_ledger.formats.digests import hex_digest
from adr_ledger.model.errors import AdrError, LedgerError
from adr_ledger.model.outcome import Finding
from adr_ledger.pipeline.project import Project, open_project
from adr_ledger.reports import agent_messages
from adr_ledger.tree.base import Unreadable
from adr_ledger.verdicts.baselines import Baseline, baseline_of, beyond

MAX_STRIKES = 3
MAX_FILES_NAMED = 10


def at_start(call: Call) -> Answer:
    briefing = "\n\n".join(_briefing(call, open_project(root)) for root in _roots(call))
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": shown(briefing)}}


def at_stop(call: Call) -> Answer:
    reasons, notices = list[str](), list[str]()
    for root in dict.fromkeys([*conversations.roots_of(call.conversation), *_roots(call)]):
        try:
            reason, told = _stop_in(open_project(root), call.conversation)
        except (AdrError, OSError) as error:  # the other projects are still to be checked
            reason, told = "", [could_not_check(describe(error))]
        if root != call.cwd:  # its paths start at its own root
            reason, told = reason and f"In {root}:\n{reason}", [f"In {root}:"] * bool(told) + told
        reasons += [reason] * bool(reason)
        notices += told
    answer = {"decision": "block", "reason": shown("\n\n".join(reasons))} if reasons else {}
    return answer | ({"systemMessage": shown("\n".join(notices))} if notices else {})


def _roots(call: Call) -> list[str]:
    return projects_of(call.cwd, call.home) or [call.home]


def _briefing(call: Call, project: Project) -> str:
    conversations.note(call.conversation, project.root)
    wrong = open_findings(project)
    # The event comes again on resuming and compacting, which must not make new violations old.
    if conversations.recall(project.root, call.conversation) is None:
        conversations.remember(project.root, call.conversation, _first_memory(project, wrong))
    return agent_messages.briefing(project.ledger, call.agent, _listed(project, wrong))


def _stop_in(project: Project, conversation: str) -> tuple[str, list[str]]:
    """Why the agent must go on, if it must, and what the person should be told."""
    memory = conversations.recall(project.root, conversation)
    try:
        wrong = open_findings(project)
    except LedgerError as error:
        if memory is None:  # it may have been broken all along
            raise
        reason = f"The ledger could be read when this conversation began. Now {error}"
        return _strike(project, conversation, memory, reason, str(error), [])
    memory = memory or _first_memory(project, open_findings_at_head(project))
    new = _this_conversations(project, conversation, wrong, memory)
    notices = []
    rules = _rules(project)
    if moved := sorted({path for path, _ in rules.items() ^ memory.rules.items()}):
        named = ", ".join(moved[:MAX_FILES_NAMED] + ["and more"] * (len(moved) > MAX_FILES_NAMED))
        notices.append(f"adr-ledger: the rules changed during this conversation; review {named}.")
    # Only a reviewer can put these right.
    if reviews := [name for name in new if reviewer_role(project.ledger.constraints[name])]:
        notices.append(f"adr-ledger: this work needs a new review for {', '.join(reviews)}.")
    new = {name: findings for name, findings in new.items() if name not in reviews}
    reason = agent_messages.unfinished(project.ledger, _listed(project, new)) if new else ""
    cause = ascii([(name, sorted(baseline_of(findings).items())) for name, findings in new.items()])
    return _strike(project, conversation, memory._replace(rules=rules), reason, cause, notices)


def _strike(
    project: Project, conversation: str, memory: Memory, reason: str, cause: str, notices: list[str]
) -> tuple[str, list[str]]:
    cause = hex_digest(cause.encode(errors="replace")) if reason else ""
    strikes = 1 + memory.strikes * (cause == memory.blocked_on) if reason else 0
    try:
        conversations.remember(project.root, conversation, memory._replace(blocked_on=cause, strikes=strikes))
    except OSError as error:
        if reason:  # with no count of strikes, blocking could go on for ever
            raise AdrError(
                f"its notes cannot be written ({error}), so it does not block.\n{reason}"
            ) from None
    if strikes <= MAX_STRIKES:
        return reason, notices
    ended = f"adr-ledger let the agent stop after blocking it {MAX_STRIKES} times for the same findings."
    return "", [*notices, ended, reason]


def _first_memory(project: Project, wrong: OpenFindings) -> Memory:
    known = {name: [(*entry, n) for entry, n in baseline_of(found).items()] for name, found in wrong.items()}
    return Memory(known, _rules(project), time.time())


def _rules(project: Project) -> dict[str, str]:
    """Of the settings only the hooks' state counts, since Claude Code keeps its own things there."""
    try:
        hooks = claude_settings.state(project.root)[0]
    except AdrError:
        hooks = "faulty"
    return rule_digests(project) | {SETTINGS: hooks}


def _this_conversations(
    project: Project, conversation: str, wrong: OpenFindings, memory: Memory
) -> OpenFindings:
    others = conversations.written_by_others(project.root, conversation, memory.began)
    their_paths = {path for path, _ in others}

    def is_ours(finding: Finding) -> bool:
        if finding.path in their_paths:
            with suppress(Unreadable):
                return (
                    finding.path,
                    conversations.content_key(project.tree.read(finding.path)),
                ) not in others
        return True

    new = {}
    for name, findings in wrong.items():
        known = Baseline({(path, match): count for path, match, count in memory.known.get(name, ())})
        new[name] = list(filter(is_ours, beyond(findings, known)))
    return {name: findings for name, findings in new.items() if findings}


def _listed(project: Project, wrong: OpenFindings) -> agent_messages.Violations:
    return [(project.ledger.constraints[name], findings) for name, findings in wrong.items()]
