"""Trying a constraint's examples, to see that its check is not blind."""

from adr_ledger.checks.base import Context
from adr_ledger.model.ledger import Constraint, Example
from adr_ledger.model.outcome import Outcome
from adr_ledger.pipeline.examining import try_edits
from adr_ledger.tree.scopes import covers


def blindness(constraint: Constraint, context: Context, real: Outcome) -> str | None:
    """How the first example that misbehaves does so. `real` is the outcome over the real tree."""
    examples = () if real.failure or real.skipped else constraint.examples
    return next(
        filter(None, (misbehaviour(example, constraint, context, real) for example in examples)), None
    )


def misbehaviour(example: Example, constraint: Constraint, context: Context, real: Outcome) -> str | None:
    name = f"the {'bad' if example.bad else 'good'} example {example.path}"
    if not covers(constraint.gates[0][1], example.path, context.own_folders):
        return f"{name} is outside the scope"
    outcome, added = try_edits(constraint, context, {example.path: example.text.encode()}, real.findings)
    for entry in outcome.evidence.unread:
        if entry.path == example.path:
            return f"{name} could not be read ({entry.detail or entry.cause})"
    if outcome.failure:
        return f"{name} could not be judged: {outcome.failure}"
    if example.bad and not added:
        return f"{name} raises no finding"
    return f"{name} raises a finding: {added[0].message}" if added and not example.bad else None
