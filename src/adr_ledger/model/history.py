"""How past commits fare under today's rules."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from adr_ledger.model.ledger import Constraint
from adr_ledger.model.verdict import NOTHING_EXAMINED, Verdict


class Commit(NamedTuple):
    id: str
    date: str  # the day on which it was committed, in UTC
    subject: str


class PastResult(NamedTuple):
    """One constraint's verdict on one commit."""

    constraint: str
    verdict: Verdict
    findings: int
    covered: int  # how many of the findings today's waivers and baseline cover
    counts: dict[str, int] | None  # a tension's, by pole
    reason: str | None

    @property
    def measured_counts(self) -> dict[str, int]:
        """The counts, unless they are zero only because there was nothing to examine."""
        if self.verdict in NOTHING_EXAMINED:
            return {}
        return self.counts or {}


class Point(NamedTuple):
    """One commit, judged."""

    commit: Commit
    results: Mapping[str, PastResult]  # by constraint


class History(NamedTuple):
    """Some constraints' results over the first-parent commits that lead to HEAD."""

    constraints: Sequence[Constraint]
    points: Sequence[Point]  # oldest first
    commits: int  # how many the points were chosen from
    # For each constraint that HEAD violates, the commit since which every commit has violated it.
    broke_at: Mapping[str, Commit]
    notices: tuple[str, ...] = ()
