"""One pass over a tree: each file is read once, hashed once and asked every check's questions together."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from adr_ledger.checks.facts import LARGE_BINARY, FactStore, ScanFailure, shared_union, unanswered
from adr_ledger.checks.probes import Probe
from adr_ledger.checks.workers import ScanTask, scan_files
from adr_ledger.model.outcome import Evidence, Unread
from adr_ledger.tree.base import TOO_LARGE, CacheKey, Tree, Unreadable

Paths = tuple[str, ...]
Request = tuple[Paths, Iterable[Probe]]  # files, and the probes to put to each
Progress = Callable[[str, int, int], None]  # what is being done, how many are done, and of how many


def no_progress(doing: str, done: int, total: int) -> None:
    """Report nothing."""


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
        return facts["size"], facts["lines"]

    def prefetch(self, requests: Iterable[Request]) -> None:
        """Answer all these requests in one pass, reading only the files that the store cannot answer for."""
        wanted = self._probes_by_path(requests)
        if not wanted:
            return
        tasks: list[ScanTask] = []
        known, cached_digests = self.store.facts, self.store.digests
        for path, probes in wanted.items():
            if path in self._causes:
                continue
            # The key is taken before any read, so that an edit in between makes it stale.
            cache_key = self._cache_key(path)
            digest = self._digests.get(path) or cached_digests.get(cache_key or "")
            if digest and digest in known and not unanswered(probes, known[digest]["asked"]):
                self._record(path, digest, cache_key)
            else:
                tasks.append((path, probes))
        self._scan(tasks)

    def _cache_key(self, path: str) -> CacheKey | None:
        if self.store.cache.folder is None:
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
            overlap = {path: shared_union(wanted[path], group.asked) for path in wanted.keys() & group.paths}
            wanted |= dict.fromkeys(group.paths, group.asked) | overlap
        return wanted

    def _scan(self, tasks: list[ScanTask]) -> None:
        results = scan_files(self.tree, self.store.facts, tasks)
        for done, ((path, _), result) in enumerate(zip(tasks, results, strict=True), 1):
            self.progress("Reading files", done, len(tasks))
            if path in self._digests and (isinstance(result, str) or result.digest != self._digests[path]):
                self._causes[path] = "changed during the run"
                for group in self._groups.values():
                    group.evidence.clear()
            elif isinstance(result, str):
                self._causes[path] = result
            else:
                self.store.add(result)
                self._record(path, result.digest, self._cache_key(path))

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
                if as_text and facts[self._digests[path]]["lines"] is None:
                    unread.append(Unread(path, "binary"))
                else:
                    digests[path] = self._digests[path]
            elif cause in (TOO_LARGE, LARGE_BINARY) and not as_text:
                try:
                    digests[path] = self.tree.digest(path)
                except Unreadable as error:
                    unread.append(Unread(path, error.cause))
            elif cause == LARGE_BINARY:
                unread.append(Unread(path, "binary"))
            else:
                unread.append(Unread(path, cause))
        return Evidence(digests, len(digests), tuple(unread))
