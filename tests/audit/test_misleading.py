"""The ways in which a green `adr verify` could mislead."""

import json
from unittest import mock

import pytest
from forgery import TENSION, key_pair, mended, saved, sealed, signed_run, statements, verify
from quarter import EVAL, HASHES, LOGS, REVISION, WAIVER, second_decision, trust_file
from sandbox import NO_TODO, Sandbox

from adr_ledger.model.errors import AdrError

MD5_ONLY = {"check": {"type": "text", "forbid": "md5"}}


@pytest.fixture
def shop(repo):
    repo.write({"src/a.py": "a\n", "src/b/b.py": "b\n"} | second_decision("accepted"))
    repo.constraints(HASHES, LOGS, EVAL).commit()
    signed_run(repo)
    return repo


def next_commit(repo, *options):
    repo.commit()
    signed_run(repo)
    return verify(repo, "--commits", "HEAD~..HEAD", *options)


@pytest.mark.parametrize(
    "replacement",
    [
        None,
        HASHES | MD5_ONLY,
        HASHES | {"scope": "src/b"},
        HASHES | {"allow_empty": True},
        HASHES | {"waivers": [WAIVER | {"paths": "src/a.py", "expires": "2999-01-01"}]},
        {"id": "strong-hashes"},
        HASHES | MD5_ONLY | {"id": "renamed"},
    ],
)
def test_a_rule_that_vanished_or_weakened_with_no_record_says_stop(shop, replacement):
    done = next_commit(shop.constraints(LOGS, EVAL, *filter(None, [replacement])))
    assert (done.exit, "was loosened with no record" in done.out) == (1, True), done.out
    assert verify(shop, "--commits", "HEAD~..HEAD", "--only", "no-eval").exit == 0


def test_a_dropped_stage_says_stop_though_no_claim_shows_it(shop):
    assert next_commit(shop).exit == 0
    assert next_commit(shop.constraints(HASHES | {"stages": "pre-commit"}, LOGS, EVAL)).exit == 1
    assert verify(shop, "--commits", "HEAD~2..HEAD").exit == 1


@pytest.mark.parametrize(
    ("replacement", "files", "detail"),
    [
        (TENSION | {"id": "no-card-logs", "decision": "ADR-2"}, {}, "it became a tension"),
        (LOGS, second_decision("deprecated"), "it is no longer enforced"),
        ({"id": "no-card-logs", "decision": "ADR-2"}, {}, "it was left without its check"),
    ],
)
def test_the_claims_show_a_loosening_when_the_commits_cannot_be_compared(repo, replacement, files, detail):
    repo.write({"src/a.py": "a\n"} | second_decision("accepted")).constraints(LOGS, EVAL).commit()
    signed_run(repo)
    repo.constraints(replacement, EVAL).write(files).commit()
    signed_run(repo)
    with mock.patch("adr_ledger.compare.base.open_base", side_effect=AdrError("unreadable")):
        done = verify(repo, "--commits", "HEAD~..HEAD")
    assert (done.exit, f"loosened with no record: {detail}" in done.out) == (1, True), done.out


def alias_for(folder):
    return {"tsconfig.json": json.dumps({"compilerOptions": {"paths": {"@db/*": [f"./{folder}/*"]}}})}


@pytest.mark.parametrize(
    ("rule", "hiding"),
    [
        (NO_TODO | {"scope": {"include": "src", "unless": {"text": "mine"}}}, {"src/a.ts": "TODO mine\n"}),
        (NO_TODO, {"src/a.dat": b"TODO\0"}),
        (
            {"scope": "src", "check": {"type": "imports", "forbid": "db"}},
            alias_for("lib") | {"src/a.ts": "import '@db/a';\n"},
        ),
    ],
)
def test_a_hidden_file_says_stop_though_the_scope_holds_as_many_files(repo, rule, hiding):
    repo.write(
        dict.fromkeys(["src/a.ts", "src/a.dat", "db/a.ts", "lib/a.ts"], "export {};\n") | alias_for("db")
    )
    repo.constraints(rule).commit()
    signed_run(repo)
    repo.commit()
    signed_run(repo)
    repo.write(hiding | {"src/new.ts": "export const n = 1;\n"})
    assert [each["change"] for each in repo.validate("--base", "HEAD").json["changes"]] == ["files-hidden"]
    assert next_commit(repo).exit == 1
    # The first commit of a range is always compared in full, so this one must be noticed on its own.
    done = verify(repo, "--commits", "HEAD~2..HEAD")
    assert (done.exit, "was loosened with no record" in done.out) == (1, True), done.out


def test_a_baseline_that_grew_with_no_record_says_stop_and_one_that_shrank_does_not(shop):
    shop.write({"src/a.py": "md5\n", "src/c.py": "md5\n"}).adr("baseline", "strong-hashes")
    assert next_commit(shop).exit == 1
    shop.write({"src/c.py": None}).adr("baseline", "--prune")
    assert next_commit(shop).exit == 0


