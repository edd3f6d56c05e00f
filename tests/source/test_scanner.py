import os
import time
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sandbox import NO_TODO, Sandbox

from adr_ledger.repo import workers
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.work_tree import WorkTree
from adr_ledger.source import scanner as scanner_module
from adr_ledger.source.probes import Probe, text_probe
from adr_ledger.source.scanner import FactStore, Scanner

RULES = [
    NO_TODO,
    {"id": "d", "scope": {"where": {"text": "x"}}, "check": {"type": "text", "require": "y"}},
    {"id": "e", "scope": "**", "check": {"type": "size", "max_lines": 1}},
]


@pytest.fixture
def settled(monkeypatch):
    """Files count as older than the run, so that the cache trusts their times."""
    real = time.time_ns
    monkeypatch.setattr("adr_ledger.repo.work_tree.time.time_ns", lambda: real() + 10**10)


@pytest.fixture
def reads(monkeypatch):
    counts, real = Counter(), WorkTree.read
    monkeypatch.setattr(WorkTree, "read", lambda tree, path: counts.update([path]) or real(tree, path))
    return counts


def test_each_file_is_read_once_and_then_only_when_it_changes(repo, settled, reads):
    repo.write({"src/a": "x y", "src/b": "x", "c": ""}).constraints(*RULES).validate()
    assert reads == {"src/a": 1, "src/b": 1, "c": 1}
    assert repo.write({"src/b": "TODO"}).validate().places() == ["src/b:1"]
    assert reads == {"src/a": 1, "src/b": 2, "c": 1}


def test_a_few_edits_are_saved_without_writing_the_whole_cache(repo, own_home, settled, reads):
    repo.judge(NO_TODO, {f"src/{n}": str(n) for n in range(50)})
    (facts,) = (own_home / ".cache").rglob("facts")
    whole = facts.read_bytes()
    for name in ("src/1", "src/2"):
        repo.write({name: f"TODO {name}"}).validate()
    assert repo.validate().places() == ["src/1:1", "src/2:1"]
    assert (reads["src/1"], reads["src/2"], reads["src/3"]) == (2, 2, 1)
    assert facts.read_bytes() == whole
    repo.write({"src/3": "three"}).validate()
    assert facts.read_bytes() != whole
    assert repo.validate().places() == ["src/1:1", "src/2:1"]
    assert (reads["src/1"], reads["src/2"], reads["src/3"]) == (2, 2, 2)


def test_the_large_answers_of_a_rule_that_is_gone_leave_the_cache(repo, settled, monkeypatch):
    monkeypatch.setattr("adr_ledger.source.scanner._MAX_UNUSED_BYTES", 100)
    rule = {"scope": "src", "check": {"type": "symbols", "forbid": {"name": "B"}}}
    repo.judge(rule, {"src/a.py": "class A:\n    def run(self): pass\n"})
    assert any(facts["answers"] for facts in FactStore(Cache(str(repo.root))).facts.values())
    repo.judge(NO_TODO)
    assert not any(facts["answers"] for facts in FactStore(Cache(str(repo.root))).facts.values())


def test_an_edit_that_keeps_size_inode_and_mtime_is_seen(repo, settled):
    assert repo.judge(NO_TODO, {"src/a": "DONE"}).exit == 0
    before = os.stat(repo.root / "src/a")
    time.sleep(0.02)  # past one tick of the file system's clock
    repo.write({"src/a": "TODO"})
    os.utime(repo.root / "src/a", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert repo.validate().exit == 1


def test_a_file_changed_as_the_run_starts_has_no_cache_key(repo):
    tree = WorkTree(str(repo.root))
    repo.write({"a": ""})
    assert tree.cache_key("a") is None


@pytest.mark.parametrize("options", [{"args": ["--fresh"]}, {"env": {"CI": "true"}}])
def test_a_fresh_run_uses_no_cache(repo, own_home, options):
    repo.write({"src/a": ""}).constraints(NO_TODO).validate(*options.get("args", ()), env=options.get("env"))
    assert not (own_home / ".cache").exists()


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b.replace(b"TODO", b"DONE")]
)
def test_a_damaged_cache_changes_nothing(repo, own_home, settled, damage):
    first = repo.judge(NO_TODO, {"src/a": "TODO"}).result()
    entries = [path for path in (own_home / ".cache").rglob("*") if path.is_file()]
    for entry in entries:
        entry.write_bytes(damage(entry.read_bytes()))
    assert entries
    assert repo.validate().result() == first


