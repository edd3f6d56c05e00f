import pytest

SHOP = {
    "shop/__init__.py": "",
    "shop/api.py": "from shop import domain",
    "shop/domain.py": "from shop import util",
    "shop/util.py": "from shop import text",
    "shop/text.py": "\nfrom shop import api\nfrom pickle import dumps, loads",
}
ORDER = {"type": "layers", "within": "shop", "layers": ["api", "domain"]}


def judge(repo, check, files=SHOP, scope="shop", **more):
    return repo.judge({"scope": scope, "check": check, **more}, files)


def messages(done):
    return [finding["message"] for finding in done.result()["findings"]]


def test_a_chain_is_shown_from_its_first_import(repo):
    assert messages(judge(repo, ORDER)) == [
        "reaches `shop.api`, but `shop.api` is a layer above `shop.domain`: "
        "shop.domain -> shop.util (shop/util.py:1) -> shop.text (shop/text.py:2) -> shop.api"
    ]


@pytest.mark.parametrize(
    ("more", "verdict"),
    [
        ({"transitive": False}, "passed"),
        ({"ignore": "shop.*->shop.api"}, "passed"),
        ({"ignore": "shop -> shop.api"}, "passed"),
        ({"ignore": "=shop -> shop.api"}, "violated"),
        ({"transitive": False, "exhaustive": True, "unlayered": "util"}, "violated"),
        ({"transitive": False, "exhaustive": True, "unlayered": ["util", "te*"]}, "passed"),
        ({"layers": ["text", "gone", "api"], "transitive": False}, "vacuous"),
        ({"layers": ["text", "gone", "api"], "transitive": False, "optional": "gone"}, "passed"),
        ({"within": "shpo"}, "vacuous"),
        ({"layers": [["*"]], "transitive": False}, "violated"),
    ],
)
def test_the_keys_of_layers(repo, more, verdict):
    assert judge(repo, ORDER | more).result()["verdict"] == verdict


def test_each_container_is_judged_alone(repo):
    files = {"s/a/hi.py": "", "s/a/lo.py": "import s.b.hi", "s/b/hi.py": "", "s/b/lo.py": "import s.b.hi"}
    done = judge(repo, {"type": "layers", "within": "s.*", "layers": ["hi", "lo"]}, files, "s")
    assert done.places() == ["s/b/lo.py:1"]


def test_a_scope_that_could_not_break_the_order_is_vacuous(repo):
    assert judge(repo, ORDER, scope="shop/api.py").result()["verdict"] == "vacuous"


def test_one_statement_is_one_finding(repo):
    assert messages(judge(repo, {"type": "imports", "forbid": "pickle"})) == ["imports `pickle`"]


def test_except(repo):
    done = judge(repo, {"type": "imports", "forbid": "shop", "except": ["shop.util", "shop.text"]})
    assert done.places() == ["shop/api.py:1", "shop/text.py:2"]


def test_an_unused_ignore_is_stale(repo):
    judge(repo, ORDER | {"ignore": ["shop.text -> shop.api", "shop.old -> shop.api"]})
    out = repo.adr("validate").out
    assert "shop.old -> shop.api" in out
    assert "shop.text -> shop.api" not in out


def test_a_chain_that_cannot_be_followed_is_unevaluable(repo):
    repo.write(SHOP | {"other.txt": ""}).write({"shop/util.py": None})
    (repo.root / "shop/util.py").symlink_to("../other.txt")
    result = judge(repo, ORDER, {}).result()
    assert result["verdict"] == "unevaluable"
    assert "shop/util.py" in result["reason"]


def test_the_lighter_side_of_a_cycle_is_cut(repo):
    files = {"s/a.py": "import s.b", "s/b/x.py": "import s.a", "s/b/y.py": "import s.a"}
    done = judge(repo, {"type": "cycles", "among": "s"}, files, "s")
    assert messages(done) == ["imports `s.b`, which closes the cycle s.a -> s.b -> s.a; cut s.a -> s.b"]
    assert judge(repo, {"type": "cycles", "among": "s"}, {}, "s/b").places() == ["s/b/x.py:1", "s/b/y.py:1"]


