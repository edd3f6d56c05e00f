"""`imports`: what the files in scope import, directly or through a chain."""

from adr_ledger.checks.base import CheckType
from adr_ledger.checks.languages.import_rule import run
from adr_ledger.checks.languages.registry import consults, requests

# Never `per_file`: a new module or an edited tsconfig changes what the imports of other files mean.
CHECK = CheckType(run, semantics=2, plan=lambda job: requests(job.paths), consults=consults)
