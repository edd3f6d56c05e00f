"""Works out what a change does to a constraint, by running its old and new checks. No command is run."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from adr_ledger.checks.base import Context, Job
from adr_ledger.compare.base import Base
from adr_ledger.compare.declarations import as_path, dropped_examples, weakenings
from adr_ledger.compare.departures import (
    DepartureFinder,
    Departures,
    is_opaque,
    run_check,
    type_of,
)
from adr_ledger.compare.loosening import Impact
from adr_ledger.formats.digests import hex_digest
from adr_ledger.model.errors import LedgerError
from adr_ledger.model.ledger import TRUST_PATH, Constraint, Example
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.model.results import Weakening
from adr_ledger.repo.tree import OverlayTree
from adr_ledger.run.baselines import (
    Baseline,
    baseline_of,
    entries_beyond,
    not_in_baseline,
    renamed_baseline,
)
from adr_ledger.run.execution import applying_files, examine, expansion_of, prepare, try_example
from adr_ledger.run.project import Project
from adr_ledger.run.verdicts import apply_exceptions


class ImpactFinder:
    """Finds out what each constraint no longer catches after a change."""

    def __init__(self, project: Project, base: Base, context: Context) -> None:
        self.project = project
        self.base = base
        self.context = context
        self._files = DepartureFinder(project, base, context)

    def impact_on(self, old: Constraint, renamed_old: Constraint, new: Constraint) -> Impact:
        """Compare two hard constraints that have checks. `renamed_old` is `old` after the renames."""
        files = self._files.departures(old, new)
        inputs = self._edited_inputs(old)
        old_context = self._context_with(inputs)
        # The paths that a check of changes judges are the change itself, so it follows no rename.
        former = old if type_of(old).needs_base else renamed_old
        hidden = self._files.hidden_files(former, new, files)
        escaped = self._files.escaped_findings(old, former, new, files)
        escaped += self._findings_if_it_applied(old, new)
        scope_files = self._files_to_waive(new) if new.waivers != old.waivers else []
        additions = self._baseline_additions(old, new)
        lost_examples = []
        if dropped_examples(old, new) and dropped_examples(renamed_old, new):
            lost_examples = self._lost_examples(renamed_old, new, old_context)
        impact = Impact(
            weakenings=[
                *self._weakenings(old, renamed_old, new, files),
                *self._weaker_inputs(old, new, inputs),
            ],
            lost_examples=lost_examples,
            left_scope=self._left_scope(former, files, old_context),
            hidden=sorted(hidden),
            escaped=escaped,
            departed=sorted({*files.departed, *files.exempted} - hidden - {each.path for each in escaped}),
            rerooted=self._files.rerooted_files(new, files),
            scope_files=scope_files,
            old_scope_files=sorted(set(scope_files).intersection(files.in_old_scope)) if scope_files else (),
            baseline_additions=additions,
            baseline_growth=additions,
            edited_inputs={
                path: [_digest_or_none(data), _digest_or_none(self.context.tree.read_or_none(path))]
                for path, data in inputs.items()
            },
        )
        if type_of(old).basis == "attested" and inputs and old.check == new.check:
            return self._with_old_reviews(impact, new, inputs)
        if is_opaque(old):
            return impact

        # The old check is run only where the declarations leave a question open.
        may_find_less = inputs or files.dropped or _may_be_weaker(former, new, files)
        may_find_more = additions and (inputs or former.gates != new.gates)
        if not may_find_less and not may_find_more:
            return impact
        before = run_check(former, files.in_old_scope, old_context).findings
        after = self._todays_outcome(new).findings
        if may_find_less:
            impact = impact._replace(lost_findings=lost_findings(before, after))
        if may_find_more:
            impact = impact._replace(baseline_growth=additions - self._newly_found(old, new, before, after))
        return impact

    def _findings_if_it_applied(self, old: Constraint, new: Constraint) -> list[Finding]:
        """Return the findings in files that go unchecked now that no file matches `applies_if`."""
        if not new.applies_if or is_opaque(new) or applying_files(new, self.context):
            return []
        if not applying_files(old, self.base.context):
            return []
        outcome = self._todays_outcome(new._replace(applies_if=()))
        outcome = apply_exceptions(new, outcome, self.project.baseline(new.id), self.project.today)
        return [each for each in outcome.findings if not each.covered and each.path in self.context.tree]

    def _weakenings(
        self, old: Constraint, renamed_old: Constraint, new: Constraint, files: Departures
    ) -> list[Weakening]:
        """Return how the declaration got weaker, other than by following a rename or a deletion."""
        if not weakenings(old, new, paths=files.in_old_scope) or not weakenings(
            renamed_old, new, paths=files.in_old_scope
        ):
            return []
        return weakenings(renamed_old, new, paths=files.in_old_scope, gone=self._gone_names(renamed_old))

    def _weaker_inputs(self, old: Constraint, new: Constraint, inputs: Collection[str]) -> list[Weakening]:
        """Return how the files that are part of the rule, such as a schema, got weaker."""
        before, after = old.gate.spec, new.gate.spec
        if before["type"] != after["type"] or (not inputs and before == after):
            return []
        check = type_of(old)
        lost = check.rule_file_losses(before, self.base.context, after, self.context)
        return [Weakening(check.loosening_kind, loss.detail) for loss in lost]

    def _gone_names(self, old: Constraint) -> Sequence[str]:
        """Return the folders and modules that a constraint may stop naming, since they no longer exist."""
        if old.allow_empty:  # it may name what does not exist, so it need drop nothing
            return ()
        if is_opaque(old):
            return expansion_of(old.gate.scope, self.context).missing
        today = examine(old, *old.gate, self.context)
        if not today.hints:
            return today.missing
        # A name also counts as missing if it nearly matches a file. Adding such a file must not free it.
        at_base = examine(old, *old.gate, self.base.context).missing
        deleted = [f"/{as_path(path)}/" for path in self.base.changed if path not in self.context.tree]
        return [
            name
            for name in today.missing
            if name not in today.hints
            or name in at_base
            or any(f"/{as_path(name)}/" in path for path in deleted)
        ]

    def _lost_examples(self, old: Constraint, new: Constraint, context: Context) -> list[Example]:
        """Return the bad examples that were dropped or rewritten, although the old check still fires on them.

        One that does not fire, as after a module's renaming, proves nothing and has to be repaired.
        """
        real = examine(old, *old.gate, context)
        return [
            example for example in dropped_examples(old, new) if not try_example(example, old, context, real)
        ]

    def _left_scope(self, old: Constraint, files: Departures, context: Context) -> list[str]:
        """Return the files that the old scope takes in today and the new one does not."""
        check = type_of(old)
        if not files.dropped or check.scope_tightens(old.gate.spec) == "narrower":
            return []
        if is_opaque(old):
            return list(files.dropped)
        left = set(filter(self.base.origin, files.dropped))
        outcome = run_check(old, files.dropped, context)
        if check.reads_content and not outcome.failure:
            # Leaving out a file that the old check never read, such as a picture, loses nothing.
            left.intersection_update(outcome.evidence.digests)
        left.update(entry.path for entry in outcome.evidence.unreadable if entry.path in files.dropped)
        return sorted(left)

    def _with_old_reviews(
        self, impact: Impact, new: Constraint, inputs: Mapping[str, bytes | None]
    ) -> Impact:
        """Add what the base's reviews and trust file say.

        A change may neither appoint its own reviewer nor delete a rejection.
        """
        after = self._todays_outcome(new)
        try:
            before = examine(new, *new.gate, self._context_with(inputs))
        except LedgerError:
            before = Outcome(failure="the base's trust file cannot be read")
        return impact._replace(
            lost_findings=lost_findings(before.findings, after.findings),
            has_own_reviewer=TRUST_PATH in inputs and bool(before.failure) and not after.failure,
        )

    def _todays_outcome(self, new: Constraint) -> Outcome:
        return Outcome() if new.runs_commands else examine(new, *new.gate, self.context)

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

    def _baseline_additions(self, old: Constraint, new: Constraint) -> Baseline:
        """Return the entries that the baseline gained, other than by following renames or by narrowing."""
        after = self.project.baseline(new.id)
        if not after or after <= self.base.baseline(old.id):
            return Baseline()
        return entries_beyond(self._renamed(after, new), self._renamed(self.base.baseline(old.id), new))

    def _renamed(self, baseline: Baseline, new: Constraint) -> Baseline:
        moves = self.base.moves
        imports = self._todays_outcome(new).findings if moves and type_of(new).finds_imports else ()
        return renamed_baseline(baseline, moves, imports)

    def _newly_found(
        self, old: Constraint, new: Constraint, before: Sequence[Finding], after: Sequence[Finding]
    ) -> Baseline:
        """Return the entries for those of the new check's findings that the old rule would have let pass."""
        stopped = not_in_baseline(before, self._renamed(self.base.baseline(old.id), new))
        live = not_in_baseline(after, self.project.baseline(new.id))
        # The new check may report the same fault in another file, as with a chain or a cycle.
        if not type_of(new).per_file(new.gate.spec) and lost_findings(stopped, live):
            return Baseline()
        return baseline_of(lost_findings(after, stopped))

    def _edited_inputs(self, old: Constraint) -> dict[str, bytes | None]:
        """Return the base's content of the edited files that are part of the rule, under today's names."""
        check = type_of(old)
        paths = check.rule_files_at_base(Job(old, old.gate.spec, ()), self.base.context, self.context)
        # A review counts only in its own folder, so one that was moved is gone.
        renamed = {} if check.basis == "attested" else self.base.moves.files
        before = {renamed.get(path, path): self.base.project.tree.read_or_none(path) for path in paths}
        return {path: data for path, data in before.items() if data != self.context.tree.read_or_none(path)}

    def _context_with(self, inputs: Mapping[str, bytes | None]) -> Context:
        """Return today's context with these files put back as the base had them."""
        if not inputs:
            return self.context
        project = self.project.over(OverlayTree(self.project.tree, inputs))
        project.ledger = self.project.ledger
        return project.context(changed=self.context.changed)


def _may_be_weaker(old: Constraint, new: Constraint, files: Departures) -> bool:
    return old.gates != new.gates and bool(weakenings(old, new, paths=files.in_old_scope))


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
    unmatched = Counter((each.path, each.line, each.match) for each in others)
    left = []
    for finding in findings:
        key = finding.path, finding.line, finding.match
        unmatched[key] -= 1
        if unmatched[key] < 0:
            left.append(finding)
    return left


def _overlap(first: Finding, second: Finding) -> bool:
    """Return whether two findings on one line share a column. One with no columns takes the whole line."""
    if not (first.column and second.column and first.width and second.width):
        return True
    return first.column < second.column + second.width and second.column < first.column + first.width


def _digest_or_none(data: bytes | None) -> str | None:
    return None if data is None else hex_digest(data)
