"""Questions about one file's bytes, and the engines that answer them.

An answer depends on the bytes and the probe alone, never on the path, so it is cached by digest. It is
plain data (what `marshal` can write), and an engine leaves out the answers that are empty.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any

from adr_ledger.formats.text import decode

# Each module has `prepare(arguments: tuple[str, ...]) -> Engine`. They hold the slow imports, so a run
# that finds every answer in the cache loads none of them.
ENGINES = {
    "text": "adr_ledger.checks.text_search",
    "code": "adr_ledger.checks.code_search",
    "data": "adr_ledger.checks.data_query",
    "imports": "adr_ledger.checks.languages.engine",
    "dependencies": "adr_ledger.checks.manifests.engine",
}


class Source:
    """One file, as engines see it."""

    def __init__(self, data: bytes) -> None:
        self.text = decode(data)
        self.parsed: dict[str, Any] = {}  # by dialect or format, so that engines share one parse

    @cached_property
    def utf8(self) -> bytes:
        return self.text.encode()


Engine = Callable[[Source], Mapping[str, Any]]  # from argument to answer


def probe(engine: str, argument: str) -> str:
    return f"{engine}:{argument}"


def answer(probes: frozenset[str], source: Source) -> dict[str, Any]:
    return {
        names[argument]: value
        for engine, names in _prepared(probes)
        for argument, value in engine(source).items()
    }


@lru_cache(maxsize=1024)
def _prepared(probes: frozenset[str]) -> list[tuple[Engine, dict[str, str]]]:
    by_engine: dict[str, dict[str, str]] = {}
    for name in sorted(probes):
        engine, _, argument = name.partition(":")
        by_engine.setdefault(engine, {})[argument] = name
    return [(_engine(engine, tuple(names)), names) for engine, names in by_engine.items()]


@lru_cache(maxsize=256)
def _engine(name: str, arguments: tuple[str, ...]) -> Engine:
    engine: Engine = import_module(ENGINES[name]).prepare(arguments)
    return engine
