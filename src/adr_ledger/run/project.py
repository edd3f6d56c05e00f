"""A project, opened: its files, its ledger, and one reading of the clock."""

import os
import time
from functools import cached_property
from typing import TYPE_CHECKING

from adr_ledger.checks.base import Context
from adr_ledger.checks.registry import check_type
from adr_ledger.ledger.load import load_ledger
from adr_ledger.model.errors import AdrError, LedgerError, Problem
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import BASELINES_FOLDER, Constraint, Ledger
from adr_ledger.model.outcome import Outcome
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.folders import find_root, in_ci
from adr_ledger.repo.tree import Tree, Unreadable
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.run.baselines import Baseline, baseline_path, parse_baseline

if TYPE_CHECKING:
    from adr_ledger.model.trust import Reviews
    from adr_ledger.source.scanner import FactStore, Progress


class Project:
    """One tree of a project, with its ledger and its cache. Each part is loaded when first used."""

    def __init__(self, root: str, tree: Tree, cache: Cache, now: str | None = None) -> None:
        self.root = root
        self.tree = tree
        self.cache = cache
        self.now = now or utc_now()
        self.today = self.now[:10]

    @cached_property
    def ledger(self) -> Ledger:
        """The validated ledger. Reading a wrong one raises LedgerError."""
        return load_ledger(self.tree, self.cache, check_type)

    @property
    def name(self) -> str:
        return self.ledger.config.project or os.path.basename(self.root)

    @cached_property
    def store(self) -> "FactStore":
        """What is known about files' contents, from this run and earlier ones."""
        from adr_ledger.source.scanner import FactStore

        return FactStore(self.cache)

    def ledger_files(self) -> set[str]:
        """Return the paths of the files that hold decisions or constraints."""
        paths = {decision.path for decision in self.ledger.decisions.values()}
        return paths.union(constraint.path for constraint in self.ledger.constraints.values())

    def over(self, tree: Tree) -> "Project":
        """Return the same project as another tree has it, ledger and all."""
        other = Project(self.root, tree, self.cache, self.now)
        other.store = self.store
        return other

    def uncached(self) -> "Project":
        """Return the same project with no cache, so that everything is read again."""
        return Project(self.root, self.tree, Cache(None), self.now)

    def context(
        self, *, changed: tuple[str, ...] | None = None, progress: "Progress | None" = None
    ) -> Context:
        """Return a new context to run checks in. `changed` holds the paths that differ from a base."""
        from adr_ledger.source.scanner import Scanner, no_progress

        scanner = Scanner(self.tree, self.store, progress or no_progress)
        return Context(scanner, self.ledger.config.own_folders, self, changed=changed)

    def reviews(self, context: Context, constraint: Constraint, role: str) -> "Reviews":
        """Return a constraint's reviews, verified against the keys that the tree trusts in this role."""
        from adr_ledger.run.reviews import stored_reviews

        return stored_reviews(context, self.cache, constraint, role, self.now, self.name)

    def compare_guides(self, tree: Tree) -> Outcome:
        """Compare the agent guides in a tree with those that the ledger generates."""
        from adr_ledger.run.guides import compare_guides

        return compare_guides(tree, self.ledger)

    @cached_property
    def baseline_files(self) -> dict[str, str]:
        """The baselines' paths as the tree spells them, keyed by their spelling in NFC."""
        return {nfc(path): path for path in self.tree.stored_under(BASELINES_FOLDER)}

    def baseline(self, constraint: str) -> Baseline:
        """Return the baseline of the constraint with this id. It is empty if there is no file."""
        path = self.baseline_files.get(baseline_path(constraint))
        if path is None:
            return Baseline()
        try:
            return parse_baseline(path, self.tree.text(path))
        except Unreadable as error:
            raise LedgerError([Problem(path, None, f"cannot be read: {error.cause}")]) from None


def open_project(
    root: str | None = None, *, rev: str | None = None, staged: bool = False, fresh: bool = False
) -> Project:
    """Open the work tree, a commit or the index. A fresh project, and any in CI, uses no cache."""
    root = find_root(root)
    work_tree = WorkTree(root)
    tree: Tree = work_tree
    if rev is not None or staged:
        from adr_ledger.repo.git_tree import index_tree, revision_tree

        if not work_tree.in_git:
            raise AdrError(f"{'--staged' if staged else '--rev'} needs a git repository")
        tree = index_tree(root) if rev is None else revision_tree(root, rev)
    return Project(root, tree, Cache(None if fresh or in_ci() else root))


def utc_now() -> str:
    """Return the time, as in 2027-01-02T10:00:00Z."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
