"""Manifests that take dependencies from other lists and files, and those that are programs."""

import random

import pytest

from adr_ledger.source.manifests.registry import manifest_engine
from adr_ledger.source.probes import Source

GROUPS = ("runtime", "dev", "optional", "peer", "build", "managed")

CATALOG = """[libraries]
okio-core = "g:okio:1"
ktor_client = { module = "g:ktor", version.ref = "k" }
bom = { group = "g", name = "bom" }
[bundles]
net = ["okio-core", "ktor.client"]
[plugins]
boot = { id = "org.boot", version = "1" }
"""
KOTLIN = """plugins {
    alias(libs.plugins.boot)
    kotlin("jvm") version "2"
}
val mock = "g:mock:${versions["m"]}"
dependencies {
    // api("g:no:1")
    api(libs.bundles.net) { exclude(group = "g", module = "no") }
    implementation(platform(libs.bom))
    implementation(projects.core.designSystem)
    if (full) "fullImplementation"(project(path = ":full")) else compileOnly(group = "g", name = "lite")
    add("ksp", "g:processor:$v")
    constraints { api("g:pinned:1") }
    implementation(files("a.jar"))
}
kotlin.sourceSets {
    val jvmTest by getting { dependencies { implementation(mock) } }
    commonMain.dependencies { implementation(compose.ui) }
}
"""
GROOVY = """apply plugin: 'war'
ext.deps = [log: "g:log:$v", both: ['g:a:1', 'g:b:1']]
def odd = name =~ /it's (/
dependencies {
    implementation deps.log,
        'g:next:1'
    testImplementation deps.both
    runtimeOnly group: 'g', name: 'map', version: '1'
    api project(':core'), { transitive = false }
}
buildscript { dependencies { classpath 'g:tool:' + v } }
"""
SETUP_PY = """from setuptools import setup
base = ["a>=1", f"b=={v}"]
if old:
    base.append("c")
extras = {"x": ["d"], ":python_version<'3'": "e"}
extras["y"] = ["f"]
setup(install_requires=base + ["g"], extras_require=extras, **dict(setup_requires=["h"]))
"""


def pom(artifact, body):
    return f"<project><artifactId>{artifact}</artifactId>{body}</project>"


def uses(*artifacts):
    items = (
        f"<dependency><groupId>g</groupId><artifactId>{a}</artifactId>{b}</dependency>" for a, b in artifacts
    )
    return f"<dependencies>{''.join(items)}</dependencies>"


def msbuild(items, imports=""):
    return f"<Project>{imports}<ItemGroup>{items}</ItemGroup></Project>"


