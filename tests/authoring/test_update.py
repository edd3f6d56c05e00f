"""Extending a policy: fetching it, living under it, and what it takes to weaken it."""

import json
import os
import re
import shutil
import sys
from unittest import mock

import pytest
from fleet import (
    NO_EVAL,
    NO_PICKLE,
    REVISION,
    STRICTER,
    WAIVER,
    adjust,
    adopt,
    configure,
    forbids,
    forge,
    new_policy,
    own_rule,
    release,
)
from forgery import key_pair
from hypothesis import given
from hypothesis import strategies as st
from sandbox import Sandbox

from adr_ledger.formats.dates import days_after
from adr_ledger.ledger.policies import Settings, new_copy, read_copies
from adr_ledger.model.policy import PolicyOrigin
from adr_ledger.repo.tree import OverlayTree
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.run.project import utc_now

RULE = "acme/no-pickle"
RULES = ".adr/extends/acme/constraints/all.yaml"
LOCK = ".adr/extends/acme/policy-lock.json"
AMENDMENT = {"decisions/2.yaml": "id: ADR-2\ntitle: Leave it\nstatus: accepted\namends: acme/ADR-1\n"}


@pytest.fixture
def policy(tmp_path):
    return new_policy(tmp_path / "acme")


@pytest.fixture
def shop(repo, policy):
    """A project that has committed the first release."""
    adopt(repo.write({"src/a.py": "a = 1\n", "src/tools/b.py": "b = 1\n"}))
    repo.commit()
    return repo


def copied(repo):
    return {path: path.read_bytes() for path in (repo.root / ".adr/extends").rglob("*") if path.is_file()}


def stops(repo):
    done = repo.validate("--base", "HEAD")
    found = {each["change"] for each in done.json["changes"] if each["loosens"] and not each["recorded"]}
    assert done.exit == (1 if found else 0)
    return found


def test_every_way_of_judging_sees_the_rules_with_the_source_gone(shop, policy):
    shutil.rmtree(policy.root)
    key = key_pair(shop, "ci")
    assert shop.validate("--key", key).result(RULE)["proven"]
    assert shop.adr("verify", "--key", key + ".pub", "--recheck").exit == 0
    assert RULE in shop.adr("for", "src/a.py").out
    edit = {"file_path": str(shop.root / "src/new.py"), "content": "import pickle\n"}
    event = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": edit, "cwd": str(shop.root)}
    answer = shop.adr("hook", "claude", stdin=json.dumps(event))
    assert RULE in answer.out + answer.err

    shop.write({"src/a.py": "import pickle\n"}).git("add", "-A")
    for options in ([], ["--staged"], ["--base", "HEAD"], ["--changed"]):
        assert shop.validate(*options).places(RULE) == ["src/a.py:1"]
    assert shop.validate("--rev", shop.commit()).places(RULE) == ["src/a.py:1"]


def test_a_rollout_that_tightens_says_what_would_fail_and_needs_no_record(shop):
    shop.write({"src/a.py": "eval(x)\n"}).commit()
    before = copied(shop)
    assert "from v1" in configure(shop, "v2").adr("update", "--dry-run").out
    assert copied(shop) == before
    said = adopt(shop, "v2").out
    assert "added    acme/no-eval" in said and "src/a.py:1" in said and "loosened" not in said
    assert shop.adr("baseline", "acme/no-eval").exit == 0
    assert stops(shop) == set()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda repo: repo.write({RULES: repo.read(RULES).replace("pickle", "x")}),
            "differs from its digest",
        ),
        (lambda repo: repo.write({RULES: None}), "differs from its digest"),
        (lambda repo: repo.write({RULES.replace("all", "more"): "[]"}), "differs from its digest"),
        (
            lambda repo: repo.write({LOCK: repo.read(LOCK).replace("blake3:", "blake3:0")}),
            "its digest is not",
        ),
        (lambda repo: repo.write({LOCK: "<<<<<<<"}), "is damaged"),
        (lambda repo: repo.write({LOCK: None}), "there is no copy"),
        (lambda repo: configure(repo, "v2"), "its copy is of ../acme at v1"),
        (lambda repo: configure(repo, sources=[]), "does not extend `acme`"),
        (lambda repo: repo.write({".adr/config.yaml": None}), "does not extend `acme`"),
    ],
)
def test_a_copy_that_differs_is_an_error_until_it_is_fetched_again(shop, edit, message):
    before = copied(shop)
    assert shop.validate().exit == 0  # so the cache has the good one
    edit(shop)
    done = shop.validate()
    assert done.exit == 2 and message in done.err
    adopt(shop)
    assert copied(shop) == before


