"""Probes, which are questions about one file's bytes, and the engines that answer them.

An answer depends on the bytes and the probe alone, never on the path, so it is cached by digest. It is
plain data (what `marshal` can write), and an engine leaves out the answers that are empty.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from adr_ledger.formats.text import decode

# One match of a pattern, in an answer: its line, its column, the characters to underline, and its text.
Hit = tuple[int, int, int, str]
MAX_HITS_IN_A_FILE = 200_000  # an engine stops at one more than this


class Source:
    """One file's text, as engines see it."""

    def __init__(self, data: bytes) -> None:
        self.text = decode(data)
        self.parsed: dict[str, Any] = {}  # by dialect or format, so that engines share one parse

    @cached_property
    def utf8(self) -> bytes:
        return self.text.encode()


# Answers several probes of one file at once. The answers are keyed by the probes' arguments.
Engine = Callable[[Source], Mapping[str, Any]]
EngineFactory = Callable[[tuple[str, ...]], Engine]


class Probe(NamedTuple):
    """A question about one file: an argument, and the function that builds an engine for such arguments.

    `make_engine` must be a module's top-level function, since its name identifies the probe in the cache
    and in worker processes. Slow imports belong inside it: a run that finds every answer in the cache
    never calls it.
    """

    make_engine: EngineFactory
    argument: str

    @property
    def key(self) -> str:
        """The name under which the answers are cached."""
        return f"{self.make_engine.__module__}.{self.make_engine.__name__}:{self.argument}"


def answer_probes(probes: frozenset[Probe], source: Source) -> dict[str, Any]:
    """Return the answers that are not empty, by the key of their probe."""
    answers = {}
    for engine, keys in _engines_for(probes):
        for argument, answer in engine(source).items():
            answers[keys[argument]] = answer
    return answers


@lru_cache(maxsize=1024)
def _engines_for(probes: frozenset[Probe]) -> list[tuple[Engine, dict[str, str]]]:
    """Return the engines that answer these probes, each with its probes' keys by argument."""
    by_factory: dict[EngineFactory, dict[str, str]] = {}
    for probe in sorted(probes, key=lambda probe: probe.key):
        by_factory.setdefault(probe.make_engine, {})[probe.argument] = probe.key
    return [(_cached_engine(factory, tuple(keys)), keys) for factory, keys in by_factory.items()]


@lru_cache(maxsize=256)
def _cached_engine(make_engine: EngineFactory, arguments: tuple[str, ...]) -> Engine:
    return make_engine(arguments)
