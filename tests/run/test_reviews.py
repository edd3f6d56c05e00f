"""`adr attest`, the `review` check, and editing the trust file."""

import json
import shutil

import pytest
from forgery import key_pair, signed_run, verify
from sandbox import NO_TODO, Sandbox

from adr_ledger.ledger.trust import parse_trust

REVIEW = {"scope": "src", "check": {"type": "review", "by": "Security"}}
TRUST = ".adr/trust.yaml"


def trust(repo, name, *options):
    return repo.adr("key", "trust", key_pair(repo, name) + ".pub", *options)


def attest(repo, *options, key="ana", name="c"):
    return repo.adr("attest", name, "--key", key_pair(repo, key), *options)


def judged(repo):
    result = repo.validate().result()
    return result["verdict"], result["reason"] or " ".join(f["message"] for f in result["findings"])


@pytest.fixture
def shop(repo):
    repo.write({"src/a.py": "a", "src/b.png": b"\0"}).constraints(REVIEW)
    trust(repo, "ana", "--role", "security")
    return repo


def test_it_passes_only_once_reviewed_and_shows_as_attested(shop):
    verdict, reason = judged(shop)
    assert (verdict, "nobody has reviewed it" in reason) == ("unevaluable", True)
    assert "for 2 files" in attest(shop).out
    assert judged(shop) == ("passed", "")
    assert "(1 attested)" in shop.adr("validate").out


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ({"src/b.png": b"\0\0"}, "src/b.png edited"),
        ({"src/c": ""}, "src/c added"),
        ({"src/a.py": None}, "src/a.py removed"),
    ],
)
def test_it_says_which_files_changed_since(shop, edit, said):
    attest(shop)
    verdict, reason = judged(shop.write(edit))
    assert (verdict, said in reason) == ("unevaluable", True)
    attest(shop)
    assert judged(shop)[0] == "passed"


def test_a_review_is_of_one_rule(shop):
    attest(shop)
    assert "the rule has changed" in judged(shop.constraints(REVIEW | {"rule": "Stricter."}))[1]
    shutil.copytree(shop.root / ".adr/reviews/c", shop.root / ".adr/reviews/d")
    assert "another constraint" in shop.constraints(REVIEW | {"id": "d"}).validate().result("d")["reason"]


def test_a_rejection_beats_an_acceptance(shop):
    trust(shop, "bot", "--role", "security")
    attest(shop)
    attest(shop, "--reject", "--model", "m-1", "--note", "It logs\ntokens.", key="bot")
    verdict, message = judged(shop)
    assert verdict == "violated"
    assert message.startswith("rejected by the model m-1 (signed by bot)")
    assert message.endswith("It logs tokens.")
    for path in (shop.root / ".adr/reviews/c").iterdir():
        text = path.read_text()
        path.write_text("<<<<<<< ours\n" + text)
        assert judged(shop)[0] != "passed"
        path.write_text(text)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (None, "not among the trusted keys"),
        (["--role", "witness"], "does not have the role `security`"),
        (["--role", "security", "--valid-until", "2020-01-01"], "valid only until"),
        (["--role", "security", "--project", "another"], "`another`"),
    ],
)
def test_only_a_key_trusted_for_the_role_counts(shop, options, said):
    if options:
        trust(shop, "eve", *options)
    assert "does not count yet" in attest(shop, key="eve").out
    verdict, reason = judged(shop)
    assert (verdict, said in reason) == ("unevaluable", True)


def test_revoking_the_key_ends_its_reviews(shop):
    attest(shop)
    assert judged(shop)[0] == "passed"
    shop.commit()
    shop.adr("key", "revoke", "ana")
    assert "revoked" in shop.validate("--changed").result()["reason"]
    assert shop.validate("--rev", "HEAD").result()["verdict"] == "passed"


