"""Reading envelopes: first the envelope, then its signature, and only then its payload.

Every function here raises Refusal for what it cannot accept.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from adr_ledger.formats.public_keys import has_small_order
from adr_ledger.formats.text import decode
from adr_ledger.model.trust import TrustedKey
from adr_ledger.witness.envelope import (
    PAYLOAD_TYPE,
    STATEMENT_TYPE,
    DsseEnvelope,
    InTotoStatement,
    pre_authentication_encoding,
)
from adr_ledger.witness.store import MAX_WITNESS_BYTES
from adr_ledger.witness.strict import (
    Refusal,
    Untrusted,
    check_format,
    check_shape,
    from_base64,
    json_values,
    payload_value,
)

MAX_ENVELOPES = 50_000
MAX_SIGNATURES = 8

SHA256_FORMAT = re.compile(r"[0-9a-f]{64}")
TIME_FORMAT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z")


class Envelope(NamedTuple):
    """A DSSE envelope with its base64 decoded."""

    payload: bytes
    signatures: list[tuple[str, bytes]]  # each after its keyid, which is a hint and may be empty

    @property
    def is_signed(self) -> bool:
        return any(signature for _, signature in self.signatures)


class ParsedStatement(NamedTuple):
    """An in-toto statement whose predicate is still to be checked."""

    predicate_type: str
    subject_name: str
    subject: str  # SHA-256 in hex
    predicate: dict[str, Any]


def parse_envelopes(data: bytes) -> Iterator[Envelope]:
    """Yield the envelopes in a file, of which there must be at least one."""
    if len(data) > MAX_WITNESS_BYTES:
        raise Refusal(f"it is larger than {MAX_WITNESS_BYTES // 2**20} MiB")
    count = 0
    for count, value in enumerate(json_values(decode(data)), 1):
        if count > MAX_ENVELOPES:
            raise Refusal(f"it holds more than {MAX_ENVELOPES:,} envelopes")
        yield _decode_envelope(check_shape(value, DsseEnvelope, "an envelope"))
    if not count:
        raise Refusal("it is empty")


def find_signer(envelope: Envelope, keys: Sequence[TrustedKey]) -> tuple[TrustedKey, bytes]:
    """Return the key that signed an envelope, and its signature. Roles and dates are not checked here."""
    if not envelope.is_signed:
        raise Untrusted("it has no signature")
    message = pre_authentication_encoding(PAYLOAD_TYPE, envelope.payload)
    for hint, signature in envelope.signatures:
        for key in sorted(keys, key=lambda key: key.keyid != hint):
            try:
                _load_public_key(key.key).verify(signature, message)
            except InvalidSignature:
                continue
            return key, signature
    hints = [hint for hint, _ in envelope.signatures if hint]
    for key in keys:
        if key.keyid in hints:
            raise Refusal(f"it was changed after it was signed: the signature of {key.name} does not match")
    if hints:
        raise Untrusted(f"it names the key {hints[0][:60]}, which is not among the trusted keys")
    raise Untrusted("its signature matches none of the trusted keys")


def parse_statement(envelope: Envelope) -> ParsedStatement:
    """Parse an envelope's payload as an in-toto statement with one subject."""
    statement = check_shape(payload_value(envelope.payload), InTotoStatement, "a statement")
    if statement["_type"] != STATEMENT_TYPE:
        raise Refusal(f"it holds a `{statement['_type'][:80]}`, not an in-toto statement")
    if len(statement["subject"]) != 1:
        raise Refusal("a statement must have exactly one subject")
    (subject,) = statement["subject"]
    sha256 = subject["digest"]["sha256"]
    check_format(sha256, SHA256_FORMAT, "sha256", "a subject's digest")
    return ParsedStatement(statement["predicateType"], subject["name"], sha256, statement["predicate"])


def _decode_envelope(envelope: DsseEnvelope) -> Envelope:
    if envelope["payloadType"] != PAYLOAD_TYPE:
        raise Refusal(f"an envelope holds `{envelope['payloadType'][:80]}`, not `{PAYLOAD_TYPE}`")
    if len(envelope["signatures"]) > MAX_SIGNATURES:
        raise Refusal(f"an envelope has more than {MAX_SIGNATURES} signatures")
    signatures = []
    for entry in envelope["signatures"]:
        hint = entry.get("keyid")
        if not isinstance(hint, str):
            hint = ""
        signatures.append((hint, from_base64(entry["sig"], "a signature")))
    return Envelope(from_base64(envelope["payload"], "a payload"), signatures)


@lru_cache(maxsize=256)
def _load_public_key(key: bytes) -> Ed25519PublicKey:
    if has_small_order(key):
        raise Untrusted("the key is a worthless one (of small order): anybody can make its signature")
    return Ed25519PublicKey.from_public_bytes(key)
