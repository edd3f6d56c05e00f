"""`imports`: what the files in scope import, directly or through a chain."""

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.checks.languages.essence import essence
from adr_ledger.checks.languages.registry import consults, requests
from adr_ledger.model.outcome import Outcome


def _run(job: Job, context: Context) -> Outcome:
    from adr_ledger.checks.languages.import_rule import run  # most edits need only `essence`

    return run(job, context)


# Never `per_file`: a new module or an edited tsconfig changes what the imports of other files mean.
CHECK = CheckType(_run, semantics=2, plan=lambda job: requests(job.paths), consults=consults, essence=essence)
