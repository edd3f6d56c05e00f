import os
import re

import pytest

from adr_ledger.query.current import current_run
from adr_ledger.run.project import open_project

COMMAND = {"scope": "src", "check": {"type": "command", "run": "echo >> ../ran; ! grep -rq BAD src"}}
WAIVER = {"paths": "src", "reason": "r", "owner": "o", "expires": "2999-01-01"}
TENSION = {
    "kind": "tension",
    "scope": "src",
    "poles": {
        "a": {"means": "a", "measure": {"type": "text", "count": "x"}},
        "b": {"means": "b", "measure": {"type": "command", "run": "echo >> ../ran; echo 3"}},
    },
    "reference": {"a": 1, "b": 1},
}


@pytest.fixture
def shop(repo):
    return repo.write({"src/a.py": "x\n"}).constraints(COMMAND)


def now(repo, **options):
    return current_run(open_project(str(repo.root)), **options)


def times_run(repo):
    log = repo.root.parent / "ran"
    return len(log.read_text()) if log.exists() else 0


@pytest.mark.parametrize("args", [["coverage"], ["backlog"], ["query", "SELECT * FROM constraints"]])
def test_no_command_runs_unless_asked(shop, args):
    done = shop.adr(*args)
    assert "no current result for 1 command (c)" in done.out + done.err
    assert times_run(shop) == 0
    assert shop.adr(*args, "--run-commands").exit == 0
    assert times_run(shop) == 1
    assert not (shop.root / ".adr").exists()


@pytest.mark.parametrize(
    ("constraint", "text", "verdict"),
    [
        (COMMAND, "x", "passed"),
        (COMMAND, "BAD", "violated"),
        (COMMAND | {"waivers": [WAIVER]}, "BAD", "waived"),
        (COMMAND | {"scope": ["src", "gone"]}, "x", "vacuous"),
        (COMMAND | {"check": {"type": "command", "run": "echo >> ../ran; exit 127"}}, "x", "unevaluable"),
        (TENSION, "x", "drifted"),
    ],
)
def test_the_last_result_is_reused(repo, constraint, text, verdict):
    stored = repo.judge(constraint, {"src/a.py": text}).result()
    repo.write({"README.md": "outside the scope"}).validate("--skip-commands")
    run = now(repo)
    (result,) = run.results
    assert (result.verdict, result.claim, times_run(repo), run.complete) == (
        verdict,
        stored["claim"],
        1,
        True,
    )
    assert (result.reading and result.reading._asdict()) == stored["reading"]
    assert [bool(f.covered) for f in result.outcome.findings] == [f["waived"] for f in stored["findings"]]
    assert result.outcome.stale == ()
    assert "from the run of" in result.reason


@pytest.mark.parametrize(
    "change",
    [
        lambda repo: repo.write({"src/a.py": "BAD\n"}),
        lambda repo: repo.write({"src/b.py": ""}),
        lambda repo: repo.write({"src/a.py": None, "src/b.py": "x\n"}),
        lambda repo: repo.constraints(COMMAND | {"check": {"type": "command", "run": "false"}}),
        lambda repo: repo.constraints(COMMAND | {"waivers": [WAIVER]}),
        lambda repo: repo.write({".adr/baselines/c.txt": "src/a.py\t0123456789abcdef\t1\n"}),
    ],
)
def test_a_change_voids_the_last_result(shop, change):
    shop.validate()
    run = now(change(shop))
    assert (run.results[0].verdict, run.complete) == ("skipped", False)
    assert "changed since" in run.results[0].reason
    assert shop.adr("coverage", "--fail-under", "1").exit == 1


def test_an_older_pass_does_not_hide_a_later_failure(shop):
    shop.constraints(COMMAND | {"check": {"type": "command", "run": "test ! -e flag"}}).validate()
    shop.write({"flag": ""}).validate()
    assert now(shop).results[0].verdict == "violated"


def test_a_damaged_witness_gives_no_result_even_once_cached(shop):
    path = shop.root / shop.validate().json["witness"]["path"]
    assert now(shop).results[0].verdict == "passed"
    path.write_bytes(path.read_bytes().split(b"\n", 1)[1])
    assert now(shop).results[0].verdict == "skipped"


def test_an_unsigned_run_in_ci_is_reused(shop):
    shop.validate(env={"CI": "1"})
    report = shop.adr("coverage", "--format", "json", env={"CI": "1"}).json
    assert (report["asserted"], report["recomputed"], report["examined_files"]) == (1, 0, 1)


@pytest.mark.parametrize("name", ["coverage", "watch"])
def test_commands_never_meet_an_explicit_key(shop, tmp_path, name):
    shop.adr("key", "generate", tmp_path / "key")
    done = shop.adr(name, "--run-commands", env={"ADR_SIGNING_KEY": (tmp_path / "key").read_text()})
    assert (done.exit, "explicit key" in done.err, times_run(shop)) == (2, True, 0)


def test_only_a_witness_that_this_user_signed_is_believed(shop, tmp_path):
    shop.validate(env={"XDG_CONFIG_HOME": str(tmp_path / "stranger")})
    shop.validate(env={"CI": "1"})
    assert now(shop).results[0].verdict == "skipped"
    path = shop.root / shop.validate().json["witness"]["path"]
    assert now(shop).results[0].verdict == "passed"
    path.write_text(re.sub(r'(?<="sig":)\s*"[^"]+"', f'"{"A" * 86}=="', path.read_text()))
    assert now(shop).results[0].verdict == "skipped"


def test_a_witness_that_a_change_brings_along_is_not_believed_in_ci(shop):
    shop.git("add", "-f", shop.validate(env={"CI": "1"}).json["witness"]["path"])
    assert shop.adr("coverage", "--fail-under", "1", env={"CI": "1"}).exit == 1


def test_the_summary_of_a_deleted_witness_is_forgotten(shop, own_home):
    path = shop.root / shop.validate().json["witness"]["path"]
    now(shop)
    (summary,) = own_home.glob("**/runs/*")
    path.unlink()
    os.utime(summary, (0, 0))
    now(shop)
    assert not summary.exists()


@pytest.mark.parametrize("place", [0, 4])
def test_from_takes_all_that_a_shell_expands(shop, place):
    paths = [shop.write({"src/a.py": text}).validate().json["witness"]["path"] for text in "abcd"]
    args = ["--from", *paths[:3], "--format", "json"]
    args.insert(place, "SELECT count(*) AS n FROM runs")
    assert shop.adr("query", *args).json == [{"n": 3}]
    assert shop.adr("backlog", "--from", *paths).exit == 0
