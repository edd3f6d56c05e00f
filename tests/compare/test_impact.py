"""The ways out of a rule that take real files and a real base to see."""

import pytest
from change_sandbox import (
    BROKEN,
    FILES,
    OTHER,
    REVISED,
    against_base,
    assert_free,
    assert_recorded,
    assert_stopped,
    branch,
    change,
    listed,
    loosenings,
    start,
    waiver,
)
from plain_models import FOUND
from sandbox import NO_TODO, Sandbox

from adr_ledger.compare.impact import lost_findings

COMMAND = {"scope": "src", "check": {"type": "command", "run": "true"}}
NO_PEM = {"scope": "src", "check": {"type": "files", "forbid": "*.pem"}}
REVIEW = {"scope": "src", "check": {"type": "review", "by": "security"}}
DATA = {"scope": "conf", "check": {"type": "data", "query": "$.on", "equals": True}}
SCHEMA = {"scope": "conf", "check": {"type": "data", "schema": "schema.json"}}
CONF = {"conf/a.json": '{"on": true}', "schema.json": '{"required": ["on"]}'}
BUT_B = {"scope": {"include": "src", "exclude": "src/b.py"}}
UNLESS = {"scope": {"include": "src", "unless": {"text": "generated"}}}


@pytest.mark.parametrize("constraint", [NO_TODO, NO_PEM, COMMAND], ids=["text", "files", "command"])
def test_excluding_a_clean_file_narrows_any_kind_of_scope(repo, constraint):
    assert_stopped(change(start(repo, constraint), constraint | BUT_B), "scope-narrowed")


def test_a_file_leaves_a_scope_even_if_the_old_check_could_not_run(repo):
    start(repo, SCHEMA, {"conf/a.json": "{}", "conf/b.json": "{}"})
    assert "scope-narrowed" in loosenings(change(repo, SCHEMA | {"scope": "conf/a.json"}))


@pytest.mark.parametrize("constraint", [NO_TODO, COMMAND], ids=["text", "command"])
def test_excluding_a_new_file_narrows_the_scope_even_if_it_is_clean(repo, constraint):
    exclusion = {"scope": {"include": "src", "exclude": "src/new.py"}}
    assert_stopped(
        change(start(repo, constraint), constraint | exclusion, {"src/new.py": "new\n"}), "scope-narrowed"
    )


def test_a_file_that_does_not_parse_cannot_be_excluded(repo):
    narrower = DATA | {"scope": "conf/a.json"}
    assert_stopped(change(start(repo, DATA, CONF), narrower, {"conf/new.json": "{"}), "scope-narrowed")


@pytest.mark.parametrize("how", ["ignored", "link", "unless"])
def test_a_file_cannot_be_hidden_from_a_command(repo, how):
    start(repo, COMMAND | UNLESS)
    if how == "ignored":
        repo.write({".gitignore": "b.py\n"}).git("rm", "--cached", "src/b.py")
    elif how == "link":
        (repo.write({"src/b.py": None}).root / "src/b.py").symlink_to("a.py")
    else:
        repo.write({"src/b.py": FILES["src/b.py"] + "# generated\n"})
    assert_stopped(against_base(repo), "files-hidden")


@pytest.mark.parametrize("constraint", [COMMAND, NO_PEM], ids=["command", "files"])
def test_a_file_made_binary_is_still_seen_by_a_check_that_reads_no_text(repo, constraint):
    assert_free(change(start(repo, constraint), constraint, {"src/b.py": b"\0"}))


def test_a_renamed_file_cannot_be_made_binary(repo):
    text = "".join(f"line {number}\n" for number in range(200))
    start(repo, files={"src/b.py": text}).git("mv", "src/b.py", "src/c.py")
    repo.write({"src/c.py": "\0" + text}).commit()
    assert_stopped(against_base(repo), "files-hidden")


