"""What each tension counted in earlier runs: the project's own, and those archived for its commits."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from adr_ledger.model.run import Run
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.pipeline.past.archiving import archived
from adr_ledger.pipeline.past.stored_runs import each_run, project_files
from adr_ledger.reports.view import PastCounts
from adr_ledger.system import git
from adr_ledger.witness.reading import read_unchecked
from adr_ledger.witness.store import ARCHIVE_BRANCH
from adr_ledger.witness.strict import Refusal

MAX_PLOTTED_RUNS = 30  # from each of the two places
_MAX_COMMITS_SEARCHED = 1000


def past_counts(root: str, run: Run) -> dict[str, list[PastCounts]]:
    """Oldest first, and only from runs that measured what today's does."""
    tensions = [result.constraint for result in run.results if result.reading]
    past: dict[str, list[PastCounts]] = {tension.id: [] for tension in tensions}
    seen = {run.witness and run.witness.run}
    places = (each_run(project_files(root)), _archived_runs(root, run))
    for stored in chain.from_iterable(islice(runs, MAX_PLOTTED_RUNS) for runs in places):
        if stored.id in seen or stored.time > run.time:
            continue
        seen.add(stored.id)
        for tension in tensions:
            claim = stored.claims.get(tension.id, {})
            if "counts" in claim and _measures(claim["declaration"]) == _measures(tension.declaration):
                past[tension.id].insert(0, PastCounts(stored.time, stored.commit, claim["counts"]))
    return {name: sorted(counts, key=lambda each: each.time) for name, counts in past.items()}


def _archived_runs(root: str, run: Run) -> Iterator[StoredRun]:
    """The newest commit's first. A CI job starts with no witness, so these are all the history it has."""
    if not run.commit or not (sources := archived(root, ARCHIVE_BRANCH)):
        return
    commits = git.run(root, "rev-list", f"--max-count={_MAX_COMMITS_SEARCHED}", run.commit).decode().split()
    age = {commit: index for index, commit in enumerate(commits)}
    # A source is named BRANCH:COMMIT/FILE.
    aged = [(age.get(source.name.rpartition(":")[2].partition("/")[0], -1), source) for source in sources]
    for _, source in sorted((pair for pair in aged if pair[0] >= 0), key=lambda pair: pair[0]):
        with suppress(Refusal, OSError):
            stored = read_unchecked(source.read(), source.name)
            if stored.observed["project"] == run.project:  # one branch serves every ledger in a repository
                yield stored


def _measures(declaration: dict[str, Any]) -> object:
    poles = declaration.get("poles")
    if not isinstance(poles, dict):
        return None
    return {name: isinstance(pole, dict) and pole.get("measure") for name, pole in poles.items()}
