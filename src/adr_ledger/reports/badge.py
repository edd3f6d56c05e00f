"""A shields.io endpoint. It takes these four keys, and refuses any that it does not know."""

import json

from adr_ledger.model.coverage import coverage_of
from adr_ledger.model.results import Run
from adr_ledger.reports import phrases
from adr_ledger.reports.registry import View
from adr_ledger.reports.summary import Tone, headline_of, holds

_COLOURS: dict[Tone, str] = {
    "stop": "red",
    "partial": "lightgrey",
    "rectify": "yellow",
    "continue": "brightgreen",
}


def render(run: Run, view: View) -> str:
    headline = headline_of(run)
    if headline.tone == "stop":
        message = headline.causes
    elif headline.tone == "partial":
        message = headline.title.lower()
    else:
        active = [result for result in run.results if result.constraint.active]
        holding = f"{sum(map(holds, active)):,} of {len(active):,} constraints hold"
        message = f"{phrases.enforced(coverage_of(run))}, {holding}"
    badge = {
        "schemaVersion": 1,
        "label": "architecture",
        "message": message,
        "color": _COLOURS[headline.tone],
    }
    return json.dumps(badge) + "\n"
