"""Approvers' signatures on loosenings. Who may approve is what the trust file at the base says."""

import json
import os
from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.compare.base import Base
from adr_ledger.formats.digests import hex_digest
from adr_ledger.model.errors import AdrError, LedgerError
from adr_ledger.model.results import APPROVALS_FOLDER, Change
from adr_ledger.model.trust import APPROVER_ROLE, TrustedKey
from adr_ledger.model.witness import KeptApproval
from adr_ledger.repo import git
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.files import inside, write_atomically
from adr_ledger.run import git_state
from adr_ledger.run.project import Project
from adr_ledger.run.trust import project_keys
from adr_ledger.witness.envelope import Refusal, SignedStatement, check_shape, open_statement, sign_statement
from adr_ledger.witness.keys import Signer
from adr_ledger.witness.statements import (
    APPROVAL_PREDICATE,
    ApprovalPredicate,
    ApprovedLoosening,
    ProjectIdentity,
)


class Approval(NamedTuple):
    """An approval's file, and who signed it."""

    path: str
    approver: str


def approvers_at(base: Base) -> tuple[TrustedKey, ...]:
    """Return the keys in the base's trust file, or none if it names no approver.

    The keys of other roles are included, since any entry may revoke an approver's key.
    """
    try:
        keys = project_keys(base.project.tree, Cache(None))
    except LedgerError as error:
        raise AdrError(
            "the trust file at the base cannot be read, so nobody can tell who must approve this change: "
            f"{error.problems[0]}\nRepair it alone, in a change merged by someone who may overrule this."
        ) from None
    return keys if any(APPROVER_ROLE in key.roles for key in keys) else ()


def with_approvals(
    project: Project, base: Base, changes: Sequence[Change], notices: list[str]
) -> list[Change]:
    """Return the changes, marked as approved or as waiting for that. An invalid approval adds a notice.

    Where the base names approvers, each change that has a digest is a loosening, and needs one of them.
    """
    keys = approvers_at(base)
    if not keys:
        return list(changes)
    signed: dict[str, KeptApproval] = {}
    for path in project.tree.stored_under(APPROVALS_FOLDER):
        if path.endswith(".json") and path not in base.project.tree:
            try:
                signed |= _approved_digests(path, project, base, keys)
            except Refusal as refusal:
                notices.append(f"{path} approves nothing: {refusal}")
    ask = f"have an approver run `adr approve --base {base.ref}`, and commit the file that it writes"

    def marked(change: Change) -> Change:
        if not change.digest:
            return change
        if change.stops:
            return change._replace(remedy=f"{change.remedy}; then {ask}")
        for digest in (change.digest, *change.other_digests):
            if approval := signed.get(digest):
                return change._replace(
                    loosens=True, recorded=True, approved_by=approval["approver"], approval=approval
                )
        return change._replace(loosens=True, recorded=False, awaits_approval=True, remedy=ask)

    return [marked(change) for change in changes]


def approve(project: Project, base: Base, changes: Sequence[Change], signer: Signer) -> Approval:
    """Sign these loosenings, and write the file that is to be committed with them."""
    loosenings: list[ApprovedLoosening] = [
        {"constraint": each.constraint, "change": each.change, "detail": each.detail, "digest": each.digest}
        for each in changes
    ]
    predicate = ApprovalPredicate(
        **_project_identity(project, base), loosenings=loosenings, nonce=os.urandom(16).hex()
    )
    digests = "".join(f"{change.digest}\n" for change in changes).encode()
    data = sign_statement(APPROVAL_PREDICATE, "loosenings", digests, predicate, signer, project.now)
    try:
        opened = _open_approval(data, project, base, approvers_at(base))
    except Refusal as refusal:
        raise AdrError(
            f"by the trust file at the base, the key {signer.keyid} cannot approve: {refusal}"
        ) from None
    write_atomically(inside(project.root, _approval_path(opened)), data)
    return Approval(_approval_path(opened), opened.key.name)


def _approved_digests(
    path: str, project: Project, base: Base, keys: Sequence[TrustedKey]
) -> dict[str, KeptApproval]:
    """Map each digest in an approval to what a run keeps of it. An approval that is void raises Refusal."""
    envelope = project.tree.text_or_none(path) or ""
    opened = _open_approval(envelope.encode(), project, base, keys)
    # Its name follows from its content, so the history shows whether it has been used before.
    if path != _approval_path(opened):
        raise Refusal(f"it was renamed from {_approval_path(opened)}")
    if git_state.was_ever_committed(project.root, base.commit, path):
        raise Refusal("an earlier change has already used it")
    if any(opened.predicate.get(key) != value for key, value in _project_identity(project, base).items()):
        raise Refusal("it is for another project")
    loosenings = check_shape(opened.predicate, ApprovalPredicate, "the approval")["loosenings"]
    digests = (loosening["digest"] for loosening in loosenings)
    return {each: KeptApproval(approver=opened.key.name, digest=each, envelope=envelope) for each in digests}


def _open_approval(data: bytes, project: Project, base: Base, keys: Sequence[TrustedKey]) -> SignedStatement:
    return open_statement(data, APPROVAL_PREDICATE, keys, APPROVER_ROLE, project.now, base.project.name)


def _project_identity(project: Project, base: Base) -> ProjectIdentity:
    """Return what ties an approval to this project. The root folder's name differs between clones."""
    return {"project": base.project.ledger.config.project, "root": git.prefix_of(project.root)}


def _approval_path(opened: SignedStatement) -> str:
    name = hex_digest(json.dumps(opened.predicate, sort_keys=True).encode())[:24]
    return f"{APPROVALS_FOLDER}/{name}.json"
