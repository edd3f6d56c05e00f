"""`adr audit`."""

import csv
import html
import io
import re
import shlex

import pytest
from forgery import PASSED, key_pair, resigned, signed_run
from hypothesis import given
from hypothesis import strategies as st
from quarter import EVAL, HASHES, REVISION, TLS, WAIVER, commit_on, second_decision, stage_quarter, trust_file
from sandbox import Sandbox

from adr_ledger.audit import commits
from adr_ledger.audit.histories import histories
from adr_ledger.audit.steps import Step
from adr_ledger.model.audit import LAPSES, AuditedCommit, Question

QUARTER = ("--trust", "../trust.yaml", "--from", "2027-01-01", "--to", "2027-03-31")


def audit(repo, *options):
    return repo.adr("audit", "--key", key_pair(repo) + ".pub", "--format", "json", *options)


def constraints(done):
    return {each["id"]: each for each in done.json["projects"][0]["constraints"]}


def picked(entries, keys):
    return [tuple(entry[key] for key in keys.split()) for entry in entries]


@pytest.fixture
def shop(repo):
    repo.write({"src/a.py": "a\n"}).constraints(TLS, EVAL)
    commit_on(repo, "2027-01-01", "start")
    return repo


@pytest.mark.parametrize("options", [(), ("--base", "HEAD~")], ids=["no base", "with a base"])
def test_the_quarter_gives_exactly_its_facts_in_every_format(repo, options):
    at = stage_quarter(repo, *options)
    done = repo.adr("audit", *QUARTER, "--format", "json", "--recheck")
    (project,) = done.json["projects"]
    assert done.exit == 4
    assert picked([project], "project commits start gaps problems edits") == [
        ("shop", 11, at["start"], [at["missing"]], [], [])
    ]
    assert picked(project["signers"], "name from to runs") == [
        ("ci", at["first"], at["loosened"], 8),
        ("ci-new", at["rotated"], at["last"], 2),
    ]
    facts = {
        name: (
            each["held"],
            picked(each["failures"], "from to ended_by"),
            picked(each["lapses"], "from to why"),
            picked(each["edits"], "commit change loosens recorded owner approved_by"),
            picked(each["exceptions"], "kind from to reason owner expires approved_by"),
        )
        for name, each in constraints(done).items()
    }
    waiver = ("waiver", at["waived"], at["last"], WAIVER["reason"], "bea", "2027-04-15", "ann")
    switched = [
        (at["off"], "made-inactive", True, False, None, None),
        (at["on"], "made-active", False, False, None, None),
    ]
    assert facts == {
        "verified-tls": (False, [(at["broke"], at["still"], at["fixed"])], [], [], []),
        "no-card-logs": (False, [], [(at["off"], at["off"], "inactive")], switched, []),
        "https-only": (True, [], [], [], [waiver]),
        "strong-hashes": (True, [], [], [(at["loosened"], "check-weakened", True, True, "dan", "ann")], []),
        "no-eval": (True, [], [], [], []),
    }

    events = [
        ("gap", at["missing"]),
        ("signer", at["first"]),
        ("signer", at["rotated"]),
        ("waiver", at["waived"]),
        ("loosening", at["off"]),
        ("lapse", at["off"]),
        ("edit", at["on"]),
        ("loosening", at["loosened"]),
        ("failure", at["broke"]),
    ]
    rows = list(csv.DictReader(io.StringIO(repo.adr("audit", *QUARTER, "--format", "csv").out)))
    assert [each for each in picked(rows, "fact from_commit") if " " not in each[0]] == events
    assert picked([row for row in rows if row["approved_by"]], "constraint reason owner approved_by") == [
        ("https-only", "'" + WAIVER["reason"], "bea", "ann"),
        ("strong-hashes", "Checksums of downloads may use SHA-1.", "dan", "ann"),
    ]
    page = repo.adr("audit", *QUARTER, "--format", "html").out
    for text in (repo.adr("audit", *QUARTER).out, html.unescape(re.sub(r"<[^>]*>", " ", page))):
        told = re.findall(r"(?m)^ +(\w+) +\n? *2027-\d\d-\d\d +\(?([0-9a-f]{8})", text)
        assert [each for each in told if each[0] != "to"] == [(kind, commit[:8]) for kind, commit in events]
        assert (text.count("ann (proven by signature)"), text.count("(a typed name)")) == (2, 2)
        assert "2 of 5 rules did not always hold" in text


