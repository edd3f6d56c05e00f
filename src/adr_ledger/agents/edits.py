"""The answer to one proposed edit, for the hook and for the MCP server."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from adr_ledger.agents import grants
from adr_ledger.agents.grants import Objection
from adr_ledger.agents.roots import names_of_file, roots_governing
from adr_ledger.ledger.loading import load_config
from adr_ledger.model.errors import AdrError
from adr_ledger.pipeline.edit_gates import Proposal
from adr_ledger.pipeline.project import Project, open_project
from adr_ledger.pipeline.proposals import Breach, breaches
from adr_ledger.system.folders import path_below
from adr_ledger.tree.base import MAX_FILE_BYTES, Unreadable

# Takes the file's bytes, or None for a new file, and returns what it would hold.
ApplyEdit = Callable[[bytes | None], bytes]


class EditJudgement(NamedTuple):
    """What one project makes of an edit, under one of the file's names."""

    project: Project
    path: str
    objections: Sequence[Objection]
    breaches: Sequence[Breach] = ()  # only those with findings
    content: bytes | None = None  # what the file would hold, if its content was judged


def judge_edit(
    file: str, home: str, agent: str, apply: ApplyEdit
) -> tuple[Objection | None, list[EditJudgement]]:
    """Return the objection to an edit, if any, and the judgement of each project that holds the file."""
    names = names_of_file(file)
    judgements = []
    for name in names:
        for root in roots_governing(os.path.dirname(name), home):
            if path := path_below(root, name):
                judgements.append(_judge_in_project(open_project(root), agent, path, apply))
    objections = [objection for judgement in judgements for objection in judgement.objections]
    return _strongest([*objections, grants.settings_objection(names, home)]), judgements


def _strongest(objections: Iterable[Objection | None]) -> Objection | None:
    """Join the denials into one objection or, if there is none, the questions."""
    raised = list(dict.fromkeys(filter(None, objections)))
    for permission in grants.PERMISSIONS:
        if reasons := [each.reason for each in raised if each.permission == permission]:
            return Objection(permission, "\n".join(reasons))
    return None


def _judge_in_project(project: Project, agent: str, path: str, apply: ApplyEdit) -> EditJudgement:
    """Judge the path and then the content. An error adds an objection, so that it weakens no other."""
    file = os.path.normpath(os.path.join(project.root, path))
    objections: list[Objection] = []
    try:
        config = load_config(project.tree, project.cache)
        by_path = grants.grant_objection(config, agent, path), grants.ledger_objection(config, path)
        objections += filter(None, by_path)
        is_denied = any(each.permission == "deny" for each in objections)
        # Through a link, the content is judged under the name of the file that it lands in.
        if not is_denied and os.path.realpath(file) == file:
            old = project.tree.read(path) if os.path.lexists(file) else None
            return _judge_content(project, Proposal(path, old, apply(old)), objections)
    except Unreadable as error:
        objections.append(grants.cannot_judge(f"{path} cannot be read ({error.cause})"))
    except AdrError as error:
        objections.append(grants.cannot_judge(str(error)))
    return EditJudgement(project, path, objections)


def _judge_content(project: Project, proposal: Proposal, by_path: Sequence[Objection]) -> EditJudgement:
    if len(proposal.new) > MAX_FILE_BYTES:
        raise AdrError(f"{proposal.path} would be over {MAX_FILE_BYTES:,} bytes, more than a check reads")
    objections = list(by_path)
    found = breaches(project, proposal)
    broken = [breach for breach in found if breach.findings]
    if broken:
        from adr_ledger.reports.agent_messages import denial_message

        violations = [(breach.constraint, breach.findings) for breach in broken]
        objections.append(Objection("deny", denial_message(project.ledger, violations)))
    if doubtful := [breach for breach in found if breach.doubt]:
        objections.append(grants.cannot_judge(f"for {doubtful[0].constraint.id}, {doubtful[0].doubt}"))
    return EditJudgement(project, proposal.path, objections, broken, proposal.new)
