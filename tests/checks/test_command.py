import json
import os
import signal
import subprocess
import sys
import time

import pytest
from sandbox import ADR


def command(run, **keys):
    return {"scope": "src", "check": {"type": "command", "run": run, **keys}}


@pytest.fixture(autouse=True)
def source(repo):
    repo.write({"src/a.py": "x = 1\n"})


@pytest.mark.parametrize(
    ("constraint", "verdict", "said"),
    [
        (command("true"), "passed", None),
        (command("test -f src/a.py && ! read line"), "passed", None),
        (command(["test", "$HOME;", "=", "$HOME;"]), "passed", None),
        (command("false\necho done\n"), "violated", None),
        (command("echo 0 passed", evidence="[1-9] passed") | {"allow_empty": True}, "vacuous", "printed"),
        (command("exit 2"), "violated", None),
        (command("exit 1", violated_on=1), "violated", None),
        (command("exit 2", violated_on=1), "unevaluable", "violated_on"),
        (command("no-such-program"), "unevaluable", "not found"),
        (command(["no-such-program"]), "unevaluable", "could not start"),
        (command("./src/a.py"), "unevaluable", "not executable"),
        (command("kill -9 $$"), "unevaluable", "signal 9"),
        (command("sh -c 'kill -9 $$'; exit $?"), "unevaluable", "signal 9"),
        (command("sleep 30", timeout=0.2), "unevaluable", "timed out"),
        (command("echo more >> src/a.py"), "unevaluable", "src/a.py"),
        (command("rm src/a.py; exit 1"), "unevaluable", "src/a.py"),
        (command("echo 3 passed >&2", evidence=r"[1-9]\d* passed"), "passed", None),
        (command(r"printf '\033[1m3\033[0m passed'", evidence=r"3 passed"), "passed", None),
        (command("echo 0 passed", evidence=r"[1-9]\d* passed"), "vacuous", "printed"),
        (command("touch ran") | {"scope": "*.rs"}, "vacuous", "no file"),
    ],
)
def test_verdicts_of_a_command(repo, constraint, verdict, said):
    result = repo.judge(constraint).result()
    assert result["verdict"] == verdict
    assert said in result["reason"] if said else result["reason"] is None
    assert not (repo.root / "ran").exists()


def test_a_command_does_not_inherit_a_git_hooks_repository(repo):
    repo.constraints(command('test -z "$GIT_DIR"'))
    assert repo.validate(env={"GIT_DIR": str(repo.root / ".git")}).exit == 0


def test_commands_run_side_by_side(repo):
    waits_for = "touch {}; until [ -f {} ]; do sleep 0.02; done"
    repo.constraints(*(command(waits_for.format(a, b), timeout=20) | {"id": a} for a, b in ("ab", "ba")))
    assert repo.validate().json["summary"]["passed"] == 2


def test_a_failing_command_shows_the_end_of_bounded_output(repo, monkeypatch):
    monkeypatch.setattr("adr_ledger.repo.process.MAX_OUTPUT_BYTES", 200_000)
    out = repo.constraints(command(r"seq 300000; printf 'the \033]0;x\007end'; exit 1")).adr("validate").out
    assert "300000" in out
    assert r"the \x1b]0;x\x07end" in out
    assert len(out) < 2000


def _has_ended(pid):
    for _ in range(200):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
        if state.strip()[:1] in ("", "Z"):
            return True
        time.sleep(0.05)
    return False


def test_a_timeout_ends_the_children_too(repo):
    assert repo.judge(command("sleep 300 & echo $! > pid; wait", timeout=1)).exit == 3
    assert _has_ended(int(repo.read("pid")))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_ends_the_commands_and_writes_no_witness(repo, number):
    repo.constraints(command("sleep 300 & echo $! > draft; mv draft pid; wait"))
    with subprocess.Popen([*ADR, "validate"], cwd=repo.root, stderr=subprocess.PIPE, text=True) as process:
        while not (repo.root / "pid").exists():
            assert process.poll() is None
            time.sleep(0.02)
        os.kill(process.pid, number)
        assert (process.communicate()[1].strip(), process.returncode) == ("error: interrupted", 130)
    assert _has_ended(int(repo.read("pid")))
    assert not (repo.root / ".adr").exists()


