"""Why a result is no evidence. The same for both kinds of constraint."""

from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.verdict import Verdict


def why_unevaluable(outcome: Outcome) -> str | None:
    if outcome.failure or not (unreadable := outcome.evidence.unreadable):
        return outcome.failure
    first, more = unreadable[0], len(unreadable) - 1
    cause = ": ".join(filter(None, [first.cause, first.detail]))
    return f"{first.path} could not be read ({cause})" + f", nor could {more} more" * bool(more)


def lack_of_evidence(constraint: Constraint, outcome: Outcome) -> tuple[Verdict, str] | None:
    """`vacuous` or `empty` with the reason, unless the check had something to examine."""
    if outcome.missing and not constraint.allow_empty:
        names = ", ".join(f"`{name}`" for name in outcome.missing)
        verb = "does" if len(outcome.missing) == 1 else "do"
        return "vacuous", f"{names} {verb} not exist: a slip, or a rename?"
    if outcome.why_vacuous and outcome.evidence.files:  # `allow_empty` excuses only a lack of files
        return "vacuous", outcome.why_vacuous
    if outcome.why_vacuous:
        reason = outcome.why_vacuous
    elif outcome.evidence.files or outcome.findings:
        return None
    elif outcome.evidence.unread:
        reason = "its scope holds only files that it does not read"
    else:
        reason = "its scope holds no file that it can examine"
    return "empty" if constraint.allow_empty else "vacuous", reason