def test_a_mirror_gives_the_same_on_several_cores_and_an_unreadable_one_is_reported(repo, monkeypatch):
    at = stage_quarter(repo)
    repo.git("clone", "-q", "--mirror", ".", "../mirror.git")
    (repo.root.parent / "plain").mkdir()
    (alone,) = repo.adr("audit", *QUARTER, "--format", "json").json["projects"]
    monkeypatch.setattr(commits, "_BATCH", 3)
    done = repo.adr("audit", "../mirror.git", "../plain", "../absent", *QUARTER, "--format", "json")
    mirror, *unread = done.json["projects"]
    assert mirror | {"repository": "."} == alone
    assert ["cannot be read" in each["problems"][0] for each in unread] == [True, True]
    assert repo.adr(*shlex.split(done.json["command"])[1:]).out == done.out

    def status(*options):
        return repo.adr("audit", "--trust", "../trust.yaml", "--to", "2027-03-02", *options).exit

    assert [status(), status("--control", "cc8.1"), status("--only", "https-only")] == [1, 0, 0]
    assert [status("--commits", f"{at['on']}.."), status(".", "../absent", "--only", "no-eval")] == [0, 4]
    assert [status("--control", "CC8.1", "--control", "CC9"), status("--only", "nope")] == [4, 4]
    assert [status("--from", "2027-03-01", "--to", "2027-03-01"), status("--from", "2028-01-01")] == [4, 2]


def test_an_approver_whom_the_auditor_does_not_trust_is_not_proven(repo):
    stage_quarter(repo, "--base", "HEAD~")
    edits = constraints(audit(repo))["strong-hashes"]["edits"]
    assert picked(edits, "approved_by unproven_approver") == [(None, "ann")]


def test_a_deleted_rule_lapses_and_a_renamed_one_goes_on(shop):
    deleted = commit_on(shop.constraints(EVAL | {"id": "never-eval"}), "2027-01-02", "delete")
    for options in (
        (),
        ("--recheck",),
        ("--only", "verified-tls", "--only", "no-eval", "--from", "2027-01-02"),
    ):
        found = constraints(done := audit(shop, *options))
        assert (done.exit, list(found)) == (1, ["never-eval", "verified-tls"])
        assert picked(found["verified-tls"]["lapses"], "from why") == [(deleted, "deleted")]
        assert picked([found["never-eval"]], "held former_ids") == [(True, ["no-eval"])]


def test_a_rule_cannot_leave_a_control_unseen(shop):
    commit_on(shop.constraints(TLS | {"controls": []}, EVAL | {"controls": ["CC6.7"]}), "2027-01-02", "swap")
    found = constraints(audit(shop, "--control", "CC6.7"))
    assert picked(found["verified-tls"]["lapses"], "why") == [("untagged",)]
    assert picked([found["no-eval"]], "held commits") == [(True, 1)]


def test_a_proposal_is_introduced_when_it_is_accepted(shop):
    shop.write(second_decision("proposed")).constraints(TLS, EVAL, HASHES | {"decision": "ADR-2"})
    commit_on(shop, "2027-01-02", "propose")
    assert [audit(shop).exit, audit(shop, "--only", "strong-hashes").exit] == [0, 1]
    accepted = commit_on(shop.write(second_decision("accepted")), "2027-01-03", "accept")
    assert picked([constraints(audit(shop))["strong-hashes"]], "held introduced") == [(True, accepted)]


