"""Witnesses that are missing, unsigned, or forged from good parts, each staged and refused."""

import json

import pytest
from forgery import (
    PASSED,
    envelopes,
    key_pair,
    policy_of,
    refused,
    resigned,
    saved,
    sealed,
    signed_run,
    statements,
    three_claims,
    verify,
)

from adr_ledger.formats.public_keys import openssh_line
from adr_ledger.witness import store


@pytest.fixture
def run(repo):
    return three_claims(repo)


def test_the_forger_changes_nothing_unasked(repo, run):
    assert verify(repo, resigned(repo, run), "--recheck").exit == 0


def test_no_witness_at_all(repo, run, tmp_path):
    (tmp_path / "empty").mkdir()
    refused(repo, saved(repo, []), "it is empty")
    refused(repo, saved(repo, ["", " "]), "it is empty")
    refused(repo, tmp_path / "empty", "there is no witness")
    refused(repo, tmp_path / "empty", "there is no witness", run)
    refused(repo, tmp_path / "absent", "cannot be read")
    refused(repo, run, "no claim for `x`", "--only", "x")
    refused(repo, run, "no claim for ``", "--only", "")
    refused(repo, run, "no witness holds a verdict on `x`", "--only", "c", "--only", "x")
    refused(repo, signed_run(repo, "--only", "d"), "skipped `c`", "--only", "c")
    for file in store.stored(str(run.parent)):
        (repo.root / file).unlink()
    assert verify(repo).exit == 4


@pytest.mark.parametrize("signatures", [[], [{"sig": ""}], [{"keyid": "", "sig": ""}]])
def test_no_signature(repo, run, signatures):
    refused(repo, saved(repo, [e | {"signatures": signatures} for e in envelopes(run)]), "no signature")
    first, second, *rest = envelopes(run)
    refused(repo, saved(repo, [first, second | {"signatures": signatures}, *rest]), "line 2 is not signed")


def test_an_unknown_signer(repo, run):
    refused(repo, signed_run(repo, key="stranger"), "not among the trusted keys")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"revoked": True}, "revoked"),
        ({"roles": "approver"}, "does not have the role `witness`"),
        ({"project": "another"}, "trusted for the project `another`"),
        ({"valid_until": "2020-01-31"}, "valid only until 2020-01-31"),
        ({"valid_from": "2020-02-02"}, "valid only from 2020-02-02"),
        ({"valid_from": "2020-02-01", "valid_until": "1 February 2020", "project": "project"}, None),
    ],
)
def test_a_key_that_does_not_count(repo, run, entry, cause):
    key = {"name": "ci", "key": openssh_line(policy_of(repo).keys[0].key), "roles": "witness"}
    trust = saved(repo, [{"keys": [key | entry]}], "trust.yaml")
    done = repo.adr(
        "verify", resigned(repo, run, observed={"time": "2020-02-01T23:59:59Z"}), "--trust", trust
    )
    assert done.exit == (4 if cause else 0)
    assert (cause or "Verified") in done.out
    assert ("2 passed" in done.out) == (not cause)


def test_trusting_a_key_says_within_what_limits(repo):
    done = repo.adr("key", "trust", key_pair(repo) + ".pub", "--project", "p", "--valid-until", "2030-01-31")
    assert done.out.endswith("as witness, for the project p, until 2030-01-31.\n")


def test_a_revocation_beats_every_grant(repo, run):
    repo.adr("key", "trust", key_pair(repo) + ".pub")
    repo.adr("key", "revoke", "ci")
    refused(repo, run, "revoked", "--trust", ".adr/trust.yaml")


def test_a_good_signature_over_something_else(repo, run):
    key, claim = key_pair(repo), statements(run)[0]
    for line, cause in [
        (sealed(claim, key, "application/json"), "`application/json`"),
        (sealed(claim | {"predicateType": "https://slsa.dev/provenance/v1"}, key), "no part of a witness"),
        (sealed(claim | {"predicateType": "urn:adr-ledger:review:v1"}, key), "no part of a witness"),
        (sealed(claim | {"_type": "other"}, key), "not an in-toto statement"),
        (sealed(claim | {"subject": []}, key), "exactly one subject"),
        (sealed(b"not json", key), "not JSON"),
        (sealed(json.dumps(claim).encode("utf-16"), key), "not JSON"),
        (sealed(b"[]", key), "not a JSON object"),
        (sealed(claim | {"x": 1.5}, key), "whole numbers"),
    ]:
        refused(repo, saved(repo, [line]), cause, "--only", "c")


def test_parts_that_do_not_belong_together(repo, run):
    c, d, t, record = envelopes(run)
    again = envelopes(signed_run(repo))
    violated = {"verdict": "violated", "directive": "stop", "findings": PASSED["findings"] | {"count": 1}}
    other_c = envelopes(resigned(repo, run, claim=violated))[0]
    extra = envelopes(resigned(repo, run, claim={"constraint": "e"}))[0]
    for lines, cause in [
        ([d, t, record], "has been taken out"),
        ([c, other_c, d, t, record], "two claims for `c`"),
        ([other_c, d, t, record], "not the one that the run record lists"),
        ([again[0], d, t, record], "different runs"),
        ([c, d, t, again[3]], "different runs"),
        ([c, d, t, extra, record], "not in the run record"),
        ([c, d, t, record, record], "two run records"),
    ]:
        refused(repo, saved(repo, lines), cause)
        refused(repo, saved(repo, lines), cause, "--only", "d")
    refused(repo, saved(repo, again, run.name), "named after another run")


def test_a_part_verifies_only_as_a_part(repo, run):
    for part in (saved(repo, envelopes(run)[:2]), signed_run(repo, "--only", "c")):
        refused(repo, part, "--only")
        assert verify(repo, part, "--only", "c").exit == 0
    partial = signed_run(repo, "--only", "c")
    refused(repo, resigned(repo, partial, record={"selection": {}}), "nothing was left out")


@pytest.mark.parametrize(
    ("forgery", "cause"),
    [
        ({"claim": {"semantics": 99}, "mend": False}, "does not have the id"),
        ({"observed": {"signer": "SHA256:somebody"}}, "as its signer"),
        ({"observed": {"signer": None}}, "as its signer"),
        ({"observed": {"time": "2027-13-01T00:00:00Z"}}, "is not a time"),
        ({"observed": {"commit": "--output=x"}}, "`commit`"),
        ({"claim": {"verdict": "unevaluable"}}, "does not follow from `unevaluable`"),
        ({"claim": {"verdict": "violated", "directive": "stop"}, "constraint": "t"}, "tension cannot be"),
        ({"claim": {"kind": "tension", "verdict": "steady"}}, "not of the kind"),
        ({"claim": {"findings": PASSED["findings"] | {"count": 2}}}, "number of findings"),
        ({"claim": {"declaration": {"rule": "Unchecked."}}}, "whether it has a check"),
        ({"claim": {"declaration": {"rule": "R", "check": {"type": "command"}}}}, "basis"),
        ({"record": {"directive": "stop"}}, "`continue` follows"),
    ],
)
def test_a_claim_that_contradicts_itself(repo, run, forgery, cause):
    refused(repo, resigned(repo, run, **forgery), cause)
