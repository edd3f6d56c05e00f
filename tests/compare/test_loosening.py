"""Each way to loosen a hard constraint, what records it, and the edits that need no record."""

import json

import pytest
from change_sandbox import (
    AMENDMENT,
    BROKEN,
    FILES,
    OTHER,
    REVISED,
    REVISION,
    against_base,
    assert_free,
    assert_recorded,
    assert_stopped,
    branch,
    change,
    decision,
    listed,
    loosenings,
    merge,
    start,
    waiver,
)
from sandbox import DEFAULTS, NO_TODO

POLES = {"a": {"means": "a", "measure": {"type": "text", "count": "TODO"}}, "b": {"means": "b"}}
TENSION = {"kind": "tension", "scope": "src", "poles": POLES, "reference": {"a": 1}}
EXAMPLE = {"examples": {"bad": {"path": "src/x.py", "text": "# TODO"}}}
COMMAND = {"scope": "src", "check": {"type": "command", "run": "echo 3 passed", "evidence": "passed"}}


def text(forbid, **more):
    return {"scope": "src", "check": {"type": "text", "forbid": forbid}} | more


def scoped(**scope):
    return NO_TODO | {"scope": {"include": "src"} | scope}


def command(**check):
    return COMMAND | {"check": COMMAND["check"] | check}


@pytest.mark.parametrize(
    ("word", "after", "files"),
    [
        ("removed", None, {}),
        ("check-removed", {"scope": "src"}, {}),
        ("made-tension", TENSION, {}),
        ("made-inactive", NO_TODO, decision("ADR-1", "deprecated")),
        ("made-inactive", NO_TODO | {"decision": "ADR-3"}, decision("ADR-3", "proposed")),
        ("made-inactive", NO_TODO, decision("ADR-3", "superseded", supersedes="ADR-1")),
        ("waived-whole", NO_TODO | {"waivers": waiver("src")}, {}),
        ("waived-whole", NO_TODO | {"waivers": [waiver("src/a.py"), waiver("src/b.py")]}, {}),
        ("waived-whole", NO_TODO | {"waivers": waiver(["src/a.py", "src/b.py"])}, {"src/decoy.py": "x\n"}),
    ],
)
def test_retiring_takes_a_new_decision_and_a_revision_will_not_do(repo, word, after, files):
    assert_stopped(change(start(repo), after and after | REVISED, BROKEN | files), word)
    assert_recorded(against_base(repo.write(AMENDMENT)), word)


def test_superseding_or_accepting_a_proposal_is_a_record(repo):
    start(repo, files=decision("ADR-2", "proposed", supersedes="ADR-1"))
    assert_recorded(change(repo, NO_TODO, BROKEN | decision("ADR-2", supersedes="ADR-1")), "made-inactive")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (AMENDMENT, {}),
        (AMENDMENT, decision("ADR-2", amends="ADR-1", context="More words")),
        (AMENDMENT, {"decisions/2.yaml": None} | decision("ADR-9", amends="ADR-1", title="About ADR-2")),
        (AMENDMENT, {"decisions/2.yaml": "id: ADR-9\ntitle: Retitled\nstatus: accepted\namends: ADR-1\n"}),
        (AMENDMENT, decision("ADR-9", amends="ADR-1", title="About ADR-2")),
        (decision("ADR-2"), AMENDMENT),
        (decision("ADR-2", "deprecated", amends="ADR-1"), AMENDMENT),
        ({}, decision("ADR-2", "proposed", amends="ADR-1")),
        ({}, decision("ADR-2", amends="ADR-0")),
    ],
    ids=["old", "reworded", "renumbered", "retitled", "copied", "relinked", "revived", "proposed", "other"],
)
def test_only_a_newly_accepted_decision_on_its_own_decision_counts(repo, before, after):
    assert_stopped(change(start(repo, files=before), None, after), "removed")


def test_the_decision_to_amend_is_the_one_it_had_at_the_base(repo):
    moved = text("XXX", decision="ADR-0")
    assert_stopped(change(start(repo), moved, BROKEN | decision("ADR-2", amends="ADR-0")), "findings-lost")


