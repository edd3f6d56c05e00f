"""The verdict of a hard constraint."""

from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.run import Result
from adr_ledger.model.verdict import Verdict
from adr_ledger.verdicts.baselines import Baseline
from adr_ledger.verdicts.cover import cover, live_waivers
from adr_ledger.verdicts.gaps import lack_of_evidence, why_unevaluable


def judge_hard(
    constraint: Constraint, outcome: Outcome, baseline: Baseline, today: str, blindness: str | None = None
) -> Result:
    """`blindness` says how an example misbehaved, if one did."""
    if outcome.skipped:
        return Result(constraint, "skipped", outcome.skipped, waivers=live_waivers(constraint, today))
    covered = cover(constraint, outcome, baseline, today)
    verdict, reason = _verdict(constraint, covered, blindness)
    if why_unevaluable(outcome):  # what was not examined may be just what an exception is for
        covered = covered._replace(stale=())
    proven = not blindness and not outcome.failure and any(example.bad for example in constraint.examples)
    return Result(constraint, verdict, reason, covered, proven, waivers=live_waivers(constraint, today))


def _verdict(constraint: Constraint, outcome: Outcome, blindness: str | None) -> tuple[Verdict, str | None]:
    if blindness:
        return "unevaluable", f"the check is blind: {blindness}"
    if any(not finding.covered for finding in outcome.findings):
        return "violated", None
    if reason := why_unevaluable(outcome):
        return "unevaluable", reason
    return lack_of_evidence(constraint, outcome) or ("waived" if outcome.findings else "passed", None)
