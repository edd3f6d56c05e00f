"""The counts that tensions had in earlier commits or runs, for the HTML report's plots."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from adr_ledger.audit.stored_runs import archived, read_whole_run
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import Constraint, LooksAt
from adr_ledger.model.results import Result, Run
from adr_ledger.model.verdict import NOTHING_EXAMINED
from adr_ledger.model.witness import StoredRun
from adr_ledger.query.history import evenly_spread, points_at
from adr_ledger.repo import git
from adr_ledger.repo.git_log import MainLine
from adr_ledger.reports.registry import PastCounts
from adr_ledger.run.project import Project
from adr_ledger.witness.envelope import Refusal
from adr_ledger.witness.reader import read_unchecked, unverified_commit
from adr_ledger.witness.store import ARCHIVE_BRANCH, commit_in_name, project_files, read

MAX_PLOTTED_COMMITS = 16
MAX_COMMITS_SPANNED = 200
# A measure that reads more files than this would take too long on so many commits. One that resolves
# imports or symbols has much of that to do again at each commit, while the others read only what changed.
MAX_FILES_MEASURED: dict[LooksAt, int] = {"text": 20_000, "syntax": 10_000, "names": 1_000}
MAX_PLOTTED_RUNS = 30  # of the local runs, and as many of the archived ones
_MAX_FILES_SEARCHED = 300
_MAX_RUNS_OF_A_COMMIT = 3  # or a day of local runs would push out every earlier commit
_MAX_COMMITS_SEARCHED = 1000


def past_counts(project: Project, run: Run) -> dict[str, list[PastCounts]]:
    """Return each tension's earlier counts, oldest first.

    Past commits are measured, as by `adr history`. Where that is slow or gives nothing, stored runs are read.
    """
    tensions = [result for result in run.results if result.reading]
    past = _in_commits(project, run, [each.constraint for each in tensions if _is_quick_to_measure(each)])
    if rest := [each.constraint for each in tensions if each.constraint.id not in past]:
        past |= _in_stored_runs(project.root, run, rest)
    return past


def _is_quick_to_measure(result: Result) -> bool:
    constraint, outcome = result.constraint, result.outcome
    files_read = outcome.evidence.files + len(outcome.consulted)
    return not constraint.runs_commands and files_read <= MAX_FILES_MEASURED[constraint.looks_at]


def _in_commits(project: Project, run: Run, tensions: Sequence[Constraint]) -> dict[str, list[PastCounts]]:
    if not run.commit or not tensions:
        return {}
    past = defaultdict(list)
    with suppress(AdrError):  # a report is still of use when old commits cannot be read
        line = MainLine(project.root)
        commits = [commit.id for commit in line.commits]
        if run.commit not in commits or line.is_partial():
            return {}
        end = commits.index(run.commit)
        # Today's point stands for the run's own commit, unless the files differ from it.
        earlier = range(max(0, end - MAX_COMMITS_SPANNED), end + 1 if run.dirty else end)
        indexes = evenly_spread(earlier, MAX_PLOTTED_COMMITS) if end else ()
        for commit, results in points_at(project, line, tensions, indexes):
            for name, result in results.items():
                if result.measured_counts:
                    past[name].append(PastCounts(commit.date, commit.id, result.measured_counts))
    return dict(past)


def _in_stored_runs(root: str, run: Run, tensions: Sequence[Constraint]) -> dict[str, list[PastCounts]]:
    """Return the counts in the runs that used the same measures."""
    past: dict[str, list[PastCounts]] = {tension.id: [] for tension in tensions}
    seen = {run.witness and run.witness.run}
    places = (_local_runs(root), _archived_runs(root, run))
    for stored in chain.from_iterable(islice(runs, MAX_PLOTTED_RUNS) for runs in places):
        if stored.id in seen or stored.time > run.time:
            continue
        seen.add(stored.id)
        for tension in tensions:
            claim = stored.claims.get(tension.id)
            if not claim or "counts" not in claim or claim["verdict"] in NOTHING_EXAMINED:
                continue
            if _measures_by_pole(claim["declaration"]) == _measures_by_pole(tension.declaration):
                past[tension.id].insert(0, PastCounts(stored.time, stored.commit, claim["counts"]))
    return {name: sorted(counts, key=lambda each: each.time) for name, counts in past.items()}


def _local_runs(root: str) -> Iterator[StoredRun]:
    runs_of = Counter[str | None]()
    for path in project_files(root)[:_MAX_FILES_SEARCHED]:
        with suppress(AdrError, OSError):
            commit = unverified_commit(read(path))
            runs_of[commit] += 1
            if not commit or runs_of[commit] <= _MAX_RUNS_OF_A_COMMIT:
                yield read_whole_run(path)


def _archived_runs(root: str, run: Run) -> Iterator[StoredRun]:
    """Yield the archived runs of the commit and its ancestors, newest first. CI has no other history."""
    if not run.commit:
        return
    by_commit = defaultdict(list)
    for source in archived(root, ARCHIVE_BRANCH):
        by_commit[commit_in_name(source.name)].append(source)
    if not by_commit:
        return
    commits = git.run(root, "rev-list", f"--max-count={_MAX_COMMITS_SEARCHED}", run.commit).decode().split()
    for source in chain.from_iterable(by_commit[commit] for commit in commits):
        with suppress(Refusal, OSError):
            stored = read_unchecked(source.read(), source.name)
            if stored.observed["project"] == run.project:  # one branch serves every ledger in a repository
                yield stored


def _measures_by_pole(declaration: dict[str, Any]) -> dict[str, object]:
    return {name: pole.get("measure") for name, pole in declaration.get("poles", {}).items()}
