"""The action, the workflows, the GitLab job and the pre-commit hooks: linted, and their scripts run."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from forgery import statements
from ruamel.yaml import YAML
from sandbox import NO_TODO, Sandbox

TOP = Path(__file__).parents[2]
SIMPLE = TOP / "src/adr_ledger/authoring/templates/github-workflow.yml"
SIGNED, GITLAB = TOP / "docs/ci/github-signed.yml", TOP / "docs/ci/gitlab.yml"
ACTION, HOOKS = TOP / "action.yml", TOP / ".pre-commit-hooks.yaml"
OWN = TOP / ".github/workflows/tests.yml"
SIZE = {"id": "size", "scope": "src", "check": {"type": "size", "max_lines": 99}}


def load(path):
    return YAML(typ="safe", pure=True).load(path)


def needs(module):
    return pytest.mark.skipif(not importlib.util.find_spec(module), reason=f"needs {module}")


def run(command, cwd, **env):
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    env = os.environ | {"PATH": path} | {name: str(value) for name, value in env.items()}
    return subprocess.run(
        command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def shell(script, repo, **env):
    return run(["bash", "-eo", "pipefail", "-c", script], repo.root, CI="true", **env)


def step(steps, name, repo, **env):
    """Runs one step's script, with the variables that the step declares empty unless they are given."""
    chosen = next(each for each in steps if each.get("name") == name)
    return shell(chosen["run"], repo, **dict.fromkeys(chosen.get("env", ()), "") | env)


def validate_step(repo, **env):
    temp = Path(tempfile.mkdtemp(dir=repo.root.parent))
    files = {"GITHUB_OUTPUT": temp / "output", "GITHUB_STEP_SUMMARY": temp / "summary", "RUNNER_TEMP": temp}
    done = step(
        load(ACTION)["runs"]["steps"], "Validate", repo, **{"ADR": "adr-ledger", "ROOT": "."} | files | env
    )
    assert done.returncode == 0, done.stdout
    outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
    return done.stdout, outputs, files["GITHUB_STEP_SUMMARY"].read_text(encoding="utf-8")


@pytest.fixture
def loosened(repo):
    """A commit that deletes the rule that it breaks, on top of origin/main."""
    repo.write({"src/a.py": "a\n"}).constraints(NO_TODO, SIZE)
    repo.git("update-ref", "refs/remotes/origin/main", repo.commit())
    repo.write({"src/a.py": "TODO\n"}).constraints(SIZE).commit()
    return repo


@needs("check_jsonschema")
@pytest.mark.parametrize(
    ("schema", "files"),
    [("github-actions", [ACTION]), ("github-workflows", [SIMPLE, SIGNED, OWN]), ("gitlab-ci", [GITLAB])],
)
def test_each_file_fits_its_schema(schema, files):
    done = run(
        [sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}", *files], TOP
    )
    assert done.returncode == 0, done.stdout


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_finds_nothing(repo):
    action = load(ACTION)
    # actionlint reads only workflows, so the action's steps are also put in one.
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": action["runs"]["steps"]}
    files = {"steps": json.dumps({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"a": job}})}
    files |= {
        path.stem: path.read_text().replace("YOUR_ORG/adr-ledger@main", "./")
        for path in (SIMPLE, SIGNED, OWN)
    }
    repo.write({f".github/workflows/{name}.yml": text for name, text in files.items()})
    done = run(["actionlint"], repo.write({"action.yml": ACTION.read_bytes()}).root)
    assert done.returncode == 0, done.stdout


def test_no_script_has_an_expression_pasted_into_it():
    steps = load(ACTION)["runs"]["steps"] + [
        each for job in load(SIGNED)["jobs"].values() for each in job["steps"]
    ]
    assert [each["name"] for each in steps if "${{" in each.get("run", "")] == []


