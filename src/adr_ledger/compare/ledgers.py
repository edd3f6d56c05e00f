"""Compares today's ledger with the base's: lists every difference, and says which are loosenings."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from adr_ledger.checks.base import Context
from adr_ledger.checks.registry import command_lines
from adr_ledger.checks.tightening import nested_keys, quoted
from adr_ledger.compare.base import Base, ConstraintPair
from adr_ledger.compare.impact import ImpactFinder
from adr_ledger.compare.loosening import Impact, Records, digest_of, first_few, loosenings
from adr_ledger.compare.scripts import edited_scripts
from adr_ledger.formats.text import counted, well_formed
from adr_ledger.model.ledger import CONFIG_PATHS, TRUST_PATH, Config, Constraint, Decision, Ledger
from adr_ledger.model.policy import LOCK_NAME, Pin, folder_of
from adr_ledger.model.results import Change, Comparison, EditKind
from adr_ledger.run.baselines import baseline_path
from adr_ledger.run.execution import prefetch
from adr_ledger.run.project import Project

_CONSTRAINT_KEYS = (
    *("kind", "rule", "fix", "scope", "check", "allow_empty", "stages", "examples", "waivers", "revisions"),
    *("poles", "tolerance", "min_change", "controls", "tags", "applies_if"),
)
_DECISION_KEYS = (
    *("title", "date", "context", "decision", "consequences", "alternatives", "deciders", "tags"),
    *("supersedes", "amends", "review_by", "document", "scope"),
)
# The settings whose old and new values are shown, since they limit what later changes can do unchecked.
_GUARDING_SETTINGS = ("decisions", "constraints", "max_waiver_days")


class LedgerComparison(NamedTuple):
    """What comparing two ledgers gave."""

    comparison: Comparison  # with no movements yet, since those need today's results
    impacts: Mapping[str, Impact]  # by today's ids
    notices: list[str]


def compare(
    project: Project, base: Base, context: Context, to_judge: Iterable[Constraint] = ()
) -> LedgerComparison:
    """Compare today's ledger with the base's.

    `to_judge` are the constraints that will be judged next, so that one pass over the files serves both.
    """
    impacts = _impacts(project, base, context, to_judge)
    notices = list(base.notices)
    old, new = base.project.ledger, project.ledger
    records = Records(old, new, base.moves, base.invalid, project.today)
    config_path = next((path for path in CONFIG_PATHS if path in project.tree), CONFIG_PATHS[0])
    changes = [
        *_invalid_at_base(records),
        *_constraint_changes(project, base, impacts, records),
        *decision_edits(records, base.changed_set),
        *config_edits(old.config, new.config, config_path),
        *_policy_edits(records),
        *_trust_edits(project, base),
    ]
    if TRUST_PATH in base.project.tree and any(change.digest for change in changes):
        from adr_ledger.compare.approvals import with_approvals

        changes = with_approvals(project, base, changes, notices)
    changes.sort(key=lambda change: (not change.stops, not change.loosens))
    active = [constraint for constraint in old.constraints.values() if constraint.active]
    gated = sum(bool(constraint.gates) for constraint in active)
    comparison = Comparison(base.ref, base.commit, tuple(changes), {}, gated, len(active))
    return LedgerComparison(comparison, impacts, notices)


def _impacts(
    project: Project, base: Base, context: Context, to_judge: Iterable[Constraint]
) -> dict[str, Impact]:
    """Return the impact on each constraint that has an active check both at the base and today."""
    checked, edited = [], []
    for old, new, renamed_old in base.pairs:
        if old and new and renamed_old and all(each.active and each.check for each in (old, new)):
            checked.append((old, renamed_old, new))
            if renamed_old.gates != new.gates:
                edited += [renamed_old, new]
    prefetch([*edited, *(constraint for constraint in to_judge if constraint.active)], context)
    finder = ImpactFinder(project, base, context)
    return {new.id: finder.impact_on(old, renamed_old, new) for old, renamed_old, new in checked}


def _constraint_changes(
    project: Project, base: Base, impacts: Mapping[str, Impact], records: Records
) -> Iterator[Change]:
    """Yield the loosenings and the other edits of every constraint."""
    for pair in base.pairs:
        old, new, renamed_old = pair
        impact, scripts = Impact(), []
        if new:
            impact = impacts.get(new.id, impact)
            scripts = edited_scripts(command_lines(new), base.project.tree, project.tree, base.changed_set)
        loosened = loosenings(old, renamed_old, new, impact, records) if old and renamed_old else []
        yield from loosened
        yield from constraint_edits(pair, impact, scripts, loosened=bool(loosened))
        if new and not impact.baseline_growth and baseline_path(new.id) in base.changed_set:
            before = base.baseline((old or new).id).total()
            after = project.baseline(new.id).total()
            if before == after:
                detail = "its baseline was rewritten, and lets in nothing that the old rule stopped"
            else:
                detail = f"its baseline went from {before:,} to {counted(after, 'finding')}"
            yield Change(new.id, "baseline-edited", detail, path=baseline_path(new.id))


def constraint_edits(
    pair: ConstraintPair, impact: Impact, scripts: Sequence[str], *, loosened: bool
) -> list[Change]:
    """Return the edits to a constraint. `scripts` are the changed files that its commands run."""
    old, new, _ = pair
    shown = new or old
    assert shown
    edits: list[tuple[EditKind, str]] = []
    if old and new:
        edits += _constraint_edits(old, new, impact, scripts, loosened)
    elif new:
        edits.append(("added", "it is new"))
    elif not loosened:
        edits.append(("removed", "it was removed, and could not fail a run"))
    return [Change(shown.id, kind, detail, path=shown.path, line=shown.line) for kind, detail in edits]


def _constraint_edits(
    old: Constraint, new: Constraint, impact: Impact, scripts: Sequence[str], loosened: bool
) -> Iterator[tuple[EditKind, str]]:
    if old.id != new.id:
        yield "renamed", f"it was called `{old.id}`"
    if old.decision != new.decision:
        yield "decision-changed", f"it moved from {old.decision} to {new.decision}"
    if dropped := [f"`{control}`" for control in old.controls if control not in new.controls]:
        yield "control-removed", f"it is no longer evidence for the control {', '.join(dropped)}"
    if old.active != new.active and not loosened:
        if new.active:
            yield "made-active", "it is now enforced"
        else:
            yield "made-inactive", "it is no longer read"
    if old.reference != new.reference and old.kind == new.kind:
        yield "reference-edited", f"its reference went from {_reference_text(old)} to {_reference_text(new)}"
    if keys := _differing_keys(old, new, _CONSTRAINT_KEYS):
        how = "; ".join(_gate_edits(old, new))
        yield "edited", f"edited: {keys} ({how})" if how else f"edited: {keys}"
    if impact.departed:
        files = counted(len(impact.departed), "file")
        yield "files-moved-out", f"{files} moved or changed out of its scope: {first_few(impact.departed)}"
    if impact.rerooted:
        files = counted(len(impact.rerooted), "file")
        detail = f"changed settings put {files} in another module: {first_few(impact.rerooted)}"
        yield "files-moved-out", detail
    if impact.edited_inputs:
        yield "input-edited", f"{first_few(list(impact.edited_inputs))}, which its check rests on, changed"
    if scripts:
        yield "script-edited", f"{first_few(scripts)}, which its command runs or names, changed"


def _gate_edits(old: Constraint, new: Constraint) -> Iterator[str]:
    """Describe each edit to the check, the scope and the limits."""
    if old.check and new.check and old.check["type"] != new.check["type"]:
        yield f"a `{old.check['type']}` check became a `{new.check['type']}` check"
    elif old.check and new.check and not old.runs_commands:  # an old command may hold a secret
        yield from _value_edits(old.check, new.check)
    if old.scope and new.scope:
        yield from _value_edits(old.scope._asdict(), new.scope._asdict())
    if old.kind == new.kind:
        yield from _value_edits(
            {"tolerance": old.tolerance, "min_change": old.min_change},
            {"tolerance": new.tolerance, "min_change": new.min_change},
        )


def _value_edits(old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[str]:
    """Describe each key whose value differs."""
    for key in dict.fromkeys([*old, *new]):
        before, after = old.get(key), new.get(key)
        if before == after:
            continue
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _value_edits(nested_keys(key, before), nested_keys(key, after))
        elif isinstance(before, list | tuple) and isinstance(after, list | tuple):
            lost = [item for item in before if item not in after]
            gained = [item for item in after if item not in before]
            if len(lost) == len(gained) == 1 and all(isinstance(each, list | dict) for each in lost + gained):
                # One item was edited, and its two versions may differ only past where they are cut short.
                yield from _value_edits({key: lost[0]}, {key: gained[0]})
                continue
            parts = []
            if lost:
                parts.append(f"lost {first_few(list(map(quoted, lost)))}")
            if gained:
                parts.append(f"gained {first_few(list(map(quoted, gained)))}")
            yield f"{key} {' and '.join(parts) or 'was reordered'}"
        else:
            yield f"{key} went from {quoted(before)} to {quoted(after)}"


def _reference_text(tension: Constraint) -> str:
    return ", ".join(f"{pole} {count:,}" for pole, count in (tension.reference or {}).items()) or "none"


def _differing_keys(old: object, new: object, keys: tuple[str, ...]) -> str:
    return ", ".join(f"`{key}`" for key in keys if getattr(old, key) != getattr(new, key))


def decision_edits(records: Records, changed: Collection[str]) -> Iterator[Change]:
    """Yield the changes to decisions. `changed` holds the changed paths, for decisions' documents."""
    for new in records.new.decisions.values():
        for change, detail in _decision_edits(records.former.get(new.id), new, changed):
            yield Change(None, change, f"{new.id} {detail}", path=new.path, line=new.line)
    kept = {former.id for former in records.former.values()}
    for old in records.old.decisions.values():
        if old.id not in kept:
            detail = f"{old.id}, which was {old.status}, was removed"
            yield Change(None, "decision-removed", detail, path=old.path, line=old.line)


