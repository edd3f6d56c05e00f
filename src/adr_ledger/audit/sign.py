"""`adr sign`: one complete, signed run from runs that a job without the key made. It runs no command."""

from collections.abc import Iterator, Sequence

from adr_ledger.audit.matching import folder_tree
from adr_ledger.audit.replay import rejudge
from adr_ledger.audit.stored_runs import read_run
from adr_ledger.checks.base import Context
from adr_ledger.model.errors import AdrError
from adr_ledger.model.results import Result, Run
from adr_ledger.model.verdict import DIRECTIVES, Verdict
from adr_ledger.model.witness import Claim, ListDigest, StoredRun
from adr_ledger.pipeline import Signing, validate, witness
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.tree import without_folder
from adr_ledger.run import git_state
from adr_ledger.run.project import Project
from adr_ledger.run.selection import Selection
from adr_ledger.run.verdicts import why_unevaluable
from adr_ledger.source.scanner import Progress
from adr_ledger.witness.claims import ManifestHasher
from adr_ledger.witness.keys import Signer
from adr_ledger.witness.seal import AddressedClaim, addressed_claim, recorded_changes

_MAX_PROBLEMS = 20
_CLAIM_PART_NAMES = {"scope": "the files in its scope", "inputs": "its inputs", "findings": "its findings"}


def sign(
    root: str,
    files: Sequence[str],
    signer: Signer,
    *,
    base: str | None,
    folder: str | None,
    progress: Progress,
) -> Run:
    """Check the runs in these files against the project, and sign them as one complete run.

    Raises AdrError, and writes nothing, unless every given result is reproduced or is a command's.
    """
    # 1. The runs must be of this commit and this ledger, and have one base.
    given = list(map(read_run, files))
    tree = folder_tree(root, files)
    project = Project(root, tree, Cache(None))
    _refuse_to_sign(list(_foreign_runs(given, project)))
    if base is None:
        bases = {stored.base for stored in given if stored.base}
        if len(bases) > 1:
            _refuse_to_sign(["the runs were made with different bases"])
        base = next(iter(bases), None)

    # 2. Run the built-in checks again. Only a command's result is taken from the given runs.
    built_in = Selection(skip_commands=True)
    run = validate(project, built_in, base=base, holds_explicit_key=True, progress=progress)
    context, manifests = project.context(progress=progress).over(without_folder(tree)), ManifestHasher()
    results, claims, problems = [], [], list(_different_changes(given, run))
    for result in run.results:
        name = result.constraint.id
        theirs = [stored.claims[name] for stored in given if stored.claims[name]["verdict"] != "skipped"]
        if not (result.constraint.active and result.constraint.runs_commands):
            ours = addressed_claim(result, project.ledger.config.own_folders, manifests)
        elif not theirs:
            problems.append(f"{name}: no run has its result; is a shard missing?")
            continue
        elif any(claim != theirs[0] for claim in theirs):
            problems.append(f"{name}: the runs disagree on it")
            continue
        else:
            result, ours = _accept_command_result(result, theirs[0], project, context, manifests)
        if differing := [claim for claim in theirs if claim != ours.claim]:
            problems.append(f"{name}: {_why_not_reproduced(differing[0], ours.claim)}")
        results.append(result)
        claims.append(ours)
    _refuse_to_sign(problems)

    # 3. Sign the claims as they were worked out here.
    any_dirty = run.dirty or any(stored.observed["dirty"] for stored in given)
    run = run._replace(results=results, selection={}, dirty=any_dirty)
    return witness(run, root, Signing(signer, required=True), folder, claims)


def _refuse_to_sign(problems: Sequence[str]) -> None:
    """Raise AdrError if there are any problems."""
    if not problems:
        return
    lines = ["nothing was signed", *problems[:_MAX_PROBLEMS]]
    if len(problems) > _MAX_PROBLEMS:
        lines.append(f"... and {len(problems) - _MAX_PROBLEMS:,} more")
    raise AdrError("\n  ".join(lines))


def _foreign_runs(given: Sequence[StoredRun], project: Project) -> Iterator[str]:
    """Yield a problem for each run that is not of this commit and this ledger."""
    commit, _ = git_state.read_git_state(project)
    ledger = project.ledger
    for run in given:
        if run.record is None:
            yield f"{run.path} has no run record"
        elif run.commit != commit:
            yield f"{run.path} is of another commit ({run.commit or 'none'}); this is {commit or 'none'}"
        elif run.record["ledger"] != ledger.digest or run.claims.keys() != ledger.constraints.keys():
            yield f"{run.path} was made with another ledger than the one here"


def _different_changes(given: Sequence[StoredRun], run: Run) -> Iterator[str]:
    """Yield a problem for each run whose base or changes are not those found here."""
    ours = None
    if run.comparison:
        ours = run.comparison.base, recorded_changes(run.comparison)
    for stored in given:
        if stored.record and stored.base and (stored.base, stored.record["changes"]) != ours:
            yield f"{stored.path} has another base, or other changes since it, than are found here"


def _accept_command_result(
    skipped: Result, theirs: Claim, project: Project, context: Context, manifests: ManifestHasher
) -> tuple[Result, AddressedClaim]:
    """Work out a command's claim here, taking from theirs only what the command itself could decide."""
    constraint = skipped.constraint
    result = rejudge(constraint, project, context, theirs.get("counts", {}))
    findings: ListDigest | None = None
    if theirs["verdict"] in _possible_verdicts(result):
        result = result._replace(verdict=theirs["verdict"])
        if theirs["verdict"] == "unevaluable" and "counts" not in theirs:  # the command failed
            result = result._replace(reading=None)
        if constraint.kind == "hard":
            findings = {"count": theirs["findings"]["count"], "digest": theirs["findings"]["digest"]}
    return result, addressed_claim(result, project.ledger.config.own_folders, manifests, findings)


def _possible_verdicts(clean: Result) -> set[Verdict]:
    """Return the verdicts that a command could lead to, given the result when it finds nothing."""
    constraint = clean.constraint
    verdicts: set[Verdict] = {clean.verdict, "unevaluable", "vacuous"}
    verdicts |= {verdict for verdict, directive in DIRECTIVES[constraint.kind].items() if directive == "stop"}
    if constraint.allow_empty and not why_unevaluable(clean.outcome):
        verdicts.add("empty")
    if clean.verdict == "passed" and (clean.waivers or "baseline" in clean.outcome.inputs):
        verdicts.add("waived")
    return verdicts


def _why_not_reproduced(theirs: Claim, ours: Claim) -> str:
    causes = []
    if theirs["verdict"] != ours["verdict"]:
        causes.append(f"the run says {theirs['verdict']}, and here it is {ours['verdict']}")
    keys = sorted({*theirs, *ours} - {"verdict", "directive"})
    parts = [_CLAIM_PART_NAMES.get(key, f"its {key}") for key in keys if theirs.get(key) != ours.get(key)]
    if parts:
        causes.append(f"not the same here: {', '.join(parts)}")
    return f"cannot be reproduced: {'; '.join(causes)}"
