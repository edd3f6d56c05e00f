import pytest
from sandbox import NO_TODO


@pytest.fixture(autouse=True)
def ledger(repo):
    repo.write({"src/a.py": "", "src/b.py": "TODO", "lib/x/c.py": "", "docs/d.md": ""})
    repo.write({"decisions/2.yaml": "id: ADR-2\ntitle: t\nstatus: accepted\ntags: prose\n"})
    repo.constraints(
        NO_TODO | {"id": "src", "tags": "code", "stages": "ci"},
        NO_TODO | {"id": "python", "scope": "*.py", "tags": "code"},
        NO_TODO | {"id": "docs", "scope": "docs", "decision": "ADR-2"},
        {"id": "tool", "scope": "lib", "check": {"type": "command", "run": "true"}, "stages": "pre-push"},
    ).commit()


def chosen(done):
    assert done.json["complete"] is False
    return " ".join(r["constraint"] for r in done.json["results"] if r["verdict"] != "skipped")


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("--only docs", "docs"),
        ("--only ADR-2 --only tool", "docs tool"),
        ("--only code,prose", "src python docs"),
        ("--stage pre-commit", "python docs"),
        ("--skip-commands", "src python docs"),
        ("--only code --stage pre-push", "python"),
        ("src/a.py", "src python"),
        ("lib", "python tool"),
        ("./docs/../docs/new.txt", "docs"),
        ("src/deleted.py", "src python"),
        ("deleted-folder", "python"),
        ("notes.txt", ""),
        (".", "src python docs tool"),
        ("constraints/all.yaml", "src python docs tool"),
        ("decisions/3.yaml", "src python docs tool"),
        (".adr/baselines/docs.txt", "docs"),
        ("--changed", ""),
    ],
)
def test_what_a_selection_chooses(repo, options, wanted):
    assert chosen(repo.validate(*options.split())) == wanted


def test_a_chosen_constraint_is_judged_over_its_whole_scope(repo):
    assert repo.validate("a.py", cwd="src").places("src") == ["src/b.py:1"]
    assert repo.validate(repo.root / "src/a.py").places("src") == ["src/b.py:1"]


def test_changed_sees_edits_new_files_and_deletions(repo):
    assert chosen(repo.write({"docs/new.md": ""}).validate("--changed")) == "docs"
    assert chosen(repo.write({"lib/x/c.py": None}).validate("--changed")) == "python docs tool"


def test_shards_share_out_every_constraint_once(repo):
    shards = [chosen(repo.validate("--shard", f"{number}/3")).split() for number in (1, 2, 3)]
    assert sorted(name for shard in shards for name in shard) == ["docs", "python", "src", "tool"]


def test_choosing_nothing_exits_0_and_says_so(repo):
    done = repo.adr("validate", "notes.txt")
    assert (done.exit, "nothing was checked" in done.out, "notes.txt does not exist" in done.out) == (
        0,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--only pyton", "did you mean `python`"),
        ("--shard 5/4", "1/4"),
        ("../elsewhere", "outside the project"),
    ],
)
def test_a_wrong_selection_is_an_error(repo, options, said):
    done = repo.validate(*options.split())
    assert (done.exit, said in done.err) == (2, True)


def test_a_changed_file_chooses_the_rule_that_it_makes_apply(repo):
    repo.write({"src/a.py": "TODO\n"}).constraints(NO_TODO | {"applies_if": "marker.txt"}).commit()
    assert repo.validate("--changed").result()["verdict"] == "skipped"
    assert repo.write({"marker.txt": "x\n"}).validate("--changed").result()["verdict"] == "violated"
