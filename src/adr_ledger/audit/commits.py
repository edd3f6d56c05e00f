"""The commits of a period, and the verified runs of each. `adr verify --commits` and `adr audit` share it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.audit.identity import OwnRuns
from adr_ledger.audit.stored_runs import WitnessSource
from adr_ledger.model.audit import AuditedCommit, Question
from adr_ledger.model.errors import AdrError
from adr_ledger.model.witness import Claim, controls_of
from adr_ledger.repo import git
from adr_ledger.repo.cache import MemoryCache
from adr_ledger.repo.git_log import first_parents
from adr_ledger.repo.git_tree import revision_tree
from adr_ledger.repo.workers import available_cores, worker_pool
from adr_ledger.witness import store
from adr_ledger.witness.envelope import Refusal
from adr_ledger.witness.reader import unverified_commit
from adr_ledger.witness.verification import Requirements, Verification, verify

if TYPE_CHECKING:
    from adr_ledger.audit.matching import Comparer
    from adr_ledger.source.scanner import Progress

# A worker takes this many commits at a time. The claims that they share are sent back only once.
_BATCH = 20

_Job = tuple[str, Sequence[WitnessSource]]  # a commit's id, and what may be its runs


class CommitRuns(NamedTuple):
    """A commit, and the runs that were found for it."""

    commit: AuditedCommit
    reliable: list[Verification]
    unreliable: list[Verification]  # those of a trusted signer first, since their faults say the most


class PeriodRuns(NamedTuple):
    """The runs of a period."""

    start: CommitRuns | None  # the last commit before it that has a reliable run
    commits: list[CommitRuns]
    strays: list[Verification]  # witnesses too damaged to say which commit they are about
    # The commits before `start` that have a reliable run, newest first. Each is verified when it is reached.
    earlier: Iterator[CommitRuns] = iter(())


def runs_in_period(
    root: str,
    question: Question,
    sources: Iterable[WitnessSource],
    required: Requirements,
    progress: "Progress",
) -> PeriodRuns:
    """Verify the runs of each first-parent commit of a period. If a commit has several, all count."""
    commits = _period(root, question)
    by_commit: defaultdict[str | None, list[WitnessSource]] = defaultdict(list)
    strays = []
    for source in sources:
        try:
            by_commit[store.commit_in_name(source.name) or unverified_commit(source.read())].append(source)
        except (Refusal, OSError):  # it could be the run of any commit, and the one that says stop
            strays.append(verify_source(source, required, None))
    own_runs = OwnRuns(root)

    def split_by_reliability(commit: AuditedCommit, runs: list[Verification]) -> CommitRuns:
        runs = [_without_other_changed_checks(run, question) for run in runs]
        if required.project is None:
            runs = [own_runs.checked(run, commit.id) for run in runs]
        # A run may be both in the project and on the archive branch, and counts once.
        reliable = {run.run or run.path: run for run in runs if run.reliable}
        unreliable = sorted((run for run in runs if not run.reliable), key=lambda run: not run.is_trusted)
        return CommitRuns(commit, list(reliable.values()), unreliable)

    found: list[CommitRuns] = []
    jobs: list[_Job] = [(commit.id, by_commit[commit.id]) for commit in commits]
    for commit, runs in zip(commits, _verify_all(root, required, question.recheck, jobs), strict=True):
        progress("Verifying commits", len(found), len(commits))
        found.append(split_by_reliability(commit, runs))

    def runs_before() -> Iterator[CommitRuns]:
        before = _first_parents(root, commits[0].id)[:-1] if commits else []
        any_age = required._replace(max_age=None, any_selection=True)
        for done, commit in enumerate(reversed(before)):
            progress("Reading earlier runs", done, len(before))
            (runs,) = _verify_batch(root, any_age, False, [(commit.id, by_commit[commit.id])])
            if (each := split_by_reliability(commit, runs)).reliable:
                yield each

    earlier = runs_before()
    return PeriodRuns(next(earlier, None), found, strays, earlier)


def is_chosen(claim: Claim, question: Question) -> bool:
    """Return whether a claim is of one of the constraints that are asked about."""
    is_named = not question.only or claim["constraint"] in question.only
    return is_named and question.matches_controls(controls_of(claim))


def _without_other_changed_checks(run: Verification, question: Question) -> Verification:
    """Drop the differences that a newer check causes in constraints that are not asked about."""
    names = {claim["constraint"] for _, claim in run.claims}
    if not run.comparison or not names.issuperset(question.only):  # it may hold one under another name
        return run
    others = {claim["constraint"] for _, claim in run.claims if not is_chosen(claim, question)}
    differences = tuple(
        each
        for each in run.comparison.differences
        if each.cause != "changed-check" or each.constraint not in others
    )
    return run._replace(comparison=run.comparison._replace(differences=differences))


def verify_source(source: WitnessSource, required: Requirements, comparer: "Comparer | None") -> Verification:
    """Read a witness, put it through the verifier and, with a comparer, compare it with files."""
    try:
        data = source.read()
    except OSError as error:
        return Verification(source.name, damage=f"it cannot be read ({error.strerror})")
    verification, run = verify(data, source.name, required)
    if comparer and verification.statement:
        return verification._replace(unmet=("it is not a run, so it cannot be compared with files",))
    # An untrusted witness has failed already, and its declarations should not be run.
    if not comparer or not run or verification.distrust:
        return verification
    comparison = comparer.compare(run, required.only)
    if required.any_selection and not (
        comparison.compared or comparison.differences or comparison.not_compared
    ):
        return verification  # no check ran, which the caller reports as a lapse
    return verification._replace(comparison=comparison)


def _verify_all(
    root: str, required: Requirements, recheck: bool, jobs: Sequence[_Job]
) -> Iterator[list[Verification]]:
    """Yield each job's verified runs in order, using every core if there is more than one batch."""
    work = partial(_verify_batch, root, required, recheck)
    batches = [jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH)]
    workers = min(available_cores(), len(batches))
    if workers < 2:
        for job in jobs:
            yield from work([job])
        return
    with worker_pool(workers) as pool:
        for batch in pool.map(work, batches):
            yield from batch


