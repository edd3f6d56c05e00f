import json

import pytest
from change_sandbox import (
    BROKEN,
    OTHER,
    REVISED,
    against_base,
    assert_free,
    assert_recorded,
    assert_stopped,
    change,
    listed,
    merge,
    start,
    waiver,
)
from sandbox import NO_TODO

from adr_ledger.formats.digests import hex_digest
from adr_ledger.witness.envelope import parse_envelopes, parse_statement
from adr_ledger.witness.keys import explicit_signer, generate_pair
from adr_ledger.witness.seal import encode_statement, sign_envelope

TRUST = ".adr/trust.yaml"
LOOSER = {"scope": "src", "check": {"type": "text", "forbid": "XXX"}} | REVISED


@pytest.fixture
def trust(tmp_path):
    """The text of a trust file that gives each of these people a role."""
    for name in ("ann", "bob"):
        generate_pair(str(tmp_path / name))

    def text(*extra, **roles):
        keys = [{"name": n, "key": (tmp_path / f"{n}.pub").read_text(), "roles": r} for n, r in roles.items()]
        return {TRUST: json.dumps({"keys": [key | dict(extra) for key in keys]})}

    return text


def approve(repo, name="ann"):
    return repo.adr("approve", "--base", "main", "--key", repo.root.parent / name)


def approvals(repo):
    return {f".adr/approvals/{p.name}": p.read_bytes() for p in (repo.root / ".adr/approvals").glob("*")}


def test_a_loosening_needs_its_record_and_a_signature(repo, trust):
    start(repo, files=trust(ann="approver", bob="witness"))
    change(repo, LOOSER | {"revisions": []}, BROKEN)
    assert approve(repo).exit == 1
    assert_stopped(done := change(repo, LOOSER), "findings-lost")
    assert "adr approve --base main" in done.json["changes"][0]["remedy"]
    assert approve(repo, "bob").exit == 2 and not approvals(repo)
    assert approve(repo).exit == 0
    repo.write({"src/b.py": "later work\n"}).commit()
    assert_recorded(done := against_base(repo, "--rev", "HEAD"), "findings-lost")
    assert done.json["changes"][0]["approved_by"] == "ann"
    assert "No loosening" in approve(repo).out


def test_a_short_waiver_needs_a_signature_and_tightening_does_not(repo, trust):
    start(repo, files=trust(ann="approver"))
    assert_free(change(repo, NO_TODO | {"scope": "**"}))
    assert_stopped(change(repo, NO_TODO | {"waivers": waiver("src/a.py")}), "waiver-added")


def test_an_approval_covers_no_other_loosening(repo, trust):
    change(start(repo, files=trust(ann="approver")), LOOSER, BROKEN)
    approve(repo)
    assert_stopped(change(repo, LOOSER | {"check": {"type": "text", "forbid": "YYY"}}), "findings-lost")
    assert_recorded(change(repo, LOOSER | {"rule": "Other words."}), "findings-lost")


def test_an_approved_baseline_cannot_grow_further(repo, trust):
    start(repo, files=trust(ann="approver")).write(BROKEN).constraints(NO_TODO | REVISED, OTHER)
    repo.adr("baseline", "c")
    approve(repo)
    assert_recorded(against_base(repo), "baseline-grown")
    repo.write({"src/b.py": "TODO\n"}).adr("baseline", "c")
    assert_stopped(against_base(repo), "baseline-grown")


def test_an_approval_is_spent_once_it_is_merged(repo, trust):
    change(start(repo, files=trust(ann="approver")), LOOSER, BROKEN)
    approve(repo)
    ((path, data),) = approvals(repo).items()
    merge(merge(repo).constraints(NO_TODO, OTHER))
    assert_stopped(change(repo, LOOSER, {".adr/approvals/copy.json": data}), "findings-lost")
    merge(repo.constraints(NO_TODO, OTHER).write({path: None, ".adr/approvals/copy.json": None}))
    assert_stopped(done := change(repo, LOOSER, {path: data}), "findings-lost")
    assert "already used" in done.json["notices"][0]


def test_any_edit_of_the_trust_file_needs_an_approver_of_the_base(repo, trust):
    start(repo, files=trust(ann="approver"))
    assert_stopped(against_base(repo.write({TRUST: None})), "trust-edited")
    assert_stopped(against_base(repo.write(trust(ann="approver", bob="approver"))), "trust-edited")
    assert approve(repo, "bob").exit == 2
    approve(repo)
    assert_recorded(against_base(repo), "trust-edited")
    assert_stopped(against_base(repo.write(trust(bob="approver"))), "trust-edited")


def test_with_no_approver_at_the_base_the_trust_file_is_only_listed(repo, trust):
    assert_free(done := against_base(start(repo, files=trust(ann="witness")).write(trust(ann="approver"))))
    assert listed(done) == {"trust-edited"}
    assert approve(repo).exit == 2


