"""A command's last result, for as long as its declaration and the files in its scope are unchanged."""

from collections.abc import Iterable
from typing import NamedTuple

from adr_ledger.formats.text import counted
from adr_ledger.model.outcome import WHOLE_SCOPE, Finding, Outcome
from adr_ledger.model.run import Result
from adr_ledger.pipeline.examining import examine
from adr_ledger.pipeline.past import PastVerdict, grounds_of, latest_runs
from adr_ledger.pipeline.project import Project
from adr_ledger.tree.overlay import OverlayTree
from adr_ledger.verdicts.hard import judge_hard
from adr_ledger.verdicts.tension import judge_tension
from adr_ledger.witness.claims import Manifests, claim_of

MAX_RUNS_SEARCHED = 200

_NO_RESULT = "its command was not run, and no recent run has a result for it"


class Unrun(NamedTuple):
    """All that can be known of a constraint with a command without running it."""

    skipped: Result
    as_if_silent: Result  # had its commands found and counted nothing
    outcomes: list[Outcome]
    grounds: str


def unrun(project: Project, skipped: Iterable[Result]) -> list[Unrun]:
    # An overlay is in no folder, so a command over it takes its scope's evidence and stops there.
    context, manifests = project.context().over(OverlayTree(project.tree, {})), Manifests()
    found = []
    for result in skipped:
        constraint = result.constraint
        outcomes = [
            examine(constraint, spec, scope, context)._replace(skipped=None)
            for spec, scope in constraint.gates
        ]
        judged = _judged(project, result, outcomes)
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
        for past in run.verdicts:
            if past.constraint in waiting and past.verdict not in ("skipped", "inactive"):
                last.setdefault(past.constraint, (run.time, past))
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


def _judged(project: Project, skipped: Result, outcomes: list[Outcome]) -> Result:
    constraint = skipped.constraint
    if constraint.check:
        result = judge_hard(constraint, outcomes[0], project.baseline(constraint.id), project.today)
    else:
        result = judge_tension(constraint, dict(zip(_measured_poles(skipped), outcomes, strict=True)))
    return result._replace(basis=skipped.basis, semantics=skipped.semantics)


def _measured_poles(result: Result) -> list[str]:
    return [pole.name for pole in result.constraint.poles if pole.measure]


def _recalled(project: Project, each: Unrun, time: str, past: PastVerdict) -> Result:
    result, source = each.as_if_silent, f"from the run of {time}"
    if past.counts:
        counts = map(past.counts.get, _measured_poles(result))
        outcomes = [o._replace(measured=count) for o, count in zip(each.outcomes, counts, strict=True)]
        result = _judged(project, each.skipped, outcomes)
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


def _cover(result: Result, past: PastVerdict) -> str:
    return "" if past.verdict == "violated" else "waiver" if result.waivers else "baseline"