def test_the_cache_does_not_grow_with_every_edit(repo, settled, monkeypatch):
    monkeypatch.setattr("adr_ledger.source.scanner._SLACK", 2)
    for number in range(12):
        repo.judge(
            {"scope": "src", "check": {"type": "text", "forbid": f"a{number}"}}, {"src/a": f"a{number}"}
        )
    store = FactStore(Cache(str(repo.root)))
    assert 1 <= len(store.facts) <= 4
    assert len(store.digests) <= 4


def test_a_file_that_changes_between_two_reads_is_not_judged_from_both(repo):
    repo.write({"a": "one"})
    scanner = Scanner(WorkTree(str(repo.root)), FactStore(Cache(None)))
    assert scanner.answers(("a",), text_probe("one"))
    repo.write({"a": "two"})
    assert scanner.answers(("a",), text_probe("two")) == {}
    assert [entry.cause for entry in scanner.text_evidence(("a",)).unreadable] == ["changed during the run"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("source", [[], ["--rev", "HEAD"]])
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_workers_give_the_same_claims(repo, monkeypatch, method, source):
    repo.write({f"src/{n}": "x TODO\n" * (n % 3) for n in range(30)}).constraints(*RULES).commit()
    alone = repo.validate("--fresh").json["results"]
    started = []
    monkeypatch.setattr(scanner_module, "_MIN_FILES_FOR_WORKERS", 2)
    monkeypatch.setattr(scanner_module, "available_cores", lambda: 2)
    monkeypatch.setattr(workers, "start_method", lambda: started.append(method) or method)
    assert repo.validate("--fresh", *source).json["results"] == alone
    assert started


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_worker_that_is_killed_loses_no_finding(repo, monkeypatch):
    monkeypatch.setattr(scanner_module, "_MIN_FILES_FOR_WORKERS", 2)
    monkeypatch.setattr(scanner_module, "available_cores", lambda: 2)
    monkeypatch.setattr(workers, "start_method", lambda: "fork")
    monkeypatch.setattr(scanner_module, "_share_with_worker", lambda *shared: os._exit(1))
    assert len(repo.judge(NO_TODO, {f"src/{n}": f"TODO {n}" for n in range(30)}).places()) == 30


def counting_engine(words):
    return lambda source: {word: [source.text.count(word)] for word in words if word in source.text}


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_probe_brings_its_own_engine_to_workers_and_the_cache(repo, monkeypatch, settled, reads):
    monkeypatch.setattr(scanner_module, "_MIN_FILES_FOR_WORKERS", 2)
    monkeypatch.setattr(scanner_module, "available_cores", lambda: 2)
    monkeypatch.setattr(workers, "start_method", lambda: "fork")  # a spawned one could not import a test
    root = str(repo.write({"a": "-x -x", "b": "y"}).root)
    for _ in ("cold", "warm"):
        scanner = Scanner(WorkTree(root), FactStore(Cache(root)))
        scanner.prefetch([(("a", "b"), [Probe(counting_engine, "-x"), text_probe("x")])])
        assert scanner.answers(("a", "b"), Probe(counting_engine, "-x")) == {"a": [2]}
        scanner.store.save()
        monkeypatch.setattr(scanner_module, "available_cores", lambda: 1)
    assert not reads  # the workers read the files, and then the cache answered


_EDITS = st.dictionaries(
    st.sampled_from(["src/a", "src/b", "c"]), st.sampled_from(["", "x", "x\ny", "TODO", "\0TODO"]), min_size=1
)


@settings(max_examples=10)
@given(st.lists(st.tuples(_EDITS, st.sets(st.sampled_from([0, 1, 2]), min_size=1)), min_size=2, max_size=4))
def test_cached_and_fresh_runs_agree_through_any_edits(tmp_path_factory, steps):
    repo = Sandbox(tmp_path_factory.mktemp("edits"), git=False)
    for edits, rules in steps:
        repo.write(edits).constraints(*(RULES[index] for index in rules))
        assert repo.validate().json["results"] == repo.validate("--fresh").json["results"]


def test_old_ledgers_and_idle_projects_leave_the_cache(repo, own_home, tmp_path):
    for number in range(12):
        repo.judge(NO_TODO | {"rule": f"Rule {number}."}, {"src/a": ""})
    (folder,) = (own_home / ".cache/adr-ledger").glob("project-*")
    assert len(list(folder.glob("ledger-*"))) == 8
    os.utime(folder, (0, 0))
    Sandbox(tmp_path / "other").validate()
    assert not folder.exists()
