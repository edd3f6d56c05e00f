"""`guides`: the generated agent guides still agree with the ledger. The pipeline compares them."""

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.model.outcome import Outcome


def _run(job: Job, context: Context) -> Outcome:
    outcome: Outcome = context.suppliers["guides"](job, context)
    return outcome


CHECK = CheckType(_run)
