"""What makes a run intact, whoever signed it: every rule, at its boundary."""

import base64
import json

import pytest
from staged_runs import (
    CHANGE,
    COMMIT,
    GONE,
    HARD,
    KEY,
    NOW,
    OTHER,
    PASSED,
    SKIPPED,
    UNGATED,
    answers,
    respelled,
    run,
)

from adr_ledger.witness.seal import sign_envelope
from adr_ledger.witness.verification import Requirements, verify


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
        ({"c": PASSED | {"verdict": "empty", "findings.count": 1}}, "number of findings"),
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
        ({"c": {"folders": "x"}}, "`folders`"),
        ({"c": {"scope.unread": [{"cause": "x"}]}}, "an unread file"),
        ({"c": {"declaration.scope": {"exclude": "x"}}}, "a scope"),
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
        ({"c": UNGATED | {"scope.files": 0}}, False),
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


REQUIRED = {
    "0": "_type subject predicateType predicate",
    "0.subject.0": "name digest",
    "0.predicate.observed": "project time signer tool run commit dirty mode",
    "0.predicate.claim": "constraint decision kind declaration semantics basis scope inputs verdict",
    "1.predicate.claim": "directive proven findings",
    "0.predicate.claim.scope": "files manifest",
    "0.predicate.claim.findings": "count digest",
    "2.predicate": "constraints ledger selection directive",
    "2.predicate.constraints.0": "constraint verdict claim",
    "2.predicate.changes.0": "constraint change detail loosens recorded",
}


@pytest.mark.parametrize("place", REQUIRED)
def test_a_field_that_is_missing_or_of_another_type_is_named(place):
    record = {"base": COMMIT, "changes": [CHANGE], "directive": "stop"}
    for name in REQUIRED[place].split():
        for value, cause in (
            (GONE, "is missing"),
            ({} if name in ("subject", "constraints") else [], "is malformed"),
        ):
            damage = answers(run(record=record, after={f"{place}.{name}": value})).damage
            assert f"`{name}` in" in damage
            assert damage.endswith(cause)


def test_lines_that_do_not_belong_together():
    c, t, record = run()
    foreign = sign_envelope(base64.b64decode(json.loads(t)["payload"]), OTHER)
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
        *(([respelled(c, **{name: None})], f"`{name}` in an envelope") for name in json.loads(c)),
        ([c, respelled(t, payload="e30=")], "changed after it was signed"),
    ]:
        assert cause in answers(lines).damage
    data, policy = c + t + record, Requirements([KEY], NOW)
    found, stored = verify(record + t + c, "f", policy)
    assert (list(stored.claims), stored.signature_checked, "observed" in stored.record) == (
        ["c", "t"],
        True,
        False,
    )
    assert verify(data, found.run[7:] + ".intoto.jsonl", policy)[0].reliable
    assert "named after another" in verify(data, "0" * 64 + ".intoto.jsonl", policy)[0].damage


def test_keys_from_a_later_version_are_kept_and_covered_by_the_id():
    later = run(c={"later": 1, "scope.later": [1]}, record={"later": {}}, observed={"later": None})
    found = answers(later)
    assert found.reliable
    assert found.claims[0][1]["scope"]["later"] == [1]
    assert "the id" in answers(run(after={"0.predicate.claim.later": 1})).damage


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ({"verdict": "violatd"}, "`verdict` in a claim is malformed"),
        ({"semantics": True}, "`semantics` in a claim is malformed"),
        ({"scope.files": "1"}, "`files` in the scope is malformed"),
        ({"scope.manifest": "blake3:" + "0" * 64 + "\n"}, "`manifest` in the scope is malformed"),
        ({"counts": {"scope": {}}}, "`scope` in the counts is malformed"),
        ({"verdict": "\ud800"}, "`verdict` in a claim is malformed"),
        ({"\ud800": 1}, "a claim is malformed"),
    ],
)
def test_no_value_is_converted_to_fit_its_type(claim, cause):
    after = {f"0.predicate.claim.{place}": value for place, value in claim.items()}
    assert answers(run(after=after)).damage.endswith(cause)
