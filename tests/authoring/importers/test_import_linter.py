import json

import pytest
from sandbox import Sandbox

MODULES = ["__init__", "a/__init__", "a/x", "a/y", "b/__init__", "b/x", "b/y", "c"]
A_TO_B = {"type": "forbidden", "source_modules": "p.a", "forbidden_modules": ["p.b"]}


def project(tmp_path, *contracts, home="src"):
    repo = Sandbox(tmp_path / "project", git=False, decision=False)
    return configure(repo.write({f"{home}/p/{name}.py": "" for name in MODULES}), *contracts)


def configure(repo, *contracts):
    tables = (
        "[[tool.importlinter.contracts]]\n"
        + "".join(f"{key} = {json.dumps(value)}\n" for key, value in ({"name": "Rule"} | contract).items())
        for contract in contracts
    )
    return repo.write({"pyproject.toml": '[tool.importlinter]\nroot_package = "p"\n' + "".join(tables)})


def exit_with(repo, imports):
    files = {f"src/p/{name}.py": "" for name in MODULES}
    return (
        repo.write(files | {f"src/p/{name}.py": f"import {m}\n" for name, m in imports.items()})
        .validate()
        .exit
    )


@pytest.mark.parametrize(
    ("contract", "kept", "broken"),
    [
        (A_TO_B, {"b/x": "p.a"}, {"a/x": "p.c", "c": "p.b.y"}),
        (A_TO_B | {"allow_indirect_imports": True}, {"a/x": "p.c", "c": "p.b"}, {"a/x": "p.b"}),
        (A_TO_B | {"as_packages": False}, {"a/x": "p.b", "a/__init__": "p.b.x"}, {"a/__init__": "p.b"}),
        (A_TO_B | {"ignore_imports": ["p.a.* -> p.b"]}, {"a/x": "p.b"}, {"a/x": "p.b.x"}),
        (A_TO_B | {"source_modules": "p.a.*"}, {"a/__init__": "p.b"}, {"a/y": "p.b"}),
        (A_TO_B | {"forbidden_modules": "p.*"}, {"a/x": "p.a.y"}, {"a/x": "p.c"}),
        (A_TO_B | {"source_modules": "p"}, {"b/x": "p.b.y"}, {"c": "p.b.y"}),
        (A_TO_B | {"forbidden_modules": "yaml"}, {"c": "yaml"}, {"a/x": "yaml.nodes"}),
        (
            {"type": "protected", "protected_modules": "p.b", "allowed_importers": ["p.a.*", "p.c"]},
            {"a/x": "p.b.x", "c": "p.b", "b/y": "p.b.x"},
            {"a/__init__": "p.b"},
        ),
        ({"type": "layers", "layers": ["p.c", "p.a | p.b"]}, {"c": "p.a"}, {"a/x": "p.b"}),
        ({"type": "layers", "layers": ["p.c", "p.a : p.b"]}, {"a/x": "p.b"}, {"a/x": "p.c"}),
        (
            {"type": "layers", "containers": ["p.a", "p.b"], "layers": ["x", "(z)", "y"]},
            {"a/y": "p.b.x"},
            {"b/y": "p.b.x"},
        ),
        ({"type": "independence", "modules": ["p.*.x"]}, {"a/x": "p.b.y"}, {"a/x": "p.b.x"}),
        ({"type": "acyclic_siblings", "ancestors": "p"}, {"a/x": "p.a.y"}, {"a/x": "p.a.y", "a/y": "p.a.x"}),
        (
            {"type": "acyclic_siblings", "ancestors": "p.a"},
            {"a/x": "p.c", "c": "p.a.y", "a/y": "p.a.x"},
            {"a/x": "p.a.y", "a/y": "p.a.x"},
        ),
    ],
)
def test_a_contract_is_kept_and_broken_as_it_was(tmp_path, contract, kept, broken):
    repo = project(tmp_path, contract)
    assert repo.adr("import", "pyproject.toml").exit == 0
    assert (exit_with(repo, kept), exit_with(repo, broken)) == (0, 1)


