"""Versions, YAML 1.1, subjects and patterns under `data`."""

import json
import random

import pytest

from adr_ledger.checks.data.ordering import order_of

HEAD = "id: c\ndecision: ADR-1\nkind: hard\nrule: r\nscope: data\ncheck:\n  type: data\n"
PODS = "spec:\n  containers: [{name: a}, {name: b}]\n"


def judge(repo, keys, text, name="x.yaml"):
    lines = "".join(f"  {key}\n" for key in keys.split("; "))
    return repo.write({"constraints/c.yaml": HEAD + lines, f"data/{name}": text}).validate().result()


@pytest.mark.parametrize(
    ("test", "value", "verdict"),
    [
        ("equals: 3.10", "3.1", "violated"),
        ("equals: 3.1", "3.10", "violated"),
        ("equals: 3.10", "3.10", "passed"),
        ("equals: 0.5", "0.50", "passed"),
        ("equals: 2", "2.0", "passed"),
        ("min: 13", "9.0.1", "violated"),
        ("min: 9.0.1", "v10.0", "passed"),
        ("min: 2.0.0", "2.0.0-rc.1", "violated"),
        ("min: '3.10'", "3.9", "violated"),
        ("min: '3.9'", "3.10", "passed"),
        ("min: 3.10", "3.9", "unevaluable"),
        ("min: 3.10", "3.12", "passed"),
        ("max: 0.50", "0.6", "violated"),
    ],
)
def test_numbers_and_versions(repo, test, value, verdict):
    assert judge(repo, f"query: $.a; {test}", f"a: {value}")["verdict"] == verdict


@pytest.mark.parametrize(
    ("test", "value", "verdict"),
    [
        ("< 13", "9.0.1", "violated"),
        ("< 13", "13.0.0", "passed"),
        ("< '13.0.1'", "9.0.1", "violated"),
        ("< 13", "'^9.0'", "unevaluable"),
        ("< '13.0'", "latest", "unevaluable"),
        ("< '2027-01-01'", "2026-12-31", "violated"),
        ("== 3.10", "3.1", "passed"),
        ("== 3.10", "3.10", "violated"),
        ("=~ /(A+)+b/i", "a" * 60, "passed"),
        ("=~ /(A+)+b/i", "aab", "violated"),
    ],
)
def test_a_filter_compares_versions_or_stops(repo, test, value, verdict):
    assert judge(repo, f'query: "$[?@.v {test}]"; absent: true', f"- v: {value}")["verdict"] == verdict


def test_versions_are_in_the_order_of_their_parts():
    rng = random.Random(1)
    for _ in range(500):
        a, b = ([rng.choice([0, 1, 9, 10]) for _ in range(3)] for _ in "ab")
        assert order_of(".".join(map(str, a)), ".".join(map(str, b))) == (a > b) - (a < b)


@pytest.mark.parametrize(("text", "meant"), [("yes", "true"), ("Off", "false"), ("010", 8), ("1:30", 90)])
def test_yaml_1_1_holds_only_in_the_document_that_declares_it(repo, text, meant):
    result = judge(
        repo, f"query: $.on; equals: {meant}", f"%YAML 1.1\n---\non: {text}\n...\n---\non: {text}\n"
    )
    assert [finding["line"] for finding in result["findings"]] == [6]


def test_a_template_is_named_as_one(repo):
    result = judge(repo, "query: $.a; absent: true", "{{- if .Values.on }}\na: 1\n{{- end }}\n")
    assert (result["verdict"], "template" in result["reason"]) == ("unevaluable", True)


@pytest.mark.parametrize(
    ("query", "subjects"),
    [
        ("$.spec.containers[*].privileged", 2),
        ("$.spec.containers[?@.privileged]", 2),
        ("$.spec.hostNetwork", 1),
        ("$.spec.template.containers[*].privileged", 0),
        ("$.spec.template.containers[?@.privileged]", 0),
        ("$.spce.hostNetwork", 0),
        ("$..privileged", None),
        ("$.hostNetwork", None),
    ],
)
def test_what_is_absent_needs_a_place_to_be_absent_from(repo, query, subjects):
    result = judge(repo, f'query: "{query}"; absent: true', PODS)
    assert (result["scope"]["subjects"], result["verdict"]) == (
        subjects,
        "vacuous" if subjects == 0 else "passed",
    )


@pytest.mark.parametrize(
    ("schema", "verdict"),
    [
        ({"patternProperties": {"^(a+)+$": False}, "unevaluatedProperties": False}, "violated"),
        ({"patternProperties": {"^(a+)+$": True}, "additionalProperties": False}, "violated"),
        ({"propertyNames": {"pattern": "^(?!-)a+!$"}}, "passed"),
        ({"propertyNames": {"pattern": "^(?!-)(a|aa)+$"}}, "unevaluable"),
    ],
)
def test_no_pattern_in_a_schema_backtracks_for_ever(repo, monkeypatch, schema, verdict):
    monkeypatch.setattr("adr_ledger.checks.data.patterns.MAX_BACKTRACKING_SECONDS", 0.05)
    repo.write({"s.json": json.dumps(schema)})
    assert judge(repo, "schema: s.json", f"{'a' * 80}!: 1")["verdict"] == verdict
