"""Gathering what a report needs beyond the run, since reports do no I/O."""

from functools import lru_cache

from adr_ledger.model.run import Run
from adr_ledger.pipeline.project import Project
from adr_ledger.reports.registry import renderer
from adr_ledger.reports.view import View
from adr_ledger.tree.base import Unreadable


def report(
    project: Project, run: Run, format_name: str, *, colour: bool = False, in_full: bool = False
) -> str:
    @lru_cache(maxsize=64)
    def lines_of(path: str) -> list[str]:
        try:
            return project.tree.text(path).split("\n") if path in project.tree else []
        except Unreadable:
            return []

    def source_line(path: str, line: int) -> str | None:
        return next(iter(lines_of(path)[line - 1 : line]), None)

    return renderer(format_name)(run, View(source_line, colour, in_full))
