"""Coverage as plain data: narrowed by filters, broken down, and with the blind spots."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from adr_ledger.model import globs
from adr_ledger.model.coverage import GROUPS, Filters, blind_spots, coverage_of, examined_paths
from adr_ledger.model.errors import AdrError, did_you_mean
from adr_ledger.model.ledger import EVERYTHING, Ledger, Scope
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
    """`by` is `folder` or one of GROUPS."""
    check_filters(run.ledger, filters)
    run = _narrowed(run, filters)
    examined, churn = examined_paths(run.results), recent_churn(project)
    measured = coverage_of(run)
    unconstrained = [
        name for name in measured.unconstrained_decisions if _is_wanted(name, run.ledger, filters)
    ]
    return {
        "schema": "adr.coverage/1",
        "project": run.project,
        "filters": {name: values for name, values in filters._asdict().items() if values},
        **measured._replace(unconstrained_decisions=tuple(unconstrained))._asdict(),
        "constraints": [_constraint(result) for result in run.results],
        "blind_spots": [spot._asdict() for spot in blind_spots(run.paths, examined, churn.commits)],
        "by": by,
        "groups": _by_folder(run, examined, filters.paths) if by == "folder" else _groups(run, by),
        "notices": [*run.notices, *churn.notices],
    }


def check_filters(ledger: Ledger, filters: Filters) -> None:
    """A mistyped filter would otherwise choose nothing, and so show no gap."""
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


def _narrowed(run: Run, filters: Filters) -> Run:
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
    return run._replace(results=_reaching(results, folders, paths, run.ledger), paths=paths)


def _reaching(results: list[Result], folders: list[str], paths: list[str], ledger: Ledger) -> list[Result]:
    """A gate that read files counts where it read them. Any other counts where its scope reaches."""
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


def _is_wanted(name: str, ledger: Ledger, filters: Filters) -> bool:
    """A decision with no constraint has no verdict, kind or files for a filter to fit."""
    return (
        not (filters.verdicts or filters.kinds or (filters.paths and "" not in filters.paths))
        and (not filters.decisions or name in filters.decisions)
        and (not filters.tags or not set(filters.tags).isdisjoint(ledger.decisions[name].tags))
    )


def _constraint(result: Result) -> dict[str, Any]:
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


def _groups(run: Run, by: str | None) -> list[dict[str, Any]]:
    members: dict[str, list[Result]] = {}
    for result in run.results if by else ():
        if by and result.constraint.active:
            for name in GROUPS[by](result) or [_NO_GROUP]:
                members.setdefault(name, []).append(result)
    groups = []
    for name, results in sorted(members.items()):
        measured = coverage_of(run._replace(results=results))._asdict()
        del measured["unconstrained_decisions"]
        groups.append({"name": name, **measured})
    return groups


def _by_folder(run: Run, examined: set[str], tops: Sequence[str]) -> list[dict[str, Any]]:
    """The folders directly in the root, or in those that were given."""
    tops = sorted(map(globs.nfc, tops), key=len, reverse=True)

    def group_of(path: str) -> str:
        path = globs.nfc(path)
        top = next((top for top in tops if top and globs.is_under(path, top)), "")
        below = path.find("/", len(top) + 1)
        return path[:below] if below > 0 else top or "."

    files = Counter(map(group_of, run.paths))
    seen = Counter(map(group_of, examined.intersection(run.paths)))
    return [{"name": name, "files": files[name], "examined_files": seen[name]} for name in sorted(files)]
