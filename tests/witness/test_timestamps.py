"""Runs that `openssl ts` stamps, and what a verifier with the authority's certificate makes of them."""

import base64
import json
import shutil
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sandbox import NO_TODO
from signing_services import Authority, run, served

from adr_ledger import api
from adr_ledger.witness import keys, seal, timestamps
from adr_ledger.witness.envelope import parse_envelopes


@pytest.fixture
def authority(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    authority = Authority(tmp_path / "authority")
    with served(authority) as authority.url:
        yield authority


@pytest.fixture
def shop(repo):
    repo.write({"src/a.py": "x = 1\n"}).constraints(NO_TODO).commit()
    assert repo.adr("key", "generate", "../ci").exit == 0
    return repo


def witnesses(repo):
    return list(repo.root.glob(".adr/witnesses/*.jsonl"))


def stamped_run(shop, authority):
    done = shop.adr("validate", "--key", "../ci", "--timestamp", authority.url)
    assert done.exit == 0, done.err
    (path,) = witnesses(shop)
    return path


def verified(shop, path, certificate, trust=("--key", "../ci.pub")):
    done = shop.adr("verify", path, *trust, "--timestamp-cert", certificate, "--format", "json")
    return done.exit, done.out


def time_ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).strftime("%Y-%m-%dT%H:%M:%SZ")


def redated(path, time, authority):
    """Return the file that a signer whose clock says `time` would make, with a true token."""
    signer = keys.with_timestamps(keys.explicit_signer(str(path.parents[3] / "ci")), authority.url)
    lines = []
    for envelope in parse_envelopes(path.read_bytes()):
        statement = json.loads(envelope.payload)
        statement["predicate"]["observed"]["time"] = time
        lines.append(seal.sign_envelope(json.dumps(statement).encode(), signer, stated_time=time_ago()))
    target = path.parents[3] / "redated.intoto.jsonl"
    target.write_bytes(b"".join(lines))
    return target


def openssl_accepts_the_token(path, authority):
    *_, envelope = parse_envelopes(path.read_bytes())
    (_, signature), (name, token) = envelope.signatures
    (authority.folder / "token").write_bytes(token)
    signed = b"DSSEv1 28 application/vnd.in-toto+json %d %s" % (len(envelope.payload), envelope.payload)
    (authority.folder / "data").write_bytes(signed + signature)
    files = ["-data", "data", "-in", "token", "-CAfile", "root.pem"]
    return name == "rfc3161" and "OK" in run("openssl", "ts", "-verify", *files, cwd=authority.folder)


def test_a_stamped_run_verifies_with_and_without_the_certificate(shop, authority):
    before = time_ago()
    path = stamped_run(shop, authority)
    assert openssl_accepts_the_token(path, authority)
    assert shop.adr("verify", "--key", "../ci.pub").exit == 0
    audit = api.verify(path, keys=shop.root.parent / "ci.pub", timestamp_cert=authority.root)
    assert audit.exit_status == 0
    assert before <= audit.verifications[0].timestamp <= time_ago()
    assert (
        audit.verifications[0].timestamp
        in shop.adr("verify", "--key", "../ci.pub", "--timestamp-cert", authority.root).out
    )


def test_the_certificate_may_be_saved_in_any_usual_way(shop, authority, tmp_path):
    path, pem = stamped_run(shop, authority), authority.root.read_text()
    chain = (authority.folder / "signer.pem").read_text() + pem
    der = base64.b64decode("".join(pem.splitlines()[1:-1]))
    for saved in (der, chain.encode(), pem.encode("utf-16"), pem.replace("\n", "\r\n").encode("utf-8-sig")):
        (tmp_path / "saved").write_bytes(saved)
        assert verified(shop, path, tmp_path / "saved")[0] == 0
    assert verified(shop, path, "../ci.pub")[0] == 2


def test_a_run_with_no_token_or_a_foreign_one_is_refused(shop, authority, tmp_path):
    path = stamped_run(shop, authority)
    status, out = verified(shop, path, Authority(tmp_path / "other").root)
    assert (status, "by no authority" in out) == (4, True)

    token = json.loads(path.read_text().splitlines()[-1])["signatures"][1]
    path.unlink()
    shop.adr("validate", "--key", "../ci")
    (path,) = witnesses(shop)
    status, out = verified(shop, path, authority.root)
    assert (status, "has no timestamp" in out) == (4, True)

    *claims, record = map(json.loads, path.read_text().splitlines())
    record["signatures"].append(token)
    path.write_text("\n".join(map(json.dumps, [*claims, record])))
    status, out = verified(shop, path, authority.root)
    assert (status, "of something else" in out) == (4, True)


@pytest.mark.parametrize(
    ("minutes", "cause"),
    [(60 * 24 * 90, "backdated"), (62, "backdated"), (58, None), (-3, None), (-7, "ahead")],
)
def test_a_runs_own_time_must_agree_with_the_token(shop, authority, minutes, cause):
    path = redated(stamped_run(shop, authority), time_ago(minutes=minutes), authority)
    assert shop.adr("verify", path, "--key", "../ci.pub").exit == 0
    status, out = verified(shop, path, authority.root)
    assert status == (4 if cause else 0)
    assert not cause or cause in out


def test_a_key_is_judged_on_the_day_of_the_token(shop, authority):
    path = redated(stamped_run(shop, authority), time_ago(days=30), authority)
    shop.adr("key", "trust", "../ci.pub", "--valid-until", time_ago(days=10)[:10], "--trust", "../trust.yaml")
    assert shop.adr("verify", path, "--trust", "../trust.yaml").exit == 0
    status, out = verified(shop, path, authority.root, ("--trust", "../trust.yaml"))
    assert (status, "is valid only until" in out) == (4, True)


