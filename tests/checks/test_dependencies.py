import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adr_ledger.source.manifests import registry
from adr_ledger.source.manifests.registry import kind_of
from adr_ledger.source.probes import Source

# Each manifest, and what it declares as `name:line:first group`.
MANIFESTS = {
    "pyproject.toml": (
        """[project]
dependencies = [
  # "Left_Pad[fast]>=2",
  "Left_Pad[fast]>=2; python_version>'3'",
  'b @ https://example.com/b.zip#x', "c",
]
optional-dependencies.fast = ["d"]
[dependency-groups]
test = ["e"]
all = [{include-group = "test"}]
[build-system]
requires = ["f"]
[tool.poetry.dependencies]
python = "^3.11"
g = {version = "1", optional = true}
[tool.poetry.group.lint.dependencies]
"h.i" = "1"
""",
        "Left_Pad:4:runtime b:5:runtime c:5:runtime d:7:optional e:9:dev f:12:build g:15:optional h.i:17:dev",
    ),
    "requirements/prod.txt": (
        "# x\n--index-url https://example.com\na==1 \\\n  --hash=sha256:00\n\nb>=1  # why\n"
        "-e .[dev]\n-c no.txt\n"
        "-e git+https://example.com/x.git@v1#egg=c\ngit+ssh://git@example.com/o/d.git@f/g\n./libs/e\n"
        "f_g-1.0-py3-none-any.whl\n",
        "a:3:runtime b:6:runtime c:9:runtime d:10:runtime e:11:runtime f_g:12:runtime",
    ),
    "dev-requirements.in": ("a", "a:1:dev"),
    "package.json": (
        '{"name": "a", // x\n"dependencies": {\n"a": "npm:1.0.0",\n"x": "npm:@s/b@1"},\n'
        '"devDependencies": {"c": "workspace:*"},\n"peerDependencies": {"d": "1"}}',
        "a:3:runtime @s/b:4:runtime c:5:dev d:6:peer",
    ),
    "Cargo.toml": (
        "[dependencies]\nx = { package = 'a' }\nb.optional = true\n[dev-dependencies.c]\npath = '../c'\n"
        "[target.'cfg(unix)'.build-dependencies]\nd = '1'\n[workspace.dependencies]\ne = '1'\n",
        "a:2:runtime b:3:optional c:4:dev d:7:build e:9:managed",
    ),
    "go.mod": (
        'module m\nrequire x.io/a v1.0.0\nrequire (\n\t// no\n\t"x.io/b" v1.0.0 // indirect\n)\n'
        "exclude x.io/no v1.0.0\nreplace x.io/a => x.io/c v1.0.0\nreplace x.io/b => ../b\n",
        "x.io/a:2:runtime x.io/b:5:indirect x.io/c:8:runtime",
    ),
    "App.csproj": (
        '<Project xmlns="urn:x"><ItemGroup>\n<!-- <PackageReference Include="No" /> -->\n'
        '<PackageReference Include="A;B" />\n<PackageReference Update="No" />\n</ItemGroup><ItemGroup>\n'
        '<PackageReference Include="C"><PrivateAssets>all</PrivateAssets></PackageReference>\n'
        '<ProjectReference Include="..\\Db\\Shop.Db.csproj" />\n</ItemGroup></Project>',
        "A:3:runtime B:3:runtime C:6:dev Shop.Db:7:runtime",
    ),
    "Directory.Packages.props": (
        '<Project><ItemGroup>\n<PackageVersion Include="A" /></ItemGroup></Project>',
        "A:2:managed",
    ),
    "pom.xml": (
        "<project><groupId>me</groupId><properties><v>2</v></properties><dependencies>\n"
        "<dependency><groupId>${project.groupId}</groupId>\n<artifactId>a_${v}</artifactId>\n"
        "<exclusions><exclusion><artifactId>no</artifactId></exclusion></exclusions></dependency>\n"
        "<dependency><groupId>g</groupId><artifactId>b</artifactId><scope>test</scope></dependency>\n"
        "</dependencies><build><plugins><plugin><groupId>g</groupId><artifactId>c</artifactId></plugin>\n"
        "</plugins></build></project>",
        "me:a_2:3:runtime g:b:5:dev g:c:6:build",
    ),
}


def rule(scope=None, **keys):
    return {"check": {"type": "dependencies", **keys}} | ({"scope": scope} if scope else {})


@pytest.mark.parametrize("path", MANIFESTS)
def test_each_declaration_is_found_on_its_line_and_in_its_group(repo, path):
    text, expected = MANIFESTS[path]
    groups = ("runtime", "dev", "optional", "peer", "build", "indirect", "managed")
    repo.write({path: "\ufeff" + text.replace("\n", "\r\n")})
    done = repo.constraints(*(rule(forbid="*", groups=group) | {"id": group} for group in groups)).validate()
    found = {
        (f["message"].split("`")[1], f["line"]): group
        for group in reversed(groups)
        for f in done.result(group)["findings"]
    }
    assert {f"{name}:{line}:{group}" for (name, line), group in found.items()} == set(expected.split())


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("left.PAD", ["pyproject.toml:4"]),
        ("F-G", ["requirements/prod.txt:12"]),
        ("D", ["Cargo.toml:7", "pyproject.toml:7", "requirements/prod.txt:10"]),
        ("shop.*", ["App.csproj:7"]),
        ("@s/*", ["package.json:4"]),
        ("a_2", ["pom.xml:3"]),
        ("g:*", ["pom.xml:5", "pom.xml:6"]),
        ("X.io/a", []),
    ],
)
def test_names_compare_as_in_their_ecosystem(repo, name, places):
    files = {path: text for path, (text, _) in MANIFESTS.items()}
    assert repo.judge(rule(forbid=name), files).places() == places