def test_on_a_pull_request_the_action_annotates_comments_and_fails(loosened, github):
    log, outputs, summary = validate_step(loosened, GITHUB_BASE_REF="main", ARGS=" --jobs 1\n--all ")
    assert log.startswith("::error title=unrecorded loosening") and "1 rule loosened" in summary
    assert len(list(Path(outputs["reports"]).glob("witnesses/*.intoto.jsonl"))) == 1
    assert loosened.git("status", "--porcelain", "--ignored") == ""
    steps = load(ACTION)["runs"]["steps"]
    done = step(steps, "Comment", loosened, ADR="adr-ledger", REPORTS=outputs["reports"], **github.env)
    assert done.returncode == 0 and github.comments[0]["body"].endswith(summary.strip())
    assert step(steps, "Pass or fail", loosened, STATUS=outputs["exit-status"]).returncode == 1


@pytest.mark.parametrize(
    ("env", "status", "warns"),
    [
        ({"BEFORE_PUSH": "origin/main"}, "1", False),
        ({"BEFORE_PUSH": "0" * 40}, "0", False),
        ({"BEFORE_PUSH": "1" * 40}, "0", True),
        ({"BASE": "none", "GITHUB_BASE_REF": "main"}, "0", False),
    ],
)
def test_the_action_finds_its_base(loosened, env, status, warns):
    log, outputs, _ = validate_step(loosened, **env)
    assert (outputs["exit-status"], "::warning" in log) == (status, warns)


# Starts only when told where its library is, and makes a venv whose programs do the same.
MOVED_PYTHON = """#!/bin/bash
[[ "$LD_LIBRARY_PATH" == /own:*/bin/../lib ]] || exit 127
if [[ "$3" == venv ]]; then mkdir "$4/bin"; cp "$0" "$4/bin/python"; fi
if [[ "$3" == pip ]]; then cp "$0" "$(dirname "$0")/adr-ledger"; fi
if [[ "$1" == validate ]]; then exec adr-ledger "$@"; fi
"""


def test_the_action_runs_a_python_that_cannot_find_its_library(loosened, tmp_path):
    python = Sandbox(tmp_path / "tools", git=False).write({"bin/python": MOVED_PYTHON}).root / "bin/python"
    python.chmod(0o755)
    env = {"PYTHON": python, "RUNNER_TEMP": tmp_path, "GITHUB_OUTPUT": tmp_path / "output"}
    done = step(load(ACTION)["runs"]["steps"], "Install adr-ledger", loosened, LD_LIBRARY_PATH="/own", **env)
    assert done.returncode == 0, done.stdout
    given = dict(line.split("=", 1) for line in (tmp_path / "output").read_text().splitlines())
    _, outputs, _ = validate_step(
        loosened, ADR=given["adr"], LIBRARY=given["library"], LD_LIBRARY_PATH="/own"
    )
    assert outputs["exit-status"] == "0"


def test_in_a_container_the_action_reads_a_checkout_of_another_user(loosened):
    strange = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_NOSYSTEM": "1"}
    assert validate_step(loosened, **strange)[1]["exit-status"] == "2"
    step(load(ACTION)["runs"]["steps"], "Let git read the checkout", loosened, ROOT="src")
    assert validate_step(loosened, **strange)[1]["exit-status"] == "0"


def test_a_broken_ledger_still_replaces_the_comment(repo):
    log, outputs, summary = validate_step(repo.constraints({"<img>": "x"}))
    assert outputs["exit-status"] == "2" and log.index("::stop-commands::") < log.index("<img>")
    heading, _, *quoted = summary.splitlines()
    assert heading.startswith("### ❌ Nothing was decided") and "<img>" in summary
    assert all(line.startswith("    ") for line in quoted)


