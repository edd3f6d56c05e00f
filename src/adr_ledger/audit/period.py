"""`adr audit`: whether each constraint held through a period, in each of several repositories."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from adr_ledger.audit.commits import CommitRuns, Evidence, evidence_for
from adr_ledger.audit.histories import histories
from adr_ledger.audit.report import why_unreliable
from adr_ledger.audit.steps import Step, step_at, steps_of
from adr_ledger.audit.stored_runs import own_and_archived
from adr_ledger.model.audit import Commit, Edit, Gap, KeyInUse, ProjectAudit, Question
from adr_ledger.model.errors import AdrError
from adr_ledger.repo import git
from adr_ledger.witness.verification import Policy

if TYPE_CHECKING:
    from adr_ledger.source.scanner import Progress


def audit_repository(
    repository: str, question: Question, policy: Policy, branch: str, progress: "Progress"
) -> ProjectAudit:
    """Audit the project in a clone, a folder of one, or a bare mirror. One that cannot be read says why."""
    root = os.path.realpath(repository)
    name = policy.project or os.path.basename(root).removesuffix(".git")
    # Every claim is read, since a constraint can be renamed, or join or leave a control.
    policy = policy._replace(only=(), any_selection=True)
    try:
        if not os.path.isdir(root):
            raise AdrError("it is not a folder; clone the repository first")
        git.run(root, "rev-parse", "--git-dir")
        evidence = evidence_for(root, question, own_and_archived(root, branch), policy, progress)
    except (AdrError, OSError) as error:
        return ProjectAudit(name, repository, problems=[f"{repository} cannot be read: {error}"])

    commits = [each.commit for each in evidence.commits]
    steps: list[Step] = []
    for step in steps_of(root, evidence, policy.keys):
        progress("Comparing rules", len(steps), len(commits))
        steps.append(step)
    start = evidence.start and step_at(evidence.start)
    constraints = histories(commits, start, steps, question)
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
        edits=list(_other_edits(start, steps, question)),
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


def _other_edits(start: Step | None, steps: Sequence[Step], question: Question) -> Iterator[Edit]:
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


def _keys_in_use(evidence: Evidence) -> list[KeyInUse]:
    signed: defaultdict[tuple[str, str], list[Commit]] = defaultdict(list)
    for each in evidence.commits:
        for run in each.reliable:
            assert run.key, "a reliable run has a signer"
            signed[run.key.name, run.key.keyid].append(each.commit)
    return [KeyInUse(*key, commits[0], commits[-1], len(commits)) for key, commits in signed.items()]
