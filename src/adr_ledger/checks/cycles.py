"""`cycles`: the children of a module do not import one another in a circle."""

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.languages.cycle_rule import CyclesSpec, run
from adr_ledger.checks.languages.survey import GraphCheckType
from adr_ledger.model.outcome import Outcome


class CyclesCheckType(GraphCheckType[CyclesSpec]):
    module_keys = ("ignore", "among", "skip")

    def run(self, job: Job[CyclesSpec], context: Context) -> Outcome:
        return run(job, context)


CHECK = CyclesCheckType()