# The files, of which only those in `m` are in the scope, and the names in each group.
CASES = {
    "kotlin": (
        {"gradle/libs.versions.toml": CATALOG, "m/build.gradle.kts": KOTLIN},
        {
            "runtime": "g:okio g:ktor :core:design-system :full org.jetbrains.compose.ui:ui",
            "dev": "g:mock",
            "peer": "g:lite",
            "build": "org.boot org.jetbrains.kotlin.jvm g:processor",
            "managed": "g:bom g:pinned",
        },
    ),
    "groovy": (
        {"m/build.gradle": GROOVY},
        {"runtime": "g:log g:next g:map :core", "dev": "g:a g:b", "build": "war g:tool"},
    ),
    "the rest of a Gradle build": (
        {
            "build.gradle": "apply from: \"$rootDir/deps.gradle\"\ndependencies { api 'g:no:1' }\n"
            "subprojects { dependencies { api libs.all } }\n"
            "project(':m') { dependencies { api 'g:mine:1' } }\n"
            "project(':other') { dependencies { api 'g:no:1' } }",
            "deps.gradle": "ext { libs = [all: 'g:all:1'] }",
            "buildSrc/build.gradle.kts": 'gradlePlugin { plugins { create("x") {\n'
            'id = "by.class"\nimplementationClass = "p.ByClass" } } }',
            "buildSrc/src/main/kotlin/by.script.gradle.kts": 'dependencies { api("g:script:1") }',
            "buildSrc/src/main/kotlin/ByClass.kt": "class ByClass { fun apply(p: Project) { p.used() } }",
            "buildSrc/src/main/kotlin/Deps.kt": 'object Deps { const val x = "g:constant:1" }\n'
            'fun Project.used() { dependencies { "api"(Deps.x) } }\n'
            'fun Project.unused() { dependencies { "api"("g:no:1") } }',
            "m/build.gradle.kts": 'plugins { id("by.script"); id("by.class") }',
        },
        {"runtime": "g:all g:mine g:script g:constant", "build": "by.script by.class"},
    ),
    "setup.py": ({"m/setup.py": SETUP_PY}, {"runtime": "a b c e g", "optional": "d f", "build": "h"}),
    "setup.cfg": (
        {
            "m/setup.cfg": "[options]\ninstall_requires =\n  a>=1  # why\n  b; os_name=='nt'\n"
            "setup-requires = c; d\n[options.extras_require]\nx = file: x.txt\n[flake8]\nselect = E",
            "m/x.txt": "e",
        },
        {"runtime": "a b", "build": "c d", "optional": "e"},
    ),
    "Pipfile": (
        {
            "m/Pipfile": "[[source]]\nname='no'\n[packages]\na='*'\n"
            "[dev-packages]\nb={version='*'}\n[docs]\nc='*'"
        },
        {"runtime": "a", "dev": "b", "optional": "c"},
    ),
    "deno": (
        {"m/deno.json": '{"imports": {"x": "npm:@s/a@1", "b/": "https://example.com/", "@/": "./src/"}}'},
        {"runtime": "@s/a b"},
    ),
    "a convention plugin in any included build": (
        {
            "rules/src/main/groovy/my.java.gradle": "dependencies { api 'g:a:1' }",
            "m/build.gradle": "plugins { id 'my.java' }",
        },
        {"runtime": "g:a", "build": "my.java"},
    ),
    "own extras": (
        {
            "m/pyproject.toml": "[project]\nname='My_Shop'\ndependencies=['my-shop[Http_2]']\n"
            "[project.optional-dependencies]\nhttp-2=['a']\nx=['b']\n[dependency-groups]\nt=['my.shop[x]']"
        },
        {"runtime": "a", "optional": "a b", "dev": "b"},
    ),
    "packages.config": (
        {
            "m/packages.config": '<packages><package id="A"/>'
            '<package id="B" developmentDependency="true"/></packages>'
        },
        {"runtime": "A", "dev": "B", "build": "B"},
    ),
    "msbuild": (
        {
            "Directory.Build.props": msbuild('<PackageReference Include="Everywhere"/>'),
            "eng/more.props": msbuild('<PackageReference Include="Imported"/>'),
            "infra/a/Db.csproj": msbuild(""),
            "infra/Tests.csproj": msbuild(""),
            "m/App.csproj": msbuild(
                r'<ProjectReference Include="..\Infra\**\*.csproj" Exclude="..\infra\Tests.csproj"/>',
                r'<Import Project="$(Root)eng\more.props"/>'
                r'<Import Project="$(Sdk)\Microsoft.CSharp.targets"/>',
            ),
        },
        {"runtime": "Everywhere Imported Db"},
    ),
    "global packages, and an imported .proj": (
        {
            "Directory.Packages.props": msbuild(
                '<GlobalPackageReference Include="Analyzer"/><PackageVersion Include="Unused"/>'
            ),
            "common.proj": msbuild('<PackageReference Include="Common"/>'),
            "m/App.csproj": msbuild("", '<Import Project="../common.proj"/>'),
        },
        {"runtime": "Common", "build": "Analyzer"},
    ),
    "declarations inside other Gradle statements": (
        {
            "m/build.gradle.kts": """dependencies {
                include(implementation("g:bundled:1")!!)
                include("g:nested:1")
                val kept = api("g:kept:1")
                implementation("g:chained:1").apply { version { strictly("1") } }
                listOf("g:listed:1").map { testImplementation("g:inner:1") }
                if (x) api("g:one:1") else { api("g:other:1") }
            }"""
        },
        {"runtime": "g:bundled g:nested g:kept g:chained g:listed g:one g:other", "dev": "g:inner"},
    ),
    "pixi and Rye": (
        {
            "m/pyproject.toml": """[project]
                name = "m"
                [tool.rye]
                dev-dependencies = ["lint"]
                [tool.pixi]
                dependencies = {python = "3.12", numpy = "*"}
                pypi-dependencies = {m = {path = "."}, requests = "*"}
                feature.gpu.target.linux-64.dependencies.cuda = "*"
            """
        },
        {"runtime": "numpy requests", "dev": "lint", "optional": "cuda"},
    ),
    "Maven's annotation processors": (
        {
            "m/pom.xml": pom(
                "m",
                "<build><plugins><plugin><groupId>g</groupId><artifactId>javac</artifactId><configuration>"
                "<annotationProcessorPaths><path><groupId>g</groupId><artifactId>gen</artifactId></path>"
                "</annotationProcessorPaths></configuration></plugin></plugins></build>",
            )
        },
        {"build": "g:javac g:gen"},
    ),
    "a parent POM": (
        {
            "pom.xml": pom(
                "top",
                f"<properties><n>mocks</n></properties>{uses(('all', ''))}"
                f"<dependencyManagement>{uses(('mocks', '<scope>test</scope>'))}</dependencyManagement>",
            ),
            "m/pom.xml": pom("m", f"<parent><artifactId>top</artifactId></parent>{uses(('${n}', ''))}"),
        },
        {"runtime": "g:all", "dev": "g:mocks"},
    ),
    "a named Cargo workspace, in TOML 1.1": (
        {
            "ws/Cargo.toml": "[workspace.dependencies]\ntls = {\n  package = 'openssl',\n}",
            "m/Cargo.toml": "[package]\nworkspace = '../ws'\n[dependencies]\ntls.workspace = true",
        },
        {"runtime": "openssl"},
    ),
}


