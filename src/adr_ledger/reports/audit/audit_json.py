"""An audit as JSON. A question that could not be answered has null."""

import json

from adr_ledger.model.audit import Audit, Currency, Verification
from adr_ledger.model.errors import EXIT_UNRELIABLE, EXIT_VIOLATED
from adr_ledger.model.witnessed import Claim


def render_audit_json(audit: Audit) -> str:
    status = audit.exit_status
    body = {
        "schema": "adr.verification/1",
        "verified": status != EXIT_UNRELIABLE,
        "stop": None if status == EXIT_UNRELIABLE else status == EXIT_VIOLATED,
        "trusted": audit.trusted,
        "commits": audit.commits,
        "missing": list(audit.gaps),
        "witnesses": list(map(_verification_json, audit.verifications)),
        "set_aside": list(map(_verification_json, audit.set_aside)),
    }
    # Indenting is many times slower, and only one witness is short enough to be read by eye.
    return json.dumps(body, indent=2 if len(audit.verifications) <= 1 else None) + "\n"


def _verification_json(verification: Verification) -> dict[str, object]:
    key, currency = verification.key, verification.currency
    intact, signer, stops, results = None, None, [], []
    if verification.damage:
        intact = False
    elif key:
        intact = True
        signer = {"name": key.name, "keyid": key.keyid, "trusted": verification.is_trusted}
    if verification.is_trusted:
        stops = list(verification.stops)
        results = [_claim_json(claim_id, claim) for claim_id, claim in verification.claims]
    return {
        "path": verification.path,
        "verified": verification.reliable,
        "intact": intact,
        "signer": signer,
        "current": currency and _is_current(currency),
        "problems": verification.problems,
        "run": verification.run,
        "complete": verification.complete,
        "observed": verification.observed,
        "comparison": currency and _currency_json(currency),
        "stops": stops,
        "results": results,
    }


def _claim_json(claim_id: str, claim: Claim) -> dict[str, object]:
    keys = ("constraint", "decision", "kind", "verdict", "directive", "basis", "proven")
    numbers = {"files": claim["scope"]["files"], "findings": claim["findings"]["count"]}
    return {**{key: claim.get(key) for key in keys}, "claim": claim_id, **numbers}


def _is_current(currency: Currency) -> bool | None:
    if currency.differences:
        return False
    return True if currency.holds else None


def _currency_json(currency: Currency) -> dict[str, object]:
    return currency._asdict() | {"differences": [each._asdict() for each in currency.differences]}
