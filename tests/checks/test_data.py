import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adr_ledger.formats.documents import line_finder

HEAD = "id: c\ndecision: ADR-1\nkind: hard\nrule: r\nscope: data\ncheck:\n  type: data\n"
CSPROJ = """<?xml version="1.0" encoding="utf-16"?>
<Project xmlns="urn:x" xmlns:p="urn:p">
  <PropertyGroup><Strict>True</Strict></PropertyGroup>
  <PropertyGroup>
    <p:Strict Condition="x">false</p:Strict>
  </PropertyGroup>
  <Ref Version="3" />
</Project>
"""


def check(repo, keys, name, text, others=None):
    lines = "".join(f"  {key}\n" for key in keys.split("; "))
    return repo.write({"constraints/c.yaml": HEAD + lines, f"data/{name}": text, **(others or {})}).validate()


@pytest.mark.parametrize(
    ("test", "value", "passes"),
    [
        ("equals: true", "true", True),
        ("equals: true", "1", False),
        ("equals: 1", "true", False),
        ("equals: true", '"true"', False),
        ("equals: 3.10", "3.1", True),
        ("equals: 3.10", '"3.10"', True),
        ("equals: 3.10", '"3.1"', False),
        ("equals: '3.10'", "3.10", False),
        ("equals: 3", "3.0", True),
        ("equals: null", "null", True),
        ("equals: null", "0", False),
        ("equals: false", "true", False),
        ("equals: 0", "1", False),
        ("equals: ''", '"x"', False),
        ("equals: []", "[1]", False),
        ("equals: [1, {b: no}]", '[1, {"b": "no"}]', True),
        ("equals: {b: 1}", '{"b": 1, "c": 2}', False),
        ("one_of: [x, 2]", "2", True),
        ("one_of: [x, 2]", '"y"', False),
        ("contains: x", '["w", "x"]', True),
        ("contains: x", '["wx"]', False),
        ("contains: x", '"wxy"', True),
        ("contains: x", '{"x": 0}', True),
        ("contains: {x: 1}", '{"x": 1, "y": 2}', True),
        ("contains: [x, y]", '["x"]', False),
        ("contains: x", "5", False),
        ("matches: '^v[0-9]+$'", '"v12"', True),
        ("matches: '^v[0-9]+$'", '"v12b"', False),
        ("matches: '^v[0-9]+$'", '"other\\nv12"', False),
        ("matches: x", "[]", False),
        ("not_matches: latest", '["a:1", "b:latest"]', False),
        ("not_matches: latest", '"a:1"', True),
        ("min: 0; max: 2.5", "0", True),
        ("min: 0; max: 2.5", "-1", False),
        ("min: 0; max: 2.5", "2.6", False),
        ("min: 0", "true", False),
        ("min: 0", "NaN", False),
        ("min: 1", '"2"', True),
        ("absent: true", "null", False),
    ],
)
def test_tests_of_a_value(repo, test, value, passes):
    done = check(repo, f"query: $.a; {test}", "x.json", f'{{"a": {value}}}')
    assert done.result()["verdict"] == ("passed" if passes else "violated")


