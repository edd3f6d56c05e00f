"""Briefs the agent when a conversation starts, and blocks its stop while it leaves new violations."""

import time
from contextlib import suppress
from typing import NamedTuple

from adr_ledger.agents import conversations
from adr_ledger.agents.conversations import ConversationState
from adr_ledger.agents.edits import has_ledger, roots_governing, uncommitted_paths
from adr_ledger.agents.grants import DEFAULT_AGENT
from adr_ledger.agents.messages import Violations, briefing_message, drift_message, unfinished_message
from adr_ledger.agents.protocol import Answer, HookCall, could_not_check
from adr_ledger.agents.settings import LAYOUTS, AgentHooks, projects_below
from adr_ledger.checks.registry import check_type, reviewer_role
from adr_ledger.formats.digests import hex_digest
from adr_ledger.ledger.load import ledger_texts
from adr_ledger.model.errors import AdrError, LedgerError
from adr_ledger.model.ledger import CONFIG_PATHS, TRUST_PATH
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding
from adr_ledger.model.policy import EXTENDS_FOLDER
from adr_ledger.model.results import Reading
from adr_ledger.repo import git
from adr_ledger.repo.folders import work_tree_top
from adr_ledger.repo.git_tree import revision_tree
from adr_ledger.repo.tree import Unreadable
from adr_ledger.run.baselines import Baseline, known_findings, not_in_baseline
from adr_ledger.run.execution import judge_all
from adr_ledger.run.project import Project, open_project

_MAX_STRIKES = 3
_MAX_FILES_NAMED = 10
_CONTINUED = ("resume", "fork", "compact")  # the starts that come after earlier work

# By constraint. A lack of evidence and a drift each count as one finding.
_OpenFindings = dict[str, list[Finding]]


class _StopAnswer(NamedTuple):
    """What one project says when the agent would stop."""

    reason: str  # why the agent must go on; empty if it need not
    notices: list[str]  # for the person


def at_start(call: HookCall) -> Answer:
    """Brief the agent, and remember what is already wrong in each project."""
    briefings = []
    for root in _current_roots(call):
        project = open_project(root)
        conversations.log_activity(call.conversation, project.root)
        found = _open_findings(project)
        # The event comes again on resuming and compacting, which must not make new violations old.
        if conversations.load_conversation(project.root, call.conversation) is None:
            # A fork has a new id and does not name its parent, whose work is all since the last commit.
            if call.event.get("source") in _CONTINUED and _has_commit(project):
                found = {name: old for name, old in _open_findings_at_head(project).items() if name in found}
            conversations.save_conversation(project.root, call.conversation, _first_state(project, found))
        broken = [each for each in _violations(project, found) if each[0].kind == "hard"]
        heading = "" if root == call.home else f"In {root}:\n"
        briefings.append(heading + briefing_message(project, call.agent, broken))
    return Answer(context="\n\n".join(briefings))


def at_stop(call: HookCall) -> Answer:
    """Block the stop while the conversation leaves a new violation in any project that it worked in."""
    reasons: list[str] = []
    notices: list[str] = []
    for root in dict.fromkeys([*conversations.roots_worked_in(call.conversation), *_current_roots(call)]):
        try:
            answer = _stop_in(open_project(root), call.conversation)
        except (AdrError, OSError) as error:  # the other projects are still to be checked
            answer = _StopAnswer("", [could_not_check(error)])
        heading = "" if root == call.cwd else f"In {root}:\n"  # its paths start at its own root
        if answer.reason:
            reasons.append(heading + answer.reason)
        if answer.notices:
            notices.append(heading + "\n".join(answer.notices))
    return Answer(block="\n\n".join(reasons), notice="\n".join(notices))


def _current_roots(call: HookCall) -> list[str]:
    """Return the projects that the agent is in or, if it began above them all, those below."""
    roots = roots_governing(call.cwd, call.home) or [call.home]
    if not has_ledger(call.home) and (below := projects_below(call.home)):
        return list(dict.fromkeys([*(root for root in roots if root != call.home), *below]))
    return roots


def _stop_in(project: Project, conversation: str) -> _StopAnswer:
    """Compare one project with how it stood when the conversation began."""
    state = conversations.load_conversation(project.root, conversation)
    try:
        found = _open_findings(project)
    except LedgerError as error:
        if state is None:  # it may have been broken all along
            raise
        reason = f"The ledger could be read when this conversation began. Now {error}"
        return _count_strike(project, conversation, state, _StopAnswer(reason, []), cause=str(error))
    if state is None:
        state = _first_state(project, _open_findings_at_head(project))
    new = _findings_caused_by(conversation, project, found, state)

    notices = []
    rules = _state_of_rules(project)
    if changed := sorted({path for path, _ in rules.items() ^ state.rules.items()}):
        if len(changed) > _MAX_FILES_NAMED:
            changed[_MAX_FILES_NAMED:] = ["and more"]
        notices.append(
            f"adr-ledger: the rules changed during this conversation; review {', '.join(changed)}."
        )
    # Only a reviewer can put these right.
    if reviews := [name for name in new if reviewer_role(project.ledger.constraints[name])]:
        notices.append(f"adr-ledger: this work needs a new review for {', '.join(reviews)}.")
    new = {name: findings for name, findings in new.items() if name not in reviews}

    # Only a block reaches the agent. A tension must not hold it up, so it hears of each drift once.
    drifted = {name: new.pop(name) for name in list(new) if project.ledger.constraints[name].poles}
    state = state._replace(known=state.known | _known(drifted))

    reasons = [unfinished_message(project.ledger, _violations(project, new))] if new else []
    if drifted:
        reasons.append(drift_message(project.ledger, _violations(project, drifted)))
    answer = _StopAnswer("\n".join(reasons), notices)
    cause = ascii([(name, sorted(entries)) for name, entries in _known(new | drifted).items()])
    return _count_strike(project, conversation, state._replace(rules=rules), answer, cause)


