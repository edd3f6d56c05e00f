"""`layers`: no module imports one in a higher layer, or an independent sibling."""

import re

from adr_ledger.checks.base import CheckType, Job
from adr_ledger.checks.languages.layer_rule import run
from adr_ledger.checks.languages.names import all_members
from adr_ledger.checks.languages.registry import consults, is_source, requests
from adr_ledger.checks.scanner import Request


def _plan(job: Job) -> list[Request]:
    """A guess at the importers from their paths, since modules have no names until the tree is known."""
    first, *rest = job.spec["layers"]
    layers = [first, *rest] if isinstance(first, list) else rest
    words = [re.split(r"[./:=]", text)[-1].partition("*")[0] for text in all_members(layers)]
    is_likely = re.compile(
        "|".join(f"/{re.escape(word)}[/.]" if word else "" for word in words) or "(?!)"
    ).search
    return [(tuple(filter(is_source, job.paths)), ()), *requests(p for p in job.paths if is_likely("/" + p))]


CHECK = CheckType(run, semantics=2, plan=_plan, consults=consults)