@pytest.mark.parametrize(
    ("keys", "name", "text", "lines"),
    [
        ("query: $.a.b; equals: 1", "x.yaml", "a: {b: 1}\n---\nz: 0\na:\n  b: 2\n", [5]),
        ("query: $.a.b; equals: 1", "x.json", '// c\n{"z": {"b": 2},\n"a": {\n"b": 2,},}', [4]),
        ("query: $.a.b; equals: 1", "x.toml", 's = """\n[a]\nb = 1\n"""\n[a]\n\nb = 2\n', [7]),
        ("query: $.a[*].b; equals: 1", "x.toml", "[[a]]\nb = 1\nc = [\n[1],\n]\n[[a]]\nb = 2\n", [7]),
        ("query: $.a[*].b; equals: 1", "x.yaml", "a:\n- b: 1\n- c: 1\n- text\n", [3, 4]),
        ("query: $.a[*].b; equals: 1; optional: true", "x.yaml", "a:\n- c: 1\n", []),
        ("query: $.a[?@.on == 'x'].b; equals: 1", "x.yaml", "a:\n- {on: y}\n- {on: x}\n", [3]),
        ("query: $..image; not_matches: latest", "x.yaml", "a:\n  b:\n  - image: latest\n", [3]),
        ("query: $.a", "x.yaml", "", [None]),
        ("query: $.a", "x.json", '"{\\"a\\": 1}"', [None]),
        ("query: $.a; absent: true", "x.yaml", "b: 1\n", []),
        ("query: $.a; equals: db", "x.yaml", "a: !Ref db\n", []),
        ("query: $.a.b; equals: 1", "x.yaml", "z: &z {b: 1}\na: {<<: *z}\n", []),
        ("query: $.a; equals: 2027-01-02", "x.toml", "a = 2027-01-02\n", []),
        ("query: $.jobs.unit-tests.in.true; equals: 1", "x.yaml", "jobs: {unit-tests: {in: {true: 1}}}", []),
        ("query: $.py3.x; equals: 1", "x.yaml", "py3: {x: 1}", []),
        ("query: $.Project.PropertyGroup[*].Strict[*]; equals: true", "x.csproj", CSPROJ, [5]),
        ("query: $.Project.PropertyGroup[*].Strict; equals: true", "x.csproj", CSPROJ, [5]),
        ("query: $.Project.Ref[*].@Version; min: 4", "x.csproj", CSPROJ, [7]),
        ("query: $.Project.PropertyGroup.Strict; equals: true", "x.csproj", CSPROJ, [5]),
        ("query: $..PropertyGroup.Strict.@Condition; absent: true", "x.csproj", CSPROJ, [5]),
        ("query: $.a.b; equals: 1", "x.yaml", "a: {b: 1}\n---\na: {}\n", [3]),
        ("query: $..PropertyGroup[?@.Strict=='false']; absent: true", "x.csproj", CSPROJ, [4]),
        ("query: $..PropertyGroup[?@.Strict==true]; absent: true", "x.csproj", CSPROJ, [3]),
        ("query: $..PropertyGroup[?@.Strict!=true]; absent: true", "x.csproj", CSPROJ, [4]),
        ("query: $..PropertyGroup[?search(@.Strict,'^f')]; absent: true", "x.csproj", CSPROJ, [4]),
        ("query: $..PropertyGroup[?@.Strict[0].@Condition]; absent: true", "x.csproj", CSPROJ, [4]),
        ("query: $.Project.Ref[?@.@Version==3]; absent: true", "x.csproj", CSPROJ, [7]),
        ("query: $.Project.Ref[?@.@Version<10]; absent: true", "x.csproj", CSPROJ, [7]),
        ("query: $.Project.Ref[?@.@Version>10]; absent: true", "x.csproj", CSPROJ, []),
        ("query: $[?@.a<>1]; absent: true", "x.json", '[{"a": 1},\n{"a": 2}]', [2]),
        ("query: $.a; matches: '^(.*[^/])?$'", "x.json", '{"a": "b/"}', [1]),
        ("query: $.a; matches: '^.{0,3}$'", "x.json", '{"a": "four"}', [1]),
        ("query: $.a; matches: '^[^A-Z]*$'", "x.json", '{"a": "Four"}', [1]),
        ("query: $.a; not_matches: '\\r'", "x.json", '{"a": "b\\r\\n"}', [1]),
        ("query: $.a[*].b; equals: 1", "x.yaml", "a: [{b: 1}]\n---\nkind: Service\n", []),
        ("query: $.a; not_matches: '^0777$'", "x.yaml", "a: 0777\n", [1]),
        ("query: $.a; matches: '^1.20$'; equals: 1.20", "x.toml", "a = 1.20\n", []),
        ("query: \"$[?match(@, '([a-z]+-?)*')]\"; absent: true", "x.json", f'["{"a" * 60}!"]', []),
        ("query: $.a; equals: 1; format: json", "settings", '{"a": 2}', [1]),
    ],
)
def test_findings_have_their_lines(repo, keys, name, text, lines):
    result = check(repo, keys, name, text).result()
    assert [finding["line"] for finding in result["findings"]] == lines
    assert result["verdict"] == ("violated" if lines else "passed")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.json", '{"a": '),
        ("x.json", ""),
        ("x.json", "[" * 5000),
        ("x.json", b"\0\1\2"),
        ("x.yaml", "a: 1\na: 2\n"),
        ("x.yaml", "a: [\n"),
        ("x.toml", "a = \n"),
        ("x.toml", "a = " + "[" * 5000),
        ("x.toml", "a = " + "[" * 102 + "]" * 102),
        ("x.xml", "<a>"),
        ("x.xml", "<a>" * 10**6 + "</a>" * 10**6),
        ("x.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_data_that_does_not_parse_is_no_evidence(repo, name, text):
    done = check(repo, "query: $.a; absent: true", name, text, {"data/fine.json": "{}"})
    assert (done.exit, done.result()["verdict"]) == (3, "unevaluable")
    assert name in done.result()["reason"]


def test_files_that_are_not_data_are_listed(repo):
    assert check(repo, "query: $.a", "notes.md", "a: 1").result()["verdict"] == "vacuous"
    result = check(repo, "query: $.a", "x.yaml", "a: 1").result()
    assert result["verdict"] == "passed"
    assert result["scope"]["unread"] == [{"path": "data/notes.md", "cause": "not data"}]


def test_a_file_named_outright_must_be_readable_as_data(repo):
    constraint = {"scope": ["a.json", ".eslintrc"], "check": {"type": "data", "query": "$.a"}}
    assert (
        "set `format`" in repo.judge(constraint, {"a.json": '{"a": 1}', ".eslintrc": "{}"}).result()["reason"]
    )


def test_a_filter_that_cannot_be_applied_is_no_evidence(repo):
    assert check(repo, "query: $.a[?(@.k contains 1)]", "x.json", '{"a": [{"k": "s"}]}').exit == 3


def test_a_schema_may_refer_to_only_so_many_files(repo):
    schemas = {f"s/{n}.json": f'{{"$ref": "{n + 1}.json"}}' for n in range(200)} | {"s/200.json": "{}"}
    assert "more than 200" in check(repo, "schema: s/0.json", "x.json", "{}", schemas).result()["reason"]


def test_a_schemas_pattern_cannot_run_for_ever(repo):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "items": {"pattern": "^(\\p{L}+-?)*$"}}
    done = check(repo, "schema: s.json", "x.json", f'["é",\n"{"a" * 60}!"]', {"s.json": json.dumps(schema)})
    assert done.places() == ["data/x.json:2"]


