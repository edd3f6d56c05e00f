"""Edits to the files that a rule rests on: its schema, and the settings that name modules."""

import json
import random

import pytest
from change_sandbox import REVISED, against_base, assert_free, assert_recorded, assert_stopped, change, start
from jsonschema import Draft202012Validator

from adr_ledger.checks.data.schema_tightening import schema_losses

RULE = {"scope": "conf", "check": {"type": "data", "schema": "rules/main.json"}}
FILES = {
    "conf/a.json": '{"tls": true}',
    "rules/main.json": '{"$ref": "part.json"}',
    "rules/part.json": '{"required": ["tls"]}',
}


def lost(old, new):
    return [loss.detail for loss in schema_losses("s", {"s": old}, "s", {"s": new})]


def test_a_schema_cannot_be_gutted_before_anything_breaks_it(repo):
    done = change(start(repo, RULE, FILES), RULE, {"rules/part.json": '{"required": []}'})
    assert_stopped(done, "check-weakened")
    assert done.json["changes"][0]["detail"] == "in `rules/part.json`, `tls` is no longer required"
    assert_recorded(change(repo, RULE | REVISED), "check-weakened")


@pytest.mark.parametrize(("part", "status"), [(FILES["rules/part.json"], 0), ('{"type": "object"}', 1)])
def test_a_moved_schema_is_compared_with_its_new_neighbours(repo, part, status):
    start(repo, RULE, FILES).write({"new/part.json": part}).git("mv", "rules/main.json", "new/main.json")
    assert change(repo, RULE | {"check": {"type": "data", "schema": "new/main.json"}}).exit == status


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"required": ["a", "b"]}, {"required": ["b", "c", "a"], "description": "More"}),
        ({"type": ["string", "null"], "maxLength": 9}, {"type": "string", "maxLength": 5}),
        ({"properties": {"a": {"enum": [1, 2]}}}, {"properties": {"a": {"enum": [1]}, "b": {"minimum": 1}}}),
        ({"type": "object"}, {"type": "object", "additionalProperties": False}),
    ],
)
def test_a_stricter_schema_is_free_and_the_way_back_is_not(old, new):
    assert not lost(old, new)
    assert lost(new, old)


@pytest.mark.parametrize(
    ("fixed", "old", "new"),
    [
        ({"not": {"$ref": "#/$defs/a"}}, {"$defs": {"a": {}}}, {"$defs": {"a": {"minimum": 1}}}),
        ({"unevaluatedProperties": False}, {}, {"properties": {"a": {}}}),
        ({"additionalProperties": False}, {}, {"patternProperties": {"": {}}}),
        ({"items": False}, {}, {"prefixItems": [{}]}),
        ({"contains": {"const": 1}}, {}, {"minContains": 0}),
        ({}, {"properties": {"title": {"type": "string"}}}, {"properties": {"title": {}}}),
    ],
)
def test_an_edit_that_only_looks_stricter_is_a_loosening(fixed, old, new):
    assert lost(fixed | old, fixed | new)


def test_a_schema_that_is_judged_no_weaker_accepts_nothing_new():
    rng = random.Random(0)
    leaves = [True, False, {}, {"type": "integer"}, {"minimum": 1}, {"minimum": 2}, {"$ref": "#/$defs/a"}]
    keywords = {
        "type": ["object", ["object", "array"], "integer"],
        "required": [["a"], ["a", "b"], []],
        "enum": [[1], [1, 2]],
        "maxItems": [0, 1],
        "$defs": [{"a": each} for each in leaves[:-1]],
        **dict.fromkeys(("not", "items", "if", "then"), leaves),
        **dict.fromkeys(("additionalProperties", "unevaluatedProperties"), leaves),
        **{
            key: [[one, other] for one in leaves for other in leaves]
            for key in ("anyOf", "oneOf", "prefixItems")
        },
        **{
            key: [{name: each} for name in "ab" for each in leaves]
            for key in ("properties", "patternProperties")
        },
    }
    values = [0, 1, 2, "x", [], [0], [1, "x"], {}, {"a": 0}, {"a": 1, "b": "x"}, {"b": 2}, {"a": "x"}]
    free = 0
    for _ in range(3000):
        old = {key: rng.choice(keywords[key]) for key in ["$defs", *rng.sample(list(keywords), 2)]}
        key = rng.choice([*old, *keywords])
        new = old | {key: rng.choice(keywords[key])}
        if old != new and not lost(old, new):
            free += 1
            for value in filter(Draft202012Validator(new).is_valid, values):
                assert Draft202012Validator(old).is_valid(value), (old, new, value)
    assert free > 500


def aliases(**paths):
    targets = {f"@{name}/*": [f"./{folder}/*"] for name, folder in paths.items()}
    return {"tsconfig.json": json.dumps({"compilerOptions": {"paths": targets}})}


WEB = {"web/ui/a.ts": "export {};\n", "web/db/a.ts": "export {};\n", "web/lib/a.ts": "export {};\n"}


@pytest.mark.parametrize("settings", [aliases(db="web/lib"), {"tsconfig.json": None}])
def test_edited_settings_cannot_hide_an_import(repo, settings):
    rule = {"scope": "web/ui", "check": {"type": "imports", "forbid": "web/db"}}
    start(repo, rule, WEB | aliases(db="web/db"))
    assert_free(against_base(repo.write(settings)))
    assert_stopped(against_base(repo.write({"web/ui/a.ts": "import '@db/a';\n"})), "files-hidden")


def test_a_new_alias_for_what_is_allowed_is_free(repo):
    rule = {"scope": "web/ui", "check": {"type": "imports", "allow": "web/lib"}}
    start(repo, rule, WEB | aliases(db="web/db"))
    assert_free(against_base(repo.write(aliases(lib="web/lib") | {"web/ui/a.ts": "import '@lib/a';\n"})))


@pytest.mark.parametrize(
    ("check", "breach"),
    [
        ({"type": "layers", "layers": ["shop.api", "shop.domain"]}, "import shop.api.a\n"),
        ({"type": "symbols", "that": {"in": "shop.domain"}, "forbid": {"name": "Bad"}}, "class Bad: pass\n"),
    ],
)
def test_a_new_root_is_named_before_it_hides_anything(repo, check, breach):
    files = {f"src/shop/{name}/a.py": "class A: pass\n" for name in ("api", "domain", "domain/sub")}
    start(repo, {"scope": "src/shop", "check": check}, files)
    assert against_base(repo.write({"pyproject.toml": "[project]\nname = 'shop'\n"})).json["changes"] == []
    assert_free(done := against_base(repo.write({"src/shop/domain/sub/setup.cfg": ""})))
    assert done.json["changes"][0]["detail"].endswith("in another module: src/shop/domain/sub/a.py")
    assert_stopped(against_base(repo.write({"src/shop/domain/sub/a.py": breach})), "files-hidden")
