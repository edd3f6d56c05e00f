"""What a check type is given, and what it must offer."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from adr_ledger.model.ledger import Constraint, Spec, SpecProblem
from adr_ledger.model.outcome import Outcome
from adr_ledger.model.verdict import Basis
from adr_ledger.tree.base import Tree

if TYPE_CHECKING:
    from adr_ledger.checks.scanner import Request, Scanner


class Job(NamedTuple):
    constraint: Constraint
    spec: Spec
    paths: tuple[str, ...]  # the scope, sorted; it may be empty

    @property
    def is_measure(self) -> bool:
        return self.constraint.kind == "tension"


class Context:
    """One tree, with what has been learned of it and what the pipeline hands over from other stages."""

    def __init__(
        self,
        scanner: "Scanner",
        own_folders: tuple[str, ...],
        *,
        changed: tuple[str, ...] | None = None,
        suppliers: Mapping[str, Callable[..., Any]] | None = None,
    ) -> None:
        self.scanner = scanner
        self.tree: Tree = scanner.tree
        self.own_folders = own_folders
        self.changed = changed  # paths that differ from the base, deleted ones too; None with no base
        self.suppliers = suppliers or {}  # by check type
        self.memo: dict[Any, Any] = {}  # what several constraints can share, such as an import graph

    def over(self, tree: Tree) -> "Context":
        """The same for another tree, sharing what is known about equal bytes."""
        return Context(
            self.scanner.over(tree), self.own_folders, changed=self.changed, suppliers=self.suppliers
        )


class CheckType(NamedTuple):
    """The module of each check type has one of these, named CHECK."""

    run: Callable[[Job, Context], Outcome]
    # Raise this when the same declaration and bytes can give other findings.
    semantics: int = 1
    basis: Basis = "recomputable"
    # What `run` will ask of the scanner, so that all checks' questions are put in one pass.
    plan: Callable[[Job], Iterable["Request"]] = lambda job: ()
    # Why the check could never fire. Asked once, when the ledger is validated.
    vet: Callable[[Spec], Iterable[SpecProblem]] = lambda spec: ()
    # Whether an edit to one file can add findings in that file only, so that it can be judged alone.
    per_file: Callable[[Spec], bool] = lambda spec: False
    # Whether adding, editing or removing this path could change the outcome from outside the scope.
    consults: Callable[[Spec, str], bool] = lambda spec, path: False
