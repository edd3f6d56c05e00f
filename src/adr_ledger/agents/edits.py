"""The answer to one proposed edit, for the hook and for the MCP server."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from adr_ledger.agents import grants, roots
from adr_ledger.agents.grants import Objection
from adr_ledger.ledger.loading import load_config
from adr_ledger.model.errors import AdrError
from adr_ledger.pipeline.edit_gates import Proposal
from adr_ledger.pipeline.project import Project, open_project
from adr_ledger.pipeline.proposals import Breach, breaches
from adr_ledger.system.folders import path_below
from adr_ledger.tree.base import MAX_FILE_BYTES, Unreadable

# From the file's bytes, or None if it is new, to what it would hold.
Propose = Callable[[bytes | None], bytes]


class Ruling(NamedTuple):
    """By one project, on one of the file's names."""

    project: Project
    path: str
    objections: Sequence[Objection]
    breaches: Sequence[Breach] = ()  # those with findings
    content: bytes | None = None  # what the file would hold, if it came to that


def rule_on(full: str, home: str, agent: str, propose: Propose) -> tuple[Objection | None, list[Ruling]]:
    """The answer, if there is anything to say, and what each project that holds the file made of it."""
    names = roots.spellings(full)
    rulings = [
        _ruling(open_project(root), agent, path, propose)
        for name in names
        for root in roots.projects_of(os.path.dirname(name), home)
        if (path := path_below(root, name))
    ]
    objections = [objection for ruling in rulings for objection in ruling.objections]
    return strongest([*objections, grants.by_hook_settings(names, home)]), rulings


def strongest(objections: Iterable[Objection | None]) -> Objection | None:
    """Deny beats ask. The reasons for the one that wins are joined."""
    raised = list(dict.fromkeys(filter(None, objections)))
    for permission in ("deny", "ask"):
        if reasons := [each.reason for each in raised if each.permission == permission]:
            return Objection(permission, "\n".join(reasons))
    return None


def _ruling(project: Project, agent: str, path: str, propose: Propose) -> Ruling:
    """What cannot be judged is one more objection, so that it weakens no other."""
    full, ruling = os.path.normpath(os.path.join(project.root, path)), Ruling(project, path, ())
    try:
        config = load_config(project.tree, project.cache)
        by_path = list(filter(None, [grants.by_grant(config, agent, path), grants.by_ledger(config, path)]))
        ruling = ruling._replace(objections=by_path)
        # Through a link, the content is judged under the name of the file that it lands in.
        if any(each.permission == "deny" for each in by_path) or os.path.realpath(full) != full:
            return ruling
        old = project.tree.read(path) if os.path.lexists(full) else None
        return _with_content(ruling, Proposal(path, old, propose(old)))
    except Unreadable as error:
        why = f"{path} cannot be read ({error.cause})"
    except AdrError as error:
        why = str(error)
    return ruling._replace(objections=[*ruling.objections, grants.cannot_judge(why)])


def _with_content(ruling: Ruling, proposal: Proposal) -> Ruling:
    if len(proposal.new) > MAX_FILE_BYTES:
        raise AdrError(f"{proposal.path} would be over {MAX_FILE_BYTES:,} bytes, more than a check reads")
    found, objections = breaches(ruling.project, proposal), list(ruling.objections)
    if broken := [breach for breach in found if breach.findings]:
        from adr_ledger.reports.agent_messages import denial

        listed = [(breach.constraint, breach.findings) for breach in broken]
        objections.append(Objection("deny", denial(ruling.project.ledger, listed)))
    if doubtful := next((breach for breach in found if breach.doubt), None):
        objections.append(grants.cannot_judge(f"for {doubtful.constraint.id}, {doubtful.doubt}"))
    return ruling._replace(objections=objections, breaches=broken, content=proposal.new)
