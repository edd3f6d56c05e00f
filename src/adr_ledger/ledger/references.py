"""Finding the mistakes between entries: doubled ids, dangling references and supersession cycles.

These are read from the raw YAML, so that they are reported together with an entry's other mistakes.
"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from adr_ledger.formats.yaml_values import Scalar, Value
from adr_ledger.model.errors import DoubledDecisionId, Problem, did_you_mean
from adr_ledger.model.globs import nfc


class LedgerEntry(NamedTuple):
    """A decision or a constraint, as it was read from its file."""

    path: str
    raw: Value
    model: Any  # its schema model, or None if it has mistakes or was not validated

    @property
    def id(self) -> str:
        """Its id, or "" if it has none."""
        return next((name for name, _ in self.ids_under("id")), "")

    def ids_under(self, key: str) -> list[tuple[str, int]]:
        """Return the ids under a key, each with its line."""
        value = self.raw.get(key) if isinstance(self.raw, dict) else None
        if key in ("supersedes", "amends") and isinstance(value, Scalar) and value.is_null:
            return []
        items = value if isinstance(value, list) else [value]
        return [(nfc(item.strip()), item.line) for item in items if isinstance(item, Scalar) and item.strip()]


def reference_problems(
    decisions: list[LedgerEntry], constraints: list[LedgerEntry], *, all_decisions_known: bool
) -> Iterator[Problem]:
    """Yield the mistakes between entries. An unknown id is one only if every decision could be read."""
    yield from map(DoubledDecisionId._make, _doubled_ids(decisions, "decision"))
    yield from _doubled_ids(constraints, "constraint")
    known = {name: entry for entry in decisions for name, _ in entry.ids_under("id")}
    yield from _supersession_cycles(known)
    links = [(entry, key) for entry in decisions for key in ("supersedes", "amends")]
    links += [(entry, "decision") for entry in constraints]
    for entry, key in links:
        for name, line in entry.ids_under(key):
            if name not in known and all_decisions_known:
                message = f"{key}: no decision has the id `{name}`{did_you_mean(name, known)}"
                yield Problem(entry.path, line, message)
            elif key == "amends" and known.get(name) is entry:
                yield Problem(entry.path, line, "amends: a decision cannot amend itself")


def _doubled_ids(entries: list[LedgerEntry], noun: str) -> Iterator[Problem]:
    first_place: dict[str, str] = {}
    for entry in entries:
        for name, line in entry.ids_under("id"):
            folded = name.casefold()  # Ids name files, and some file systems ignore letter case.
            if folded in first_place:
                message = f"the {noun} id `{name}` is doubled; it is also at {first_place[folded]}"
                yield Problem(entry.path, line, message)
            else:
                first_place[folded] = f"{entry.path}:{line}"


def _supersession_cycles(known: dict[str, LedgerEntry]) -> Iterator[Problem]:
    graph = {name: [old for old, _ in entry.ids_under("supersedes")] for name, entry in known.items()}
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle = error.args[1][::-1]
        entry = known[cycle[0]]
        _, line = entry.ids_under("supersedes")[0]
        yield Problem(entry.path, line, f"supersession cycle: {' supersedes '.join(cycle)}")
        graph[cycle[0]] = []  # Break this cycle, to find the next.
