"""What records a loosening: a decision that this change accepts, or a revision that it adds."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property

from adr_ledger.formats.dates import days_after, days_until
from adr_ledger.formats.text import one_line
from adr_ledger.model.change import InvalidEntry
from adr_ledger.model.ledger import Constraint, Decision, Ledger, Revision
from adr_ledger.model.moves import Moves
from adr_ledger.verdicts.pairing import former_decision, words_of

_NEVER_IN_FORCE = ("proposed", "rejected")


class Records:
    def __init__(
        self, old: Ledger, new: Ledger, moves: Moves, broken: Sequence[InvalidEntry], today: str
    ) -> None:
        self.old, self.new, self.moves, self.broken, self.today = old, new, moves, broken, today

    @cached_property
    def former(self) -> dict[str, Decision | None]:
        """What each of today's decisions was at the base."""
        decisions = self.new.decisions.items()
        return {name: former_decision(each, self.old, self.new, self.moves) for name, each in decisions}

    @cached_property
    def newly_accepted(self) -> list[Decision]:
        return list(filter(self._is_newly_accepted, self.new.decisions.values()))

    def _is_newly_accepted(self, decision: Decision) -> bool:
        if decision.stated_status != "accepted" and not (
            decision.stated_status == "superseded" and decision.superseded_by
        ):
            return False
        if (former := self.former[decision.id]) and former.stated_status not in _NEVER_IN_FORCE:
            return False
        # A copy of an old decision is not a new one, nor is one that the base held and could not read.
        in_force = (each for each in self.old.decisions.values() if each.stated_status not in _NEVER_IN_FORCE)
        return not any(
            words_of(each) == words_of(decision) and each.date == decision.date for each in in_force
        ) and not any(each.is_decision and _holds(each, decision.title) for each in self.broken)

    def todays_id(self, decision: str) -> str:
        return next(
            (name for name, former in self.former.items() if former and former.id == decision), decision
        )

    def decisions_on(self, old: Constraint) -> list[str]:
        """The newly accepted decisions that supersede or amend the one that it came from at the base."""
        name = self.todays_id(old.decision)
        return [each.id for each in self.newly_accepted if name in (*each.supersedes, *each.amends)]

    def new_revision(self, old: Constraint, new: Constraint) -> Revision | None:
        """Redating, rewording or doubling an old entry adds none."""
        entries = {
            e
            for e in new.revisions
            if e in old.revisions or not any(_holds(b, e.reason) for b in self.broken)
        }
        added = entries.difference(old.revisions)
        return max(added) if len(entries) > len(set(old.revisions)) else None

    @property
    def max_waiver_days(self) -> int:
        """A change cannot raise the limit for its own waivers."""
        return min(self.old.config.max_waiver_days, self.new.config.max_waiver_days)

    @property
    def last_waiver_day(self) -> str:
        return days_after(self.today, min(self.max_waiver_days, days_until(date.max.isoformat(), self.today)))

    def cover_broken(self, broken: InvalidEntry) -> bool:
        """What it enforced is unknown, so any new decision on an older one will do."""
        successors = [
            constraint
            for constraint in self.new.constraints.values()
            if constraint.id == broken.id or (not broken.id and _holds(broken, constraint.id))
        ]
        return any(
            not _holds(broken, entry.reason) for each in successors for entry in each.revisions
        ) or any(each.amends or each.supersedes for each in self.newly_accepted)


def _holds(broken: InvalidEntry, text: str) -> bool:
    return one_line(text) in one_line(broken.text)