def _decision_edits(
    old: Decision | None, new: Decision, changed: Collection[str]
) -> Iterator[tuple[EditKind, str]]:
    if not old:
        detail = f"is new and {new.status}"
        if new.supersedes:
            detail += f", and supersedes {', '.join(new.supersedes)}"
        if new.amends:
            detail += f", and amends {', '.join(new.amends)}"
        yield "decision-added", detail
        return
    if old.id != new.id:
        yield "decision-renamed", f"was called {old.id}"
    if old.status != new.status:
        yield "decision-status", f"went from {old.status} to {new.status}"
    edited = [_differing_keys(old, new, _DECISION_KEYS)]
    if new.document and new.document in changed:
        edited.append(new.document)
    if any(edited):
        yield "decision-edited", f"was edited while {old.status}: {', '.join(filter(None, edited))}"


def config_edits(old: Config, new: Config, path: str) -> Iterator[Change]:
    """Yield one change that names the edited settings, if there are any."""
    if keys := _differing_keys(old, new, Config._fields):
        detail = f"the config was edited: {keys}"
        before, after = ({key: getattr(each, key) for key in _GUARDING_SETTINGS} for each in (old, new))
        if how := "; ".join(_value_edits(before, after)):
            detail += f" ({how})"
        if set(new.own_folders).difference(old.own_folders):
            detail += "; no rule checks what is put in the ledger's own folders"
        yield Change(None, "config-edited", detail, path=path)


