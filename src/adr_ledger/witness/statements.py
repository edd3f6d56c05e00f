"""Signing and opening a statement that stands alone, such as a review or an approval."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from adr_ledger.model.trust import TrustedKey, deciding_entry
from adr_ledger.witness.envelope import encode_statement, sign_envelope
from adr_ledger.witness.keys import Signer
from adr_ledger.witness.opening import TIME_FORMAT, find_signer, parse_envelopes, parse_statement
from adr_ledger.witness.strict import Refusal, Untrusted, check_format, check_shape


class SignerAndTime(TypedDict):
    """The keys that `sign_statement` adds to every predicate."""

    signer: str
    time: str


class SignedStatement(NamedTuple):
    """A statement that a trusted key signed."""

    predicate: dict[str, Any]  # the caller checks the shape of all but `signer` and `time`
    subject: str  # SHA-256 in hex
    key: TrustedKey

    def is_about(self, subject: bytes) -> bool:
        return self.subject == hashlib.sha256(subject).hexdigest()


def sign_statement(
    predicate_type: str,
    subject_name: str,
    subject: bytes,
    predicate: Mapping[str, object],
    signer: Signer,
    time: str,
) -> bytes:
    """Return a signed envelope about the bytes of `subject`. The predicate may hold no fractions."""
    signed = {**predicate, **SignerAndTime(signer=signer.keyid, time=time)}
    payload = encode_statement(subject_name, hashlib.sha256(subject).hexdigest(), predicate_type, signed)
    return sign_envelope(payload, signer)


def open_statement(
    data: bytes, predicate_type: str, keys: Sequence[TrustedKey], role: str, time: str, project: str
) -> SignedStatement:
    """Return the one statement in `data` if its key has the role at `time`, or raise Refusal.

    Pass the present time, since the holder of an expired key could write any time into a statement.
    """
    envelope, *others = parse_envelopes(data)
    if others:
        raise Refusal("it holds more than one statement")
    signer, _ = find_signer(envelope, keys)
    key = deciding_entry(keys, signer.keyid, role, time, project)
    if objection := key.objection(role, time, project):
        raise Untrusted(f"the key of {key.name} {objection}")
    statement = parse_statement(envelope)
    if statement.predicate_type != predicate_type:
        raise Refusal(f"it is a `{statement.predicate_type[:80]}`, not a `{predicate_type}`")
    stated = check_shape(statement.predicate, SignerAndTime, "the statement")
    check_format(stated["time"], TIME_FORMAT, "time", "the statement")
    if stated["signer"] != key.keyid:
        raise Refusal("it names another signer than the key that signed it")
    return SignedStatement(statement.predicate, statement.subject, key)
