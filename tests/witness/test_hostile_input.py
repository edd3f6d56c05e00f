"""Input and options that have fooled other verifiers; and the harmless spellings that must be accepted."""

import base64
import json
from contextlib import suppress
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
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
from hypothesis import given, settings
from hypothesis import strategies as st

from adr_ledger.run.trust import as_witness_key
from adr_ledger.witness import keys, store, verification

SMALL_ORDER = [
    "01" + "00" * 31,
    "ec" + "ff" * 30 + "7f",
    "00" * 32,
    "00" * 31 + "80",
    "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
    "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc85",
    "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a",
    "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa",
    "ee" + "ff" * 30 + "7f",  # the first, and the third, spelled beyond the field
    "ed" + "ff" * 30 + "7f",
]


@pytest.fixture
def run(repo):
    return three_claims(repo)


def test_doubled_keys_and_junk_in_base64(repo, run):
    key, line = key_pair(repo), envelopes(run)[0]
    payload = base64.b64decode(line["payload"]).replace(b'"verdict":', b'"verdict":"violated","verdict":')
    signature = line["signatures"][0]["sig"]
    spare_bits = signature[:-3] + chr(ord(signature[-3]) + 1) + "=="
    assert base64.b64decode(spare_bits) == base64.b64decode(signature)
    for forged, cause in [
        (sealed(payload, key), "given twice"),
        ('{"payload":"e30=",' + json.dumps(line)[1:], "given twice"),
        (line | {"payload": "!" + line["payload"]}, "base64"),
        (line | {"payload": line["payload"][:8] + "\n" + line["payload"][8:]}, "base64"),
        (line | {"signatures": [{"sig": signature + "AAAA"}]}, "base64"),
        (line | {"signatures": [{"sig": spare_bits}]}, "base64"),
    ]:
        refused(repo, saved(repo, [forged]), cause, "--only", "c")


@pytest.mark.parametrize("point", SMALL_ORDER)
def test_a_key_of_small_order(repo, run, tmp_path, point):
    (tmp_path / "weak.pub").write_bytes(keys.public_pem(bytes.fromhex(point)))
    done = repo.adr("verify", "--key", tmp_path / "weak.pub")
    assert (done.exit, "small order" in done.out) == (4, True)
    done = repo.adr("key", "trust", tmp_path / "weak.pub")
    assert (done.exit, "small order" in done.err) == (2, True)


def test_a_key_in_place_of_a_trust_file_is_not_printed(repo, run):
    private = Path(key_pair(repo)).read_text()
    listed = saved(repo, [{"keys": [private]}], "trust.yaml")
    for file, cause in [(key_pair(repo), "private"), (listed, "private"), (key_pair(repo) + ".pub", "--key")]:
        for command in (["verify"], ["key", "revoke", "ci"]):
            done = repo.adr(*command, "--trust", file)
            assert (done.exit, cause in done.err) == (2, True), done.err
            assert private.split("\n")[1][:30] not in done.err


def test_the_signature_that_fits_every_message(repo, run):
    weak = as_witness_key("weak", bytes.fromhex(SMALL_ORDER[0]))
    signature = bytes.fromhex(SMALL_ORDER[0]) + bytes(32)
    Ed25519PublicKey.from_public_bytes(weak.key).verify(signature, b"the library accepts it")
    lines = envelopes(resigned(repo, run, observed={"signer": weak.keyid}))
    forged = saved(repo, [e | {"signatures": [{"sig": base64.b64encode(signature).decode()}]} for e in lines])
    answers, _ = verification.verify(forged.read_bytes(), "f", policy_of(repo)._replace(keys=[weak]))
    assert not answers.reliable
    assert "small order" in answers.distrust


@pytest.mark.parametrize("path", ["/etc/x", "../x", "src/../../x"])
def test_paths_that_leave_the_project(repo, run, path):
    claim = statements(run)[0]["predicate"]["claim"]
    for forged, cause in [
        ({"declaration": claim["declaration"] | {"scope": {"include": [path]}}}, "stays inside"),
        ({"scope": claim["scope"] | {"unread": [{"path": path, "cause": "binary"}]}}, "leads out"),
        ({"folders": [path]}, "leads out"),
    ]:
        refused(repo, resigned(repo, run, claim=forged), cause)
    check = {"type": "data", "schema": path}
    forged = resigned(repo, run, claim={"declaration": claim["declaration"] | {"check": check}})
    refused(repo, forged, "stays inside", "--recheck")


def test_terminal_escapes_are_never_printed(repo, run):
    evil = "\x1b]0;x\x07\r\nVerified\u202e"
    declaration = statements(run)[0]["predicate"]["claim"]["declaration"] | {"rule": evil}
    forged = resigned(
        repo, run, claim={"constraint": evil, "declaration": declaration}, observed={"project": evil}
    )
    stranger = saved(repo, [envelopes(run)[0] | {"signatures": [{"keyid": evil, "sig": "AAAA"}]}], "s")
    outputs = [
        verify(repo, forged, "--recheck"),
        verify(repo, forged, "--format", "json"),
        verify(repo, stranger),
        repo.adr("sign", forged),
    ]
    for done in outputs:
        assert not set("\x1b\x07\r\u202e") & set(done.out + done.err)
    assert "\\x1b]0;x" in outputs[0].out


