"""A command's last result, for as long as its declaration and the files in its scope are unchanged."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from adr_ledger.formats.text import counted
from adr_ledger.model.errors import AdrError
from adr_ledger.model.outcome import WHOLE_SCOPE, CoveredBy, Finding, Outcome
from adr_ledger.model.run import Result
from adr_ledger.pipeline.examining import examine
from adr_ledger.pipeline.judging import judge
from adr_ledger.pipeline.past.summaries import PastRun, PastVerdict, grounds_of, latest_runs
from adr_ledger.pipeline.project import Project
from adr_ledger.system.folders import in_ci
from adr_ledger.tree.overlay import without_folder
from adr_ledger.tree.work import WorkTree
from adr_ledger.witness.claims import Manifests, claim_of

MAX_RUNS_SEARCHED = 200

_NO_RESULT = "its command was not run, and no recent run of this user's has a result for it"


class Unrun(NamedTuple):
    """All that can be known of a constraint with a command without running it."""

    skipped: Result
    as_if_silent: Result  # had its commands found and counted nothing
    outcomes: list[Outcome]
    grounds: str


def unrun(project: Project, skipped: Iterable[Result]) -> list[Unrun]:
    # With no folder, a command takes its scope's evidence and stops there.
    context, manifests = project.context().over(without_folder(project.tree)), Manifests()
    found = []
    for result in skipped:
        constraint = result.constraint
        outcomes = [
            examine(constraint, spec, scope, context)._replace(skipped=None)
            for spec, scope in constraint.gates
        ]
        judged = judge(constraint, outcomes, project.today, project.baseline)
        found.append(
            Unrun(result, judged, outcomes, grounds_of(claim_of(judged, context.own_folders, manifests)))
        )
    project.store.save()
    return found


def last_results(project: Project, skipped: Iterable[Result]) -> list[Result]:
    """Each as the last run that judged it says, or still `skipped`, with the reason."""
    waiting = {result.constraint.id: result for result in skipped}
    last: dict[str, tuple[str, PastVerdict]] = {}
    for run in latest_runs(project, MAX_RUNS_SEARCHED):
        judged = [past for past in run.verdicts if past.verdict not in ("skipped", "inactive")]
        wanted = [past for past in judged if past.constraint in waiting and past.constraint not in last]
        if wanted and _is_our_own(project, run):
            last |= {past.constraint: (run.time, past) for past in wanted}
        if len(last) == len(waiting):
            break
    results = [result._replace(reason=_NO_RESULT) for name, result in waiting.items() if name not in last]
    for each in unrun(project, (waiting[name] for name in last)):
        time, past = last[each.skipped.constraint.id]
        if past.grounds == each.grounds:
            results.append(_recalled(project, each, time, past))
        else:
            reason = f"its command was not run, and its scope or declaration changed since the run of {time}"
            results.append(each.skipped._replace(reason=reason))
    return results


def _is_our_own(project: Project, run: PastRun) -> bool:
    """Anyone can write an intact witness, and a change can bring one along."""
    if run.signer is None:  # as every run is in a CI job that may run commands
        return in_ci() and not _is_tracked(project, run.path)
    from adr_ledger.pipeline.past.stored_runs import read_run
    from adr_ledger.pipeline.trusting import auditors_keys

    with suppress(AdrError, OSError):
        return read_run(run.path, auditors_keys((), ())[0]).signature_checked
    return False


def _is_tracked(project: Project, path: str) -> bool:
    # A link in the project can lead .adr/witnesses to any of its folders.
    name = os.path.relpath(os.path.realpath(path), os.path.realpath(project.root)).replace(os.sep, "/")
    return isinstance(project.tree, WorkTree) and name in project.tree.listing.staged


def _recalled(project: Project, each: Unrun, time: str, past: PastVerdict) -> Result:
    result, source = each.as_if_silent, f"from the run of {time}"
    if past.counts:
        counts = map(past.counts.get, result.constraint.measured_poles)
        outcomes = [o._replace(measured=count) for o, count in zip(each.outcomes, counts, strict=True)]
        result = judge(result.constraint, outcomes, project.today, project.baseline)
    else:
        result = result._replace(reading=None)
    if past.findings or past.verdict == "unevaluable":
        # A witness holds only the number of findings, so which exceptions are stale is not known.
        said = f"its command had {counted(past.findings, 'finding')} in the run of {time}"
        summary = Finding(WHOLE_SCOPE, None, None, said, covered=_cover(result, past))
        findings = [summary] if past.findings else []
        result = result._replace(outcome=result.outcome._replace(findings=findings, stale=()))
    why = result.reason if result.verdict == past.verdict else None
    return result._replace(
        verdict=past.verdict, reason="; ".join(filter(None, [why, source])), claim=past.claim
    )


def _cover(result: Result, past: PastVerdict) -> CoveredBy:
    return "" if past.verdict == "violated" else "waiver" if result.waivers else "baseline"
