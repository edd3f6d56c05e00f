"""The entries of `adr backlog`."""

from typing import NamedTuple


class BacklogItem(NamedTuple):
    """Something that should be put right, though it does not fail the run."""

    kind: str  # a verdict whose directive is rectify, or `stale`, `review` or `tripped`
    id: str  # of the constraint; for `review`, of the decision
    what: str
    since: str | None  # a date; None if nothing on record says
    action: str  # what a person has to do
    command: str  # settles it, or after the action shows that it is settled
    path: str  # where it is declared
    line: int
