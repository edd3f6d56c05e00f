import json
import signal
import subprocess
import time

import pytest
from sandbox import ADR, NO_TODO

from adr_ledger.query.watch import Watcher, as_json_lines, as_text


@pytest.fixture
def shop(repo):
    return repo.write({"src/a.py": "x\n", ".gitignore": "build\n"}).constraints(NO_TODO)


def started(repo, **options):
    watcher = Watcher(str(repo.root), **options)
    assert watcher.check().run
    return watcher


def moved(watcher):
    events = [json.loads(line) for line in as_json_lines(watcher.check()).splitlines()]
    assert events.pop()["event"] == "checked"
    return [(e["constraint"], e["before"], e["verdict"], len(e["new"]), len(e["fixed"])) for e in events]


def command(run):
    return {"scope": "src", "check": {"type": "command", "run": f"echo >> ../ran; {run}"}}


def times_run(repo):
    return len((repo.root.parent / "ran").read_text())


def test_only_what_moved_is_told(shop):
    watcher = started(shop)
    assert watcher.check() is None
    shop.write({"src/a.py": "TODO\n"})
    assert moved(watcher) == [("c", "passed", "violated", 1, 0)]
    shop.write({"src/a.py": "\n\nTODO\n", "src/b.py": "x"})
    assert watcher.check() is None
    shop.write({"src/a.py": None, "src/b.py": "TODO TODO"})
    assert moved(watcher) == [("c", "violated", "violated", 2, 1)]
    shop.constraints(NO_TODO | {"id": "d", "scope": ".gitignore"})
    assert moved(watcher) == [("d", None, "passed", 0, 0), ("c", "violated", None, 0, 0)]
    assert not (shop.root / ".adr").exists()


def test_a_finding_that_is_waived_or_unread_is_not_fixed(shop):
    watcher = started(shop.write({"src/a.py": "TODO", "src/b.dat": "TODO"}))
    shop.write({"src/b.dat": b"\0TODO"})
    shop.constraints(
        NO_TODO | {"waivers": [{"paths": "src", "reason": "r", "owner": "o", "expires": "2999-01-01"}]}
    )
    assert moved(watcher) == [("c", "violated", "waived", 0, 0)]


def test_a_tensions_counts_are_a_move(shop):
    poles = {"a": {"means": "a", "measure": {"type": "text", "count": "x"}}, "b": {"means": "b"}}
    shop.constraints(
        {"kind": "tension", "scope": "src", "poles": poles, "reference": {"a": 1}, "tolerance": 100}
    )
    watcher = started(shop)
    shop.write({"src/a.py": "xx"})
    assert "c steady: moved 100%: a 2 (reference 1)" in as_text(
        watcher.check(), "", colour=False, in_full=False
    )


def test_a_broken_ledger_is_told_once_and_outlived(shop):
    watcher = started(shop)
    shop.write({"constraints/\x1b[2J.yaml": "["})
    text = as_text(watcher.check(), "", colour=False, in_full=False)
    assert "not checked" in text
    assert "\x1b" not in text
    shop.write({"src/a.py": "TODO"})
    assert watcher.is_due({"src/a.py"})
    assert watcher.check() is None
    shop.write({"constraints/\x1b[2J.yaml": None})
    assert moved(watcher) == [("c", "passed", "violated", 1, 0)]


def test_which_changes_are_worth_a_check(shop):
    watcher = started(shop)
    shop.write({"build/out": ""})
    for path in ("build/out", ".git/HEAD", ".adr/witnesses/x.intoto.jsonl", "src/.a.py.swp"):
        assert not watcher.is_due({path}), path
    assert not watcher.is_due(set())
    for path in ("src/a.py", "src", "constraints/new.yaml", ".adr/baselines/c.txt", ".gitignore"):
        assert watcher.is_due({path}), path
    shop.write({"new/b.py": ""})
    assert watcher.is_due({"new"})


def test_a_new_day_is_worth_a_check(shop, monkeypatch):
    watcher, tomorrow = started(shop), time.gmtime(time.time() + 24 * 60 * 60)
    monkeypatch.setattr(time, "gmtime", lambda: tomorrow)
    assert watcher.is_due(set())


def test_a_command_gets_its_result_from_another_terminal(shop):
    watcher = started(shop.constraints(command("true")))
    assert watcher.is_due({shop.validate().json["witness"]["path"]})
    assert moved(watcher) == [("c", "skipped", "passed", 0, 0)]
    shop.write({"src/a.py": "y"})
    text = as_text(watcher.check(), "", colour=False, in_full=False)
    assert "c passed -> skipped" in text
    assert "continue: 1 skipped (incomplete" in text
    assert times_run(shop) == 1


def test_a_command_runs_again_only_when_its_scope_changes(shop):
    watcher = started(shop.constraints(command("echo >> log; grep -q x src/a.py")), run_commands=True)
    assert (watcher.check(), times_run(shop)) == (None, 1)
    shop.write({"src/a.py": "y"})
    assert (moved(watcher), times_run(shop)) == ([("c", "passed", "violated", 1, 0)], 2)


def test_a_command_that_writes_in_its_own_scope_starts_no_loop(shop):
    watcher = Watcher(str(shop.constraints(command("echo >> src/a.py")).root), run_commands=True)
    assert moved(watcher) == [("c", None, "unevaluable", 0, 0)]
    assert (watcher.check(), times_run(shop)) == (None, 2)


def test_as_a_process_with_its_log_in_the_scope(shop):
    log = shop.root / "src/watch.log"

    def events_once(count):
        for _ in range(1200):
            if len(lines := log.read_text().split("\n")[:-1]) >= count:
                return [json.loads(line) for line in lines]
            assert process.poll() is None
            time.sleep(0.05)
        raise AssertionError(lines)

    with log.open("w") as stream:
        process = subprocess.Popen(
            [*ADR, "watch", "--format", "json"], cwd=shop.root, stdout=stream, stderr=subprocess.PIPE
        )
    try:
        assert events_once(1)[0]["directive"] == "continue"
        shop.write({"src/new/caf\udce9.py": "TODO"})
        assert events_once(3)[1]["verdict"] == "violated"
        time.sleep(0.5)  # the log now matches too, and a loop would show in this time
    finally:
        process.send_signal(signal.SIGTERM)
        _, complaints = process.communicate(timeout=60)
    assert (process.returncode, complaints, len(events_once(3))) == (130, b"", 3)
