"""The verifier as a function of bytes, keys and time: every rule, at its boundary. No files are written."""

import base64
import copy
import json
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from forgery import mended, statements

from adr_ledger.model.trust import TrustedKey, deciding_entry
from adr_ledger.witness import opening, reading, strict
from adr_ledger.witness.envelope import envelope
from adr_ledger.witness.keys import signer_of
from adr_ledger.witness.statements import open_statement, sign_statement
from adr_ledger.witness.strict import Refusal, Untrusted
from adr_ledger.witness.verification import Policy, verify

SIGNER, OTHER = (signer_of(Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32)) for n in (1, 2))
KEY, OTHER_KEY = (TrustedKey(n, s.public, s.keyid, ("witness",)) for n, s in (("ci", SIGNER), ("ana", OTHER)))
NOW, COMMIT, GONE = "2027-01-02T12:00:00Z", "ab" * 20, object()
(WITNESS,) = Path(__file__).parent.glob("fixtures/v1/*.intoto.jsonl")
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
    return [envelope(json.dumps(body).encode(), SIGNER) for body in bodies]


def answers(lines, **policy):
    return verify(b"".join(lines), "f", Policy([OTHER_KEY, KEY], NOW)._replace(**policy))[0]


def respelled(line, **fields):
    return json.dumps(json.loads(line) | fields).encode()


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"c": {"verdict": "steady"}}, "a hard constraint cannot be `steady`"),
        ({"t": {"verdict": "passed"}}, "a tension cannot be"),
        ({"c": {"directive": "continue"}}, "does not follow"),
        ({"c": {"declaration.poles": {}}}, "not of the kind"),
        ({"t": {"declaration.check": {"type": "text"}}}, "not of the kind"),
        ({"c": {"verdict": "ungated"}}, "whether it has a check"),
        ({"c": {"declaration.check": GONE}}, "whether it has a check"),
        ({"c": {"basis": "attested"}}, "the basis"),
        ({"c": {"declaration.check.type": "review"}}, "the basis"),
        ({"c": {"declaration.check.type": 1}}, "`type` in a check is malformed"),
        ({"c": PASSED | {"findings.count": 1}}, "number of findings"),
        ({"c": {"findings.count": 0}}, "number of findings"),
        ({"c": {"verdict": "violated", "directive": "stop", "findings.count": 0}}, "number of findings"),
        ({"c": PASSED | {"scope.files": 0}}, "without having examined"),
        ({"t": {"verdict": "steady", "directive": "continue", "scope.files": 0}}, "without having examined"),
        ({"t": {"verdict": "steady", "directive": "continue", "counts": GONE}}, "without having counted"),
        ({"t": {"counts": {}}}, "without having counted"),
        ({"c": PASSED | {"verdict": "empty"}}, "does not allow"),
        ({"c": {"inputs.baseline": GONE}}, "neither a waiver nor a baseline"),
        ({"c": {"proven": True, "inputs": {"baseline": ""}}}, "has none"),
        ({"c": {"proven": 0}}, "`proven` in a claim is malformed"),
        ({"c": {"kind": "harder"}}, "`kind`"),
        ({"c": {"declaration.rule": GONE}}, "`rule` in the declaration is missing"),
        ({"t": {"declaration.poles": {"a": 1}}}, "a pole is not"),
        ({"t": {"declaration.poles": []}}, "`poles`"),
        ({"t": {"counts": {"a": "1"}}}, "the counts"),
        ({"t": {"counts": [1]}}, "`counts`"),
        ({"c": {"findings.digest": "x"}}, "the findings"),
        ({"c": {"inputs.decision": 1}}, "the inputs"),
        ({"c": {"scope.manifest": None}}, "the scope"),
        *(({"c": {f"scope.{key}": "x"}}, "the scope") for key in ("unread", "partial", "missing")),
        ({"c": {"scope.unread": [{"path": "x"}]}}, "an unread file"),
        ({"c": {"scope.unread": [{"path": "..", "cause": ""}]}}, "leads out"),
        *(({"c": {"scope.partial": [path]}}, "leads out") for path in ("/x", "a/../b", 1)),
        ({"c": {"folders": ["/"]}}, "leads out"),
        ({"c": {"declaration.scope": {"exclude": ["../x"]}}}, "in the claim for `c`"),
        ({"c": {"declaration.scope": {"include": "x"}}}, "a scope"),
        ({"c": {"declaration.scope": []}}, "a scope"),
        ({"t": {"declaration.poles.x": {"scope": {"include": ["/x"]}}}}, "in the claim for `t`"),
        ({"observed": {"time": "2027-02-30T00:00:00Z"}}, "not a time"),
        ({"observed": {"commit": COMMIT + "0"}}, "`commit`"),
        ({"observed": {"signer": OTHER.keyid}}, "as its signer"),
        ({"after": {"1.predicate.observed.run": "x"}}, "different runs"),
        ({"after": {"0.predicate.id": "x"}}, "the id or the subject"),
        ({"after": {"0.subject.0.name": "x"}}, "the id or the subject"),
        ({"after": {"0.subject.0.digest.sha256": "x"}}, "a subject's digest"),
        ({"after": {"0.subject.0": 1}}, "a subject is not"),
        ({"after": {"0.subject": HARD["subject"] * 2}}, "exactly one subject"),
        ({"after": {"0._type": "x"}}, "not an in-toto statement"),
        ({"after": {"0.predicate": []}}, "`predicate`"),
        ({"after": {"0.predicateType": "urn:adr-ledger:witness:v2"}}, "a newer version"),
        ({"after": {"2.subject.0.name": "x"}}, "not the list of its claims"),
        ({"after": {"2.subject.0.digest.sha256": "0" * 64}}, "not the list of its claims"),
        ({"record": {"constraints.0.verdict": "passed"}}, "not the one that the run record lists"),
        ({"record": {"constraints.0.claim": "blake3:" + "0" * 64}}, "not the one that the run record lists"),
        ({"record": {"constraints.1.constraint": "c"}}, "twice"),
        ({"record": {"constraints.1": GONE}}, "not in the run record"),
        ({"record": {"constraints.1": 1}}, "not a JSON object"),
        ({"record": {"selection": GONE}}, "`selection`"),
        ({"record": {"directive": "continue"}}, "`rectify` follows"),
        ({"record": {"base": COMMIT}}, "`changes`"),
        ({"record": {"changes": []}}, "`base`"),
        ({"record": {"base": COMMIT, "changes": [CHANGE | {"loosens": 0}]}}, "a change"),
        ({"record": {"base": COMMIT, "changes": [CHANGE]}}, "`stop` follows"),
        ({"c": SKIPPED}, "nothing was left out"),
        (
            {"c": SKIPPED | {"declaration.check.type": "changes"}, "record": {"base": COMMIT, "changes": []}},
            "nothing was left out",
        ),
    ],
)
def test_what_is_not_intact_whoever_signed_it(how, cause):
    found = answers(run(**how))
    assert cause in found.damage
    assert not found.reliable