def test_a_clean_file_that_unless_drops_is_only_listed(repo):
    done = change(start(repo, NO_TODO | UNLESS), NO_TODO | UNLESS, {"src/b.py": "# generated\n"})
    assert_free(done)
    assert "files-moved-out" in listed(done)


def test_a_moved_file_is_listed_unless_the_scope_gave_way(repo):
    start(repo).git("mv", "src/b.py", "b.py")
    assert_free(done := against_base(repo))
    assert "files-moved-out" in listed(done)
    assert_stopped(change(repo, NO_TODO | {"scope": "src/a.py"}), "scope-narrowed")
    assert "files-moved-out" not in listed(change(repo, NO_TODO | {"scope": ["src", "b.py"]}))


def test_a_ledger_file_that_a_scope_names_cannot_be_dropped_beside_a_rename(repo):
    start(repo, NO_TODO | {"scope": ["src", "decisions"]}).git("mv", "src/b.py", "src/c.py")
    assert_stopped(change(repo, NO_TODO), "scope-narrowed")


def test_a_ledger_may_move_into_a_watched_folder(repo):
    rule = {"scope": "src", "check": {"type": "text", "forbid": "XXX[0-9]"}}
    start(repo, rule).git("mv", "decisions", "src/decisions")
    assert_free(change(repo, rule, {".adr/config.yaml": "decisions: src/decisions\n"}))


def test_a_waiver_over_every_name_is_one_over_the_whole_scope(repo):
    assert_stopped(change(start(repo, NO_PEM), NO_PEM | {"waivers": [waiver("src")]}), "waived-whole")


def test_a_waiver_over_a_scope_of_new_files_is_one_over_the_whole_scope(repo):
    rule = NO_TODO | {"scope": "new", "allow_empty": True}
    done = change(start(repo, rule), rule | {"waivers": [waiver("new")]}, {"new/a.py": "# TODO\n"})
    assert_stopped(done, "waived-whole")


def test_a_command_in_place_of_a_check_is_not_run_to_compare_and_loses_the_bad_examples(repo):
    examples = {"bad": [{"path": "src/x.py", "text": "TODO"}], "good": [{"path": "src/y.py", "text": "fine"}]}
    touching = {"scope": "src", "check": {"type": "command", "run": "touch ran"}}
    start(repo, NO_TODO | {"examples": examples})
    done = change(repo, touching, {"src/b.py": b"\0"}, "--skip-commands")
    assert loosenings(done) == {"check-weakened": False, "example-lost": False}
    assert not (repo.root / "ran").exists()
    assert done.json["changes"][1]["detail"].endswith(": src/x.py")


def test_a_changes_check_does_not_follow_a_rename(repo):
    before, after = ({"check": {"type": "changes", "forbid": path}} for path in ("src/b.py", "src/c.py"))
    start(repo, before).git("mv", "src/b.py", "src/c.py")
    assert_stopped(change(repo, after), "findings-lost")


def test_a_schema_that_is_unchanged_or_only_renamed_is_no_edit(repo):
    assert against_base(start(repo, SCHEMA, CONF)).json["changes"] == []
    repo.git("mv", "schema.json", "rules.json")
    done = change(repo, SCHEMA | {"check": {"type": "data", "schema": "rules.json"}})
    assert_free(done)
    assert "input-edited" not in listed(done)
    assert_stopped(
        against_base(repo.write({"conf/a.json": "{}", "rules.json": '{"required": [    ]}'})), "findings-lost"
    )


def test_a_mistake_in_the_bases_baseline_lets_nothing_in(repo):
    start(repo, files=BROKEN | {".adr/baselines/c.txt": "<<<<<<< HEAD\n"}).write(
        {".adr/baselines/c.txt": None}
    )
    assert repo.adr("baseline", "c").exit == 0
    assert_stopped(against_base(repo), "baseline-grown")


