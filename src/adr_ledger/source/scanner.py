"""One pass over a tree: each file is read and hashed once, and the answers about it are cached by digest.

`Scanner` takes the requests, `FactStore` keeps the answers, and worker processes share a long scan.
"""

import marshal
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Any, Final, Literal, NamedTuple, NotRequired, TypedDict, TypeVar

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import decode, is_binary
from adr_ledger.model.outcome import Cause, Evidence, Unread
from adr_ledger.repo.cache import Cache
from adr_ledger.repo.tree import TOO_LARGE, CacheKey, Tree, Unreadable
from adr_ledger.repo.workers import available_cores, worker_pool
from adr_ledger.source.probes import Probe, Source, answer_probes

# Why a file was not scanned. A large binary file is told apart, since only checks of text can skip it.
ScanFailure = Cause | Literal["large binary"]
_LARGE_BINARY: Final = "large binary"

_MAX_RECENT_SHARE = 0.05  # of all entries; up to that, only the recent ones are saved
_SLACK = 500  # entries kept beyond twice those in use, so that a change of branch finds its own
_MAX_UNUSED_BYTES = 500_000  # of answers that no rule asks for any more

_MIN_FILES_FOR_WORKERS = 200  # starting them takes about 50 ms
_MAX_WORKERS = 16
_MAX_CHUNK = 128

_LFS_POINTER = rb"version https://git-lfs\.github\.com/spec/v1\s[^\0]{0,900}\nsize (\d{1,20})\s*"

_Member = TypeVar("_Member")


class Facts(TypedDict):
    """What is known about one content. It is a dict because `marshal` writes no named tuples."""

    size: int
    lines: int | None  # None for a binary file or an LFS pointer
    lfs_size: NotRequired[int]  # of the file that an LFS pointer stands for
    asked: frozenset[str]  # the keys of the probes that were put to it
    answers: dict[str, Any]  # those that were not empty, by the key of their probe


class ScannedFile(NamedTuple):
    """A file that was read and hashed."""

    digest: str
    new_facts: Facts | None  # None if all that was asked was known already


_Entries = tuple[dict[CacheKey, str], dict[str, Facts]]  # digests by cache key, and facts by digest
ScanTask = tuple[str, frozenset[Probe]]  # a path, and the probes to put to it
Paths = tuple[str, ...]
Request = tuple[Paths, Iterable[Probe]]  # files, and the probes to put to each
Progress = Callable[[str, int, int], None]  # what is being done, how many are done, and of how many

_worker_state: tuple[Tree, dict[str, Facts], Sequence[ScanTask]]  # set in each worker process


def no_progress(doing: str, done: int, total: int) -> None:
    """Report nothing."""