@pytest.mark.parametrize(
    ("how", "stops"),
    [
        ({}, False),
        ({"c": PASSED | {"scope.files": 1}, "t": {"verdict": "steady", "directive": "continue"}}, False),
        ({"c": PASSED | {"verdict": "empty", "declaration.allow_empty": True}}, False),
        ({"c": {"inputs": {}, "declaration.waivers": [{}]}}, False),
        ({"c": {"proven": True, "inputs.examples": ""}}, False),
        ({"c": {"declaration.check.type": "command", "basis": "asserted"}}, False),
        ({"c": {"scope.partial": ["a..b/c"]}, "observed": {"commit": None}}, False),
        ({"c": SKIPPED | {"declaration.check.type": "changes"}}, False),
        ({"c": UNGATED}, False),
        ({"c": {"verdict": "violated", "directive": "stop"}}, True),
        ({"record": {"base": COMMIT, "changes": [CHANGE | {"recorded": True}]}}, False),
        ({"record": {"base": COMMIT, "changes": [CHANGE | {"loosens": False}]}}, False),
        ({"record": {"base": COMMIT, "changes": [CHANGE], "directive": "stop"}}, True),
        (
            {
                "c": UNGATED,
                "t": {"verdict": "inactive", "directive": "continue"},
                "record": {"directive": "stop"},
            },
            True,
        ),
    ],
)
def test_what_is_intact(how, stops):
    found = answers(run(**how))
    assert (found.damage, found.reliable, found.says_stop) == (None, True, stops)


