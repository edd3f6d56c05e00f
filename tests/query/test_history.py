import random
from collections import Counter

import pytest
from sandbox import NO_TODO, Sandbox

from adr_ledger.query import history
from adr_ledger.repo.git_tree import StoredTree

RULES = [
    NO_TODO,
    {"id": "direct", "scope": "src/app", "check": {"type": "imports", "forbid": "os"}},
    {
        "id": "chain",
        "scope": "src/app/a.py",
        "check": {"type": "imports", "forbid": "os", "transitive": True},
    },
    {"id": "cycles", "scope": "src", "check": {"type": "cycles", "among": "app"}},
    {"id": "layers", "scope": "src", "check": {"type": "layers", "within": "app", "layers": ["b", "a"]}},
    {"id": "named", "scope": "src", "check": {"type": "symbols", "forbid": {"name": "x"}}},
    {"id": "once", "scope": "src", "check": {"type": "values", "each": {"text": "(y) ="}, "unique": True}},
    {
        "id": "same",
        "scope": "src/app/a.py",
        "check": {"type": "values", "each": {"text": "(.) ="}, "same_as": {"scope": "src", "text": "(.) ="}},
    },
    {"id": "needed", "check": {"type": "files", "require": "src/app/c.py"}},
    {"id": "somewhere", "scope": "src", "check": {"type": "text", "require": "TODO", "anywhere": True}},
    {
        "id": "lean",
        "kind": "tension",
        "scope": "src",
        "poles": {
            "many": {"means": "x", "measure": {"type": "text", "count": "import"}},
            "few": {"means": "y"},
        },
        "reference": {"many": 3},
    },
]
LINES = [
    "# TODO",
    "import os",
    "from app import a",
    "from app import b",
    "from app import c",
    "x = 1",
    "y = 2",
]


def past(repo, *args):
    return repo.adr("history", "--format", "json", *args).json


def commits(repo, *texts):
    return [repo.write({"src/a.py": text}).commit() for text in texts]


@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_checking_out_every_commit(repo, seed, monkeypatch):
    choose = random.Random(seed)
    repo.constraints(*RULES).write({"src/app/__init__.py": ""})
    ids, expected = [], []
    for _ in range(14):
        name = f"src/app/{choose.choice('abc')}.py"
        is_deleted = (repo.root / name).exists() and choose.random() < 0.2
        repo.write({name: None if is_deleted else "\n".join(choose.sample(LINES, 3))})
        ids.append(repo.commit())
        results = repo.validate().json["results"]
        expected.append(
            {
                r["constraint"]: (r["verdict"], len(r["findings"]), (r["reading"] or {}).get("counts"))
                for r in results
            }
        )
    points = past(repo, "--every-commit")["points"]
    assert [point["commit"] for point in points] == ids
    found = [
        {r["constraint"]: (r["verdict"], r["findings"], r["counts"]) for r in p["results"]} for p in points
    ]
    assert found == expected

    broke_at = {}
    for commit, results in zip(ids, expected, strict=True):
        broke_at = {name: broke_at.get(name, commit) for name in results if results[name][0] == "violated"}
    monkeypatch.setattr(history, "MAX_POINTS", 2)
    assert past(repo)["broke_at"] == broke_at


def test_resolved_java_files_are_carried_only_while_they_hold(repo, monkeypatch):
    monkeypatch.setattr("adr_ledger.source.table.resolved._MIN_FILES_TO_SAVE", 1)
    check = {"type": "imports", "forbid": "infra", "transitive": True}
    repo.constraints({"id": "c", "scope": "app", "check": check}).write(
        {
            "app/A.java": "package app; class A { util.U u; }",
            "infra/Db.java": "package infra; public class Db {}",
        }
    )
    for field in ("", "infra.Db db;", "int count;", "infra.Db other;"):
        repo.write({"util/U.java": f"package util; public class U {{ {field} }}"}).commit()
    verdicts = [point["results"][0]["verdict"] for point in past(repo)["points"]]
    assert verdicts == ["passed", "violated", "passed", "violated"]


