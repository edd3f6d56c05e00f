"""Reviews: signing one into a committed file, and handing those that verify to the `review` check."""

import posixpath
import re
from typing import NamedTuple

from adr_ledger.checks.base import Context, Job
from adr_ledger.formats.digests import address_of, hex_digest, manifest
from adr_ledger.formats.text import well_formed
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import nfc, starting_with
from adr_ledger.model.ledger import TRUST_PATH, Constraint
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.review import REVIEWS_FOLDER, Review, Reviews, reviewable
from adr_ledger.model.trust import deciding_entry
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
from adr_ledger.witness.strict import Refusal, Untrusted, shaped

REVIEW_PREDICATE = "urn:adr-ledger:review:v1"

_FIELDS = {
    "constraint": str,
    "rule": str,
    "judgement": re.compile("accepted|rejected"),
    "model": (str, None),
    "note": str,
    "files": dict,
}


class Attested(NamedTuple):
    path: str
    files: list[str]
    warning: str | None  # why it does not count yet


def supply(project: Project, job: Job, context: Context) -> Reviews:
    tree, folder = context.tree, _folder(job.constraint.id) + "/"
    above = starting_with(REVIEWS_FOLDER, tree.paths)
    paths = [path for path in above if nfc(path).startswith(folder) and path.endswith(SUFFIX)]
    if not paths:
        return Reviews()
    if "trust" not in context.memo:
        context.memo["trust"] = project_keys(tree, project.cache)
    trusted, untrusted, damaged = [], [], []
    consulted = {TRUST_PATH: tree.digest(TRUST_PATH)} if TRUST_PATH in tree else {}
    for path in paths:
        try:
            consulted[path] = hex_digest(data := tree.read(path))
            # By today's date, since the holder of an expired key could write any date into a statement.
            circumstances = job.spec["by"], project.now, project.name
            opened = open_statement(data, REVIEW_PREDICATE, context.memo["trust"], *circumstances)
            trusted.append(_review(opened, job.constraint))
        except Untrusted as refusal:
            untrusted.append(f"{path} does not count: {refusal}")
        except (Refusal, Unreadable) as refusal:
            damaged.append(f"{path} is damaged: {refusal}")
    return Reviews(tuple(trusted), tuple(untrusted), tuple(damaged), consulted)


def attest(
    project: Project, name: str, signer: Signer, *, accepts: bool, note: str, model: str | None
) -> Attested:
    """Each key has one statement for a constraint, and a new one replaces it."""
    constraint = _reviewed_constraint(project, nfc(name))
    ((spec, scope),) = constraint.gates
    context, keys = project.context(), project_keys(project.tree, project.cache)
    job, expansion, undecided = prepare(constraint, spec, scope, context)
    evidence = context.scanner.byte_evidence(reviewable(job.paths))
    outcome = Outcome(evidence._replace(unread=evidence.unread + undecided), missing=expansion.missing)
    if obstacle := why_unevaluable(outcome) or (lack_of_evidence(constraint, outcome) or ("", ""))[1]:
        raise AdrError(f"`{name}` cannot be reviewed: {obstacle}")
    predicate = {
        "constraint": constraint.id,
        "rule": _rule_address(constraint),
        "judgement": "accepted" if accepts else "rejected",
        "model": model and well_formed(model),
        "note": well_formed(note),
        "files": dict(evidence.digests),
    }
    subject = manifest(evidence.digests)
    line = sign_statement(REVIEW_PREDICATE, CLAIM_SUBJECT, subject, predicate, signer, project.now)
    path = f"{_folder(constraint.id)}/{hex_digest(signer.public)[:16]}{SUFFIX}"
    write_atomically(inside(project.root, path), line)
    circumstances = spec["by"], project.now, project.name
    objection: str | None = f"is not in {TRUST_PATH}; `adr key trust PUB --role {spec['by']}` adds it"
    if any(key.keyid == signer.keyid for key in keys):
        objection = deciding_entry(keys, signer.keyid, *circumstances).objection(*circumstances)
    return Attested(path, list(evidence.digests), objection and f"the key {signer.keyid} {objection}")


def _reviewed_constraint(project: Project, name: str) -> Constraint:
    constraint = project.ledger.constraint_named(name)
    if (constraint.check or {}).get("type") != "review":
        raise AdrError(f"`{name}` has no `review` check, so a review of it would count for nothing")
    return constraint


def _folder(constraint: str) -> str:
    return f"{REVIEWS_FOLDER}/{posixpath.splitext(posixpath.basename(baseline_path(constraint)))[0]}"


def _rule_address(constraint: Constraint) -> str:
    return address_of({key: constraint.declaration[key] for key in ("rule", "check")})


def _review(opened: Opened, constraint: Constraint) -> Review:
    said = shaped(opened.predicate, "the review", _FIELDS)
    files = shaped(said["files"], "the review's files", dict.fromkeys(said["files"], str))
    try:
        is_whole = opened.is_about(manifest(files))
    except UnicodeError:
        is_whole = False
    if said["constraint"] != constraint.id or not is_whole:
        raise Refusal("it is about another constraint, or about other files than it lists")
    reviewer = (
        f"the model {said['model']} (signed by {opened.key.name})" if said["model"] else opened.key.name
    )
    is_of_this_rule = said["rule"] == _rule_address(constraint)
    return Review(
        reviewer, said["judgement"] == "accepted", said["note"], said["time"][:10], is_of_this_rule, files
    )