class FactStore:
    """The facts of each digest and the digest of each unchanged file, loaded from the cache when needed."""

    def __init__(self, cache: Cache, *, recalls_files: bool = False) -> None:
        """With `recalls_files`, a file that one tree had is not read for another, even before a save."""
        self.cache = cache
        self.recalls_files = recalls_files
        self.probes_used: set[str] = set()
        self.to_save: dict[str, Callable[[], None]] = {}  # by name, what saves a result made from the facts
        self._digests_used: set[str] = set()
        self._files_used: dict[CacheKey, str] = {}
        self._has_unsaved = False

    def load(self) -> None:
        """Load the cache eagerly, for a caller that would otherwise only wait for git."""
        _ = self._contents

    @cached_property
    def _contents(self) -> _Entries:
        contents: _Entries = self.cache.load("facts") or ({}, {})
        contents[0].update(self._recent[0])
        contents[1].update(self._recent[1])
        return contents

    @cached_property
    def _recent(self) -> _Entries:
        """The entries that are newer than the last save of them all. Each is true with or without those."""
        return self.cache.load("recent-facts") or ({}, {})

    @cached_property
    def digests(self) -> dict[CacheKey, str]:
        """The digests of files, by their cache keys."""
        return self._contents[0]

    @cached_property
    def facts(self) -> dict[str, Facts]:
        return self._contents[1]

    def add(self, scanned: ScannedFile, cache_key: CacheKey | None) -> None:
        """Merge what a scan found into what is known of that content."""
        digest, new = scanned
        recent_digests, recent_facts = self._recent
        if cache_key is not None:
            recent_digests[cache_key] = digest
            self._has_unsaved = True
        if new is not None:
            # Interned keys are written to the cache once, and not once for each file.
            new["answers"] = {sys.intern(key): answer for key, answer in new["answers"].items()}
            known = self.facts.setdefault(digest, new)
            known["asked"] = _shared_union(known["asked"], new["asked"])
            known["answers"].update(new["answers"])
            recent_facts[digest] = known
            self._has_unsaved = True

    def mark_used(self, digest: str, cache_key: CacheKey | None) -> None:
        """Record that this run met a file with this digest, so that pruning keeps it."""
        self._digests_used.add(digest)
        if cache_key is not None:
            self._files_used[cache_key] = digest
            if self.recalls_files:
                self.digests[cache_key] = digest

    def save(self, *, prune: bool = False) -> None:
        """Write the store to the cache: only its recent entries if they are few, which is quicker.

        Only a complete run knows what is no longer needed, and may `prune`.
        """
        self.save_results()
        if not self._has_unsaved:
            return
        self._has_unsaved = False
        recent_digests, recent_facts = self._recent
        self.digests.update(recent_digests)
        is_pruned = prune and self._is_bloated()
        if is_pruned:
            self._prune()
        if is_pruned or max(len(recent_digests), len(recent_facts)) > _MAX_RECENT_SHARE * len(self.facts):
            self.cache.save("facts", (self.digests, self.facts))
            self._recent = {}, {}
        self.cache.save("recent-facts", self._recent)

    def save_results(self) -> None:
        """Write the results that were made from the facts, and not the facts themselves."""
        while self.to_save:
            self.to_save.popitem()[1]()

    def _is_bloated(self) -> bool:
        """Return whether the store holds much more than this run used."""
        if max(len(self.digests), len(self.facts)) > 2 * len(self._digests_used) + _SLACK:
            return True
        probes = frozenset[str]().union(*{facts["asked"] for facts in self.facts.values()})
        if len(probes) > 2 * len(self.probes_used) + _SLACK:
            return True
        # One rule that is gone can have left larger answers than all the others have.
        unused = probes - self.probes_used
        unused_bytes = 0
        for facts in self.facts.values():
            for key in unused.intersection(facts["answers"]):
                unused_bytes += len(marshal.dumps(facts["answers"][key]))
        return unused_bytes > _MAX_UNUSED_BYTES

    def _prune(self) -> None:
        """Forget the files and the probes that this run did not use."""
        kept = {digest: self.facts[digest] for digest in self._digests_used}
        still_asked = {asked: asked & self.probes_used for asked in {each["asked"] for each in kept.values()}}
        for facts in kept.values():
            facts["asked"] = still_asked[facts["asked"]]
            facts["answers"] = {key: each for key, each in facts["answers"].items() if key in facts["asked"]}
        self._contents = self.digests, self.facts = self._files_used.copy(), kept


class _FileGroup:
    """One list of files, with the probes that were put to it and the evidence made from it."""

    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.is_scanned = False
        self.asked = frozenset[Probe]()
        self.evidence: dict[bool, Evidence] = {}  # by whether the files were taken as text


