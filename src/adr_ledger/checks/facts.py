"""What is known about files' contents, by digest, and how it is kept between runs."""

import sys
from collections.abc import Sized
from functools import cached_property, lru_cache
from typing import Any

from adr_ledger.checks.probes import Source, answer
from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import decode, is_binary
from adr_ledger.system.cache import Cache
from adr_ledger.tree.base import TOO_LARGE, Stamp, Tree, Unreadable

# Bytes, lines (None for a binary file), the probes that were put, and the answers that were not empty.
Facts = tuple[int, int | None, frozenset[str], dict[str, Any]]

# A digest, with the facts that were not yet known; or no digest, with the cause.
Learned = tuple[str, Facts | None] | tuple[None, str]

LARGE_BINARY = "large binary"
_SECONDS_TO_SAVE_ONE = 4e-6
_SLACK = 500  # entries kept beyond twice those in use, so that a change of branch finds its own


def learn(tree: Tree, known: dict[str, Facts], path: str, probes: frozenset[str]) -> Learned:
    """Read and hash a file once, and put the probes that its digest has no answer to."""
    try:
        data = tree.read(path)
    except Unreadable as error:
        return None, LARGE_BINARY if error.cause == TOO_LARGE and _starts_binary(tree, path) else error.cause
    digest = hex_digest(data)
    if digest in known and not (probes := unanswered(probes, known[digest][2])):
        return digest, None
    source = Source(data)
    if is_binary(source.text):
        return digest, (len(data), None, probes, {})
    lines = source.text.count("\n") + (not source.text.endswith("\n") and bool(source.text))
    return digest, (len(data), lines, probes, answer(probes, source))


def _starts_binary(tree: Tree, path: str) -> bool:
    with tree.open(path) as stream:
        return is_binary(decode(stream.read(1 << 15)))


# Thousands of files share a few sets of probes: work each pair out once, and keep one copy of the result.
@lru_cache(maxsize=4096)
def unanswered(wanted: frozenset[str], asked: frozenset[str]) -> frozenset[str]:
    return wanted - asked


@lru_cache(maxsize=4096)
def union(first: frozenset[str], second: frozenset[str]) -> frozenset[str]:
    return first | second


class FactStore:
    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.digests_used: set[str] = set()
        self.probes_used: set[str] = set()
        self._stamps_used: dict[Stamp, str] = {}
        self.seconds_reading = 0.0  # since the last save

    def load(self) -> None:
        """Now, and not when it is first needed."""
        _ = self._kept

    @cached_property
    def _kept(self) -> tuple[dict[Stamp, str], dict[str, Facts]]:
        return self.cache.load("facts") or ({}, {})

    @property
    def digests(self) -> dict[Stamp, str]:
        return self._kept[0]

    @property
    def facts(self) -> dict[str, Facts]:
        return self._kept[1]

    def add(self, digest: str, facts: Facts) -> None:
        size, lines, asked, answers = facts
        _, _, asked_before, answers_before = self.facts.get(digest) or (0, 0, frozenset(), {})
        answers = {sys.intern(name): value for name, value in answers.items()}
        self.facts[digest] = (size, lines, union(asked_before, asked), answers_before | answers)

    def use(self, digest: str, stamp: Stamp | None) -> None:
        self.digests_used.add(digest)
        if stamp is not None:
            self._stamps_used[stamp] = digest

    def save(self, *, prune: bool = False) -> None:
        """Keep what was learned. Only a complete run knows what is no longer needed, and may prune."""
        # The few files that changed may be quicker to read again than all that is known is to write.
        if not self.seconds_reading or self.seconds_reading < len(self.facts) * _SECONDS_TO_SAVE_ONE:
            return
        self.digests.update(self._stamps_used)
        if prune and self._is_bloated():
            self._prune()
        self.cache.save("facts", self._kept)
        self.seconds_reading = 0

    def _is_bloated(self) -> bool:
        probes = frozenset[str]().union(*{facts[2] for facts in self.facts.values()})
        sizes: list[tuple[Sized, Sized]] = [
            (self.digests, self.digests_used),
            (self.facts, self.digests_used),
            (probes, self.probes_used),
        ]
        if any(len(kept) > 2 * len(used) + _SLACK for kept, used in sizes):
            return True
        # One rule that is gone can have left more matches than all the others have.
        unused = probes - self.probes_used
        answers = (facts[3] for facts in self.facts.values() if facts[3]) if unused else ()
        return sum(len(each[probe]) for each in answers for probe in each.keys() & unused) > 20 * _SLACK

    def _prune(self) -> None:
        live = {asked: asked & self.probes_used for _, _, asked, _ in self.facts.values()}
        self._kept = (
            self._stamps_used.copy(),
            {
                digest: (
                    size,
                    lines,
                    live[asked],
                    {p: a for p, a in answers.items() if p in self.probes_used},
                )
                for digest, (size, lines, asked, answers) in self.facts.items()
                if digest in self.digests_used
            },
        )
