import errno
import json
import os
import stat
import subprocess

import pytest
from sandbox import ADR, NO_TODO

from adr_ledger.cli.entry import exit_status_of
from adr_ledger.repo.files import write_atomically


@pytest.fixture(autouse=True)
def passing(repo):
    repo.write({"src/a": "x\n"}).constraints(NO_TODO).commit()


def witnesses(repo):
    return sorted(path.name for path in (repo.root / ".adr/witnesses").iterdir() if path.name != ".gitignore")


def test_a_run_leaves_one_witness_and_a_clean_work_tree(repo, own_home):
    first, second = repo.validate().json["witness"], repo.validate().json["witness"]
    assert (first["run"], first["reused"], second["reused"]) == (second["run"], False, True)
    assert witnesses(repo) == [first["run"].removeprefix("blake3:") + ".intoto.jsonl"]
    assert repo.git("status", "--porcelain") == ""
    (key,) = (own_home / ".config").rglob("*.pem")
    assert stat.S_IMODE(key.stat().st_mode) == 0o600


def test_a_damaged_witness_is_not_reused(repo):
    first = repo.validate().json["witness"]
    repo.write({first["path"]: repo.read(first["path"]).split("\n", 1)[1]})
    assert repo.validate().json["witness"]["run"] != first["run"]


def test_in_ci_no_key_is_made(repo, own_home):
    assert "unsigned" in repo.adr("validate", env={"CI": "true", "ADR_SIGNING_KEY": ""}).out
    assert repo.validate("--require-signature", env={"CI": "true"}).exit == 2
    assert not (own_home / ".config").exists()


def test_eight_first_runs_at_once_share_one_key_and_tear_nothing(repo):
    arguments = [*ADR, "validate", "--format", "json"]
    processes = [subprocess.Popen(arguments, cwd=repo.root, stdout=subprocess.PIPE) for _ in range(8)]
    reports = [json.loads(process.communicate()[0]) for process in processes]
    assert len({(report["witness"]["signer"], report["results"][0]["claim"]) for report in reports}) == 1
    assert repo.adr("verify", *(f".adr/witnesses/{name}" for name in witnesses(repo))).exit == 0


def _disk_full(*arguments):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_full_disk_leaves_the_verdict_and_no_torn_file(repo, own_home, monkeypatch):
    repo.validate()
    before = witnesses(repo)
    monkeypatch.setattr(os, "fsync", _disk_full)
    done = repo.write({"src/a": "TODO"}).validate()
    assert (done.exit, done.json["witness"], witnesses(repo)) == (1, None, before)
    assert "No space left" in done.json["notices"][0]
    assert repo.validate("--require-signature").exit == 2


def test_a_failed_write_keeps_the_old_content(tmp_path, monkeypatch):
    (target := tmp_path / "folder/file").parent.mkdir()
    target.write_text("old")
    monkeypatch.setattr(os, "fsync", _disk_full)
    with pytest.raises(OSError, match="No space"):
        write_atomically(str(target), b"new")
    assert [(path.name, path.read_text()) for path in target.parent.iterdir()] == [("file", "old")]


def test_a_home_that_cannot_be_written_gives_an_unsigned_witness(repo):
    done = repo.validate(env={"HOME": str(repo.root / "src/a")})
    assert (done.exit, done.json["witness"]["signer"]) == (0, None)
    assert "no local key" in done.json["notices"][0]


def test_a_damaged_key_is_never_replaced(repo, own_home):
    repo.validate()
    (key,) = (own_home / ".config").rglob("*.pem")
    key.write_text("damaged")
    assert (repo.validate().exit, key.read_text()) == (2, "damaged")


def test_no_witness_is_written_through_a_link_out_of_the_root(repo, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (repo.root / ".adr").mkdir()
    (repo.root / ".adr/witnesses").symlink_to(outside)
    assert (repo.validate().exit, list(outside.iterdir())) == (2, [])


def test_a_report_goes_to_a_file_or_a_stream_and_never_replaces_anything_else(repo, tmp_path):
    assert [repo.validate("--output", f"json={name}").exit for name in ("-", "src")] == [2, 2]
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen(["cat", pipe], stdout=subprocess.PIPE) as reader:
        assert repo.validate("--output", f"json={pipe}").out.encode() == reader.stdout.read()


def test_a_closed_pipe_keeps_the_exit_status(repo):
    repo.write({"src/a": "TODO\n" * 5000})
    with subprocess.Popen([*ADR, "validate", "--all"], cwd=repo.root, stdout=-1, stderr=-1) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_a_fault_of_ours_exits_70_with_no_traceback(repo, monkeypatch, capsys):
    monkeypatch.setattr("adr_ledger.run.execution.prefetch", lambda *arguments: 1 / 0)
    assert exit_status_of(["validate", "--root", str(repo.root)]) == 70
    printed = capsys.readouterr()
    assert (printed.out, "ZeroDivisionError" in printed.err, "Traceback" in printed.err) == ("", True, False)