@pytest.mark.parametrize(
    ("ours", "name", "theirs", "status"),
    [
        ("3.10", "o.toml", 'p = {v = "3.10"}', 0),
        ("3.10", "o.toml", 'p = {v = "3.1"}', 1),
        ("'3.1'", "o.yaml", "p: {v: 3.10}", 1),
        ("'3.10'", "o.yaml", "p: {v: 3.10}", 0),
        ("1", "o.xml", "<p><v>1</v></p>", 0),
    ],
)
def test_same_as_keeps_a_numbers_spelling(repo, ours, name, theirs, status):
    keys = f"query: $.v; same_as: {{path: {name}, query: $.p.v}}"
    assert check(repo, keys, "x.yaml", f"v: {ours}", {name: theirs}).exit == status


def test_same_as_follows_the_other_file(repo):
    keys = "query: $.v; same_as: {path: p.toml, query: $.project.version}"
    same = check(repo, keys, "x.json", '{"v": "1.2"}', {"p.toml": '[project]\nversion = "1.2"'}).result()
    assert same["verdict"] == "passed"
    commented = repo.write({"p.toml": '[project]\nversion = "1.2" # x'}).validate().result()
    assert commented["claim"] != same["claim"]
    assert repo.write({"p.toml": '[project]\nversion = "1.3"'}).validate("p.toml").exit == 1
    assert repo.write({"p.toml": "[project]"}).validate().result()["verdict"] == "unevaluable"
    assert repo.write({"p.toml": None}).validate().result()["verdict"] == "unevaluable"


