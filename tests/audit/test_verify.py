"""`adr verify` on honest witnesses, and the witnesses themselves."""

import shutil
import subprocess
import sys

import pytest
from forgery import (
    PASSED,
    TENSION,
    envelopes,
    key_pair,
    resigned,
    signed_run,
    statements,
    three_claims,
    verify,
)
from sandbox import NO_TODO, Sandbox

from adr_ledger.audit.show import show_witness
from adr_ledger.witness import keys

COMMAND = {"id": "cmd", "scope": "src", "check": {"type": "command", "run": "touch ../ran"}}


@pytest.fixture
def shop(repo):
    return repo.write({"src/a.py": "a\n", "src/b.py": "b\n"}).constraints(NO_TODO)


def differences(done):
    (witness,) = done.json["witnesses"]
    return witness["comparison"]["differences"]


def test_by_default_the_newest_run_and_only_the_local_key(shop):
    shop.validate()
    done = shop.adr("verify")
    assert (done.exit, "only this user's local key" in done.out) == (0, True)
    shop.write({"src/a.py": "TODO"}).validate()
    done = shop.adr("verify")
    assert (done.exit, "violated    c: the rule was broken" in done.out) == (1, True)
    shop.adr("key", "trust", key_pair(shop) + ".pub")
    signed_run(shop)
    assert shop.adr("verify").exit == 4
    assert shop.adr("verify", "--trust", ".adr/trust.yaml").exit == 1


def test_verifying_makes_no_key(shop, own_home):
    assert shop.adr("verify", signed_run(shop)).exit == 4
    assert not list(own_home.iterdir())


def test_the_four_answers_are_apart_in_json(shop):
    run = signed_run(shop)
    shop.write({"src/a.py": "edited"})
    done = verify(shop, run, "--against", ".", "--format", "json")
    (witness,) = done.json["witnesses"]
    assert (done.exit, done.json["verified"], done.json["stop"]) == (4, False, None)
    assert (witness["intact"], witness["signer"]["trusted"], witness["current"]) == (True, True, False)
    assert [result["verdict"] for result in witness["results"]] == ["passed"]


def test_the_witnessed_commit_says_which_files_differ(shop):
    shop.commit()
    run = signed_run(shop)
    shop.write({"src/a.py": "edited", "src/b.py": None, "src/c.py": "", "elsewhere": ""})
    (found,) = differences(verify(shop, run, "--against", ".", "--format", "json"))
    assert (found["added"], found["removed"], found["edited"]) == (["src/c.py"], ["src/b.py"], ["src/a.py"])


def test_without_that_commit_it_says_only_that_they_do(shop):
    run = signed_run(shop)
    done = verify(shop.write({"src/c.py": ""}), run, "--against", ".")
    assert (done.exit, "(2 files then, 3 now)" in done.out) == (4, True)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda shop: shop.constraints(NO_TODO, NO_TODO | {"id": "new"}), "not those that were witnessed"),
        (lambda shop: shop.constraints(NO_TODO | {"rule": "Other."}), "not the same in the ledger"),
        (lambda shop: shop.write({"constraints/all.yaml": None}), "not in the ledger here"),
        (lambda shop: shop.write({"constraints/all.yaml": "["}), "has mistakes"),
        (
            lambda shop: shop.write({".adr/baselines/c.txt": f"a\t{'0' * 16}\t1"}),
            "its baseline is not the same",
        ),
        (lambda shop: shop.write({"src/x.png": b"\0"}), "added   src/x.png"),
    ],
)
def test_more_than_the_scope_is_compared(shop, edit, cause):
    run = signed_run(shop)
    edit(shop)
    done = verify(shop, run, "--against", ".")
    assert (done.exit, cause in done.out) == (4, True), done.out


def test_a_recheck_is_as_of_the_runs_time(shop):
    waiver = {"paths": "src/a.py", "reason": "r", "owner": "o", "expires": "2999-01-01"}
    run = signed_run(shop.write({"src/a.py": "TODO"}).constraints(NO_TODO | {"waivers": waiver}))
    shutil.rmtree(shop.root / "decisions")
    shutil.rmtree(shop.root / "constraints")
    declaration = statements(run)[0]["predicate"]["claim"]["declaration"]
    declaration["waivers"][0]["expires"] = "2020-06-30"
    for time, status in (("2020-06-30T23:00:00Z", 0), ("2020-07-01T00:00:00Z", 4)):
        forged = resigned(shop, run, claim={"declaration": declaration}, observed={"time": time})
        assert verify(shop, forged, "--recheck").exit == status


def test_a_recheck_counts_again(shop):
    run = signed_run(shop.constraints(TENSION))
    assert verify(shop, run, "--recheck").exit == 0
    assert "counting again" in verify(shop, resigned(shop, run, claim={"counts": {"a": 7}}), "--recheck").out


