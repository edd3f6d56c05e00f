"""A signed run, and the means to take it apart and forge another."""

import base64
import json
from pathlib import Path

from sandbox import NO_TODO

from adr_ledger.formats.digests import address_of
from adr_ledger.run.trust import as_witness_key
from adr_ledger.witness import keys, verification
from adr_ledger.witness.seal import PAYLOAD_TYPE, claims_subject, pre_authentication_encoding

TENSION = {
    "kind": "tension",
    "scope": "src",
    "poles": {"a": {"means": "A", "measure": {"type": "text", "count": "a"}}, "b": {"means": "B"}},
    "reference": {"a": 1},
}


def key_pair(repo, name="ci"):
    """The private key's path, outside the project. The public half is beside it, with `.pub`."""
    path = repo.root.parent / name
    if not path.exists():
        keys.generate_pair(str(path))
    return str(path)


def signed_run(repo, *options, key="ci"):
    """The path of a new witness."""
    return repo.root / repo.validate("--key", key_pair(repo, key), *options).json["witness"]["path"]


def verify(repo, *options, key="ci", **how):
    return repo.adr("verify", "--key", key_pair(repo, key) + ".pub", *options, **how)


def three_claims(repo):
    """A witness of the hard constraints `c` and `d`, and the tension `t`."""
    repo.write({"src/a.py": "a\n"}).constraints(NO_TODO, NO_TODO | {"id": "d"}, TENSION | {"id": "t"})
    return signed_run(repo)


def refused(repo, path, cause, *options):
    done = verify(repo, path, *options)
    assert done.exit == 4, done.out + done.err
    assert cause.lower() in done.out.lower()
    assert "Not to be relied on" in done.out


def policy_of(repo):
    key = as_witness_key("ci", keys.public_key_in(key_pair(repo) + ".pub"))
    return verification.Requirements([key], "2027-01-02T00:00:00Z")


def envelopes(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def statements(path):
    return [json.loads(base64.b64decode(envelope["payload"])) for envelope in envelopes(path)]


def sealed(payload, key, payload_type=PAYLOAD_TYPE):
    """An envelope with a good signature, whatever the payload."""
    signer = keys.explicit_signer(key)
    payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    signature = signer.key.sign(pre_authentication_encoding(payload_type, payload))
    return {
        "payloadType": payload_type,
        "payload": base64.b64encode(payload).decode(),
        "signatures": [{"keyid": signer.keyid, "sig": base64.b64encode(signature).decode()}],
    }


def saved(repo, lines, name="forged.intoto.jsonl"):
    path = repo.root.parent / name
    path.write_text("".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines))
    return path


def mended(bodies):
    """The same statements, with their ids and the record made to fit their claims."""
    *predicates, record = (body["predicate"] for body in bodies)
    for predicate in predicates:
        predicate["id"] = address_of(predicate["claim"])
    record["constraints"] = [
        {"constraint": p["claim"]["constraint"], "verdict": p["claim"]["verdict"], "claim": p["id"]}
        for p in predicates
    ]
    directives = {p["claim"]["directive"] for p in predicates}
    record["directive"] = next(d for d in ("stop", "rectify", "continue") if d in directives)
    bodies[-1]["subject"][0]["digest"]["sha256"] = claims_subject(p["id"] for p in predicates)
    return bodies


def resigned(repo, path, *, claim=None, observed=None, record=None, constraint="c", mend=True):
    """What the holder of the key could make of a run. With `mend`, ids and the record are made to fit."""
    *claims, last = bodies = statements(path)
    for body in claims:
        if body["predicate"]["claim"]["constraint"] == constraint:
            body["predicate"]["claim"] |= claim or {}
    if mend:
        mended(bodies)
    last["predicate"] |= record or {}
    for body in bodies:
        body["predicate"]["observed"] |= observed or {}
    return saved(repo, [sealed(body, key_pair(repo)) for body in bodies])


PASSED = {"verdict": "passed", "directive": "continue", "findings": {"count": 0, "digest": address_of([])}}