@pytest.mark.parametrize("identity", [{}, {"$id": "https://example.invalid/s/main.json"}])
def test_a_schema_may_refer_to_project_files(repo, identity):
    main = identity | {"properties": {"port": {"$ref": "parts/port.json"}}}
    schemas = {"s/main.json": json.dumps(main), "s/parts/port.json": '{"maximum": 9}'}
    assert check(repo, "schema: s/main.json", "x.yaml", "a: 1\nport: 10\n", schemas).places() == [
        "data/x.yaml:2"
    ]
    assert repo.write({"s/parts/port.json": '{"maximum": 10}'}).validate().exit == 0


@pytest.mark.parametrize(
    "schema",
    [
        '{"$ref": "https://example.invalid/s.json"}',
        '{"$ref": "../outside.json"}',
        '{"$ref": "#"}',
        '{"$ref": "//[x"}',
        '{"type": "nonsense"}',
        '{"$ref": "#/x", "x": {"type": "strng"}}',
        '{"title": "x", "$ref": "#/title"}',
        '{"name": "not a schema"}',
        "[]",
    ],
)
def test_a_schema_that_cannot_be_applied_is_no_evidence(repo, schema, monkeypatch):
    monkeypatch.setattr("socket.socket", lambda *a, **k: pytest.fail("the network was used"))
    (repo.root.parent / "outside.json").write_text('{"type": "object"}')
    assert (
        check(repo, "schema: s.json", "x.json", "{}", {"s.json": schema}).result()["verdict"] == "unevaluable"
    )


POM = """<project><parent><groupId>log4j</groupId></parent><dependencies>
<dependency scope="test"><groupId>junit</groupId><version>4</version></dependency>
<dependency scope="compile"><groupId>log4j</groupId><version kind="a@b">1.0-SNAPSHOT</version>
  <exclusion><groupId>a</groupId></exclusion><exclusion><groupId>b</groupId></exclusion></dependency>
</dependencies></project>
"""


@pytest.mark.parametrize(
    "test",
    [
        "@.groupId=='log4j'",
        "@.groupId!='junit'",
        "@.groupId <> 'junit'",
        "@.groupId in ['log4j','x']",
        "!(@.version in [3,4])",
        "@.version =~ /.*SNAPSHOT/",
        "@.version =~ /1.0.SNAPSHOT/",
        "@.version contains 'SNAPSHOT'",
        "startswith(@.groupId,'log')",
        "match(@.exclusion.groupId,'b')",
        "@.groupId==$.project.parent.groupId",
        "@.exclusion.groupId=='b'",
        "@..exclusion.groupId",
        "@.exclusion[?@.groupId=='b']",
        "@.version.@kind=='a@b'",
        "@scope=='compile'",
        "@.@scope in ['compile'] && @.version",
        "@.exclusion!=missing",
    ],
)
def test_an_xml_filter_holds_if_any_element_fits(repo, test):
    query = json.dumps(f"$..dependency[?{test}]")
    assert check(repo, f"query: {query}; absent: true", "pom.xml", POM).places() == ["data/pom.xml:3"]


@pytest.mark.parametrize(
    "query",
    [
        "$.m['a:app']",
        "$..['a:app']",
        "$.m.app['@a:debug']",
        "$.m.app[?@['@a:debug']=='true']",
        "$.m[?@[?@['@a:debug']]]",
        "$.m.app[?@debug=='true']",
    ],
)
def test_an_xml_name_is_found_with_its_prefix_and_beside_a_namesake(repo, query):
    text = '<m xmlns:a="urn:a" xmlns:b="urn:b">\n<a:app a:debug="true" b:debug="false"/></m>'
    assert check(repo, f"query: {json.dumps(query)}; absent: true", "a.xml", text).places() == [
        "data/a.xml:2"
    ]