@pytest.mark.parametrize(
    ("constraint", "files", "example", "said"),
    [
        (
            DATA,
            CONF,
            {"bad": [{"path": "conf/x.json", "text": "{"}]},
            "bad example conf/x.json could not be read (not JSON",
        ),
        (
            NO_TODO,
            FILES,
            {"good": [{"path": "src/x.py", "text": "\0"}]},
            "good example src/x.py could not be read (binary, where text is expected)",
        ),
        (SCHEMA, {"conf/a.json": "{}"}, {"bad": [{"path": "conf/x.json", "text": "{}"}]}, "schema.json"),
    ],
)
def test_an_example_that_cannot_be_judged_proves_nothing(repo, constraint, files, example, said):
    result = repo.judge(constraint | {"examples": example}, files).result()
    assert (result["verdict"], result["proven"], said in result["reason"]) == ("unevaluable", False, True)
    assert ("example" in result["reason"]) == (constraint is not SCHEMA)


def test_a_good_example_that_breaks_the_check_does_not_pass(repo):
    twin = {"type": "data", "query": "$.on", "same_as": {"path": "conf/twin.json", "query": "$.on"}}
    examples = {"good": [{"path": "conf/twin.json", "text": "{}"}]}
    files = {"conf/a.json": '{"on": 1}', "conf/twin.json": '{"on": 1}'}
    assert (
        "could not be judged"
        in repo.judge(DATA | {"check": twin, "examples": examples}, files).result()["reason"]
    )


def trust(repo, name, role):
    repo.adr("key", "generate", key := repo.root.parent / name)
    assert repo.adr("key", "trust", f"{key}.pub", "--role", role).exit == 0
    return key


def test_a_change_may_add_a_key_and_may_not_appoint_its_own_reviewer(repo):
    start(repo, REVIEW).write({"src/b.py": "edited\n"})
    trust(repo, "bob", "witness")
    assert loosenings(against_base(repo)) == {}
    repo.adr("attest", "c", "--key", trust(repo, "ann", "security"))
    assert_stopped(against_base(repo), "review-edited")


LOOSER = {"scope": "src", "check": {"type": "text", "forbid": "XXX"}} | REVISED


def test_an_approver_counts_among_other_keys_and_is_named_in_every_remedy(repo):
    trust(repo, "ci", "witness")
    key = trust(repo, "ann", "approver")
    unrecorded = change(start(repo), LOOSER | {"revisions": []}, BROKEN)
    assert "then have an approver" in unrecorded.json["changes"][0]["remedy"]
    assert_stopped(change(repo, LOOSER, {".adr/approvals/README.md": "Why.\n"}), "findings-lost")
    assert repo.adr("approve", "--base", "main", "--key", key).exit == 0
    assert_recorded(done := against_base(repo), "findings-lost")
    assert "approves nothing" not in done.out


def test_an_approval_is_for_one_folder_of_a_repository(repo):
    first, second = (Sandbox(repo.root / name, git=False) for name in ("first", "second"))
    for each in (first, second):
        each.write(FILES | {".adr/config.yaml": "project: shop\n"}).constraints(NO_TODO)
        key = trust(each, "ann", "approver")
    branch(repo)
    for each in (first, second):
        each.write(BROKEN).constraints(LOOSER)
    assert first.adr("approve", "--base", "main", "--key", key).exit == 0
    second.write({f".adr/approvals/{p.name}": p.read_bytes() for p in first.root.glob(".adr/approvals/*")})
    assert_recorded(against_base(first), "findings-lost")
    assert_stopped(done := against_base(second), "findings-lost")
    assert "for another project" in done.out


def test_an_approval_is_for_one_edit_of_a_schema(repo):
    key = trust(repo, "ann", "approver")
    change(
        start(repo, SCHEMA, CONF),
        SCHEMA | REVISED,
        {"conf/a.json": "{}", "schema.json": '{"type": "object"}'},
    )
    assert repo.adr("approve", "--base", "main", "--key", key).exit == 0
    assert_recorded(against_base(repo), "findings-lost")
    assert_stopped(against_base(repo.write({"schema.json": "{}"})), "findings-lost")


