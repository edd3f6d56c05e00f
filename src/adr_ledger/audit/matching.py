"""Comparing a witnessed run with some files, to see whether it still matches them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from adr_ledger.audit.replay import ReplayProject, declared_in, folders_of
from adr_ledger.checks.registry import check_type
from adr_ledger.formats.text import abridged, counted, one_line
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import HARMLESS_CAUSES, Outcome
from adr_ledger.model.verdict import NOT_RUN
from adr_ledger.model.witness import Claim, ClaimedScope, StoredRun
from adr_ledger.repo import git
from adr_ledger.repo.conversions import ConvertedTree, as_hashed_in_a_checkout
from adr_ledger.repo.folders import project_spelling, work_tree_top
from adr_ledger.repo.git_tree import revision_tree
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.run.execution import unjudged
from adr_ledger.source.scanner import Progress, no_progress
from adr_ledger.witness import slices, store
from adr_ledger.witness.claims import ManifestHasher, claim_of
from adr_ledger.witness.reader import gate_types
from adr_ledger.witness.seal import addressed_claim
from adr_ledger.witness.verification import Difference, FileComparison

_LEDGER_INPUTS = ("decision", "examples", "policy")
# Inputs that a check works out from the files, so that another version of it may give other ones.
_DERIVED_INPUTS = ("files", "names", "guides")
_INPUT_NAMES = {"baseline": "its baseline", "changes": "the list of changed paths"}


class Comparer:
    """Compares any number of runs with one set of files, reading each file once."""

    def __init__(
        self, project: ReplayProject, label: str, *, recheck: bool, progress: Progress = no_progress
    ) -> None:
        self.project = project
        self.label = label
        self.recheck = recheck
        self.progress = progress
        self._manifests = ManifestHasher()
        self._matched: set[tuple[str, str]] = set()  # the id and subject of each claim that has matched
        self._past: dict[str, ReplayProject] = {}  # the last commit that was looked at, by its id

    def compare(self, run: StoredRun, only: Sequence[str] = (), *, with_rules: bool = True) -> FileComparison:
        """Compare a run's claims with the files and, if `with_rules`, with the ledger that is among them."""
        project = self.project
        project.adopt_run(run)
        claims = {name: claim for name, claim in run.claims.items() if not only or name in only}
        has_ledger = bool(project.ledger.constraints)
        differences: list[Difference] = []
        if with_rules:
            differences += self._compare_rules(run, claims, whole=not only)

        comparable, not_compared = [], {}
        for name, claim in claims.items():
            if claim["verdict"] in NOT_RUN or not gate_types(claim):
                continue
            try:
                constraint = self._constraint(claim)
            except AdrError as error:
                differences.append(Difference(name, str(error)))
                continue
            if obstacle := project.obstacle(constraint):
                not_compared[name] = obstacle
            else:
                comparable.append(constraint)

        differences += self._compare_claims(run, comparable, as_slice=bool(only) and not has_ledger)
        project.store.save(prune=True)
        rechecked = None
        if self.recheck:
            rechecked = sum(not constraint.runs_commands for constraint in comparable)
        changed = sum(
            self._has_changed(each, claims[each.id]) for each in comparable if not each.runs_commands
        )
        return FileComparison(
            self.label, len(comparable), rechecked, has_ledger, tuple(differences), not_compared, changed
        )

    def _constraint(self, claim: Claim) -> Constraint:
        """Return the claim's constraint, with the ledger's examples if they are the ones that it names."""
        constraint = declared_in(claim)
        written = self.project.ledger.constraints.get(constraint.id)
        is_rechecked = self.recheck and constraint.check
        if is_rechecked and written and written.inputs.get("examples") == claim["inputs"].get("examples"):
            return constraint._replace(examples=written.examples, path=written.path)
        return constraint

    def _compare_rules(
        self, run: StoredRun, claims: dict[str, Claim], *, whole: bool
    ) -> Iterator[Difference]:
        """Yield how the ledger here, if there is one, differs from the witnessed one."""
        ledger = self.project.ledger
        if whole and self.project.ledger_is_broken:
            yield Difference(None, "the ledger here has mistakes, so it is not the one that was witnessed")
        if not ledger.constraints and not (whole and ledger.decisions):
            return
        is_same_ledger = run.record is not None and run.record["ledger"] == ledger.digest
        if whole and (not is_same_ledger or ledger.constraints.keys() - claims.keys()):
            yield Difference(None, "the decisions and constraints here are not those that were witnessed")
        for name, claim in claims.items():
            if name not in ledger.constraints:
                yield Difference(name, "it is not in the ledger here")
            elif not self._is_same_rule(ledger.constraints[name], claim):
                yield Difference(name, "the constraint or its decision is not the same in the ledger here")

    def _is_same_rule(self, written: Constraint, claim: Claim) -> bool:
        own_folders = self.project.ledger.config.own_folders
        now = claim_of(unjudged(written, self.project.today), own_folders, self._manifests)
        return (
            all(now.get(key) == claim.get(key) for key in ("declaration", "decision", "kind", "folders"))
            and all(written.inputs.get(key) == claim["inputs"].get(key) for key in _LEDGER_INPUTS)
            and written.active == (claim["verdict"] != "inactive")
        )

    def _compare_claims(
        self, run: StoredRun, constraints: list[Constraint], *, as_slice: bool
    ) -> Iterator[Difference]:
        """Yield a difference for each claim that does not match, unless it matched in an earlier run."""
        keys = {name: (claim_id, run.subjects[name]) for name, claim_id in run.claim_ids.items()}
        pending = [constraint for constraint in constraints if keys[constraint.id] not in self._matched]
        self.project.prefetch(pending, run)
        for done, constraint in enumerate(pending):
            self.progress("Comparing constraints", done, len(pending))
            if difference := self._compare_in_either_form(run, constraint, as_slice=as_slice):
                yield difference
            elif not _depends_on_the_run(constraint):
                self._matched.add(keys[constraint.id])

    @cached_property
    def _checked_out(self) -> "Comparer | None":
        """A comparer for the same files as a checkout has them, if git would convert any."""
        tree = as_hashed_in_a_checkout(self.project.tree)
        if tree is None:
            return None
        return Comparer(ReplayProject(self.project.root, tree), self.label, recheck=self.recheck)

    def _compare_in_either_form(
        self, run: StoredRun, constraint: Constraint, *, as_slice: bool
    ) -> Difference | None:
        """Compare with the files as they are and then as checked out, since a run may have read either."""
        difference = self._compare_claim(run, constraint, as_slice=as_slice)
        if not difference or not (other := self._checked_out):
            return difference
        other.project.adopt_run(run)
        second = other._compare_claim(run, constraint, as_slice=as_slice)
        if not second or second.cause != "files":
            return second
        if isinstance(tree := other.project.tree, ConvertedTree) and tree.unfetched:
            lacking = abridged(tree.unfetched, 3)
            advice = f"this clone lacks the LFS content of {lacking}, so run `git lfs fetch --all`"
            return difference._replace(detail=f"{difference.detail}; {advice}")
        return difference

    def _compare_claim(self, run: StoredRun, constraint: Constraint, *, as_slice: bool) -> Difference | None:
        name, claim = constraint.id, run.claims[constraint.id]
        try:
            result = self.project.replay(constraint, claim, as_slice=as_slice)
        except AdrError as error:
            return Difference(name, one_line(str(error)))
        _, now, subject = addressed_claim(result, folders_of(claim), self._manifests)
        has_changed = self._has_changed(constraint, claim)

        candidates = self._candidate_lists(run, constraint)
        difference = _difference_in_files(claim, now, result.outcome, candidates, as_slice=as_slice)
        if difference and has_changed:
            difference = self._allowing_for_changed_check(run, constraint, now, difference)
        if difference:
            return difference
        if claim["scope"]["manifest"] == now["scope"]["manifest"] and subject != run.subjects[name]:
            return Difference(name, "its statement's subject is not the manifest that its claim names")

        # Of a tension that counts by a command, the other pole and the arithmetic can still be checked.
        if not self.recheck or (constraint.runs_commands and "counts" not in claim):
            return None
        with_examples = bool(constraint.examples)
        detail = _difference_in_verdict(claim, now, with_examples=with_examples)
        if has_changed:  # it may rightly find more or count otherwise, so only the verdict has to agree
            return Difference(name, detail, cause="changed-check") if detail else None
        detail = detail or _difference_in_findings(claim, now, with_examples=with_examples)
        return Difference(name, detail, cause="false-claim") if detail else None

    def _has_changed(self, constraint: Constraint, claim: Claim) -> bool:
        """Return whether another version of the check than this one made the claim."""
        return claim["semantics"] != unjudged(constraint, self.project.today).semantics

    def _allowing_for_changed_check(
        self, run: StoredRun, constraint: Constraint, now: Claim, difference: Difference
    ) -> Difference | None:
        """Return a difference in files, or None if a newer version of the check explains it.

        It does so if today's check reads the same files in the witnessed commit as it reads here.
        """
        claim, past = run.claims[constraint.id], None
        given = (claim["inputs"].keys() | now["inputs"].keys()).difference(_LEDGER_INPUTS, _DERIVED_INPUTS)
        if any(claim["inputs"].get(key) != now["inputs"].get(key) for key in given):
            return difference
        with suppress(AdrError):
            if not run.observed["dirty"] and (project := self._project_at_commit(run)):
                past = claim_of(project.replay(constraint, claim), folders_of(claim), self._manifests)
        if past and (past["scope"], past["inputs"]) != (now["scope"], now["inputs"]):
            return difference
        # With another manifest and no recheck, only the signer's word would tie the claim to the commit.
        if past and (self.recheck or claim["scope"]["manifest"] == now["scope"]["manifest"]):
            return None
        if difference.removed or difference.edited:
            return difference
        return difference._replace(cause="changed-check")

    def _candidate_lists(self, run: StoredRun, constraint: Constraint) -> Iterator[slices.FileList]:
        """Yield the file lists that may be the witnessed ones: exported ones, and the run's commit's."""
        for folder in dict.fromkeys((os.path.dirname(run.path), self.project.root)):
            for name in slices.LIST_NAMES:
                path = os.path.join(folder, name)
                if os.path.isfile(path):
                    yield slices.FileList(name, store.read(path))
        with suppress(AdrError):
            if past := self._project_at_commit(run):
                yield from slices.lists_of(past.replay(constraint, run.claims[constraint.id]).outcome)

    def _project_at_commit(self, run: StoredRun) -> ReplayProject | None:
        root = self.project.root
        if not run.commit or not work_tree_top(root):
            return None
        if run.commit not in self._past and git.commit_id(root, run.commit):
            past = ReplayProject(root, revision_tree(root, run.commit))
            past.store = self.project.store
            past.adopt_run(run)
            self._past = {run.commit: past}
        return self._past.get(run.commit)


