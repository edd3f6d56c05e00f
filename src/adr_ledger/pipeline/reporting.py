"""Gathering what a report needs beyond the run, since reports do no I/O."""

from functools import cache, lru_cache

from adr_ledger.model.run import Run
from adr_ledger.pipeline.project import Project
from adr_ledger.reports.registry import renderer
from adr_ledger.reports.view import PastCounts, View
from adr_ledger.system import forge
from adr_ledger.tree.base import Unreadable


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

    @cache
    def history() -> dict[str, list[PastCounts]]:
        from adr_ledger.pipeline.past_counts import past_counts

        return past_counts(project.root, run)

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