class Scanner:
    """Answers probes about the files of one tree, from the store where it can.

    Every method reads what it must, so `prefetch` only ever changes the speed.
    """

    def __init__(self, tree: Tree, store: FactStore, progress: Progress = no_progress) -> None:
        self.tree = tree
        self.store = store
        self.progress = progress
        self._digests: dict[str, str] = {}
        self._causes: dict[str, ScanFailure] = {}  # why a path could not be read
        self._answers: defaultdict[str, dict[str, Any]] = defaultdict(dict)  # by probe key, then by path
        self._groups: dict[Paths, _FileGroup] = {}
        self._groups_by_id: dict[int, tuple[Paths, _FileGroup]] = {}

    def over(self, tree: Tree) -> "Scanner":
        """Return a scanner for another tree that shares what is known about equal bytes."""
        return Scanner(tree, self.store, self.progress)

    def answers(self, paths: Paths, probe: Probe) -> dict[str, Any]:
        """Return the probe's answers that are not empty, by path and in path order."""
        if probe not in self._group(paths).asked:
            self.prefetch([(paths, [probe])])
        found = self._answers[probe.key]
        return {path: found[path] for path in sorted(found.keys() & self.text_evidence(paths).digests.keys())}

    def text_evidence(self, paths: Paths) -> Evidence:
        """Return the evidence of a check that reads text, in which binary files are listed as unread."""
        return self._evidence(paths, as_text=True)

    def byte_evidence(self, paths: Paths) -> Evidence:
        """Return the evidence of a check that takes files of any kind and size."""
        return self._evidence(paths, as_text=False)

    def size(self, path: str) -> tuple[int, int | None]:
        """Return the bytes and lines of a file in some evidence. A binary or very large one has no lines."""
        if path in self._causes:
            with self.tree.open(path) as stream:
                return stream.seek(0, 2), None
        facts = self.store.facts[self._digests[path]]
        return facts.get("lfs_size", facts["size"]), facts["lines"]

    def prefetch(self, requests: Iterable[Request]) -> None:
        """Answer all these requests in one pass, reading only the files that the store cannot answer for."""
        wanted = self._probes_by_path(requests)
        if not wanted:
            return
        tasks: list[ScanTask] = []
        for path, probes in wanted.items():
            if path in self._causes or (not probes and path in self._digests):
                continue
            # The key is taken before any read, so that an edit in between makes it stale.
            cache_key = self._cache_key(path)
            if digest := self._answered_digest(path, cache_key, probes):
                self._record(path, digest, cache_key)
            else:
                tasks.append((path, probes))
        self._scan(tasks)

    def already_answered(self, paths: Paths, probe: Probe) -> Paths:
        """Return the files for which a probe can be answered without reading them."""
        probes = frozenset([probe])
        return tuple(path for path in paths if self._answered_digest(path, self._cache_key(path), probes))

    def _answered_digest(self, path: str, cache_key: CacheKey | None, probes: frozenset[Probe]) -> str:
        """Return a file's digest if the store has the answers to all these probes, and otherwise ""."""
        digest = self._digests.get(path) or self.store.digests.get(cache_key or "", "")
        facts = self.store.facts.get(digest)
        return digest if facts and not _unanswered(probes, facts["asked"]) else ""

    def _cache_key(self, path: str) -> CacheKey | None:
        if not self.store.cache.keeps_values:
            return None
        return self.tree.cache_key(path)

    def _group(self, paths: Paths) -> _FileGroup:
        # Hundreds of constraints pass the same tuple, and hashing it means walking thousands of paths.
        # The tuple is kept beside its group so that its id is never given to another.
        if id(paths) not in self._groups_by_id:
            self._groups_by_id[id(paths)] = paths, self._groups.setdefault(paths, _FileGroup(paths))
        return self._groups_by_id[id(paths)][1]

    def _probes_by_path(self, requests: Iterable[Request]) -> dict[str, frozenset[Probe]]:
        """Return the probes to put to each file, leaving out the requests that were answered before."""
        by_group: defaultdict[_FileGroup, set[Probe]] = defaultdict(set)
        for paths, probes in requests:
            by_group[self._group(paths)].update(probes)
        wanted: dict[str, frozenset[Probe]] = {}
        for group, probes in by_group.items():
            if group.is_scanned and probes <= group.asked:
                continue
            group.is_scanned = True
            group.asked |= probes
            self.store.probes_used.update(probe.key for probe in probes)
            overlap = {path: _shared_union(wanted[path], group.asked) for path in wanted.keys() & group.paths}
            wanted |= dict.fromkeys(group.paths, group.asked) | overlap
        return wanted

    def _scan(self, tasks: list[ScanTask]) -> None:
        results = _scan_files(self.tree, self.store.facts, tasks)
        for done, ((path, _), result) in enumerate(zip(tasks, results, strict=True), 1):
            self.progress("Reading files", done, len(tasks))
            if path in self._digests and (isinstance(result, str) or result.digest != self._digests[path]):
                self._causes[path] = "changed during the run"
                for group in self._groups.values():
                    group.evidence.clear()
            elif isinstance(result, str):
                self._causes[path] = result
            else:
                cache_key = self._cache_key(path)
                self.store.add(result, cache_key)
                self._record(path, result.digest, cache_key)

    def _record(self, path: str, digest: str, cache_key: CacheKey | None) -> None:
        self._digests[path] = digest
        self.store.mark_used(digest, cache_key)
        for key, answer in self.store.facts[digest]["answers"].items():
            self._answers[key][path] = answer

    def _evidence(self, paths: Paths, *, as_text: bool) -> Evidence:
        group = self._group(paths)
        if as_text not in group.evidence:
            self.prefetch([(paths, ())])
            evidence = self._collect_evidence(paths, as_text=as_text)
            # With no binary file the two kinds are equal, and one object means one manifest to hash.
            if group.evidence.get(not as_text) == evidence:
                evidence = group.evidence[not as_text]
            group.evidence[as_text] = evidence
        return group.evidence[as_text]

    def _collect_evidence(self, paths: Paths, *, as_text: bool) -> Evidence:
        digests: dict[str, str] = {}
        unread: list[Unread] = []
        facts = self.store.facts
        for path in paths:
            cause = self._causes.get(path)
            if cause is None:
                known = facts[self._digests[path]]
                if as_text and known["lines"] is None:
                    unread.append(Unread(path, "LFS pointer" if "lfs_size" in known else "binary"))
                else:
                    digests[path] = self._digests[path]
            elif cause in (TOO_LARGE, _LARGE_BINARY) and not as_text:
                try:
                    digests[path] = self.tree.digest(path)
                except Unreadable as error:
                    unread.append(Unread(path, error.cause))
            elif cause == _LARGE_BINARY:
                unread.append(Unread(path, "binary"))
            else:
                unread.append(Unread(path, cause))
        return Evidence(digests, len(digests), tuple(unread))


