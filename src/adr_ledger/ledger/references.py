"""Mistakes between entries: doubled ids, dangling references and supersession cycles.

These are read from what was typed, so that they show beside an entry's other mistakes.
"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from adr_ledger.formats.yaml_values import Scalar, Value
from adr_ledger.model.errors import DoubledDecisionId, Problem, did_you_mean
from adr_ledger.model.globs import nfc


class Entry(NamedTuple):
    path: str
    typed: Value
    model: Any  # None if it has mistakes

    def names(self, key: str) -> list[tuple[str, int]]:
        """The ids under a key, each with its line."""
        value = self.typed.get(key) if isinstance(self.typed, dict) else None
        values = value if isinstance(value, list) else [value]
        blank = key in ("supersedes", "amends") and isinstance(value, Scalar) and value.is_null
        return [(nfc(v.strip()), v.line) for v in values if isinstance(v, Scalar) and v.strip() and not blank]


def reference_problems(
    decisions: list[Entry], constraints: list[Entry], *, all_decisions_known: bool
) -> Iterator[Problem]:
    yield from map(DoubledDecisionId._make, _doubled(decisions, "decision"))
    yield from _doubled(constraints, "constraint")
    known = {name: entry for entry in decisions for name, _ in entry.names("id")}
    yield from _cycles(known)
    links = [(entry, key) for entry in decisions for key in ("supersedes", "amends")]
    for entry, key in [*links, *((entry, "decision") for entry in constraints)]:
        for name, line in entry.names(key):
            if name not in known and all_decisions_known:
                yield Problem(
                    entry.path, line, f"{key}: no decision has the id `{name}`{did_you_mean(name, known)}"
                )
            elif key == "amends" and known.get(name) is entry:
                yield Problem(entry.path, line, "amends: a decision cannot amend itself")


def _doubled(entries: list[Entry], noun: str) -> Iterator[Problem]:
    first: dict[str, str] = {}
    for entry in entries:
        for name, line in entry.names("id"):
            # Ids name files, and some file systems ignore letter case.
            if (folded := name.casefold()) in first:
                yield Problem(
                    entry.path, line, f"the {noun} id `{name}` is doubled; it is also at {first[folded]}"
                )
            first.setdefault(folded, f"{entry.path}:{line}")


def _cycles(known: dict[str, Entry]) -> Iterator[Problem]:
    graph = {name: [old for old, _ in entry.names("supersedes")] for name, entry in known.items()}
    while True:
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            entry = known[cycle[0]]
            yield Problem(
                entry.path,
                entry.names("supersedes")[0][1],
                f"supersession cycle: {' supersedes '.join(cycle)}",
            )
            graph[cycle[0]] = []
        else:
            return