@pytest.mark.parametrize(
    ("name", "text"), [("a.tf", "v = 3.10"), ("a.toml", "v = 3.10"), ("a.yaml", "v: 3.10")]
)
def test_a_version_that_is_typed_as_a_number_keeps_its_final_zero(repo, name, text):
    assert check(repo, "query: $.v; max: '3.9'", name, text).result()["verdict"] == "violated"
    assert check(repo, "query: $.v; min: '3.9'", name, text).result()["verdict"] == "passed"


@pytest.mark.parametrize(
    ("schema", "verdict"),
    [
        ({"type": "object", "dependencies": {"a": ["b"]}}, "violated"),
        ({"properties": {"a": {"dependencies": {"c": ["d"]}}}}, "violated"),
        ({"format": "email"}, "unevaluable"),
    ],
)
def test_a_schema_with_no_draft_does_not_pass_by_a_keyword_that_is_ignored(repo, schema, verdict):
    done = check(repo, "schema: s.json", "a.yaml", "a: {c: 1}", {"s.json": json.dumps(schema)})
    assert done.result()["verdict"] == verdict


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("query: '$.a['", "not a JSONPath"),
        ("equals: 1", "needs a `query`"),
        ("query: $.a; optional: true", "could never fire"),
        ("query: $.a; absent: true; equals: 1", "cannot go with"),
        ("query: $.a; min: many", "expected a number"),
        ("query: $.a; one_of: []", "is empty"),
        ("query: $.a; equals:", "is empty"),
        ("query: $.a; matches: '.*'", "could never fail"),
        ("query: $.a; matches: '^.*$'", "could never fail"),
        ("query: $.a; matches: '^(MIT)?.*$'", "could never fail"),
        ("query: $.a; matches: '^(MIT|Apache)$|'", "could never fail"),
        ("query: $.a; matches: '^MIT|$'", "could never fail"),
        ("query: $.a; matches: '(?s)^.*?$'", "could never fail"),
        ("query: $.a; matches: '^[a-z]*'", "could never fail"),
    ],
)
def test_a_data_check_that_makes_no_sense_is_refused(repo, keys, said):
    done = check(repo, keys, "x.json", "{}")
    assert done.exit == 2
    assert said in done.err


_JSON = st.recursive(
    st.text(max_size=4) | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
)


@given(_JSON)
def test_each_json_value_is_found_on_its_own_line(document):
    text = json.dumps([document], indent=1)
    line_of, lines, pending = line_finder(text, "json"), text.split("\n"), [((0, 0), document)]
    while pending:
        place, value = pending.pop()
        if isinstance(value, dict | list):
            pending += [
                ((*place, k), v) for k, v in (value.items() if isinstance(value, dict) else enumerate(value))
            ]
        else:
            assert lines[line_of(place) - 1].rstrip(",").endswith(json.dumps(value))


@pytest.mark.parametrize(
    ("language", "name", "text"),
    [("hcl", "a.tf", "size = 7\n"), ("yaml", "a.yaml", "size: 7\n"), ("json", "a.json", '{"size": 7}\n')],
)
def test_a_data_check_and_a_code_check_can_read_the_same_file(repo, language, name, text):
    repo.constraints(
        {"id": "data", "scope": "s", "check": {"type": "data", "query": "$.size", "max": 5}},
        {"id": "code", "scope": "s", "check": {"type": "code", "language": language, "forbid": "7"}},
    )
    done = repo.write({f"s/{name}": text}).validate()
    assert done.places("data") == done.places("code") == [f"s/{name}:1"]


@pytest.mark.parametrize(("steps", "shown"), [(".a.b-c", "a.b-c"), (".a[0]['b c']", "a[0]['b c']")])
def test_a_missing_value_is_named_as_people_write_it(repo, steps, shown):
    done = check(repo, f'query: "$.jobs[*]{steps}"', "a.json", '{"jobs": [{}]}')
    assert [each["message"] for each in done.result()["findings"]] == [f"$.jobs[0] has no {shown}"]
