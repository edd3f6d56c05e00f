"""The verdict of a hard constraint."""

from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.run import Result
from adr_ledger.verdicts.baselines import Baseline
from adr_ledger.verdicts.cover import apply_exceptions, live_waivers
from adr_ledger.verdicts.gaps import Ruling, lack_of_evidence, why_unevaluable


def judge_hard(
    constraint: Constraint,
    outcome: Outcome,
    baseline: Baseline,
    today: str,
    example_failure: str | None = None,
) -> Result:
    """Return a hard constraint's result, given its check's outcome and how any example failed."""
    waivers = live_waivers(constraint, today)
    if outcome.skipped:
        return Result(constraint, "skipped", outcome.skipped, waivers=waivers)
    outcome = apply_exceptions(constraint, outcome, baseline, today)
    if why_unevaluable(outcome):
        # An exception that matches nothing may be for the very file that was not examined.
        outcome = outcome._replace(stale=())
    verdict, reason = _hard_verdict(constraint, outcome, example_failure)
    has_bad_example = any(example.bad for example in constraint.examples)
    proven = has_bad_example and not example_failure and not outcome.failure
    return Result(constraint, verdict, reason, outcome, proven, waivers=waivers)


def _hard_verdict(constraint: Constraint, outcome: Outcome, example_failure: str | None) -> Ruling:
    if example_failure:
        return Ruling("unevaluable", f"the check is blind: {example_failure}")
    if any(not finding.covered for finding in outcome.findings):
        return Ruling("violated")
    if reason := why_unevaluable(outcome):
        return Ruling("unevaluable", reason)
    if lack := lack_of_evidence(constraint, outcome):
        return lack
    return Ruling("waived" if outcome.findings else "passed")