def test_require_allow_and_count(repo):
    repo.write({"a/requirements.txt": "x\ny\n", "b/requirements.txt": "y\n", "notes.txt": "x"})
    assert repo.judge(rule(require="x")).places() == ["b/requirements.txt"]
    assert repo.judge(rule(require="x", anywhere=True)).exit == 0
    assert repo.judge(rule(require="z", anywhere=True)).places() == ["."]
    assert repo.judge(rule(allow="y")).places() == ["a/requirements.txt:1"]
    assert repo.judge(rule("notes.txt", forbid="x")).places() == ["notes.txt:1"]
    poles = {"few": {"means": "few"}, "many": {"means": "many", "measure": rule(count="*")["check"]}}
    assert repo.judge({"kind": "tension", "poles": poles}).result()["reading"]["counts"] == {"many": 3}


def test_a_group_by_its_own_name_and_a_mistyped_one(repo):
    repo.write({"pyproject.toml": MANIFESTS["pyproject.toml"][0]})
    assert repo.judge(rule(forbid="*", groups="All")).places() == ["pyproject.toml:9"]
    assert repo.judge(rule(forbid="c", groups="runtme")).result()["verdict"] == "vacuous"


def test_includes_are_followed_and_are_part_of_the_claim(repo):
    repo.write({"requirements.txt": "a\n-r pins/base.txt\n", "pins/base.txt": "-r ../requirements.txt\nb\n"})
    before = repo.judge(rule("requirements.txt", forbid="x")).result()
    after = repo.write({"pins/base.txt": "b\nc\n"}).validate().result()
    assert (before["verdict"], after["verdict"]) == ("passed", "passed")
    assert before["claim"] != after["claim"]
    done = repo.write({"pins/base.txt": "b\nx\n"}).validate("pins/base.txt")
    assert done.places() == ["requirements.txt:2"]
    assert "through pins/base.txt:2" in done.result()["findings"][0]["message"]
    assert repo.judge(rule(["requirements.txt", "pins/base.txt"], forbid="x")).places() == ["pins/base.txt:2"]


def test_what_a_manifest_takes_from_another_file(repo):
    files = {
        "Cargo.toml": "[workspace.dependencies]\npad = {package = 'x'}",
        "m/Cargo.toml": "[dependencies]\npad.workspace = true",
        "m/pyproject.toml": "[project]\ndynamic = ['dependencies']\n"
        "[tool.setuptools.dynamic]\ndependencies.file = 'deps.txt'",
        "m/deps.txt": "x",
    }
    assert repo.judge(rule("m", forbid="x"), files).places() == ["m/Cargo.toml:2", "m/pyproject.toml:4"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", "[project"),
        ("pyproject.toml", "project.dependencies = 'x'"),
        ("pyproject.toml", "project.dynamic = ['dependencies']"),
        ("requirements.txt", "x = 1"),
        ("requirements.txt", "a\0"),
        ("requirements.txt", "-r gone.txt"),
        ("requirements.txt", "-r ../outside.txt"),
        ("package.json", "[1]"),
        ("package.json", '{"dependencies": ["x"]}'),
        ("go.mod", "require (\n a v1"),
        ("pom.xml", "<project>"),
        ("a.csproj", '<Project><ItemGroup><PackageReference Include="$(P)"/></ItemGroup></Project>'),
    ],
)
def test_a_manifest_that_cannot_be_read_is_unevaluable(repo, path, text):
    repo.write({path: text, "../outside.txt": "x"})
    for verb in ("forbid", "require"):
        assert repo.judge(rule(**{verb: "x"})).result()["verdict"] == "unevaluable"


@pytest.mark.parametrize("keys", [{"forbid": "x>=2"}, {"forbid": "a, b"}, {"forbid": "x@1"}, {"allow": "*"}])
def test_a_name_that_could_never_match_is_a_ledger_error(repo, keys):
    assert repo.judge(rule(**keys)).exit == 2


@settings(max_examples=300)
@given(
    st.sampled_from(list(MANIFESTS)),
    st.integers(0, 400),
    st.integers(0, 30),
    st.text("[]{}\"'=<>/\n.a1 ", max_size=4),
)
def test_a_damaged_manifest_gives_entries_or_a_reason(path, start, length, put):
    text, kind = MANIFESTS[path][0], kind_of(path)
    start %= len(text)
    answers = registry.manifest_engine((kind,))(
        Source((text[:start] + put + text[start + length :]).encode())
    )
    answer = answers.get(kind, [])
    # What is left to setup.py is written on no line of this file.
    assert isinstance(answer, str) or all(isinstance(e[0], str) and (e[1] or e[3] == "setup") for e in answer)
