"""`adr test`: trying constraints on their examples alone, as a policy that has no code must."""

from collections.abc import Iterable
from typing import NamedTuple

from adr_ledger.checks.base import Context
from adr_ledger.model.errors import EXIT_NO_EVIDENCE, EXIT_OK, EXIT_VIOLATED
from adr_ledger.model.ledger import Constraint
from adr_ledger.model.outcome import Proof
from adr_ledger.run.execution import examine, proof_of


class Tested(NamedTuple):
    """What one constraint's examples showed."""

    constraint: Constraint
    proof: Proof


def try_examples(constraints: Iterable[Constraint], context: Context) -> list[Tested]:
    """Try the examples of each hard constraint that has a check, in force or not. No command is run."""
    tested = []
    for constraint in constraints:
        proof = Proof()
        if constraint.check and constraint.examples:
            constraint = constraint._replace(applies_if=())
            real = examine(constraint, *constraint.gate, context)
            # That the project lacks what the check needs is no fault here, since an example may bring it.
            proof = proof_of(constraint, context, real._replace(failure=None, skipped=None))
        if constraint.check:
            tested.append(Tested(constraint, proof))
    return tested


def exit_status_of(tested: Iterable[Tested]) -> int:
    proofs = [each.proof for each in tested]
    if any(proof.failure for proof in proofs):
        return EXIT_VIOLATED
    return EXIT_OK if any(proof.fired for proof in proofs) else EXIT_NO_EVIDENCE