def test_lines_that_do_not_belong_together():
    c, t, record = run()
    foreign = envelope(base64.b64decode(json.loads(t)["payload"]), OTHER)
    for lines, cause in [
        ([], "it is empty"),
        ([t, record], "taken out"),
        ([c, c, t, record], "two claims"),
        ([c, t, record, record], "two run records"),
        ([c, foreign, record], "line 2 is not signed"),
        ([respelled(c, payload="e30=")], "changed after it was signed"),
        ([respelled(c, payloadType="x")], "an envelope holds `x`"),
        ([respelled(c, signatures=[{}])], "`sig`"),
        ([c, t, b"{"], "line 3 is not JSON"),
        ([b"{}"], "an envelope"),
    ]:
        assert cause in answers(lines).damage
    data, policy = c + t + record, Policy([KEY], NOW)
    found, stored = verify(record + t + c, "f", policy)
    assert (list(stored.claims), stored.signature_checked, "observed" in stored.record) == (
        ["c", "t"],
        True,
        False,
    )
    assert verify(data, found.run[7:] + ".intoto.jsonl", policy)[0].reliable
    assert "named after another" in verify(data, "0" * 64 + ".intoto.jsonl", policy)[0].damage


def test_the_keyid_is_only_a_hint():
    line = run()[0]
    (good,) = json.loads(line)["signatures"]
    junk = {"sig": "AAAA"}
    for signatures in ([good | {"keyid": OTHER.keyid}], [good | {"keyid": [1]}], [*[junk] * 7, good]):
        spelled = respelled(line, signatures=signatures)
        assert answers([spelled], only=("c",)).reliable
        assert reading.envelope_of(run()[1] + run()[2] + spelled, "c", KEY) == line
    assert "more than 8" in answers([respelled(line, signatures=[*[junk] * 8, good])]).damage
    for signatures, cause in [
        ([], "no signature"),
        ([{"sig": ""}], "no signature"),
        ([junk], "matches none"),
        ([junk | {"keyid": 1}], "matches none"),
        ([junk | {"keyid": "SHA256:x"}], "names the key SHA256:x"),
    ]:
        assert cause in answers([respelled(line, signatures=signatures)]).distrust
    assert "small order" in answers([line], keys=[KEY._replace(key=bytes(32))]).distrust


def test_without_keys_a_missing_signature_still_shows():
    c, *rest = run()
    assert not reading.read_unchecked(b"".join([c, *rest]), "f").signature_checked
    with pytest.raises(Refusal, match="taken out"):
        reading.read_unchecked(b"".join([respelled(c, signatures=[]), *rest]), "f")
    assert reading.read_unchecked(respelled(run(observed={"signer": None})[0], signatures=[]), "f").claims
    assert reading.commit_said(c + b"junk") == COMMIT


@pytest.mark.parametrize(
    ("observed", "policy", "cause"),
    [
        ({}, {"project": "shop", "commit": COMMIT[:7], "max_age": 0}, None),
        ({}, {"project": ""}, "the project `shop`"),
        ({}, {"commit": COMMIT[1:]}, f"commit {COMMIT}, not"),
        ({"commit": None}, {"commit": COMMIT}, "no commit"),
        ({"dirty": True}, {"commit": COMMIT}, "differed"),
        ({"dirty": True}, {}, None),
        ({"time": "2027-01-02T11:59:00Z"}, {"max_age": 60}, None),
        ({"time": "2027-01-02T11:59:59Z"}, {"max_age": 0}, "longer ago"),
        ({"time": "2027-01-02T12:05:00Z"}, {"max_age": 0}, None),
        ({"time": "2027-01-02T12:05:01Z"}, {"max_age": 9999}, "in the future"),
        ({}, {"only": ("cc",)}, "no claim for `cc`; did you mean `c`"),
    ],
)
def test_whether_it_is_the_run_that_was_asked_for(observed, policy, cause):
    found = answers(run(observed=observed), **policy)
    assert found.reliable == (cause is None)
    assert cause is None or cause in found.unmet[0]


