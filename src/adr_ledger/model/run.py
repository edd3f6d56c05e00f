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
    """A tension's counts beside its reference."""

    counts: dict[str, int]  # by pole
    reference: dict[str, int] | None
    drift: float | None  # in percent or percentage points; None with no reference, or for a rise from zero
    toward: str | None  # the pole that gained; set only beyond the tolerance


class Result(NamedTuple):
    """One constraint's verdict, and what it rests on."""

    constraint: Constraint
    verdict: Verdict
    reason: str | None = None
    outcome: Outcome = Outcome()  # its findings say what covers them
    proven: bool = False  # a bad example showed that the check can fire
    reading: Reading | None = None
    waivers: tuple[Waiver, ...] = ()  # those that have not expired
    basis: Basis = "recomputable"
    semantics: int = 1  # the version of its check types' meaning
    claim: str | None = None  # the claim id, once the run is witnessed

    @property
    def directive(self) -> Directive:
        return DIRECTIVES[self.constraint.kind][self.verdict]

    def has_verdict(self, *verdicts: Verdict) -> bool:
        """Return whether its verdict is one of these. Unlike `in`, this lets mypy check their spelling."""
        return self.verdict in verdicts

    @property
    def live_findings(self) -> list[Finding]:
        """The findings that no waiver or baseline covers."""
        return [finding for finding in self.outcome.findings if not finding.covered]


class WitnessFile(NamedTuple):
    """Where a run's witness is stored."""

    run: str  # the run's id
    path: str
    signer: str | None
    reused: bool = False  # an earlier run had already written an equal one


class Run(NamedTuple):
    """The results of all the constraints of a project, at one time."""

    project: str
    ledger: Ledger
    results: Sequence[Result]
    paths: Sequence[str]  # every file outside the ledger's own folders
    time: str  # UTC, as 2027-01-02T10:00:00Z
    commit: str | None
    dirty: bool  # the files differ from the commit
    selection: Mapping[str, Any]  # the options that chose constraints; empty for a complete run
    fresh: bool  # no cache was used
    notices: tuple[str, ...] = ()
    comparison: Comparison | None = None  # with --base
    witness: WitnessFile | None = None

    @property
    def complete(self) -> bool:
        """Whether no option chose among the constraints."""
        return not self.selection

    @property
    def summary(self) -> dict[Verdict, int]:
        """How many results have each verdict."""
        counts = Counter(result.verdict for result in self.results)
        return {verdict: counts[verdict] for verdict in VERDICTS}

    @property
    def has_gate(self) -> bool:
        """Whether any active constraint has a check or a measure."""
        return any(result.constraint.active and result.constraint.gates for result in self.results)

    @property
    def exit_status(self) -> int:
        """The status that `adr validate` exits with."""
        if any(result.verdict == "violated" for result in self.results):
            return EXIT_VIOLATED
        if self.comparison and any(change.stops for change in self.comparison.changes):
            return EXIT_VIOLATED
        if not self.has_gate or any(result.directive == "stop" for result in self.results):
            return EXIT_NO_EVIDENCE
        return EXIT_OK

    @property
    def directive(self) -> Directive:
        """The most urgent thing that the run asks for."""
        if self.exit_status != EXIT_OK:
            return "stop"
        return "rectify" if any(result.directive == "rectify" for result in self.results) else "continue"
