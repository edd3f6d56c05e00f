"""Judging a witnessed constraint again: from the claim's own declaration, as of its time, with no command."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from adr_ledger.checks.base import Context
from adr_ledger.ledger.declared import constraint_from_claim
from adr_ledger.model.errors import AdrError, LedgerError
from adr_ledger.model.ledger import Config, Constraint, Ledger
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.run import Result
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.pipeline.examining import examine, expansion_of, prefetch
from adr_ledger.pipeline.examples import blindness
from adr_ledger.pipeline.judging import judge
from adr_ledger.pipeline.project import Project, vet
from adr_ledger.system import git
from adr_ledger.system.cache import Cache
from adr_ledger.tree.base import Tree
from adr_ledger.tree.listing import differing_from
from adr_ledger.tree.overlay import without_folder
from adr_ledger.witness.claims import USUAL_FOLDERS, Claim

_EMPTY_LEDGER = Ledger(Config(None, (), (), 0, None), {}, {}, (), "")


def rejudged(
    constraint: Constraint,
    project: Project,
    context: Context,
    counts: Mapping[str, int],
    amend: Callable[[Outcome], Outcome] = lambda outcome: outcome,
) -> Result:
    """A command's scope is hashed, and it is taken to have found nothing or counted what `counts` says."""
    assert context.tree.folder is None, "a command can run only where there is a folder"
    outcomes = [amend(examine(constraint, spec, scope, context)) for spec, scope in constraint.gates]
    poles = constraint.measured_poles
    for index, (spec, _) in enumerate(constraint.gates):
        if spec["type"] == "command":
            measured = counts.get(poles[index], 0) if poles else None
            outcomes[index] = outcomes[index]._replace(skipped=None, measured=measured)
    blind = blindness(constraint, context, outcomes[0]) if constraint.kind == "hard" else None
    return judge(constraint, outcomes, project.today, project.baseline, blind)


class MemoryCache(Cache):
    """Lets the commits of one audit share what was learned. Nothing is taken from the cache on disk."""

    def __init__(self) -> None:
        self.folder = os.devnull  # never opened; a cache with no folder is taken for no cache
        self._values: dict[str, Any] = {}

    def load(self, name: str) -> Any:
        return self._values.get(name)

    def save(self, name: str, value: Any) -> None:
        self._values[name] = value

    def derived(self, kind: str, source: object, derive: Callable[[], Any]) -> Any:
        if kind not in self._values or self._values[kind][0] != repr(source):
            self._values[kind] = repr(source), derive()
        return self._values[kind][1]


class Scene(Project):
    """Files in which witnessed runs are replayed. They may be a whole project, or one slice."""

    def __init__(self, root: str, tree: Tree, cache: Cache | None = None) -> None:
        super().__init__(root, tree, cache or Cache(None))
        self.ledger_is_broken = False
        self._name = ""
        self._changed: tuple[str, ...] | None = None
        self._contexts: dict[object, Context] = {}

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

    def set_to(self, run: StoredRun) -> None:
        """Take the run's project name, its clock and its base."""
        self._name, self.now, self.today = run.observed["project"], run.time, run.time[:10]
        self._changed = None
        if (base := (run.record or {}).get("base")) and run.commit and not run.observed["dirty"]:
            try:
                # Two commits, since to compare with a work tree git runs the filters that its config names.
                self._changed = tuple(sorted(differing_from(self.root, base, run.commit)))
            except git.GitError:
                self._changed = None

    def obstacle(self, constraint: Constraint) -> str | None:
        """Why its check cannot be replayed here."""
        types = set(constraint.gate_types)
        if "changes" in types and self._changed is None:
            return "it is about a change between two commits, and they are not both here"
        if "guides" in types and not self.ledger.constraints:
            return "it is about the ledger, which is not here"
        return None

    def prefetch(self, declared: Sequence[tuple[Constraint, Claim]]) -> None:
        if declared:
            prefetch((constraint for constraint, _ in declared), self._context_of(declared[0][1]))

    def replay(self, constraint: Constraint, claim: Claim, *, as_slice: bool = False) -> Result:
        context = self._context_of(claim)
        # A slice lacks the folders from which no file was examined.
        named = {name for _, scope in constraint.gates for name in expansion_of(scope, context).missing}
        excused = named.difference(claim["scope"].get("missing", ())) if as_slice else set()

        def amend(outcome: Outcome) -> Outcome:
            return outcome._replace(missing=tuple(name for name in outcome.missing if name not in excused))

        return rejudged(constraint, self, context, claim.get("counts", {}), amend)

    def _context_of(self, claim: Claim) -> Context:
        if (folders := folders_of(claim)) not in self._contexts:
            self._contexts[folders] = self.context().over(without_folder(self.tree))
        context = self._contexts[folders]
        context.own_folders, context.changed = folders, self._changed
        return context


def folders_of(claim: Claim) -> tuple[str, ...]:
    return tuple(claim.get("folders", USUAL_FOLDERS))


def declared_in(claim: Claim) -> Constraint:
    return _declared(
        json.dumps({key: claim[key] for key in ("constraint", "decision", "kind", "declaration")})
    )


@lru_cache(maxsize=4096)
def _declared(text: str) -> Constraint:
    try:
        return constraint_from_claim(json.loads(text), vet)
    except LedgerError as error:
        raise AdrError(f"this version cannot use its declaration: {error.problems[0].message}") from None
