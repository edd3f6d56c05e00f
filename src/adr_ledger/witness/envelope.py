"""Writing DSSE envelopes around in-toto statements."""

import base64
import hashlib
import json
from collections.abc import Iterable
from typing import Any, NotRequired, TypedDict

from adr_ledger.witness.keys import Signer

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
CLAIM_PREDICATE = "urn:adr-ledger:witness:v1"
RUN_PREDICATE = "urn:adr-ledger:run:v1"
CLAIM_SUBJECT = "scope.b3"
RUN_SUBJECT = "claims"


class DsseSignature(TypedDict):
    keyid: NotRequired[Any]  # only a hint, so a reader ignores one that is not text
    sig: str


class DsseEnvelope(TypedDict):
    payloadType: str
    payload: str
    signatures: list[DsseSignature]


class SubjectDigest(TypedDict):
    sha256: str


class InTotoSubject(TypedDict):
    name: str
    digest: SubjectDigest


class InTotoStatement(TypedDict):
    _type: str
    subject: list[InTotoSubject]
    predicateType: str
    predicate: dict[str, Any]


def pre_authentication_encoding(payload_type: str, payload: bytes) -> bytes:
    """Return the bytes that DSSE signs for a payload."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %s %d %s" % (len(kind), kind, len(payload), payload)


def claims_subject(claim_ids: Iterable[str]) -> str:
    """Return the subject of a run record: the SHA-256 of its claims' ids, one a line."""
    return hashlib.sha256("".join(f"{claim_id}\n" for claim_id in claim_ids).encode()).hexdigest()


def encode_statement(subject: str, sha256: str, predicate_type: str, predicate: dict[str, Any]) -> bytes:
    """Return the payload of an in-toto statement with one subject."""
    statement: InTotoStatement = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": subject, "digest": {"sha256": sha256}}],
        "predicateType": predicate_type,
        "predicate": predicate,
    }
    return json.dumps(statement, separators=(",", ":"), sort_keys=True).encode()


def sign_envelope(payload: bytes, signer: Signer | None) -> bytes:
    """Return the payload in an envelope, which is unsigned if there is no signer."""
    if signer is None:
        return encode_envelope(payload, {})
    signature = signer.key.sign(pre_authentication_encoding(PAYLOAD_TYPE, payload))
    return encode_envelope(payload, {signer.keyid: signature})


def encode_envelope(payload: bytes, signatures: dict[str, bytes]) -> bytes:
    """Return an envelope as one line, given its signatures by keyid. Other tools reject any further field."""
    envelope: DsseEnvelope = {
        "payloadType": PAYLOAD_TYPE,
        "payload": base64.b64encode(payload).decode(),
        "signatures": [
            {"keyid": keyid, "sig": base64.b64encode(signature).decode()}
            for keyid, signature in signatures.items()
        ],
    }
    return json.dumps(envelope, separators=(",", ":")).encode() + b"\n"
