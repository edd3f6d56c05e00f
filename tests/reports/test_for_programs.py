"""SARIF, annotations, Code Quality, JUnit, the badge, OSCAL and JSON."""

import base64
import json
import re

import pytest
from sandbox import NO_TODO

from adr_ledger.reports import sarif

SIZE = {"scope": "src", "check": {"type": "size", "max_lines": 999}}
WAIVER = {"paths": "src/old.py", "reason": "r", "owner": "o", "expires": "2999-01-01"}


@pytest.fixture
def mixed(repo):
    repo.write({"src/a.py": "x = 1  # TODO\n", "src/old.py": "TODO\n"})
    return repo.constraints(
        NO_TODO | {"waivers": [WAIVER], "controls": ["AC-2(1)", "164.312 (a)"], "rule": "long " * 400},
        SIZE | {"id": "fine", "controls": ["ac-2.1", "SA-8", "sa-8"]},
        SIZE | {"id": "slip", "scope": "gone", "controls": "CM-3"},
        {"id": "absent", "check": {"type": "files", "require": "SECURITY.md"}},
        {"id": "bare", "controls": "PL-8"},
    )


def made(repo, name, *args):
    return repo.adr("validate", "--format", name, *args).out


def test_sarif_has_what_code_scanning_needs(mixed):
    log = pytest.importorskip("sarif_pydantic").Sarif.model_validate_json(made(mixed, "sarif"))
    rules, places = log.runs[0].tool.driver.rules, {}
    for rule in rules:
        assert 0 < len(rule.short_description.text) <= 1024 >= len(rule.full_description.text) > 0
        assert rule.help.text
    for result in log.runs[0].results:
        assert rules[result.rule_index].id == result.rule_id not in places
        place = result.locations[0].physical_location
        places[result.rule_id] = (
            place.artifact_location.uri,
            place.region.start_line,
            place.region.end_column,
        )
    assert places.pop("c") == ("src/a.py", 1, 14)
    lines = mixed.read("constraints/all.yaml").split("\n")
    assert {name: (uri, lines[line].strip()) for name, (uri, line, _) in places.items()} == {
        name: ("constraints/all.yaml", f'"id": "{name}",') for name in ("slip", "absent", "bare")
    }


def test_sarif_messages_make_no_link_or_placeholder(repo):
    repo.write({"src/a.py": "a1\n"}).constraints(
        {"scope": "src", "check": {"type": "text", "forbid": "[ab](1){1}"}}
    )
    message = json.loads(made(repo, "sarif"))["runs"][0]["results"][0]["message"]["text"]
    assert message == r"matches `\[ab\](1){{1}}`"


def test_a_long_list_is_cut_after_each_constraint_has_had_a_turn(repo, monkeypatch):
    monkeypatch.setattr(sarif, "MAX_RESULTS", 10)
    repo.write({"src/a.py": "TODO\n" * 50}).constraints(
        NO_TODO, NO_TODO | {"id": "d"}, SIZE | {"id": "e", "scope": "x"}
    )
    results = json.loads(made(repo, "sarif"))["runs"][0]["results"]
    assert [result["ruleId"] for result in results[:5]] == ["c", "d", "e", "c", "d"]
    assert len(results) == 10 and "92 more" in results[-1]["message"]["text"]
    assert len(json.loads(made(repo, "sarif", "--all"))["runs"][0]["results"]) == 101
    errors = re.findall("^::error .*", made(repo, "github"), re.MULTILINE)
    assert len(errors) == 10 and "vacuous%3A e" in errors[2] and "92 more errors" in errors[-1]


def test_fingerprints_differ_and_survive_moved_lines(repo):
    def fingerprints(text):
        return [issue["fingerprint"] for issue in json.loads(made(repo.write({"src/a.py": text}), "gitlab"))]

    repo.constraints(NO_TODO, NO_TODO | {"id": "d"})
    before = fingerprints("TODO TODO\nTODO\n")
    assert len(set(before)) == 6
    assert fingerprints("\n\nTODO\nTODO\nTODO\n") == before


