"""Coverage as plain data: narrowed by filters, broken down, and with the blind spots."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from adr_ledger.model import globs
from adr_ledger.model.coverage import GROUPS, Filters, blind_spots, coverage_of, examined_paths
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.ledger import EVERYTHING, Decision, Ledger, Scope
from adr_ledger.model.run import Result, Run
from adr_ledger.model.verdict import DIRECTIVES, VERDICTS, WITH_EVIDENCE
from adr_ledger.pipeline.project import Project
from adr_ledger.pipeline.query.churn import recent_churn
from adr_ledger.tree.scopes import expand

NO_FILTERS = Filters()
_NO_GROUP = "(none)"


def coverage_report(
    project: Project, run: Run, filters: Filters = NO_FILTERS, by: str | None = None
) -> dict[str, Any]:
    """Return the `adr.coverage/1` document for a run, broken down `by` folder or one of GROUPS."""
    check_filters(run.ledger, filters)
    run = _apply_filters(run, filters)
    examined = examined_paths(run.results)
    churn = recent_churn(project)
    coverage = coverage_of(run)
    unconstrained = tuple(
        name
        for name in coverage.unconstrained_decisions
        if _unconstrained_decision_fits(run.ledger.decisions[name], filters)
    )
    groups = []
    if by == "folder":
        groups = _coverage_by_folder(run, examined, filters.paths)
    elif by:
        groups = _coverage_by_group(run, by)
    return {
        "schema": "adr.coverage/1",
        "project": run.project,
        "filters": {name: values for name, values in filters._asdict().items() if values},
        **coverage._replace(unconstrained_decisions=unconstrained)._asdict(),
        "constraints": [_constraint_coverage(result) for result in run.results],
        "blind_spots": [spot._asdict() for spot in blind_spots(run.paths, examined, churn.commits)],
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


def _apply_filters(run: Run, filters: Filters) -> Run:
    """Return the run with only the results and the files that fit the filters."""

    def fits(wanted: tuple[str, ...], *values: str) -> bool:
        return not wanted or any(value in wanted for value in values)

    results = [
        result
        for result in run.results
        if fits(filters.verdicts, result.verdict)
        and fits(filters.kinds, result.constraint.kind)
        and fits(filters.decisions, result.constraint.decision)
        and fits(filters.tags, *result.constraint.tags)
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


def _unconstrained_decision_fits(decision: Decision, filters: Filters) -> bool:
    """Return whether the filters choose a decision that has no constraint, and so no verdict or files."""
    if filters.verdicts or filters.kinds or (filters.paths and "" not in filters.paths):
        return False
    if filters.decisions and decision.id not in filters.decisions:
        return False
    return not filters.tags or any(tag in filters.tags for tag in decision.tags)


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
        counts = coverage_of(run._replace(results=results))._asdict()
        del counts["unconstrained_decisions"]
        groups.append({"name": name, **counts})
    return groups


def _coverage_by_folder(run: Run, examined: set[str], parents: Sequence[str]) -> list[dict[str, object]]:
    """Count the files of each folder that is directly in one of `parents`, or else in the root."""
    parents = sorted(map(globs.nfc, parents), key=len, reverse=True)

    def group_of(path: str) -> str:
        path = globs.nfc(path)
        parent = next((each for each in parents if each and globs.is_under(path, each)), "")
        slash = path.find("/", len(parent) + 1)
        if slash > 0:
            return path[:slash]
        return parent or "."

    files = Counter(map(group_of, run.paths))
    seen = Counter(map(group_of, examined.intersection(run.paths)))
    return [{"name": name, "files": files[name], "examined_files": seen[name]} for name in sorted(files)]
