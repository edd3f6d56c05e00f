"""Turning a run into the bytes of a witness file: an envelope for each claim, then one for the run record."""

import base64
import hashlib
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, NotRequired, TypedDict

from adr_ledger import __version__
from adr_ledger.formats.digests import address, address_of
from adr_ledger.formats.text import well_formed
from adr_ledger.model.results import Change, Comparison, Result, Run
from adr_ledger.model.witness import Claim, ListDigest, Observed, RecordedChange, RecordedPolicy, RunRecord
from adr_ledger.witness.claims import ManifestHasher, claim_of
from adr_ledger.witness.timestamps import TOKEN_KEYID, request_token

if TYPE_CHECKING:
    from adr_ledger.witness.keys import Signer

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
CLAIM_PREDICATE = "urn:adr-ledger:witness:v1"
RUN_PREDICATE = "urn:adr-ledger:run:v1"
CLAIM_SUBJECT = "scope.b3"
RUN_SUBJECT = "claims"


class _DsseSignature(TypedDict):
    keyid: NotRequired[Any]  # only a hint, so a reader ignores one that is not text
    sig: str


class DsseEnvelope(TypedDict):
    payloadType: str
    payload: str
    signatures: list[_DsseSignature]


class _SubjectDigest(TypedDict):
    sha256: str


class _InTotoSubject(TypedDict):
    name: str
    digest: _SubjectDigest


class InTotoStatement(TypedDict):
    _type: str
    subject: list[_InTotoSubject]
    predicateType: str
    predicate: dict[str, Any]


class AddressedClaim(NamedTuple):
    """A claim that is ready to be signed."""

    id: str
    claim: Claim
    subject: str  # SHA-256 of the manifest


def seal(
    claims: list[AddressedClaim], record: RunRecord, observed: Observed, signer: "Signer | None"
) -> tuple[str, bytes]:
    """Sign the claims and the record, and return the run id and the file's content."""
    lines = []
    for claim_id, claim, subject in claims:
        predicate = {"id": claim_id, "claim": claim, "observed": observed}
        payload = encode_statement(CLAIM_SUBJECT, subject, CLAIM_PREDICATE, predicate)
        lines.append(sign_envelope(payload, signer))
    return _with_record(b"".join(lines), claims, record, observed, signer)


def id_if_sealed_as(
    content: bytes,
    claims: list[AddressedClaim],
    record: RunRecord,
    observed: Observed,
    signer: "Signer | None",
) -> str | None:
    """Return a file's run id if sealing would give this very content, as it can with Ed25519 or no key."""
    if signer:  # the record's signature covers the lines before it, so they need not be signed again
        lines = content[: content.rfind(b"\n", 0, -1) + 1]
        run_id, sealed = _with_record(lines, claims, record, observed, signer)
    else:
        run_id, sealed = seal(claims, record, observed, signer)
    return run_id if sealed == content else None


def _with_record(
    lines: bytes, claims: list[AddressedClaim], record: RunRecord, observed: Observed, signer: "Signer | None"
) -> tuple[str, bytes]:
    """Return the run id, and the claims' lines followed by that of the record."""
    if signer:
        record = {**record, "lines": address(lines)}
    subject = claims_subject(claim.id for claim in claims)
    payload = encode_statement(RUN_SUBJECT, subject, RUN_PREDICATE, {**record, "observed": observed})
    # The record lists the claims, so its timestamp covers them too.
    return address(payload), lines + sign_envelope(payload, signer, stated_time=observed["time"])


def claims_of(run: Run) -> list[AddressedClaim]:
    manifests = ManifestHasher()
    return [addressed_claim(result, run.ledger.config.own_folders, manifests) for result in run.results]


def addressed_claim(
    result: Result,
    own_folders: tuple[str, ...],
    manifests: ManifestHasher,
    findings: ListDigest | None = None,
) -> AddressedClaim:
    """Return a result's claim with its id and subject. `findings` takes the place of the result's own."""
    claim = claim_of(result, own_folders, manifests)
    if findings:
        claim["findings"] = findings
    return AddressedClaim(address_of(claim), claim, manifests.digests(result.outcome.evidence.digests).sha256)


def observed_of(run: Run, signer: "Signer | None", nonce: str) -> Observed:
    return {
        "project": well_formed(run.project),
        "time": run.time,
        "signer": signer.keyid if signer else None,
        "tool": f"adr-ledger {__version__}",
        "run": nonce,
        "commit": run.commit,
        "dirty": run.dirty,
        "mode": "fresh" if run.fresh else "cached",
    }


def record_of(run: Run, claims: list[AddressedClaim]) -> RunRecord:
    record: RunRecord = {
        "constraints": [
            {"constraint": claim["constraint"], "verdict": claim["verdict"], "claim": claim_id}
            for claim_id, claim, _ in claims
        ],
        "ledger": run.ledger.digest,
        "selection": dict(run.selection),
        "directive": run.directive,
    }
    if run.prefix:
        record["root"] = well_formed(run.prefix)
    if run.ledger.policies:
        record["policies"] = [
            RecordedPolicy(name=pin.name, digest=pin.digest, rev=pin.rev, commit=pin.commit, date=pin.date)
            for pin in run.ledger.policies
        ]
    if overruled := [name for name, each in run.ledger.constraints.items() if run.ledger.overruling(each)]:
        record["overruled"] = overruled
    if run.comparison:
        record["base"] = run.comparison.base
        record["changes"] = recorded_changes(run.comparison)
    return record


def recorded_changes(comparison: Comparison) -> list[RecordedChange]:
    """Return the changes to the ledger as a run record lists them."""
    return list(map(_recorded_change, comparison.changes))


def _recorded_change(change: Change) -> RecordedChange:
    recorded: RecordedChange = {
        "constraint": change.constraint,
        "change": change.change,
        "loosens": change.loosens,
        "recorded": change.recorded,
        "detail": well_formed(change.detail),
    }
    if change.reason:
        recorded["reason"] = change.reason
    if change.owner:
        recorded["owner"] = change.owner
    if change.approval:
        recorded["approval"] = change.approval
    return recorded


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


def sign_envelope(payload: bytes, signer: "Signer | None", stated_time: str | None = None) -> bytes:
    """Return the payload in an envelope, which is unsigned if there is no signer.

    Given the time that the payload states, a signer that has a timestamp authority adds its token.
    """
    if signer is None:
        return encode_envelope(payload, {})
    signature = signer.key.sign(pre_authentication_encoding(PAYLOAD_TYPE, payload))
    signatures = {signer.keyid: signature}
    if signer.timestamp_url and stated_time:
        message = stamped_bytes(payload, signature)
        signatures[TOKEN_KEYID] = request_token(signer.timestamp_url, message, stated_time)
    return encode_envelope(payload, signatures)


def stamped_bytes(payload: bytes, signature: bytes) -> bytes:
    """Return what an envelope's timestamp is of: the bytes that were signed, and then the signature."""
    return pre_authentication_encoding(PAYLOAD_TYPE, payload) + signature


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


def pre_authentication_encoding(payload_type: str, payload: bytes) -> bytes:
    """Return the bytes that DSSE signs for a payload."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %s %d %s" % (len(kind), kind, len(payload), payload)
