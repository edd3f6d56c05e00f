"""Turning a run into the bytes of a witness file: an envelope for each claim, then one for the run record."""

from typing import NamedTuple

from adr_ledger import __version__
from adr_ledger.formats.digests import address, address_of
from adr_ledger.formats.text import well_formed
from adr_ledger.model.change import Comparison
from adr_ledger.model.run import Result, Run
from adr_ledger.model.witnessed import Claim, ListDigest, Observed, RecordedChange, RunRecord
from adr_ledger.witness.claims import ManifestHasher, claim_of
from adr_ledger.witness.envelope import (
    CLAIM_PREDICATE,
    CLAIM_SUBJECT,
    RUN_PREDICATE,
    RUN_SUBJECT,
    claims_subject,
    encode_statement,
    sign_envelope,
)
from adr_ledger.witness.keys import Signer


class AddressedClaim(NamedTuple):
    """A claim that is ready to be signed."""

    id: str
    claim: Claim
    subject: str  # SHA-256 of the manifest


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


def observed_of(run: Run, signer: Signer | None, nonce: str) -> Observed:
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
    if run.comparison:
        record["base"] = run.comparison.base
        record["changes"] = recorded_changes(run.comparison)
    return record


def recorded_changes(comparison: Comparison) -> list[RecordedChange]:
    """Return the changes to the ledger as a run record lists them."""
    return [
        {
            "constraint": change.constraint,
            "change": change.change,
            "loosens": change.loosens,
            "recorded": change.recorded,
            "detail": well_formed(change.detail),
        }
        for change in comparison.changes
    ]


def seal(
    claims: list[AddressedClaim], record: RunRecord, observed: Observed, signer: Signer | None
) -> tuple[str, bytes]:
    """Sign the claims and the record, and return the run id and the file's content."""
    payloads = []
    for claim_id, claim, subject in claims:
        predicate = {"id": claim_id, "claim": claim, "observed": observed}
        payloads.append(encode_statement(CLAIM_SUBJECT, subject, CLAIM_PREDICATE, predicate))
    subject = claims_subject(claim.id for claim in claims)
    payloads.append(encode_statement(RUN_SUBJECT, subject, RUN_PREDICATE, {**record, "observed": observed}))
    return address(payloads[-1]), b"".join(sign_envelope(payload, signer) for payload in payloads)
