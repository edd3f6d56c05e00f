"""Trusted keys, and the reviews that were signed with them."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypedDict

from adr_ledger.model.ledger import STATE_FOLDER

WITNESS_ROLE = "witness"
APPROVER_ROLE = "approver"
REVIEWS_FOLDER = f"{STATE_FOLDER}/reviews"


class TrustedKey(NamedTuple):
    """An entry of a trust file."""

    name: str
    key: bytes  # the 32 bytes of an Ed25519 public key
    keyid: str
    roles: tuple[str, ...]
    project: str | None = None
    valid_from: str | None = None  # dates in UTC, both included
    valid_until: str | None = None
    revoked: bool = False
    is_bare: bool = False  # the user gave the key itself, and no entry that says what it is for

    @property
    def label(self) -> str:
        return f"{self.name} ({self.keyid})"

    def objection(self, role: str, time: str, project: str | None) -> str | None:
        """Return why the key may not sign in this role, at this time, for this project; or None if it may."""
        day = time[:10]
        if self.revoked:
            return "is revoked, so nothing that it signed counts"
        if role not in self.roles:
            return f"does not have the role `{role}`"
        if self.project is not None and self.project != project:
            return f"is trusted for the project `{self.project}`, not for `{project}`"
        if self.valid_from and day < self.valid_from:
            return f"is valid only from {self.valid_from}, not on {day}"
        if self.valid_until and day > self.valid_until:
            return f"is valid only until {self.valid_until}, not on {day}"
        return None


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


def deciding_entry(
    keys: Iterable[TrustedKey], keyid: str, role: str, time: str, project: str | None
) -> TrustedKey:
    """Return the entry that decides whether a key may sign, since a key may be listed more than once.

    A revocation beats every grant, and a grant beats the rest.
    """
    entries = [key for key in keys if key.keyid == keyid]
    revocations = [key for key in entries if key.revoked]
    grants = [key for key in entries if key.objection(role, time, project) is None]
    return (revocations or grants or entries)[0]


def reviewable(paths: tuple[str, ...]) -> tuple[str, ...]:
    """Return the paths that are not themselves reviews."""
    return tuple(path for path in paths if not path.startswith(REVIEWS_FOLDER + "/"))
