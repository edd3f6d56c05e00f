"""Reviewers' signed judgements, as the `review` check is handed them."""

from collections.abc import Mapping
from typing import NamedTuple

from adr_ledger.model.ledger import STATE_FOLDER

REVIEWS_FOLDER = f"{STATE_FOLDER}/reviews"


class Review(NamedTuple):
    reviewer: str
    accepts: bool
    note: str
    day: str
    is_of_this_rule: bool
    files: Mapping[str, str]  # path to BLAKE3 in hex


class Reviews(NamedTuple):
    trusted: tuple[Review, ...] = ()
    untrusted: tuple[str, ...] = ()  # why each other statement does not count
    damaged: tuple[str, ...] = ()
    consulted: Mapping[str, str] = {}  # the statements and the trust file: path to BLAKE3 in hex


def reviewable(paths: tuple[str, ...]) -> tuple[str, ...]:
    """A review cannot be of itself."""
    return tuple(path for path in paths if not path.startswith(REVIEWS_FOLDER + "/"))
