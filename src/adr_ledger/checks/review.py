"""`review`: a trusted reviewer has judged exactly the files in scope."""

from collections.abc import Mapping

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.formats.text import one_line
from adr_ledger.model.globs import starting_with
from adr_ledger.model.ledger import TRUST_PATH, Spec
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding, Outcome
from adr_ledger.model.trust import REVIEWS_FOLDER, Review, reviewable
from adr_ledger.source.scanner import Request

_MAX_NAMED = 5


class ReviewSpec(Spec):
    by: str


class ReviewCheckType(CheckType[ReviewSpec]):
    basis = "attested"
    baselinable = "none"
    loosening_kind = "review-edited"

    def run(self, job: Job[ReviewSpec], context: Context) -> Outcome:
        evidence = context.scanner.byte_evidence(reviewable(job.paths))
        if not evidence.files:
            return Outcome(evidence)
        reviews = context.services.reviews(context, job.constraint, job.spec["by"])
        accepted, rejected, outdated = [], [], []
        for review in reviews.trusted:
            if not review.is_of_this_rule or review.files != evidence.digests:
                outdated.append(_why_outdated(review, evidence.digests))
            elif review.accepts:
                accepted.append(_summary(review))
            else:
                rejected.append(Finding(WHOLE_SCOPE, None, None, _summary(review), "rejected"))
        not_counted = [*outdated, *reviews.untrusted]
        outcome = Outcome(evidence, rejected, consulted=reviews.consulted)
        if reviews.damaged:  # it may have been a rejection
            return outcome._replace(failure="; ".join(reviews.damaged))
        if not accepted and not rejected:
            causes = "; ".join(not_counted) or "nobody has reviewed it"
            remedy = f"a reviewer with the role `{job.spec['by']}` runs `adr attest {job.constraint.id}`"
            return outcome._replace(failure=f"{causes}; {remedy}")
        return outcome._replace(notes=(*accepted, *not_counted))

    def plan(self, job: Job[ReviewSpec]) -> list[Request]:
        return [(reviewable(job.paths), ())]

    def consults(self, spec: ReviewSpec, path: str) -> bool:
        return path == TRUST_PATH or path.startswith(REVIEWS_FOLDER + "/")

    def rule_files_at_base(self, job: Job[ReviewSpec], base: Context, today: Context) -> list[str]:
        """Return the trust file and the deleted reviews, any of which may have been a rejection."""
        changed = starting_with(REVIEWS_FOLDER + "/", today.changed or ())
        return [TRUST_PATH, *(path for path in changed if path not in today.tree)]

    def reviewer_role(self, spec: ReviewSpec) -> str:
        return spec["by"]


def _judgement(review: Review) -> str:
    return "accepted" if review.accepts else "rejected"


def _summary(review: Review) -> str:
    summary = f"{_judgement(review)} by {review.reviewer} on {review.day}"
    return f"{summary}: {one_line(review.note)}" if review.note else summary


def _why_outdated(review: Review, digests: Mapping[str, str]) -> str:
    """Say what has changed since a review. `digests` are those of the files now in scope."""
    since = f"since {review.reviewer} {_judgement(review)} it on {review.day}"
    if not review.is_of_this_rule:
        return f"the rule has changed {since}"
    changes = []
    for path in sorted(digests.keys() | review.files.keys()):
        if path not in review.files:
            changes.append(f"{path} added")
        elif path not in digests:
            changes.append(f"{path} removed")
        elif digests[path] != review.files[path]:
            changes.append(f"{path} edited")
    if len(changes) > _MAX_NAMED:
        changes[_MAX_NAMED:] = [f"{len(changes) - _MAX_NAMED:,} more"]
    return f"files have changed {since} ({', '.join(changes)})"


CHECK = ReviewCheckType()
