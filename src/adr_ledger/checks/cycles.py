"""`cycles`: the children of a module do not import one another in a circle."""

from adr_ledger.checks.base import CheckType
from adr_ledger.checks.languages.cycle_rule import run
from adr_ledger.checks.languages.registry import consults, requests

CHECK = CheckType(run, semantics=2, plan=lambda job: requests(job.paths), consults=consults)