def test_line_ends_and_stray_files_change_nothing(shop):
    shop.write({str(path): data.replace(b"\n", b"\r\n") for path, data in copied(shop).items()})
    assert shop.write({".adr/extends/acme/.DS_Store": b"\0"}).validate().exit == 0


def test_a_forged_digest_stops_even_with_a_forged_record(shop):
    forge(shop, forbids("no-pickle", "zzz", revisions=[REVISION]))
    assert stops(shop) == {"policy-rewritten"}
    forge(shop, forbids("no-pickle", "zzz"), commit="0" * 40)
    assert "check-weakened" in stops(shop)


def test_only_a_newly_accepted_amendment_records_a_rewritten_copy(shop):
    ((path, text),) = AMENDMENT.items()
    own_id = re.search(r"id: (\S+)", text)[1]
    shop.write({path: text.replace("accepted", "proposed")}).commit()
    forge(shop, forbids("no-pickle", "zzz", revisions=[REVISION]))
    assert stops(shop.write(AMENDMENT)) == set()

    shop.git("checkout", "--", ".adr/extends")
    shop.commit()
    forge(shop, forbids("no-pickle", "zzz", revisions=[REVISION]))
    assert stops(shop.write({path: text.replace(own_id, "ADR-99")})) == {"policy-rewritten"}


def test_going_back_or_dropping_the_policy_takes_a_decision(shop):
    adopt(shop, "v2")
    shop.write(
        {"constraints/own.yaml": own_rule(scope="src", check={"type": "text", "forbid": "zzz"})}
    ).commit()
    assert "It needs a record" in adopt(shop, "v1").out
    assert {"removed", "check-weakened"} <= stops(shop)
    adopt(shop, sources=[])
    assert not (shop.root / ".adr/extends").exists()
    assert stops(shop) == {"removed"}
    assert stops(shop.write(AMENDMENT)) == set()


def test_a_base_whose_copy_is_wrong_still_holds_the_change_to_its_rules(shop):
    configure(shop, "v2").commit()
    adopt(shop, sources=[])
    assert stops(shop) == {"removed"}


def test_a_release_that_loosens_brings_its_own_record(shop, policy):
    release(policy, "v3", forbids("no-pickle", "pickle.loads", revisions=[REVISION]))
    assert "On record: a revision by dan" in adopt(shop, "v3").out
    assert stops(shop) == set()


@pytest.mark.parametrize("key", ["code", "acme/code"])
def test_narrowing_a_named_scope_takes_a_revision(shop, key):
    configure(shop, scopes={key: "src/tools"})
    assert stops(shop) == {"scope-narrowed"}
    (remedy,) = re.findall(r"add `(\{adjusts.*?)`", shop.adr("validate", "--base", "HEAD").out)
    assert stops(shop.write({"constraints/acme.yaml": remedy})) == set()


def test_the_policys_examples_prove_it_in_another_layout(repo, policy):
    adopt(repo.write({"app/a.py": "a = 1\n"}), scopes={"acme/code": "app"})
    key = key_pair(repo, "ci")
    result = repo.validate("--key", key).result(RULE)
    assert (result["verdict"], result["proven"]) == ("passed", True)
    assert repo.adr("verify", "--key", key + ".pub", "--recheck").exit == 0
    assert "did you mean `code`" in configure(repo, scopes={"acme/codes": "app"}).validate().err


def test_a_local_decision_switches_it_off_only_aloud(shop):
    shop.write({"decisions/2.yaml": AMENDMENT["decisions/2.yaml"].replace("amends", "supersedes")})
    done = shop.validate("--base", "HEAD")
    assert [each["change"] for each in done.json["changes"] if each["loosens"]] == ["made-inactive"]
    assert "ADR-2 supersedes acme/ADR-1" in " ".join(done.json["notices"])


