"""Each forbidden pattern needs a bad example of its own, and a result counts its subjects."""

import pytest
from sandbox import Sandbox

FILES = {"src/a.py": "a = 1\n"}


def with_examples(check, *texts):
    bad = [{"path": f"src/x{number}.py", "text": text} for number, text in enumerate(texts)]
    return {"scope": "src", "check": check, "examples": {"bad": bad}}


def slice_differences(repo):
    folder = repo.root.parent / "slice"
    exported = repo.adr("export", "c", "--output", folder, "--with-files")
    assert exported.exit == 0, exported.err
    options = ("--key", "key.pem", "--only", "c", "--against", ".", "--recheck", "--format", "json")
    (witness,) = Sandbox(folder, git=False, decision=False).adr("verify", *options).json["witnesses"]
    assert witness["verified"]
    return witness["comparison"]["differences"]


@pytest.mark.parametrize(
    ("check", "texts"),
    [
        ({"type": "text", "forbid": ["TODO", "FIXME", "XXX"]}, ["TODO", "FIXME", "XXX"]),
        (
            {"type": "code", "language": "python", "forbid": ["f($A)", "g($A)", "h()"]},
            ["f(1)", "g(1)", "h()"],
        ),
        (
            {"type": "imports", "forbid": ["pickle", "yaml", "os.system"]},
            ["import pickle", "import yaml", "from os import system"],
        ),
    ],
)
def test_each_pattern_needs_an_example_that_fires(repo, check, texts):
    result = repo.judge(with_examples(check, *texts[:2]), FILES).result()
    assert (result["verdict"], result["proven"]) == ("passed", False)
    assert result["proof"] == {"proven": check["forbid"][:2], "unproven": check["forbid"][2:]}
    assert slice_differences(repo) == []
    assert repo.judge(with_examples(check, "\n".join(texts))).result()["proven"]


@pytest.mark.parametrize("name", ["text", "markdown", "html", "junit"])
def test_reports_say_how_many_are_proven(repo, name):
    repo.write(FILES).constraints(with_examples({"type": "text", "forbid": ["A1", "B1", "C1"]}, "A1 B1"))
    out = repo.adr("validate", "--format", name).out
    assert "C1" in out.partition("2 of 3 proven (no bad example for ")[2].partition(")")[0]


def test_a_finding_for_another_verb_proves_no_forbidden_pattern(repo):
    check = {"type": "text", "forbid": "TODO", "require": "a = 1"}
    assert repo.judge(with_examples(check, "nothing"), FILES).result()["proof"]["unproven"] == ["TODO"]


def test_a_breach_that_resembles_the_example_is_a_violation(repo):
    rule = with_examples({"type": "text", "require": "--safe"}, "nothing") | {"scope": "src/x0.py"}
    done = repo.judge(rule, {"src/x0.py": "start()\n"})
    assert (done.result()["verdict"], done.places()) == ("violated", ["src/x0.py"])


def test_cycles_count_the_modules_that_could_form_one(repo):
    rule = {"scope": "src", "check": {"type": "cycles", "among": "."}}
    files = {"src/a.ts": "import './b'\n", "src/b.ts": "", "src/c.ts": ""}
    result = repo.judge(rule, files).result()
    assert (result["verdict"], result["scope"]["subjects"]) == ("vacuous", 0)
    rule["check"]["among"] = "src"
    assert repo.judge(rule).result()["scope"]["subjects"] == 3
    assert "3 modules in 3 files" in repo.adr("validate").out


def test_an_example_that_shows_a_name_to_be_meant_is_not_needed_in_a_slice(repo):
    rule = with_examples({"type": "imports", "forbid": "celery"}, "import celery")
    assert repo.judge(rule, {"src/shop/celery.py": ""}).result()["verdict"] == "passed"
    assert slice_differences(repo) == []
