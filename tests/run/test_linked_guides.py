import pytest
from sandbox import NO_TODO


@pytest.fixture
def repo(repo):
    return repo.constraints(NO_TODO, {"id": "guides", "check": {"type": "guides"}}).write({"src/a.py": ""})


def test_a_skills_link_out_of_the_project_holds_up_only_the_skill(repo, own_home):
    (repo.root / ".claude").mkdir()
    (repo.root / ".claude/skills").symlink_to(own_home)
    assert repo.adr("guide", "--rules").exit == 0 and repo.validate().exit == 0
    assert "--no-skill" in repo.adr("guide", "--skill").err


@pytest.mark.parametrize("as_files", [False, True])
def test_links_in_the_project_are_followed_also_when_git_writes_them_as_files(repo, as_files):
    links = {"AGENTS.md": "CLAUDE.md", ".claude/skills": "../.agents/skills"}
    repo.write({"CLAUDE.md": "mine\n", ".claude/notes": ""})
    for path, target in links.items():
        (repo.root / path).symlink_to(target)
    repo.commit()
    if as_files:
        repo.git("config", "core.symlinks", "false")
        for path in links:
            (repo.root / path).unlink()
        repo.git("checkout", ".")
    assert repo.adr("guide", "--skill").exit == 0
    assert "A rule." in repo.read("CLAUDE.md") and "Fixing" in repo.read(".agents/skills/adr-ledger/SKILL.md")
    assert not repo.git("diff", "--name-only", "--", *links)
    repo.commit()
    assert repo.validate().exit == 0 and repo.adr("validate", "--rev", "HEAD").exit == 0


@pytest.mark.parametrize(
    ("path", "line"), [("CLAUDE.local.md", "@AGENTS.md"), (".claude/CLAUDE.md", "@../AGENTS.md")]
)
def test_every_claude_file_hides_the_guide_until_it_imports_it(repo, path, line):
    assert (
        f"reads {path} in place of AGENTS.md; add the line `{line}`"
        in repo.write({path: "mine\n"}).adr("guide").out
    )
    assert "in place of" not in repo.write({path: f"mine\n{line}\n"}).adr("guide").out
