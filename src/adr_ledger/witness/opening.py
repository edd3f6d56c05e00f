"""From bytes to statements: the envelope, then its signature, and only then its payload."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from adr_ledger.formats.public_keys import has_small_order
from adr_ledger.formats.text import decode
from adr_ledger.model.trust import TrustedKey
from adr_ledger.witness.envelope import PAYLOAD_TYPE, STATEMENT_TYPE, pre_authentication_encoding
from adr_ledger.witness.store import MAX_WITNESS_BYTES
from adr_ledger.witness.strict import Refusal, Untrusted, from_base64, json_values, payload_value, shaped

MAX_ENVELOPES = 50_000
MAX_SIGNATURES = 8

SHA256 = re.compile(r"[0-9a-f]{64}")
TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z")


class Envelope(NamedTuple):
    payload: bytes
    signatures: tuple[tuple[str, bytes], ...]  # each with its keyid, which is a hint and may be empty

    @property
    def is_signed(self) -> bool:
        return any(signature for _, signature in self.signatures)


class Statement(NamedTuple):
    predicate_type: str
    subject_name: str
    subject: str  # SHA-256 in hex
    predicate: dict[str, Any]


def envelopes_in(data: bytes) -> list[Envelope]:
    return list(each_envelope(data))


def each_envelope(data: bytes) -> Iterator[Envelope]:
    """At least one. Raises Refusal, as do the other functions here."""
    if len(data) > MAX_WITNESS_BYTES:
        raise Refusal(f"it is larger than {MAX_WITNESS_BYTES // 2**20} MiB")
    count = 0
    for count, value in enumerate(json_values(decode(data)), 1):
        if count > MAX_ENVELOPES:
            raise Refusal(f"it holds more than {MAX_ENVELOPES:,} envelopes")
        yield _envelope(value)
    if not count:
        raise Refusal("it is empty")


def signature_under(envelope: Envelope, key: TrustedKey) -> bytes:
    """For an envelope that this key is known to have signed."""
    message = pre_authentication_encoding(PAYLOAD_TYPE, envelope.payload)
    return next(signature for _, signature in envelope.signatures if _holds(key.key, signature, message))


def signer_among(envelope: Envelope, keys: Sequence[TrustedKey]) -> TrustedKey:
    """A listed key under which a signature holds. Whether that key counts is not asked here."""
    if not envelope.is_signed:
        raise Untrusted("it has no signature")
    message = pre_authentication_encoding(PAYLOAD_TYPE, envelope.payload)
    for hint, signature in envelope.signatures:
        for key in sorted(keys, key=lambda key: key.keyid != hint):
            if _holds(key.key, signature, message):
                return key
    hints = [hint for hint, _ in envelope.signatures if hint]
    if named := next((key for key in keys if key.keyid in hints), None):
        raise Refusal(f"it was changed after it was signed: the signature of {named.name} does not match")
    if hints:
        raise Untrusted(f"it names the key {hints[0][:60]}, which is not among the trusted keys")
    raise Untrusted("its signature matches none of the trusted keys")


def statement_in(envelope: Envelope) -> Statement:
    fields = {"_type": str, "subject": list, "predicateType": str, "predicate": dict}
    body = shaped(payload_value(envelope.payload), "a statement", fields)
    if body["_type"] != STATEMENT_TYPE:
        raise Refusal(f"it holds a `{body['_type'][:80]}`, not an in-toto statement")
    if len(body["subject"]) != 1:
        raise Refusal("a statement must have exactly one subject")
    subject = shaped(body["subject"][0], "a subject", {"name": str, "digest": dict})
    digest = shaped(subject["digest"], "a subject's digest", {"sha256": SHA256})
    return Statement(body["predicateType"], subject["name"], digest["sha256"], body["predicate"])


def _envelope(value: Any) -> Envelope:
    body = shaped(value, "an envelope", {"payloadType": str, "payload": str, "signatures": list})
    if body["payloadType"] != PAYLOAD_TYPE:
        raise Refusal(f"an envelope holds `{body['payloadType'][:80]}`, not `{PAYLOAD_TYPE}`")
    if len(body["signatures"]) > MAX_SIGNATURES:
        raise Refusal(f"an envelope has more than {MAX_SIGNATURES} signatures")
    signatures = []
    for entry in body["signatures"]:
        signature = from_base64(shaped(entry, "a signature", {"sig": str})["sig"], "a signature")
        signatures.append((hint if type(hint := entry.get("keyid")) is str else "", signature))
    return Envelope(from_base64(body["payload"], "a payload"), tuple(signatures))


def _holds(key: bytes, signature: bytes, message: bytes) -> bool:
    try:
        _usable(key).verify(signature, message)
    except InvalidSignature:
        return False
    return True


@lru_cache(maxsize=256)
def _usable(key: bytes) -> Ed25519PublicKey:
    if has_small_order(key):
        raise Untrusted("the key is a worthless one (of small order): anybody can make its signature")
    return Ed25519PublicKey.from_public_bytes(key)
