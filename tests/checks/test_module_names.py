"""A name in a rule that nearly names something is no pass."""

import pytest

from adr_ledger.checks.near_names import near_package

PYTHON = {
    "src/shop/__init__.py": "",
    "src/shop/infra/__init__.py": "",
    "src/shop/logging.py": "",
    "src/shop/redis.py": "",
    "src/shop/domain/a.py": "import django.db\nimport starlette.requests\n",
}
WEB = {"web/package.json": "{}", "web/src/infra/db.ts": "", "web/src/domain/a.ts": "import '@nestjs/axios'\n"}
GO = {"go.mod": "module example.com/shop\n", "domain/a.go": 'package a\nimport "github.com/gin-gonic/gin"\n'}
JAVA = {"src/domain/A.java": "package com.acme.domain;\nimport org.slf4j.Logger;\nclass A {}\n"}


def judged(repo, files, name, **keys):
    rule = {"scope": "**/domain/**", "check": {"type": "imports", "forbid": name}}
    return repo.judge(rule | keys, files).result()


@pytest.mark.parametrize(
    ("files", "name", "meant"),
    [
        (PYTHON, "infra", "shop.infra"),
        (PYTHON, "Shop.Infra", "shop.infra"),
        (PYTHON, "shop/infra", "shop.infra"),
        (PYTHON, "backend.shop.infra", "shop.infra"),
        (PYTHON, "shop.infar", "shop.infra"),
        (PYTHON, "Django", "django"),
        (PYTHON, "PyYAML", "yaml"),
        (PYTHON, "scikit-learn", "sklearn"),
        (WEB, "src/infra", "web/src/infra"),
        (GO, "gin", "github.com/gin-gonic/gin"),
        (JAVA, "slf4j", "org.slf4j"),
    ],
)
def test_a_near_name_is_vacuous_and_says_what_was_meant(repo, files, name, meant):
    result = judged(repo, files, name)
    assert result["verdict"] == "vacuous"
    assert f"did you mean `{meant}`" in result["reason"]


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (PYTHON, "logging"),  # of the standard library
        (PYTHON, "requests"),
        (PYTHON, "celery"),
        (PYTHON | {"tools/b.py": "import redis\n"}, "redis"),
        (PYTHON | {"requirements.txt": "Redis>=5\n"}, "redis"),
        (WEB, "axios"),
        (
            JAVA | {"src/b/B.java": "package com.acme.b;\nimport com.acme.old.C;\nclass B {}\n"},
            "com.acme.old",
        ),
    ],
)
def test_an_outside_name_can_be_forbidden(repo, files, name):
    assert judged(repo, files, name)["verdict"] == "passed"


@pytest.mark.parametrize(("name", "verdict"), [("redis", "passed"), ("shop.storage", "vacuous")])
def test_a_bad_example_vouches_only_for_a_name_that_could_be_from_outside(repo, name, verdict):
    examples = {"bad": {"path": "src/shop/domain/x.py", "text": f"import {name}\n"}}
    assert judged(repo, PYTHON, name, examples=examples)["verdict"] == verdict


@pytest.mark.parametrize(
    ("name", "declared", "meant"),
    [
        ("@aws-sdk", "@aws-sdk/client-s3", "@aws-sdk/*"),
        ("Lodash", "lodash", "lodash"),
        ("yaml", "PyYAML", "PyYAML"),
        ("gin", "github.com/gin-gonic/gin", "github.com/gin-gonic/gin"),
        ("lodash", "@types/lodash", None),
        ("react", "react-dom", None),
    ],
)
def test_near_packages(name, declared, meant):
    assert near_package(name, [declared]) == meant
