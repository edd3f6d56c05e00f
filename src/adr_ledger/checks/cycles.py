"""`cycles`: the children of a module do not import one another in a circle."""

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.checks.languages.essence import essence
from adr_ledger.checks.languages.registry import consults, requests
from adr_ledger.model.outcome import Outcome


def _run(job: Job, context: Context) -> Outcome:
    from adr_ledger.checks.languages.cycle_rule import run  # most edits need only `essence`

    return run(job, context)


CHECK = CheckType(_run, semantics=2, plan=lambda job: requests(job.paths), consults=consults, essence=essence)