def test_a_skipped_rule_lapses_unless_another_run_judged_it(shop):
    commit_on(shop, "2027-01-02", "partial", "--only", "no-eval")
    assert picked(constraints(audit(shop))["verified-tls"]["lapses"], "why") == [("skipped",)]
    signed_run(shop, "--only", "verified-tls")
    assert audit(shop).exit == 0


def test_a_baseline_is_an_exception_with_the_reason_for_it(shop):
    revised = TLS | {"revisions": [{"date": "2027-01-02", "reason": "Old code.", "owner": "dan"}]}
    shop.write({"src/a.py": "verify=False\n"}).constraints(revised, EVAL).adr("baseline", "verified-tls")
    commit_on(shop, "2027-01-02", "baseline")
    exceptions = constraints(done := audit(shop))["verified-tls"]["exceptions"]
    assert (done.exit, picked(exceptions, "kind reason owner expires")) == (
        0,
        [("baseline", "Old code.", "dan", None)],
    )


def test_a_wrong_clock_takes_no_commit_out_of_the_period(shop):
    commit_on(shop.write({"src/a.py": "eval\n"}), "2020-01-01", "backdated")
    commit_on(shop.write({"src/a.py": "a\n"}), "2027-01-03", "fixed")
    assert audit(shop, "--from", "2027-01-01", "--to", "2027-01-31").exit == 1


def test_a_false_claim_is_a_gap_once_rechecked(shop):
    commit = shop.write({"src/a.py": "eval\n"}).commit()
    run = signed_run(shop)
    resigned(shop, run, claim=PASSED, constraint="no-eval").rename(run.with_name("lie.intoto.jsonl"))
    run.unlink()
    assert audit(shop).exit == 0
    assert "false claim" in audit(shop, "--recheck").json["projects"][0]["gap_reasons"][commit]


def test_a_gap_gives_the_fault_of_the_trusted_run_before_that_of_a_local_one(shop):
    commit = shop.write({"src/a.py": "eval\n"}).commit()
    run = signed_run(shop)
    resigned(shop, run, claim=PASSED, constraint="no-eval").rename(run.with_name("m.intoto.jsonl"))
    run.unlink()
    for name in ("a", "z"):
        signed_run(shop, key=name).rename(run.with_name(f"{name}.intoto.jsonl"))
    assert "false claim" in audit(shop, "--recheck").json["projects"][0]["gap_reasons"][commit]


@pytest.mark.parametrize(("claim", "status"), [(PASSED | {"semantics": 1}, 0), (PASSED, 4)])
def test_another_rules_changed_check_leaves_no_gap_but_its_false_claim_does(shop, claim, status):
    commit = shop.write({"src/a.py": "eval\n"}).commit()
    run = signed_run(shop)
    resigned(shop, run, claim=claim, constraint="no-eval").rename(run.with_name("old.intoto.jsonl"))
    run.unlink()
    assert audit(shop, "--recheck", "--only", TLS["id"]).exit == status
    why = audit(shop, "--recheck", "--only", "no-eval").json["projects"][0]["gap_reasons"][commit]
    assert ("false claim" if status else "`no-eval`") in why


def test_users_text_stays_text(tmp_path):
    repo = Sandbox(tmp_path / "project").write({"src/a.py": "eval\n"})
    repo.constraints(EVAL | {"rule": "=1+1 <script>\x1b[2J", "controls": ["@<script>"]})
    commit_on(repo, "2027-01-01", "start")
    commit_on(repo.write({"src/a.py": "a\n"}), "2027-01-02", "<script>\x1b[2J")
    shown = {name: audit(repo, "--format", name).out for name in ("text", "html", "csv")}
    assert [name for name, text in shown.items() if "\x1b" in text] == []
    assert "<script" not in shown["html"] and "&lt;script" in shown["html"]
    assert not [
        cell for row in csv.reader(io.StringIO(shown["csv"])) for cell in row if cell[:1] in ("=", "@")
    ]


