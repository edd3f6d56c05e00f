"""`guides`: the generated agent guides still agree with the ledger."""

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.model.globs import is_under
from adr_ledger.model.ledger import AGENTS, RULES_FOLDER, SKILL_PATH, YAML_ENDINGS, Spec
from adr_ledger.model.outcome import Outcome


class GuidesCheckType(CheckType[Spec]):
    semantics = 2  # raise it whenever the generated text changes
    baselinable = "none"
    needs_ledger = True

    def run(self, job: Job[Spec], context: Context) -> Outcome:
        return context.services.compare_guides(context.tree)

    def consults(self, spec: Spec, path: str) -> bool:
        # Any YAML file may be part of the ledger, and the guides are Markdown.
        return path.lower().endswith((*YAML_ENDINGS, ".md"))

    def concerns(self, spec: Spec, path: str) -> bool:
        return path in (AGENTS, SKILL_PATH) or is_under(path, RULES_FOLDER)

    def for_one_edit(self, spec: Spec) -> None:
        return None


CHECK = GuidesCheckType()
