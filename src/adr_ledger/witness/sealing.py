"""A run as the bytes of a witness file: an envelope for each claim, and last one for the run."""

from typing import Any, NamedTuple

from adr_ledger import __version__
from adr_ledger.formats.digests import address, address_of
from adr_ledger.formats.text import well_formed
from adr_ledger.model.run import Result, Run
from adr_ledger.witness.claims import Claim, Manifests, claim_of
from adr_ledger.witness.envelope import (
    CLAIM_PREDICATE,
    CLAIM_SUBJECT,
    RUN_PREDICATE,
    RUN_SUBJECT,
    claims_subject,
    envelope,
    statement,
)
from adr_ledger.witness.keys import Signer


class Claimed(NamedTuple):
    id: str
    claim: Claim
    subject: str  # SHA-256 of the manifest


def claims_of(run: Run) -> list[Claimed]:
    manifests = Manifests()
    return [claimed(result, run.ledger.config.own_folders, manifests) for result in run.results]


def claimed(
    result: Result, own_folders: tuple[str, ...], manifests: Manifests, told: Claim | None = None
) -> Claimed:
    """`told` holds parts that are known from another claim and not from the result."""
    claim = claim_of(result, own_folders, manifests) | (told or {})
    return Claimed(address_of(claim), claim, manifests.digests(result.outcome.evidence.digests)[1])


def observed_of(run: Run, signer: Signer | None, nonce: str) -> dict[str, Any]:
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


def record_of(run: Run, claims: list[Claimed]) -> dict[str, Any]:
    """The run's predicate, less what was observed."""
    record: dict[str, Any] = {
        "constraints": [
            {"constraint": c.claim["constraint"], "verdict": c.claim["verdict"], "claim": c.id}
            for c in claims
        ],
        "ledger": run.ledger.digest,
        "selection": dict(run.selection),
        "directive": run.directive,
    }
    return record | changes_of(run)


def changes_of(run: Run) -> dict[str, Any]:
    if not run.comparison:
        return {}
    changes = [
        {key: getattr(change, key) for key in ("constraint", "change", "loosens", "recorded")}
        | {"detail": well_formed(change.detail)}
        for change in run.comparison.changes
    ]
    return {"base": run.comparison.base, "changes": changes}


def seal(
    claims: list[Claimed], record: dict[str, Any], observed: dict[str, Any], signer: Signer | None
) -> tuple[str, bytes]:
    """The run id and the file."""
    payloads = [
        statement(
            CLAIM_SUBJECT, c.subject, CLAIM_PREDICATE, {"id": c.id, "claim": c.claim, "observed": observed}
        )
        for c in claims
    ]
    listed = claims_subject(c.id for c in claims)
    payloads.append(statement(RUN_SUBJECT, listed, RUN_PREDICATE, record | {"observed": observed}))
    return address(payloads[-1]), b"".join(envelope(payload, signer) for payload in payloads)
