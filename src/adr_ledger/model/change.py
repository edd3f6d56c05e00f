"""What a change did to the rules and to their results, as seen from its merge base."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from adr_ledger.model.outcome import Finding
from adr_ledger.model.verdict import Verdict

APPROVALS_FOLDER = ".adr/approvals"

# The ways in which a change can weaken an active hard constraint.
LooseningKind = Literal[
    "removed",
    "made-inactive",
    "made-tension",
    "check-removed",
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
]
ChangeKind = LooseningKind | EditKind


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


class Comparison(NamedTuple):
    """A change beside its merge base: the edits to the ledger, and what became of each result."""

    ref: str  # as it was given to --base
    base: str  # the merge base's commit id
    changes: tuple[Change, ...]
    movements: Mapping[str, Movement]  # none for what was skipped today or cannot be judged at the base
    gated: int  # active constraints that had a gate at the base
    active: int  # active constraints at the base