def test_a_mend_between_two_violated_points_is_found(repo, monkeypatch):
    ids = commits(repo, "TODO", "TODO 1", "TODO 2", "TODO 3", "TODO 4", "done", "TODO 5", "TODO 6")
    monkeypatch.setattr(history, "MAX_POINTS", 3)
    report = past(repo.constraints(NO_TODO), "c")
    assert [point["commit"] for point in report["points"]] == [ids[0], ids[3], ids[7]]
    assert report["broke_at"] == {"c": ids[6]}
    assert f"broke at {ids[6][:10]}" in repo.adr("history").out


def test_a_merge_is_what_breaks_the_main_line(repo):
    commits(repo, "fine")
    repo.git("checkout", "-qb", "side")
    commits(repo, "TODO")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "side", "-m", "merge")
    merge = repo.git("rev-parse", "HEAD")
    repo.commit()
    report = past(repo.constraints(NO_TODO))
    assert (len(report["points"]), report["broke_at"]) == (3, {"c": merge})


def test_each_blob_is_read_once_even_in_ci(repo, monkeypatch):
    repo.write({"src/same.py": "same"})
    commits(repo, "1", "2", "1", "2")
    reads, read = Counter(), StoredTree.read
    monkeypatch.setattr(StoredTree, "read", lambda tree, path: reads.update([path]) or read(tree, path))
    repo.constraints(NO_TODO).adr("history", env={"CI": "true"})
    assert reads == {"src/same.py": 1, "src/a.py": 2}


def test_commands_are_skipped_and_it_says_so(repo):
    commits(repo, "")
    report = past(repo.constraints({"scope": "src", "check": {"type": "command", "run": "touch ran"}}))
    assert report["points"][0]["results"][0]["verdict"] == "skipped"
    assert "commands were skipped (c)" in repo.adr("history").out
    assert not (repo.root / "ran").exists()


def test_since_takes_a_date_or_a_commit_and_does_not_move_the_break(repo, monkeypatch):
    ids = []
    for day in "123":
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2024-03-0{day}T12:00:00Z")
        ids += commits(repo, f"TODO {day}")
    repo.constraints(NO_TODO)
    for since in ("2024-03-02", "HEAD~1"):
        report = past(repo, "--since", since)
        assert [point["date"] for point in report["points"]] == ["2024-03-02", "2024-03-03"]
        assert report["broke_at"] == {"c": ids[0]}
    assert [repo.adr("history", "--since", wrong).exit for wrong in ("nope", "2030-01-01")] == [2, 2]


def test_a_ledger_in_a_folder_and_a_proposed_decision(repo):
    repo.commit()
    inner = Sandbox(repo.root / "service", git=False)
    ids = commits(inner, "fine", "TODO", "TODO too")
    inner.constraints(NO_TODO).write({"decisions/1.yaml": "id: ADR-1\ntitle: A\nstatus: proposed\n"})
    report = past(inner, "ADR-1", "--root", inner.root)
    assert [p["results"][0]["verdict"] for p in report["points"]] == [
        "vacuous",
        "passed",
        "violated",
        "violated",
    ]
    assert report["broke_at"] == {"c": ids[1]}


def test_a_shallow_clone_blames_no_commit_that_it_cannot_see_past(repo, tmp_path):
    commits(repo.constraints(NO_TODO), "TODO 1", "TODO 2", "TODO 3")
    repo.git("clone", "-q", "--depth=2", repo.root.as_uri(), str(tmp_path / "shallow"))
    report = past(Sandbox(tmp_path / "shallow", git=False))
    assert report["broke_at"] == {} and "where it broke is not known" in report["notices"][1]


def test_no_commit_and_a_wrong_id_are_errors(repo):
    assert "no commit" in repo.constraints(NO_TODO).adr("history").err
    assert "no constraint, decision or tag is called `x`" in repo.adr("history", "x").err