def test_a_waiver_is_added_without_touching_the_copy(shop):
    shop.write({"src/old.py": "import pickle\n"})
    assert stops(adjust(shop, waivers=[WAIVER])) == {"waiver-added"}
    adjust(shop, waivers=[WAIVER | {"expires": days_after(utc_now()[:10], 30)}])
    assert stops(shop) == set()
    assert shop.validate("constraints/acme.yaml").result(RULE)["verdict"] == "waived"
    shop.commit()
    shop.git("mv", "src/old.py", "src/older.py")
    assert shop.adr("mv", "src/old.py", "src/older.py").exit == 0
    assert shop.validate().result(RULE)["verdict"] == "waived"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("adjusts: no-pickle", "did you mean `acme/no-pickle`"),
        ("{adjusts: acme/no-pickle, scope: lib}", "only the policy can change that"),
        ("{adjusts: acme/no-pickle, reference: {a: 1}}", "is a hard constraint"),
        (own_rule(id="acme/mine"), "is for that policy's ids"),
    ],
)
def test_a_wrong_adjustment_is_named(shop, text, message):
    done = shop.write({"constraints/acme.yaml": text}).validate()
    assert done.exit == 2 and message in done.err


def test_the_projects_own_commands_leave_the_copy_alone(shop, policy):
    poles = {"a": {"means": "A", "measure": {"type": "text", "count": "="}}, "b": {"means": "B"}}
    release(policy, "v3", NO_PICKLE, {"id": "t", "kind": "tension", "scope": "src", "poles": poles})
    adopt(shop, "v3")
    before = copied(shop)
    for text in ("a = 1\n", "a = b = c = 1\n"):
        assert shop.write({"src/a.py": text}).adr("baseline", "acme/t").exit == 0
        assert shop.validate().result("acme/t")["verdict"] == "steady"
    assert (
        "ADR-2 is proposed"
        in shop.write({"decisions/1.yaml": shop.read("decisions/1.yaml")}).adr("new", "X").out
    )
    assert shop.adr("accept", "2").exit == 0
    assert "only at its source" in shop.adr("supersede", "acme/ADR-1", "2", "--keep-constraints").err
    assert copied(shop) == before


def test_documents_and_schemas_come_along_and_commands_are_not_run(shop, policy):
    policy.write(
        {
            "decisions/1.yaml": policy.read("decisions/1.yaml") + "document: docs/why.md\n",
            "docs/why.md": "Because.\n",
            "schemas/a.json": '{"$ref": "b.json"}',
            "schemas/b.json": '{"required": ["owner"]}',
        }
    )
    owned = {"id": "owned", "scope": "app.json", "check": {"type": "data", "schema": "schemas/a.json"}}
    release(
        policy, "v3", owned, {"id": "run", "scope": "src", "check": {"type": "command", "run": "touch ran"}}
    )
    said = adopt(shop.write({"app.json": "{}"}), "v3").out
    assert "Not tried, since they run commands: acme/run" in said and not (shop.root / "ran").exists()
    done = shop.validate("--skip-commands")
    assert done.result("acme/owned")["verdict"] == "violated" and not done.json["notices"]


def test_a_failed_or_interrupted_update_leaves_the_old_copy(shop, policy):
    before = copied(shop)
    release(policy, "broken", NO_EVAL | {"check": {"type": "txet"}})
    for source, message in [
        ({"git": "../acme", "rev": "v9"}, "no tag, branch or commit `v9`"),
        ({"git": "../nowhere", "rev": "v1"}, "could not be fetched"),
        ({"git": "../acme", "rev": "broken"}, "nothing was changed"),
        ({"git": "../acme", "rev": "v1", "path": "../x"}, "leads out of its repository"),
        ({"git": "../acme", "rev": "v1", "path": "decisions"}, "has no decisions or constraints"),
        ({"path": "../nowhere"}, "has no folder"),
        ({"git": "../acme"}, "expected `git` with `rev`"),
    ]:
        done = configure(shop, sources=[source | {"name": "acme"}]).adr("update")
        assert done.exit == 2 and message in done.err
    with mock.patch("os.fsync", side_effect=[None, KeyboardInterrupt]):
        assert configure(shop, "v2").adr("update").exit == 130
    assert copied(shop) == before

    def interrupted_between_renames(source, target):
        if source.endswith("new"):
            raise KeyboardInterrupt
        os.replace(source, target)

    no_exchange = mock.patch("adr_ledger.repo.folder_swap._exchange", return_value=False)
    with no_exchange, mock.patch("os.rename", interrupted_between_renames):
        assert shop.adr("update").exit == 130
    assert copied(shop) == before
    assert configure(shop, "v1").validate().exit == 0
    with no_exchange:
        adopt(shop, "v2")
    assert shop.validate().result("acme/no-eval")["verdict"] == "passed"


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot swap two folders in one step")
def test_a_kill_at_any_step_of_an_update_leaves_one_whole_copy(shop):
    before, seen = copied(shop), []

    def watched(name):
        call = getattr(os, name)

        def look_first(*args, **options):
            seen.append(copied(shop))  # what a kill would leave now
            return call(*args, **options)

        return look_first

    shop.write({".adr/.extends.tmp/new/acme/constraints/left.yaml": "[]"})  # by an earlier kill
    with mock.patch.multiple(os, **{name: watched(name) for name in ("rename", "replace", "unlink")}):
        adopt(shop, "v2")
    after = copied(shop)
    assert before in seen and after in seen and all(each in (before, after) for each in seen)
    assert shop.validate().exit == 0 and not (shop.root / ".adr/.extends.tmp").exists()


