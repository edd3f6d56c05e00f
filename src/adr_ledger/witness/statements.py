"""The signed statements that are not runs: approvals and reviews."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, TypedDict

from adr_ledger.formats.text import counted
from adr_ledger.model.trust import APPROVER_ROLE, WITNESS_ROLE, ReviewPredicate, TrustedKey
from adr_ledger.model.witness import KeptApproval
from adr_ledger.witness.envelope import (
    Refusal,
    Untrusted,
    check_shape,
    find_signer,
    open_statement,
    parse_envelopes,
    parse_statement,
    stamped_time,
)

APPROVAL_PREDICATE = "urn:adr-ledger:approval:v1"
REVIEW_PREDICATE = "urn:adr-ledger:review:v1"


class ApprovedLoosening(TypedDict):
    constraint: str | None
    change: str
    detail: str
    digest: str


class ProjectIdentity(TypedDict):
    project: str | None
    root: str


class ApprovalPredicate(ProjectIdentity):
    """The JSON that an approver signs."""

    loosenings: list[ApprovedLoosening]
    nonce: str


class Statement(NamedTuple):
    """An approval or a review that was verified on its own."""

    kind: str
    key: TrustedKey
    time: str
    says: Sequence[str]
    rejects: bool = False


def read_statement(
    data: bytes, keys: Sequence[TrustedKey], project: str | None, authorities: Sequence[bytes]
) -> Statement | None:
    """Return the approval or the review in a file, or None if it holds something else. Raises Refusal.

    Its key is judged as a run's is: as of its timestamp or, with no authorities, of the time that it gives.
    """
    envelope = next(parse_envelopes(data))
    signer, _ = find_signer(envelope, keys)
    parsed = parse_statement(envelope)
    if parsed.predicate_type not in (APPROVAL_PREDICATE, REVIEW_PREDICATE):
        return None
    is_approval = parsed.predicate_type == APPROVAL_PREDICATE
    time = stamped_time(envelope, signer, authorities) if authorities else str(parsed.predicate.get("time"))
    project = str(parsed.predicate.get("project") or project or signer.project)
    role = _role_of(signer.keyid, keys, time, project, is_approval=is_approval)
    opened = open_statement(data, parsed.predicate_type, keys, role, time, project)
    if is_approval:
        loosenings = check_shape(opened.predicate, ApprovalPredicate, "the approval")["loosenings"]
        says = [f"{each['constraint'] or 'the ledger'}: {each['detail']}" for each in loosenings]
        return Statement("approval", opened.key, time, says)
    review = check_shape(opened.predicate, ReviewPredicate, "the review")
    says = [f"{review['constraint']} is {review['judgement']}, for {counted(len(review['files']), 'file')}"]
    if review["model"]:
        says.append(f"the judgement is that of the model {review['model']}")
    if review["note"]:
        says.append(review["note"])
    return Statement("review", opened.key, time, says, rejects=review["judgement"] == "rejected")


def _role_of(keyid: str, keys: Sequence[TrustedKey], time: str, project: str, *, is_approval: bool) -> str:
    """Return the role in which a key may have signed. A review names none, so any reviewer's will do."""
    entries = [key for key in keys if key.keyid == keyid]
    if all(key.is_bare for key in entries):
        return entries[0].roles[0]  # a key that was given with --key is trusted for anything
    if is_approval:
        return APPROVER_ROLE
    roles = [role for key in entries for role in key.roles if role not in (WITNESS_ROLE, APPROVER_ROLE)]
    if not roles:
        raise Untrusted(f"the key of {entries[0].name} has no reviewer's role")
    valid = (role for role in roles if any(not key.objection(role, time, project) for key in entries))
    return next(valid, roles[0])


def proven_approver(
    approval: KeptApproval, constraint: str | None, keys: Sequence[TrustedKey], time: str, project: str
) -> str | None:
    """Return who signed for a constraint's loosening, if one of these keys did and could approve then."""
    with suppress(Refusal):
        data = approval["envelope"].encode(errors="replace")
        opened = open_statement(data, APPROVAL_PREDICATE, keys, APPROVER_ROLE, time, project)
        predicate = check_shape(opened.predicate, ApprovalPredicate, "the approval")
        signed = {(each["constraint"], each["digest"]) for each in predicate["loosenings"]}
        if predicate["project"] in (None, project) and (constraint, approval["digest"]) in signed:
            return opened.key.name
    return None
