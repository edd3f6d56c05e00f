"""Runs made in memory from the kept witness, edited and signed again."""

import copy
import json
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from forgery import mended, statements

from adr_ledger.model.trust import TrustedKey
from adr_ledger.witness.keys import signer_of
from adr_ledger.witness.seal import sign_envelope
from adr_ledger.witness.verification import Requirements, verify

SIGNER, OTHER = (signer_of(Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32)) for n in (1, 2))
KEY, OTHER_KEY = (TrustedKey(n, s.public, s.keyid, ("witness",)) for n, s in (("ci", SIGNER), ("ana", OTHER)))
NOW, COMMIT, GONE = "2027-01-02T12:00:00Z", "ab" * 20, object()
(WITNESS,) = Path(__file__).parent.glob("witness/fixtures/v1/*.intoto.jsonl")
*_CLAIMS, _RECORD = statements(WITNESS)
HARD = next(b for b in _CLAIMS if b["predicate"]["claim"]["constraint"] == "baselined")
TENSION = next(b for b in _CLAIMS if b["predicate"]["claim"]["kind"] == "tension")
OBSERVED = HARD["predicate"]["observed"] | {"signer": KEY.keyid, "time": NOW, "commit": COMMIT}
CHANGE = {"constraint": "c", "change": "removed", "detail": "gone", "loosens": True, "recorded": False}
PASSED = {"verdict": "passed", "directive": "continue", "findings.count": 0}
SKIPPED = PASSED | {"verdict": "skipped"}
UNGATED = {"verdict": "ungated", "declaration.check": GONE}


def edit(value, changes):
    for place, new in (changes or {}).items():
        *above, last = (int(key) if key.isdigit() else key for key in place.split("."))
        holder = value
        for key in above:
            holder = holder[key]
        if new is GONE:
            del holder[last]
        else:
            holder[last] = copy.deepcopy(new)


def run(c=None, t=None, record=None, observed=None, after=None):
    """The lines of a run of the hard constraint `c` and the tension `t`. `after` is not made to fit."""
    bodies = copy.deepcopy([HARD, TENSION, _RECORD])
    edit(bodies[0]["predicate"]["claim"], {"constraint": "c", "proven": False} | (c or {}))
    edit(bodies[1]["predicate"]["claim"], {"constraint": "t"} | (t or {}))
    for body in bodies:
        body["predicate"]["observed"] = OBSERVED | {"dirty": False}
        edit(body["predicate"]["observed"], observed)
    edit(mended(bodies)[-1]["predicate"], record)
    edit(bodies, after)
    return [sign_envelope(json.dumps(body).encode(), SIGNER) for body in bodies]


def answers(lines, **policy):
    return verify(b"".join(lines), "f", Requirements([OTHER_KEY, KEY], NOW)._replace(**policy))[0]


def respelled(line, **fields):
    return json.dumps(json.loads(line) | fields).encode()
