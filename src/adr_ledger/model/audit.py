"""What signed runs show of each constraint over a period: the result of `adr audit`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from adr_ledger.model.errors import EXIT_OK, EXIT_UNRELIABLE, EXIT_VIOLATED
from adr_ledger.model.policy import Pin
from adr_ledger.model.verdict import Basis, Kind, Verdict

# A constraint at one commit. It is `untagged` while it does not name the control that was asked about,
# and `retired` once a later version of its policy has taken it out on record.
State = Verdict | Literal["deleted", "untagged", "retired"]

# The states in which nothing shows whether the rule was kept.
LAPSES: frozenset[State] = frozenset(
    {"deleted", "untagged", "inactive", "ungated", "skipped", "vacuous", "unevaluable"}
)


class AuditedCommit(NamedTuple):
    """A first-parent commit."""

    id: str
    day: str  # on which it was committed, in UTC
    subject: str


class Stretch(NamedTuple):
    """Consecutive commits at which a constraint was in one state. A commit with no run does not end it."""

    state: State
    first: AuditedCommit
    last: AuditedCommit
    commits: int  # those with a run
    ended_by: AuditedCommit | None  # None if it lasts to the end of the evidence


class Grounds(NamedTuple):
    """Why something was allowed, and by whom."""

    reason: str | None = None
    owner: str | None = None  # as somebody typed it
    approved_by: str | None = None  # proven by a signature, and named as the auditor's trust file has it
    unproven_approver: str | None = None  # the team's name for a key that the auditor does not trust


class RuleEdit(NamedTuple):
    """A change to a constraint, at the first commit whose run shows it."""

    commit: AuditedCommit
    change: str
    detail: str
    loosens: bool = False
    recorded: bool = False
    grounds: Grounds = Grounds()
    recorded_in: AuditedCommit | None = None  # a later commit of its push, if that added the record

    @property
    def stops(self) -> bool:
        return self.loosens and not self.recorded


class Exemption(NamedTuple):
    """A waiver or a baseline, with the first and the last commit at which it stood."""

    kind: Literal["waiver", "baseline"]
    first: AuditedCommit
    last: AuditedCommit
    grounds: Grounds
    paths: tuple[str, ...] = ()
    expires: str | None = None
    is_inherited: bool = False  # it was in force before the period
    granted: AuditedCommit | None = None  # where an inherited one came in, if the earlier runs show that


class ConstraintHistory(NamedTuple):
    """One constraint through the period. Its id, rule and basis are the last that it had."""

    id: str
    rule: str
    kind: Kind
    basis: Basis
    controls: tuple[str, ...]  # all that it named at any time
    former_ids: tuple[str, ...]
    introduced: AuditedCommit | None  # None if the first evidence already has it
    states: Sequence[State | None]  # one for each commit; None before it was introduced, and with no run
    failures: Sequence[Stretch]
    lapses: Sequence[Stretch]
    edits: Sequence[RuleEdit]
    exemptions: Sequence[Exemption]

    @property
    def held(self) -> bool:
        """Whether it held at every commit that has a run. Commits without one are the project's gaps."""
        return not self.failures and not self.lapses and not any(edit.stops for edit in self.edits)

    @property
    def covered(self) -> int:
        """How many commits have a verdict on it, not counting those after it was retired."""
        return sum(state not in (None, "retired") for state in self.states)


class Gap(NamedTuple):
    """A commit with no reliable run."""

    commit: AuditedCommit
    why: str


class KeyInUse(NamedTuple):
    """A trusted key, and the runs that it signed."""

    name: str
    keyid: str
    first: AuditedCommit
    last: AuditedCommit
    runs: int


class ProjectAudit(NamedTuple):
    """One project through the period."""

    project: str
    repository: str  # as it was given
    commits: Sequence[AuditedCommit] = ()
    start: AuditedCommit | None = None  # the last commit before the period that has a reliable run
    gaps: Sequence[Gap] = ()
    signers: Sequence[KeyInUse] = ()
    constraints: Sequence[ConstraintHistory] = ()
    edits: Sequence[RuleEdit] = ()  # of the ledger as a whole, or of a constraint that is in no run
    problems: Sequence[str] = ()  # what else keeps the evidence from being relied on
    timestamps: Sequence[str] = ()  # of the reliable runs, in order of time, if they were required
    last_run: AuditedCommit | None = None  # the last commit that has a reliable run
    files_examined: Mapping[str, int] = {}  # in that run, by constraint
    policies: Sequence[Pin] = ()  # in that run
    policy_versions: Sequence[Pin] = ()  # in any run of the period
    false_copies: Sequence[Pin] = ()  # those versions that do not match the policy's source

    def pin_of(self, policy: str) -> Pin | None:
        """Return the version of a policy that its last run had, if it had one."""
        return next((pin for pin in self.policies if pin.name == policy), None)

    @property
    def held(self) -> bool:
        return all(each.held for each in self.constraints) and not any(edit.stops for edit in self.edits)

    @property
    def exit_status(self) -> int:
        if self.gaps or self.problems:
            return EXIT_UNRELIABLE
        return EXIT_OK if self.held else EXIT_VIOLATED


class Question(NamedTuple):
    """Which commits and constraints an auditor asks about."""

    span: str = "HEAD"  # as `--commits` takes it
    since: str | None = None  # days in UTC, both included
    until: str | None = None
    controls: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    recheck: bool = False

    def matches_controls(self, controls: Iterable[str]) -> bool:
        """Return whether one of these controls was asked about, in any letter case, or none was named."""
        wanted = {control.casefold() for control in self.controls}
        return not wanted or any(control.casefold() in wanted for control in controls)


class Release(NamedTuple):
    """The newest version of a policy."""

    pin: Pin
    is_from_source: bool  # otherwise it is the newest that any of the projects has had


class PeriodAudit(NamedTuple):
    """Several projects through one period."""

    question: Question
    projects: Sequence[ProjectAudit]
    problems: Sequence[str]  # the controls and ids that no project has
    trusted: str  # where the keys came from, in words
    command: str  # gives this audit again
    time: str
    releases: Sequence[Release] = ()

    @property
    def exit_status(self) -> int:
        if self.problems:
            return EXIT_UNRELIABLE
        return max(project.exit_status for project in self.projects)
