"""Code and manifests as people write them, which a literal reading would pass."""

import pytest

LOMBOK = (
    "<project><properties><x>${y}</x><y>lombok</y></properties><dependencies><dependency>"
    "<groupId>org.projectlombok</groupId><artifactId>${x}</artifactId></dependency></dependencies></project>"
)


@pytest.mark.parametrize(
    ("language", "pattern", "path", "text", "lines"),
    [
        ("python", "run($A, shell=True)", "a.py", "é = 1\nrun(  # noqa\n  a,  # é\n  shell=True)", [2]),
        ("python", "$A.execute($B % $C)", "a.py", "a.execute(b % c)  # c\na.execute(  # c\n b + c)", [1]),
        (
            "java",
            "f($A, 1)",
            "A.java",
            "class A { void g() { /* a\n */ f(/* a\n b */ x, 1);\nf(y, 1); } }",
            [2, 4],
        ),
        ("python", 'open($A, "w")', "a.py", "open(a, 'w')\nopen(a, \"w\")\nopen(a, 'r')", [1, 2]),
        ("javascript", "require('fs')", "a.js", "require('fs');\nrequire(\"fs\");\nrequire('os')", [1, 2]),
        ("typescript", 'import $X from "lodash"', "a.ts", "import _ from 'lodash';", [1]),
    ],
)
def test_quotes_and_comments_hide_no_match(repo, language, pattern, path, text, lines):
    check = {"type": "code", "language": language, "forbid": pattern}
    assert repo.judge({"scope": path, "check": check}, {path: text}).places() == [
        f"{path}:{n}" for n in lines
    ]


def test_a_rule_about_comments_still_sees_them(repo):
    rule = {"pattern": "f($$$)", "not": {"has": {"kind": "comment", "stopBy": "end"}}}
    check = {"type": "code", "language": "python", "forbid": rule}
    assert repo.judge({"scope": "a.py", "check": check}, {"a.py": "f(  # why\n)"}).exit == 0


@pytest.mark.parametrize(
    ("name", "files", "verdict"),
    [
        ("requests", {"requirements3.txt": "requests", "requirements.txt": "six"}, "violated"),
        ("requests", {"requirements.txt": "six>=1.0.*\nkedro~={{ version }}"}, "passed"),
        ("requests", {"pyproject.toml": '[tool.flit.metadata]\nrequires = ["requests"]'}, "violated"),
        ("requests", {"pyproject.toml": "", "setup.py": "setup(install_requires=needs)"}, "unevaluable"),
        ("requests", {"pyproject.toml": "", "setup.cfg": "[options.extras_require]\na = six"}, "passed"),
        ("six", {"pyproject.toml": "", "setup.cfg": "[options.extras_require]\na = six"}, "violated"),
        ("requests", {"pyproject.toml": "", "setup.py": "setup()  # install_requires"}, "passed"),
        (
            "requests",
            {"pyproject.toml": 'project.dynamic = ["dependencies"]\ntool.poetry.version = "1"'},
            "unevaluable",
        ),
        ("org.projectlombok", {"pom.xml": LOMBOK}, "violated"),
        ("org.projectlombok:lombok", {"pom.xml": LOMBOK}, "violated"),
        ("@acme/db", {"package.json": '{"dependencies": {"db": "workspace:@acme/db@*"}}'}, "violated"),
    ],
)
def test_a_manifest(repo, name, files, verdict):
    assert (
        repo.judge({"check": {"type": "dependencies", "forbid": name}}, files).result()["verdict"] == verdict
    )