def _prints(log):
    return command([sys.executable, "-c", f"print({json.dumps(log)!r})"], output="sarif")


def test_sarif_results_are_findings_that_a_waiver_can_cover(repo):
    def result(uri, **more):
        place = {"artifactLocation": {"uri": uri}, "region": {"startLine": 1}}
        return {
            "ruleId": "R1",
            "message": {"text": "bad"},
            "locations": [{"physicalLocation": place}],
            **more,
        }

    results = [result((repo.root / "src/a.py").as_uri()), result("./src/b%20c.py"), result("x", kind="pass")]
    constraint = _prints({"runs": [{"results": results}]})
    assert repo.judge(constraint).places() == ["src/a.py:1", "src/b c.py:1"]
    waiver = {"paths": "src/a.py", "reason": "r", "owner": "o", "expires": "2999-01-01"}
    assert repo.judge(constraint | {"waivers": waiver}).places() == ["src/b c.py:1"]


@pytest.mark.parametrize("log", ["text", {}, {"runs": []}, {"runs": [{}]}, {"runs": [{"results": [1]}]}])
def test_output_that_is_no_sarif_log_is_no_evidence(repo, log):
    assert repo.judge(_prints(log)).result()["verdict"] == "unevaluable"


def test_a_waiver_covers_a_failed_command_only_over_its_whole_scope(repo):
    repo.write({"src/b.py": ""})
    for paths, verdict in (("src/a.py", "violated"), ("src", "waived")):
        waiver = {"paths": paths, "reason": "r", "owner": "o", "expires": "2999-01-01"}
        assert repo.judge(command("false") | {"waivers": waiver}).result()["verdict"] == verdict


def test_an_explicit_key_never_meets_a_command(repo, tmp_path):
    repo.adr("key", "generate", key := tmp_path / "key")
    repo.constraints(command("touch ran"))
    for done in (repo.validate("--key", key), repo.validate(env={"ADR_SIGNING_KEY": key.read_text()})):
        assert done.exit == 2
        assert "adr sign" in done.err
    assert repo.validate("--key", key, "--skip-commands").result()["verdict"] == "skipped"
    assert not (repo.root / "ran").exists()


def test_evidence_that_any_short_line_gives_is_refused(repo):
    done = repo.judge({"check": {"type": "command", "run": "true", "evidence": "^.{0,80}$"}})
    assert (done.exit, "could never fail" in done.err) == (2, True)


@pytest.mark.parametrize("base", ["relative", "absolute", "circle"])
def test_a_sarif_path_starts_at_its_base_id(repo, base):
    top = {
        "relative": {},
        "absolute": {"uri": repo.root.as_uri() + "/"},
        "circle": {"uri": ".", "uriBaseId": "S"},
    }
    place = {"physicalLocation": {"artifactLocation": {"uri": "a.py", "uriBaseId": "S"}}}
    run = {
        "originalUriBaseIds": {"S": {"uri": "src/", "uriBaseId": "TOP"}, "TOP": top[base]},
        "results": [{"message": {"text": "bad"}, "locations": [place]}],
    }
    assert repo.judge(_prints({"runs": [run]})).places() == ["src/a.py"]


def test_an_error_behind_a_negation_names_the_way_to_accept_it(repo):
    result = repo.judge(command("! grep -r TODO gone")).result()
    assert (result["verdict"], "`{ grep -r TODO gone || true; }`" in result["reason"]) == (
        "unevaluable",
        True,
    )


def test_an_added_file_unsettles_only_the_scopes_that_take_it_in(repo):
    repo.write({"lib/a.py": "", ".gitignore": "*.log\n"})
    rules = [
        {"id": name, "scope": name, "check": {"type": "text", "forbid": "TODO"}} for name in ("src", "lib")
    ]
    done = repo.constraints(command("echo TODO | tee src/made.py lib/a.log"), *rules).validate()
    assert [done.result(name)["verdict"] for name in ("c", "src", "lib")] == ["unevaluable"] * 2 + ["passed"]
    assert "src/made.py" in done.result("src")["reason"]