@pytest.mark.parametrize(
    ("more", "found"),
    [
        ({}, 0),
        ({"recursive": True}, 1),
        ({"recursive": True, "depth": 1}, 0),
        ({"recursive": True, "depth": 2}, 1),
        ({"recursive": True, "skip": "s.a"}, 0),
        ({"transitive": True}, 1),
        ({"among": "."}, 1),
    ],
)
def test_the_keys_of_cycles(repo, more, found):
    files = {
        "s/a/b/x.py": "from . import y",
        "s/a/b/y.py": "from . import x\nimport s.c",
        "s/c.py": "import out",
        "out.py": "import s.a",
    }
    check = {"type": "cycles", "among": "s", "transitive": False}
    done = judge(repo, check | more, files, "s/a" if more.get("transitive") else "*.py")
    assert (done.exit, len(done.places())) == (found, found)


def test_examples_prove_a_chain_rule(repo):
    examples = {
        "bad": {"path": "shop/domain.py", "text": "import shop.api"},
        "good": {"path": "shop/domain.py", "text": "import os"},
    }
    result = judge(repo, ORDER, SHOP | {"shop/text.py": ""}, examples=examples).result()
    assert (result["verdict"], result["proven"]) == ("passed", True)


def test_as_measures(repo):
    poles = {
        "a": {"means": "a", "measure": {"type": "imports", "count": "shop"}},
        "b": {"means": "b", "measure": {"type": "cycles", "among": "shop"}},
    }
    done = repo.judge({"kind": "tension", "scope": "shop", "poles": poles}, SHOP)
    assert done.result()["reading"]["counts"] == {"a": 4, "b": 1}


@pytest.mark.parametrize(
    ("check", "says"),
    [
        ({"type": "imports", "forbid": "a, b"}, "put several in a list"),
        ({"type": "imports", "forbid": "..infra"}, "whole name"),
        ({"type": "imports", "forbid": "a**"}, "whole segment"),
        ({"type": "imports", "allow": "**"}, "never fire"),
        ({"type": "imports", "allow": "$std"}, "$stdlib"),
        ({"type": "imports", "forbid": "a.b", "except": "a"}, "never fire"),
        ({"type": "imports", "forbid": "a", "ignore": "a"}, "expected an edge"),
        ({"type": "layers", "layers": ["a"]}, "needs two layers"),
        ({"type": "layers", "layers": ["a", "a.b"]}, "overlaps"),
        ({"type": "layers", "layers": ["a", {"shut": ["b"]}]}, "independent siblings"),
        ({"type": "layers", "layers": ["a", "b"], "exhaustive": True}, "needs `within`"),
        (ORDER | {"ignore": "** -> **"}, "never fire"),
        ({"type": "cycles", "among": "a", "depth": 1}, "recursive"),
    ],
)
def test_mistakes_in_the_ledger(repo, check, says):
    done = judge(repo, check)
    assert done.exit == 2
    assert says in done.err


@pytest.mark.parametrize(
    "files",
    [
        {
            "p/Text.kt": "package p\nimport p.a.A\nval String.padded: Any get() = A()\n",
            "p/a/A.kt": "package p.a\nimport p.padded\nclass A\n",
        },
        {
            "p/Text.kt": "package p\nimport p.a.A\nfun pad() = A()\n",
            "p/a/A.java": "package p.a;\nimport p.TextKt;\npublic class A {}\n",
        },
        {
            "p/Text.cs": "using p.a;\nnamespace p;\nclass Text { A a; }\nclass Second {}\n",
            "p/a/A.cs": "namespace p.a;\nclass A { Second second; }\n",
        },
    ],
    ids=["an extension", "a file's class", "a second class"],
)
def test_a_cycle_closes_through_a_declaration_that_has_no_file_of_its_own(repo, files):
    (message,) = messages(judge(repo, {"type": "cycles", "among": "p"}, files, "p"))
    assert "closes the cycle p.a -> p.Text -> p.a" in message
