"""Reviews: signing one into a committed file, and handing those that verify to the `review` check."""

import posixpath
from collections.abc import Sequence
from typing import Any, NamedTuple

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.registry import reviewer_role
from adr_ledger.formats.digests import address_of, hex_digest, manifest
from adr_ledger.formats.text import well_formed
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import nfc, starting_with
from adr_ledger.model.ledger import TRUST_PATH, Constraint
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.review import REVIEWS_FOLDER, Review, ReviewPredicate, Reviews, reviewable
from adr_ledger.model.trust import TrustedKey, deciding_entry
from adr_ledger.pipeline.examining import prepare
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.trusting import project_keys
from adr_ledger.system.files import inside, write_atomically
from adr_ledger.tree.base import Unreadable
from adr_ledger.verdicts.baselines import baseline_path
from adr_ledger.verdicts.gaps import lack_of_evidence, why_unevaluable
from adr_ledger.witness.envelope import CLAIM_SUBJECT
from adr_ledger.witness.keys import Signer
from adr_ledger.witness.statements import Opened, open_statement, sign_statement
from adr_ledger.witness.store import SUFFIX
from adr_ledger.witness.strict import Refusal, Untrusted, check_shape

REVIEW_PREDICATE = "urn:adr-ledger:review:v1"


class Attested(NamedTuple):
    """A review that has just been written."""

    path: str
    files: list[str]
    warning: str | None  # why it does not count yet


def supply(project: Project, job: Job[Any], context: Context) -> Reviews:
    """Return the reviews of the job's constraint, sorted into those that count and those that do not."""
    tree, folder = context.tree, _reviews_folder(job.constraint.id) + "/"
    all_reviews = starting_with(REVIEWS_FOLDER, tree.paths)
    paths = [path for path in all_reviews if nfc(path).startswith(folder) and path.endswith(SUFFIX)]
    if not paths:
        return Reviews()
    if "trust" not in context.memo:
        context.memo["trust"] = project_keys(tree, project.cache)
    keys, role = context.memo["trust"], job.spec["by"]
    trusted, untrusted, damaged, consulted = [], [], [], {}
    if TRUST_PATH in tree:
        consulted[TRUST_PATH] = tree.digest(TRUST_PATH)
    for path in paths:
        try:
            data = tree.read(path)
            consulted[path] = hex_digest(data)
            opened = open_statement(data, REVIEW_PREDICATE, keys, role, project.now, project.name)
            trusted.append(_parse_review(opened, job.constraint))
        except Untrusted as refusal:
            untrusted.append(f"{path} does not count: {refusal}")
        except (Refusal, Unreadable) as refusal:
            damaged.append(f"{path} is damaged: {refusal}")
    return Reviews(tuple(trusted), tuple(untrusted), tuple(damaged), consulted)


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
    job, expansion, undecided = prepare(constraint, spec, scope, context)
    evidence = context.scanner.byte_evidence(reviewable(job.paths))
    outcome = Outcome(evidence._replace(unread=evidence.unread + undecided), missing=expansion.missing)
    obstacle = why_unevaluable(outcome)
    if not obstacle and (gap := lack_of_evidence(constraint, outcome)):
        _, obstacle = gap
    if obstacle:
        raise AdrError(f"`{name}` cannot be reviewed: {obstacle}")
    predicate: ReviewPredicate = {
        "constraint": constraint.id,
        "rule": _rule_address(constraint),
        "judgement": "accepted" if accepts else "rejected",
        "model": model and well_formed(model),
        "note": well_formed(note),
        "files": dict(evidence.digests),
    }
    subject = manifest(evidence.digests)
    line = sign_statement(REVIEW_PREDICATE, CLAIM_SUBJECT, subject, predicate, signer, project.now)
    path = f"{_reviews_folder(constraint.id)}/{hex_digest(signer.public)[:16]}{SUFFIX}"
    write_atomically(inside(project.root, path), line)
    return Attested(path, list(evidence.digests), _why_untrusted(signer.keyid, keys, role, project))


def _why_untrusted(keyid: str, keys: Sequence[TrustedKey], role: str, project: Project) -> str | None:
    if not any(key.keyid == keyid for key in keys):
        return f"the key {keyid} is not in {TRUST_PATH}; `adr key trust PUB --role {role}` adds it"
    entry = deciding_entry(keys, keyid, role, project.now, project.name)
    if objection := entry.objection(role, project.now, project.name):
        return f"the key {keyid} {objection}"
    return None


def _reviews_folder(constraint: str) -> str:
    """Return the folder of a constraint's reviews. It takes the baseline's name, which is safe as a path."""
    name, _ = posixpath.splitext(posixpath.basename(baseline_path(constraint)))
    return f"{REVIEWS_FOLDER}/{name}"


def _rule_address(constraint: Constraint) -> str:
    return address_of({key: constraint.declaration[key] for key in ("rule", "check")})


def _parse_review(opened: Opened, constraint: Constraint) -> Review:
    review = check_shape(opened.predicate, ReviewPredicate, "the review")
    try:
        lists_its_subject = opened.is_about(manifest(review["files"]))
    except UnicodeError:
        lists_its_subject = False
    if review["constraint"] != constraint.id or not lists_its_subject:
        raise Refusal("it is about another constraint, or about other files than it lists")
    reviewer = opened.key.name
    if review["model"]:
        reviewer = f"the model {review['model']} (signed by {reviewer})"
    return Review(
        reviewer=reviewer,
        accepts=review["judgement"] == "accepted",
        note=review["note"],
        day=opened.predicate["time"][:10],
        is_of_this_rule=review["rule"] == _rule_address(constraint),
        files=review["files"],
    )
