import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from ruamel.yaml import YAML
from sandbox import DECISION, NO_TODO

from adr_ledger.model.ledger import RULES_FOLDER, SKILL_PATH

GATE = {"id": "g", "check": {"type": "guides"}}
POLES = {"orm": {"means": "Use the ORM"}, "sql": {"means": "Write it out", "scope": "db"}}


@pytest.fixture
def repo(repo):
    return repo.constraints(NO_TODO | {"fix": "File an issue."}, GATE).write({"src/a.py": ""})


def test_rules_for_a_path(repo):
    waiver = {"paths": "src/new", "reason": "Soon", "owner": "o", "expires": "2999-01-01"}
    repo.write({"decisions/1.yaml": DECISION + "context: They rot.\n"}).constraints(
        NO_TODO
        | {"fix": "File an issue.", "waivers": [waiver], "scope": {"include": "src", "exclude": "src/gen"}},
        {"id": "t", "kind": "tension", "scope": "*.py", "poles": POLES},
        GATE,
    )
    text = repo.adr("for", "new/b.py", cwd="src").out
    assert all(
        said in text for said in ("A rule.", "File an issue.", "They rot.", "Write it out", "2999-01-01")
    )

    def ids(path):
        return [each["id"] for each in repo.adr("for", path, "--format", "json").json["constraints"]]

    assert [ids(path) for path in ("src/a.txt", "src/gen/a.py", "db/a.sql", "a.txt")] == [
        ["c"],
        ["t"],
        ["t"],
        [],
    ]
    assert "c" in ids("src") and "c" in ids(".") and "c" not in ids("src/gen/") + ids("decisions")
    assert "No constraint is for a.txt" in repo.adr("for", "a.txt").out
    assert (ids("AGENTS.md"), ids("README.md")) == (["g"], [])
    assert repo.adr("for", "../a.py").exit == 2


def test_the_check_follows_the_ledger(repo):
    assert repo.validate().places("g") == ["AGENTS.md"]
    assert "Wrote AGENTS.md" in repo.adr("guide").out
    assert "- `c` (`src`): A rule. Fix: File an issue." in repo.read("AGENTS.md")
    assert repo.validate().result("g")["verdict"] == "passed"
    assert "up to date" in repo.adr("guide").out
    repo.commit()
    repo.constraints(NO_TODO | {"rule": "Another."}, GATE)
    for selection in ([], ["--changed"], ["constraints/all.yaml"], ["AGENTS.md"]):
        assert repo.validate(*selection).places("g") == ["AGENTS.md"], selection
    assert repo.validate("--rev", "HEAD").result("g")["verdict"] == "passed"


def test_any_change_to_the_ledger_chooses_the_check(repo):
    repo.adr("guide")
    repo.commit()
    repo.write({"constraints/new.yaml": "{id: n, decision: ADR-1, kind: hard, rule: New.}"})
    assert repo.validate("--changed").places("g") == ["AGENTS.md"]


@pytest.mark.parametrize("mine", [b"# Mine", b"\xef\xbb\xbf", b"# Mine\r\n\r\ncaf\xe9\r\n"])
def test_the_rest_of_the_file_is_left_alone(repo, mine):
    file = repo.root / "AGENTS.md"
    repo.write({"AGENTS.md": mine}).adr("guide")
    repo.write({"AGENTS.md": file.read_bytes() + b"after"})
    assert repo.validate().exit == 0
    repo.constraints(NO_TODO | {"rule": "Another."}, GATE).adr("guide")
    data = file.read_bytes()
    assert data.startswith(mine) and data.endswith(b"\nafter") and data.count(b":begin") == 1
    assert b"Another." in data and data.count(b"\r\n") in (0, data.count(b"\n"))
    assert repo.validate().exit == 0


@pytest.mark.parametrize("held", [b"<!-- adr-ledger:begin -->\nmine\n", "# Mine".encode("utf-16")])
def test_a_file_that_cannot_be_edited_safely_is_refused(repo, held):
    assert repo.write({"AGENTS.md": held}).adr("guide").exit == 2
    assert (repo.root / "AGENTS.md").read_bytes() == held
    assert repo.validate().result("g")["verdict"] == "unevaluable"


def test_rules_and_skill(repo):
    repo.write({f"{RULES_FOLDER}/mine.md": "mine"}).adr("guide", "--rules", "--skill")
    (rules,) = repo.root.glob(f"{RULES_FOLDER}/src-*.md")
    assert YAML().load(rules.read_text().split("---")[1]) == {"paths": ["src", "src/**"]}
    assert YAML().load(repo.read(SKILL_PATH).split("---")[1])["name"] == "adr-ledger"
    assert repo.write({SKILL_PATH: None}).validate().places("g") == [SKILL_PATH]
    repo.constraints(NO_TODO | {"scope": ["*.py", "./*.md", "app/[id]/"], "allow_empty": True}, GATE).adr(
        "guide"
    )
    assert not rules.exists() and repo.validate().exit == 0
    (rules,) = repo.root.glob(f"{RULES_FOLDER}/*-*.md")
    paths = YAML().load(rules.read_text().split("---")[1])["paths"]
    assert paths == ["**/*.py", "*.md", r"app/\[id\]", r"app/\[id\]/**"]
    assert len(repo.write({".gitignore": ".claude"}).validate().places("g")) == 2
    repo.adr("guide", "--no-rules", "--no-skill")
    assert [file.name for file in repo.root.glob(".claude/**/*.md")] == ["mine.md"]
    assert repo.validate().exit == 0


def test_links(repo, own_home):
    link = repo.root / "AGENTS.md"
    link.symlink_to("CLAUDE.md")
    repo.write({"CLAUDE.md": "mine\n"}).adr("guide")
    assert link.is_symlink() and "A rule." in repo.read("CLAUDE.md") and repo.validate().exit == 0
    (repo.root / ".claude").symlink_to(own_home)
    assert repo.adr("guide", "--skill").exit == 2
    link.unlink()
    link.symlink_to(own_home / "out.md")
    assert repo.adr("guide").exit == 2
    assert not list(own_home.glob("**/*.md"))


def test_a_long_ledger_says_what_it_leaves_out(repo):
    repo.constraints(*({"id": f"c{n}", "rule": "word " * 1000} for n in range(9))).adr("guide")
    assert "leaves out 5 more" in repo.read("AGENTS.md")


PIECES = ["<!-- adr-ledger:end -->", "\n", "`", "``", "\\", " @~/notes", "<b>", " ", "x", "\x1b"]


@settings(max_examples=25)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_a_rules_text_stays_text(repo, text):
    repo.constraints(NO_TODO | {"rule": f"A {text} z", "fix": f"B {text} z"}, GATE).adr("guide")
    assert repo.validate().exit == 0
    tokens = [child for token in MarkdownIt().parse(repo.read("AGENTS.md")) for child in token.children or ()]
    assert not [t for t in tokens if t.type == "html_inline" or (t.type == "text" and " @" in t.content)]