def test_junit_has_one_case_for_each_constraint(mixed):
    junitparser = pytest.importorskip("junitparser")
    (suite,) = junitparser.JUnitXml.fromstring(made(mixed, "junit").encode())
    outcomes = {case.name: type(case.result[0]).__name__ if case.result else None for case in suite}
    assert outcomes == {"c": "Failure", "fine": None, "slip": "Error", "absent": "Failure", "bare": "Skipped"}
    assert (suite.tests, suite.failures, suite.errors, suite.skipped) == (5, 2, 1, 1)


def test_the_badge_counts_only_what_holds(repo):
    repo.write({"src/a.py": ""}).constraints(SIZE, {"id": "bare"})
    badge = {
        "schemaVersion": 1,
        "label": "architecture",
        "message": "1 of 1 decision enforced, 1 of 2 constraints hold",
        "color": "yellow",
    }
    assert json.loads(made(repo, "badge")) == badge


def states(text):
    findings = json.loads(text)["assessment-results"]["results"][0]["findings"]
    return {finding["target"]["target-id"]: finding["target"]["status"]["reason"] for finding in findings}


def test_a_control_is_satisfied_only_if_all_its_constraints_hold(mixed):
    assert states(made(mixed, "oscal")) == {
        "AC-2.1": "fail",
        "_164.312.a": "fail",
        "SA-8": "pass",
        "CM-3": "fail",
        "PL-8": "other",
        "adr-ledger": "fail",
    }
    assert states(made(mixed, "oscal", "--only", "c"))["SA-8"] == "other"


def test_a_control_whose_constraint_was_quietly_loosened_is_not_satisfied(repo):
    rule = NO_TODO | {"controls": "SA-8"}
    repo.write({"src/a.py": "", "src/b.py": ""}).constraints(rule).commit()
    repo.constraints(rule | {"scope": "src/a.py"})
    assert states(made(repo, "oscal", "--base", "main"))["SA-8"] == "fail"


def test_the_plan_that_oscal_imports_holds_the_rules(repo):
    repo.write({"src/a.py": "a\n"}).constraints(NO_TODO | {"id": "done", "rule": "No work\nis left."})
    document = json.loads(made(repo, "oscal"))["assessment-results"]
    (plan,) = document["back-matter"]["resources"]
    assert document["import-ap"]["href"] == "#" + plan["uuid"]
    assert base64.b64decode(plan["base64"]["value"]).decode().splitlines()[1:] == ["done: No work is left."]


def test_oscal_is_valid_with_and_without_controls(mixed):
    bindings = pytest.importorskip("oscal_bindings")
    for text in (made(mixed, "oscal"), made(mixed.constraints(), "oscal")):
        assert len(bindings.parse_assessment_results(text).assessment_results.results) == 1
        uuids = re.findall(r'"uuid": "(.*?)"', text)
        assert len(set(uuids)) == len(uuids)
        assert set(re.findall(r'(?:"observation-uuid": "|"href": "#)(.*?)"', text)) <= set(uuids)


def test_json_says_what_moved_since_the_base(repo):
    repo.write({"src/a.py": "TODO\n", "src/b.py": "b\n"}).constraints(NO_TODO, SIZE | {"id": "gone"})
    commit = repo.commit()
    repo.write({"src/a.py": "a\n", "src/b.py": "b\nTODO\n"}).constraints(NO_TODO)
    report = repo.validate("--base", "main").json
    base = report["base"]
    assert (base["commit"], base["coverage"]) == (
        commit,
        {"decisions": 1, "enforced_decisions": 1, "active": 2, "gated": 2},
    )
    (moved,) = [result for result in base["results"] if result["constraint"] == "c"]
    assert [[f["path"] for f in moved[key]] for key in ("new", "fixed")] == [["src/b.py"], ["src/a.py"]]
    assert (
        report["outcome"] == "Failed: 1 unrecorded loosening, 1 violated" and report["changes"][0]["remedy"]
    )
    assert repo.validate().json["base"] is None
