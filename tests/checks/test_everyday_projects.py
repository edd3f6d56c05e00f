"""Layouts and habits of ordinary projects, which must give neither a silent pass nor a false stop."""

import json

import pytest
from sandbox import Sandbox


def verdict(repo, check, files, scope="**"):
    return repo.judge({"scope": scope, "check": check}, files).result()["verdict"]


READS_TWO_FILES = [
    "with open('a.txt') as f:\n  A = [l.strip() for l in f.readlines()]\n"
    "with open('r/b.txt') as f:\n  B = [l.strip() for l in f if not l.startswith('#')]",
    "A = open('a.txt').read().splitlines()\nB = list(map(str.strip, io.open('r/b.txt', encoding='utf8')))",
    "here = Path(__file__).resolve().parent\nA = (here / 'a.txt').read_text().split('\\n')\n"
    "B = [str(r) for r in pkg_resources.parse_requirements(here.joinpath('r', 'b.txt').open())]",
    "def load(name='a.txt'):\n  found = []\n"
    "  with open(os.path.join(os.path.dirname(__file__), name)) as f:\n"
    "    for line in f:\n      line = line.split('#')[0]\n      found.append(line)\n  return found\n"
    "A = load()\nB = load('r/b.txt')",
]


@pytest.mark.parametrize("script", READS_TWO_FILES)
def test_a_setup_py_has_the_requirements_of_the_files_it_reads(repo, script):
    setup = script + "\nsetup(install_requires=A, extras_require={'test': B})"
    files = {"m/setup.py": setup, "m/a.txt": "six", "m/r/b.txt": "pytest"}
    checks = [("six", "runtime"), ("pytest", "runtime"), ("pytest", "test")]
    found = [verdict(repo, {"type": "dependencies", "forbid": n, "groups": g}, files) for n, g in checks]
    assert found == ["violated", "passed", "violated"]


@pytest.mark.parametrize(
    "script",
    [
        "def load():\n  return open('a.txt').readlines() + ['requests']\nA = load()",
        "A = [l.replace('six', 'requests') for l in open('a.txt')]",
        "A = open(os.environ['FILE']).readlines()",
        "A = open('missing.txt').readlines()",
        "name = 'a.txt'\nname = other()\nA = open(name).readlines()",
        "def load():\n  return load()\nA = load()",
    ],
)
def test_a_setup_py_that_may_add_to_a_file_stops(repo, script):
    files = {"setup.py": script + "\nsetup(install_requires=A)", "a.txt": "six"}
    assert verdict(repo, {"type": "dependencies", "forbid": "requests"}, files) == "unevaluable"


@pytest.mark.parametrize(
    ("imported", "check", "expected"),
    [
        ("@shop/gone", {"forbid": "libs/db", "transitive": True}, "unevaluable"),
        ("@shop/db/gone", {"forbid": "libs/db"}, "violated"),
        ("@shop/gone", {"forbid": "@shop/gone"}, "violated"),
        ("@shop/published", {"forbid": "libs/db", "transitive": True}, "passed"),
        ("@shop/published", {"forbid": "@shop/published"}, "violated"),
        ("react", {"forbid": "@shop/published"}, "passed"),
        ("react", {"forbid": "libs/db", "transitive": True}, "passed"),
    ],
)
def test_a_missing_file_behind_an_alias_is_no_outside_package(repo, imported, check, expected):
    files = {
        "tsconfig.json": '{"compilerOptions": {"paths": {"@shop/*": ["./libs/*"], "*": ["./types/*"]}}}',
        "package.json": '{"dependencies": {"@shop/published": "1"}}',
        "libs/db/index.ts": "",
        "app/a.ts": f'import "{imported}";',
    }
    assert verdict(repo, {"type": "imports", **check}, files, "app") == expected


@pytest.mark.parametrize(("body", "expected"), [("", "passed"), ("Cart::new();", "violated")])
def test_a_glob_at_a_crates_root_closes_a_cycle_only_if_the_root_uses_it(repo, body, expected):
    files = {
        "Cargo.toml": '[package]\nname = "shop"\nedition = "2021"',
        "src/lib.rs": f"mod cart;\nmod money;\npub use cart::*;\npub fn log() {{ {body} }}",
        "src/cart.rs": "use crate::money::Money;\npub struct Cart(Money);",
        "src/money.rs": "use crate::log;\npub struct Money;",
    }
    assert verdict(repo, {"type": "cycles", "among": "crate"}, files, "src") == expected


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("true & true & wait", "passed"),
        ("false & true & wait", "violated"),
        ("false | cat &\nwait\ntrue", "violated"),
        ("false & a=$!; true & wait $a $!", "violated"),
        ("for each in false true; do $each & done; wait", "violated"),
        ("no-such-linter & wait", "unevaluable"),
        ("false &", "unevaluable"),
        ("false & wait $! || true; wait", "passed"),
        ("sleep 30 & kill $!; wait", "passed"),
        ("sleep 30 & kill -9 $!", "passed"),
        ("sleep 30 & server=$!; trap 'kill $server' EXIT; true", "passed"),
        ("sleep 30 & server=$!; true & wait $!; kill $server", "passed"),
        ("sleep 30 & server=$!; false; kill $server", "violated"),
        ("false & sleep 30 & kill $!", "unevaluable"),
        ("false & true & wait $!", "unevaluable"),
        ("true & wait; false &", "unevaluable"),
        ("(false &); wait", "unevaluable"),
        ("false & # no need to wait or kill", "unevaluable"),
        ("sleep 30 & kill -0 $!", "unevaluable"),
        ("false & while kill -0 $!; do sleep 0.01; done; kill $! || true", "unevaluable"),
    ],
)
def test_a_job_cannot_hide_a_failure(repo, shell, script, expected):
    assert verdict(repo, {"type": "command", "run": [shell, "-c", script]}, {"a": "a"}) == expected


