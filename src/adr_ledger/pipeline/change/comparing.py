"""Today's ledger beside the base's: every difference, and which of them loosen."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from adr_ledger.checks.base import Context
from adr_ledger.checks.registry import command_lines
from adr_ledger.formats.text import well_formed
from adr_ledger.model.change import Change, Comparison
from adr_ledger.model.ledger import CONFIG_PATHS, TRUST_PATH, Constraint
from adr_ledger.model.moves import named_paths
from adr_ledger.pipeline.change.base import Base
from adr_ledger.pipeline.change.trials import TrialRunner
from adr_ledger.pipeline.examining import prefetch
from adr_ledger.pipeline.project import Project
from adr_ledger.verdicts.baselines import baseline_path
from adr_ledger.verdicts.edits import config_edits, constraint_edits, decision_edits
from adr_ledger.verdicts.loosening import Trial, digest_of, loosenings
from adr_ledger.verdicts.records import Records


class LedgerComparison(NamedTuple):
    """What comparing two ledgers gave."""

    comparison: Comparison  # with no movements yet, since those need today's results
    trials: Mapping[str, Trial]  # by today's ids
    notices: list[str]


def compare(
    project: Project, base: Base, context: Context, to_judge: Iterable[Constraint] = ()
) -> LedgerComparison:
    """Compare today's ledger with the base's.

    `to_judge` are the constraints that will be judged next, so that one pass over the files serves both.
    """
    trials = _run_trials(project, base, context, to_judge)
    notices = list(base.notices)
    old, new = base.project.ledger, project.ledger
    records = Records(old, new, base.moves, base.invalid, project.today)
    config_path = next((path for path in CONFIG_PATHS if path in project.tree), CONFIG_PATHS[0])
    changes = [
        *_invalid_at_base(base, records),
        *_constraint_changes(project, base, trials, records),
        *decision_edits(records, base.changed_set),
        *config_edits(old.config, new.config, config_path),
        *_trust_edits(project, base),
    ]
    if TRUST_PATH in base.project.tree and any(change.digest for change in changes):
        from adr_ledger.pipeline.change.approvals import with_approvals

        changes = with_approvals(project, base, changes, notices)
    changes.sort(key=lambda change: (not change.stops, not change.loosens))
    active = [constraint for constraint in old.constraints.values() if constraint.active]
    gated = sum(bool(constraint.gates) for constraint in active)
    comparison = Comparison(base.ref, base.commit, tuple(changes), {}, gated, len(active))
    return LedgerComparison(comparison, trials, notices)


def _run_trials(
    project: Project, base: Base, context: Context, to_judge: Iterable[Constraint]
) -> dict[str, Trial]:
    """Return a trial of each constraint that has an active check both at the base and today."""
    checked, edited = [], []
    for old, new, carried in base.pairs:
        if old and new and carried and all(each.active and each.check for each in (old, new)):
            checked.append((old, carried, new))
            if carried.gates != new.gates:
                edited += [carried, new]
    prefetch([*edited, *(constraint for constraint in to_judge if constraint.active)], context)
    runner = TrialRunner(project, base, context)
    return {new.id: runner.run(old, carried, new) for old, carried, new in checked}


def _constraint_changes(
    project: Project, base: Base, trials: Mapping[str, Trial], records: Records
) -> Iterator[Change]:
    """Yield the loosenings and the other edits of every constraint."""
    for pair in base.pairs:
        old, new, carried = pair
        trial = trials.get(new.id, Trial()) if new else Trial()
        loosened = loosenings(old, carried, new, trial, records) if old and carried else []
        yield from loosened
        scripts = changed_scripts(new, base.changed_set) if new else []
        yield from constraint_edits(pair, trial, scripts, loosened=bool(loosened))
        if new and not trial.baseline_growth and baseline_path(new.id) in base.changed_set:
            before = base.baseline((old or new).id).total()
            after = project.baseline(new.id).total()
            if before == after:
                detail = "its baseline was rewritten, and lets in no more"
            else:
                detail = f"its baseline went from {before:,} to {after:,} findings"
            yield Change(new.id, "baseline-edited", detail, path=baseline_path(new.id))


def _trust_edits(project: Project, base: Base) -> Iterator[Change]:
    before = base.project.tree.text_or_none(TRUST_PATH)
    after = project.tree.text_or_none(TRUST_PATH)
    if before == after:
        return
    if before is None:
        detail = "the trust file was added"
    elif after:
        detail = "the trust file was edited"
    else:
        detail = "the trust file was removed"
    yield Change(None, "trust-edited", detail, digest=digest_of(before, after), path=TRUST_PATH)


def changed_scripts(constraint: Constraint, changed: Collection[str]) -> list[str]:
    """Return the changed files that a constraint's commands name."""
    named = {path for line in command_lines(constraint) for path in named_paths(line)}
    return sorted(path for path in named if path in changed)


def _invalid_at_base(base: Base, records: Records) -> Iterator[Change]:
    """Yield a loosening for each constraint that the base cannot read, since today's may be looser."""
    for entry in base.invalid:
        if entry.is_decision:
            continue
        if entry.id:
            subject, whose = "it", "its `revisions`"
        else:
            subject, whose = well_formed(entry.path), "the `revisions` of a constraint from that file"
        recorded = records.accounts_for(entry)
        remedy = f"add an entry to {whose}, or accept a new decision that supersedes or amends the old one"
        yield Change(
            entry.id,
            "unreadable-at-base",
            f"{subject} does not validate at the base, so today's cannot be compared with it",
            loosens=True,
            recorded=recorded,
            remedy="" if recorded else remedy,
            digest=digest_of(entry, records.new.digest),
            path=entry.path,
        )