def test_a_revoked_approver_signs_nothing_and_lifts_no_requirement(repo, trust):
    start(repo, files=trust(("revoked", True), ann="approver"))
    assert_stopped(change(repo, LOOSER, BROKEN), "findings-lost")
    assert "revoked" in approve(repo).err


def test_a_damaged_approval_is_named(repo, trust):
    start(repo, files=trust(ann="approver"))
    assert_stopped(
        done := change(repo, LOOSER, BROKEN | {".adr/approvals/x.json": b"\xff{"}), "findings-lost"
    )
    assert "x.json approves nothing" in done.json["notices"][0]


def test_an_unreadable_trust_file_at_the_base_lets_no_loosening_through(repo):
    assert_free(against_base(start(repo, files={TRUST: "keys: ["})))
    assert change(repo, LOOSER, BROKEN).exit == 2


def test_a_change_cannot_appoint_its_own_reviewer(repo, trust):
    start(repo, {"scope": "src", "check": {"type": "review", "by": "security"}}, trust(ann="security"))
    repo.write(BROKEN | trust(ann="security", bob="security"))
    assert repo.adr("attest", "c", "--key", repo.root.parent / "bob").exit == 0
    assert repo.validate().exit == 0
    assert_stopped(against_base(repo), "review-edited")
    repo.adr("attest", "c", "--key", repo.root.parent / "ann")
    assert_free(against_base(repo))


def test_a_rejection_cannot_be_deleted(repo, trust):
    start(repo, {"scope": "src", "check": {"type": "review", "by": "sec"}}, trust(ann="sec", bob="sec"))
    repo.adr("attest", "c", "--reject", "--note", "No", "--key", repo.root.parent / "ann")
    merge(repo).git("rm", "-rq", ".adr/reviews")
    repo.adr("attest", "c", "--key", repo.root.parent / "bob")
    assert_stopped(against_base(repo), "findings-lost")


def test_adr_sign_finds_the_same_changes(repo, trust, tmp_path):
    change(start(repo, files=trust(ann="approver")), LOOSER, BROKEN)
    approve(repo)
    repo.commit()
    witness = against_base(repo, env={"CI": "1"}).json["witness"]["path"]
    done = repo.adr("sign", witness, "--key", tmp_path / "bob", env={"CI": "1"})
    assert (done.exit, done.err) == (0, "")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda signed: signed.pop("loosenings"), "`loosenings` in the approval is missing"),
        (lambda signed: signed.update(loosenings="all"), "`loosenings` in the approval is malformed"),
        (lambda signed: signed["loosenings"].append("all"), "the loosenings is not a JSON object"),
        (lambda signed: signed["loosenings"][0].pop("digest"), "`digest` in the loosenings is missing"),
        (lambda signed: signed["loosenings"][0].update(detail=1), "`detail` in the loosenings is malformed"),
        (lambda signed: signed.pop("nonce"), "`nonce` in the approval is missing"),
    ],
)
def test_a_signed_but_malformed_approval_approves_nothing_and_gives_a_notice(repo, trust, spoil, cause):
    change(start(repo, files=trust(ann="approver")), LOOSER, BROKEN)
    approve(repo)
    ((path, data),) = approvals(repo).items()
    statement = parse_statement(*parse_envelopes(data))
    predicate, signer = statement.predicate, explicit_signer(str(repo.root.parent / "ann"))

    def sign_again():
        """Sign the predicate as the approver, under the file name that follows from its content."""
        payload = encode_statement("loosenings", statement.subject, statement.predicate_type, predicate)
        name = hex_digest(json.dumps(predicate, sort_keys=True).encode())[:24]
        return f".adr/approvals/{name}.json", sign_envelope(payload, signer)

    assert sign_again() == (path, data)  # so only the spoiling can be why it is refused
    assert_recorded(against_base(repo), "findings-lost")
    spoil(predicate)
    spoiled_path, spoiled = sign_again()
    done = against_base(repo.write({path: None, spoiled_path: spoiled}))
    assert_stopped(done, "findings-lost")
    assert not done.json["changes"][0].get("approved_by")
    assert f"{spoiled_path} approves nothing: {cause}" in done.json["notices"]


def test_a_loosening_that_lacks_only_its_approval_is_not_called_unrecorded(repo, trust):
    start(repo, files=trust(ann="approver"))
    change(repo, LOOSER)
    text = repo.adr("validate", "--base", "main").out
    assert text.startswith("unapproved loosening ") and "unrecorded" not in text
    comment = repo.adr("validate", "--base", "main", "--format", "markdown").out
    assert comment.startswith("### ❌ 1 rule loosened with no approval\n")
