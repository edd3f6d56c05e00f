"""Judging past commits by today's rules, straight from git, and finding where a violation began."""

from collections.abc import Callable, Sequence
from functools import cache

from adr_ledger.checks.base import Context
from adr_ledger.checks.registry import check_type
from adr_ledger.formats.text import abridged
from adr_ledger.model.errors import NO_LEDGER, AdrError
from adr_ledger.model.history import History, PastResult, Point
from adr_ledger.model.ledger import Constraint, Ledger
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.results import Result
from adr_ledger.repo.cache import MemoryCache
from adr_ledger.repo.git_log import FileChanges, MainLine
from adr_ledger.repo.git_tree import StoredTree
from adr_ledger.repo.tree import covers
from adr_ledger.run.execution import examine, judge_all, unjudged
from adr_ledger.run.project import Project
from adr_ledger.run.selection import affected_by, named_constraints
from adr_ledger.run.verdicts import apply_exceptions
from adr_ledger.source.scanner import FactStore, Progress, Scanner, no_progress

MAX_POINTS = 50
_MAX_NAMED = 5
_NO_COMMANDS = "a command needs files on disk, and these were read from git"


def history(
    project: Project,
    names: Sequence[str] = (),
    *,
    since: str | None = None,
    every_commit: bool = False,
    progress: Progress = no_progress,
) -> History:
    """Judge evenly spread commits by the constraints with these ids, decisions or tags, or by all in force.

    The constraints, with their waivers and baselines, are those of the project as it stands.
    """
    constraints = _chosen_constraints(project.ledger, names)
    notices = []
    if commands := [each.id for each in constraints if each.runs_commands]:
        notices.append(f"commands were skipped ({abridged(commands, _MAX_NAMED)}): {_NO_COMMANDS}")
    if inactive := [each.id for each in constraints if not each.active]:
        notices.append(f"not in force today, and judged as if they were: {abridged(inactive, _MAX_NAMED)}")
    constraints = [each._replace(active=True) for each in constraints]

    line = MainLine(project.root)
    judge = _CommitJudge(project, line, progress)
    indexes = range(0 if since is None else line.index_since(since), len(line.commits))
    chosen = indexes if every_commit else evenly_spread(indexes, MAX_POINTS)
    points: list[Point] = []
    violated_since: dict[str, tuple[Result, int]] = {}  # with no commit left out from there on
    for number, index in enumerate(chosen):
        progress("Judging commits", number, len(chosen))
        results = judge.results(constraints, index)
        points.append(_point(line, index, results))
        follows_directly = number > 0 and chosen[number - 1] == index - 1
        earlier = violated_since if follows_directly else {}
        violated_since = {
            each.constraint.id: earlier.get(each.constraint.id, (each, index))
            for each in results
            if each.verdict == "violated"
        }
    broke_at = {
        name: line.commits[judge.start_of_violation(result, index)]
        for name, (result, index) in violated_since.items()
    }
    if line.is_shallow():
        notices.append("this clone is shallow; `git fetch --unshallow` gets the earlier commits")
        for name in [name for name, commit in broke_at.items() if commit == line.commits[0]]:
            del broke_at[name]
            notices.append(f"{name} is violated in every commit here, so where it broke is not known")
    return History(constraints, points, len(indexes), broke_at, tuple(notices))


def points_at(
    project: Project, line: MainLine, constraints: Sequence[Constraint], indexes: Sequence[int]
) -> list[Point]:
    """Judge these commits of the main line, without tracing any violation."""
    judge = _CommitJudge(project, line, no_progress)
    return [_point(line, index, judge.results(constraints, index)) for index in indexes]


