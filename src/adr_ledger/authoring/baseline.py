"""Recording a hard constraint's baseline or a tension's reference."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from adr_ledger.authoring.editing import file_stem, path_exists
from adr_ledger.model.errors import AdrError
from adr_ledger.model.globs import nfc
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.policy import policy_of
from adr_ledger.model.results import Result
from adr_ledger.repo.transaction import editing_alone, write_all
from adr_ledger.run.baselines import Baseline, baseline_of, baseline_path, baseline_text, entries_in_use
from adr_ledger.run.execution import judge_all
from adr_ledger.run.project import Project
from adr_ledger.run.verdicts import can_be_baselined, lack_of_evidence, why_unevaluable
from adr_ledger.source.scanner import Progress


class Recording(NamedTuple):
    """A change to a hard constraint's baseline, or to a tension's reference."""

    constraint: Constraint
    path: str  # the baseline, or the file that declares the tension
    before: Baseline = Baseline()
    after: Baseline = Baseline()
    counts: dict[str, int] | None = None  # a tension's new reference

    @property
    def changes(self) -> bool:
        """Whether writing it would change anything."""
        if self.counts is None:
            return self.before != self.after
        return self.counts != self.constraint.reference


def record_baselines(
    project: Project,
    constraints: Iterable[Constraint],
    *,
    prune: bool = False,
    progress: Progress | None = None,
) -> list[Recording]:
    """Run these constraints, active or not, and record them all, or raise AdrError and record none."""
    in_force = [constraint._replace(active=True) for constraint in constraints]
    context = project.context(progress=progress)
    results = judge_all(in_force, context, project.today, project.baseline).values()
    project.store.save()
    reasons = {result.constraint.id: why_not_recordable(result, prune=prune) for result in results}
    refusals = [f"{name}: {reason}" for name, reason in reasons.items() if reason]
    if refusals:
        raise AdrError("\n  ".join(["nothing was recorded", *refusals]))
    recordings = [recording_of(project, result, prune=prune) for result in results]
    with editing_alone(project.root):
        write_all(project.root, recording_edits(project, recordings))
    return recordings


def why_not_recordable(result: Result, *, prune: bool = False) -> str | None:
    """Return why a result cannot be recorded, as when it missed part of its scope, or None if it can."""
    constraint, outcome = result.constraint, result.outcome
    if not constraint.gates:
        return "it has no check or measure, so there is nothing to record"
    if constraint.kind == "tension":
        if prune:
            return "a tension has a reference and no baseline to prune"
        if not result.reading or result.verdict == "vacuous":
            return f"its scope could not be measured: {result.reason}"
        return None
    if result.verdict == "skipped":
        return f"it was not checked: {result.reason}"
    lack = lack_of_evidence(constraint, outcome, result.proof)
    obstacle = result.reason if result.verdict == "unevaluable" else why_unevaluable(outcome)
    if not obstacle and lack and lack[0] == "vacuous":
        obstacle = lack[1]
    if obstacle:
        return f"its scope could not be examined: {obstacle}"
    if not prune and not all(can_be_baselined(constraint, finding) for finding in result.live_findings):
        return "its old findings cannot be told from new ones, so a baseline would hide both; use a waiver"
    return None


def recording_of(project: Project, result: Result, *, prune: bool = False) -> Recording:
    """Return what to record for a recordable result. `prune` only drops what has been fixed."""
    constraint = result.constraint
    if result.reading:
        return Recording(constraint, _file_of_reference(project, constraint), counts=result.reading.counts)
    findings = [finding for finding in result.outcome.findings if can_be_baselined(constraint, finding)]
    before = project.baseline(constraint.id)
    # A file that only partly parses may still hold what is recorded of it.
    partly_read = set(map(nfc, result.outcome.evidence.partial))
    unseen = Baseline({entry: count for entry, count in before.items() if entry[0] in partly_read})
    if prune:
        after = entries_in_use(findings, before)
    else:
        # A waiver ends and a baseline does not, so what is waived stays out, unless it was in already.
        waived = [finding for finding in findings if finding.covered == "waiver"]
        after = baseline_of(finding for finding in findings if finding.covered != "waiver")
        after += entries_in_use(waived, before)
    after += unseen - entries_in_use(findings, unseen)
    return Recording(constraint, stored_path(project, constraint.id), before, after)


def _file_of_reference(project: Project, tension: Constraint) -> str:
    """Return the file that holds a tension's reference. For a policy's, that is an adjustment, maybe new."""
    if not tension.policy:
        return tension.path
    if tension.adjusted_in and not policy_of(tension.adjusted_in[-1]):
        return tension.adjusted_in[-1]
    path = f"{project.ledger.config.constraints[0]}/{file_stem(tension.id)}.yaml"
    if path_exists(project, path):
        raise AdrError(f"{path} exists; add an entry with `adjusts: {tension.id}` to it, and run this again")
    return path


def stored_path(project: Project, constraint: str) -> str:
    """Return where a constraint's baseline is or would be, as the disk spells it."""
    path = baseline_path(constraint)
    return project.baseline_files.get(path, path)


def recording_edits(project: Project, recordings: Sequence[Recording]) -> dict[str, bytes | None]:
    """Return the new content of each file that the recordings change. An empty baseline is removed."""
    edits: dict[str, bytes | None] = {}
    references: dict[str, list[tuple[str, str, object]]] = {}
    for each in recordings:
        if each.changes and each.counts is None:
            edits[each.path] = baseline_text(each.after).encode() if each.after else None
        elif each.changes:
            references.setdefault(each.path, []).append((each.constraint.id, "reference", each.counts))
    for path, changes in references.items():
        # ruamel.yaml is slow to load.
        from adr_ledger.ledger.writer import edited_bytes, inline_yaml, set_keys

        if path_exists(project, path):
            edits[path] = edited_bytes(project.root, path, partial(set_keys, changes=changes))
        else:
            edits[path] = set_keys(f"adjusts: {inline_yaml(changes[0][0])}\n", changes).encode()
    return edits