@pytest.mark.parametrize(
    ("words", "before", "after", "files"),
    [
        ("findings-lost", NO_TODO, text("XXX"), BROKEN),
        ("findings-lost renamed", NO_TODO, text("XXX", id="d"), BROKEN),
        ("check-weakened", NO_TODO, text("XXX"), {}),
        ("check-weakened", NO_TODO, COMMAND, {}),
        ("findings-lost", NO_TODO, COMMAND, BROKEN),
        (
            "findings-lost",
            *({"scope": "src", "check": {"type": "size", "max_lines": n}} for n in (2, 3)),
            BROKEN,
        ),
        ("example-lost", NO_TODO | EXAMPLE, NO_TODO, {}),
        ("scope-narrowed", NO_TODO, scoped(exclude="src/not-yet"), {}),
        ("scope-narrowed", NO_TODO, NO_TODO | {"scope": "src/*.py"}, {}),
        ("scope-narrowed", NO_TODO, scoped(exclude="src/b.py"), {}),
        ("scope-narrowed", NO_TODO, scoped(where={"text": "first"}), {}),
        ("scope-narrowed", NO_TODO, scoped(unless={"text": "first"}), {}),
        ("scope-narrowed", COMMAND, COMMAND | {"scope": "src/a.py"}, {}),
        ("scope-narrowed", COMMAND, COMMAND | {"scope": ["src/a.py", "src/b.py"]}, {"src/new.py": "x\n"}),
        ("files-hidden", scoped(unless={"text": "mine"}), None, {"src/a.py": "# TODO mine\n"}),
        ("stage-dropped", NO_TODO, NO_TODO | {"stages": "pre-commit"}, {}),
        ("allow-empty-added", NO_TODO, NO_TODO | {"allow_empty": True}, {}),
        ("command-edited", COMMAND, command(run="echo passed"), {}),
        ("command-edited", COMMAND, command(evidence="."), {}),
        ("command-edited", COMMAND, NO_TODO, {}),
    ],
)
def test_weakening_takes_a_revision_or_a_decision(repo, words, before, after, files):
    word, *also_listed = words.split()
    after = after or before
    assert_stopped(done := change(start(repo, before), after, files), word)
    assert listed(done) >= set(also_listed)
    assert_recorded(change(repo, after | REVISED), word)
    assert_recorded(change(repo, after, AMENDMENT), word)


def test_one_of_two_patterns_on_a_baselined_line_is_missed(repo):
    start(repo, text(["TODO", "FIXME"]), BROKEN, baseline=True)
    assert_stopped(change(repo, text("TODO"), {"src/a.py": "# TODO FIXME\n"}), "findings-lost")


def test_an_old_revision_cannot_be_used_again(repo):
    start(repo, NO_TODO | REVISED, BROKEN)
    redated, reworded = REVISION | {"date": "2027-02-02"}, REVISION | {"reason": "Again"}
    for revisions in ([REVISION], [redated], [reworded], [REVISION, REVISION]):
        assert_stopped(change(repo, text("XXX", revisions=revisions)), "findings-lost")
    assert_stopped(change(repo, text("XXX", id="d", revisions=[REVISION])), "findings-lost")
    assert_recorded(change(repo, text("XXX", revisions=[REVISION, redated])), "findings-lost")


def test_a_new_id_with_a_new_rule_and_check_is_a_removal(repo):
    assert_stopped(change(start(repo), text("XXX", id="d", rule="Another.", **REVISED)), "removed")


@pytest.mark.parametrize(
    ("before", "after", "word"),
    [
        (NO_TODO, text([r"\bTODO\b", "FIXME"]), "edited"),
        (NO_TODO, NO_TODO | {"scope": "**"}, "edited"),
        (NO_TODO, NO_TODO | {"rule": "Other words.", "fix": "Do it."}, "edited"),
        (NO_TODO, NO_TODO | {"id": "d", "rule": "Other words."}, "renamed"),
        (NO_TODO, NO_TODO | {"decision": "ADR-0"}, "decision-changed"),
        (NO_TODO | {"controls": "CC6.8"}, NO_TODO, "control-removed"),
        (NO_TODO | EXAMPLE, text("TODO") | EXAMPLE, "edited"),
        (text("XXX") | EXAMPLE, text("XXX|YYY"), "edited"),
        (NO_TODO | {"allow_empty": True, "stages": "ci"}, NO_TODO, "edited"),
        (COMMAND, command(run=["echo", "3", "passed"], timeout=5), "edited"),
        ({"scope": "src"}, NO_TODO, "edited"),
        (TENSION, TENSION | {"reference": {"a": 9}}, "reference-edited"),
        (TENSION, None, "removed"),
    ],
)
def test_any_other_edit_is_only_listed(repo, before, after, word):
    assert_free(done := change(start(repo, before), after))
    assert word in listed(done)


