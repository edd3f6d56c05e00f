"""Judging a witnessed constraint again: from the claim's own declaration, as of its time, with no command."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from adr_ledger.audit.first_release import read_only_since, with_guides_as_then
from adr_ledger.checks.base import Context
from adr_ledger.checks.registry import check_type
from adr_ledger.ledger.validation import constraint_from_claim
from adr_ledger.model.errors import AdrError, LedgerError
from adr_ledger.model.ledger import Config, Constraint, Ledger
from adr_ledger.model.results import Result
from adr_ledger.model.witness import Claim, StoredRun
from adr_ledger.repo import git
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.tree import OverlayTree, Tree, without_folder
from adr_ledger.repo.work_tree import differing_from
from adr_ledger.run.execution import examine, expansion_of, judge, prefetch, proof_of
from adr_ledger.run.project import Project
from adr_ledger.witness.claims import USUAL_FOLDERS

_EMPTY_LEDGER = Ledger(Config(None, (), (), 0, None), {}, {}, (), "")


def rejudge(
    constraint: Constraint,
    project: Project,
    context: Context,
    counts: Mapping[str, int],
    may_be_missing: Collection[str] = (),
) -> Result:
    """Judge a constraint again without running any command.

    A command's scope is hashed, and the command is taken to have found nothing, or to have counted what
    `counts` gives for its pole. The paths in `may_be_missing` need not exist.
    """
    assert context.tree.folder is None, "a command can run only where there is a folder"
    poles, outcomes = constraint.measured_poles, []
    for index, (spec, scope) in enumerate(constraint.gates):
        outcome = examine(constraint, spec, scope, context)
        if check_type(spec).runs_commands:
            measured = counts.get(poles[index], 0) if poles else None
            outcome = outcome._replace(skipped=None, measured=measured)
        missing = tuple(name for name in outcome.missing if name not in may_be_missing)
        outcomes.append(outcome._replace(missing=missing))
    proof = proof_of(constraint, context, outcomes[0])
    return judge(constraint, outcomes, project.today, project.baseline, proof)


class ReplayProject(Project):
    """The files in which witnessed runs are replayed: a whole project, or one exported slice."""

    def __init__(self, root: str, tree: Tree, cache: Cache | None = None) -> None:
        super().__init__(root, tree, cache or Cache(None))
        self.ledger_is_broken = False
        self._name = ""
        self._changed: tuple[str, ...] | None = None
        self._contexts: dict[tuple[str, ...], Context] = {}

    @cached_property
    def ledger(self) -> Ledger:
        try:
            return Project(self.root, self.tree, self.cache).ledger
        except LedgerError:
            self.ledger_is_broken = True
            return _EMPTY_LEDGER

    @property
    def name(self) -> str:
        return self._name

    def adopt_run(self, run: StoredRun) -> None:
        """Use the run's project name, time and base for the replays that follow."""
        self._name, self.now, self.today = run.observed["project"], run.time, run.time[:10]
        self._changed = None
        if run.base and run.commit and not run.observed["dirty"]:
            # Only commits are compared. For a work tree, git would run the filters that its config names.
            with suppress(git.GitError):
                self._changed = tuple(sorted(differing_from(self.root, run.base, run.commit)))

    def obstacle(self, constraint: Constraint) -> str | None:
        """Return why the constraint's check cannot be replayed here, if it cannot."""
        types = [check_type(spec) for spec, _ in constraint.gates]
        if any(each.needs_base for each in types) and self._changed is None:
            return "it is about a change between two commits, and they are not both here"
        if any(each.needs_ledger for each in types) and not self.ledger.constraints:
            return "it is about the ledger, which is not here"
        return None

    def prefetch(self, constraints: Sequence[Constraint], run: StoredRun) -> None:
        """Scan the files of all these constraints in one pass."""
        if constraints:
            prefetch(constraints, self._context_of(run.claims[constraints[0].id]))

    def replay(self, constraint: Constraint, claim: Claim, *, as_slice: bool = False) -> Result:
        """Judge a witnessed constraint on these files, less those that its check did not yet read then."""
        context = self._context_of(claim)
        result = self._replay(constraint, claim, context, as_slice=as_slice)
        if outcome := with_guides_as_then(claim, result.outcome, context.tree, self.ledger):
            return judge(constraint, [outcome], self.today, self.baseline)
        if claim["semantics"] < result.semantics and (unseen := read_only_since(claim, result)):
            context = context.over(OverlayTree(context.tree, dict.fromkeys(unseen)))
            return self._replay(constraint, claim, context, as_slice=True)
        return result

    def _replay(self, constraint: Constraint, claim: Claim, context: Context, *, as_slice: bool) -> Result:
        may_be_missing: set[str] = set()
        if as_slice:  # a slice lacks the folders from which no file was examined
            for _, scope in constraint.gates:
                may_be_missing.update(expansion_of(scope, context).missing)
            may_be_missing.difference_update(claim["scope"].get("missing", ()))
        return rejudge(constraint, self, context, claim.get("counts", {}), may_be_missing)

    def _context_of(self, claim: Claim) -> Context:
        folders = folders_of(claim)
        if folders not in self._contexts:
            self._contexts[folders] = self.context().over(without_folder(self.tree))
        context = self._contexts[folders]
        context.own_folders, context.changed = folders, self._changed
        return context


def folders_of(claim: Claim) -> tuple[str, ...]:
    """Return the ledger's own folders as they were when the claim was made."""
    return tuple(claim.get("folders", USUAL_FOLDERS))


def declared_in(claim: Claim) -> Constraint:
    """Return the constraint that a claim declares. Raises AdrError if this version cannot use it."""
    parts = {key: claim[key] for key in ("constraint", "decision", "kind", "declaration")}
    return _build_declared(json.dumps(parts))


@lru_cache(maxsize=4096)
def _build_declared(text: str) -> Constraint:
    try:
        return constraint_from_claim(json.loads(text), check_type)
    except LedgerError as error:
        raise AdrError(f"this version cannot use its declaration: {error.problems[0].message}") from None
