from datetime import UTC, datetime, timedelta

import pytest
from sandbox import DECISION, NO_TODO


def day(offset):
    return (datetime.now(UTC) + timedelta(offset)).date().isoformat()


def troubles(repo, *arguments):
    remarks = repo.adr("doctor", "--format", "json", *arguments).json["remarks"]
    return [(each["area"], each["level"]) for each in remarks if each["level"] != "ok"]


def test_a_sound_project_has_no_trouble_and_gets_no_key(repo, own_home):
    repo.constraints(NO_TODO)
    assert troubles(repo) == [] and repo.adr("doctor", "--strict").exit == 0
    assert not (own_home / ".config").exists()


@pytest.mark.parametrize(
    ("files", "trouble"),
    [
        ({"constraints/x.yaml": "id: ["}, ("ledger", "error")),
        ({"constraints/all.yaml": None}, ("ledger", "error")),
        ({".adr/baselines/c.txt": "<<<<<<< HEAD"}, ("ledger", "error")),
        ({".adr/schemas/config.json": "{}"}, ("ledger", "warning")),
        ({"decisions/1.yaml": DECISION + "document: gone.md"}, ("ledger", "warning")),
        ({".adr/trust.yaml": "keys: [{name: a}]"}, ("keys", "error")),
        ({"decisions/1.yaml": DECISION + "review_by: 2020-01-01"}, ("decisions", "warning")),
    ],
)
def test_each_trouble_is_named(repo, files, trouble):
    repo.constraints(NO_TODO).write(files)
    assert set(troubles(repo)) == {trouble}
    assert repo.adr("doctor").exit == (trouble[1] == "error") and repo.adr("doctor", "--strict").exit == 1


@pytest.mark.parametrize(
    ("run", "starts"),
    [
        (["git", "status"], True),
        ("A=1 git init made;true", True),
        ("cd src && ./x", True),
        (["no-such-program"], False),
        ("A=1 no-such-program|cat", False),
        (["./script"], False),
    ],
)
def test_a_command_is_looked_for_and_not_run(repo, run, starts):
    repo.write({"script": ""}).constraints({"scope": "**", "check": {"type": "command", "run": run}})
    assert troubles(repo) == ([] if starts else [("commands", "error")])
    assert not (repo.root / "made").exists()


def test_waivers_that_end_soon_or_have_ended(repo):
    waivers = [{"paths": "src", "reason": "r", "owner": "o", "expires": day(n)} for n in (-5, 10, 100)]
    repo.constraints(NO_TODO | {"waivers": waivers})
    assert [len(troubles(repo, "--days", days)) for days in (0, 30, 200)] == [1, 2, 3]


def test_a_private_key_that_others_can_read(repo, own_home):
    repo.constraints(NO_TODO).adr("key", "show")
    assert troubles(repo) == []
    (own_home / ".config/adr-ledger/key.pem").chmod(0o644)
    assert troubles(repo) == [("keys", "error")]


def test_a_hook_that_git_would_not_run(repo, adr_on_path):
    assert repo.constraints(NO_TODO).adr("hook", "install", "git").exit == 0
    assert troubles(repo) == []
    (repo.root / ".git/hooks/pre-commit").chmod(0o644)
    assert troubles(repo) == [("hooks", "error")]
