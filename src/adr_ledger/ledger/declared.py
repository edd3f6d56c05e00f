"""Rebuilding a constraint from the declaration in a witness, which is validated like any other input."""

from typing import Any

from adr_ledger.ledger.building import build_constraint
from adr_ledger.ledger.plain import plain_rule
from adr_ledger.ledger.reading import validate_value
from adr_ledger.ledger.schema.constraint import ConstraintModel
from adr_ledger.ledger.schema.fields import Validation
from adr_ledger.model.errors import LedgerError, Problem
from adr_ledger.model.ledger import CheckTypeLookup, Constraint


def constraint_from_claim(claim: dict[str, Any], check_type: CheckTypeLookup) -> Constraint:
    """Return the constraint that a claim declares, or raise LedgerError.

    It has no examples and no inputs, since a witness holds only their digests.
    """
    raw = {
        **claim["declaration"],
        "id": claim["constraint"],
        "decision": claim["decision"],
        "kind": claim["kind"],
    }
    problems: list[Problem] = []
    model = validate_value(ConstraintModel, raw, "the witness", problems, Validation(check_type))
    if problems:
        raise LedgerError(problems)
    return build_constraint(
        plain_rule(model, check_type) | {"active": True, "inputs": {}, "path": "", "line": 1}
    )
