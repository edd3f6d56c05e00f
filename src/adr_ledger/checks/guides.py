"""`guides`: the generated agent guides still agree with the ledger. The pipeline compares them."""

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.model.ledger import YAML_ENDINGS
from adr_ledger.model.outcome import Outcome


def _run(job: Job, context: Context) -> Outcome:
    outcome: Outcome = context.suppliers["guides"](job, context)
    return outcome


# Any YAML file may be part of the ledger, and the guides are Markdown.
CHECK = CheckType(_run, consults=lambda spec, path: path.lower().endswith((*YAML_ENDINGS, ".md")))
