"""Compares a constraint's old scope and check with its new ones, on today's files. No command is run."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from adr_ledger.checks.base import CheckType, Context, Job
from adr_ledger.checks.registry import check_type, weakening
from adr_ledger.compare.base import Base, ledger_files
from adr_ledger.compare.loosening import Trial
from adr_ledger.formats.digests import hex_digest
from adr_ledger.model.errors import LedgerError
from adr_ledger.model.ledger import EVERYTHING, TRUST_PATH, Constraint, Example, Scope, Spec
from adr_ledger.model.outcome import HARMLESS_CAUSES, Finding, Outcome
from adr_ledger.repo.tree import OverlayTree, Tree, Unreadable, covers, expand
from adr_ledger.run.baselines import Baseline, left_over, renamed_baseline
from adr_ledger.run.execution import examine, expansion_of, prepare, try_example
from adr_ledger.run.project import Project


class _Departures(NamedTuple):
    """The files of a constraint's old scope, by what became of them. All are under today's names."""

    held: tuple[str, ...]  # what the old scope takes in today
    dropped: tuple[str, ...]  # of those, what the new one does not
    departed: tuple[str, ...]  # moved out of the old globs, or edited so that `where` no longer keeps them
    exempted: tuple[str, ...]  # edited so that `unless` drops them
    ignored: tuple[str, ...]  # still on disk, and no longer among the project's files
    no_longer_text: tuple[str, ...]  # text at the base, and now binary or a link


class TrialRunner:
    """Finds out what each constraint no longer catches after a change."""

    def __init__(self, project: Project, base: Base, context: Context) -> None:
        self.project = project
        self.base = base
        self.context = context
        self._departures: dict[str, _Departures] = {}  # many constraints share a scope

    def run(self, old: Constraint, carried: Constraint, new: Constraint) -> Trial:
        """Compare two hard constraints that have checks. `carried` is `old` after the renames."""
        if _type_of(old).needs_base:  # its paths are the change itself, so it follows no rename
            carried = old
        key = repr((old.scope, new.scope))
        if key not in self._departures:
            self._departures[key] = self._find_departures(old, new)
        files = self._departures[key]
        inputs = self._edited_inputs(old)
        hidden = self._hidden_files(carried, new, files)
        scope_files = self._files_to_waive(new) if new.waivers != old.waivers else []
        trial = Trial(
            left_scope=[path for path in files.dropped if _is_opaque(old) or self.base.origin(path)],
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
            left.update(filter(self.base.origin, before.evidence.digests.keys() - seen))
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

    def _hidden_files(self, old: Constraint, new: Constraint, files: _Departures) -> set[str]:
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
        return list(filter(self.base.origin, files)) or files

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

    def _find_departures(self, old: Constraint, new: Constraint) -> _Departures:
        """Return what became of the files in the old constraint's scope."""
        old_scope, new_scope = old.gate.scope, new.gate.scope
        by_globs, moved_out = self._by_globs(old_scope, new_scope)
        held = self._meeting_conditions(old, old_scope, by_globs)
        in_new_scope = set(prepare(new, *new.gate, self.context).job.paths)
        # Only a file that the change touched can have left by its own doing.
        edited_at_base = prepare(old, *old.gate, self.base.context, self.base.changed_at_base).job.paths
        edited = {self.base.moves.files.get(path, path) for path in edited_at_base}
        unmet = sorted(edited.intersection(by_globs).difference(held, in_new_scope))
        exempted = self._meeting_conditions(old, old_scope._replace(unless=()), tuple(unmet))
        unlisted = sorted(path for path in edited if path not in self.context.tree)
        return _Departures(
            held=held,
            dropped=tuple(path for path in held if path not in in_new_scope),
            departed=tuple(sorted({*moved_out, *unmet}.difference(exempted))),
            exempted=exempted,
            ignored=tuple(path for path in unlisted if list(self.context.tree.stored_under(path)) == [path]),
            no_longer_text=self._no_longer_text(tuple(sorted(edited & in_new_scope))),
        )

    def _by_globs(self, scope: Scope, new_scope: Scope) -> tuple[tuple[str, ...], list[str]]:
        """Return today's files that the old scope's globs stand for, and those that were moved out."""
        moves = self.base.moves
        own_then, own_now = self.base.context.own_folders, self.context.own_folders
        if not moves and own_then == own_now:
            return expansion_of(scope, self.context).paths, []
        own_renamed = tuple(map(moves.path, own_then))
        held = set(expand(moves.scope(scope), self.context.tree.paths, own_renamed).paths)
        moved_out = []
        for origin in expand(scope, sorted(moves.files), own_then).paths:
            path = moves.files[origin]
            if path in held:
                continue
            # Moving code to where it belongs is a repair. It is the scope that gave way only if it
            # would not hold the file under its old name either.
            if not covers(new_scope, origin, own_now) or covers(new_scope, path, own_now):
                held.add(path)
            else:
                moved_out.append(path)
        # A ledger that moves into a watched folder does not take its own files out of the scope.
        own_prefixes = tuple(folder + "/" for folder in own_renamed)
        held -= {path for path in ledger_files(self.project) if not path.startswith(own_prefixes)}
        return tuple(sorted(held)), moved_out

    def _meeting_conditions(
        self, constraint: Constraint, scope: Scope, paths: tuple[str, ...]
    ) -> tuple[str, ...]:
        """Return those of the paths that the scope's `where` and `unless` keep."""
        if not paths or not (scope.where or scope.unless):
            return paths
        conditions = EVERYTHING._replace(where=scope.where, unless=scope.unless)
        context = Context(self.context.scanner, (), self.context.services)
        return prepare(constraint, constraint.gate.spec, conditions, context, paths).job.paths

    def _no_longer_text(self, paths: tuple[str, ...]) -> tuple[str, ...]:
        """Return those of the files that were text at the base, and are now binary or links."""
        unread = self.context.scanner.text_evidence(paths).unread
        not_text = [entry.path for entry in unread if entry.cause in HARMLESS_CAUSES]
        origins = {self.base.origin(path) or path: path for path in not_text}
        was_text = self.base.context.scanner.text_evidence(tuple(sorted(origins))).digests
        return tuple(sorted(origins[origin] for origin in was_text))


def lost_findings(old: Sequence[Finding], new: Sequence[Finding]) -> list[Finding]:
    """Return the old check's findings that the new check does not have.

    A reworded check may match other text, so a new finding in the same place also keeps an old one.
    """
    reworded = defaultdict(list)
    for finding in _without_equal(new, old):
        reworded[finding.path, finding.line].append(finding)
    files = {path for path, _ in reworded}

    def is_kept(finding: Finding) -> bool:
        if finding.line is None:
            return finding.path in files
        if (finding.path, None) in reworded:
            nearby = reworded[finding.path, None]
        else:
            nearby = reworded.get((finding.path, finding.line), [])
        return any(_overlap(finding, other) for other in nearby)

    return [finding for finding in _without_equal(old, new) if not is_kept(finding)]


def _without_equal(findings: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    """Return the findings that are left when each of the others cancels one with its line and text."""

    def identity(finding: Finding) -> tuple[str, int | None, str]:
        return finding.path, finding.line, finding.match

    return left_over(findings, Counter(map(identity, others)), identity)


def _overlap(first: Finding, second: Finding) -> bool:
    """Return whether two findings on one line share a column. One with no columns takes the whole line."""
    if not (first.column and second.column and first.width and second.width):
        return True
    return first.column < second.column + second.width and second.column < first.column + first.width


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
