"""`adr sign`: the job that holds the key and runs no command."""

import pytest
from forgery import PASSED, TENSION, key_pair, resigned, statements, verify
from sandbox import NO_TODO

CI = {"CI": "true"}


def command(name, run="echo ran >> ../ran", **more):
    return {"id": name, "scope": "src", "check": {"type": "command", "run": run}, **more}


def unsigned(repo, *options):
    return repo.root / repo.validate("--witness-dir", "../runs", *options, env=CI).json["witness"]["path"]


def sign(repo, *runs):
    return repo.adr("sign", "--key", key_pair(repo), *runs, env=CI)


def refuses(repo, cause, *runs):
    done = sign(repo, *runs)
    assert (done.exit, cause in done.err) == (2, True), done.out + done.err
    assert not (repo.root / ".adr/witnesses").exists()


def claim_ids(run):
    return [body["predicate"]["id"] for body in statements(run)[:-1]]


@pytest.fixture
def shop(repo):
    repo.write({"src/a.py": "a\n"}).constraints(NO_TODO, command("one"), command("two")).commit()
    return repo


def test_shards_become_one_complete_run_and_no_command_runs(shop):
    shards = [unsigned(shop, "--shard", f"{number}/2") for number in (1, 2)]
    assert verify(shop, shards[0], "--only", "one").exit == 4
    done = sign(shop, "../runs")
    assert done.exit == 0 and "2 results came from the unsigned runs" in done.out
    assert shop.read("../ran") == "ran\n" * 2
    done = verify(shop, "--recheck", "--expect-commit", "HEAD", "--format", "json")
    results = done.json["witnesses"][0]["results"]
    assert (done.exit, [result["basis"] for result in results]) == (
        0,
        ["recomputable", "asserted", "asserted"],
    )
    assert [result["claim"] for result in results] == claim_ids(unsigned(shop))


def test_every_verdict_of_a_command_keeps_its_claim(shop):
    waiver = {"paths": "src", "reason": "r", "owner": "o", "expires": "2999-01-01"}
    mixed = TENSION["poles"] | {"b": {"means": "B", "measure": {"type": "command", "run": "echo 9"}}}
    failing = {"a": {"means": "A"}, "b": {"means": "B", "measure": {"type": "command", "run": "exit 3"}}}
    shop.constraints(
        command("violated", "exit 1"),
        command("waived", "exit 1", waivers=waiver),
        command("unevaluable", "exit 127"),
        command("vacuous", scope="absent"),
        command("empty", scope="absent", allow_empty=True),
        TENSION | {"id": "drifted", "poles": mixed, "reference": {"a": 1, "b": 1}},
        TENSION | {"id": "t", "poles": failing, "reference": {"b": 1}},
    )
    run = unsigned(shop)
    assert sign(shop, run).exit == 1
    results = verify(shop, "--recheck", "--format", "json").json["witnesses"][0]["results"]
    assert [result["claim"] for result in results] == claim_ids(run)
    assert [r["verdict"] for r in results[:-1]] == [r["constraint"] for r in results[:-1]]
    refuses_counts = sign(shop, resigned(shop, run, claim={"counts": {"a": 2, "b": 9}}, constraint="drifted"))
    assert (refuses_counts.exit, "its counts" in refuses_counts.err) == (2, True)


def test_a_missing_shard_is_refused(shop):
    refuses(shop, "two: no run has its result", unsigned(shop, "--shard", "1/2"))


def test_another_commit_or_ledger_is_refused(shop):
    run = unsigned(shop)
    refuses(shop.constraints(NO_TODO, command("one"), command("two", "true")), "another ledger", run)
    shop.commit()
    refuses(shop, "another commit", run)


def test_a_result_that_cannot_be_reproduced_is_refused(shop):
    run = unsigned(shop.write({"src/a.py": "TODO"}))
    refuses(shop, "the run says passed, and here it is violated", resigned(shop, run, claim=PASSED))
    refuses(shop.write({"src/new.py": ""}), "one: cannot be reproduced: not the same here: the files", run)


def test_a_command_cannot_assert_what_it_could_not_have_decided(shop):
    run = unsigned(shop.constraints(command("c", "exit 1"), command("gone", scope=["src", "absent"])))
    declaration = statements(run)[0]["predicate"]["claim"]["declaration"] | {"rule": "Another."}
    for name, claim in [
        ("c", {"verdict": "waived", "directive": "rectify", "inputs": {"baseline": ""}}),
        ("c", PASSED | {"verdict": "empty", "declaration": declaration | {"allow_empty": True}}),
        ("c", PASSED | {"verdict": "inactive"}),
        ("c", {"declaration": declaration}),
        ("c", {"proven": True, "inputs": {"examples": ""}}),
        ("gone", PASSED),
    ]:
        refuses(shop, f"{name}: cannot be reproduced", resigned(shop, run, claim=claim, constraint=name))


def test_runs_that_disagree_or_are_damaged_are_refused(shop, tmp_path):
    run = unsigned(shop.constraints(command("c", "exit 1")))
    refuses(shop, "disagree", run, resigned(shop, run, claim=PASSED))
    run.write_bytes(run.read_bytes()[:-40])
    refuses(shop, "not an intact witness", run)
    (tmp_path / "none").mkdir()
    refuses(shop, "there is no witness", tmp_path / "none")


def test_in_ci_it_needs_a_key(shop):
    assert "no key is in use" in shop.adr("sign", unsigned(shop), env=CI).err


def test_downloaded_runs_are_no_part_of_the_project(shop):
    shop.constraints(NO_TODO | {"scope": "**"}).commit()
    shop.validate("--witness-dir", "downloads", env=CI)
    assert sign(shop, "downloads").exit == 0
    assert verify(shop, "--expect-commit", "HEAD").exit == 0


@pytest.mark.parametrize("stray", ["notes.txt", ".adr/baselines/c.txt"])
def test_uncommitted_changes_are_never_signed_away(shop, stray):
    shop.write({".gitignore": ".adr"}).commit()
    run = unsigned(shop.write({stray: ""}))
    assert sign(shop.write({stray: None}) if stray == "notes.txt" else shop, run).exit == 0
    assert verify(shop, "--expect-commit", "HEAD").exit == 4


def test_the_base_and_its_changes_are_reproduced(shop):
    base = shop.git("rev-parse", "HEAD")
    shop.constraints(command("one"), {"id": "frozen", "check": {"type": "changes", "forbid": "src"}}).commit()
    run = unsigned(shop, "--base", base)
    refuses(shop, "other changes", resigned(shop, run, record={"changes": []}))
    refuses(shop, "another base", run, "--base", "HEAD")
    for given in ([run], [unsigned(shop), "--base", base]):
        done = sign(shop, *given)
        assert (done.exit, "loosened with no record: two" in done.out) == (1, True), done.out + done.err
        assert verify(shop, "--recheck").exit == 1


def test_runs_with_different_bases_are_not_joined(shop):
    shop.commit()
    refuses(shop, "different bases", unsigned(shop, "--base", "HEAD"), unsigned(shop, "--base", "HEAD~"))