def test_a_part_speaks_only_for_what_is_named():
    partial = run(c=SKIPPED, record={"selection": {"only": ["t"]}})
    assert "a selection" in answers(partial).unmet[0]
    assert "no run record" in answers(partial[:2]).unmet[0]
    assert "skipped `c`" in answers(partial, only=("c",)).unmet[0]
    assert answers(partial, only=("c", "t")).reliable
    assert [claim["constraint"] for _, claim in answers(partial, only=("t",)).claims] == ["t"]
    loosened = run(record={"base": COMMIT, "changes": [CHANGE], "directive": "stop"})
    assert [answers(loosened, only=(name,)).says_stop for name in "ct"] == [True, False]
    unchecked = run(
        c=UNGATED, t={"verdict": "inactive", "directive": "continue"}, record={"directive": "stop"}
    )
    assert not answers(unchecked, only=("c",)).stops
    assert not answers(unchecked[:2]).stops


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"valid_from": NOW[:10], "valid_until": NOW[:10], "project": "shop"}, None),
        ({"valid_from": "2027-01-03"}, "only from"),
        ({"valid_until": "2027-01-01"}, "only until"),
        ({"project": ""}, "for the project"),
        ({"roles": ("approver",)}, "the role"),
        ({"revoked": True}, "revoked"),
    ],
)
def test_whether_a_key_counts(entry, cause):
    key = KEY._replace(**entry)
    found = answers(run(), keys=[key], now="2999-01-01T00:00:00Z")
    assert found.reliable == (cause is None)
    assert cause is None or cause in found.distrust
    for keys in ([key, KEY], [KEY, key], [OTHER_KEY._replace(revoked=True), key, KEY]):
        objection = deciding_entry(keys, KEY.keyid, "witness", NOW, "shop").objection("witness", NOW, "shop")
        assert (objection is not None) == key.revoked


def test_a_statement_that_stands_alone():
    def opened(data, kind="kind", time=NOW):
        return open_statement(data, kind, [KEY._replace(valid_until=NOW[:10])], "witness", time, "shop")

    line = sign_statement("kind", "name", b"bytes", {"a": 1, "signer": "x"}, SIGNER, NOW)
    assert opened(line).predicate == {"a": 1, "signer": KEY.keyid, "time": NOW}
    assert [opened(line).is_about(subject) for subject in (b"bytes", b"other")] == [True, False]
    renamed = sign_statement("kind", "name", b"", {}, SIGNER._replace(keyid=OTHER.keyid), NOW)
    for arguments, kind, cause in [
        ((line * 2,), Refusal, "more than one"),
        ((line, "other"), Refusal, "not a `other`"),
        ((renamed,), Refusal, "another signer"),
        ((sign_statement("kind", "name", b"", {}, SIGNER, "today"),), Refusal, "`time`"),
        ((line, "kind", "2027-01-03T00:00:00Z"), Untrusted, "only until"),
    ]:
        with pytest.raises(kind, match=cause) as raised:
            opened(*arguments)
        assert raised.type is kind


@pytest.mark.parametrize(
    "read", [lambda t: list(strict.json_values(t)), lambda t: strict.payload_value(t.encode())]
)
def test_the_limits_of_json(read, monkeypatch):
    for opener, closer in (("[", "]"), ('{"a":', "}")):
        assert read("[[]," + opener * 199 + "1" + closer * 199 + "]")
        for depth in (201, 50_000):
            with pytest.raises(Refusal, match="nested"):
                read(opener * depth + "1" + closer * depth)
    for text, cause in [("[NaN]", "whole"), ('{"a":1,"a":1}', "twice"), ("[1", "not JSON")]:
        with pytest.raises(Refusal, match=cause):
            read(text)
    monkeypatch.setattr(strict, "MAX_VALUES", 4)
    assert read("[{},1,2]")
    with pytest.raises(Refusal, match="more than 4 values"):
        read("[{},1,2,3]")


def test_the_limits_of_a_file(monkeypatch):
    lines = run()
    for name, size in (("MAX_ENVELOPES", 3), ("MAX_WITNESS_BYTES", len(b"".join(lines)))):
        monkeypatch.setattr(opening, name, size)
        assert answers(lines).reliable
    assert "larger than" in answers([*lines, b" "]).damage
    monkeypatch.setattr(opening, "MAX_ENVELOPES", 2)
    assert "more than 2 envelopes" in answers(lines).damage


def test_base64_has_one_meaning():
    for text in ("+/8=", "-_8=", "+/8", "-/8", "+_8"):
        assert strict.from_base64(text, "") == b"\xfb\xff"
    assert strict.from_base64("QQ", "") == b"A"
    for text in ("+/9=", "QQ=", "Q", "QQ===", "Q Q==", "é"):
        with pytest.raises(Refusal, match="base64"):
            strict.from_base64(text, "")
