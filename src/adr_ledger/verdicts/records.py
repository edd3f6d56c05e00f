"""What records a loosening: a decision that this change accepts, or a revision that it adds."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property

from adr_ledger.formats.dates import days_after, days_until
from adr_ledger.formats.text import one_line
from adr_ledger.model.change import InvalidEntry
from adr_ledger.model.ledger import Constraint, Decision, Ledger, Revision, Status
from adr_ledger.model.moves import Moves
from adr_ledger.verdicts.pairing import former_decision, words_of

_NEVER_IN_FORCE: frozenset[Status] = frozenset({"proposed", "rejected"})


class Records:
    """The ledger at the base (`old`) and today's (`new`), and the reasons on record between them."""

    def __init__(
        self, old: Ledger, new: Ledger, moves: Moves, invalid: Sequence[InvalidEntry], today: str
    ) -> None:
        self.old = old
        self.new = new
        self.moves = moves
        self.invalid = invalid
        self.today = today
        # A change cannot raise the limit for its own waivers.
        self.max_waiver_days = min(old.config.max_waiver_days, new.config.max_waiver_days)

    @cached_property
    def former(self) -> dict[str, Decision]:
        """What today's decisions were at the base, by today's ids. A new decision is not among them."""
        found = {}
        for name, decision in self.new.decisions.items():
            if former := former_decision(decision, self.old, self.new, self.moves):
                found[name] = former
        return found

    @cached_property
    def newly_accepted(self) -> list[Decision]:
        """The decisions that this change puts in force for the first time."""
        return list(filter(self._is_newly_accepted, self.new.decisions.values()))

    def _is_newly_accepted(self, decision: Decision) -> bool:
        has_successor = decision.stated_status == "superseded" and decision.superseded_by
        if decision.stated_status != "accepted" and not has_successor:
            return False
        if decision.id in self.former and _was_ever_in_force(self.former[decision.id]):
            return False
        # A copy of an old decision is not a new one, nor is one that the base held and could not read.
        for old in filter(_was_ever_in_force, self.old.decisions.values()):
            if words_of(old) == words_of(decision) and old.date == decision.date:
                return False
        return not any(entry.is_decision and _mentions(entry, decision.title) for entry in self.invalid)

    def todays_id(self, old_id: str) -> str:
        """Return the id that one of the base's decisions has today."""
        return next((name for name, former in self.former.items() if former.id == old_id), old_id)

    def decisions_on(self, old: Constraint) -> list[str]:
        """Return the newly accepted decisions that supersede or amend this constraint's decision."""
        name = self.todays_id(old.decision)
        return [each.id for each in self.newly_accepted if name in (*each.supersedes, *each.amends)]

    def new_revision(self, old: Constraint, new: Constraint) -> Revision | None:
        """Return the latest revision that this change adds. Redating, rewording or doubling one adds none."""
        before, after = set(old.revisions), set(new.revisions)
        added = [
            revision
            for revision in after - before
            if not any(_mentions(entry, revision.reason) for entry in self.invalid)
        ]
        return max(added) if len(added) > len(before - after) else None

    @property
    def last_waiver_day(self) -> str:
        """The last day to which a new waiver may run on its own reason, without a decision."""
        days_in_calendar = days_until(date.max.isoformat(), self.today)
        return days_after(self.today, min(self.max_waiver_days, days_in_calendar))

    def accounts_for(self, entry: InvalidEntry) -> bool:
        """Return whether the change records a reason for replacing what the base could not read.

        What the entry enforced is unknown, so any new decision on an older one will do.
        """
        for constraint in self.new.constraints.values():
            is_successor = constraint.id == entry.id if entry.id else _mentions(entry, constraint.id)
            if is_successor and any(not _mentions(entry, each.reason) for each in constraint.revisions):
                return True
        return any(decision.amends or decision.supersedes for decision in self.newly_accepted)


def _was_ever_in_force(decision: Decision) -> bool:
    return decision.stated_status not in _NEVER_IN_FORCE


def _mentions(entry: InvalidEntry, text: str) -> bool:
    return one_line(text) in one_line(entry.text)
