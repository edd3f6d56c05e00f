"""A judged constraint, and a run of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from adr_ledger.model.change import Comparison
from adr_ledger.model.errors import EXIT_NO_EVIDENCE, EXIT_OK, EXIT_VIOLATED
from adr_ledger.model.ledger import Constraint, Ledger, Waiver
from adr_ledger.model.outcome import Finding, Outcome
from adr_ledger.model.verdict import DIRECTIVES, VERDICTS, Basis, Directive, Verdict


class Reading(NamedTuple):
    counts: dict[str, int]
    reference: dict[str, int] | None
    drift: float | None  # its size; None with no reference, or for a rise from zero
    toward: str | None  # set only beyond the tolerance


class Result(NamedTuple):
    constraint: Constraint
    verdict: Verdict
    reason: str | None = None
    outcome: Outcome = Outcome()  # its findings say what covers them
    proven: bool = False
    reading: Reading | None = None
    waivers: tuple[Waiver, ...] = ()  # those that have not expired
    basis: Basis = "recomputable"
    semantics: int = 1
    claim: str | None = None  # the claim id, once the run is witnessed

    @property
    def directive(self) -> Directive:
        return DIRECTIVES[self.constraint.kind][self.verdict]

    def has_verdict(self, *verdicts: Verdict) -> bool:
        """Return whether its verdict is one of these. Unlike `in`, this lets mypy check their spelling."""
        return self.verdict in verdicts

    @property
    def live_findings(self) -> list[Finding]:
        return [finding for finding in self.outcome.findings if not finding.covered]


class WitnessFile(NamedTuple):
    run: str
    path: str
    signer: str | None
    reused: bool = False


class Run(NamedTuple):
    project: str
    ledger: Ledger
    results: Sequence[Result]
    paths: Sequence[str]  # every file outside the ledger's own folders
    time: str  # UTC, as 2027-01-02T10:00:00Z
    commit: str | None
    dirty: bool
    selection: Mapping[str, Any]  # the options that chose constraints; empty for a complete run
    fresh: bool
    notices: tuple[str, ...] = ()
    comparison: Comparison | None = None  # with --base
    witness: WitnessFile | None = None

    @property
    def complete(self) -> bool:
        return not self.selection

    @property
    def summary(self) -> dict[Verdict, int]:
        counts = Counter(result.verdict for result in self.results)
        return {verdict: counts[verdict] for verdict in VERDICTS}

    @property
    def has_gate(self) -> bool:
        return any(r.constraint.active and r.constraint.gates for r in self.results)

    @property
    def exit_status(self) -> int:
        changes = self.comparison.changes if self.comparison else ()
        if any(r.verdict == "violated" for r in self.results) or any(c.stops for c in changes):
            return EXIT_VIOLATED
        if not self.has_gate or any(r.directive == "stop" for r in self.results):
            return EXIT_NO_EVIDENCE
        return EXIT_OK

    @property
    def directive(self) -> Directive:
        if self.exit_status != EXIT_OK:
            return "stop"
        return "rectify" if any(r.directive == "rectify" for r in self.results) else "continue"
