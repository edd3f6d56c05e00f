"""`adr audit`: whether each constraint held through a period, in each of several repositories."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from adr_ledger.audit.commits import CommitRuns, PeriodRuns, is_chosen, runs_in_period
from adr_ledger.audit.histories import histories
from adr_ledger.audit.origins import INACTIVE, Origins, origins_of
from adr_ledger.audit.steps import Step, step_at, steps_of
from adr_ledger.audit.stored_runs import own_and_archived
from adr_ledger.audit.verify_report import why_unreliable
from adr_ledger.model.audit import AuditedCommit, Gap, Grounds, KeyInUse, ProjectAudit, Question, RuleEdit
from adr_ledger.model.errors import AdrError
from adr_ledger.repo import git
from adr_ledger.repo.mirrors import folder_of_mirror, mirror_of
from adr_ledger.witness.verification import Requirements

if TYPE_CHECKING:
    from adr_ledger.source.scanner import Progress


def audit_repository(
    repository: str, question: Question, required: Requirements, branch: str, progress: "Progress"
) -> ProjectAudit:
    """Audit the project in a clone, a folder of one, or the same of a mirror. An unreadable one says why."""
    root = os.path.realpath(repository)
    name = required.project or os.path.basename(root).removesuffix(".git")
    try:
        with ExitStack() as cleanup:
            if not os.path.isdir(root):
                mirror = mirror_of(root)
                if mirror is None:
                    raise AdrError("it is not a folder; clone the repository first")
                root = cleanup.enter_context(folder_of_mirror(mirror, root))
            git.run(root, "rev-parse", "--git-dir")
            return _audit(name, repository, root, question, required, branch, progress)
    except (AdrError, OSError) as error:
        return ProjectAudit(name, repository, problems=[f"{repository} cannot be read: {error}"])


def _audit(
    name: str,
    repository: str,
    root: str,
    question: Question,
    required: Requirements,
    branch: str,
    progress: "Progress",
) -> ProjectAudit:
    # Every claim is read, since a constraint can be renamed, or join or leave a control.
    required = required._replace(only=(), any_selection=True)
    evidence = runs_in_period(root, question, own_and_archived(root, branch), required, progress)
    commits = [each.commit for each in evidence.commits]
    steps: list[Step] = []
    for step in steps_of(root, evidence, required.keys):
        progress("Comparing rules", len(steps), len(commits))
        steps.append(step)
    start = evidence.start and step_at(evidence.start)
    chosen = [name for name, claim in start.claims.items() if is_chosen(claim, question)] if start else []
    origins = origins_of(root, evidence, chosen, required.keys)
    constraints = histories(commits, start, steps, question, origins)
    reported = {name for each in constraints for name in (each.id, *each.former_ids)}
    inactive = _never_in_force(start or steps[0], reported, origins, question) if steps else ()
    problems = [
        f"{stray.path} could be any commit's run: {why_unreliable(stray)}" for stray in evidence.strays
    ]
    if not commits:
        problems.append("there is no commit in this period, so nothing was verified")
    elif steps and not constraints:
        problems.append("no constraint in its runs matches what was asked for")
    if steps and (observed := steps[-1].runs[0].observed):
        name = observed["project"]
    last = steps[-1] if steps else None
    versions = [pin for step in steps for run in step.runs for pin in run.record.policies]
    return ProjectAudit(
        project=name,
        repository=repository,
        commits=commits,
        start=start.commit if start else None,
        gaps=[_gap(each) for each in evidence.commits if not each.reliable],
        signers=_keys_in_use(evidence),
        constraints=constraints,
        edits=[*inactive, *_other_edits(start, steps, question)],
        problems=problems,
        timestamps=sorted(
            run.timestamp for each in evidence.commits for run in each.reliable if run.timestamp
        ),
        last_run=last.commit if last else None,
        files_examined={name: claim["scope"]["files"] for name, claim in last.claims.items()} if last else {},
        policies=last.runs[0].record.policies if last else (),
        policy_versions=list(dict.fromkeys(versions)),
    )


def unmatched(question: Question, projects: Sequence[ProjectAudit]) -> Iterator[str]:
    """Yield a problem for each control and id that was asked about and that no project has."""
    constraints = [each for project in projects for each in project.constraints]
    controls = {control.casefold() for each in constraints for control in each.controls}
    names = {name for each in constraints for name in (each.id, *each.former_ids)}
    for control in question.controls:
        if control.casefold() not in controls:
            yield f"no chosen constraint serves the control `{control}`"
    for name in question.only:
        if name not in names:
            yield f"no chosen constraint is called `{name}`"


def _never_in_force(
    first: Step, reported: set[str], origins: Origins, question: Question
) -> Iterator[RuleEdit]:
    """Yield a note on each inactive rule that has no history, with the grounds on which it was retired."""
    for name, claim in first.claims.items():
        if claim["verdict"] == "inactive" and name not in reported and is_chosen(claim, question):
            commit, edits = origins.get((name, INACTIVE), (first.commit, ()))
            grounds = next((edit.grounds for edit in edits if edit.loosens), Grounds())
            detail = f"`{name}` was out of force from here on, so it is not judged in this period"
            yield RuleEdit(commit, "out-of-force", detail, grounds=grounds)


def _other_edits(start: Step | None, steps: Sequence[Step], question: Question) -> Iterator[RuleEdit]:
    """Yield the loosenings of the ledger as a whole, and of constraints that were gone by the first run."""
    known = set(start.claims if start else ())
    for step in steps:
        known.update(step.claims)
        for name, edits in step.edits.items():
            if name is None:
                yield from edits
            elif name not in known and (not question.only or name in question.only):
                yield from (edit._replace(detail=f"`{name}`: {edit.detail}") for edit in edits)


def _gap(found: CommitRuns) -> Gap:
    if not found.unreliable:
        return Gap(found.commit, "it has no run")
    return Gap(found.commit, f"its run does not count: {why_unreliable(found.unreliable[0])}")


def _keys_in_use(evidence: PeriodRuns) -> list[KeyInUse]:
    signed: defaultdict[tuple[str, str], list[AuditedCommit]] = defaultdict(list)
    for each in evidence.commits:
        for run in each.reliable:
            assert run.key, "a reliable run has a signer"
            signed[run.key.name, run.key.keyid].append(each.commit)
    return [KeyInUse(*key, commits[0], commits[-1], len(commits)) for key, commits in signed.items()]
