"""DSSE envelopes around in-toto statements."""

import base64
import hashlib
import json
from collections.abc import Iterable
from typing import Any

from adr_ledger.witness.keys import Signer

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
CLAIM_PREDICATE = "urn:adr-ledger:witness:v1"
RUN_PREDICATE = "urn:adr-ledger:run:v1"
CLAIM_SUBJECT = "scope.b3"
RUN_SUBJECT = "claims"


def pre_authentication_encoding(payload_type: str, payload: bytes) -> bytes:
    kind = payload_type.encode()
    return b"DSSEv1 %d %s %d %s" % (len(kind), kind, len(payload), payload)


def claims_subject(claim_ids: Iterable[str]) -> str:
    """What a run record is about: the SHA-256 of its claims' ids, one a line."""
    return hashlib.sha256("".join(f"{claim_id}\n" for claim_id in claim_ids).encode()).hexdigest()


def statement(subject: str, sha256: str, predicate_type: str, predicate: dict[str, Any]) -> bytes:
    body = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": subject, "digest": {"sha256": sha256}}],
        "predicateType": predicate_type,
        "predicate": predicate,
    }
    return json.dumps(body, separators=(",", ":"), sort_keys=True).encode()


def envelope(payload: bytes, signer: Signer | None) -> bytes:
    if signer is None:
        return wrapped(payload, [])
    return wrapped(
        payload, [(signer.keyid, signer.key.sign(pre_authentication_encoding(PAYLOAD_TYPE, payload)))]
    )


def wrapped(payload: bytes, signatures: Iterable[tuple[str, bytes]]) -> bytes:
    """One line. Other tools reject any field but these."""
    body = {
        "payloadType": PAYLOAD_TYPE,
        "payload": base64.b64encode(payload).decode(),
        "signatures": [{"keyid": keyid, "sig": base64.b64encode(sig).decode()} for keyid, sig in signatures],
    }
    return json.dumps(body, separators=(",", ":")).encode() + b"\n"
