"""Which of today's constraints and decisions are the base's, whatever they are called now."""

from collections.abc import Callable
from typing import NamedTuple

from adr_ledger.model.ledger import Constraint, Decision, Ledger
from adr_ledger.model.moves import Moves

# From the surest sign of being the same constraint to the weakest. A wrong guess hides nothing,
# since a pair is compared in full.
_PAIRING_KEYS: tuple[Callable[[Constraint], object], ...] = (
    lambda constraint: constraint.id,
    lambda constraint: (constraint.gates, constraint.rule, constraint.decision),
    lambda constraint: constraint.gates,
    lambda constraint: constraint.check and (constraint.check, constraint.decision),
    lambda constraint: (constraint.rule, constraint.decision),
)


class ConstraintPair(NamedTuple):
    """One constraint at the base and today. A new one has no `old`, and a removed one no `new`."""

    old: Constraint | None
    new: Constraint | None
    carried: Constraint | None = None  # the old one, with renamed paths and modules under their new names


def pair_constraints(
    old: Ledger, new: Ledger, carry: Callable[[Constraint], Constraint]
) -> list[ConstraintPair]:
    """Pair today's constraints, in their order, with the base's, and then list those that are gone.

    `carry` returns one of the base's as it would read had it followed the change's renames.
    """
    unpaired = {name: carry(constraint) for name, constraint in old.constraints.items()}
    pairs: dict[str, ConstraintPair] = {}
    for key_of in _PAIRING_KEYS:
        waiting: dict[str, list[str]] = {}
        for name, constraint in unpaired.items():
            if key := key_of(constraint):
                waiting.setdefault(repr(key), []).append(name)
        for constraint in new.constraints.values():
            if constraint.id in pairs:
                continue
            if names := waiting.get(repr(key_of(constraint))):
                name = names.pop(0)
                pairs[constraint.id] = ConstraintPair(old.constraints[name], constraint, unpaired.pop(name))
    todays = [
        pairs.get(name) or ConstraintPair(None, constraint) for name, constraint in new.constraints.items()
    ]
    return todays + [
        ConstraintPair(old.constraints[name], None, carried) for name, carried in unpaired.items()
    ]


def former_decision(decision: Decision, old: Ledger, new: Ledger, moves: Moves) -> Decision | None:
    """Return the same decision at the base, even if it has been given another id since."""
    if decision.id in old.decisions:
        return old.decisions[decision.id]
    gone = [each for each in old.decisions.values() if each.id not in new.decisions]
    for former in gone:
        if words_of(former) == words_of(decision):
            return former
    for former in gone:
        if moves.path(former.path) == decision.path and former.line == decision.line:
            return former
    return None


def words_of(decision: Decision) -> list[list[str]]:
    """Return a decision's words, whatever their case and spacing."""
    texts = (decision.title, decision.context, decision.decision, decision.consequences, decision.document)
    return [(text or "").casefold().split() for text in texts]