def _count_strike(
    project: Project, conversation: str, state: ConversationState, answer: _StopAnswer, cause: str
) -> _StopAnswer:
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
    if state.strikes <= _MAX_STRIKES:
        return answer
    lifted = f"adr-ledger let the agent stop after blocking it {_MAX_STRIKES} times for the same findings."
    return _StopAnswer("", [*answer.notices, lifted, answer.reason])


def _first_state(project: Project, found: _OpenFindings) -> ConversationState:
    return ConversationState(_known(found), _state_of_rules(project), time.time())


def _known(found: _OpenFindings) -> dict[str, list[tuple[str, str, int]]]:
    """Return the findings as a conversation's state stores them: baseline entries with their counts."""
    known = {}
    for name, findings in found.items():
        known[name] = [(path, match, count) for (path, match), count in known_findings(findings).items()]
    return known


def _state_of_rules(project: Project) -> dict[str, str]:
    """Return, for the ledger's files and those that it names, a value that changes when their rules do."""
    decisions, constraints = ledger_texts(project.tree, project.ledger.config)
    texts = decisions | constraints
    named = [decision.document for decision in project.ledger.decisions.values()]
    named += project.tree.stored_under(EXTENDS_FOLDER)
    for constraint in project.ledger.constraints.values():
        if constraint.check:
            named += check_type(constraint.check).rule_files(constraint.check)
    for path in (*CONFIG_PATHS, TRUST_PATH, *project.baseline_files.values(), *filter(None, named)):
        if project.tree.stored_under(path):
            texts[path] = ""
            with suppress(Unreadable):
                texts[path] = project.tree.text(path)
    digests = {path: hex_digest(text.encode())[:16] for path, text in texts.items()}
    # An agent keeps its own things in the settings, so only the state of our hooks counts.
    for agent, layout in LAYOUTS.items():
        hooks = AgentHooks(agent, project.root)
        if agent == DEFAULT_AGENT or hooks.mentions_us():
            digests[layout.file] = hooks.status_in_settings().state
    return digests


def _findings_caused_by(
    conversation: str, project: Project, found: _OpenFindings, state: ConversationState
) -> _OpenFindings:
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


def _violations(project: Project, found: _OpenFindings) -> Violations:
    return [(project.ledger.constraints[name], findings) for name, findings in found.items()]


def _open_findings(project: Project) -> _OpenFindings:
    """Return the findings of each constraint that would stop a run now, and each drift. No command is run."""
    constraints = []
    needs_changes = False
    for constraint in project.ledger.constraints.values():
        spec = constraint.check
        if not constraint.gates or constraint.runs_commands:
            continue
        if spec and project.tree.folder and constraint.active and check_type(spec).needs_base:
            needs_changes = True
            # Leave out what an earlier commit of the branch may have satisfied, since only a base can tell.
            constraints.append(constraint._replace(check=check_type(spec).for_one_edit(spec)))
        else:
            constraints.append(constraint)
    changed = uncommitted_paths(project) if needs_changes else ()
    context = project.context(changed=changed or None)
    results = judge_all(constraints, context, project.today, project.baseline)
    project.store.save()
    found = {}
    for name, result in results.items():
        if result.directive == "stop" and result.verdict == "violated":
            found[name] = result.live_findings
        elif result.reading and result.reading.toward:
            found[name] = [_drift(result.reading)]
        elif result.directive == "stop":
            message = f"{result.verdict}: {result.reason}"
            found[name] = [Finding(WHOLE_SCOPE, None, None, message, result.verdict)]
    return found


def _drift(reading: Reading) -> Finding:
    reference = reading.reference or {}
    counts = [f"{pole} {count}, from {reference.get(pole, 0)}" for pole, count in reading.counts.items()]
    message = f"drifted toward {reading.toward} ({'; '.join(counts)})"
    return Finding(WHOLE_SCOPE, None, None, message, f"toward {reading.toward}")


def _has_commit(project: Project) -> bool:
    return bool(work_tree_top(project.root) and git.commit_id(project.root, "HEAD"))


def _open_findings_at_head(project: Project) -> _OpenFindings:
    """Return the open findings of the last commit's files under today's ledger, or none with no commit."""
    if not _has_commit(project):
        return {}
    committed = project.over(revision_tree(project.root, "HEAD"))
    committed.ledger = project.ledger
    return _open_findings(committed)