def folder_tree(folder: str, witness_files: Iterable[str]) -> WorkTree:
    """Return a folder's files, without those of the given witness files that git does not track."""
    tree = WorkTree(folder)
    if tree.in_git and work_tree_top(folder) != folder and not tree.listing.staged:
        # The folder merely lies inside some repository, whose ignore rules have nothing to do with it.
        tree = WorkTree(folder)
        tree.in_git = False
    names = set()
    for file in witness_files:  # links are followed in its folders, but not in the file itself
        parent, name = os.path.split(os.path.abspath(file))
        names.add(project_spelling(os.path.relpath(os.path.join(os.path.realpath(parent), name), folder)))
    hidden, listing = names - tree.listing.staged.keys(), tree.listing
    tree.listing = listing._replace(
        paths=[path for path in listing.paths if path not in hidden],
        untracked=[path for path in listing.untracked if path not in hidden],
    )
    return tree


def _difference_in_files(
    then: Claim, now: Claim, outcome: Outcome, candidates: Iterable[slices.FileList], *, as_slice: bool
) -> Difference | None:
    """Return how the files and other inputs of two claims differ, if they do.

    `outcome` is that of `now`. `candidates` may hold the lists of `then`, and are read only if needed.
    """
    name = then["constraint"]
    changed = []
    if slices.list_addresses(then) != slices.list_addresses(now):
        changed = [files for files in slices.lists_of(outcome) if not files.matches(then)]
    if changed:
        # Name the files if the witnessed lists are at hand, and otherwise give their number.
        detail = "its files are not the same"
        empty = [slices.FileList(files.name, b"") for files in changed]
        witnessed = {files.name: files.entries for files in (*empty, *candidates) if files.matches(then)}
        if pairs := [(witnessed[files.name], files.entries) for files in changed if files.name in witnessed]:
            return _difference_in_paths(name, detail, pairs)
        before, after = then["scope"]["files"], now["scope"]["files"]
        if before != after:
            detail += f" ({counted(before, 'file')} then, {after:,} now)"
        return Difference(name, f"{detail}; only the witnessed commit or an exported list could say which")
    if not _same_unread(then["scope"], now["scope"], as_slice=as_slice):
        causes = _unread_causes(then), _unread_causes(now)
        return _difference_in_paths(name, "the files that it does not read are not the same", [causes])
    if detail := "; ".join(_other_input_differences(then, now)):
        return Difference(name, detail)
    return None


