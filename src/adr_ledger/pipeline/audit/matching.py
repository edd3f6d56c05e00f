"""Whether a run still matches some files."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from adr_ledger.checks.scanner import Progress, no_progress
from adr_ledger.formats.text import one_line
from adr_ledger.model.audit import Currency, Difference
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.witnessed import StoredRun
from adr_ledger.pipeline.audit import differences
from adr_ledger.pipeline.audit.replaying import Scene, declared_in, folders_of
from adr_ledger.pipeline.judging import unjudged
from adr_ledger.system import git
from adr_ledger.system.folders import project_spelling, work_tree_top
from adr_ledger.tree.stored import revision_tree
from adr_ledger.tree.work import WorkTree
from adr_ledger.witness import slices, store
from adr_ledger.witness.claims import Claim, Manifests, claim_of
from adr_ledger.witness.consistency import gate_types
from adr_ledger.witness.sealing import claimed


def folder_tree(folder: str, brought: Iterable[str] = ()) -> WorkTree:
    """A folder's files, less the witness files that were brought into it and git does not track."""
    tree = WorkTree(folder)
    if tree.in_git and work_tree_top(folder) != folder and not tree.listing.staged:
        # It merely lies inside some repository, whose ignore rules have nothing to do with it.
        tree = WorkTree(folder)
        tree.in_git = False
    names = {project_spelling(os.path.relpath(_real(file), folder)) for file in brought}
    hidden, listing = names - tree.listing.staged.keys(), tree.listing
    tree.listing = listing._replace(
        paths=[path for path in listing.paths if path not in hidden],
        untracked=[path for path in listing.untracked if path not in hidden],
    )
    return tree


def _real(file: str) -> str:
    folder, name = os.path.split(os.path.abspath(file))
    return os.path.join(os.path.realpath(folder), name)


class Comparer:
    """Compares any number of runs with one scene, reading each of its files once."""

    def __init__(self, scene: Scene, label: str, *, recheck: bool, progress: Progress = no_progress) -> None:
        self.scene, self.label, self.recheck, self.progress = scene, label, recheck, progress
        self._manifests = Manifests()
        self._matched: set[tuple[str, str]] = set()  # claim ids and subjects, where the clock plays no part
        self._past: tuple[str, Scene] | None = None

    def compare(self, run: StoredRun, only: Sequence[str] = (), *, with_rules: bool = True) -> Currency:
        """Without `with_rules`, a ledger that is there is not asked whether it still says the same."""
        scene = self.scene
        scene.set_to(run)
        claims = {name: claim for name, claim in run.claims.items() if not only or name in only}
        has_ledger = bool(scene.ledger.constraints)
        found = list(self._in_rules(run, claims, whole=not only)) if with_rules else []
        declared, not_compared = [], {}
        for name, claim in claims.items():
            if claim["verdict"] in ("skipped", "inactive") or not gate_types(claim):
                continue
            try:
                constraint = self._constraint(claim)
            except AdrError as error:
                found.append(Difference(name, str(error)))
                continue
            if obstacle := scene.obstacle(constraint):
                not_compared[name] = obstacle
            else:
                declared.append((constraint, claim))
        fresh = [
            (c, claim)
            for c, claim in declared
            if (run.claim_ids[c.id], run.subjects[c.id]) not in self._matched
        ]
        scene.prefetch(fresh)
        for done, (constraint, claim) in enumerate(fresh):
            self.progress("Comparing constraints", done, len(fresh))
            if difference := self._in_claim(run, constraint, as_slice=bool(only) and not has_ledger):
                found.append(difference)
            elif not constraint.waivers and not {"review", "changes"}.intersection(gate_types(claim)):
                self._matched.add((run.claim_ids[constraint.id], run.subjects[constraint.id]))
        scene.store.save(prune=True)
        rechecked = sum(not c.runs_commands for c, _ in declared) if self.recheck else None
        return Currency(self.label, len(declared), rechecked, has_ledger, tuple(found), not_compared)

    def _constraint(self, claim: Claim) -> Constraint:
        """As the claim declares it, with the ledger's examples if they are the ones that it names."""
        constraint = declared_in(claim)
        written = self.scene.ledger.constraints.get(constraint.id)
        if self.recheck and written and written.inputs.get("examples") == claim["inputs"].get("examples"):
            return constraint._replace(examples=written.examples if constraint.check else ())
        return constraint

    def _in_rules(self, run: StoredRun, claims: dict[str, Claim], *, whole: bool) -> Iterator[Difference]:
        ledger = self.scene.ledger
        if whole and self.scene.ledger_is_broken:
            yield Difference(None, "the ledger here has mistakes, so it is not the one that was witnessed")
        if not ledger.constraints and not (whole and ledger.decisions):
            return
        if whole and (
            ledger.digest != (run.record or {}).get("ledger") or ledger.constraints.keys() - claims.keys()
        ):
            yield Difference(None, "the decisions and constraints here are not those that were witnessed")
        for name, claim in claims.items():
            if (written := ledger.constraints.get(name)) is None:
                yield Difference(name, "it is not in the ledger here")
                continue
            now = claim_of(unjudged(written, self.scene.today), ledger.config.own_folders, self._manifests)
            if (
                any(now.get(key) != claim.get(key) for key in ("declaration", "decision", "kind", "folders"))
                or any(
                    written.inputs.get(key) != claim["inputs"].get(key) for key in ("decision", "examples")
                )
                or written.active == (claim["verdict"] == "inactive")
            ):
                yield Difference(name, "the constraint or its decision is not the same in the ledger here")

    def _in_claim(self, run: StoredRun, constraint: Constraint, *, as_slice: bool) -> Difference | None:
        claim = run.claims[constraint.id]
        try:
            result = self.scene.replay(constraint, claim, as_slice=as_slice)
        except AdrError as error:
            return Difference(constraint.id, one_line(str(error)))
        _, now, subject = claimed(result, folders_of(claim), self._manifests)
        candidates = self._candidates(run, constraint)
        if difference := differences.in_files(claim, now, result.outcome, candidates, as_slice=as_slice):
            return difference
        if subject != run.subjects[constraint.id]:
            return Difference(
                constraint.id, "its statement's subject is not the manifest that its claim names"
            )
        # Of a tension that counts by a command, the other pole and the arithmetic can still be checked.
        if self.recheck and (not constraint.runs_commands or "counts" in claim):
            return differences.in_findings(claim, now, with_examples=bool(constraint.examples))
        return None

    def _candidates(self, run: StoredRun, constraint: Constraint) -> Callable[[], Iterator[slices.FileList]]:
        def lists() -> Iterator[slices.FileList]:
            for folder in dict.fromkeys((os.path.dirname(run.path), self.scene.root)):
                for name in slices.LIST_NAMES:
                    if os.path.isfile(path := os.path.join(folder, name)):
                        yield slices.FileList(name, store.read(path))
            with suppress(AdrError):
                if past := self._scene_at_commit(run):
                    yield from slices.lists_of(past.replay(constraint, run.claims[constraint.id]).outcome)

        return lists

    def _scene_at_commit(self, run: StoredRun) -> Scene | None:
        if not run.commit or not work_tree_top(self.scene.root):
            return None
        if not self._past or self._past[0] != run.commit:
            if not git.commit_id(self.scene.root, run.commit):
                return None
            self._past = run.commit, Scene(self.scene.root, revision_tree(self.scene.root, run.commit))
            self._past[1].store = self.scene.store
            self._past[1].set_to(run)
        return self._past[1]