def rule(scope="m", **keys):
    return {"scope": scope, "check": {"type": "dependencies", **keys}}


@pytest.mark.parametrize("case", CASES)
def test_each_dependency_is_in_its_groups(repo, case):
    files, expected = CASES[case]
    repo.write({path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()})
    rules = [rule(forbid="*", groups=group) | {"id": group} for group in GROUPS]
    done = repo.constraints(*rules, rule(forbid="unused")).validate()
    for group in GROUPS:
        names = [finding["message"].split("`")[1] for finding in done.result(group)["findings"]]
        assert sorted(names) == sorted(expected.get(group, "").split())
    assert done.result()["verdict"] == "passed"


@pytest.mark.parametrize(
    ("keys", "lines"),
    [
        ({"forbid": ":core:design_system"}, [10]),
        ({"forbid": ":core:*"}, [10]),
        ({"forbid": "okio"}, [8]),
        ({"forbid": "*", "groups": "jvmTest"}, [17]),
        ({"forbid": "*", "groups": "api"}, [8, 8, 13]),
    ],
)
def test_gradle_names_and_configurations(repo, keys, lines):
    assert repo.judge(rule(**keys), CASES["kotlin"][0]).places() == [f"m/build.gradle.kts:{n}" for n in lines]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("build.gradle", "dependencies { api libs.unknown }"),
        ("build.gradle", "dependencies { names.each { api it } }"),
        ("build.gradle", 'dependencies { api "g:$name:1" }'),
        ("build.gradle", "dependencies { api pick('x') }"),
        ("build.gradle", "dependencies { addTheUsual() }"),
        ("build.gradle", "dependencies { api(old ? 'g:a:1' : 'g:x:1') }"),
        ("build.gradle", "apply from: 'https://example.com/x.gradle'"),
        ("build.gradle", "dependencies {"),
        ("setup.py", "setup(install_requires=open('r.txt').readlines())"),
        ("setup.py", "r = []\nfor x in y:\n    r.append(x)\nsetup(install_requires=r)"),
        ("setup.py", "setup(**load())"),
        ("Cargo.toml", "[dependencies]\ny.workspace = true"),
    ],
)
def test_what_only_a_build_can_tell_is_no_pass(repo, path, text):
    assert repo.judge(rule(forbid="g:x"), {f"m/{path}": text}).exit in (1, 3)


