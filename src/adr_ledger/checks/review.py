"""`review`: a trusted reviewer has judged exactly the files in scope."""

from collections.abc import Mapping

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.formats.text import one_line
from adr_ledger.model.ledger import TRUST_PATH, Spec
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding, Outcome
from adr_ledger.model.review import REVIEWS_FOLDER, Review, Reviews, reviewable

_MAX_NAMED = 5


def _run(job: Job, context: Context) -> Outcome:
    evidence = context.scanner.byte_evidence(reviewable(job.paths))
    if not evidence.files:
        return Outcome(evidence)
    reviews: Reviews = context.suppliers["review"](job, context)
    current = [each for each in reviews.trusted if each.is_of_this_rule and each.files == evidence.digests]
    void = [
        *(_outdated(each, evidence.digests) for each in reviews.trusted if each not in current),
        *reviews.untrusted,
    ]
    outcome = Outcome(
        evidence,
        [Finding(WHOLE_SCOPE, None, None, _said(each), "rejected") for each in current if not each.accepts],
        consulted=reviews.consulted,
    )
    if reviews.damaged:  # it may have been a rejection
        return outcome._replace(failure="; ".join(reviews.damaged))
    if not current:
        causes = "; ".join(void) or "nobody has reviewed it"
        remedy = f"a reviewer with the role `{job.spec['by']}` runs `adr attest {job.constraint.id}`"
        return outcome._replace(failure=f"{causes}; {remedy}")
    return outcome._replace(notes=(*(_said(each) for each in current if each.accepts), *void))


def _said(review: Review) -> str:
    note = f": {one_line(review.note)}" if review.note else ""
    return f"{'accepted' if review.accepts else 'rejected'} by {review.reviewer} on {review.day}{note}"


def _outdated(review: Review, now: Mapping[str, str]) -> str:
    since = f"since {review.reviewer} {'accepted' if review.accepts else 'rejected'} it on {review.day}"
    if not review.is_of_this_rule:
        return f"the rule has changed {since}"
    moves = [
        f"{path} {'added' if path not in review.files else 'edited' if path in now else 'removed'}"
        for path in sorted(now.keys() | review.files.keys())
        if now.get(path) != review.files.get(path)
    ]
    more = [f"{len(moves) - _MAX_NAMED:,} more"] * (len(moves) > _MAX_NAMED)
    return f"files have changed {since} ({', '.join(moves[:_MAX_NAMED] + more)})"


def _consults(spec: Spec, path: str) -> bool:
    return path == TRUST_PATH or path.startswith(REVIEWS_FOLDER + "/")


CHECK = CheckType(_run, basis="attested", plan=lambda job: [(reviewable(job.paths), ())], consults=_consults)