def test_the_starter_rules_excuse_only_a_tsconfig_whose_parent_they_check(tmp_path):
    repo = Sandbox(tmp_path / "p", decision=False)
    strict = '{"compilerOptions": {"strict": true}}'
    repo.write({"a.ts": "let a;", "tsconfig.json": strict}).adr("init")
    excused = ["../tsconfig.json", "@repo/typescript-config/base.json"]
    loose = ["expo/tsconfig.base", "./.svelte-kit/tsconfig.json", "../base.json", "./.nuxt/tsconfig.json"]
    loose += ["@tsconfig/docusaurus/tsconfig.json", "lax/strict"]
    installed = [
        "@docusaurus/tsconfig",
        "@other/typescript-config/base.json",
        "../node_modules/a/tsconfig.json",
    ]
    for folder, parents in (("good", excused), ("bad", loose), ("installed", installed)):
        repo.write({f"{folder}/tsconfig.{n}.json": json.dumps({"extends": p}) for n, p in enumerate(parents)})
    repo.write(
        {
            "good/tsconfig.json": '{"files": [], "references": []}',
            "good/tsconfig.own.json": '{"extends": "@vue/tsconfig", "compilerOptions": {"strict": true}}',
            "good/typescript-config/package.json": '{"name": "@repo/typescript-config"}',
            "good/typescript-config/base.json": strict,
            "bad/tsconfig.json": '{"files": [], "compilerOptions": {}}',
            "bad/typescript-config/base.json": '{"compilerOptions": {}}',
        }
    )
    done = repo.validate()
    places = done.places("typescript-strict-is-set")
    assert len(places) == 8 and all(place.startswith("bad/") for place in places)
    assert done.places("typescript-strict-is-inherited") == [
        f"installed/tsconfig.{n}.json:1" for n in range(3)
    ]


@pytest.mark.parametrize(
    ("forbid", "scope", "expected"),
    [
        ("$A!!", "src", "passed"),
        ({"kind": "property_declaration", "regex": "^lateinit"}, "src", "passed"),
        ("$A!!", "src/*.{kt,java}", "unevaluable"),
        (["$A!!", "Thread.sleep($$$)"], "src", "unevaluable"),
        ('println("done!!")', "src", "unevaluable"),
    ],
)
def test_java_stops_a_kotlin_rule_only_if_it_could_break_it(repo, forbid, scope, expected):
    files = {"src/A.kt": "val a = 1\n", "src/B.java": "class B { boolean b = !!true; }"}
    assert verdict(repo, {"type": "code", "language": "kotlin", "forbid": forbid}, files, scope) == expected


def test_the_config_silences_the_note_about_a_known_inner_ledger(repo):
    repo.constraints({"scope": "a", "check": {"type": "text", "forbid": "x"}})
    repo.write({"a": "a", "services/shop/.adr/config.yaml": "", "tools/.adr/config.yaml": ""})
    assert "services/shop has a ledger" in repo.adr("validate").out
    out = repo.write({".adr/config.yaml": "other_ledgers: services/*"}).adr("validate").out
    assert "services/shop has a ledger" not in out and "tools has a ledger" in out


@pytest.mark.parametrize(
    "call",
    [
        ["bash", "-eu", "-c", "SCRIPT"],
        ["bash", "--noprofile", "-o", "nounset", "-ce", "SCRIPT", "name"],
        ["env", "sh", "-c", "SCRIPT"],
        "bash -c 'SCRIPT'",
        'true\nfor each in a; do sh -ec "SCRIPT" name > /dev/null; done',
    ],
)
@pytest.mark.parametrize(
    ("script", "expected"),
    [("true | cat", "passed"), ("false | cat", "violated"), ("! no-such-tool", "unevaluable")],
)
def test_a_script_is_guarded_however_its_shell_is_called(repo, call, script, expected):
    run = json.loads(json.dumps(call).replace("SCRIPT", script))
    assert verdict(repo, {"type": "command", "run": run}, {"a": "a"}) == expected


def test_projects_that_msbuild_finds_below_a_property_are_not_known(repo):
    project = '<Project><ItemGroup><ProjectReference Include="$(Root)/**/*.csproj"/></ItemGroup></Project>'
    files = {"app/App.csproj": project, "infra/Infra.csproj": "<Project/>"}
    assert verdict(repo, {"type": "dependencies", "forbid": "Infra"}, files, "app") == "unevaluable"


def test_an_import_map_that_does_not_parse_is_no_evidence(repo):
    files = {"deno.json": '{"imports": {"data/": "./db/"', "db/a.ts": "", "src/a.ts": "import 'data/a.ts';"}
    assert verdict(repo, {"type": "imports", "forbid": "db"}, files, "src") == "unevaluable"
