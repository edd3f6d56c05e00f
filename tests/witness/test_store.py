import os

import pytest
from sandbox import NO_TODO


def run(repo, number, *options):
    path = repo.write({"src/a": str(number)}).validate(*options).json["witness"]["path"]
    os.utime(repo.root / path, (number, number))  # so that their order does not hang on the clock's tick
    return path


def kept(repo):
    return {f".adr/witnesses/{path.name}" for path in (repo.root / ".adr/witnesses").glob("*.jsonl")}


@pytest.fixture
def evidence(repo, tmp_path):
    """Two old runs that someone may rely on."""
    repo.constraints(NO_TODO).adr("key", "generate", tmp_path / "key")
    return {run(repo, 1, "--fresh"), run(repo, 2, "--key", tmp_path / "key")}


def test_nothing_is_removed_unasked(repo, evidence, monkeypatch):
    monkeypatch.setattr("adr_ledger.witness.store.MANY_WITNESSES", 6)
    everyday = {run(repo, number) for number in (3, 4, 5)}
    assert "Nothing was removed" in repo.adr("prune", "--keep", "1").out
    assert kept(repo) == evidence | everyday
    assert "adr prune" in repo.write({"src/a": "more"}).validate().json["notices"][0]


def test_prune_spares_fresh_runs_and_other_keys_unless_told(repo, evidence):
    *_, newest = (run(repo, number) for number in (3, 4, 5))
    repo.adr("prune", "--keep", "1", "--yes")
    assert kept(repo) == evidence | {newest}
    repo.adr("prune", "--keep", "1", "--yes", "--all-kinds")
    assert kept(repo) == {newest}


def test_the_config_bounds_the_everyday_runs(repo, evidence):
    repo.write({".adr/config.yaml": "keep_witnesses: 2\n"})
    everyday = [run(repo, number) for number in range(3, 8)]
    assert kept(repo) == evidence | set(everyday[-2:])
