"""An audit as one printable page. It has no script, and hides nothing behind a click."""

import math
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from adr_ledger import __version__
from adr_ledger.model.audit import LAPSES, ConstraintHistory, PeriodAudit, ProjectAudit, State
from adr_ledger.reports.audit import wording
from adr_ledger.reports.audit.fleet import fleet_of, source_of
from adr_ledger.reports.html_report import template_environment, template_source

# The kinds of band in a timeline, which are also CSS classes, and what each means.
_LEGEND = {
    "kept": "kept",
    "excused": "broken under an exception",
    "broken": "broken",
    "lapsed": "not checked",
    "unknown": "no evidence",
    "absent": "not a rule then",
}
_MAX_TICKS = 6


class _Band(NamedTuple):
    """Consecutive commits that look the same in a timeline."""

    kind: str
    commits: int


def render(audit: PeriodAudit) -> str:
    page = template_environment().get_template("audit.html")
    return page.render(
        audit=audit,
        wording=wording,
        fleet=fleet_of(audit),
        source_of=source_of,
        legend=_LEGEND,
        bands=_bands,
        ticks=_ticks,
        version=__version__,
        style=Markup(template_source("report.css") + template_source("audit.css")),
    )


def _bands(history: ConstraintHistory, project: ProjectAudit) -> list[_Band]:
    gaps = {gap.commit for gap in project.gaps}
    kinds = [
        "unknown" if commit in gaps else _band_kind(state)
        for commit, state in zip(project.commits, history.states, strict=True)
    ]
    return [_Band(kind, len(list(group))) for kind, group in groupby(kinds)]


def _band_kind(state: State | None) -> str:
    if state in (None, "retired"):
        return "absent"
    if state in LAPSES:
        return "lapsed"
    return {"violated": "broken", "waived": "excused"}.get(state, "kept")


def _ticks(project: ProjectAudit) -> list[tuple[str, int]]:
    """Split the commits into a few equal parts, and return each part's first day and its size."""
    commits = project.commits
    size = max(1, math.ceil(len(commits) / _MAX_TICKS))
    parts = [commits[start : start + size] for start in range(0, len(commits), size)]
    # A shorter last part has no room for a label.
    return [(part[0].day if len(part) == size else "", len(part)) for part in parts]
