"""Commands that write, when they are killed, run side by side, or meet a full disk."""

import errno
import itertools
import os
import shutil
import signal
import time

import pytest
from change_sandbox import REVISED, branch
from sandbox import NO_TODO

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

TENSION = """\
- id: t{}
  decision: ADR-1
  kind: tension
  rule: A rule.
  scope: src/old
  poles:
    todo: {{means: Notes, measure: {{type: text, count: TODO}}}}
    done: {{means: Work}}
"""
OLD = NO_TODO | {"scope": "src/old"}
REVIEW = {"id": "seen", "scope": "src/b.py", "check": {"type": "review", "by": "security"}}
COMMANDS = {
    "validate": "validate",
    "baseline": "baseline c t0",
    "mv": "mv src/old src/new",
    "trust": "key trust ../bob.pub",
    "attest": "attest seen --key ../ann",
    "approve": "approve --base main --key ../ann",
}


@pytest.fixture
def shop(repo):
    for name in ("ann", "bob"):
        repo.adr("key", "generate", f"../{name}")
    repo.adr("key", "trust", "../ann.pub", "--role", "approver,security")
    repo.write({"src/old/a.py": "TODO\n", "src/b.py": "b\n"}).constraints(OLD, REVIEW)
    repo.write({"constraints/tensions.yaml": "".join(map(TENSION.format, range(8)))}).adr("baseline", "c")
    branch(repo).constraints(OLD | REVISED | {"allow_empty": True}, REVIEW)
    return repo.write({"src/old/a.py": "TODO TODO\n"})


def ledger_of(repo):
    patterns = ("constraints/*.yaml", ".adr/baselines/*.txt", ".adr/trust.yaml")
    return {path: path.read_bytes() for pattern in patterns for path in repo.root.glob(pattern)}


def judgement(repo):
    report = repo.validate("--base", "main").json
    return [each["verdict"] for each in report["results"]], [each["recorded"] for each in report["changes"]]


def started(repo, arguments, prepare):
    if not (child := os.fork()):
        status = 70
        try:
            prepare()
            status = repo.adr(*arguments).exit
        finally:
            os._exit(status)
    return child


def status_of(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def before_each(names, act, patch=setattr):
    def preceded(function):
        return lambda *arguments: (act(), function(*arguments))[1]

    for name in names:
        patch(os, name, preceded(getattr(os, name)))


def die_at(step):
    steps = itertools.count()
    before_each(["replace", "link"], lambda: next(steps) == step and os.kill(os.getpid(), signal.SIGKILL))


@pytest.mark.parametrize("name", COMMANDS)
def test_killed_at_any_write_it_tears_nothing_and_a_second_run_finishes(shop, own_home, tmp_path, name):
    arguments, key = COMMANDS[name].split(), own_home / ".config/adr-ledger/key.pem"
    if name == "mv":
        shop.git("mv", "src/old", "src/new")
    shutil.copytree(shop.root, tmp_path / "before")
    before, status = ledger_of(shop), shop.adr(*arguments).exit
    after, expected = ledger_of(shop), judgement(shop)
    for step in itertools.count():
        for folder in (shop.root, own_home):
            shutil.rmtree(folder)
        shutil.copytree(tmp_path / "before", shop.root)
        own_home.mkdir()
        if status_of(started(shop, arguments, lambda step=step: die_at(step))) != -signal.SIGKILL:
            break
        assert all(data in (before.get(path), after[path]) for path, data in ledger_of(shop).items())
        made = key.read_bytes() if key.exists() else None
        assert shop.adr(*arguments).exit == status
        assert (ledger_of(shop), judgement(shop)) == (after, expected)
        assert made in (None, key.read_bytes())
    assert step


@pytest.mark.parametrize("name", ["baseline", "mv"])
def test_a_disk_that_fills_after_the_first_file_changes_none(shop, monkeypatch, name):
    def fill():
        if next(writes):
            raise OSError(errno.ENOSPC, "No space left on device")

    if name == "mv":
        shop.git("mv", "src/old", "src/new")
    before, writes = ledger_of(shop), itertools.count()
    before_each(["fsync"], fill, monkeypatch.setattr)
    done = shop.adr(*COMMANDS[name].split())
    assert (done.exit, "No space left" in done.err, ledger_of(shop)) == (2, True, before)
    assert not list(shop.root.rglob("*.tmp"))


def all_at_once(repo, commands):
    def dawdle():  # so that, but for the lock, each reads before any writes
        before_each(["replace"], lambda: time.sleep(0.03))

    return {status_of(child) for child in [started(repo, each, dawdle) for each in commands]}


def test_eight_references_recorded_at_once_are_all_kept(shop):
    assert all_at_once(shop, [["baseline", f"t{number}"] for number in range(8)]) == {0}
    assert shop.read("constraints/tensions.yaml").count("reference") == 8


def test_a_revocation_and_new_keys_at_once_are_all_kept(shop):
    for number in range(7):
        shop.adr("key", "generate", f"../key{number}")
    commands = [["key", "revoke", "ann"], *(["key", "trust", f"../key{number}.pub"] for number in range(7))]
    assert all_at_once(shop, commands) == {0}
    text = shop.read(".adr/trust.yaml")
    assert (text.count("name:"), text.count("revoked: true")) == (8, 1)


def test_an_edited_file_keeps_its_permissions(shop):
    (file := shop.root / "constraints/tensions.yaml").chmod(0o640)
    assert (shop.adr("baseline", "t0").exit, file.stat().st_mode & 0o777) == (0, 0o640)