def test_a_review_can_cover_the_folder_that_holds_it(shop):
    attest(shop.constraints(REVIEW | {"scope": ".adr"}))
    assert judged(shop)[0] == "passed"


def test_a_reviewed_slice_can_be_checked_again(shop):
    shop.write(
        {
            TRUST: json.dumps(
                {
                    "keys": [
                        {
                            "name": "ana",
                            "key": shop.read("../ana.pub"),
                            "roles": "security",
                            "project": "project",
                        }
                    ]
                }
            )
        }
    )
    attest(shop)
    run = signed_run(shop)
    shop.adr("export", "c", "--output", "../slice", "--with-files", "--key", key_pair(shop) + ".pub")
    part = Sandbox(shop.root.parent / "slice", git=False, decision=False)
    assert verify(part, run, "--only", "c", "--recheck").exit == 0
    assert verify(part.write({TRUST: ""}), run, "--only", "c", "--recheck").exit == 4


def test_what_cannot_be_attested(shop):
    shop.constraints(REVIEW | {"scope": "absent"}, NO_TODO | {"id": "text"})
    for name, cause in [
        ("c", "does not exist"),
        ("text", "no `review` check"),
        ("txt", "did you mean `text`"),
    ]:
        done = attest(shop, name=name)
        assert (done.exit, cause in done.err) == (2, True)
    assert not (shop.root / ".adr/reviews").exists()


@pytest.mark.parametrize(
    "start", ["", "# Ours.\n", "# Ours.\nkeys:\n", "keys: []  # Ours.\n", "\ufeff# Ours.\r\nkeys:\r\n"]
)
def test_trusting_and_revoking_keep_the_rest_of_the_file(repo, start):
    repo.write({TRUST: start})
    trust(repo, "ci", "--name", "0008")
    trust(repo, "ana", "--role", "Approver,security", "--valid-from", "2 January 2027")
    trust(repo, "ci", "--valid-until", "2027-06-30")
    assert repo.adr("key", "revoke", key_pair(repo, "ana") + ".pub").exit == 0
    ci, ana = parse_trust(TRUST, repo.read(TRUST).lstrip("\ufeff"))
    assert (ci.name, ci.roles, ci.valid_until, ci.revoked) == ("0008", ("witness",), "2027-06-30", False)
    assert (ana.roles, ana.valid_from, ana.revoked) == (("approver", "security"), "2027-01-02", True)
    saved = (repo.root / TRUST).read_bytes().decode()
    assert [mark in saved for mark in ("# Ours.", "\r\n", "\ufeff")] == [
        m in start for m in ("# Ours.", "\r\n", "\ufeff")
    ]


def test_mistakes_leave_the_trust_file_alone(shop):
    trust(shop, "other", "--name", "twin")
    trust(shop, "third", "--name", "twin")
    shop.adr("key", "revoke", "ana")
    before = shop.read(TRUST)
    for done, cause in [
        (trust(shop, "ana"), "never trusted again"),
        (
            trust(shop, "new", "--valid-from", "2028-01-01", "--valid-until", "2027-01-01"),
            "before `valid_from`",
        ),
        (trust(shop, "new", "--valid-until", "1/2/2027"), "could be"),
        (trust(shop, "new", "--role", ""), "empty"),
        (shop.adr("key", "trust", key_pair(shop, "new")), "is a private key"),
        (shop.adr("key", "revoke", "anna"), "did you mean `ana`"),
        (shop.adr("key", "revoke", "twin"), "by its fingerprint"),
    ]:
        assert (done.exit, cause in done.err) == (2, True), done.err
    assert shop.read(TRUST) == before


def test_a_slip_in_a_trust_file_is_named_with_its_line(shop):
    shop.write({TRUST: shop.read(TRUST) + "    revokd: true\n"})
    done = shop.adr("verify", "--trust", TRUST)
    assert (done.exit, f"{TRUST}:5" in done.err, "did you mean `revoked`" in done.err) == (2, True, True)