def test_a_blind_check_is_rechecked_only_with_its_examples(shop, tmp_path):
    run = signed_run(shop.constraints(NO_TODO | {"examples": {"bad": {"path": "src/x", "text": "fine"}}}))
    shutil.copytree(shop.root / "src", tmp_path / "slice/src")
    assert verify(shop, run, "--recheck").exit == 1
    assert verify(shop, run, "--recheck", "--against", tmp_path / "slice").exit == 1
    assert verify(shop, resigned(shop, run, claim=PASSED), "--recheck").exit == 4


def test_a_rule_in_force_cannot_be_passed_off_as_inactive(shop):
    run = signed_run(shop.constraints(NO_TODO, NO_TODO | {"id": "d"}))
    assert verify(shop, resigned(shop, run, claim={"verdict": "inactive"}), "--against", ".").exit == 4


def test_no_command_is_ever_run(shop):
    shop.constraints(COMMAND).validate()
    (shop.root.parent / "ran").unlink()
    done = shop.adr("verify", "--recheck")
    assert (done.exit, "no command is ever run" in done.out) == (0, True)
    assert shop.write({"src/a.py": "edited"}).adr("verify", "--recheck").exit == 4
    assert not (shop.root.parent / "ran").exists()


def test_a_run_that_checked_nothing_says_stop(shop):
    run = signed_run(shop.constraints({}))
    assert verify(shop, run).exit == 1
    assert "Nothing in it could be compared" in verify(shop, run, "--against", ".").out


def test_a_change_is_rechecked_between_its_commits(shop, tmp_path):
    frozen = {"id": "frozen", "check": {"type": "changes", "forbid": "src/a.py"}}
    base = shop.constraints(NO_TODO, frozen).commit()
    shop.write({"src/a.py": "edited"}).commit()
    run = signed_run(shop, "--base", base)
    assert verify(shop, run, "--recheck").exit == 1
    assert verify(shop, resigned(shop, run, claim=PASSED, constraint="frozen"), "--recheck").exit == 4
    shutil.rmtree(shop.root / ".git")
    for forged in (run, resigned(shop, run, claim=PASSED, constraint="frozen")):
        done = verify(shop, forged, "--recheck")
        assert (done.exit, "Not compared: frozen" in done.out) == (4, True)
    assert verify(shop, run, "--against", ".", "--format", "json").json["witnesses"][0]["current"] is None
    assert verify(shop, run, "--recheck", "--only", "c").exit == 0
    assert verify(shop, run, "--recheck", "--only", "frozen", "--only", "c").exit == 4


def test_the_last_line_says_what_was_not_done(shop):
    run = signed_run(shop.constraints(NO_TODO, {"id": "ungated"}))
    for options, words in [
        ([], "stop. It was not compared with any files."),
        (["--recheck"], "stop."),
        (["--only", "ungated"], "stop. No rule in it was checked against any file."),
    ]:
        assert verify(shop, run, *options).out.endswith(words + "\n")
    assert "same result: 2 verdicts" in verify(shop, run, signed_run(shop), "--recheck").out
    assert verify(shop.write({"src/a.py": "b"}), run, "--recheck").out.endswith("does not match the files.\n")


def test_a_run_with_no_claims_is_compared_too(shop):
    run = signed_run(shop.constraints())
    assert verify(shop, run).exit == 1
    assert verify(shop.constraints(NO_TODO), run, "--against", ".").exit == 4


def test_reviews_in_a_folder_are_not_taken_for_runs(shop):
    signed_run(shop)
    shop.write({".adr/reviews/c/x.intoto.jsonl": "{}", ".adr/approvals/x.intoto.jsonl": "{}"})
    assert [verify(shop, place).exit for place in (".", ".adr", ".adr/")] == [0, 0, 0]
    assert verify(shop.write({"reviews/x.intoto.jsonl": "{}"}), ".").exit == 4


def test_an_unrecorded_loosening_says_stop(shop):
    base = shop.constraints(NO_TODO, NO_TODO | {"id": "d"}).commit()
    done = verify(shop, signed_run(shop.constraints(NO_TODO), "--base", base))
    assert (done.exit, "d was loosened with no record" in done.out) == (1, True)


def test_securesystemslib_verifies_every_envelope(shop):
    from securesystemslib.dsse import Envelope
    from securesystemslib.exceptions import VerificationError
    from securesystemslib.signer import SSlibKey

    lines = envelopes(signed_run(shop))
    signer = keys.explicit_signer(key_pair(shop))
    key = SSlibKey.from_crypto(signer.key.public_key(), signer.keyid)
    assert len(lines) == 2
    for line in lines:
        envelope = Envelope.from_dict(line)
        assert list(envelope.verify([key], 1)) == [signer.keyid]
        envelope.payload += b" "
        with pytest.raises(VerificationError):
            envelope.verify([key], 1)


def test_the_same_inputs_elsewhere_give_the_same_claim_ids(shop, tmp_path):
    other = Sandbox(tmp_path / "elsewhere", git=False).write({"src/b.py": "b\n", "src/a.py": "a\n"})
    yaml = "# Why.\ncheck: {forbid: ['\\bTODO\\b'], type: TEXT}\nscope: {include: src}\nrule: A rule.\n"
    other.write({"constraints/c.yml": yaml + "kind: hard\ndecision: ADR-1\nid: c\n"})
    claim = shop.validate().result()["claim"]
    assert other.validate().result()["claim"] == claim
    assert other.write({"src/a.py": "a \n"}).validate().result()["claim"] != claim