def _policy_edits(records: Records) -> Iterator[Change]:
    """Yield a change for each policy added, dropped or updated. Its rules are compared elsewhere."""
    before = {pin.name: pin for pin in records.old.policies}
    after = {pin.name: pin for pin in records.new.policies}
    for name in before | after:
        old, new, path = before.get(name), after.get(name), f"{folder_of(name)}/{LOCK_NAME}"
        if new is None:
            yield Change(None, "policy-dropped", f"the policy `{name}` was dropped", path=path)
        elif old is None:
            detail = f"the policy `{name}` was adopted, at {new.version}"
            yield Change(None, "policy-added", detail, path=path)
        elif _is_rewritten(old, new, records):
            # A record inside such a copy proves nothing, since whoever edited the copy may have written it.
            recorded = _is_amended(name, records)
            remedy = "run `adr update`, or accept a new decision that amends one of the policy's"
            yield Change(
                None,
                "policy-rewritten",
                f"the copy of `{name}` has another digest, though it is of the same commit",
                loosens=True,
                recorded=recorded,
                remedy="" if recorded else remedy,
                digest=digest_of(old, new),
                path=path,
            )
        elif old != new:
            detail = f"the policy `{name}` went from {old.version} to {new.version}"
            yield Change(None, "policy-updated", detail, path=path)


def _is_rewritten(old: Pin, new: Pin, records: Records) -> bool:
    """Return whether two copies of a policy differ although they are of one commit and one folder."""
    if not old.commit or old.commit != new.commit or old.digest == new.digest:
        return False
    return _folder_in_source(records.old, old.name) == _folder_in_source(records.new, new.name)


def _folder_in_source(ledger: Ledger, name: str) -> str | None:
    return next((source.path for source in ledger.config.extends if source.name == name), None)


def _is_amended(policy: str, records: Records) -> bool:
    """Return whether a newly accepted decision of the project's own amends one of the policy's."""
    own = [decision for decision in records.newly_accepted if "/" not in decision.id]
    return any(name.startswith(policy + "/") for decision in own for name in decision.amends)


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


def _invalid_at_base(records: Records) -> Iterator[Change]:
    """Yield a loosening for each constraint that the base cannot read, since today's may be looser."""
    for entry in records.invalid:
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
            f"{subject} cannot be read at the base, so today's cannot be compared with it",
            loosens=True,
            recorded=recorded,
            remedy="" if recorded else remedy,
            digest=digest_of(entry, records.new.digest),
            path=entry.path,
        )