def _difference_in_verdict(then: Claim, now: Claim, *, with_examples: bool) -> str | None:
    if then["verdict"] != now["verdict"] and (with_examples or not _may_rest_on_examples(then, now)):
        return f"the witness says {then['verdict']}, but checking again gives {now['verdict']}"
    return None


def _difference_in_findings(then: Claim, now: Claim, *, with_examples: bool) -> str | None:
    """Return how the findings, counts or proofs of two claims by the same check differ, if they do."""
    if then["findings"] != now["findings"]:
        said, found = then["findings"]["count"], now["findings"]["count"]
        return f"checking again gives other findings ({found:,}; the witness says {said:,})"
    if then.get("counts") != now.get("counts"):
        return f"the witness counts {then.get('counts')}, but counting again gives {now.get('counts')}"
    subjects = then["scope"].get("subjects")  # the first release counted none
    if subjects is not None and subjects != now["scope"].get("subjects"):
        return f"checking again gives another number of subjects than the witness's {subjects:,}"
    if with_examples and not _same_proof(then, now):
        return "its examples do not prove what the witness says that they do"
    return None


def _may_rest_on_examples(then: Claim, now: Claim) -> bool:
    """Return whether examples, which no witness holds, can explain why two verdicts differ.

    They can show that a check is blind, or that a name or a lack of subjects is meant.
    """
    if "examples" not in then["inputs"]:
        return False
    if then["verdict"] == "unevaluable":
        return True
    has_fired = then["proven"] or "proof" in then or then["verdict"] == "empty"
    return has_fired and now["verdict"] == "vacuous"


