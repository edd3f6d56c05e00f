"""What `adr watch` learns each time that it checks."""

from collections.abc import Sequence
from typing import NamedTuple

from adr_ledger.model.outcome import Finding
from adr_ledger.model.run import Result, Run


class Transition(NamedTuple):
    """One constraint, from one round to the next."""

    constraint: str
    before: Result | None  # None for a constraint that is new
    after: Result | None  # None for one that was removed
    new: Sequence[Finding] = ()
    fixed: Sequence[Finding] = ()


class Round(NamedTuple):
    """A run, or the error that stood in its way."""

    time: str
    run: Run | None = None
    transitions: Sequence[Transition] = ()
    notices: Sequence[str] = ()  # those that the round before did not have
    error: str | None = None
