"""The differences between two ledgers that loosen no constraint, and so are only listed."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from adr_ledger.formats.text import counted
from adr_ledger.model.change import Change, EditKind
from adr_ledger.model.ledger import Config, Constraint, Decision
from adr_ledger.verdicts.loosening import Trial, named
from adr_ledger.verdicts.pairing import Pair
from adr_ledger.verdicts.records import Records

_MAX_SHOWN = 60
_CONSTRAINT_KEYS = (
    *("kind", "rule", "fix", "scope", "check", "allow_empty", "stages", "examples", "waivers", "revisions"),
    *("poles", "tolerance", "min_change", "controls", "tags"),
)
_DECISION_KEYS = (
    *("title", "date", "context", "decision", "consequences", "alternatives", "deciders", "tags"),
    *("supersedes", "amends", "review_by", "document"),
)


def constraint_edits(pair: Pair, trial: Trial, scripts: Sequence[str], *, loosened: bool) -> list[Change]:
    """Return the edits to a constraint. `scripts` are the changed files that its commands name."""
    shown = pair.new or pair.old
    assert shown
    edits = _constraint_edits(pair.old, pair.new, trial, scripts, loosened)
    return [Change(shown.id, *edit, path=shown.path, line=shown.line) for edit in edits]


def _constraint_edits(
    old: Constraint | None, new: Constraint | None, trial: Trial, scripts: Sequence[str], loosened: bool
) -> Iterator[tuple[EditKind, str]]:
    if not old or not new:
        if not loosened:
            yield ("added", "it is new") if new else ("removed", "it was removed, and could not fail a run")
        return
    if old.id != new.id:
        yield "renamed", f"it was called `{old.id}`"
    if old.decision != new.decision:
        yield "decision-changed", f"it moved from {old.decision} to {new.decision}"
    if old.active != new.active and not loosened:
        yield (
            ("made-active", "it is now enforced") if new.active else ("made-inactive", "it is no longer read")
        )
    if old.reference != new.reference and old.kind == new.kind:
        yield "reference-edited", f"its reference went from {_counts(old)} to {_counts(new)}"
    if keys := _differing(old, new, _CONSTRAINT_KEYS):
        how = "; ".join(_gate_edits(old, new))
        yield "edited", f"edited: {keys}" + f" ({how})" * bool(how)
    if trial.departed:
        files = counted(len(trial.departed), "file")
        yield "files-moved-out", f"{files} moved or changed out of its scope: {named(trial.departed)}"
    if trial.consulted:
        yield "input-edited", f"{named(list(trial.consulted))}, which its check rests on, changed"
    if scripts:
        yield "script-edited", f"{named(scripts)}, which its command names, changed"


def _gate_edits(old: Constraint, new: Constraint) -> Iterator[str]:
    """A weaker check that loses nothing today is no loosening, so the reviewer must be able to read it."""
    if old.check and new.check and old.check["type"] != new.check["type"]:
        yield f"a `{old.check['type']}` check became a `{new.check['type']}` check"
    elif old.check and new.check and not old.runs_commands:  # an old command may hold a secret
        yield from _value_edits(old.check, new.check)
    if old.scope and new.scope:
        yield from _value_edits(old.scope._asdict(), new.scope._asdict())
    if old.kind == new.kind:
        limits = ({"tolerance": c.tolerance, "min_change": c.min_change} for c in (old, new))
        yield from _value_edits(*limits)


def _value_edits(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for key in dict.fromkeys([*old, *new]):
        before, after = old.get(key), new.get(key)
        if before == after:
            continue
        if isinstance(before, list | tuple) and isinstance(after, list | tuple):
            lost, gained = ([e for e in a if e not in b] for a, b in ((before, after), (after, before)))
            sides = [f"{verb} {_shown(*each)}" for verb, each in (("lost", lost), ("gained", gained)) if each]
            yield f"{key} {' and '.join(sides) or 'was reordered'}"
        else:
            yield f"{key} went from {_shown(before)} to {_shown(after)}"


def _shown(*values: Any) -> str:
    texts = (v if isinstance(v, str) else json.dumps(v, ensure_ascii=False, default=str) for v in values)
    return named([f"`{text[:_MAX_SHOWN]}{'…' * (len(text) > _MAX_SHOWN)}`" for text in texts])


def _counts(tension: Constraint) -> str:
    return ", ".join(f"{pole} {count:,}" for pole, count in (tension.reference or {}).items()) or "none"


def _differing(old: object, new: object, keys: tuple[str, ...]) -> str:
    return ", ".join(f"`{key}`" for key in keys if getattr(old, key) != getattr(new, key))


def decision_edits(records: Records, changed: Collection[str]) -> Iterator[Change]:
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
        links = [
            f", and {key} {', '.join(ids)}" for key in ("supersedes", "amends") if (ids := getattr(new, key))
        ]
        yield "decision-added", f"is new and {new.status}{''.join(links)}"
        return
    if old.id != new.id:
        yield "decision-renamed", f"was called {old.id}"
    if old.status != new.status:
        yield "decision-status", f"went from {old.status} to {new.status}"
    edited = [_differing(old, new, _DECISION_KEYS), new.document if new.document in changed else ""]
    if any(edited):
        yield "decision-edited", f"was edited while {old.status}: {', '.join(filter(None, edited))}"


def config_edits(old: Config, new: Config, path: str) -> Iterator[Change]:
    if keys := _differing(old, new, Config._fields):
        yield Change(None, "config-edited", f"the config was edited: {keys}", path=path)