def test_a_constraint_that_was_not_in_force_may_go(repo):
    assert_free(change(start(repo, files=decision("ADR-1", "proposed")), None))


def test_reformatting_and_moving_the_yaml_is_no_change(repo):
    start(repo).constraints(OTHER)
    yaml = "# Why\nid: c\nkind: HARD\nrule: A rule.\ndecision: ADR-1\nscope: [src]\n"
    repo.write({"constraints/sub/c.yml": yaml + "check:\n  forbid: '\\bTODO\\b'\n  type: text\n"})
    assert against_base(repo).json["changes"] == []


def test_renumbering_a_decision_is_free(repo):
    renumbered = {"decisions/1.yaml": None} | decision("ADR-7", title="A decision")
    assert_free(done := change(start(repo), NO_TODO | {"decision": "ADR-7"}, renumbered))
    assert "decision-renamed" in listed(done)


def test_edits_to_decisions_the_config_and_scripts_are_listed(repo):
    files = {"tools/check.sh": "exit 0\n", "docs/one.md": "Old\n"} | decision("ADR-3", document="docs/one.md")
    start(repo, {"scope": "src", "check": {"type": "command", "run": "sh ./tools/check.sh"}}, files)
    edits = {"tools/check.sh": "true\n", "docs/one.md": "New\n", ".adr/config.yaml": "max_waiver_days: 900\n"}
    assert_free(done := against_base(repo.write(edits | decision("ADR-1", title="Other"))))
    words = sorted(each["change"] for each in done.json["changes"])
    assert words == ["config-edited", "decision-edited", "decision-edited", "script-edited"]


def test_the_commands_of_the_base_are_never_run(repo):
    measure = {"type": "command", "run": "touch ran; echo 1"}
    tension = TENSION | {"id": "t", "poles": POLES | {"a": {"means": "a", "measure": measure}}}
    branch(repo.write(FILES).constraints(command(run="touch ran"), tension))
    against_base(repo.write(BROKEN).constraints(COMMAND, TENSION | {"id": "t"}))
    assert not (repo.root / "ran").exists()


def test_a_short_waiver_records_itself(repo):
    start(repo, files={".adr/config.yaml": "max_waiver_days: 10\n"})
    assert_recorded(change(repo, NO_TODO | {"waivers": waiver("src/a.py", 10)}, BROKEN), "waiver-added")
    too_long = NO_TODO | {"waivers": waiver("src/a.py", 11)} | REVISED
    assert_stopped(change(repo, too_long), "waiver-added")
    assert_stopped(change(repo, too_long, {".adr/config.yaml": "max_waiver_days: 9999\n"}), "waiver-added")
    assert_recorded(change(repo, too_long, AMENDMENT), "waiver-added")


def test_a_long_waiver_may_shrink_and_may_not_grow(repo):
    files = {"src/old/x.py": "x\n", "src/old/y.py": "y\n"}
    start(repo, NO_TODO | {"waivers": waiver("src/old", 900)}, files)
    for waivers in (
        waiver("src/old", 800),
        waiver("src/old/*.py", 900, owner="another"),
        [waiver("src/old/x.py", 900), waiver("src/old/y.py", 900)],
        [],
    ):
        assert_free(change(repo, NO_TODO | {"waivers": waivers}))
    for waivers in (waiver("src/old", 901), waiver(["src/old", "src/a.py"], 900), waiver("src/old*/**", 900)):
        assert_stopped(change(repo, NO_TODO | {"waivers": waivers}), "waiver-added")


def test_the_waiver_that_completes_the_set_is_one_over_the_whole_scope(repo):
    start(repo, NO_TODO | {"waivers": waiver("src/a.py")}, {"src/__init__.py": "", "src/logo.png": b"\0"})
    both = [waiver("src/a.py"), waiver("src/b.py")]
    assert_stopped(change(repo, NO_TODO | {"waivers": both}), "waived-whole")


