"""Putting a constraint's old check and its new one to today's files. No command is ever run."""

from collections.abc import Mapping

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.checks.registry import check_type, weakening
from adr_ledger.formats.digests import hex_digest
from adr_ledger.model.errors import LedgerError
from adr_ledger.model.ledger import TRUST_PATH, Constraint, Example, Spec
from adr_ledger.model.outcome import Outcome
from adr_ledger.pipeline.change.base import Base
from adr_ledger.pipeline.change.departures import Departures, Scopes
from adr_ledger.pipeline.examining import examine, prepare
from adr_ledger.pipeline.examples import try_example
from adr_ledger.pipeline.project import Project
from adr_ledger.tree.base import Tree, Unreadable
from adr_ledger.tree.overlay import OverlayTree
from adr_ledger.verdicts.baselines import Baseline, renamed_baseline
from adr_ledger.verdicts.finding_edits import lost_findings
from adr_ledger.verdicts.loosening import Trial


class TrialRunner:
    """Finds out what each constraint no longer catches after a change."""

    def __init__(self, project: Project, base: Base, context: Context) -> None:
        self.project = project
        self.base = base
        self.context = context
        self.scopes = Scopes(project, base, context)

    def run(self, old: Constraint, carried: Constraint, new: Constraint) -> Trial:
        """Compare two hard constraints that have checks. `carried` is `old` after the renames."""
        if _type_of(old).needs_base:  # its paths are the change itself, so it follows no rename
            carried = old
        files = self.scopes.departures(old, new)
        inputs = self._edited_inputs(old)
        hidden = self._hidden_files(carried, new, files)
        scope_files = self._files_to_waive(new) if new.waivers != old.waivers else []
        trial = Trial(
            left_scope=[path for path in files.dropped if _is_opaque(old) or self.scopes.origin(path)],
            hidden=sorted(hidden),
            departed=sorted({*files.departed, *files.exempted} - hidden),
            scope_files=scope_files,
            old_scope_files=sorted(set(scope_files).intersection(files.held)) if scope_files else (),
            weakening=weakening(carried.gate.spec, new.gate.spec),
            baseline_growth=self._baseline_growth(old, new),
            edited_inputs={
                path: [_digest_or_none(data), _digest_or_none(_read_or_none(self.context.tree, path))]
                for path, data in inputs.items()
            },
        )
        if _type_of(old).basis == "attested" and inputs and old.check == new.check:
            return self._with_old_reviews(trial, new, inputs)
        if _is_opaque(old) or (carried.gates == new.gates and not files.dropped and not inputs):
            return trial
        return self._with_checks_run(trial, carried, new, files.held, self._context_with(inputs))

    def _with_old_reviews(self, trial: Trial, new: Constraint, inputs: Mapping[str, bytes | None]) -> Trial:
        """Add what the base's reviews and trust file say.

        A change may neither appoint its own reviewer nor delete a rejection.
        """
        after = self._todays_outcome(new)
        try:
            before = examine(new, *new.gate, self._context_with(inputs))
        except LedgerError:
            before = Outcome(failure="the base's trust file cannot be read")
        return trial._replace(
            lost_findings=lost_findings(before.findings, after.findings),
            has_own_reviewer=TRUST_PATH in inputs and bool(before.failure) and not after.failure,
        )

    def _with_checks_run(
        self, trial: Trial, old: Constraint, new: Constraint, paths: tuple[str, ...], context: Context
    ) -> Trial:
        """Add what the old check finds or reads in these files, and the new one does not."""
        before = _run_check(old, paths, context)
        after = self._todays_outcome(new)
        left = set(trial.left_scope)
        if _type_of(old).reads_content and not before.failure:
            # Leaving out a file that the old check never read, such as a picture, loses nothing.
            left.intersection_update(before.evidence.digests)
        # A file that the old check could not read stopped the run, and so must not just be dropped.
        unreadable = {entry.path for entry in before.evidence.unreadable}
        left |= unreadable.difference(after.evidence.digests, (entry.path for entry in after.evidence.unread))
        if _type_of(new).reads_content and not _is_opaque(new) and not after.failure:
            # A file also leaves when the check stops reading its kind, as with another `language`.
            seen = {entry.path for entry in after.evidence.unreadable}.union(after.evidence.digests)
            left.update(filter(self.scopes.origin, before.evidence.digests.keys() - seen))
        bad_examples = [example for example in old.examples if example.bad]
        return trial._replace(
            lost_findings=lost_findings(before.findings, after.findings),
            left_scope=sorted(left),
            lost_examples=[each for each in bad_examples if self._is_lost(each, old, new, context, after)],
        )

    def _is_lost(
        self, example: Example, old: Constraint, new: Constraint, context: Context, after: Outcome
    ) -> bool:
        """Return whether a bad example fires on the old check and not on the new one."""
        if not _is_opaque(new) and not try_example(example, new, self.context, after):
            return False
        # One that did not fire before either is a mistake that this change may be repairing.
        return not try_example(example, old, context, examine(old, *old.gate, context))

    def _todays_outcome(self, new: Constraint) -> Outcome:
        return Outcome() if new.runs_commands else examine(new, *new.gate, self.context)

    def _hidden_files(self, old: Constraint, new: Constraint, files: Departures) -> set[str]:
        """Return the files that the change put out of the check's sight, without editing its scope."""
        hidden: set[str] = set()
        # A check of names is exempt: taking a file out of git is how its findings are repaired.
        reads_content = _type_of(old).reads_content
        if files.ignored and reads_content:
            hidden.update(files.ignored)
            if not _is_opaque(old):
                hidden.intersection_update(_run_check(old, files.ignored, self.base.context).evidence.digests)
        if files.no_longer_text and reads_content:
            if _is_opaque(old) or new.runs_commands:
                evidence = self.context.scanner.byte_evidence(files.no_longer_text)
            else:
                evidence = _run_check(new, files.no_longer_text, self.context).evidence
            hidden.update(entry.path for entry in evidence.unread if entry.path in files.no_longer_text)
        if files.exempted:
            exempted = set(files.exempted)
            if not _is_opaque(old):  # only a file with a finding has something to hide
                exempted &= {each.path for each in _run_check(old, files.exempted, self.context).findings}
            hidden |= exempted
        return hidden

    def _files_to_waive(self, new: Constraint) -> list[str]:
        """Return the files that waivers must cover to count as covering the whole scope.

        A file that is empty, or was added beside the waivers, does not make them any narrower.
        """
        empty = hex_digest(b"")
        files = [
            path for path, digest in self._todays_outcome(new).evidence.digests.items() if digest != empty
        ]
        if not files:
            files = list(prepare(new, *new.gate, self.context).job.paths)
        return list(filter(self.scopes.origin, files)) or files

    def _baseline_growth(self, old: Constraint, new: Constraint) -> Baseline:
        """Return the entries that the baseline gained, other than by following renames."""
        after = self.project.baseline(new.id)
        if not after:
            return Baseline()
        before = self.base.baseline(old.id)
        if after <= before:
            return Baseline()
        moves = self.base.moves
        imports = self._todays_outcome(new).findings if moves and _type_of(new).finds_imports else ()
        return renamed_baseline(after, moves, imports) - renamed_baseline(before, moves, imports)

    def _edited_inputs(self, old: Constraint) -> dict[str, bytes | None]:
        """Return the base's content of the edited files that are part of the rule, under today's names."""
        check = _type_of(old)
        paths = check.rule_files_at_base(Job(old, old.gate.spec, ()), self.base.context, self.context)
        # A review counts only in its own folder, so one that was moved is gone.
        renamed = {} if check.basis == "attested" else self.base.moves.files
        before = {renamed.get(path, path): _read_or_none(self.base.project.tree, path) for path in paths}
        return {path: data for path, data in before.items() if data != _read_or_none(self.context.tree, path)}

    def _context_with(self, inputs: Mapping[str, bytes | None]) -> Context:
        """Return today's context with these files put back as the base had them."""
        if not inputs:
            return self.context
        project = self.project.over(OverlayTree(self.project.tree, inputs))
        project.ledger = self.project.ledger
        return project.context(changed=self.context.changed)


def _type_of(constraint: Constraint) -> CheckType[Spec]:
    return check_type(constraint.gate.spec)


def _is_opaque(constraint: Constraint) -> bool:
    """Return whether its check rests on a program or a reviewer, whose findings cannot be worked out here."""
    return _type_of(constraint).basis != "recomputable"


def _run_check(constraint: Constraint, paths: tuple[str, ...], context: Context) -> Outcome:
    """Run a constraint's check over these files, whatever its scope."""
    return _type_of(constraint).run(Job(constraint, constraint.gate.spec, paths), context)


def _read_or_none(tree: Tree, path: str) -> bytes | None:
    try:
        return tree.read(path)
    except Unreadable:
        return None


def _digest_or_none(data: bytes | None) -> str | None:
    return None if data is None else hex_digest(data)
