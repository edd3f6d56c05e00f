"""Traces the waivers, baselines and inactive rules at a period's start back to the commits that made them."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from adr_ledger.audit.commits import CommitRuns, PeriodRuns
from adr_ledger.audit.steps import step_at, steps_of, waivers_of
from adr_ledger.model.audit import AuditedCommit, Grounds, RuleEdit
from adr_ledger.model.trust import TrustedKey
from adr_ledger.model.witness import Claim


class Allowance(NamedTuple):
    """What lets a constraint's breaches through: a `waiver`, a `baseline`, or its being `inactive`."""

    kind: Literal["waiver", "baseline", "inactive"]
    grounds: Grounds = Grounds()
    paths: tuple[str, ...] = ()
    expires: str | None = None


INACTIVE = Allowance("inactive")
BASELINE = Allowance("baseline")


class Origin(NamedTuple):
    """The commit at which a constraint got an allowance, with the constraint's edits there."""

    commit: AuditedCommit
    edits: Sequence[RuleEdit]


Origins = dict[tuple[str, Allowance], Origin]  # by the constraint's id at the start of the period


def allowances_of(claim: Claim | None) -> dict[Allowance, object]:
    """Return a claim's allowances. The baseline's value is its digest, since it changes in place."""
    if claim is None:
        return {}
    found: dict[Allowance, object] = {INACTIVE: True} if claim["verdict"] == "inactive" else {}
    for waiver in waivers_of(claim):
        grounds = Grounds(str(waiver.get("reason")), str(waiver.get("owner")))
        paths = tuple(map(str, waiver["paths"])) if isinstance(waiver.get("paths"), list) else ()
        found[Allowance("waiver", grounds, paths, str(waiver.get("expires")))] = True
    if "baseline" in claim["inputs"]:
        found[BASELINE] = claim["inputs"]["baseline"]
    return found


def origins_of(root: str, evidence: PeriodRuns, names: Iterable[str], keys: Sequence[TrustedKey]) -> Origins:
    """Trace these constraints' allowances back from the run before the period, only as far as is needed.

    An allowance that the oldest run already has is left out. A baseline dates from when it last grew.
    """
    if evidence.start is None:
        return {}
    after = step_at(evidence.start).claims
    pending = {(name, each) for name in names for each in allowances_of(after.get(name))}
    later: list[CommitRuns] = [evidence.start, *evidence.commits]
    origins: Origins = {}
    while pending and (older := next(evidence.earlier, None)):
        before = step_at(older).claims
        changed = [
            (name, each)
            for name, each in pending
            if allowances_of(before.get(name)).get(each) != allowances_of(after.get(name)).get(each)
        ]
        if changed:
            step = next(steps_of(root, PeriodRuns(older, later, []), keys))
            for name, each in changed:
                edits = step.edits.get(name, ())
                has_grown = any(edit.change == "baseline-grown" for edit in edits)
                if has_grown or each not in allowances_of(before.get(name)):
                    origins[name, each] = Origin(step.commit, edits)
                    pending.remove((name, each))
        after = before
        later.insert(0, older)
    return origins


def was_out_of_force(origin: Origin | None) -> bool:
    """Return whether an inactive rule was retired on record, is a proposal, or was in force in no run."""
    if origin is None:
        return True
    is_explained = any(edit.change in ("made-inactive", "added") for edit in origin.edits)
    return is_explained and not any(edit.stops for edit in origin.edits)
