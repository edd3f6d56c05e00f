"""JSON and base64 from strangers: the limits, and damage of any kind."""

import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from staged_runs import (
    SIGNER,
    answers,
    run,
)

from adr_ledger.witness import envelope
from adr_ledger.witness.envelope import Refusal
from adr_ledger.witness.seal import sign_envelope


@pytest.mark.parametrize(
    "read", [lambda t: list(envelope.json_values(t)), lambda t: envelope.payload_value(t.encode())]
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
    monkeypatch.setattr(envelope, "MAX_VALUES", 4)
    assert read("[{},1,2]")
    with pytest.raises(Refusal, match="more than 4 values"):
        read("[{},1,2,3]")


def test_the_limits_of_a_file(monkeypatch):
    lines = run()
    for name, size in (("MAX_ENVELOPES", 3), ("MAX_WITNESS_BYTES", len(b"".join(lines)))):
        monkeypatch.setattr(envelope, name, size)
        assert answers(lines).reliable
    assert "larger than" in answers([*lines, b" "]).damage
    monkeypatch.setattr(envelope, "MAX_ENVELOPES", 2)
    assert "more than 2 envelopes" in answers(lines).damage


def test_base64_has_one_meaning():
    for text in ("+/8=", "-_8=", "+/8", "-/8", "+_8"):
        assert envelope.from_base64(text, "") == b"\xfb\xff"
    assert envelope.from_base64("QQ", "") == b"A"
    for text in ("+/9=", "QQ=", "Q", "QQ===", "Q Q==", "é"):
        with pytest.raises(Refusal, match="base64"):
            envelope.from_base64(text, "")


@given(
    st.integers(0, 9999),
    st.integers(0, 9),
    st.sampled_from([b"\\ud800", b"\xff", b"\0", b"9" * 5000, b'"', b"["]),
)
def test_damage_to_a_signed_payload_is_an_answer_and_never_a_crash(place, length, junk):
    first, *rest = run()
    payload = bytearray(base64.b64decode(json.loads(first)["payload"]))
    payload[place % len(payload) : place % len(payload) + length] = junk
    found = answers([sign_envelope(bytes(payload), SIGNER), *rest])
    assert found.reliable == (found.damage is None)