def test_a_trust_file_that_the_base_cannot_read_stops_a_loosening(repo):
    start(repo, files={".adr/trust.yaml": "keys: [\n"})
    done = repo.write({".adr/trust.yaml": None}).adr("validate", "--base", "main")
    assert (done.exit, "trust file at the base cannot be read" in done.err) == (2, True)


def test_a_trust_file_that_was_a_link_at_the_base_names_nobody_and_frees_nobody(repo):
    (repo.root / ".adr").mkdir()
    (repo.root / ".adr/trust.yaml").symlink_to("elsewhere")
    start(repo).write({".adr/trust.yaml": None} | BROKEN).constraints(LOOSER, OTHER)
    done = repo.adr("validate", "--base", "main")
    assert (done.exit, "trust file at the base cannot be read" in done.err) == (2, True)


def test_nothing_needs_approval_where_the_base_has_no_trust_file(repo):
    done = start(repo).adr("approve", "--base", "main")
    assert (done.exit, "names no approver" in done.err) == (2, True)


def test_a_new_file_cannot_be_kept_from_a_reviewer(repo):
    narrower = REVIEW | {"scope": {"include": "src", "exclude": "src/new.py"}}
    assert_stopped(change(start(repo, REVIEW), narrower, {"src/new.py": "new\n"}), "scope-narrowed")


def test_a_changes_check_cannot_drop_a_file_that_has_not_changed(repo):
    rule = {"scope": "src", "check": {"type": "changes", "companion": "CHANGELOG.md"}}
    assert_stopped(change(start(repo, rule), rule | BUT_B), "scope-narrowed")


def test_taking_in_an_old_file_does_not_narrow_a_waiver_over_the_old_scope(repo):
    wider = NO_TODO | {"scope": ["src", "lib"], "waivers": [waiver("src")]}
    assert_stopped(change(start(repo, files={"lib/a.py": "old\n"}), wider), "waived-whole")


def test_an_edit_to_a_schema_may_not_blind_a_bad_example(repo):
    start(repo, SCHEMA | {"examples": {"bad": [{"path": "conf/x.json", "text": "{}"}]}}, CONF)
    done = change(repo, SCHEMA, {"schema.json": '{"type": "object"}'})
    assert_stopped(done, "check-weakened", "example-lost")


def test_a_waiver_over_all_of_a_scope_that_was_empty_is_one_over_the_whole_scope(repo):
    rule = NO_TODO | {"scope": "later", "allow_empty": True}
    wider = rule | {"scope": ["later", "src"], "waivers": [waiver("src")]}
    assert_stopped(change(start(repo, rule), wider), "waived-whole")


@pytest.mark.parametrize(
    ("now", "is_lost"),
    [
        ({"column": 1}, True),
        ({"column": 2}, False),
        ({"column": 8}, False),
        ({"column": 9}, True),
        ({"column": None}, False),
        ({"column": 20, "width": 0}, False),
        ({"line": 4}, True),
        ({"line": None, "column": None}, False),
        ({"path": "src/b.py"}, True),
        ({"path": "src/b.py", "line": None}, True),
    ],
)
def test_a_reworded_finding_is_kept_only_in_the_same_place(now, is_lost):
    other = FOUND._replace(match="other", **now)
    assert lost_findings([FOUND], [other]) == [FOUND] * is_lost
    assert lost_findings([other], [FOUND]) == [other] * is_lost


def test_a_finding_that_is_still_there_excuses_no_other():
    of_the_file = FOUND._replace(line=None, match="other")
    assert lost_findings([FOUND, FOUND], [FOUND]) == [FOUND]
    assert lost_findings([FOUND, of_the_file], [FOUND]) == [of_the_file]
