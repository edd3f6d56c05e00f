import os
import shutil
import subprocess
import sys
import unicodedata

import pytest
from sandbox import ADR, DECISION, NO_TODO, Sandbox


def test_only_the_repositorys_own_ignore_files_count(repo, own_home):
    (own_home / ".gitconfig").write_text(f"[core]\nexcludesFile = {own_home}/ignore\n")
    (own_home / "ignore").write_text("global\n")
    repo.write({"src/tracked.gen": "TODO", "src/deleted": "TODO"}).commit()
    repo.write({".gitignore": "*.gen\n", ".git/info/exclude": "local\n", "src/deleted": None})
    files = dict.fromkeys(["src/new.gen", "src/global", "src/local"], "TODO")
    assert repo.judge(NO_TODO, files).places() == ["src/global:1", "src/local:1", "src/tracked.gen:1"]


def test_a_ledger_in_a_subfolder_obeys_ignore_files_above_it(repo):
    app = Sandbox(repo.root / "app", git=False).write(
        {".adr/config.yaml": "", "src/a": "TODO", "src/b.gen": "TODO"}
    )
    repo.write({".gitignore": "*.gen\n"})
    assert app.judge(NO_TODO).places() == ["src/a:1"]
    repo.commit()
    assert repo.write({"elsewhere": ""}) and app.validate().json["dirty"] is False


@pytest.mark.parametrize(
    "marks", [["skip-worktree"], ["assume-unchanged"], ["skip-worktree", "assume-unchanged"]]
)
def test_an_edit_that_git_was_told_to_overlook_is_dirty(repo, marks):
    repo.write({"src/a": "TODO"}).constraints(NO_TODO).commit()
    for mark in marks:
        repo.git("update-index", f"--{mark}", "src/a")
    assert repo.validate().json["dirty"] is False
    assert repo.write({"src/a": "mended on disk only"}).validate().json["dirty"] is True
    (repo.write({"src/a": None}).root / "src/a").symlink_to("nothing")
    assert repo.validate().json["dirty"] is True


@pytest.mark.parametrize("mark", ["skip-worktree", "assume-unchanged"])
def test_an_edit_that_git_was_told_to_overlook_is_a_change(repo, mark):
    frozen = {"id": "frozen", "check": {"type": "changes", "forbid": "src/*"}}
    repo.write({"src/a": "", "src/b": ""}).constraints(NO_TODO, frozen).commit()
    repo.git("update-index", f"--{mark}", "src/a", "src/b")
    repo.write({"src/a": "TODO"})
    assert repo.validate("--changed").places() == ["src/a:1"]
    assert repo.validate("--base", "main").places("frozen") == ["src/a"]


@pytest.mark.parametrize(("mark", "changed"), [("assume-unchanged", ["src/a"]), ("skip-worktree", [])])
def test_a_missing_file_is_deleted_unless_it_is_not_checked_out(repo, mark, changed):
    repo.write({"src/a": "", "src/b": ""}).constraints(
        {"check": {"type": "changes", "forbid": "src/*"}}
    ).commit()
    repo.git("update-index", f"--{mark}", "src/a")
    assert repo.write({"src/a": None}).validate("--base", "main").places() == changed


def test_links_submodules_and_pipes_are_listed_and_never_followed(repo, tmp_path):
    outside = Sandbox(tmp_path / "outside", decision=False).write({"secret": "TODO"})
    outside.commit()
    repo.write({"src/a": "", "src/was/secret": ""})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(outside.root), "src/module")
    repo.commit()
    repo.write({"src/was/secret": None})
    (repo.root / "src/was").rmdir()
    (repo.root / "src/was").symlink_to(outside.root)
    (repo.root / "src/link").symlink_to(outside.root / "secret")
    Sandbox(repo.root / "src/nested").write({"b": "TODO"})
    result = repo.judge(NO_TODO).result()
    unread = {entry["path"]: entry["cause"] for entry in result["scope"]["unread"]}
    assert unread == {
        "src/link": "link",
        "src/module": "submodule",
        "src/nested": "submodule",
        "src/was": "link",
        "src/was/secret": "link",
    }
    assert result["verdict"] == "passed"


def test_a_submodule_that_a_wildcard_reaches_into_is_listed(repo):
    Sandbox(repo.root / "lib/nested").write({"b.py": "TODO"})
    for scope, listed in (("*.py", 1), ("./*.py", 0), ({"include": "*.py", "exclude": "lib/nested/**"}, 0)):
        assert len(repo.judge(NO_TODO | {"scope": scope}, {"a.py": ""}).result()["scope"]["unread"]) == listed


@pytest.mark.parametrize("state", ["tracked", "untracked", "outside git"])
@pytest.mark.parametrize("locked", ["src/s", "src/s/b.py"])
def test_what_may_not_be_read_is_no_evidence(tmp_path, state, locked):
    # Root reads everything unless it gives up that right.
    as_a_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    if as_a_user and (not shutil.which("setpriv") or subprocess.run([*as_a_user, "true"]).returncode):
        pytest.skip("root cannot give up its rights here")
    repo = Sandbox(tmp_path / "project", git=state != "outside git")
    repo.write({"src/a.py": "", "src/s/b.py": "TODO"}).constraints(NO_TODO | {"scope": "*.py"})
    if state == "tracked":
        repo.commit()
    (repo.root / locked).chmod(0)
    done = subprocess.run([*as_a_user, *ADR, "validate"], cwd=repo.root, capture_output=True, text=True)
    (repo.root / locked).chmod(0o700)
    assert (done.returncode, "no permission" in done.stdout) == (3, True)


