"""`adr validate --rev` and `--staged`: judging what git holds, whatever is on disk."""

import pytest
from forgery import signed_run, statements, verify
from sandbox import NO_TODO, Sandbox

COMMAND = {"id": "cmd", "scope": "src", "check": {"type": "command", "run": "touch ran"}}


def observed(run):
    return statements(run)[0]["predicate"]["observed"]


def test_a_commit_is_judged_by_its_own_files_ledger_and_baseline(repo):
    old = repo.write({"src/a.py": "\nTODO\n"}).constraints(NO_TODO).commit()
    repo.adr("baseline", "c")
    baselined = repo.commit()
    repo.write({"src/a.py": "", "src/new.py": "TODO", "constraints/all.yaml": "["})
    assert repo.validate("--rev", old).places() == ["src/a.py:2"]
    assert repo.validate("--rev", baselined).result()["verdict"] == "waived"
    run = signed_run(repo, "--rev", "HEAD~")
    assert (observed(run)["commit"], observed(run)["dirty"]) == (old, False)
    assert verify(repo, run, "--rev", old, "--recheck", "--expect-commit", old).exit == 1


def test_the_index_is_judged_and_not_the_work_tree(repo):
    repo.write({"src/a.py": "", "src/gone.py": "TODO"}).constraints(NO_TODO).commit()
    assert not observed(signed_run(repo.write({"src/a.py": "TODO"}), "--staged"))["dirty"]
    repo.git("add", "src/a.py")
    repo.git("rm", "-q", "--cached", "src/gone.py")
    repo.write({"src/a.py": "", "src/untracked.py": "TODO"})
    assert repo.validate("--staged").places() == ["src/a.py:1"]
    assert observed(signed_run(repo, "--staged"))["dirty"]


def test_a_file_that_is_only_intended_is_not_staged(repo):
    repo.write({"src/a.py": ""}).constraints(
        {"scope": "src", "check": {"type": "files", "forbid": "**/*.pem"}}
    )
    repo.commit()
    repo.write({"src/key.pem": "k"}).git("add", "-N", "src/key.pem")
    assert repo.validate("--staged").places() == []
    assert repo.write({"src/key.pem": None}).validate("--staged").places() == []
    repo.write({"src/key.pem": ""}).git("add", "src/key.pem")
    assert repo.validate("--staged").places() == ["src/key.pem"]


def test_the_index_before_the_first_commit(repo):
    repo.write({"src/a.py": "TODO"}).constraints(NO_TODO).git("add", "-A")
    assert repo.validate("--staged").places() == ["src/a.py:1"]


@pytest.mark.parametrize("option", [["--rev", "HEAD"], ["--staged"]])
def test_commands_are_skipped_and_it_says_so(repo, option):
    repo.write({"src/a.py": ""}).constraints(NO_TODO, COMMAND).commit()
    done = repo.validate(*option)
    assert (done.exit, done.result("cmd")["verdict"], done.json["complete"]) == (0, "skipped", False)
    assert "commands were skipped" in repo.adr("validate", *option).out
    assert not (repo.root / "ran").exists()


def test_disk_index_and_commit_give_the_same_claims(repo):
    project = Sandbox(repo.root / "in/a folder", git=False).constraints(NO_TODO)
    project.write({".adr/config.yaml": "", "src/é\tx.py": "TODO\n", "src/p.png": b"\0", "src/w.txt": "a\r\n"})
    repo.write({".gitattributes": "*.txt text eol=crlf\n"})
    (project.root / "src/link").symlink_to("w.txt")
    repo.commit()
    claims = {project.validate(*option).result()["claim"] for option in ([], ["--staged"], ["--rev", "HEAD"])}
    assert len(claims) == 1


def test_what_git_cannot_give_is_an_error(repo, tmp_path):
    repo.constraints(NO_TODO).commit()
    for options in (["--rev", "nowhere"], ["--rev", ""], ["--rev=--all"], ["--rev", "HEAD", "--staged"]):
        assert repo.adr("validate", *options).exit == 2
    assert "needs a git repository" in Sandbox(tmp_path / "plain", git=False).adr("validate", "--staged").err
