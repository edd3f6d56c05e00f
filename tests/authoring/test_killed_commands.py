"""A command that is killed between two of its files is finished by the next one."""

import json
import shutil
import subprocess
import sys

import pytest
from sandbox import ADR, Sandbox

DYING = """
import os, sys
from adr_ledger.repo import transaction
from adr_ledger.cli.entry import main

left = int(sys.argv.pop(1))
def dying(write):
    def once(*args):
        global left
        if (left := left - 1) < 0:
            os._exit(9)
        return write(*args)
    return once
transaction.put_in_place = dying(transaction.put_in_place)
main()
"""


def project(folder):
    return Sandbox(folder / "project").write(
        {
            "a.py": "eval(x)\n",
            "adr/0005-a.md": "# A\n\nStatus: Accepted\nSupersedes: ADR-6\n",
            "adr/0006-b.md": "# B\n\nStatus: Accepted\n",
            "constraints/a.yaml": json.dumps({"id": "a", "decision": "ADR-1", "kind": "hard", "rule": "A"}),
        }
    )


def kill(repo, files_written, *args):
    command = [sys.executable, "-c", DYING, str(files_written), *args]
    assert subprocess.run(command, cwd=repo.root, capture_output=True, check=False).returncode == 9


def files(repo):
    paths = (path for path in repo.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(repo.root): path.read_bytes() for path in paths}


@pytest.mark.parametrize(
    ("written", "args"), [(1, ["import"]), (6, ["init"]), (1, ["renumber", "1", "ADR-9"])]
)
def test_running_it_again_gives_what_one_whole_run_gives(tmp_path, written, args):
    whole, killed = project(tmp_path / "whole"), project(tmp_path / "killed")
    assert whole.adr(*args).exit == 0
    kill(killed, written, *args)
    assert "cut short" in killed.adr("doctor").out
    assert "cut short" in killed.adr(*args).out
    assert files(killed) == files(whole)
    assert "cut short" not in killed.adr("doctor").out


def test_an_emptied_cache_does_not_lose_the_rest_of_an_edit(tmp_path, own_home):
    whole, killed = project(tmp_path / "whole"), project(tmp_path / "killed")
    whole.adr("import")
    kill(killed, 1, "import")
    shutil.rmtree(own_home / ".cache")
    assert "cut short" in killed.adr("import").out
    assert files(killed) == files(whole)
    assert not list((own_home / ".local/state/adr-ledger").iterdir())


def test_what_was_edited_since_is_not_written_over(tmp_path):
    repo = project(tmp_path)
    kill(repo, 1, "import")
    repo.write({"decisions/ADR-0006-b.yaml": "id: ADR-0006\ntitle: Mine\nstatus: accepted\n"})
    assert "cut short" not in repo.adr("new", "C").out
    assert "Mine" in repo.read("decisions/ADR-0006-b.yaml")


def test_eight_new_decisions_at_once_get_eight_ids(repo):
    started = [
        subprocess.Popen([*ADR, "new", f"Title {n}"], cwd=repo.root, stdout=subprocess.DEVNULL)
        for n in range(8)
    ]
    assert [process.wait() for process in started] == [0] * 8
    assert len(repo.adr("list", "--format", "json").json["decisions"]) == 9


def test_a_dry_run_finishes_nothing(tmp_path):
    repo = project(tmp_path)
    kill(repo, 1, "import")
    before = files(repo)
    repo.adr("import", "--dry-run")
    assert files(repo) == before