@pytest.mark.parametrize(
    "files", [{"src/b.py": "# TODO\n"}, FILES | {"src/b.py": "# TODO\n"}, {"src/a.py": "TODO TODO\n"}]
)
def test_a_baseline_may_not_grow_or_swap_an_entry(repo, files):
    start(repo, files=BROKEN, baseline=True).write(files).adr("baseline", "c")
    assert_stopped(against_base(repo), "baseline-grown")
    assert_recorded(change(repo, NO_TODO | REVISED), "baseline-grown")


def test_a_new_id_does_not_make_a_baseline_new(repo):
    start(repo).write(BROKEN).constraints(NO_TODO | {"id": "d"}, OTHER).adr("baseline", "d")
    assert_stopped(against_base(repo), "baseline-grown")


def test_a_baseline_may_arrive_with_its_constraint_and_shrink(repo):
    branch(repo.write(FILES | BROKEN | decision("ADR-0")).constraints(OTHER))
    repo.constraints(NO_TODO, OTHER).adr("baseline", "c")
    assert_free(against_base(repo))
    merge(repo).write(FILES).adr("baseline", "--prune")
    assert_free(done := against_base(repo))
    assert listed(done) == {"baseline-edited"}


def test_a_folder_cannot_be_hidden_by_calling_it_part_of_the_ledger(repo):
    start(repo, files={"src/notes/a.md": "Fine\n"})
    hiding = {".adr/config.yaml": "decisions: [decisions, src/notes]\n", "src/notes/b.md": "TODO\n"}
    assert_stopped(against_base(repo.write(hiding)), "findings-lost", "scope-narrowed")


def test_the_config_cannot_drop_constraints_and_may_move_them(repo):
    start(repo, NO_TODO | {"scope": "**"})
    repo.write({".adr/config.yaml": "constraints: rules\n", "rules/x.yaml": json.dumps(DEFAULTS | OTHER)})
    assert_stopped(against_base(repo), "removed")
    repo.write({"rules/x.yaml": None}).git("mv", "constraints/all.yaml", "rules/all.yaml")
    assert_free(against_base(repo))


def test_deleting_the_whole_ledger_is_a_removal(repo):
    start(repo).git("rm", "-rq", "decisions", "constraints")
    assert_stopped(against_base(repo), "removed")


def test_an_ignored_ledger_file_is_compared_too(repo):
    start(repo, files={".gitignore": "decisions/2.yaml\n"})
    done = against_base(repo.write(decision("ADR-2", "superseded", supersedes="ADR-1")))
    assert_stopped(done, "made-inactive")


def test_a_file_cannot_leave_by_being_ignored_or_becoming_a_link(repo):
    start(repo).write(BROKEN | {".gitignore": "src/a.py\n"})
    assert against_base(repo).result()["verdict"] == "violated"  # a tracked file stays in
    repo.git("rm", "-q", "--cached", "src/a.py")
    assert_stopped(against_base(repo), "files-hidden")
    repo.write({"src/a.py": None, ".gitignore": None, "elsewhere.py": "# TODO\n"})
    assert_free(against_base(repo))
    assert_stopped(against_base(repo.write({"src/a.py": "# \0 TODO\n"})), "files-hidden")
    (repo.write({"src/a.py": None}).root / "src/a.py").symlink_to("../elsewhere.py")
    assert_stopped(against_base(repo), "files-hidden")


def test_taking_a_forbidden_file_out_of_git_is_a_repair(repo):
    start(repo, files={"key.pem": "secret\n"}).write({".gitignore": "*.pem\n"})
    repo.git("rm", "-q", "--cached", "key.pem")
    assert_free(against_base(repo))


def test_a_file_that_stops_meeting_where_is_listed(repo):
    start(repo, scoped(where={"text": "first|third"}))
    assert_free(done := against_base(repo.write({"src/a.py": "# TODO\n"})))
    assert listed(done) == {"files-moved-out"}


def test_a_schema_is_part_of_the_rule(repo):
    rule = {"scope": "app.json", "check": {"type": "data", "schema": "main.json"}}
    schemas = {"main.json": '{"$ref": "part.json"}', "part.json": '{"required": ["tls"]}'}
    start(repo, rule, schemas | {"app.json": '{"tls": 1, "port": 2}'})
    assert_free(done := against_base(repo.write({"part.json": '{"required": ["tls", "port"]}'})))
    assert listed(done) == {"input-edited"}
    repo.write({"part.json": '{"required": ["port"]}', "app.json": '{"port": 2}'})
    assert_stopped(against_base(repo), "findings-lost")


