"""Honest witnesses verify whatever form git gives their files, and whichever version of a check made them."""

import shutil
import tarfile

import pytest
from forgery import PASSED, resigned, signed_run, statements, verify
from sandbox import NO_TODO, Sandbox


def recheck(repo, *options):
    return verify(repo, "--commits", "HEAD", "--recheck", *options)


def causes(done):
    return [each["cause"] for each in done.json["witnesses"][0]["comparison"]["differences"]]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_lfs_files(repo):
    repo.git("lfs", "install", "--local")
    repo.write({".gitattributes": "*.csv filter=lfs -text\n", "src/a.csv": "TODO\n", "src/b.py": "b\n"})
    repo.constraints(NO_TODO).commit()
    assert repo.git("show", "HEAD:src/a.csv").startswith("version https://git-lfs")
    run = signed_run(repo)
    assert recheck(repo).exit == 1
    assert recheck(repo, resigned(repo, run, claim=PASSED)).exit == 4
    assert recheck(repo, signed_run(repo, "--rev", "HEAD")).exit == 0  # this one is about the pointer

    (stored,) = repo.root.glob(".git/lfs/objects/*/*/*")
    stored.chmod(0o600)
    stored.write_text("fine\n")
    assert recheck(repo, run).exit == 4
    stored.unlink()
    done = recheck(repo, run)
    assert (done.exit, "git lfs fetch" in done.out) == (4, True)


@pytest.mark.parametrize("folder", [".", "part"])
@pytest.mark.parametrize(
    ("attributes", "content"),
    [
        ("working-tree-encoding=UTF-16LE-BOM eol=crlf", "\ufeffé\r\n".encode("utf-16-le")),
        ("working-tree-encoding=ISO-8859-1 eol=crlf", b"\xe9\r\n"),
        ("working-tree-encoding=SHIFT-JIS", "あ\n".encode("shift-jis")),
    ],
)
def test_a_working_tree_encoding(repo, folder, attributes, content):
    repo.write({".gitattributes": f"*.ps1 text {attributes}\n"})
    Sandbox(repo.root / folder, git=False).write({"src/a.ps1": content}).constraints(NO_TODO)
    repo.commit()
    run = repo.root / folder / signed_run(repo, "--root", folder).relative_to(repo.root)
    assert recheck(repo, "--root", folder).exit == 0
    repo.write({f"{folder}/src/a.ps1": b""}).commit()
    assert verify(repo, run, "--root", folder, "--rev", "HEAD").exit == 4


def test_an_archive_with_crlf(repo, tmp_path):
    repo.write({".gitattributes": "*.bat text eol=crlf\n", "src/a.bat": "a\r\n", "src/b.py": "b\n"})
    repo.constraints(NO_TODO).commit()
    run = signed_run(repo)
    repo.git("archive", "HEAD", "-o", "../source.tar")
    with tarfile.open(tmp_path / "source.tar") as archive:
        files = {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
    source = Sandbox(tmp_path / "source", git=False).write(files)
    assert files["src/a.bat"] == b"a\r\n"
    assert verify(repo, run, "--against", source.root, "--recheck").exit == 0
    assert verify(repo, run, "--against", source.write({"src/b.py": "b\r\n"}).root).exit == 4


def test_a_changed_check_is_told_from_a_false_claim(repo):
    repo.write({"src/a.py": "TODO TODO\n"}).constraints(NO_TODO).commit()
    run = signed_run(repo)
    claim = statements(run)[0]["predicate"]["claim"]
    older, fewer = {"semantics": 1}, {"findings": claim["findings"] | {"count": 1}}
    other_files = {"scope": claim["scope"] | {"files": 7, "manifest": "blake3:" + "0" * 64}}

    def result(changes, option="--recheck", **observed):
        forged = resigned(repo, run, claim=changes, observed=observed)
        done = verify(repo, forged, option, "--format", "json")
        return done.exit, causes(done)

    assert result(older | fewer) == result(older | other_files) == (1, [])
    assert result(fewer) == result(PASSED) == (4, ["false-claim"])
    assert result(older | PASSED) == (4, ["changed-check"])
    assert result(other_files) == (4, ["files"])
    # Only a recheck, and the witnessed commit, can make up for a list of files that cannot be made again.
    assert result(older | other_files, "--rev=HEAD") == (4, ["changed-check"])
    assert result(older | other_files, commit=None) == (4, ["changed-check"])
    repo.write({"src/a.py": "TODO\n"})
    assert result(older | other_files) == result(older) == (4, ["files"])