def test_a_computed_part_stops_only_a_rule_that_it_could_break(repo):
    repo.write({"m/build.gradle": 'dependencies { api "g:lib_$scala:1" }'})
    assert [repo.judge(rule(forbid=name)).exit for name in ("other:lib", ":p", "g:lib_2")] == [0, 0, 3]


def test_require_asks_nothing_of_files_that_only_serve_a_project(repo):
    files = {"m/pyproject.toml": "[project]\ndynamic=['dependencies']", "m/setup.py": "setup()"}
    assert repo.judge(rule(require="a"), files | {"m/setup.cfg": "[options]\ninstall_requires=a"}).exit == 0
    assert repo.judge(rule(require="b")).places() == ["m/pyproject.toml", "m/setup.cfg"]


def test_an_npm_scope_stands_for_its_packages(repo):
    files = {"m/package.json": '{"dependencies": {"@aws-sdk/s3": "1",\n"@aws-sdk-x/y": "1"}}'}
    assert repo.judge(rule(forbid="@aws-sdk"), files).places() == ["m/package.json:1"]


@pytest.mark.parametrize(
    ("kind", "text"), [("gradle", KOTLIN), ("gradle", GROOVY), ("catalog", CATALOG), ("setup.py", SETUP_PY)]
)
def test_a_damaged_script_gives_entries_or_a_reason(kind, text):
    rng = random.Random(1)
    for _ in range(400):
        start = rng.randrange(len(text))
        damaged = (
            text[:start] + rng.choice(["", "()", "{}", "[]", *",.=:'\n+"]) + text[start + rng.randrange(12) :]
        )
        answer = manifest_engine((kind,))(Source(damaged.encode())).get(kind, [])
        assert isinstance(answer, str) or all(isinstance(entry[0], str) and entry[1] for entry in answer)


def test_a_manifest_with_no_reader_stops_the_verdict_and_gives_its_exclude(repo):
    result = repo.judge(rule(forbid="x"), {"m/requirements.txt": "a", "m/Gemfile": "gem 'x'"}).result()
    assert (result["verdict"], "exclude" in result["reason"]) == ("unevaluable", True)
    assert repo.judge(rule({"include": "m", "exclude": "m/Gemfile"}, forbid="x")).exit == 0


@pytest.mark.parametrize(("name", "meant"), [("yaml", "PyYAML"), ("core:data", ":core:data")])
def test_a_name_that_nearly_matches_is_vacuous(repo, name, meant):
    files = {"m/requirements.txt": "PyYAML", "m/build.gradle": "dependencies { api projects.core.data }"}
    result = repo.judge(rule(forbid=name), files).result()
    assert (result["verdict"], f"`{meant}`" in result["reason"]) == ("vacuous", True)


def test_each_requirement_of_an_array_is_placed_after_the_one_before(repo):
    text = """[project]\nname = "a"\ndependencies = ["b", "x; os_name=='a'",\n  "c", "x; os_name=='b'"]\n"""
    done = repo.judge(rule(forbid=["x", "c"]), {"m/pyproject.toml": text})
    assert set(done.places()) == {"m/pyproject.toml:3", "m/pyproject.toml:4"}
    assert len(done.places()) == 3
