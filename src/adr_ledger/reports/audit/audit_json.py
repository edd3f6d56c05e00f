"""An audit for programs."""

import json
from typing import Any

from adr_ledger.model.audit import Audit, Currency, Verification
from adr_ledger.model.errors import EXIT_UNRELIABLE, EXIT_VIOLATED

_OF_A_CLAIM = ("constraint", "decision", "kind", "verdict", "directive", "basis", "proven")


def render(audit: Audit) -> str:
    status = audit.exit_status
    body = {
        "schema": "adr.verification/1",
        "verified": status != EXIT_UNRELIABLE,
        "stop": None if status == EXIT_UNRELIABLE else status == EXIT_VIOLATED,
        "trusted": audit.trusted,
        "commits": audit.commits,
        "missing": list(audit.gaps),
        "witnesses": list(map(_witness, audit.verifications)),
        "set_aside": list(map(_witness, audit.set_aside)),
    }
    # Indenting is many times slower, and only one witness is short enough to be read by eye.
    return json.dumps(body, indent=2 if len(audit.verifications) <= 1 else None) + "\n"


def _witness(each: Verification) -> dict[str, Any]:
    is_trusted = each.key is not None and not each.distrust
    return {
        "path": each.path,
        "verified": each.reliable,
        "intact": False if each.damage else True if each.key else None,
        "signer": each.key and {"name": each.key.name, "keyid": each.key.keyid, "trusted": is_trusted},
        "current": each.currency and _is_current(each.currency),
        "problems": [problem for problem in (each.damage, each.distrust, *each.unmet) if problem],
        "run": each.run,
        "complete": each.complete,
        "observed": each.observed or None,
        "comparison": each.currency and _comparison(each.currency),
        "stops": list(each.stops) if is_trusted else [],
        "results": [
            {key: claim[key] for key in _OF_A_CLAIM}
            | {"claim": claim_id, "files": claim["scope"]["files"], "findings": claim["findings"]["count"]}
            for claim_id, claim in (each.claims if is_trusted else ())
        ],
    }


def _is_current(currency: Currency) -> bool | None:
    return False if currency.differences else currency.holds or None


def _comparison(currency: Currency) -> dict[str, Any]:
    return currency._asdict() | {"differences": [each._asdict() for each in currency.differences]}
