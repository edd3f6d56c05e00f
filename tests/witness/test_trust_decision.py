"""Whose signature counts, and for what: a function of bytes, keys and time."""

import json

import pytest
from staged_runs import (
    CHANGE,
    COMMIT,
    KEY,
    NOW,
    OTHER,
    OTHER_KEY,
    SIGNER,
    SKIPPED,
    UNGATED,
    answers,
    respelled,
    run,
)

from adr_ledger.model.trust import deciding_entry
from adr_ledger.witness import reader
from adr_ledger.witness.envelope import Refusal, Untrusted, open_statement, sign_statement
from adr_ledger.witness.seal import claims_subject, encode_statement, sign_envelope


def test_the_keyid_is_only_a_hint():
    line = run()[0]
    (good,) = json.loads(line)["signatures"]
    junk = {"sig": "AAAA"}
    for signatures in ([good | {"keyid": OTHER.keyid}], [good | {"keyid": [1]}], [*[junk] * 7, good]):
        spelled = respelled(line, signatures=signatures)
        assert answers([spelled], only=("c",)).reliable
        assert reader.envelope_of(run()[1] + run()[2] + spelled, "c", KEY) == line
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
    assert not reader.read_unchecked(b"".join([c, *rest]), "f").signature_checked
    with pytest.raises(Refusal, match="taken out"):
        reader.read_unchecked(b"".join([respelled(c, signatures=[]), *rest]), "f")
    assert reader.read_unchecked(respelled(run(observed={"signer": None})[0], signatures=[]), "f").claims
    assert reader.unverified_commit(c + b"junk") == COMMIT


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
    both = run(
        record={"base": COMMIT, "changes": [CHANGE, CHANGE | {"constraint": None}], "directive": "stop"}
    )
    assert [stop.partition(" was")[0] for stop in answers(both).stops] == ["c", "The ledger"]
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
    assert cause is None or (found.distrust.startswith("the key of ci ") and cause in found.distrust)
    for keys in ([key, KEY], [KEY, key], [OTHER_KEY._replace(revoked=True), key, KEY]):
        objection = deciding_entry(keys, KEY.keyid, "witness", NOW, "shop").objection("witness", NOW, "shop")
        assert (objection is not None) == key.revoked


def test_a_whole_run_that_judged_nothing_is_reliable_and_says_stop():
    empty = {"constraints": [], "directive": "stop"}
    found = answers(run(record=empty, after={"2.subject.0.digest.sha256": claims_subject([])})[2:])
    assert (found.reliable, found.says_stop) == (True, True)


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
        (
            (sign_envelope(encode_statement("name", "0" * 64, "kind", {"time": NOW}), SIGNER),),
            Refusal,
            "`signer`",
        ),
        ((sign_statement("kind", "name", b"", {}, SIGNER, "today"),), Refusal, "`time`"),
        ((line, "kind", "2027-01-03T00:00:00Z"), Untrusted, "only until"),
    ]:
        with pytest.raises(kind, match=cause) as raised:
            opened(*arguments)
        assert raised.type is kind
