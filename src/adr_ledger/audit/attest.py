"""`adr attest`: signing a review into a file that is committed with the code."""

from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.checks.registry import reviewer_role
from adr_ledger.formats.digests import hex_digest, manifest
from adr_ledger.formats.text import well_formed
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import TRUST_PATH
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.trust import ReviewPredicate, TrustedKey, deciding_entry, reviewable
from adr_ledger.repo.files import inside, write_atomically
from adr_ledger.run.execution import prepare
from adr_ledger.run.project import Project
from adr_ledger.run.reviews import reviews_folder, rule_address
from adr_ledger.run.trust import project_keys
from adr_ledger.run.verdicts import lack_of_evidence, why_unevaluable
from adr_ledger.witness.envelope import sign_statement
from adr_ledger.witness.keys import Signer
from adr_ledger.witness.seal import CLAIM_SUBJECT
from adr_ledger.witness.statements import REVIEW_PREDICATE
from adr_ledger.witness.store import SUFFIX


class Attested(NamedTuple):
    """A review that has just been written."""

    path: str
    files: list[str]
    warning: str | None  # why it does not count yet


def attest(
    project: Project, name: str, signer: Signer, *, accepts: bool, note: str, model: str | None
) -> Attested:
    """Sign a review of a constraint's files as they are now. It replaces the key's earlier review."""
    constraint = project.ledger.constraint_named(nfc(name))
    role = reviewer_role(constraint)
    if role is None:
        raise AdrError(f"`{constraint.id}` has no `review` check, so a review of it would count for nothing")
    ((spec, scope),) = constraint.gates
    context, keys = project.context(), project_keys(project.tree, project.cache)
    job, _, expansion, undecided, _ = prepare(constraint, spec, scope, context)
    evidence = context.scanner.byte_evidence(reviewable(job.paths))
    outcome = Outcome(evidence._replace(unread=evidence.unread + undecided), missing=expansion.missing)
    obstacle = why_unevaluable(outcome)
    if not obstacle and (gap := lack_of_evidence(constraint, outcome)):
        _, obstacle = gap
    if obstacle:
        raise AdrError(f"`{name}` cannot be reviewed: {obstacle}")
    predicate: ReviewPredicate = {
        "constraint": constraint.id,
        "rule": rule_address(constraint),
        "judgement": "accepted" if accepts else "rejected",
        "model": model and well_formed(model),
        "note": well_formed(note),
        "files": dict(evidence.digests),
    }
    subject = manifest(evidence.digests)
    line = sign_statement(REVIEW_PREDICATE, CLAIM_SUBJECT, subject, predicate, signer, project.now)
    path = f"{reviews_folder(constraint.id)}/{hex_digest(signer.public)[:16]}{SUFFIX}"
    write_atomically(inside(project.root, path), line)
    return Attested(path, list(evidence.digests), _why_untrusted(signer.keyid, keys, role, project))


def _why_untrusted(keyid: str, keys: Sequence[TrustedKey], role: str, project: Project) -> str | None:
    if not any(key.keyid == keyid for key in keys):
        return f"the key {keyid} is not in {TRUST_PATH}; `adr key trust PUB --role {role}` adds it"
    entry = deciding_entry(keys, keyid, role, project.now, project.name)
    if objection := entry.objection(role, project.now, project.name):
        return f"the key {keyid} {objection}"
    return None