def _same_proof(then: Claim, now: Claim) -> bool:
    if "proof" in now and "proof" not in then:
        return then["proven"]  # in the first release, one bad example proved every pattern
    return (then["proven"], then.get("proof")) == (now["proven"], now.get("proof"))


def _difference_in_paths(
    name: str, detail: str, pairs: list[tuple[dict[str, str], dict[str, str]]]
) -> Difference:
    """Return the paths added, removed and edited, given pairs of mappings by path from before and after."""
    added, removed, edited = set[str](), set[str](), set[str]()
    for before, after in pairs:
        added |= after.keys() - before.keys()
        removed |= before.keys() - after.keys()
        edited |= {path for path in before.keys() & after.keys() if before[path] != after[path]}
    return Difference(name, detail, tuple(sorted(added)), tuple(sorted(removed)), tuple(sorted(edited)))


def _unread_causes(claim: Claim) -> dict[str, str]:
    return {entry["path"]: entry["cause"] for entry in claim["scope"].get("unread", ())}


def _same_unread(then: ClaimedScope, now: ClaimedScope, *, as_slice: bool) -> bool:
    if all(then.get(key) == now.get(key) for key in ("unread", "unread_in_full")):
        return True
    before, after = then.get("unread", []), now.get("unread", [])
    # A slice need not hold the pictures and links that the check passed over.
    return (
        as_slice
        and "unread_in_full" not in now
        and all(entry in before for entry in after)
        and all(entry in after or entry["cause"] in HARMLESS_CAUSES for entry in before)
    )


def _other_input_differences(then: Claim, now: Claim) -> Iterator[str]:
    for label in sorted((then["inputs"].keys() | now["inputs"].keys()).difference(_LEDGER_INPUTS)):
        if then["inputs"].get(label) != now["inputs"].get(label):
            yield _INPUT_NAMES.get(label, f"its input `{label}`") + " is not the same"
    before, after = then["scope"], now["scope"]
    missing_now = set(after.get("missing", ()))
    for name in sorted(missing_now.symmetric_difference(before.get("missing", ()))):
        if name in missing_now:
            yield f"`{name}` is gone"
        else:
            yield f"`{name}` was missing, and is there now"
    if before["files"] != after["files"]:
        yield f"it examined {counted(before['files'], 'file')}, and would now examine {after['files']:,}"
    if any(before.get(key) != after.get(key) for key in ("partial", "partial_in_full", "missing_in_full")):
        yield "what could be parsed or found is not the same"


def _depends_on_the_run(constraint: Constraint) -> bool:
    """Return whether the same files could give another claim at another time or with another base."""
    types = [check_type(spec) for spec, _ in constraint.gates]
    return bool(constraint.waivers) or any(each.basis == "attested" or each.needs_base for each in types)
