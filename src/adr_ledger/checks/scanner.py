"""One pass over a tree: each file is read once, hashed once and asked every check's questions together."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from adr_ledger.checks.facts import LARGE_BINARY, FactStore, unanswered, union
from adr_ledger.checks.workers import Task, learn_all
from adr_ledger.model.outcome import Evidence, Unread
from adr_ledger.tree.base import TOO_LARGE, Tree, Unreadable

Paths = tuple[str, ...]
Request = tuple[Paths, Iterable[str]]  # files, and the probes to put to each
Progress = Callable[[str, int, int], None]  # what is being done, how many are done, and of how many


def no_progress(doing: str, done: int, total: int) -> None:
    pass


class Scanner:
    """Every method reads what it must, so `prefetch` only ever changes the speed."""

    def __init__(self, tree: Tree, store: FactStore, progress: Progress = no_progress) -> None:
        self.tree = tree
        self.store = store
        self.progress = progress
        self._digests: dict[str, str] = {}
        self._causes: dict[str, str] = {}
        self._answers: defaultdict[str, dict[str, Any]] = defaultdict(dict)  # by probe, then by path
        self._asked: dict[Paths, frozenset[str]] = {}
        self._evidence: dict[tuple[Paths, bool], Evidence] = {}

    def over(self, tree: Tree) -> "Scanner":
        return Scanner(tree, self.store, self.progress)

    def answers(self, paths: Paths, probe: str) -> dict[str, Any]:
        """The answers that are not empty, by path, in path order."""
        self.prefetch([(paths, (probe,))])
        examined, found = self.text_evidence(paths).digests, self._answers[probe]
        fewer = found if len(found) < len(examined) else examined
        return {path: found[path] for path in sorted(fewer) if path in found and path in examined}

    def text_evidence(self, paths: Paths) -> Evidence:
        """For a check that reads text: binary files are listed as unread."""
        return self._evidence_of(paths, as_text=True)

    def byte_evidence(self, paths: Paths) -> Evidence:
        """For a check that takes files of any kind and size."""
        return self._evidence_of(paths, as_text=False)

    def size(self, path: str) -> tuple[int, int | None]:
        """The bytes and lines of a file in some evidence. A binary or very large one has no lines."""
        if path in self._causes:
            with self.tree.open(path) as stream:
                return stream.seek(0, 2), None
        return self.store.facts[self._digests[path]][:2]

    def prefetch(self, requests: Iterable[Request]) -> None:
        tasks: list[Task] = []
        known, by_stamp = self.store.facts, self.store.digests
        for path, probes in self._wanted(requests).items():
            if path in self._causes:
                continue
            digest = self._digests.get(path) or (by_stamp and by_stamp.get(self.tree.stamp(path) or ""))
            if digest and digest in known and not unanswered(probes, known[digest][2]):
                self._record(path, digest)
            else:
                tasks.append((path, probes))
        if tasks:
            self._read(tasks)

    def _wanted(self, requests: Iterable[Request]) -> dict[str, frozenset[str]]:
        by_scope: dict[Paths, set[str]] = {}
        for paths, probes in requests:
            by_scope.setdefault(paths, set()).update(probes)
        wanted: dict[str, frozenset[str]] = {}
        for paths, probes in by_scope.items():
            asked = self._asked.get(paths)
            if asked is not None and probes <= asked:
                continue
            self._asked[paths] = frozen = frozenset(probes).union(asked or ())
            self.store.probes_used |= probes
            for path in paths:
                wanted[path] = union(wanted[path], frozen) if path in wanted else frozen
        return wanted

    def _read(self, tasks: list[Task]) -> None:
        if self.store.cache.folder:
            for path, _ in tasks:
                self.tree.stamp(path)  # taken before the read, so that an edit in between spoils it
        tasks.sort(key=lambda task: hash(task[0]))  # shuffled, so that the first few tell how long all take
        results = learn_all(self.tree, self.store.facts, tasks)
        for done, ((path, _), learned) in enumerate(zip(tasks, results, strict=True), 1):
            self.progress("Reading files", done, len(tasks))
            if self._digests.get(path, learned[0]) != learned[0]:
                self._causes[path] = "changed during the run"
                self._evidence.clear()
            elif learned[0] is None:
                self._causes[path] = learned[1]
            else:
                if learned[1] is not None:
                    self.store.add(learned[0], learned[1])
                self._record(path, learned[0])

    def _record(self, path: str, digest: str) -> None:
        self._digests[path] = digest
        self.store.use(digest, self.tree.stamp(path) if self.store.cache.folder else None)
        for probe, value in self.store.facts[digest][3].items():
            self._answers[probe][path] = value

    def _evidence_of(self, paths: Paths, *, as_text: bool) -> Evidence:
        if known := self._evidence.get((paths, as_text)):
            return known
        self.prefetch([(paths, ())])
        digests, unread, facts = {}, [], self.store.facts
        for path in paths:
            cause = self._causes.get(path)
            if cause in (TOO_LARGE, LARGE_BINARY) and not as_text:
                try:
                    digests[path] = self.tree.digest(path)
                except Unreadable as error:
                    unread.append(Unread(path, error.cause))
            elif cause:
                unread.append(Unread(path, "binary" if cause == LARGE_BINARY else cause))
            elif as_text and facts[self._digests[path]][1] is None:
                unread.append(Unread(path, "binary"))
            else:
                digests[path] = self._digests[path]
        evidence = Evidence(digests, len(digests), tuple(unread))
        # With no binary file the two kinds are equal, and one object means one manifest to hash.
        other = self._evidence.get((paths, not as_text))
        self._evidence[paths, as_text] = evidence = other if other and other == evidence else evidence
        return evidence