def test_every_option_is_enforced(repo, run, tmp_path):
    first = repo.commit()
    good = signed_run(repo)
    old = resigned(repo, good, observed={"time": "2020-01-01T00:00:00Z"}).rename(tmp_path / "old")
    future = resigned(repo, good, observed={"time": "2999-01-01T00:00:00Z"}).rename(tmp_path / "future")
    second = repo.write({"src/a.py": "a TODO\n"}).commit()
    lie = resigned(repo, signed_run(repo), claim=PASSED)
    for file, holds, fails, cause in [
        (good, ["--project", "project"], ["--project", "another"], "not `another`"),
        (good, [], ["--project", ""], "not ``"),
        (good, ["--expect-commit", first[:8].upper()], ["--expect-commit", second], f"not {second}"),
        (good, ["--expect-commit", "HEAD~"], ["--expect-commit", "HEAD"], f"not {second}"),
        (good, ["--rev", first], ["--rev", second], "edited  src/a.py"),
        (good, [], ["--against", "."], "edited  src/a.py"),
        (good, ["--max-age", "1h"], ["--max-age", "1h", old], "--max-age"),
        (future, [], ["--max-age", "30 days"], "in the future"),
        (good, ["--commits", first], ["--commits", f"{first}..{second}"], "has no run"),
        (
            lie,
            ["--only", "c", "--against", "."],
            ["--only", "c", "--recheck"],
            "checking again gives violated",
        ),
    ]:
        assert verify(repo, file, *holds).exit == 0, holds
        refused(repo, file, cause, *fails)
    refused(repo, resigned(repo, good, observed={"dirty": True}), "differed", "--expect-commit", first)


@pytest.mark.parametrize(
    "options",
    [
        ["--expect-commit", ""],
        ["--expect-commit", "abc"],
        ["--max-age", "6m"],
        ["--max-age", ""],
        ["--rev", ""],
        ["--against", "absent"],
        ["--against", ""],
        ["--commits", ""],
        ["--commits", "HEAD", "--rev", "HEAD"],
        ["--branch", "x"],
        ["--key", ""],
        ["--trust", ""],
    ],
)
def test_an_option_that_cannot_be_enforced_is_an_error(repo, run, options):
    repo.commit()
    assert verify(repo, *options).exit == 2


def test_oversized_and_deeply_nested_input(repo, run, tmp_path):
    with open(huge := tmp_path / "huge", "wb") as stream:
        stream.truncate(store.MAX_WITNESS_BYTES * 16)
    refused(repo, huge, "larger than 64 MiB")
    line = envelopes(run)[0]
    refused(repo, saved(repo, ["[" * 1_000_000]), "nested")
    refused(repo, saved(repo, [sealed(b"[" * 100_000, key_pair(repo))]), "nested")
    refused(repo, saved(repo, [sealed(b"[" * 201 + b"]" * 201, key_pair(repo))]), "nested")
    refused(repo, saved(repo, [line | {"signatures": line["signatures"] * 9}]), "more than 8 signatures")


def test_harmless_spellings_are_accepted(repo, run):
    def url_safe(text):
        return base64.urlsafe_b64encode(base64.b64decode(text)).decode().rstrip("=")

    lines = [
        e
        | {
            "payload": url_safe(e["payload"]),
            "signatures": [{"sig": url_safe(e["signatures"][0]["sig"])}],
            "x": 1.5,
        }
        for e in reversed(envelopes(run))
    ]
    path = saved(repo, lines)
    assert verify(repo, path).exit == 0
    text = "\r\n\r\n".join(json.dumps(line, indent=2) for line in lines)
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_bytes(text.encode(encoding))
        assert verify(repo, path).exit == 0


def test_no_changed_byte_verifies(repo, run):
    policy, lines = policy_of(repo), envelopes(run)

    def is_reliable(forged):
        data = "\n".join(map(json.dumps, forged)).encode()
        return verification.verify(data, "f", policy)[0].reliable

    @settings(max_examples=300)
    @given(st.integers(0, 3), st.booleans(), st.booleans(), st.integers(0, 9999), st.integers(1, 255))
    def change(line, in_payload, decoded, place, mask):
        forged = json.loads(json.dumps(lines))
        holder, key = (forged[line], "payload") if in_payload else (forged[line]["signatures"][0], "sig")
        data = bytearray(base64.b64decode(holder[key]) if decoded else holder[key].encode())
        data[place % len(data)] ^= mask
        before, holder[key] = (
            holder[key],
            base64.b64encode(data).decode() if decoded else data.decode("latin-1"),
        )
        is_the_url_safe_spelling = holder[key].translate(str.maketrans("-_", "+/")) == before
        assert is_reliable(forged) == is_the_url_safe_spelling

    assert is_reliable(lines)
    change()


def test_no_signed_nonsense_is_a_fault(repo, run):
    """Whatever stands in place of any value, the answer is a verdict on the witness, never a crash."""
    bodies, junk = statements(run), [None, True, -1, "", "x", [], [None], {}, {"x": []}]

    def places(value, above=()):
        items = (
            value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        )
        for key, item in items:
            yield (*above, key)
            yield from places(item, (*above, key))

    @settings(max_examples=120)
    @given(st.sampled_from(list(places(bodies))), st.sampled_from(junk))
    def replace(place, value):
        holder = forged = json.loads(json.dumps(bodies))
        for key in place[:-1]:
            holder = holder[key]
        holder[place[-1]] = value
        path = saved(repo, [sealed(body, key_pair(repo)) for body in forged])
        with suppress(AttributeError, LookupError, TypeError, StopIteration):  # too broken to mend
            path = resigned(repo, path)
        assert verify(repo, path, "--recheck").exit in (0, 4)

    replace()