def evenly_spread(items: Sequence[int], limit: int) -> Sequence[int]:
    """Return at most `limit` of the items, evenly spread, with the first and the last among them."""
    if len(items) <= limit:
        return items
    return [items[step * (len(items) - 1) // (limit - 1)] for step in range(limit)]


def _chosen_constraints(ledger: Ledger, names: Sequence[str]) -> list[Constraint]:
    if not ledger.decisions:
        raise AdrError(NO_LEDGER)
    if names:
        constraints = named_constraints(ledger, names)
    else:
        constraints = [each for each in ledger.constraints.values() if each.active and each.gates]
    if not constraints:
        raise AdrError("there is no constraint to judge by; `adr list --constraints` shows what there is")
    return constraints


def _point(line: MainLine, index: int, results: Sequence[Result]) -> Point:
    return Point(line.commits[index], {each.constraint.id: _summary(each) for each in results})


def _summary(result: Result) -> PastResult:
    findings = len(result.outcome.findings)
    covered = findings - len(result.live_findings)
    counts = result.reading.counts if result.reading else None
    return PastResult(result.constraint.id, result.verdict, findings, covered, counts, result.reason)


class _CommitJudge:
    """Judges the commits of the main line. A file is scanned once, however many commits have it."""

    def __init__(self, project: Project, line: MainLine, progress: Progress) -> None:
        self._project = project
        self._line = line
        self._progress = progress
        self._baseline = cache(project.baseline)
        # Kept in memory, since old blobs in the project's cache would slow the runs that follow.
        self._store = FactStore(MemoryCache(), recalls_files=True)
        self._latest: tuple[StoredTree, Context] | None = None

    def _context(self, index: int) -> Context:
        """Return a commit's context, which reuses the imports resolved for the commit last judged."""
        if self._latest and self._latest[0].commit == self._line.commits[index].id:
            return self._latest[1]
        self._store.save_results()
        tree = self._line.tree(index)
        context = Context(Scanner(tree, self._store), self._project.ledger.config.own_folders, self._project)
        if self._latest and (edited := tree.edits_since(self._latest[0])) is not None:
            context.take_over(self._latest[1], edited)
        self._latest = tree, context
        return context

    def results(self, constraints: Sequence[Constraint], index: int) -> list[Result]:
        """Return the constraints' results on one commit."""
        today = self._project.today
        built_in = [each for each in constraints if not each.runs_commands]
        judged = judge_all(built_in, self._context(index), today, self._baseline)
        return [judged.get(each.id) or unjudged(each, today, _NO_COMMANDS) for each in constraints]

    def start_of_violation(self, result: Result, last: int) -> int:
        """Return the index of the first commit in the unbroken series of violations that ends at `last`.

        A rule can be mended and broken again between any two commits, so bisecting would not do. This goes
        back through them all, and judges only those that follow a change which could end the violation.
        """
        constraint = result.constraint
        index, offender = last, None
        while True:
            self._progress(f"Tracing {constraint.id}", last - index, last)
            # While one file goes on breaking the rule, the rest of the scope need not be read.
            in_one_file = self._violation_in(constraint, offender, index)
            if in_one_file is None:
                if index < last:
                    [result] = self.results([constraint], index)
                if result.verdict != "violated":
                    return index + 1
                offender = self._offending_file(result, index)
                in_one_file = self._violation_in(constraint, offender, index)
            is_relevant = self._relevance_test(constraint, in_one_file)
            while index > 0 and not is_relevant(self._line.changes(index)):
                index -= 1
            if index == 0:
                return 0
            index -= 1

    def _offending_file(self, result: Result, index: int) -> str | None:
        """Return a file with a finding, if a violation in it alone proves one in the whole scope."""
        constraint = result.constraint
        spec, scope = constraint.gate
        check = check_type(spec)
        # Over a wider scope the same fault may be reported in another place, which an exception may cover.
        has_exceptions = bool(constraint.waivers or self._baseline(constraint.id))
        if (
            scope.per
            or check.scope_tightens(spec) != "wider"
            or (has_exceptions and not check.per_file(spec))
        ):
            return None
        tree = self._context(index).tree
        paths = (each.path for each in result.live_findings if each.path in tree)
        return next(
            (path for path in paths if covers(scope, path, self._project.ledger.config.own_folders)), None
        )

    def _violation_in(self, constraint: Constraint, path: str | None, index: int) -> Outcome | None:
        """Return the outcome of the check over one file of a commit, if that file breaks the rule."""
        context = self._context(index)
        if path is None or path not in context.tree:
            return None
        outcome = examine(constraint, *constraint.gate, context, [path])
        outcome = apply_exceptions(constraint, outcome, self._baseline(constraint.id), self._project.today)
        if any(each.path == path and not each.covered for each in outcome.findings):
            return outcome._replace(names=(*outcome.names, path))
        return None

    def _relevance_test(
        self, constraint: Constraint, in_one_file: Outcome | None
    ) -> Callable[[FileChanges], bool]:
        """Return the test for whether undoing a commit could end a violation, in one file or in the scope."""
        if in_one_file is None:
            return lambda changes: bool(affected_by(self._project.ledger, [constraint], changes.paths))
        spec = constraint.gate.spec
        check = check_type(spec)
        inputs = {*in_one_file.evidence.digests, *in_one_file.consulted, *in_one_file.names}

        def is_relevant(changes: FileChanges) -> bool:
            # An outcome does not list the files that it missed, and undoing a deletion brings one back.
            return not inputs.isdisjoint(changes.paths) or any(
                check.consults(spec, p) for p in changes.deleted
            )

        return is_relevant