def test_an_ini_file_beside_its_package(tmp_path):
    repo = project(tmp_path, home="backend").write(
        {
            "backend/.importlinter": "[importlinter]\nroot_packages =\n  p\n"
            "exclude_type_checking_imports = True\n"
            "[importlinter:contract:apart]\nname = 100% apart\ntype = independence\n"
            "modules =\n  p.a\n  # so\n  p.b\n",
            "backend/p/a/x.py": "if TYPE_CHECKING:\n    import p.b\n",
            "backend/p/a/y.py": "import p.b\n",
        }
    )
    assert repo.adr("import", "backend/.importlinter").exit == 0
    assert repo.validate().places("apart") == ["backend/p/a/y.py:1"]


def test_what_cannot_be_translated_is_ungated_and_named(tmp_path):
    repo = project(tmp_path, {"type": "ours"}, {"type": "layers", "layers": ["p.a"]}, {"type": "forbidden"})
    out = repo.adr("import").out
    assert "rule: `ours` is a custom" in out and "needs two layers" in out and "no `source_modules`" in out
    assert [result["verdict"] for result in repo.validate().json["results"]] == ["ungated"] * 3


def test_importing_again_follows_the_contract_and_keeps_hand_edits(tmp_path):
    repo = project(tmp_path, A_TO_B)
    repo.adr("import")
    text = repo.read("constraints/rule.yaml").replace("id: rule", "id: mine # ours") + "tags: [core]\n"
    assert "nothing to change" in repo.write({"constraints/rule.yaml": text}).adr("import").out
    assert "mine: check changed" in configure(repo, A_TO_B | {"forbidden_modules": "p.c"}).adr("import").out
    assert "id: mine # ours" in repo.read("constraints/rule.yaml") and exit_with(repo, {"a/x": "p.c"}) == 1
    assert "its check is kept" in configure(repo, {"type": "ours"}).adr("import").out
    assert "constraint is kept (1):\n  mine" in configure(repo, A_TO_B | {"name": "New"}).adr("import").out
    assert exit_with(repo, {"a/x": "p.c"}) == 1


def test_contracts_under_a_decision_that_is_not_accepted(tmp_path):
    repo = project(tmp_path, A_TO_B).write({"decisions/d.yaml": "id: D\ntitle: T\nstatus: proposed\n"})
    assert "Not enforced, as D is proposed" in repo.adr("import", "--decision", "d").out


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[tool", "not TOML"),
        ("[project]\n", "no import-linter contracts"),
        ("[[tool.importlinter.contracts]]\n", "root_package"),
        ('[tool.importlinter]\nroot_package = "q"\ncontracts = [{}]\n', "`q` is not in this project"),
    ],
)
def test_a_wrong_configuration_is_refused(tmp_path, text, said):
    done = project(tmp_path).write({"pyproject.toml": text}).adr("import", "pyproject.toml")
    assert done.exit == 2 and said in done.err


def test_importing_again_reads_past_an_adjustment_in_the_same_file(tmp_path):
    policy = Sandbox(tmp_path / "policy", git=False).constraints({"scope": "src"})
    repo = project(tmp_path, A_TO_B)
    repo.write({".adr/config.yaml": f"extends: [{{name: org, path: {json.dumps(str(policy.root))}}}]\n"})
    assert repo.adr("update").exit == repo.adr("import").exit == 0
    adjustment = "adjusts: org/c\nrevisions: [{date: 2020-01-01, reason: R, owner: me}]\n---\n"
    repo.write({"constraints/rule.yaml": adjustment + repo.read("constraints/rule.yaml")})
    done = configure(repo, A_TO_B | {"forbidden_modules": "p.c"}).adr("import")
    assert "rule: check changed" in done.out, done.err
