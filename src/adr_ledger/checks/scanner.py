"""One pass over a tree: each file is read once, hashed once and asked every check's questions together."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from adr_ledger.checks.facts import LARGE_BINARY, FactStore, unanswered, union
from adr_ledger.checks.workers import Task, learn_all
from adr_ledger.model.outcome import Evidence, Unread
from adr_ledger.tree.base import TOO_LARGE, Stamp, Tree, Unreadable

Paths = tuple[str, ...]
Request = tuple[Paths, Iterable[str]]  # files, and the probes to put to each
Progress = Callable[[str, int, int], None]  # what is being done, how many are done, and of how many


def no_progress(doing: str, done: int, total: int) -> None:
    pass


class _Group:
    """What has been asked of one list of files, and made of the answers."""

    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.asked: frozenset[str] | None = None
        self.evidence: dict[bool, Evidence] = {}  # as text, and as bytes


class Scanner:
    """Every method reads what it must, so `prefetch` only ever changes the speed."""

    def __init__(self, tree: Tree, store: FactStore, progress: Progress = no_progress) -> None:
        self.tree = tree
        self.store = store
        self.progress = progress
        self._digests: dict[str, str] = {}
        self._causes: dict[str, str] = {}
        self._answers: defaultdict[str, dict[str, Any]] = defaultdict(dict)  # by probe, then by path
        self._groups: dict[Paths, _Group] = {}
        self._groups_by_id: dict[int, tuple[Paths, _Group]] = {}

    def over(self, tree: Tree) -> "Scanner":
        return Scanner(tree, self.store, self.progress)

    def answers(self, paths: Paths, probe: str) -> dict[str, Any]:
        """The answers that are not empty, by path, in path order."""
        if probe not in ((group := self._group(paths)).asked or ()):
            self.prefetch([(paths, (probe,))])
        examined, found = self._evidence_of(group, as_text=True).digests, self._answers[probe]
        fewer = found if len(found) < len(examined) else examined
        return {path: found[path] for path in sorted(fewer) if path in found and path in examined}

    def text_evidence(self, paths: Paths) -> Evidence:
        """For a check that reads text: binary files are listed as unread."""
        return self._evidence_of(self._group(paths), as_text=True)

    def byte_evidence(self, paths: Paths) -> Evidence:
        """For a check that takes files of any kind and size."""
        return self._evidence_of(self._group(paths), as_text=False)

    def size(self, path: str) -> tuple[int, int | None]:
        """The bytes and lines of a file in some evidence. A binary or very large one has no lines."""
        if path in self._causes:
            with self.tree.open(path) as stream:
                return stream.seek(0, 2), None
        return self.store.facts[self._digests[path]][:2]

    def prefetch(self, requests: Iterable[Request]) -> None:
        if not (wanted := self._wanted(requests)):
            return
        tasks: list[Task] = []
        known, by_stamp = self.store.facts, self.store.digests
        keeps_stamps = self.store.cache.folder is not None
        for path, probes in wanted.items():
            if path in self._causes:
                continue
            # Taken before any read, so that an edit in between spoils it.
            stamp = self.tree.stamp(path) if keeps_stamps else None
            digest = self._digests.get(path) or by_stamp.get(stamp or "")
            if digest and digest in known and not unanswered(probes, known[digest][2]):
                self._record(path, digest, stamp)
            else:
                tasks.append((path, probes))
        if tasks:
            started = time.perf_counter()
            self._read(tasks, keeps_stamps)
            self.store.seconds_reading += time.perf_counter() - started

    def _group(self, paths: Paths) -> _Group:
        # Hundreds of constraints pass the same tuple, and hashing it means walking thousands of paths.
        if id(paths) not in self._groups_by_id:
            self._groups_by_id[id(paths)] = paths, self._groups.setdefault(paths, _Group(paths))
        return self._groups_by_id[id(paths)][1]

    def _wanted(self, requests: Iterable[Request]) -> dict[str, frozenset[str]]:
        by_group: defaultdict[_Group, set[str]] = defaultdict(set)
        for paths, probes in requests:
            by_group[self._group(paths)].update(probes)
        wanted: dict[str, frozenset[str]] = {}
        for group, probes in by_group.items():
            if group.asked is not None and probes <= group.asked:
                continue
            group.asked = asked = frozenset(probes).union(group.asked or ())
            self.store.probes_used |= probes
            shared = {path: union(wanted[path], asked) for path in wanted.keys() & group.paths}
            wanted |= dict.fromkeys(group.paths, asked) | shared
        return wanted

    def _read(self, tasks: list[Task], keeps_stamps: bool) -> None:
        tasks.sort(key=lambda task: hash(task[0]))  # shuffled, so that the first few tell how long all take
        results = learn_all(self.tree, self.store.facts, tasks)
        for done, ((path, _), learned) in enumerate(zip(tasks, results, strict=True), 1):
            self.progress("Reading files", done, len(tasks))
            if self._digests.get(path, learned[0]) != learned[0]:
                self._causes[path] = "changed during the run"
                for group in self._groups.values():
                    group.evidence.clear()
            elif learned[0] is None:
                self._causes[path] = learned[1]
            else:
                if learned[1] is not None:
                    self.store.add(learned[0], learned[1])
                self._record(path, learned[0], self.tree.stamp(path) if keeps_stamps else None)

    def _record(self, path: str, digest: str, stamp: Stamp | None) -> None:
        self._digests[path] = digest
        self.store.use(digest, stamp)
        for probe, value in self.store.facts[digest][3].items():
            self._answers[probe][path] = value

    def _evidence_of(self, group: _Group, *, as_text: bool) -> Evidence:
        if as_text in group.evidence:
            return group.evidence[as_text]
        self.prefetch([(group.paths, ())])
        digests, unread, facts = {}, [], self.store.facts
        for path in group.paths:
            if (cause := self._causes.get(path)) is None:
                if as_text and facts[self._digests[path]][1] is None:
                    unread.append(Unread(path, "binary"))
                else:
                    digests[path] = self._digests[path]
            elif cause in (TOO_LARGE, LARGE_BINARY) and not as_text:
                try:
                    digests[path] = self.tree.digest(path)
                except Unreadable as error:
                    unread.append(Unread(path, error.cause))
            else:
                unread.append(Unread(path, "binary" if cause == LARGE_BINARY else cause))
        evidence = Evidence(digests, len(digests), tuple(unread))
        # With no binary file the two kinds are equal, and one object means one manifest to hash.
        other = group.evidence.get(not as_text)
        group.evidence[as_text] = other if other and other == evidence else evidence
        return group.evidence[as_text]
