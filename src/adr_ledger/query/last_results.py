"""A command's last result, for as long as its declaration and the files in its scope are unchanged."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from adr_ledger.formats.text import counted
from adr_ledger.model.errors import AdrError
from adr_ledger.model.outcome import WHOLE_SCOPE, CoveredBy, Finding, Outcome
from adr_ledger.model.results import Result
from adr_ledger.model.verdict import NOT_RUN
from adr_ledger.query.past_runs import PastRun, PastVerdict, inputs_digest_of, latest_runs
from adr_ledger.repo.folders import in_ci
from adr_ledger.repo.tree import without_folder
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.run.execution import examine, judge
from adr_ledger.run.project import Project
from adr_ledger.witness.claims import ManifestHasher, claim_of

MAX_RUNS_SEARCHED = 200

_NO_RESULT = "its command was not run, and no recent run of this user's has a result for it"


class DryRun(NamedTuple):
    """What is known about a constraint with a command before the command is run."""

    skipped: Result
    result_if_clean: Result  # what it would be if its commands found and counted nothing
    outcomes: list[Outcome]
    inputs_digest: str  # a digest of the declaration and of the files in scope


def dry_run(project: Project, skipped: Iterable[Result]) -> list[DryRun]:
    """Examine the scope of each skipped constraint without starting its command."""
    # In a tree with no folder, a command check hashes its scope's files and starts no process.
    context = project.context().over(without_folder(project.tree))
    manifests = ManifestHasher()
    found = []
    for result in skipped:
        constraint = result.constraint
        outcomes = [
            examine(constraint, spec, scope, context)._replace(skipped=None)
            for spec, scope in constraint.gates
        ]
        judged = judge(constraint, outcomes, project.today, project.baseline)
        inputs_digest = inputs_digest_of(claim_of(judged, context.own_folders, manifests))
        found.append(DryRun(result, judged, outcomes, inputs_digest))
    project.store.save()
    return found


def last_results(project: Project, skipped: Iterable[Result]) -> list[Result]:
    """Give each skipped constraint its last stored result if that holds, or else say why not."""
    waiting = {result.constraint.id: result for result in skipped}
    last: dict[str, tuple[str, PastVerdict]] = {}
    for run in latest_runs(project, MAX_RUNS_SEARCHED):
        judged = [past for past in run.verdicts if past.verdict not in NOT_RUN]
        wanted = [past for past in judged if past.constraint in waiting and past.constraint not in last]
        if wanted and _is_own_run(project, run):
            last |= {past.constraint: (run.time, past) for past in wanted}
        if len(last) == len(waiting):
            break
    results = [result._replace(reason=_NO_RESULT) for name, result in waiting.items() if name not in last]
    for dry in dry_run(project, (waiting[name] for name in last)):
        time, past = last[dry.skipped.constraint.id]
        if past.inputs_digest == dry.inputs_digest:
            results.append(_restore_result(project, dry, time, past))
        else:
            reason = f"its command was not run, and its scope or declaration changed since the run of {time}"
            results.append(dry.skipped._replace(reason=reason))
    return results


def _is_own_run(project: Project, run: PastRun) -> bool:
    """Return whether this user or CI job made the run, since a change can bring a forged one along."""
    if run.signer is None:  # as every run is in a CI job that may run commands
        return in_ci() and not _is_tracked(project, run.path)
    from adr_ledger.audit.stored_runs import read_run
    from adr_ledger.run.trust import auditors_keys

    with suppress(AdrError, OSError):
        return read_run(run.path, auditors_keys((), ())[0]).signature_checked
    return False


def _is_tracked(project: Project, path: str) -> bool:
    """Return whether git tracks the file."""
    # A link in the project can lead .adr/witnesses to any of its folders.
    name = os.path.relpath(os.path.realpath(path), os.path.realpath(project.root)).replace(os.sep, "/")
    return isinstance(project.tree, WorkTree) and name in project.tree.listing.staged


def _restore_result(project: Project, dry: DryRun, time: str, past: PastVerdict) -> Result:
    """Rebuild a result from the verdict and the counts that the run of `time` stored."""
    result, reason = dry.result_if_clean, f"from the run of {time}"
    if past.counts:
        counts = map(past.counts.get, result.constraint.measured_poles)
        outcomes = [o._replace(measured=count) for o, count in zip(dry.outcomes, counts, strict=True)]
        result = judge(result.constraint, outcomes, project.today, project.baseline)
    else:
        result = result._replace(reading=None)
    if past.findings or past.verdict == "unevaluable":
        # A witness holds only the number of findings, so which exceptions are stale is not known.
        findings = []
        if past.findings:
            message = f"its command had {counted(past.findings, 'finding')} in the run of {time}"
            covered: CoveredBy = ""
            if past.verdict != "violated":
                covered = "waiver" if result.waivers else "baseline"
            findings.append(Finding(WHOLE_SCOPE, None, None, message, covered=covered))
        result = result._replace(outcome=result.outcome._replace(findings=findings, stale=()))
    if result.reason and result.verdict == past.verdict:
        reason = f"{result.reason}; {reason}"
    return result._replace(verdict=past.verdict, reason=reason, claim=past.claim)