def test_an_authority_that_fails_leaves_no_run(shop, authority, tmp_path):
    def refused(url, cause):
        done = shop.adr("validate", "--timestamp", url)
        assert (done.exit, cause in done.err, witnesses(shop)) == (2, True, []), done.err
        assert "s3cret" not in done.err

    timestamps.request_token(authority.url, b"another message", time_ago())
    replayed = (authority.folder / "reply").read_bytes()
    for answer, cause in [
        (Authority(tmp_path / "picky", digests="sha512"), "refused the request"),
        (lambda *_: (503, b""), "HTTP status 503"),
        (lambda *_: (200, b"<html>"), "no RFC 3161 token"),
        (lambda *_: (200, b"\x30\x05\x30\x03\x02\x01\x00"), "no RFC 3161 token"),  # granted, and no token
        (lambda *_: (200, replayed), "for another request"),
    ]:
        with served(answer) as url:
            refused(f"{url}/?key=s3cret", cause)
    refused(url, "cannot be reached")
    refused(url.replace("//", "//me:s3cret@"), "no user name or password")
    refused("", "http or https")
    with mock.patch("adr_ledger.run.project.utc_now", return_value=time_ago(days=2)):
        refused(authority.url, "backdated")
    done = shop.adr("validate", "--timestamp", authority.url, env={"CI": "true"})
    assert (done.exit, witnesses(shop)) == (2, [])


def test_a_cached_run_is_stamped_anew(shop, authority):
    api.validate(shop.root)
    stamped = api.validate(shop.root, timestamp=authority.url)
    assert api.verify(shop.root / stamped.witness.path, timestamp_cert=authority.root).exit_status == 0


def test_sign_stamps_the_joined_run(shop, authority):
    shop.adr("validate", "--witness-dir", "../runs", env={"CI": "true"})
    assert shop.adr("sign", "../runs", "--key", "../ci", "--timestamp", authority.url).exit == 0
    assert verified(shop, *witnesses(shop), authority.root)[0] == 0


def test_an_audit_takes_only_stamped_runs_and_says_when_they_were_signed(shop, authority):
    stamp = json.loads(verified(shop, stamped_run(shop, authority), authority.root)[1])["witnesses"][0]
    options = ["--key", "../ci.pub", "--timestamp-cert", authority.root]
    done = shop.adr("audit", *options)
    assert (done.exit, "Timestamps prove" in " ".join(done.out.split())) == (0, True)
    unstamped = shop.commit()
    shop.adr("validate", "--key", "../ci")
    assert shop.adr("audit", *options[:2]).exit == 0
    assert shop.adr("verify", "--commits", "HEAD", *options).exit == 4
    done = shop.adr("audit", *options, "--format", "json")
    (project,) = done.json["projects"]
    assert (done.exit, project["gaps"]) == (4, [unstamped])
    assert project["stamped"] == {"from": stamp["timestamp"], "to": stamp["timestamp"]}


def test_a_review_and_an_approval_by_an_ecdsa_key_are_stamped_and_count(repo, authority):
    signing = ["--key", "../ana", "--timestamp", authority.url]
    review = {"id": "read", "scope": "src", "check": {"type": "review", "by": "security"}}
    repo.write({"src/a.py": "# TODO\n", "src/b.py": "x = 1\n"}).constraints(NO_TODO, review)
    repo.adr("key", "generate", "--ecdsa", "../ana")
    repo.adr("key", "trust", "../ana.pub", "--role", "security,approver")
    assert (done := repo.adr("attest", "read", *signing)).exit == 0, done.err
    base = repo.commit()
    waiver = {"paths": "src/a.py", "owner": "Ana", "reason": "For now.", "expires": time_ago(days=-30)[:10]}
    repo.constraints(NO_TODO | {"waivers": [waiver]}, review)
    assert repo.adr("validate", "--base", base).exit == 1
    assert (done := repo.adr("approve", "--base", base, *signing)).exit == 0, done.out + done.err
    assert repo.adr("validate", "--base", base).exit == 0
    for folder in ("reviews", "approvals"):
        (path,) = (repo.root / ".adr" / folder).rglob("*.json*")
        assert openssl_accepts_the_token(path, authority)
        assert verified(repo, path, authority.root, ("--key", "../ana.pub"))[0] == 0
        assert verified(repo, path, authority.folder / "signer.pem", ("--key", "../ana.pub"))[0] == 4


@pytest.mark.skipif(not shutil.which("cosign"), reason="cosign is not on PATH")
def test_cosign_verifies_a_stamped_record(shop, authority):
    *_, line = stamped_run(shop, authority).read_text().splitlines()
    record = json.loads(base64.b64decode(json.loads(line)["payload"]))["predicate"]
    shop.write({"record.json": line, "claims": record["constraints"][0]["claim"] + "\n"})
    options = ["--key", "../ci.pub", "--signature", "record.json", "--type", seal.RUN_PREDICATE]
    run("cosign", "verify-blob-attestation", *options, "--insecure-ignore-tlog", "claims", cwd=shop.root)


def test_a_damaged_token_never_proves_another_time(authority):
    token = timestamps.request_token(authority.url, b"message", time_ago())
    roots = timestamps.authorities_in([authority.root])
    time = timestamps.proven_time(token, b"message", roots)
    assert time

    @given(st.integers(0, len(token) - 1), st.integers(1, 255))
    def holds(place, mask):
        damaged = token[:place] + bytes([token[place] ^ mask]) + token[place + 1 :]
        assert timestamps.proven_time(damaged, b"message", roots) in (None, time)
        assert timestamps.proven_time(token[:place], b"message", roots) is None

    holds()