def _verify_batch(
    root: str, required: Requirements, recheck: bool, jobs: Sequence[_Job]
) -> list[list[Verification]]:
    verified = []
    for commit, sources in jobs:
        comparer = None
        if recheck and sources:
            from adr_ledger.audit.matching import Comparer  # the checks are slow to load
            from adr_ledger.audit.replay import ReplayProject

            project = ReplayProject(root, revision_tree(root, commit), process_cache(root))
            comparer = Comparer(project, f"commit {commit[:12]}", recheck=True)
        verified.append([verify_source(each, required._replace(commit=commit), comparer) for each in sources])
    return verified


@lru_cache(maxsize=1)
def process_cache(root: str) -> MemoryCache:
    """Return the cache that one project's commits share. An audit never trusts the cache on disk."""
    return MemoryCache()


def _period(root: str, question: Question) -> list[AuditedCommit]:
    """Return the commits from the first that is dated in the period to the last that is.

    Those between them count whatever their dates, so a wrong clock takes no commit out of the middle.
    """
    start, dots, end = question.span.partition("..")
    if not question.span or end.startswith("."):
        raise AdrError("--commits takes A..B, for the commits after A up to B; or B, for all up to B")
    tip = _resolve_commit(root, (end or "HEAD") if dots else start)
    bounds = [tip, "^" + _resolve_commit(root, start or "HEAD")] if dots else [tip]
    commits = _first_parents(root, *bounds)
    since, until = question.since or "0000", question.until or "9999-99"
    first = next((index for index, each in enumerate(commits) if each.day >= since), len(commits))
    last = max((index for index, each in enumerate(commits) if each.day <= until), default=-1)
    commits = commits[first : last + 1]
    if commits and git.is_shallow(root) and not git.commit_id(root, f"{commits[0].id}^"):
        raise AdrError(
            "this clone is shallow, so commits are missing from that range; run `git fetch --unshallow`"
        )
    return commits


def _first_parents(root: str, *bounds: str) -> list[AuditedCommit]:
    return [AuditedCommit(*commit) for commit in first_parents(root, *bounds)]


def _resolve_commit(root: str, name: str) -> str:
    if commit := git.commit_id(root, name):
        return commit
    raise AdrError(
        f"`{name}` names no commit in this repository; a shallow clone needs `git fetch --unshallow`"
    )
