"""Which git is run, and what is said when it cannot be used."""

import os

import pytest
from sandbox import NO_TODO

from adr_ledger.repo import git

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins for git are shell scripts")


def write_git(folder, script):
    folder.mkdir(exist_ok=True)
    (folder / "git").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "git").chmod(0o755)


@pytest.fixture
def project(repo):
    repo.write({"src/a.py": "a\n"}).constraints(NO_TODO).commit()
    return repo


@pytest.mark.parametrize("entry", ["", "."])
def test_a_git_in_the_project_is_not_run(project, entry):
    write_git(project.root, "echo > ran; exit 1")
    assert project.validate(env={"PATH": f"{entry}:{os.environ['PATH']}"}).exit == 0
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize("command", [["validate"], ["validate", "--rev", "HEAD"], ["history"]])
@pytest.mark.parametrize("version", ["1.40.0", "2.9.5", "2.31.1.windows.1", "2.24.3 (Apple Git-128)"])
def test_an_old_git_is_refused_by_name(project, tmp_path, command, version):
    write_git(tmp_path / "old", f"echo 'git version {version}'")
    done = project.adr(*command, env={"PATH": str(tmp_path / "old")})
    assert done.exit == 2
    assert f"git 2.32 or later is needed, and {tmp_path}/old/git is git version {version}" in done.err


@pytest.mark.parametrize("options", [[], ["--rev", "HEAD"], ["--base", "main"], ["--staged"]])
def test_a_repository_of_another_user_gets_the_advice_of_git(project, options):
    strange = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_NOSYSTEM": "1"}
    done = project.validate(*options, env=strange)
    assert (done.exit, "safe.directory" in done.err) == (2, True)


@pytest.mark.parametrize("revision", ["nowhere", "@{upstream}", "HEAD@{99}", "--all"])
def test_a_wrong_revision_names_no_commit(project, revision):
    assert git.commit_id(str(project.root), revision) is None
