"""A witness made by version 0.1.0. Later versions must verify it, so the fixture is never made again."""

import base64
import hashlib
import json
from pathlib import Path

import pytest
import rfc8785
from blake3 import blake3
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from forgery import envelopes, statements
from sandbox import Sandbox

from adr_ledger import api

FIXTURE = Path(__file__).parent / "fixtures/v1"
(WITNESS,) = FIXTURE.glob("*.intoto.jsonl")
FILES = json.loads((FIXTURE / "project.json").read_text())
CLAIMS = {body["predicate"]["claim"]["constraint"]: body for body in statements(WITNESS)[:-1]}


def address(data):
    return "blake3:" + blake3(data).hexdigest()


@pytest.fixture
def shop(tmp_path):
    return Sandbox(tmp_path / "elsewhere", git=False).write(FILES)


def test_it_still_verifies_and_rechecks(shop):
    done = shop.adr("verify", WITNESS, "--key", FIXTURE / "key.pub", "--project", "shop", "--recheck")
    assert done.exit == 0, done.out
    assert "6 passed, 2 waived, 1 drifted, 1 ungated, 1 inactive" in done.out
    assert "with the same result: 8 constraints" in done.out


def test_the_same_project_gives_the_same_claims_but_for_semantics_and_subjects(shop):
    witness = shop.root / shop.validate().json["witness"]["path"]
    claims = [body["predicate"]["claim"] for body in statements(witness)[:-1]]
    claims = [claim for claim in claims if claim["constraint"] != "waived"]  # its waiver ends
    assert len(claims) == 10
    for claim in claims:
        then = CLAIMS[claim["constraint"]]["predicate"]["claim"]
        claim["scope"].pop("subjects", None)
        assert claim["semantics"] >= then["semantics"]
        assert claim | {"semantics": then["semantics"]} == then


def test_a_witness_is_compared_with_the_files_that_its_checks_read_then(tmp_path):
    fixture = FIXTURE.with_name("v1-mixed")  # its scopes hold kinds of file that have been read only since
    (witness,) = fixture.glob("*.intoto.jsonl")
    shop = Sandbox(tmp_path / "shop", git=False).write(json.loads((fixture / "project.json").read_text()))
    command = ("verify", witness, "--key", fixture / "key.pub", "--project", "shop", "--recheck")
    assert "with the same result: 5 constraints" in shop.adr(*command).out
    assert shop.validate().json["summary"]["violated"] == 4
    assert shop.write({"src/a.js": "edited\n"}).adr(*command).exit == 4


def test_it_is_as_the_format_says_by_none_of_our_code():
    key, payload = load_pem_public_key((FIXTURE / "key.pub").read_bytes()), b""
    for envelope in envelopes(WITNESS):
        payload = base64.b64decode(envelope["payload"])
        message = b"DSSEv1 28 application/vnd.in-toto+json %d %s" % (len(payload), payload)
        key.verify(base64.b64decode(envelope["signatures"][0]["sig"]), message)
    assert address(payload)[7:] + ".intoto.jsonl" == WITNESS.name
    ids = [address(rfc8785.dumps(body["predicate"]["claim"])) for body in CLAIMS.values()]
    assert ids == [body["predicate"]["id"] for body in CLAIMS.values()]
    listed = hashlib.sha256("".join(f"{each}\n" for each in ids).encode()).hexdigest()
    assert json.loads(payload)["subject"] == [{"name": "claims", "digest": {"sha256": listed}}]
    sources = sorted(name for name in FILES if name.endswith(".py"))
    manifest = "".join(f"{blake3(FILES[name].encode()).hexdigest()}  {name}\n" for name in sources).encode()
    claim = CLAIMS["baselined"]["predicate"]["claim"]
    assert claim["scope"]["manifest"] == address(manifest)
    assert CLAIMS["baselined"]["subject"][0]["digest"] == {"sha256": hashlib.sha256(manifest).hexdigest()}
    assert claim["findings"]["digest"] == address(
        rfc8785.dumps([["src/shop/a.py", 1, 16, "TODO", "baseline"]])
    )
    assert claim["inputs"]["baseline"] == address(
        FILES[".adr/baselines/baselined.txt"].partition("\n")[2].encode()
    )
    names = CLAIMS["names"]["predicate"]["claim"]["inputs"]["names"]
    assert names == address("".join(f"{name}\0" for name in ["conf.json", "src/logo.png", *sources]).encode())


def test_a_ledger_with_the_default_scope_written_out_keeps_its_digest(tmp_path):
    constraint = (
        "id: c\ndecision: ADR-1\nkind: hard\nrule: r\nscope: '**'\ncheck: {type: text, forbid: [b, a]}\n"
    )
    files = {"decisions/1.yaml": "id: ADR-1\ntitle: t\nstatus: accepted\n", "constraints/c.yaml": constraint}
    Sandbox(tmp_path / "project", git=False).write(files)
    digest = api.load(tmp_path / "project").digest
    assert digest == "blake3:bf0cffc9f813a390e45133e32eba6945c5ce710582e9f4d51c65bc9bb8cefe3d"
