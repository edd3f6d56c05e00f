"""Gathering what a report needs beyond the run, since reports do no I/O."""

from functools import cache, lru_cache
from itertools import islice

from adr_ledger.model.run import Run
from adr_ledger.pipeline.project import Project
from adr_ledger.reports.registry import renderer
from adr_ledger.reports.view import PastCounts, View
from adr_ledger.system import forge
from adr_ledger.tree.base import Unreadable

MAX_PLOTTED_RUNS = 100


def report(
    project: Project,
    run: Run,
    format_name: str,
    *,
    colour: bool = False,
    in_full: bool = False,
    width: int = 0,
) -> str:
    def text(path: str) -> str | None:
        try:
            return project.tree.text(path) if path in project.tree else None
        except Unreadable:
            return None

    @lru_cache(maxsize=64)
    def lines_of(path: str) -> list[str]:
        content = text(path)
        return [] if content is None else content.split("\n")

    history = cache(lambda: _past_counts(project, run))
    view = View(
        source_line=lambda path, line: next(iter(lines_of(path)[line - 1 : line]), None),
        colour=colour,
        in_full=in_full,
        width=width,
        prefix=forge.prefix_of(project.root),
        files_url=forge.files_url(run.commit),
        has_file=project.tree.__contains__,
        text=text,
        past_counts=lambda constraint: history().get(constraint, ()),
    )
    return renderer(format_name)(run, view)


def _past_counts(project: Project, run: Run) -> dict[str, list[PastCounts]]:
    """Each tension's counts in the latest stored runs that measured what today's measures."""
    from adr_ledger.pipeline.stored_runs import each_run, project_files

    tensions = [result.constraint for result in run.results if result.reading]
    past: dict[str, list[PastCounts]] = {tension.id: [] for tension in tensions}
    for stored in islice(each_run(project_files(project.root)), MAX_PLOTTED_RUNS):
        if (run.witness and stored.id == run.witness.run) or stored.time > run.time:
            continue
        for tension in tensions:
            claim = stored.claims.get(tension.id, {})
            if "counts" in claim and _measures(claim["declaration"]) == _measures(tension.declaration):
                past[tension.id].insert(0, PastCounts(stored.time, stored.commit, claim["counts"]))
    return {name: sorted(counts, key=lambda each: each.time) for name, counts in past.items()}


def _measures(declaration: dict[str, object]) -> object:
    poles = declaration.get("poles")
    if not isinstance(poles, dict):
        return None
    return {name: isinstance(pole, dict) and pole.get("measure") for name, pole in poles.items()}
