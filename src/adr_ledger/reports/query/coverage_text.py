"""`adr coverage` for a terminal."""

import posixpath
from collections.abc import Callable, Sequence
from typing import Any

from adr_ledger.formats.text import counted, one_line
from adr_ledger.model.ledger import Ledger
from adr_ledger.model.tables import Value
from adr_ledger.reports.query.grid import aligned
from adr_ledger.reports.style import Page

Report = dict[str, Any]

_MAX_LISTED = 20
_MAX_NAMED_FILES = 3
_GROUP_COLUMNS = {
    "active": "active",
    "gated": "gated",
    "recomputed": "recomputed",
    "asserted": "by commands",
    "attested": "attested",
    "proven": "proven",
    "examined_files": "files examined",
}


def render(report: Report, ledger: Ledger, *, colour: bool, in_full: bool) -> str:
    page = Page(colour=colour, in_full=in_full)
    _totals(page, report)
    _groups(page, report)
    _constraints(page, report)
    decisions = [(name, one_line(ledger.decisions[name].title)) for name in report["unconstrained_decisions"]]
    _section(page, "Accepted decisions with no constraint", decisions, "decisions")
    _blind_spots(page, report)
    page.gap()
    for notice in report["notices"]:
        page.add(("yellow", "note: "), notice)
    for floor in report["floors"]:
        if not floor["met"]:
            share = percent(floor["count"], floor["of"]) or "nothing to measure"
            measured = f"{floor['count']:,} of {floor['of']:,} ({share})"
            page.add(("red", "failed: "), f"{floor['share']} is {measured}, under {floor['percent']:g}%")
    return page.text().rstrip("\n") + "\n"


def percent(count: int, total: int) -> str:
    """Rounded down, so that 100% means all of them."""
    return f"{count * 1000 // total / 10:g}%" if total else ""


def _totals(page: Page, report: Report) -> None:
    width = len(f"{max(report['files'], report['active']):,}")

    def line(label: str, key: str, total: str = "", *, bold: bool = False) -> None:
        share = percent(report[key], report[total]) if total else ""
        name = f"{label:<28}"
        page.add(("bold", name) if bold else name, f"{report[key]:>{width},}  {share:>5}")

    if report["filters"]:
        given = (
            f"{name} {', '.join(v or '.' for v in values)}" for name, values in report["filters"].items()
        )
        page.add(("dim", f"Only {'; '.join(given)}"))
    line("Active constraints", "active", bold=True)
    line("  have a gate", "gated", "active")
    line("  gave evidence", "with_evidence", "active")
    line("    recomputed", "recomputed")
    line("    asserted by a command", "asserted")
    line("    attested by a reviewer", "attested")
    line("  proven by an example", "proven", "active")
    line("Files", "files", bold=True)
    line(
        "  examined by these" if _chooses_constraints(report) else "  examined by a gate",
        "examined_files",
        "files",
    )


def _chooses_constraints(report: Report) -> bool:
    return bool(report["filters"].keys() - {"paths"})


def _groups(page: Page, report: Report) -> None:
    groups = report["groups"]
    if report["by"] == "folder":
        columns = ["folder", "files", "examined", "share"]
        counts = ((group["name"], group["files"], group["examined_files"]) for group in groups)
        rows = [[name, files, seen, f"{percent(seen, files):>5}"] for name, files, seen in counts]
    else:
        columns = [report["by"], *_GROUP_COLUMNS.values()]
        rows = [[group["name"], *(group[key] for key in _GROUP_COLUMNS)] for group in groups]
    _section(page, f"By {report['by']}", rows, None, columns)


def _constraints(page: Page, report: Report) -> None:
    def rows(fits: Callable[[Report], object], *keys: str) -> list[list[str]]:
        return [[one_line(c[key] or "") for key in keys] for c in report["constraints"] if fits(c)]

    if report["filters"] or page.in_full:
        with_evidence = rows(lambda c: c["basis"], "id", "verdict", "basis", "rule")
        _section(page, "Gave evidence", with_evidence, "constraints")
        _section(page, "Inactive", rows(lambda c: c["verdict"] == "inactive", "id", "reason"), "constraints")
    _section(page, "Ungated", rows(lambda c: c["verdict"] == "ungated", "id", "decision", "rule"), None)
    idle = rows(
        lambda c: not c["basis"] and c["verdict"] not in ("ungated", "inactive"), "id", "verdict", "reason"
    )
    _section(page, "Gated, and gave no evidence", idle, None)


def _blind_spots(page: Page, report: Report) -> None:
    def row(spot: Report) -> list[Value]:
        folder, files = spot["folder"], spot["files"]
        names = [posixpath.relpath("/" + path, "/" + folder) for path in files[:_MAX_NAMED_FILES]]
        sample = ", ".join(names + ["..."] * (len(files) > len(names)))
        return [spot["commits"], len(files), folder + ("/**" if spot["whole"] else "/"), sample]

    unexamined = counted(report["files"] - report["examined_files"], "file")
    nobody = "none of these constraints" if _chooses_constraints(report) else "no gate"
    _section(
        page,
        f"Blind spots: {unexamined} that {nobody} examined, the most often changed first",
        list(map(row, report["blind_spots"])),
        "folders",
        ["commits", "files", "folder", "such as"],
    )


def _section(
    page: Page, title: str, rows: Sequence[Sequence[Value]], noun: str | None, columns: Sequence[str] = ()
) -> None:
    """With no `noun` the list is never cut short."""
    if not rows:
        return
    page.gap()
    page.add(("bold", title if columns else f"{title} ({len(rows):,})"))
    heading, *lines = aligned(columns or [""] * len(rows[0]), page.first(rows, _MAX_LISTED) if noun else rows)
    if columns:
        page.add("  ", ("dim", heading))
    for line in lines:
        page.add("  ", line)
    if noun:
        page.rest(rows, _MAX_LISTED, noun)
