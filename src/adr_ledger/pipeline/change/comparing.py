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
from adr_ledger.pipeline.change.trials import Trials
from adr_ledger.pipeline.examining import prefetch
from adr_ledger.pipeline.project import Project
from adr_ledger.verdicts.baselines import baseline_path
from adr_ledger.verdicts.edits import config_edits, constraint_edits, decision_edits
from adr_ledger.verdicts.loosening import Trial, digest_of, loosenings
from adr_ledger.verdicts.records import Records


class Compared(NamedTuple):
    comparison: Comparison  # with no movements yet, since those need today's results
    trials: Mapping[str, Trial]  # by today's ids
    notices: list[str]


def compare(project: Project, base: Base, context: Context, to_judge: Iterable[Constraint] = ()) -> Compared:
    """`to_judge` will be judged next, and one pass over the files serves both."""
    trials, notices = _trials(project, base, context, to_judge), list(base.notices)
    old, new, changed = base.project.ledger, project.ledger, frozenset(base.changed)
    records = Records(old, new, base.moves, base.broken, project.today)
    config_path = next((path for path in CONFIG_PATHS if path in project.tree), CONFIG_PATHS[0])
    changes = [
        *_unreadable(base, records),
        *_of_constraints(project, base, trials, records),
        *decision_edits(records, changed),
        *config_edits(old.config, new.config, config_path),
    ]
    trust = [each.tree.text_or_none(TRUST_PATH) for each in (base.project, project)]
    if trust[0] != trust[1]:
        detail = f"the trust file was {'added' if trust[0] is None else 'edited' if trust[1] else 'removed'}"
        changes.append(Change(None, "trust-edited", detail, digest=digest_of(*trust), path=TRUST_PATH))
    if TRUST_PATH in base.project.tree and any(change.digest for change in changes):
        from adr_ledger.pipeline.change.approvals import with_approvals

        changes = with_approvals(project, base, changes, notices)
    changes.sort(key=lambda change: (not change.stops, not change.loosens))
    active = [constraint for constraint in old.constraints.values() if constraint.active]
    gated = sum(bool(constraint.gates) for constraint in active)
    return Compared(
        Comparison(base.ref, base.commit, tuple(changes), {}, gated, len(active)), trials, notices
    )


def _trials(
    project: Project, base: Base, context: Context, to_judge: Iterable[Constraint]
) -> dict[str, Trial]:
    pairs = [
        (old, carried, new)
        for old, new, carried in base.pairs
        if old and new and carried and all(each.active and each.check for each in (old, new))
    ]
    edited = [each for _, carried, new in pairs if carried.gates != new.gates for each in (carried, new)]
    prefetch([*edited, *(constraint for constraint in to_judge if constraint.active)], context)
    trials = Trials(project, base, context)
    return {new.id: trials.of(old, carried, new) for old, carried, new in pairs}


def _of_constraints(
    project: Project, base: Base, trials: Mapping[str, Trial], records: Records
) -> Iterator[Change]:
    changed = frozenset(base.changed)
    for pair in base.pairs:
        old, new, carried = pair
        trial = trials.get(new.id, Trial()) if new else Trial()
        loosened = loosenings(old, carried, new, trial, records) if old and carried else []
        yield from loosened
        scripts = changed_scripts(new, changed) if new else []
        yield from constraint_edits(pair, trial, scripts, loosened=bool(loosened))
        if new and not trial.grown and (path := baseline_path(new.id)) in changed:
            before, after = base.baseline((old or new).id).total(), project.baseline(new.id).total()
            detail = f"its baseline went from {before:,} to {after:,} findings"
            same_size = "its baseline was rewritten, and lets in no more"
            yield Change(new.id, "baseline-edited", same_size if before == after else detail, path=path)


def changed_scripts(constraint: Constraint, changed: Collection[str]) -> list[str]:
    """Return the changed files that a constraint's commands name."""
    named = {path for line in command_lines(constraint) for path in named_paths(line)}
    return sorted(path for path in named if path in changed)


def _unreadable(base: Base, records: Records) -> Iterator[Change]:
    """What cannot be read at the base cannot be shown to be no looser today."""
    for broken in base.broken:
        if broken.is_decision:
            continue
        recorded, what = records.accounts_for(broken), "it" if broken.id else well_formed(broken.path)
        whose = "its `revisions`" if broken.id else "the `revisions` of a constraint from that file"
        remedy = f"add an entry to {whose}, or accept a new decision that supersedes or amends the old one"
        yield Change(
            broken.id,
            "unreadable-at-base",
            f"{what} does not validate at the base, so today's cannot be compared with it",
            loosens=True,
            recorded=recorded,
            remedy="" if recorded else remedy,
            digest=digest_of(broken, records.new.digest),
            path=broken.path,
        )