def scan_file(
    tree: Tree, known: dict[str, Facts], path: str, probes: frozenset[Probe]
) -> ScannedFile | ScanFailure:
    """Read and hash a file, and put to it the probes that its digest has no answer to.

    For a file that cannot be read, return the cause.
    """
    try:
        data = tree.read(path)
    except Unreadable as error:
        if error.cause == TOO_LARGE:
            with tree.open(path) as stream:
                if is_binary(decode(stream.read(1 << 15))):
                    return _LARGE_BINARY
        return error.cause

    digest = hex_digest(data)
    if digest in known:
        probes = _unanswered(probes, known[digest]["asked"])
        if not probes:
            return ScannedFile(digest, None)

    source = Source(data)
    facts = Facts(size=len(data), lines=None, asked=_probe_keys(probes), answers={})
    if data.startswith(b"version ") and (pointer := re.fullmatch(_LFS_POINTER, data)):
        facts["lfs_size"] = int(pointer[1])
    elif not is_binary(source.text):
        lines = source.text.count("\n")
        if source.text and not source.text.endswith("\n"):
            lines += 1
        facts["lines"] = lines
        facts["answers"] = answer_probes(probes, source)
    return ScannedFile(digest, facts)


# Thousands of files share a few sets of probes. These three functions therefore work each result out
# once, and all the files hold the same copy of it.
@lru_cache(maxsize=4096)
def _unanswered(wanted: frozenset[Probe], asked: frozenset[str]) -> frozenset[Probe]:
    return frozenset(probe for probe in wanted if probe.key not in asked)


@lru_cache(maxsize=4096)
def _probe_keys(probes: frozenset[Probe]) -> frozenset[str]:
    return frozenset(sys.intern(probe.key) for probe in probes)


@lru_cache(maxsize=4096)
def _shared_union(first: frozenset[_Member], second: frozenset[_Member]) -> frozenset[_Member]:
    return first | second


def _scan_files(
    tree: Tree, known: dict[str, Facts], tasks: Sequence[ScanTask]
) -> Iterator[ScannedFile | ScanFailure]:
    """Yield what `scan_file` returns for each task, in the order of the tasks."""
    done = 0
    workers = min(available_cores(), _MAX_WORKERS)
    if workers > 1 and len(tasks) >= _MIN_FILES_FOR_WORKERS:
        from concurrent.futures import BrokenExecutor

        chunk = max(1, min(_MAX_CHUNK, len(tasks) // (8 * workers)))
        set_up = partial(_share_with_worker, tree, known, tasks)
        # If a worker is killed or a sandbox allows none, this process scans the rest.
        with suppress(BrokenExecutor, OSError, NotImplementedError), worker_pool(workers, set_up) as pool:
            for result in pool.map(_scan_in_worker, range(len(tasks)), chunksize=chunk):
                done += 1
                yield result
    for path, probes in tasks[done:]:
        yield scan_file(tree, known, path, probes)


def _share_with_worker(tree: Tree, known: dict[str, Facts], tasks: Sequence[ScanTask]) -> None:
    global _worker_state
    _worker_state = tree, known, tasks


def _scan_in_worker(index: int) -> ScannedFile | ScanFailure:
    tree, known, tasks = _worker_state
    return scan_file(tree, known, *tasks[index])