@given(
    st.lists(st.sampled_from(["passed", "violated", "inactive", "vacuous", "deleted", "gap"]), max_size=12)
)
def test_the_stretches_cover_exactly_the_commits_at_which_it_did_not_hold(states):
    def step(commit, state):
        claim = {"declaration": {"rule": "r"}, "inputs": {}, "kind": "hard", "basis": "recomputable"}
        return Step(commit, [], {} if state == "deleted" else {"c": claim | {"verdict": state}})

    period = [AuditedCommit(f"{number:02}", "2027-01-01", "") for number in range(len(states) + 1)]
    known = {
        commit: state for commit, state in zip(period, ["passed", *states], strict=True) if state != "gap"
    }
    (history,) = histories(period, None, [step(*each) for each in known.items()], Question(), {})
    told = [
        (commit, each.state)
        for each in (*history.failures, *history.lapses)
        for commit in known
        if each.first <= commit <= each.last
    ]
    assert sorted(told) == [each for each in known.items() if each[1] in LAPSES | {"violated"}]
    assert history.held == (set(known.values()) == {"passed"})


def test_an_exception_from_before_the_period_says_so(repo):
    stage_quarter(repo)
    for day, expected in (("2027-02-10", (False, "ann")), ("2027-02-11", (True, "ann"))):
        done = repo.adr("audit", "--trust", "../trust.yaml", "--from", day, "--format", "json")
        assert picked(constraints(done)["https-only"]["exceptions"], "inherited approved_by") == [expected]


def test_a_rule_that_the_first_run_says_was_removed_is_reported(repo):
    commit_on(repo.write({"src/a.py": "a\n"}).constraints(TLS, EVAL), "2027-01-01", "start", key=None)
    commit_on(repo.constraints(EVAL), "2027-01-02", "delete", "--base", "HEAD~")
    done = audit(repo, "--from", "2027-01-02")
    assert (done.exit, picked(done.json["projects"][0]["edits"], "detail")) == (
        1,
        [("`verified-tls`: it was removed",)],
    )


def test_a_reason_does_not_stand_in_for_an_approval(shop):
    commit_on(shop.write({".adr/trust.yaml": trust_file(shop, ann="approver")}), "2027-01-02", "approvers")
    looser = TLS | {"allow_empty": True, "revisions": [REVISION]}
    commit_on(shop.constraints(looser, EVAL), "2027-01-03", "loosen")
    done = audit(shop, "--format", "text")
    assert (done.exit, "without the approval that it needed" in done.out) == (1, True)


def test_a_rule_with_no_check_is_not_called_broken(repo):
    commit_on(repo.write({"src/a.py": "a\n"}).constraints(EVAL, {"id": "prose"}), "2027-01-01", "start")
    done = audit(repo, "--format", "text")
    assert (done.exit, "not hold" in done.out) == (1, False)
    assert "prose: nothing checked it" in done.out
    assert "Not always checked. 1 of 2 rules went unchecked at one or more commits." in done.out


def test_a_rule_that_several_projects_share_counts_once(tmp_path):
    for name, text in (("one", "a\n"), ("two", "eval\n"), ("three", "eval\n")):
        repo = Sandbox(tmp_path / name).write({"src/a.py": text}).constraints(TLS, EVAL)
        commit_on(repo, "2027-01-01", "start")
    done = audit(repo, "../one", "../two", "../three", "--format", "text")
    assert "Did not hold. 1 of 2 rules did not always hold, in 2 of 3 projects." in done.out


def test_the_number_of_commits_with_evidence_is_a_sentence(shop):
    assert "1 of 1 commit on 2027-01-01 has evidence." in audit(shop, "--format", "text").out
    commit_on(shop.write({"src/a.py": "b\n"}), "2027-01-02", "next")
    out = audit(shop, "--format", "text").out
    assert "2 of 2 commits from 2027-01-01 to 2027-01-02 have evidence." in out