@pytest.mark.parametrize(
    "address",
    [
        "https://s3cret@h.invalid/p",
        "ssh://u:s3cret@h.invalid/p",
        "https://h.invalid/p?t=s3cret",
        "https://u:s3cret/+x=@h.invalid/p",
    ],
)
@pytest.mark.parametrize("entry", ["{name: acme, git: '%s', rev: v1}", "{name: acme, path: '%s'}", "'%s'"])
def test_an_address_with_a_credential_is_refused_and_not_repeated(repo, address, entry):
    done = repo.write({".adr/config.yaml": f"extends: [{entry % address}]"}).validate()
    assert done.exit == 2 and "credential helper" in done.err and "s3cret" not in done.err + done.out


@pytest.mark.parametrize(
    "address", ["git@h.invalid:p.git", "ssh://git@h.invalid:22/p", "https://h.invalid:8443/@team/p"]
)
def test_an_address_with_a_port_or_an_ssh_user_holds_no_credential(repo, address):
    done = configure(repo, sources=[{"name": "acme", "git": address, "rev": "v1"}]).validate()
    assert "there is no copy of `acme`" in done.err


def test_a_policy_extends_another(shop, policy, tmp_path):
    team = Sandbox(tmp_path / "team")
    adopt(team, "main", scopes={"acme/code": "src/tools"})
    release(
        adjust(team, waivers=[WAIVER]), "v1", forbids("no-exec", "exec", scope="src", decision="acme/ADR-1")
    )
    release(policy, "v3", NO_EVAL)  # the team has not taken this yet
    of_team = {"name": "team", "git": "../team", "rev": "v1"}
    adopt(shop.write({"src/a.py": "marshal\n", "src/tools/b.py": "marshal\n"}), sources=[of_team])
    done = shop.validate()
    assert done.places(RULE) == ["src/tools/b.py:1"] and done.result("team/no-exec")["verdict"] == "passed"

    adopt(shop, sources=[of_team, {"name": "acme", "git": "../acme", "rev": "v2"}])
    assert shop.validate().places(RULE) == ["src/tools/b.py:1"]
    for name, rev in [("acme", "v1"), ("other", "v2")]:
        done = configure(shop, sources=[of_team, {"name": name, "git": "../acme", "rev": rev}]).adr("update")
        assert done.exit == 2 and "two versions of one policy" in done.err
    assert "policies go in a circle" in configure(policy, sources=[of_team]).adr("update").err


def test_a_policy_in_a_folder(repo, policy):
    adopt(repo.write({"src/a.py": "eval\n"}), sources=[{"name": "acme", "path": "../acme"}])
    assert repo.validate().places("acme/no-eval") == ["src/a.py:1"]


def test_a_policy_tests_its_rules_with_no_code(policy):
    assert policy.adr("test").exit == 0
    blind = STRICTER | {"check": {"type": "text", "forbid": "pickle"}, "applies_if": "*.toml"}
    done = policy.constraints(blind).adr("test")
    assert done.exit == 1 and "raises no finding" in done.out
    assert policy.constraints(NO_EVAL | {"examples": None}).adr("test").exit == 3
    assert policy.constraints(NO_PICKLE, NO_EVAL).adr("test", "--base", "HEAD").exit == 1
    assert (
        policy.constraints(NO_PICKLE | {"revisions": REVISION}, NO_EVAL).adr("test", "--base", "HEAD").exit
        == 0
    )


