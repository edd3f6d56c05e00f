"""What `adr verify` found: whether a witness is intact, trusted and current, and what it says."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from adr_ledger.model.errors import EXIT_OK, EXIT_UNRELIABLE, EXIT_VIOLATED
from adr_ledger.model.trust import TrustedKey
from adr_ledger.model.witnessed import Claim, Observed


class Difference(NamedTuple):
    """One way in which the files differ from those that were witnessed."""

    constraint: str | None  # None for the ledger as a whole
    detail: str
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()


class Currency(NamedTuple):
    """The result of comparing a run with some files."""

    against: str
    compared: int  # constraints
    rechecked: int | None  # of those, the ones whose checks were run again; None if that was not asked
    ledger_compared: bool
    differences: tuple[Difference, ...]
    not_compared: Mapping[str, str]  # why, by constraint

    @property
    def holds(self) -> bool:
        return self.compared > 0 and not self.differences and not self.not_compared


class Verification(NamedTuple):
    """The result of verifying one witness."""

    path: str
    damage: str | None = None  # why it is not intact
    distrust: str | None = None  # why its signature does not count
    # The rest is known only once a listed key's signature has held.
    key: TrustedKey | None = None
    run: str | None = None
    observed: Observed | None = None
    complete: bool = False
    unmet: tuple[str, ...] = ()  # why it is not the witness that was asked for
    claims: Sequence[tuple[str, Claim]] = ()  # those asked about, each after its id
    stops: tuple[str, ...] = ()  # what says stop, other than a verdict
    currency: Currency | None = None

    @property
    def is_trusted(self) -> bool:
        return self.key is not None and not self.distrust

    @property
    def problems(self) -> list[str]:
        """Why it is not to be relied on, apart from any difference from the files."""
        return [problem for problem in (self.damage, self.distrust, *self.unmet) if problem]

    @property
    def reliable(self) -> bool:
        is_current = self.currency is None or self.currency.holds
        return self.key is not None and is_current and not self.problems

    @property
    def says_stop(self) -> bool:
        return bool(self.stops) or any(claim["directive"] == "stop" for _, claim in self.claims)


class Audit(NamedTuple):
    """The result of verifying several witnesses."""

    trusted: str  # where the keys came from, in words
    verifications: Sequence[Verification]
    gaps: Sequence[str] = ()  # what should be there and is not
    commits: int | None = None  # how many needed a run
    set_aside: Sequence[Verification] = ()  # unreliable runs of a commit that also has a reliable one

    @property
    def exit_status(self) -> int:
        if self.gaps or not self.verifications or not all(each.reliable for each in self.verifications):
            return EXIT_UNRELIABLE
        if any(each.says_stop for each in self.verifications):
            return EXIT_VIOLATED
        return EXIT_OK