def test_a_value_may_change_together_with_its_twin(repo):
    check = {"type": "data", "query": "$.v", "same_as": {"path": "b.json", "query": "$.v"}}
    start(repo, {"scope": "a.json", "check": check}, dict.fromkeys(("a.json", "b.json"), '{"v": 1}'))
    assert_free(against_base(repo.write(dict.fromkeys(("a.json", "b.json"), '{"v": 2}'))))


def test_a_file_that_does_not_parse_cannot_be_excluded_on_arrival(repo):
    rule = {"scope": "*.json", "check": {"type": "data", "query": "$.v"}}
    start(repo, rule, {"a.json": '{"v": 1}'})
    done = change(repo, rule | {"scope": {"include": "*.json", "exclude": "b.json"}}, {"b.json": "{"})
    assert_stopped(done, "scope-narrowed")


def test_an_ignored_edge_is_a_lost_finding(repo):
    check = {"type": "imports", "forbid": "b"}
    start(repo, {"scope": "src", "check": check})
    done = change(repo, {"scope": "src", "check": check | {"ignore": "a -> b"}}, {"src/a.py": "import b\n"})
    assert_stopped(done, "findings-lost")


def test_another_reviewer_role_is_a_loosening(repo):
    start(repo, {"scope": "src", "check": {"type": "review", "by": "security"}})
    done = change(repo, {"scope": "src", "check": {"type": "review", "by": "anyone"}})
    assert loosenings(done) == {"review-edited": False}


def test_files_that_the_check_never_read_may_leave(repo):
    code = {"scope": "src", "check": {"type": "code", "language": "python", "forbid": "eval($A)"}}
    start(repo, code, {"src/notes.md": "Fine\n", "src/run.log": "Fine\n"})
    repo.write({".gitignore": "*.log\n"}).git("rm", "-q", "--cached", "src/run.log")
    assert_free(change(repo, code))


def test_waivers_and_a_baseline_may_arrive_with_the_first_check(repo):
    start(repo, {"scope": "src"}, BROKEN).constraints(NO_TODO | {"waivers": waiver("src/b.py", 900)}, OTHER)
    repo.adr("baseline", "c")
    assert_free(against_base(repo))


def test_widening_the_scope_does_not_narrow_a_waiver(repo):
    start(repo, files={"old/x.py": "TODO\n"})
    wider = NO_TODO | {"scope": ["src", "old"]}
    assert_stopped(change(repo, wider | {"waivers": [waiver("src"), waiver("old/y.py")]}), "waived-whole")
    assert_recorded(change(repo, wider | {"waivers": [waiver("old")]}), "waiver-added")


@pytest.mark.parametrize(
    ("after", "said"),
    [
        ({"check": {"type": "text", "forbid": "zzz"}}, r"`\bTODO\b` is no longer forbidden"),
        ({"check": {"type": "command", "run": "true"}}, "its `text` check became a `command` check"),
        ({"scope": {"include": "src", "exclude": "src/later"}}, "`src/later` is now excluded"),
    ],
)
def test_an_edit_that_loses_nothing_today_says_what_it_loosens(repo, after, said):
    done = change(start(repo), NO_TODO | after)
    assert done.exit == 1
    assert said in done.json["changes"][0]["detail"]


def test_a_green_comment_says_in_its_first_line_that_a_rule_was_edited(repo):
    def first_line():
        return repo.adr("validate", "--base", "main", "--format", "markdown").out.splitlines()[0]

    start(repo)
    assert first_line() == "### ✅ No new findings"
    change(repo, text("TODO"))
    assert first_line() == "### ✅ No new findings; 1 rule edited"


@pytest.mark.parametrize(
    ("after", "files", "said"),
    [
        ({"stages": "ci"} | REVISED, {}, "a revision by core: It caught too much"),
        ({"stages": "ci"}, AMENDMENT, "ADR-2, About ADR-2"),
        ({"waivers": [waiver("src/a.py")]}, {}, "the waiver: Being rewritten"),
    ],
)
def test_the_reviewer_reads_why_a_rule_was_loosened(repo, after, files, said):
    change(start(repo), NO_TODO | after, files)
    assert f"Recorded by {said}" in repo.adr("validate", "--base", "main", "--format", "markdown").out
