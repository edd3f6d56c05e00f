"""Reviewers' signed judgements of files."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypedDict

from adr_ledger.model.ledger import STATE_FOLDER

REVIEWS_FOLDER = f"{STATE_FOLDER}/reviews"


class ReviewPredicate(TypedDict):
    """The JSON that a reviewer signs."""

    constraint: str
    rule: str  # the address of the rule and its check
    judgement: Literal["accepted", "rejected"]
    model: str | None
    note: str
    files: dict[str, str]  # path to BLAKE3 in hex


class Review(NamedTuple):
    """A review that a trusted key signed."""

    reviewer: str
    accepts: bool
    note: str
    day: str
    is_of_this_rule: bool
    files: Mapping[str, str]  # path to BLAKE3 in hex


class Reviews(NamedTuple):
    """The reviews of one constraint, as the `review` check is handed them."""

    trusted: tuple[Review, ...] = ()
    untrusted: tuple[str, ...] = ()  # why each other statement does not count
    damaged: tuple[str, ...] = ()
    consulted: Mapping[str, str] = {}  # the statements and the trust file: path to BLAKE3 in hex


def reviewable(paths: tuple[str, ...]) -> tuple[str, ...]:
    """Return the paths that are not themselves reviews."""
    return tuple(path for path in paths if not path.startswith(REVIEWS_FOLDER + "/"))