@pytest.mark.parametrize("more_commits", [0, 2])
def test_each_commit_of_a_push_is_signed_and_archived_even_if_it_fails(loosened, tmp_path, more_commits):
    for number in range(more_commits):
        loosened.write({"src/a.py": f"{number}\n"}).commit()
    jobs, temp, before = load(SIGNED)["jobs"], tmp_path / "temp", loosened.git("rev-parse", "origin/main")
    loosened.git("clone", "-q", "--bare", ".", str(tmp_path / "origin.git"))
    loosened.git("clone", "-q", str(tmp_path / "origin.git"), str(tmp_path / "second/project"))
    second = Sandbox(tmp_path / "second/project", git=False, decision=False)

    def listed(before):
        step(
            jobs["push"]["steps"],
            "List the commits",
            loosened,
            BEFORE_PUSH=before,
            GITHUB_OUTPUT=tmp_path / "out",
        )
        return json.loads((tmp_path / "out").read_text().splitlines()[-1].removeprefix("commits="))

    commits = listed(before)
    assert (len(commits), listed("0" * 40)) == (1 + more_commits, commits[:1])
    for commit in commits:
        loosened.git("checkout", "-q", commit)
        _, outputs, _ = validate_step(loosened, BEFORE_PUSH=before)
        shutil.copytree(
            outputs["reports"], temp / "unsigned" / (f"adr-ledger-{commit}" if more_commits else "")
        )
    loosened.adr("key", "generate", key := tmp_path / "key")
    env = {"RUNNER_TEMP": temp, "ADR_SIGNING_KEY": key.read_text(), "COMMITS": " ".join(commits)}
    done = step(jobs["sign"]["steps"], "Recompute and sign", second, **env)
    assert done.returncode == 1, done.stdout
    done = step(jobs["sign"]["steps"], "Archive", second, RUNNER_TEMP=temp)
    assert done.returncode == 0, done.stdout
    loosened.git("fetch", "-q", str(tmp_path / "origin.git"), "adr-witnesses:adr-witnesses")
    verified = loosened.adr("verify", "--commits", f"{before}..main", "--key", f"{key}.pub")
    assert verified.exit == 1, verified


def test_the_gitlab_job_witnesses_each_commit_of_a_push(loosened):
    (job,) = load(GITLAB).values()
    earlier, last = loosened.git("rev-parse", "HEAD"), loosened.commit()
    push = {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BEFORE_SHA": "origin/main", "CI_COMMIT_SHA": last}
    assert shell("\n".join(job["script"]), loosened, **job["variables"], **push).returncode == 1
    runs = [
        statements(path)[0]["predicate"]["observed"] for path in loosened.root.glob("adr-reports/witnesses/*")
    ]
    assert {run["commit"]: run["dirty"] for run in runs} == {earlier: False, last: False}


@pytest.mark.parametrize(
    ("before", "status", "warns"), [("origin/main", 1, False), ("0" * 40, 0, False), ("1" * 40, 0, True)]
)
def test_the_gitlab_job_compares_a_push_with_the_commit_before(loosened, before, status, warns):
    (job,) = load(GITLAB).values()
    push = {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BEFORE_SHA": before, "CI_COMMIT_SHA": "main"}
    done = shell("\n".join(job["script"]), loosened, **job["variables"], **push)
    assert (done.returncode, "were not looked for" in done.stdout) == (status, warns)


def test_the_gitlab_job_writes_the_reports_that_it_declares(loosened):
    (job,) = load(GITLAB).values()
    script = "\n".join(job["script"])
    assert shell(script, loosened, **job["variables"]).returncode == 0
    done = shell(script, loosened, **job["variables"], CI_MERGE_REQUEST_DIFF_BASE_SHA="origin/main")
    assert done.returncode == 1
    assert all("unrecorded loosening" in loosened.read(path) for path in job["artifacts"]["reports"].values())


@needs("pre_commit")
def test_pre_commit_refuses_a_staged_violation_and_a_deletion(repo):
    pre_commit = [sys.executable, "-m", "pre_commit"]
    assert run([*pre_commit, "validate-manifest", HOOKS], repo.root).returncode == 0
    # The hooks as they are, but from this environment: building another would need the network.
    hooks = [hook | {"language": "system"} for hook in load(HOOKS)]
    repo.write({".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": hooks}]})})
    repo.write({"src/a.py": "a\n"}).constraints(NO_TODO).commit()
    assert run([*pre_commit, "install"], repo.root).returncode == 0

    def commit(files):
        return run(["git", "commit", "-am", "change"], repo.write(files).root)

    refused = commit({"src/a.py": "TODO\n"})
    assert refused.returncode == 1 and "src/a.py:1:1" in refused.stdout
    refused = commit({"src/a.py": None})
    assert refused.returncode == 1 and "vacuous" in refused.stdout
    accepted = commit({"src/a.py": "b\n", "src/untracked.py": "TODO\n"})
    assert accepted.returncode == 0 and "...Passed" in accepted.stdout
