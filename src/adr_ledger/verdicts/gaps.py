"""Why a result is no evidence. The same for both kinds of constraint."""

from typing import NamedTuple

from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.verdict import Verdict


class Ruling(NamedTuple):
    """A verdict and the reason for it."""

    verdict: Verdict
    reason: str | None = None


def why_unevaluable(outcome: Outcome) -> str | None:
    """Return why the check could not do all of its job, or None if it did."""
    if outcome.failure or not outcome.evidence.unreadable:
        return outcome.failure
    first, *others = outcome.evidence.unreadable
    cause = f"{first.cause}: {first.detail}" if first.detail else first.cause
    reason = f"{first.path} could not be read ({cause})"
    if others:
        reason += f", nor could {len(others)} more"
    return reason


def lack_of_evidence(constraint: Constraint, outcome: Outcome) -> Ruling | None:
    """Return `vacuous` or `empty` if the check had nothing to examine, and otherwise None."""
    if outcome.missing and not constraint.allow_empty:
        names = ", ".join(f"`{name}`" for name in outcome.missing)
        verb = "does" if len(outcome.missing) == 1 else "do"
        return Ruling("vacuous", f"{names} {verb} not exist: a slip, or a rename?")
    if outcome.why_vacuous:
        if outcome.evidence.files:  # `allow_empty` excuses only a lack of files
            return Ruling("vacuous", outcome.why_vacuous)
        return nothing_examined(constraint, outcome.why_vacuous)
    if outcome.evidence.files or outcome.findings:
        return None
    if outcome.evidence.unread:
        return nothing_examined(constraint, "its scope holds only files that it does not read")
    return nothing_examined(constraint, "its scope holds no file that it can examine")


def nothing_examined(constraint: Constraint, reason: str) -> Ruling:
    """Return `empty` if the constraint allows that, and otherwise `vacuous`."""
    return Ruling("empty" if constraint.allow_empty else "vacuous", reason)