def test_it_says_when_git_would_leave_part_of_the_copy_out(repo, policy):
    assert "git add -f" in adopt(repo.write({".gitignore": "*.json\n"})).out


def test_a_slice_a_review_and_a_guide_take_a_prefixed_id(shop, policy, tmp_path):
    reviewed = {"id": "seen", "scope": "src", "check": {"type": "review", "by": "security"}}
    release(policy, "v3", NO_PICKLE, reviewed)
    adopt(shop, "v3")
    key, reviewer = key_pair(shop, "ci"), key_pair(shop, "ann")
    assert shop.adr("key", "trust", reviewer + ".pub", "--name", "ann", "--role", "security").exit == 0
    assert shop.adr("attest", "acme/seen", "--key", reviewer).exit == 0
    assert shop.adr("guide", "--rules").exit == 0
    assert shop.validate("--key", key).result("acme/seen")["verdict"] == "passed"
    folder = tmp_path / "slice"
    assert shop.adr("export", RULE, "--output", folder, "--with-files", "--key", key + ".pub").exit == 0
    assert (
        shop.adr(
            "verify", "witness.json", "--only", RULE, "--key", key + ".pub", "--recheck", cwd=folder
        ).exit
        == 0
    )


def test_applies_if(repo, tmp_path):
    rule = {"scope": "src", "applies_if": "pyproject.toml", "check": {"type": "text", "forbid": "pickle"}}
    key = key_pair(repo, "ci")
    done = repo.constraints(rule).validate("--key", key)
    assert done.exit == 0 and "no file matches `pyproject.toml`" in done.result()["reason"]
    assert repo.adr("verify", "--key", key + ".pub", "--recheck").exit == 0
    assert repo.write({"pyproject.toml": ""}).validate().result()["verdict"] == "vacuous"
    assert repo.write({"src/a.py": "a\n"}).validate("--key", key).result()["verdict"] == "passed"
    exported = repo.adr("export", "c", "--output", tmp_path / "slice", "--with-files", "--key", key + ".pub")
    assert exported.exit == 0, exported.err
    repo.commit()

    assert stops(repo.constraints(rule | {"applies_if": "*.toml"})) == set()
    assert stops(repo.constraints(rule | {"applies_if": "setup.py"})) == {"scope-narrowed"}
    assert stops(repo.constraints(rule).write({"pyproject.toml": None})) == set()
    assert stops(repo.write({"src/a.py": "pickle\n"})) == {"files-hidden"}


@given(
    st.dictionaries(
        st.from_regex(r"[a-zé]{1,5}/[a-z ]{1,5}\.yaml", fullmatch=True), st.text("aé\n #", max_size=9)
    )
)
def test_a_copy_reads_back_as_it_was_made(repo, files):
    settings = Settings(["d"], ["c"], 9, {}, [PolicyOrigin("base", path="../base")])
    copy = new_copy(PolicyOrigin("acme", "../acme", "v1"), settings, files, "0" * 40, None)
    assert read_copies(OverlayTree(WorkTree(str(repo.root)), copy.stored_files()), []) == {"acme": copy}


@pytest.mark.parametrize("run", ["! sh scripts/c.sh", "sh ./scripts/c.sh || true", ["sh", "scripts/c.sh"]])
def test_a_command_whose_script_was_not_copied_is_unevaluable(shop, policy, run):
    rule = {"id": "run", "scope": "src", "check": {"type": "command", "run": run}}
    release(policy.write({"scripts/c.sh": "exit 0\n"}), "v3", rule)
    adopt(shop, "v3")
    result = shop.validate().result("acme/run")
    assert result["verdict"] == "unevaluable" and "scripts/c.sh is a file of the policy's" in result["reason"]
    verdict = shop.write({"scripts/c.sh": "exit 0\n"}).validate().result("acme/run")["verdict"]
    assert verdict == ("violated" if run[0] == "!" else "passed")


@pytest.mark.parametrize(
    ("scope", "advice"),
    [({"named": "code"}, "set `acme/code` under `scopes`"), ("src", "the policy needs `applies_if`")],
)
def test_a_scope_that_does_not_fit_gets_advice_that_the_project_can_follow(repo, policy, scope, advice):
    release(policy, "v3", forbids("a", "aaa", scope=scope))
    adopt(repo.write({"lib/a.py": "a = 1\n"}), "v3")
    result = repo.validate().result("acme/a")
    assert result["verdict"] == "vacuous" and advice in result["reason"]
