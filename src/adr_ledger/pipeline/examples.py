"""Trying a constraint's examples, to see that its check is not blind."""

from adr_ledger.checks.base import Context
from adr_ledger.model.ledger import Constraint, Example
from adr_ledger.model.outcome import Outcome
from adr_ledger.pipeline.examining import try_edits
from adr_ledger.tree.scopes import covers


def first_example_failure(constraint: Constraint, context: Context, real: Outcome) -> str | None:
    """Return how the first failing example fails, or None. `real` is the outcome over the real tree."""
    if real.failure or real.skipped:
        return None
    for example in constraint.examples:
        if failure := try_example(example, constraint, context, real):
            return failure
    return None


def try_example(example: Example, constraint: Constraint, context: Context, real: Outcome) -> str | None:
    """Return how an example fails, or None. A bad one must add a finding, and a good one must not."""
    name = f"the {'bad' if example.bad else 'good'} example {example.path}"
    if not covers(constraint.gate.scope, example.path, context.own_folders):
        return f"{name} is outside the scope"
    outcome, added = try_edits(constraint, context, {example.path: example.text.encode()}, real.findings)
    for entry in outcome.evidence.unread:
        if entry.path == example.path:
            return f"{name} could not be read ({entry.detail or entry.cause})"
    if outcome.failure:
        return f"{name} could not be judged: {outcome.failure}"
    if example.bad and not added:
        return f"{name} raises no finding"
    if added and not example.bad:
        return f"{name} raises a finding: {added[0].message}"
    return None
