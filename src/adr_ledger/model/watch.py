"""What `adr watch` finds each time that it checks."""

from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.model.outcome import Finding
from adr_ledger.model.run import Result, Run


class Transition(NamedTuple):
    """How one constraint's result changed between two checks."""

    constraint: str
    before: Result | None  # None for a constraint that is new
    after: Result | None  # None for one that was removed
    new: Sequence[Finding] = ()
    fixed: Sequence[Finding] = ()


class WatchUpdate(NamedTuple):
    """The outcome of one check: a run and what changed in it, or the error that prevented it."""

    time: str
    run: Run | None = None
    transitions: Sequence[Transition] = ()
    notices: Sequence[str] = ()  # those that the previous check did not have
    error: str | None = None
