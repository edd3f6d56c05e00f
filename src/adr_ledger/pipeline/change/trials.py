"""Putting a constraint's old check and its new one to today's files. No command is ever run."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.checks.registry import check_type, weakening
from adr_ledger.formats.digests import hex_digest
from adr_ledger.model.errors import LedgerError
from adr_ledger.model.ledger import TRUST_PATH, Constraint, Example, Spec
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.pipeline.change.base import Base
from adr_ledger.pipeline.change.departures import Departures, Scopes
from adr_ledger.pipeline.examining import examine, prepare
from adr_ledger.pipeline.examples import misbehaviour
from adr_ledger.pipeline.project import Project
from adr_ledger.tree.base import Tree, Unreadable
from adr_ledger.tree.overlay import OverlayTree
from adr_ledger.verdicts.baselines import Baseline, followed
from adr_ledger.verdicts.finding_edits import lost_findings
from adr_ledger.verdicts.loosening import Trial


class Trials:
    def __init__(self, project: Project, base: Base, context: Context) -> None:
        self.project, self.base, self.context = project, base, context
        self.scopes = Scopes(project, base, context)

    def of(self, old: Constraint, carried: Constraint, new: Constraint) -> Trial:
        """All three are hard and have a check."""
        if _type_of(old).needs_base:  # its paths are the change itself, so it follows no rename
            carried = old
        moved = self.scopes.departures(old, new)
        inputs = self._edited_inputs(old)
        hidden, departed = self._hidden(carried, new, moved)
        watched = self._watched(new) if new.waivers != old.waivers else []
        trial = Trial(
            left=[path for path in moved.dropped if _is_opaque(old) or self.scopes.origin(path)],
            hidden=hidden,
            departed=departed,
            watched=watched,
            watched_before=sorted(set(watched).intersection(moved.held)) if watched else (),
            weakening=weakening(carried.gates[0][0], new.gates[0][0]),
            grown=self._grown(old, new),
            consulted={
                path: [
                    None if side is None else hex_digest(side)
                    for side in (data, _bytes(self.context.tree, path))
                ]
                for path, data in inputs.items()
            },
        )
        if _type_of(old).basis == "attested" and inputs and old.check == new.check:
            return self._with_old_reviews(trial, new, inputs)
        if _is_opaque(old):
            return trial
        if carried.gates == new.gates and not moved.dropped and not inputs:
            return trial
        return self._with_checks_run(trial, carried, new, moved.held, self._with_old(inputs))

    def _with_old_reviews(self, trial: Trial, new: Constraint, inputs: Mapping[str, bytes | None]) -> Trial:
        """A change may neither appoint its own reviewer nor delete a rejection."""
        after = self._outcome(new)
        try:
            before = examine(new, *new.gates[0], self._with_old(inputs))
        except LedgerError:
            before = Outcome(failure="the base's trust file cannot be read")
        return trial._replace(
            lost=lost_findings(before.findings, after.findings),
            has_own_reviewer=TRUST_PATH in inputs and bool(before.failure) and not after.failure,
        )

    def _with_checks_run(
        self, trial: Trial, old: Constraint, new: Constraint, held: tuple[str, ...], context: Context
    ) -> Trial:
        before, after = _run(old, held, context), self._outcome(new)
        unjudged = {entry.path for entry in before.evidence.unreadable}
        unjudged -= {entry.path for entry in after.evidence.unread} | after.evidence.digests.keys()
        # A file also leaves when the check stops reading its kind, as with another `language`.
        is_comparable = _type_of(new).reads_content and not _is_opaque(new) and not after.failure
        seen = {entry.path for entry in after.evidence.unreadable}.union(after.evidence.digests)
        unread = [path for path in before.evidence.digests if is_comparable and path not in seen]
        # Leaving out a file that the old check never read, such as a picture, loses nothing.
        read_all = before.failure or not _type_of(old).reads_content
        left = [path for path in trial.left if read_all or path in before.evidence.digests]
        return trial._replace(
            lost=lost_findings(before.findings, after.findings),
            left=sorted({*left, *unjudged, *filter(self.scopes.origin, unread)}),
            blind=[
                each for each in old.examples if each.bad and self._is_lost(each, old, new, context, after)
            ],
        )

    def _is_lost(
        self, example: Example, old: Constraint, new: Constraint, context: Context, after: Outcome
    ) -> bool:
        runs = not _is_opaque(new)
        if runs and not misbehaviour(example, new, self.context, after):
            return False
        # One that did not fire before either is a mistake that this change may be repairing.
        return not misbehaviour(example, old, context, examine(old, *old.gates[0], context))

    def _outcome(self, new: Constraint) -> Outcome:
        return Outcome() if new.runs_commands else examine(new, *new.gates[0], self.context)

    def _hidden(self, old: Constraint, new: Constraint, moved: Departures) -> tuple[list[str], list[str]]:
        """The files that were put out of its sight, and those that left with nothing to hide."""
        # Taking a file out of git is how a finding about its name is repaired.
        hidden = set(moved.ignored) if _type_of(old).reads_content else set()
        if hidden and not _is_opaque(old):
            hidden.intersection_update(_run(old, moved.ignored, self.base.context).evidence.digests)
        if moved.no_longer_text and _type_of(old).reads_content:
            reads_bytes = _is_opaque(old) or new.runs_commands
            scanner = self.context.scanner
            evidence = (
                scanner.byte_evidence(moved.no_longer_text)
                if reads_bytes
                else _run(new, moved.no_longer_text, self.context).evidence
            )
            hidden.update(entry.path for entry in evidence.unread if entry.path in moved.no_longer_text)
        if moved.exempted:
            found = () if _is_opaque(old) else _run(old, moved.exempted, self.context).findings
            hidden.update(
                moved.exempted if _is_opaque(old) else {f.path for f in found} & set(moved.exempted)
            )
        return sorted(hidden), sorted({*moved.departed, *moved.exempted} - hidden)

    def _watched(self, new: Constraint) -> list[str]:
        """A file added beside the waivers, or an empty one, does not make them any narrower."""
        digests = self._outcome(new).evidence.digests
        files = [path for path, digest in digests.items() if digest != hex_digest(b"")]
        files = files or list(prepare(new, *new.gates[0], self.context).job.paths)
        return list(filter(self.scopes.origin, files)) or files

    def _grown(self, old: Constraint, new: Constraint) -> Baseline:
        after, moves = self.project.baseline(new.id), self.base.moves
        if not after or not after - (before := self.base.baseline(old.id)):
            return Baseline()
        has_edges = moves and _type_of(new).finds_imports
        edges: Sequence[Finding] = self._outcome(new).findings if has_edges else ()
        return followed(after, moves, edges) - followed(before, moves, edges)

    def _edited_inputs(self, old: Constraint) -> dict[str, bytes | None]:
        """Files that are part of the rule and not of the code, as the base had them, under today's names."""
        spec, then = old.gates[0][0], self.base.project.tree
        check = check_type(spec)
        paths = check.rule_files_at_base(Job(old, spec, ()), self.base.context, self.context)
        # A review counts only in its own folder, so one that was moved is gone.
        renamed = {} if check.basis == "attested" else self.base.moves.files
        before = {renamed.get(path, path): _bytes(then, path) for path in paths}
        return {path: data for path, data in before.items() if data != _bytes(self.context.tree, path)}

    def _with_old(self, inputs: Mapping[str, bytes | None]) -> Context:
        if not inputs:
            return self.context
        project = self.project.over(OverlayTree(self.project.tree, inputs))
        project.ledger = self.project.ledger
        return project.context(changed=self.context.changed)


def _type_of(constraint: Constraint) -> CheckType[Spec]:
    return check_type(constraint.gates[0][0])


def _is_opaque(constraint: Constraint) -> bool:
    """Return whether its check rests on a program or a reviewer, whose findings cannot be worked out here."""
    return _type_of(constraint).basis != "recomputable"


def _run(constraint: Constraint, paths: tuple[str, ...], context: Context) -> Outcome:
    spec = constraint.gates[0][0]
    return check_type(spec).run(Job(constraint, spec, paths), context)


def _bytes(tree: Tree, path: str) -> bytes | None:
    with suppress(Unreadable):
        return tree.read(path)
    return None