@pytest.mark.parametrize(
    "replacement",
    [
        HASHES | MD5_ONLY | {"revisions": [REVISION]},
        HASHES | {"id": "renamed"},
        HASHES | {"rule": "Reworded.", "check": {"type": "text", "forbid": ["md5", "sha1", "md4"]}},
    ],
)
def test_a_recorded_or_harmless_edit_verifies_with_no_base(shop, replacement):
    assert next_commit(shop.constraints(replacement, LOGS, EVAL)).exit == 0


def test_a_signer_cannot_leave_out_a_rule_that_the_commit_still_has(shop):
    shop.write({"src/a.py": "md5\n"}).commit()
    run = signed_run(shop)
    kept = [each for each in statements(run) if "strong-hashes" not in str(each["predicate"].get("claim"))]
    saved(shop, [sealed(each, key_pair(shop)) for each in mended(kept)]).rename(
        run.with_name("x.intoto.jsonl")
    )
    run.unlink()
    done = verify(shop, "--commits", "HEAD~..HEAD")
    assert (done.exit, "strong-hashes was loosened with no record" in done.out) == (1, True)


def test_an_inactive_rule_is_no_evidence(shop):
    assert next_commit(shop.write(second_decision("deprecated"))).exit == 1
    for options in ([], ["--only", "no-eval"], ["--commits", "HEAD~..HEAD"]):
        assert verify(shop, "--only", "no-card-logs", *options).exit == 4


@pytest.mark.parametrize(("ours", "theirs"), [("pay", "web"), ("eu/api", "us/api"), (".", "web")])
def test_another_projects_run_does_not_stand_in(tmp_path, ours, theirs):
    top = Sandbox(tmp_path / "top", decision=False)
    for folder in (ours, theirs):
        Sandbox(top.root / folder, git=False).write({"src/a.py": "a\n"}).constraints(NO_TODO)
    top.commit()
    signed_run(top, "--root", theirs)
    top.adr("archive", "--root", theirs)
    top.git("clone", "-q", ".", "../renamed")
    done = verify(top, "--commits", "HEAD", "--root", f"../renamed/{ours}")
    assert (done.exit, "another project" in done.out) == (4, True)
    signed_run(top, "--root", ours)
    top.adr("archive", "--root", ours)
    top.git("-C", "../renamed", "fetch", "-q")
    assert verify(top, "--commits", "HEAD", "--root", f"../renamed/{ours}").exit == 0


def test_in_a_named_project_another_projects_file_does_not_count(shop):
    run = signed_run(shop)
    shop.write({".adr/config.yaml": "project: other\n"})
    assert [verify(shop, run).exit, verify(shop, run, "--project", "project").exit] == [4, 0]


@pytest.mark.parametrize("ignored", [".adr/baselines", "constraints/more.yaml", ".adr/config.yaml"])
def test_a_run_that_used_an_ignored_input_differs_from_its_commit(shop, ignored):
    shop.write({"src/a.py": "md5\n", ".gitignore": ignored, ".adr/config.yaml": "max_waiver_days: 9\n"})
    shop.write({"constraints/more.yaml": "{id: m, decision: ADR-1, kind: hard, rule: r}"})
    shop.adr("baseline", "strong-hashes")
    done = next_commit(shop)
    assert (done.exit, "differed from commit" in done.out) == (4, True)


def test_a_run_is_named_by_its_id_as_reports_print_it(shop):
    run = shop.validate("--key", key_pair(shop)).json["witness"]["run"]
    assert [verify(shop, name).exit for name in (run, run[7:], run[7:19], "0" * 12)] == [0, 0, 0, 4]
    shop.adr("archive")
    shop.git("clean", "-qfdx")
    assert verify(shop, run[7:19], "--recheck").exit == 0


def test_an_approval_and_a_review_say_who_signed_what(shop):
    reviewed = {"id": "read", "scope": "src", "check": {"type": "review", "by": "security"}}
    shop.write({".adr/trust.yaml": trust_file(shop, ann="approver", bob="security")}).commit()
    shop.constraints(HASHES | MD5_ONLY | {"revisions": [REVISION]}, LOGS, EVAL, reviewed)
    shop.adr("approve", "--base", "HEAD", "--key", key_pair(shop, "ann"))
    shop.adr("attest", "read", "--reject", "--note", "It leaks.", "--key", key_pair(shop, "bob"))
    (approval,), (review,) = shop.root.glob(".adr/approvals/*"), shop.root.glob(".adr/reviews/*/*")

    done = shop.adr("verify", approval, "--trust", ".adr/trust.yaml")
    assert (done.exit, "signed by ann" in done.out, "`sha1` is no longer forbidden" in done.out) == (
        0,
        True,
        True,
    )
    done = shop.adr("verify", review, "--trust", ".adr/trust.yaml")
    assert (done.exit, "read is rejected, for 2 files" in done.out) == (1, True)
    assert [verify(shop, approval, key=key).exit for key in ("ann", "bob")] == [0, 4]
    assert verify(shop, approval, "--commits", "HEAD", key="ann").exit == 4
    assert verify(shop, approval, "--recheck", key="ann").exit == 4
    shop.write({"../wrong.yaml": trust_file(shop, ann="witness", bob="approver")})
    assert [shop.adr("verify", each, "--trust", "../wrong.yaml").exit for each in (approval, review)] == [
        4,
        4,
    ]
