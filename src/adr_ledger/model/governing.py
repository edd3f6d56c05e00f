"""Which files a decision governs, and which decisions a reader should see first."""

from collections.abc import Iterable
from typing import Any

from adr_ledger.model.ledger import Constraint, Decision, Scope


def scopes_of(constraint: Constraint) -> list[Scope]:
    """Return the scopes that a constraint states, which is none for a rule about the whole project."""
    stated = [pole.scope or constraint.scope for pole in constraint.poles] or [constraint.scope]
    return list(filter(None, stated))


def fields_of(decision: Decision) -> dict[str, Any]:
    """Return a decision's fields as JSON shows them, with its scope as `include` and `exclude`."""
    scope = decision.scope and {"include": decision.scope.include, "exclude": decision.scope.exclude}
    return decision._asdict() | {"scope": scope}


def own_first(decisions: Iterable[Decision]) -> list[Decision]:
    """Return the project's own decisions and then the starter ones, each in the order given."""
    return sorted(decisions, key=lambda decision: decision.is_starter)
