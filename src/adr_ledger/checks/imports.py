"""`imports`: what the files in scope import, directly or through a chain."""

from adr_ledger.checks.base import Context, Job
from adr_ledger.checks.languages.import_rule import ImportsSpec, run
from adr_ledger.checks.languages.survey import GraphCheckType
from adr_ledger.model.outcome import Outcome


class ImportsCheckType(GraphCheckType[ImportsSpec]):
    module_keys = ("ignore", "forbid", "allow", "count", "except")

    def run(self, job: Job[ImportsSpec], context: Context) -> Outcome:
        return run(job, context)

    def named_targets(self, spec: ImportsSpec) -> list[str]:
        return spec["forbid"] + spec["allow"] + spec["count"] + spec["except"] + spec["roots"]


CHECK = ImportsCheckType()
