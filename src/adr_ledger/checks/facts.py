"""What is known about files' contents, by digest, and how it is kept between runs."""

import sys
from functools import cached_property, lru_cache
from typing import Any, Final, Literal, NamedTuple, TypedDict, TypeVar

from adr_ledger.checks.probes import Probe, Source, answer_probes
from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import decode, is_binary
from adr_ledger.model.outcome import Cause
from adr_ledger.system.cache import Cache
from adr_ledger.tree.base import TOO_LARGE, CacheKey, Tree, Unreadable

# Why a file was not scanned. A large binary file is told apart, since only checks of text can skip it.
ScanFailure = Cause | Literal["large binary"]
LARGE_BINARY: Final = "large binary"

# Saving one entry takes about as long as parsing 8 bytes, and opening a file as long as parsing 1,000.
_BYTES_PARSED_PER_ENTRY_SAVED = 8
_BYTES_PARSED_PER_FILE_OPENED = 1000
_SLACK = 500  # entries kept beyond twice those in use, so that a change of branch finds its own

_Member = TypeVar("_Member")


class Facts(TypedDict):
    """What is known about one content. It is a dict because `marshal` writes no named tuples."""

    size: int
    lines: int | None  # None for a binary file
    asked: frozenset[str]  # the keys of the probes that were put to it
    answers: dict[str, Any]  # those that were not empty, by the key of their probe


class ScannedFile(NamedTuple):
    """A file that was read and hashed."""

    digest: str
    new_facts: Facts | None  # None if all that was asked was known already


def scan_file(
    tree: Tree, known: dict[str, Facts], path: str, probes: frozenset[Probe]
) -> ScannedFile | ScanFailure:
    """Read and hash a file, and put to it the probes that its digest has no answer to.

    For a file that cannot be read, return the cause.
    """
    try:
        data = tree.read(path)
    except Unreadable as error:
        if error.cause == TOO_LARGE and _starts_as_binary(tree, path):
            return LARGE_BINARY
        return error.cause

    digest = hex_digest(data)
    if digest in known:
        probes = unanswered(probes, known[digest]["asked"])
        if not probes:
            return ScannedFile(digest, None)

    source = Source(data)
    facts = Facts(size=len(data), lines=None, asked=probe_keys(probes), answers={})
    if not is_binary(source.text):
        facts["lines"] = _count_lines(source.text)
        facts["answers"] = answer_probes(probes, source)
    return ScannedFile(digest, facts)


def _starts_as_binary(tree: Tree, path: str) -> bool:
    with tree.open(path) as stream:
        return is_binary(decode(stream.read(1 << 15)))


def _count_lines(text: str) -> int:
    if text and not text.endswith("\n"):
        return text.count("\n") + 1
    return text.count("\n")


# Thousands of files share a few sets of probes. These three functions therefore work each result out
# once, and all the files hold the same copy of it.
@lru_cache(maxsize=4096)
def unanswered(wanted: frozenset[Probe], asked: frozenset[str]) -> frozenset[Probe]:
    return frozenset(probe for probe in wanted if probe.key not in asked)


@lru_cache(maxsize=4096)
def probe_keys(probes: frozenset[Probe]) -> frozenset[str]:
    return frozenset(sys.intern(probe.key) for probe in probes)


@lru_cache(maxsize=4096)
def shared_union(first: frozenset[_Member], second: frozenset[_Member]) -> frozenset[_Member]:
    return first | second


class FactStore:
    """The facts of each digest and the digest of each unchanged file, loaded from the cache when needed."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.probes_used: set[str] = set()
        self._digests_used: set[str] = set()
        self._files_used: dict[CacheKey, str] = {}
        self._unsaved_work = 0  # in bytes parsed

    def load(self) -> None:
        """Load the cache eagerly, for a caller that would otherwise only wait for git."""
        _ = self._contents

    @cached_property
    def _contents(self) -> tuple[dict[CacheKey, str], dict[str, Facts]]:
        return self.cache.load("facts") or ({}, {})

    @property
    def digests(self) -> dict[CacheKey, str]:
        """The digests of files, by their cache keys."""
        return self._contents[0]

    @property
    def facts(self) -> dict[str, Facts]:
        return self._contents[1]

    def add(self, scanned: ScannedFile) -> None:
        """Merge what a scan found into what is known of that content."""
        digest, new = scanned
        if new is not None:
            # Interned keys are written to the cache once, and not once for each file.
            new["answers"] = {sys.intern(key): answer for key, answer in new["answers"].items()}
            known = self.facts.setdefault(digest, new)
            known["asked"] = shared_union(known["asked"], new["asked"])
            known["answers"].update(new["answers"])
        self._unsaved_work += _BYTES_PARSED_PER_FILE_OPENED + self.facts[digest]["size"]

    def mark_used(self, digest: str, cache_key: CacheKey | None) -> None:
        """Record that this run met a file with this digest, so that pruning keeps it."""
        self._digests_used.add(digest)
        if cache_key is not None:
            self._files_used[cache_key] = digest

    def save(self, *, prune: bool = False) -> None:
        """Write the store to the cache, unless scanning the few changed files again would be quicker.

        Only a complete run knows what is no longer needed, and may `prune`.
        """
        if not self._unsaved_work or self._unsaved_work < len(self.facts) * _BYTES_PARSED_PER_ENTRY_SAVED:
            return
        self.digests.update(self._files_used)
        if prune and self._is_bloated():
            self._prune()
        self.cache.save("facts", self._contents)
        self._unsaved_work = 0

    def _is_bloated(self) -> bool:
        """Return whether the store holds much more than this run used."""
        if max(len(self.digests), len(self.facts)) > 2 * len(self._digests_used) + _SLACK:
            return True
        probes = frozenset[str]().union(*{facts["asked"] for facts in self.facts.values()})
        if len(probes) > 2 * len(self.probes_used) + _SLACK:
            return True
        # One rule that is gone can have left more matches than all the others have.
        unused = probes - self.probes_used
        unused_matches = 0
        for facts in self.facts.values():
            for key in unused.intersection(facts["answers"]):
                unused_matches += len(facts["answers"][key])
        return unused_matches > 20 * _SLACK

    def _prune(self) -> None:
        """Forget the files and the probes that this run did not use."""
        kept = {digest: self.facts[digest] for digest in self._digests_used}
        still_asked = {asked: asked & self.probes_used for asked in {each["asked"] for each in kept.values()}}
        for facts in kept.values():
            facts["asked"] = still_asked[facts["asked"]]
            facts["answers"] = {key: each for key, each in facts["answers"].items() if key in facts["asked"]}
        self._contents = self._files_used.copy(), kept
