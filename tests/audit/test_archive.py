"""`adr archive`, and `adr verify --commits`."""

import shutil

import pytest
from forgery import PASSED, envelopes, key_pair, resigned, saved, signed_run, verify
from sandbox import NO_TODO, Sandbox


@pytest.fixture
def shop(repo):
    repo.write({"src/a.py": ""}).constraints(NO_TODO).commit("start")
    repo.git("tag", "start")
    return repo


def witnessed(repo, text, *options, **how):
    repo.write({"src/a.py": text}).commit(text)
    return signed_run(repo, *options, **how)


def clone(repo, name, *options):
    repo.git("clone", "-q", *options, repo.root.as_uri(), f"../{name}")
    return Sandbox(repo.root.parent / name, git=False, decision=False)


def archived(repo):
    return repo.git("ls-tree", "-r", "--name-only", "adr-witnesses").split()


def test_archiving_touches_nothing_else_and_adds_each_run_once(shop):
    run = witnessed(shop, "one")
    shop.write({"src/a.py": "staged"}).git("add", "src")
    shop.write({"src/a.py": "not staged"})
    before = shop.git("status", "--porcelain=v2", "--branch")
    assert "Added 1 run" in shop.adr("archive").out
    tip = shop.git("rev-parse", "adr-witnesses")
    assert "Added 0 runs" in shop.adr("archive").out
    assert (shop.git("status", "--porcelain=v2", "--branch"), shop.git("rev-parse", "adr-witnesses")) == (
        before,
        tip,
    )
    assert archived(shop) == [f"{shop.git('rev-parse', 'HEAD')}/{run.name}"]


def test_a_clone_verifies_every_commit_from_the_branch(shop):
    for text in ("one", "two"):
        witnessed(shop, text)
        shop.adr("archive")
    copy = clone(shop, "copy")
    done = verify(copy, "--commits", "start..main", "--recheck")
    assert (done.exit, "2 witnesses for 2 commits" in done.out) == (0, True), done.out
    assert verify(copy, "--commits", "start..", "--branch", "another").exit == 4
    assert "(start) has no run" in verify(copy, "--commits", "main").out
    assert verify(copy, "--commits", "main..main").exit == 4
    assert "shallow" in verify(clone(shop, "shallow", "--depth=1"), "--commits", "main").err


@pytest.mark.parametrize(
    "stand_in",
    [
        lambda shop: shop.commit("bad"),
        lambda shop: witnessed(shop, "bad", "--only", "c"),
        lambda shop: witnessed(shop, "bad", key="stranger"),
        lambda shop: (shop.commit("bad"), signed_run(shop.write({"src/a.py": "uncommitted"}))),
    ],
)
def test_a_withheld_run_shows(shop, stand_in):
    witnessed(shop, "one")
    stand_in(shop)
    witnessed(shop, "three")
    done = verify(shop, "--commits", "start..HEAD")
    assert (done.exit, "(bad) has no run" in done.out, done.out.count("Missing:")) == (4, True, 1)


def test_a_run_filed_under_another_commit_does_not_count(shop):
    run = witnessed(shop, "one")
    second = shop.commit("two")
    shop.write({f"{second}/{run.name}": run.read_bytes()}).commit()
    shop.git("branch", "adr-witnesses")
    done = verify(shop, "--commits", f"{second}~..{second}")
    assert (done.exit, f"not {second}" in done.out) == (4, True)


def test_only_first_parents_need_a_run_and_any_stop_counts(shop):
    shop.git("switch", "-qc", "side")
    shop.write({"src/b.py": "TODO"}).commit()
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "side", "-m", "merge")
    signed_run(shop)
    signed_run(shop, key="stranger")
    done = verify(shop, "--commits", "start..main")
    assert (done.exit, "Set aside" in done.out) == (1, True)


def test_archives_that_diverged_are_joined(shop):
    witnessed(shop, "one")
    shop.adr("archive")
    copy = clone(shop, "copy")
    for repo in (shop, copy):
        signed_run(repo)
        repo.adr("archive")
    copy.git("fetch", "-q")
    assert copy.adr("archive").exit == 0
    copy.git("push", "-q", "origin", "adr-witnesses")
    assert len(archived(shop)) == 3


def test_what_is_never_archived(shop):
    run = witnessed(shop, "one")
    shop.git("branch", "work")
    for options, cause in [
        (["--branch", "main"], "checked out"),
        (["--branch", "work"], "not a branch of runs"),
        (["--branch", "a b"], "cannot be the name"),
        (["src/a.py"], "not an intact witness"),
    ]:
        done = shop.adr("archive", *options)
        assert (done.exit, cause in done.err) == (2, True), done.err
    shutil.rmtree(run.parent)
    shop.validate(env={"CI": "1"})
    assert "is not signed" in shop.adr("archive").err
    assert shop.git("branch", "--format=%(refname:short) %(subject)").split("\n") == ["main one", "work one"]


def test_a_damaged_copy_never_keeps_the_sound_one_out(shop):
    run = witnessed(shop, "one")
    first, *rest = envelopes(run)
    stripped = saved(shop, [first | {"signatures": []}, *rest], "stripped")
    assert "taken out" in shop.adr("archive", stripped).err
    damaged = saved(shop, [first | {"signatures": rest[0]["signatures"]}, *rest])
    assert shop.adr("archive", damaged).exit == 0  # nobody here knows the key yet
    assert "differs from another copy" in shop.adr("archive", run).err
    shop.adr("key", "trust", key_pair(shop) + ".pub")
    assert "Added 1 run" in shop.adr("archive", run).out
    assert "changed after it was signed" in shop.adr("archive", damaged).err
    run.unlink()
    assert verify(shop, "--commits", "start..").exit == 0


def test_a_file_that_names_no_commit_is_not_passed_over(shop):
    run = witnessed(shop, "one")
    for other in (saved(shop, [run.read_text()[:200]]), saved(shop, [], "empty"), "absent"):
        assert verify(shop, run, other, "--commits", "start..").exit == 4


def test_each_run_is_rechecked_against_its_own_commit(shop):
    honest = witnessed(shop, "fine")
    run = witnessed(shop, "TODO")
    lie = resigned(shop, run, claim=PASSED)
    assert verify(shop, honest, run, "--commits", "start..", "--recheck").exit == 1
    assert verify(shop, honest, lie, "--commits", "start..").exit == 0
    assert verify(shop, honest, lie, "--commits", "start..", "--recheck").exit == 4
