"""Which decisions govern the changed files, and how many were enforced before it."""

from collections.abc import Mapping, Sequence
from functools import cache

from adr_ledger.compare.base import Base
from adr_ledger.model.ledger import Ledger, Scope, starters_last
from adr_ledger.model.results import Movement, Result
from adr_ledger.model.verdict import WITH_EVIDENCE
from adr_ledger.repo.tree import expand


def touched_decisions(
    ledger: Ledger, results: Sequence[Result], changed: Sequence[str], paths: Sequence[str]
) -> dict[str, tuple[str, ...]]:
    """Return the changed files that each accepted decision governs, for those that govern any.

    A decision about a few of the project's `paths` tells a reviewer more than one about all, so it is first.
    """
    own_folders = ledger.config.own_folders
    deleted = set(changed).difference(paths)

    @cache
    def reach(include: tuple[str, ...], exclude: tuple[str, ...]) -> tuple[Sequence[str], int]:
        scope = Scope(include, exclude)
        found = expand(scope, changed, own_folders).paths
        return found, len(expand(scope, paths, own_folders).paths) if found else 0

    # For each decision: the changed files in each of its scopes, with the size of that scope.
    reaches = {d.id: [reach(d.scope.include, d.scope.exclude)] if d.scope else [] for d in ledger.accepted}
    for result in results:
        constraint, examined = result.constraint, result.outcome.evidence.digests
        if not constraint.active:
            continue
        scopes = constraint.stated_scopes
        if not scopes:
            reaches[constraint.decision].append(([p for p in changed if p in examined], len(examined)))
        unread = {entry.path for entry in result.outcome.evidence.unreadable}
        for scope in scopes:
            found, size = reach(scope.include, scope.exclude)
            if examined:  # a rule for code does not govern a README that happens to be in its scope
                found = [path for path in found if path in examined or path in unread or path in deleted]
            reaches[constraint.decision].append((found, size))
    narrowest = {}
    for name, pairs in reaches.items():
        if sizes := [size for found, size in pairs if found]:
            narrowest[name] = min(sizes)
    ordered = starters_last(ledger.decisions[name] for name in sorted(narrowest, key=narrowest.__getitem__))
    return {d.id: tuple(sorted({path for found, _ in reaches[d.id] for path in found})) for d in ordered}


def enforced_at_base(base: Base, results: Sequence[Result], movements: Mapping[str, Movement]) -> int:
    """Return how many decisions were enforced at the base.

    A gate that was not judged there is taken to have done as it does today, or to have worked if it is gone.
    """
    today = {result.constraint.id: result.verdict for result in results}
    enforced = set()
    for old, new, _ in base.pairs:
        if not old or not old.active or not old.gates:
            continue
        has_evidence = True
        if new and new.active and new.gates:
            verdict = movements[new.id].verdict if new.id in movements else today[new.id]
            has_evidence = verdict in WITH_EVIDENCE
        if has_evidence:
            enforced.add(old.decision)
    return len(enforced)