def test_a_witness_holds_no_source_output_or_local_path(shop):
    echo = {"id": "cmd", "scope": "src", "check": {"type": "command", "run": "cat src/a.py; pwd; exit 1"}}
    secret = {"scope": "src", "check": {"type": "text", "forbid": "hunter."}}
    examples = {"examples": {"bad": {"path": "src/x", "text": "hunter3"}}}
    done = shop.write({"src/a.py": "hunter2"}).constraints(secret | examples, echo).validate()
    text = str(statements(shop.root / done.json["witness"]["path"]))
    assert done.json["summary"]["violated"] == 2
    assert not [word for word in ("hunter2", "hunter3", str(shop.root)) if word in text]


def test_a_run_or_a_claim_is_shown_by_the_start_of_its_id(shop):
    done, root = shop.validate(), str(shop.root)
    run, claim = done.json["witness"]["run"], done.result()["claim"]
    for wanted in (run, run[7:15].upper()):
        assert "1 passed" in show_witness(root, wanted)
    assert "A rule." in show_witness(root, claim[:20])
    assert claim in show_witness(root, claim[7:15], "json")
    assert show_witness(root, "0" * 20) is None
    assert show_witness(root, "c") is None
    shop.adr("archive")
    shutil.rmtree(shop.root / ".adr")
    assert "adr-witnesses:no-commit/" in show_witness(root, run)


def test_a_key_or_a_witness_may_lie_among_the_files(shop):
    shop.constraints(NO_TODO | {"scope": "**"}).adr("key", "generate", "ci")
    shop.validate("--witness-dir", "runs", env={"CI": "1"})
    assert shop.adr("sign", "runs", "--key", "ci").exit == 0
    shutil.rmtree(shop.root / "runs")
    (run,) = (shop.root / ".adr/witnesses").glob("*.jsonl")
    assert shop.adr("verify", run.rename(shop.root / run.name), "--key", "ci.pub", "--recheck").exit == 0


def test_signing_a_run_does_not_load_the_verifier(repo):
    three_claims(repo)
    command = [sys.executable, "-X", "importtime", "-m", "adr_ledger", "validate", "--key", key_pair(repo)]
    done = subprocess.run(command, text=True, capture_output=True, cwd=repo.root)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cryptography" in loaded
    assert "msgspec" not in loaded


def test_a_run_in_ci_with_no_key_does_not_load_cryptography(repo, monkeypatch):
    three_claims(repo)
    monkeypatch.setenv("CI", "true")
    monkeypatch.setenv("ADR_SIGNING_KEY", "")
    command = [sys.executable, "-X", "importtime", "-m", "adr_ledger", "validate"]
    done = subprocess.run(command, text=True, capture_output=True, cwd=repo.root)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "the witness is unsigned" in done.stdout
    assert "cryptography" not in loaded


@pytest.mark.parametrize("folder", [".", "apps/pay"])
def test_a_commit_is_compared_in_a_bare_mirror(tmp_path, folder):
    top = Sandbox(tmp_path / "top", decision=False)
    project = Sandbox(top.root / folder, git=False).write({"src/a.py": "a\n"}).constraints(NO_TODO)
    top.commit()
    run = top.root / folder / signed_run(top, "--root", folder).relative_to(top.root)
    project.write({"src/a.py": "edited\n"})
    top.commit()
    top.git("clone", "-q", "--mirror", ".", "../mirror.git")
    auditor = Sandbox(tmp_path / "auditor", git=False, decision=False)
    against = (run, "--against", f"../mirror.git/{folder}")
    assert verify(auditor, *against, "--rev", "HEAD~", "--recheck").exit == 0
    done = verify(auditor, *against, "--rev", "HEAD")
    assert done.exit == 4 and "edited  src/a.py" in done.out
    done = verify(auditor, *against)
    assert done.exit == 2 and "name a commit with --rev" in done.err


@pytest.mark.parametrize("path", ["", "absent", "src/a.py"])
def test_against_must_be_a_folder(shop, path):
    done = verify(shop, signed_run(shop), "--against", path)
    assert done.exit == 2 and "is not a folder" in done.err


def test_a_file_that_differs_for_several_constraints_is_listed_once(shop):
    only_a = NO_TODO | {"id": "only-a", "scope": "src/a.py"}
    shop.constraints(*(NO_TODO | {"id": name} for name in "cdefgh"), only_a).commit()
    run = signed_run(shop)
    shop.write({"src/a.py": "edited", "src/b.py": "edited"})
    out = verify(shop, run, "--against", ".").out
    assert (out.count("edited  src/a.py"), out.count("edited  src/b.py")) == (2, 1)
    assert "The same goes for d, e, f and 2 more." in out and "only-a: its files are not the same" in out
    assert "The same goes for d, e, f, g, h." in verify(shop, run, "--against", ".", "--all").out
