"""`adr coverage` for a terminal."""

import posixpath
from collections.abc import Sequence
from typing import Any

from adr_ledger.formats.text import counted, one_line
from adr_ledger.model.ledger import Ledger
from adr_ledger.model.tables import SqlValue
from adr_ledger.reports.query.grid import aligned
from adr_ledger.reports.style import Page

CoverageDocument = dict[str, Any]  # as `adr coverage --format json` prints it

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


def render_coverage(report: CoverageDocument, ledger: Ledger, *, colour: bool, in_full: bool) -> str:
    """Return the totals, the gaps and the floors that were missed."""
    page = Page(colour=colour, in_full=in_full)
    _add_totals(page, report)
    _add_groups(page, report)
    _add_constraints(page, report)
    decisions = [(name, one_line(ledger.decisions[name].title)) for name in report["unconstrained_decisions"]]
    _add_table(page, "Accepted decisions with no constraint", decisions, "decisions")
    _add_blind_spots(page, report)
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
    """Return a share as a percentage, rounded down so that 100% means all."""
    return f"{count * 1000 // total / 10:g}%" if total else ""


def _add_totals(page: Page, report: CoverageDocument) -> None:
    width = len(f"{max(report['files'], report['active']):,}")

    def line(label: str, key: str, total: str = "", *, bold: bool = False) -> None:
        share = percent(report[key], report.get(total, 0))
        name = f"{label:<28}"
        page.add(("bold", name) if bold else name, f"{report[key]:>{width},}  {share:>5}")

    if report["filters"]:
        given = []
        for name, values in report["filters"].items():
            given.append(f"{name} {', '.join(value or '.' for value in values)}")
        page.add(("dim", f"Only {'; '.join(given)}"))
    line("Active constraints", "active", bold=True)
    line("  have a gate", "gated", "active")
    line("  gave evidence", "with_evidence", "active")
    line("    recomputed", "recomputed")
    line("    asserted by a command", "asserted")
    line("    attested by a reviewer", "attested")
    line("  proven by an example", "proven", "active")
    line("Files", "files", bold=True)
    examiner = "these" if _chooses_constraints(report) else "a gate"
    line(f"  examined by {examiner}", "examined_files", "files")


def _chooses_constraints(report: CoverageDocument) -> bool:
    """Return whether a filter other than the paths was given."""
    return bool(report["filters"].keys() - {"paths"})


def _add_groups(page: Page, report: CoverageDocument) -> None:
    groups = report["groups"]
    if report["by"] == "folder":
        columns = ["folder", "files", "examined", "share"]
        counts = ((group["name"], group["files"], group["examined_files"]) for group in groups)
        rows = [[name, files, seen, f"{percent(seen, files):>5}"] for name, files, seen in counts]
    else:
        columns = [report["by"], *_GROUP_COLUMNS.values()]
        rows = [[group["name"], *(group[key] for key in _GROUP_COLUMNS)] for group in groups]
    _add_table(page, f"By {report['by']}", rows, None, columns)


def _add_constraints(page: Page, report: CoverageDocument) -> None:
    with_evidence, inactive, ungated, without_evidence = [], [], [], []
    for entry in report["constraints"]:
        name, verdict = one_line(entry["id"]), entry["verdict"]
        rule, reason = one_line(entry["rule"]), one_line(entry["reason"] or "")
        if entry["basis"]:
            with_evidence.append([name, verdict, entry["basis"], rule])
        elif verdict == "inactive":
            inactive.append([name, reason])
        elif verdict == "ungated":
            ungated.append([name, one_line(entry["decision"]), rule])
        else:
            without_evidence.append([name, verdict, reason])
    if report["filters"] or page.in_full:
        _add_table(page, "Gave evidence", with_evidence, "constraints")
        _add_table(page, "Inactive", inactive, "constraints")
    _add_table(page, "Ungated", ungated, None)
    _add_table(page, "Gated, and gave no evidence", without_evidence, None)


def _add_blind_spots(page: Page, report: CoverageDocument) -> None:
    rows = []
    for spot in report["blind_spots"]:
        folder, files = spot["folder"], spot["files"]
        names = [posixpath.relpath("/" + path, "/" + folder) for path in files[:_MAX_NAMED_FILES]]
        if len(files) > len(names):
            names.append("...")
        pattern = f"{folder}/**" if spot["whole"] else f"{folder}/"
        rows.append([spot["commits"], len(files), pattern, ", ".join(names)])
    unexamined = counted(report["files"] - report["examined_files"], "file")
    nobody = "none of these constraints" if _chooses_constraints(report) else "no gate"
    title = f"Blind spots: {unexamined} that {nobody} examined, the most often changed first"
    _add_table(page, title, rows, "folders", ["commits", "files", "folder", "such as"])


def _add_table(
    page: Page, title: str, rows: Sequence[Sequence[SqlValue]], noun: str | None, columns: Sequence[str] = ()
) -> None:
    """Add a titled table, unless it is empty. With a `noun` for its rows, a long one is cut short."""
    if not rows:
        return
    page.gap()
    shown = page.first(rows, _MAX_LISTED) if noun else rows
    heading, *lines = aligned(columns or [""] * len(rows[0]), shown)
    if columns:
        page.add(("bold", title))
        page.add("  ", ("dim", heading))
    else:
        page.add(("bold", f"{title} ({len(rows):,})"))
    for line in lines:
        page.add("  ", line)
    if noun:
        page.rest(rows, _MAX_LISTED, noun)
