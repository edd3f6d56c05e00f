"""The answer to one proposed edit, for the hook and for the MCP server."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from adr_ledger.agents import grants
from adr_ledger.agents.grants import Objection
from adr_ledger.model.errors import AdrError
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.proposals import Breach, Proposal, breaches
from adr_ledger.tree.base import MAX_FILE_BYTES, Unreadable


class Ruling(NamedTuple):
    objections: Sequence[Objection] = ()
    breaches: Sequence[Breach] = ()  # those with findings
    content: bytes | None = None  # what the file would hold, if it came to that


def rule_on(project: Project, agent: str, path: str, propose: Callable[[bytes | None], bytes]) -> Ruling:
    """`propose` turns the file's bytes, or None if it is new, into what it would hold."""
    config, full = project.ledger.config, os.path.normpath(os.path.join(project.root, path))
    objections = list(
        filter(None, [grants.by_grant(config, agent, path), grants.by_protection(config, path)])
    )
    # Through a link, the content is judged under the name of the file that it lands in.
    if strongest(objections) == "deny" or os.path.realpath(full) != full:
        return Ruling(objections)
    try:
        old = project.tree.read(path) if os.path.lexists(full) else None
    except Unreadable as error:
        raise AdrError(f"{path} cannot be read ({error.cause})") from None
    new = propose(old)
    if len(new) > MAX_FILE_BYTES:
        raise AdrError(f"{path} would be over {MAX_FILE_BYTES:,} bytes, which is more than a check reads")
    found = breaches(project, Proposal(path, old, new))
    broken = [breach for breach in found if breach.findings]
    if broken:
        from adr_ledger.reports.agent_messages import denial

        listed = [(breach.constraint, breach.findings) for breach in broken]
        objections.append(Objection("deny", denial(project.ledger, listed)))
    if doubtful := next((breach for breach in found if breach.doubt), None):
        objections.append(cannot_judge(f"for {doubtful.constraint.id}, {doubtful.doubt}"))
    return Ruling(objections, broken, new)


def cannot_judge(why: str) -> Objection:
    return Objection("ask", f"adr-ledger could not judge this edit: {why}")


def strongest(objections: Iterable[Objection]) -> str | None:
    decisions = {objection.decision for objection in objections}
    return next((decision for decision in ("deny", "ask") if decision in decisions), None)


def reasons(objections: Sequence[Objection]) -> str:
    """Those of the strongest objections."""
    decision = strongest(objections)
    return "\n".join(dict.fromkeys(each.reason for each in objections if each.decision == decision))
