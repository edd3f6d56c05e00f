"""A run record's signature stands for those of its claims, but only while no byte of them has changed."""

import random

from forgery import envelopes, policy_of, saved, three_claims

from adr_ledger.witness import envelope
from adr_ledger.witness.verification import verify


def test_an_untouched_run_needs_two_signature_checks_and_a_respelled_one_needs_all(repo, monkeypatch):
    path, checked = three_claims(repo), []
    is_signature = envelope.is_signature
    monkeypatch.setattr(envelope, "is_signature", lambda *args: checked.append(args) or is_signature(*args))
    for file, expected in ((path, 2), (saved(repo, envelopes(path)), 4)):
        checked.clear()
        assert verify(file.read_bytes(), "run", policy_of(repo))[0].reliable
        assert len(set(checked)) == expected


def test_a_changed_byte_in_any_payload_or_signature_is_refused(repo):
    lines, policy, chance = envelopes(three_claims(repo)), policy_of(repo), random.Random(1)
    data = next(repo.root.glob(".adr/witnesses/*.jsonl")).read_bytes()
    for text in (text for line in lines for text in (line["payload"], line["signatures"][0]["sig"])):
        for offset in chance.sample(range(len(text)), 20):
            at = data.index(text.encode()) + offset
            changed = data[:at] + (b"B" if data[at : at + 1] == b"A" else b"A") + data[at + 1 :]
            assert not verify(changed, "run", policy)[0].reliable