def test_a_pipe_does_not_hang_a_run_outside_git(tmp_path):
    folder = Sandbox(tmp_path / "plain", git=False).write({"src/a": ""})
    os.mkfifo(folder.root / "src/pipe")
    assert folder.judge(NO_TODO).result()["verdict"] == "unevaluable"


def test_a_sparse_checkout_is_no_evidence_for_what_it_lacks(repo):
    repo.write({"src/in/a": "", "src/out/b": "TODO"}).constraints(NO_TODO).commit()
    repo.git("sparse-checkout", "set", "src/in", "decisions", "constraints")
    assert "not checked out" in repo.validate().result()["reason"]
    assert repo.validate("--rev", "HEAD").places() == ["src/out/b:1"]


def test_a_sparse_checkout_does_not_drop_part_of_the_ledger(repo):
    repo.write({"src/a": "", "constraints/team/x.yaml": "[]"}).constraints(NO_TODO).commit()
    repo.git("sparse-checkout", "set", "src", "decisions", "constraints/other")
    done = repo.validate()
    assert (done.exit, "constraints/team/x.yaml" in done.err) == (2, True)


def test_a_clone_with_autocrlf_gives_the_same_claims(repo, tmp_path):
    files = {f"src/{n}": f"line\n{n}\n" for n in range(12)} | {"src/committed-as-crlf": "a\r\n"}
    repo.write(files).constraints(
        NO_TODO, {"id": "d", "scope": "src", "check": {"type": "size", "max_bytes": 8}}
    )
    repo.commit()
    repo.git("clone", "-q", "--config", "core.autocrlf=true", ".", str(tmp_path / "windows"))
    clone = Sandbox(tmp_path / "windows", git=False, decision=False)
    assert (clone.root / "src/0").read_bytes() == b"line\r\n0\r\n"
    assert clone.validate().json["results"] == repo.validate().json["results"]


def test_a_linked_worktree_and_a_shallow_clone(repo, tmp_path):
    commit = repo.write({"src/a": "TODO"}).constraints(NO_TODO).commit()
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    repo.git("clone", "-q", "--depth", "1", repo.root.as_uri(), str(tmp_path / "shallow"))
    for name in ("linked", "shallow"):
        done = Sandbox(tmp_path / name, git=False, decision=False).validate(cwd="src")
        assert (done.places(), done.json["commit"], done.json["dirty"]) == (["src/a:1"], commit, False)


@pytest.mark.parametrize("edit", [{"src/a": "edited"}, {"src/a": None}, {"new": ""}])
def test_any_difference_from_the_commit_is_dirty(repo, edit):
    repo.write({"src/a": "", "src/b": ""}).constraints(NO_TODO).commit()
    os.utime(repo.root / "src/b", (0, 0))
    assert not repo.validate().json["dirty"]
    assert repo.write(edit).validate().json["dirty"]
    assert not repo.validate("--staged").json["dirty"]
    repo.git("add", "-A")
    assert repo.validate().json["dirty"]
    assert repo.validate("--staged").json["dirty"]


def test_a_replaced_commit_is_judged_as_it_is(repo):
    repo.write({"src/a": ""}).constraints(NO_TODO).commit()
    repo.write({"src/a": "TODO"}).commit()
    repo.git("replace", "HEAD", "HEAD~")
    assert repo.validate("--rev", "HEAD").exit == 1


def test_a_repository_with_no_commit(repo):
    report = repo.write({"src/a": "TODO"}).constraints(NO_TODO).validate("--changed").json
    assert (report["commit"], report["dirty"], report["summary"]["violated"]) == (None, True, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("locale", [{}, {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}])
def test_names_that_are_odd_or_not_utf8(repo, locale):
    names = ["src/caf\udce9", "src/line\nbreak", "src/\x1b[31m", unicodedata.normalize("NFD", "src/é/a")]
    repo.write(dict.fromkeys(names, "TODO")).constraints(NO_TODO, NO_TODO | {"id": "d", "scope": "src/é"})
    done = repo.process("validate", "--format", "json", env=locale)
    assert (done.places(), done.places("d")) == (sorted(f"{name}:1" for name in names), [names[3] + ":1"])
    assert "\x1b" not in repo.process("validate", env=locale).out


def test_inside_a_hook_of_a_linked_worktree_with_the_ledger_in_a_subfolder(repo, tmp_path):
    repo.write({"app/.adr/config.yaml": "", "app/decisions/1.yaml": DECISION, "app/src/a": ""})
    Sandbox(repo.root / "app", git=False).constraints(NO_TODO)
    repo.commit()
    repo.write({".git/hooks/pre-commit": f"#!/bin/sh\ncd app && exec {' '.join(ADR)} validate --staged\n"})
    (repo.root / ".git/hooks/pre-commit").chmod(0o755)
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    for root in (repo.root, tmp_path / "linked"):
        for text, status in (("TODO", 1), ("fine", 0)):
            (root / "app/src/a").write_text(text)
            done = subprocess.run(["git", "commit", "-am", "m"], cwd=root, capture_output=True, text=True)
            assert (done.returncode, "src/a:1:1" in done.stderr) == (status, bool(status)), done.stderr


def test_without_git_a_repository_gets_a_message_and_a_plain_folder_works(repo, tmp_path):
    done = repo.constraints(NO_TODO).validate(env={"PATH": str(tmp_path)})
    assert (done.exit, "git is needed" in done.err) == (2, True)
    plain = Sandbox(tmp_path / "plain", git=False).write({"src/a": "TODO"}).constraints(NO_TODO)
    assert plain.validate(env={"PATH": str(tmp_path)}).exit == 1
