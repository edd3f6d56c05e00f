import random

import pytest
from sandbox import Sandbox

from adr_ledger.authoring.proposals.structure import _levels, _transitive_imports
from adr_ledger.authoring.survey import non_product_glob
from adr_ledger.model import globs

# For each language: a module's path, and the text of one that imports another.
LANGUAGES = {
    "python": ("shop/{part}/m{n}.py", "import shop.{lower}.m0\n", ""),
    "typescript": ("src/{part}/m{n}.ts", 'import "../{lower}/m0";\n', ""),
    "java": (
        "src/shop/{part}/M{n}.java",
        "package shop.{part};\nimport shop.{lower}.M0;\n",
        "package shop.{part};\n",
    ),
    "go": ("{part}/m{n}.go", 'package {part}\nimport "example.com/shop/{lower}"\n', "package {part}\n"),
}
BELOW = {"api": "orders", "orders": "core", "billing": "core", "core": None}


def shop(tmp_path, language="python"):
    path, importing, plain = LANGUAGES[language]
    files = {"go.mod": "module example.com/shop\n"} if language == "go" else {}
    for part, lower in BELOW.items():
        for n in range(4):
            text = (importing if lower else plain).format(part=part, lower=lower)
            files[path.format(part=part, n=n)] = text + (f"class M{n} {{}}\n" if language == "java" else "")
    return Sandbox(tmp_path / "p", decision=False).write(files)


def suggested(repo, *args):
    done = repo.adr("suggest", *args)
    assert done.exit == 0, done.err
    return done.out


@pytest.mark.parametrize("language", LANGUAGES)
def test_init_proposes_layers_that_hold_once_accepted(tmp_path, language):
    repo = shop(tmp_path, language)
    assert "point down: api > billing | orders > core." in repo.adr("init").out
    assert "status: proposed" in repo.read("decisions/architecture.yaml")
    assert repo.adr("accept", "architecture").exit == 0
    results = [each for each in repo.validate().json["results"] if each["decision"] == "architecture"]
    assert {(each["verdict"], each["proven"]) for each in results} == {("passed", True)}
    assert "Nothing to propose" in suggested(repo, "--write")

    path, importing, _ = LANGUAGES[language]
    repo.write({path.format(part="core", n=9): importing.format(part="core", lower="api")})
    assert repo.validate().exit == 1


def test_only_write_writes_and_never_into_an_accepted_decision(tmp_path):
    repo = shop(tmp_path).write({"decisions/a.yaml": "id: architecture\ntitle: A\nstatus: accepted\n"})
    assert "layers-shop" in suggested(repo)
    assert not (repo.root / "constraints").exists()
    assert "adr accept architecture-2" in suggested(repo, "--write")
    assert "status: proposed" in repo.read("decisions/architecture-2.yaml")


def test_tests_give_no_evidence_and_a_stray_import_is_an_exception(tmp_path):
    repo = shop(tmp_path).write({"shop/core/tests/test_a.py": "import shop.api.m0\n"})
    assert "12 imports point down; none points up." in suggested(repo)
    repo.write({"shop/orders/m4.py": "import shop.core.m0\n", "shop/core/m1.py": "import shop.orders.m1\n"})
    assert "1 exception listed" in suggested(repo, "--write")
    assert "shop.core.m1 -> shop.orders.m1" in repo.read("constraints/architecture.yaml")


def test_a_library_and_a_name_are_proposed_only_while_they_hold(tmp_path):
    repo = shop(tmp_path).write({"shop/core/base.py": "class Handler: ...\n"})
    text = "import stripe\nfrom shop.core.base import Handler\nclass Pay{}Handler(Handler): ...\n"
    repo.write({f"shop/billing/h{n}.py": text.format("ABCDE"[n] + "x") for n in range(5)})
    rules = ["Only `shop.billing` imports `stripe`.", "extends `Handler` has a name that ends in `Handler`."]
    out = suggested(repo)
    assert all(rule in out for rule in rules)
    repo.write(
        {"shop/api/odd.py": "import stripe\nfrom shop.core.base import Handler\nclass Odd(Handler): ...\n"}
    )
    out = suggested(repo)
    assert not any(rule in out for rule in rules)


def test_plugins_are_independent_also_of_those_to_come(tmp_path):
    files = {f"shop/plugins/{name}/m{n}.py": "import shop.core.m0\n" for name in "abc" for n in range(3)}
    assert "The modules in `shop.plugins` do not import one another." in suggested(
        shop(tmp_path).write(files)
    )


def test_many_tiny_folders_are_not_called_independent(tmp_path):
    files = {f"shop/bits/{name}/m{n}.py": "import shop.core.m0\n" for name in "abcdef" for n in range(2)}
    assert "`shop.bits` do not import" not in suggested(shop(tmp_path).write(files))


@pytest.mark.parametrize("path", ["web/.eslintrc.js", "core/integration-tests/a.ts", "unit_tests/a.py"])
def test_settings_and_kinds_of_tests_are_incidental(path):
    assert globs.matcher((non_product_glob(path),))(path)


def test_scripts_do_not_choose_a_pack(tmp_path):
    files = {f"src/A{n}.kt": f"class A{n}\n" for n in range(20)}
    files |= {f"scripts/s{n}.{extension}": "x = 1\n" for n in range(5) for extension in ("py", "js")}
    out = Sandbox(tmp_path / "p", decision=False).write(files).adr("init").out
    assert "starter-hygiene" in out
    assert "starter-python" not in out
    assert "starter-javascript" not in out


def test_an_incidental_file_is_matched_by_its_glob():
    for path in ("a/Tests/b.cs", "a/B.UnitTests/c.cs", "src/jvmTest/a.kt", "a/b.spec.ts", "docs/conf.py"):
        assert globs.matcher((non_product_glob(path),))(path)
    for path in ("src/main/java/org/samples/A.java", "shop/latest/a.py", "shop/contest.py"):
        assert non_product_glob(path) is None


@pytest.mark.parametrize("seed", range(30))
def test_only_an_import_in_a_cycle_fails_to_point_down(seed):
    chance = random.Random(seed)
    links = {tuple(chance.sample("abcdefgh", 2)) for _ in range(chance.randint(1, 12))}
    height = {part: index for index, level in enumerate(_levels(links)) for part in level}
    for upper, lower in links:
        in_a_cycle = upper in _transitive_imports(links)[lower]
        assert height[upper] == height[lower] if in_a_cycle else height[upper] < height[lower]
