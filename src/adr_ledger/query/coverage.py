"""`adr coverage`: what is gated and which files nothing examines, as data and as text."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

from adr_ledger.formats.text import counted, one_line
from adr_ledger.model import globs
from adr_ledger.model.coverage import (
    GROUPS,
    Filters,
    blind_spots,
    coverage_of,
    examined_paths,
    targeted_paths,
)
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.extensions import is_source
from adr_ledger.model.ledger import EVERYTHING, Decision, Ledger, Scope, starters_last
from adr_ledger.model.results import Result, Run
from adr_ledger.model.verdict import DIRECTIVES, VERDICTS, WITH_EVIDENCE
from adr_ledger.query.current import recent_churn
from adr_ledger.query.grid import aligned
from adr_ledger.query.tables import SqlValue
from adr_ledger.repo.tree import expand
from adr_ledger.reports.style import Page
from adr_ledger.run.project import Project

_NO_FILTERS = Filters()
_NO_GROUP = "(none)"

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


def coverage_report(
    project: Project, run: Run, filters: Filters = _NO_FILTERS, by: str | None = None
) -> CoverageDocument:
    """Return the `adr.coverage/1` document for a run, broken down `by` folder or one of GROUPS."""
    check_filters(run.ledger, filters)
    run = _apply_filters(run, filters)
    churn = recent_churn(project)
    sources = list(filter(is_source, run.paths))
    targeted = targeted_paths(run.results).intersection(sources)
    chosen = {result.constraint.decision for result in run.results}
    for decision in run.ledger.accepted:
        if _decision_fits(decision, filters, run):
            chosen.add(decision.id)
    groups = []
    if by == "folder":
        groups = _coverage_by_folder(run, targeted, filters.paths)
    elif by:
        groups = _coverage_by_group(run, by)
    return {
        "schema": "adr.coverage/1",
        "project": run.project,
        "filters": {name: values for name, values in filters._asdict().items() if values},
        **coverage_of(run, chosen)._asdict(),
        "constraints": [_constraint_coverage(result) for result in run.results],
        "blind_spots": [spot._asdict() for spot in blind_spots(sources, targeted, churn.commits)],
        "by": by,
        "groups": groups,
        "notices": [*run.notices, *churn.notices],
    }


def check_filters(ledger: Ledger, filters: Filters) -> None:
    """Raise AdrError for a mistyped filter, which would choose nothing and so show no gap."""
    known: list[tuple[str, tuple[str, ...], Collection[str]]] = [
        ("verdict", filters.verdicts, VERDICTS),
        ("kind", filters.kinds, DIRECTIVES),
        ("decision", filters.decisions, ledger.decisions),
        ("tag", filters.tags, ledger.tags),
    ]
    for noun, given, choices in known:
        for name in given:
            if name not in choices:
                raise AdrError(f"no {noun} is called `{name}`{did_you_mean(name, choices)}")


def render_coverage(report: CoverageDocument, ledger: Ledger, *, colour: bool, in_full: bool) -> str:
    """Return the totals, the gaps and the floors that were missed."""
    page = Page(colour=colour, in_full=in_full)
    _add_totals(page, report)
    _add_groups(page, report)
    _add_decisions(page, report, ledger)
    _add_constraints(page, report)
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


def _apply_filters(run: Run, filters: Filters) -> Run:
    """Return the run with only the results and the files that fit the filters."""
    results = [
        result
        for result in run.results
        if _fits(filters.verdicts, result.verdict)
        and _fits(filters.kinds, result.constraint.kind)
        and _fits(filters.decisions, result.constraint.decision)
        and _fits(filters.tags, *result.constraint.tags)
    ]
    if not filters.paths or "" in filters.paths:
        return run._replace(results=results)
    folders = [globs.nfc(path) for path in filters.paths]
    for folder in folders:
        if not globs.exists(folder, run.paths):
            raise AdrError(f"no file that coverage counts is at `{folder}`")
    paths = [path for path in run.paths if any(globs.is_under(globs.nfc(path), f) for f in folders)]
    return run._replace(results=_results_reaching(results, folders, paths, run.ledger), paths=paths)


def _results_reaching(
    results: list[Result], folders: list[str], paths: list[str], ledger: Ledger
) -> list[Result]:
    """Keep the gates that read one of the paths, and the other constraints whose scope holds one."""
    members = set(paths)

    @cache
    def reaches(include: tuple[str, ...], exclude: tuple[str, ...]) -> bool:
        return bool(expand(Scope(include, exclude), paths, ledger.config.own_folders).paths)

    def counts(result: Result) -> bool:
        constraint, outcome = result.constraint, result.outcome
        if result.verdict in WITH_EVIDENCE and outcome.evidence.digests:
            return not outcome.evidence.digests.keys().isdisjoint(members)
        if any(globs.is_under(name, folder) for name in outcome.missing for folder in folders):
            return True
        scopes = [scope for _, scope in constraint.gates] or [constraint.scope or EVERYTHING]
        return any(reaches(scope.include, scope.exclude) for scope in scopes)

    return list(filter(counts, results))


def _decision_fits(decision: Decision, filters: Filters, run: Run) -> bool:
    """Return whether the filters choose a decision for its own sake, whatever its constraints."""
    if filters.verdicts or filters.kinds:
        return False
    is_narrowed = filters.paths and "" not in filters.paths
    own_folders = run.ledger.config.own_folders
    if is_narrowed and not (decision.scope and expand(decision.scope, run.paths, own_folders).paths):
        return False
    return _fits(filters.decisions, decision.id) and _fits(filters.tags, *decision.tags)


def _fits(wanted: tuple[str, ...], *values: str) -> bool:
    return not wanted or any(value in wanted for value in values)


def _constraint_coverage(result: Result) -> dict[str, object]:
    constraint = result.constraint
    return {
        "id": constraint.id,
        "decision": constraint.decision,
        "kind": constraint.kind,
        "rule": constraint.rule,
        "verdict": result.verdict,
        "reason": result.reason,
        "basis": result.basis if result.verdict in WITH_EVIDENCE else None,
        "proven": result.proven,
        "files": result.outcome.evidence.files,
    }


def _coverage_by_group(run: Run, by: str) -> list[dict[str, object]]:
    members = defaultdict(list)
    for result in run.results:
        if result.constraint.active:
            for name in GROUPS[by](result) or [_NO_GROUP]:
                members[name].append(result)
    groups = []
    for name, results in sorted(members.items()):
        decisions = {result.constraint.decision for result in results}
        counts = coverage_of(run._replace(results=results), decisions)._asdict()
        del counts["unconstrained_decisions"], counts["unenforced_decisions"]
        groups.append({"name": name, **counts})
    return groups


def _coverage_by_folder(run: Run, targeted: set[str], parents: Sequence[str]) -> list[dict[str, object]]:
    """Count the files of each folder that is directly in one of `parents`, or else in the root."""
    parents = sorted(map(globs.nfc, parents), key=len, reverse=True)

    def group_of(path: str) -> str:
        path = globs.nfc(path)
        parent = next((each for each in parents if each and globs.is_under(path, each)), "")
        slash = path.find("/", len(parent) + 1)
        if slash > 0:
            return path[:slash]
        return parent or "."

    counted_paths: dict[str, Iterable[str]] = {
        "files": run.paths,
        "examined_files": examined_paths(run.results).intersection(run.paths),
        "source_files": filter(is_source, run.paths),
        "targeted_files": targeted,
    }
    counts = {key: Counter(map(group_of, paths)) for key, paths in counted_paths.items()}
    return [{"name": name, **{key: counts[key][name] for key in counts}} for name in sorted(counts["files"])]


def _add_totals(page: Page, report: CoverageDocument) -> None:
    width = len(f"{max(report['files'], report['active'], report['decisions']):,}")

    def line(label: str, key: str, total: str = "", *, bold: bool = False) -> None:
        share = percent(report[key], report.get(total, 0))
        name = f"{label:<28}"
        page.add(("bold", name) if bold else name, f"{report[key]:>{width},}  {share:>5}")

    if report["filters"]:
        given = []
        for name, values in report["filters"].items():
            given.append(f"{name} {', '.join(value or '.' for value in values)}")
        page.add(("dim", f"Only {'; '.join(given)}"))
    line("Accepted decisions", "decisions", bold=True)
    line("  enforced", "enforced_decisions", "decisions")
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
    line("Source files", "source_files", bold=True)
    line("  under a targeted rule", "targeted_files", "source_files")


def _chooses_constraints(report: CoverageDocument) -> bool:
    """Return whether a filter other than the paths was given."""
    return bool(report["filters"].keys() - {"paths"})


def _add_groups(page: Page, report: CoverageDocument) -> None:
    groups = report["groups"]
    if report["by"] == "folder":
        columns = ["folder", "files", "examined", "share", "source", "targeted"]
        rows = []
        for group in groups:
            files, seen = group["files"], group["examined_files"]
            share = f"{percent(seen, files):>5}"
            rows.append([group["name"], files, seen, share, group["source_files"], group["targeted_files"]])
    else:
        columns = [report["by"], *_GROUP_COLUMNS.values()]
        rows = [[group["name"], *(group[key] for key in _GROUP_COLUMNS)] for group in groups]
    _add_table(page, f"By {report['by']}", rows, None, columns)


def _add_decisions(page: Page, report: CoverageDocument, ledger: Ledger) -> None:
    unconstrained = set(report["unconstrained_decisions"])
    rows = [
        (each.id, "no constraint" if each.id in unconstrained else "no evidence", one_line(each.title))
        for each in starters_last(ledger.decisions[name] for name in report["unenforced_decisions"])
    ]
    _add_table(page, "Accepted decisions that nothing enforces", rows, "decisions")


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
    unwatched = counted(report["source_files"] - report["targeted_files"], "source file")
    nobody = "no targeted rule of these" if _chooses_constraints(report) else "no targeted rule"
    title = f"Blind spots: {unwatched} that {nobody} examined, the most often changed first"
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
