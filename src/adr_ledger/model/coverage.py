"""How much of the ledger and of the files a run really watched. Measured from results, not declarations."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from adr_ledger.model.run import Result, Run
from adr_ledger.model.verdict import WITH_EVIDENCE


class Coverage(NamedTuple):
    active: int  # constraints of accepted decisions
    gated: int
    with_evidence: int
    recomputed: int  # this and the next two add up to with_evidence
    asserted: int
    attested: int
    proven: int
    ungated: tuple[str, ...]
    unconstrained_decisions: tuple[str, ...]  # accepted, and no constraint comes from them
    files: int
    examined_files: int


def coverage_of(run: Run) -> Coverage:
    active = [result for result in run.results if result.constraint.active]
    bases = Counter(result.basis for result in active if result.verdict in WITH_EVIDENCE)
    constrained = {constraint.decision for constraint in run.ledger.constraints.values()}
    accepted = [decision.id for decision in run.ledger.decisions.values() if decision.status == "accepted"]
    return Coverage(
        active=len(active),
        gated=sum(bool(result.constraint.gates) for result in active),
        with_evidence=bases.total(),
        recomputed=bases["recomputable"],
        asserted=bases["asserted"],
        attested=bases["attested"],
        proven=sum(result.proven for result in active),
        ungated=tuple(result.constraint.id for result in active if not result.constraint.gates),
        unconstrained_decisions=tuple(name for name in accepted if name not in constrained),
        files=len(run.paths),
        examined_files=len(examined_paths(active).intersection(run.paths)),
    )


def examined_paths(results: Iterable[Result]) -> set[str]:
    """Files whose content a gate examined and gave evidence on. A look at a file's name is not that."""
    # Constraints with equal scopes share one mapping, so most of them need not be walked.
    mappings = (result.outcome.evidence.digests for result in results if result.verdict in WITH_EVIDENCE)
    return set[str]().union(*{id(mapping): mapping for mapping in mappings}.values())
