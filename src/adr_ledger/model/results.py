"""The results of a run, and how they differ from the base's."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from adr_ledger.model.errors import EXIT_NO_EVIDENCE, EXIT_OK, EXIT_VIOLATED
from adr_ledger.model.ledger import Constraint, Ledger, Waiver
from adr_ledger.model.outcome import Finding, Outcome, Proof
from adr_ledger.model.verdict import DIRECTIVES, VERDICTS, Basis, Directive, Verdict

if TYPE_CHECKING:  # the edit hook needs no witness
    from adr_ledger.model.witness import KeptApproval

APPROVALS_FOLDER = ".adr/approvals"

# The ways in which a change can weaken an active hard constraint.
LooseningKind = Literal[
    "removed",
    "made-inactive",
    "made-tension",
    "check-removed",
    "check-weakened",
    "command-edited",
    "review-edited",
    "findings-lost",
    "example-lost",
    "scope-narrowed",
    "files-hidden",
    "stage-dropped",
    "allow-empty-added",
    "baseline-grown",
    "waiver-added",
    "waived-whole",
    "unreadable-at-base",
    "policy-rewritten",
]
# The edits that are only listed. A constraint that could fail no run is removed or made inactive freely.
EditKind = Literal[
    "added",
    "removed",
    "renamed",
    "edited",
    "made-active",
    "made-inactive",
    "decision-changed",
    "control-removed",
    "reference-edited",
    "files-moved-out",
    "input-edited",
    "script-edited",
    "baseline-edited",
    "decision-added",
    "decision-removed",
    "decision-renamed",
    "decision-status",
    "decision-edited",
    "config-edited",
    "trust-edited",
    "policy-added",
    "policy-updated",
    "policy-dropped",
]
ChangeKind = LooseningKind | EditKind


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
    proof: Proof = Proof()
    reading: Reading | None = None
    waivers: tuple[Waiver, ...] = ()  # those that have not expired
    basis: Basis = "recomputable"
    semantics: int = 1  # the version of its check types' meaning
    claim: str | None = None  # the claim id, once the run is witnessed

    @property
    def directive(self) -> Directive:
        return DIRECTIVES[self.constraint.kind][self.verdict]

    @property
    def proven(self) -> bool:
        """Whether bad examples showed that the check can fire, for each pattern that it forbids."""
        return self.proof.is_complete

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


class Change(NamedTuple):
    """One difference between the base's ledger and today's."""

    constraint: str | None  # None for an edit to a decision, the config or the trust file
    change: ChangeKind
    detail: str  # one sentence for a reviewer; it goes into the witness, so it quotes no source
    loosens: bool = False
    recorded: bool = False  # a loosening has its reason on record
    remedy: str = ""  # what would record it
    digest: str = ""  # of a loosening: the rule before and after, which is what an approver signs
    awaits_approval: bool = False  # all that its record lacks is an approver's signature
    approved_by: str | None = None  # a name in the base's trust file
    path: str = ""  # what was edited; for what was removed, where it stood at the base
    line: int | None = None
    record: str = ""  # the decision, revision or waiver that gives the reason for a loosening
    other_digests: tuple[str, ...] = ()  # an approval of any of these is one of the same edit
    reason: str = ""  # the words of its record
    owner: str = ""  # whom its record names
    approval: "KeptApproval | None" = None

    @property
    def stops(self) -> bool:
        """Whether it fails the run."""
        return self.loosens and not self.recorded


class Weakening(NamedTuple):
    """An edit to a check's keys that loosens it, in the words of the check's type."""

    change: LooseningKind
    detail: str


class InvalidEntry(NamedTuple):
    """An entry of the base's ledger that does not validate. With no id, it may be a whole file."""

    path: str
    text: str  # of its file
    id: str | None
    is_decision: bool = False


class Movement(NamedTuple):
    """One constraint's result at the base, beside today's."""

    verdict: Verdict | None  # at the base; None if the constraint is new
    new: tuple[Finding, ...] = ()  # among today's live findings
    fixed: tuple[Finding, ...] = ()  # as the base had them, covered ones too
    counts: dict[str, int] | None = None  # a tension's, at the base
    excused: tuple[Finding, ...] = ()  # new, and covered by a waiver or the baseline


class Comparison(NamedTuple):
    """A change beside its merge base: the edits to the ledger, and what became of each result."""

    ref: str  # as it was given to --base
    base: str  # the merge base's commit id
    changes: tuple[Change, ...]
    movements: Mapping[str, Movement]  # none for what was skipped today or cannot be judged at the base
    gated: int  # active constraints that had a gate at the base
    active: int  # active constraints at the base
    decisions: int = 0  # accepted at the base
    enforced_decisions: int = 0  # at the base
    changed: tuple[str, ...] = ()  # the paths that differ, deleted ones too
    touched_decisions: Mapping[str, tuple[str, ...]] = {}  # the changed paths that each governs, by its id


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
    prefix: str = ""  # the root's path in its repository, with a closing slash unless it is the top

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
