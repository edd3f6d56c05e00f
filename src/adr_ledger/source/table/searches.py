"""The search for what a name means in a module, which may run in circles, or fork at a name bound twice."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from adr_ledger.source.table.model import Import
from adr_ledger.source.table.symbols import Symbol

_MAX_REEXPORTS = 50


class Module(NamedTuple):
    """A module, or something in an outside one."""

    name: str
    files: tuple[str, ...] = ()
    is_own: bool = False
    block: Symbol | None = None  # its declaration, if it lies inside a file


Meaning = Module | Symbol
Binding = Import | Symbol


class Searches:
    """Remembers what names mean, so that a search ends soon even where imports form circles."""

    def __init__(self, choices: Sequence[int] = ()) -> None:
        """`choices` say which binding to take at each fork, which is a name with several."""
        self.forks: list[int] = []  # how many bindings each had, in the order in which they were met
        self._choices = choices
        self._forked: set[tuple[Module, str]] = set()
        self._meanings: dict[tuple[Module, str], Meaning | None] = {}
        self._pending: set[tuple[Module, str]] = set()
        # What the search under way has failed to find, each with the least depth at which that holds.
        self._missed: dict[tuple[Module, str], tuple[int, Meaning | None]] = {}
        self._went_too_deep = False

    def choose(self, bindings: Sequence[Binding]) -> Binding:
        """Return the binding that this search takes: the first, unless its choices name another."""
        if len(bindings) == 1:
            return bindings[0]
        position = len(self.forks)
        self.forks.append(len(bindings))
        return bindings[self._choices[position] if position < len(self._choices) else 0]

    def run(self, key: tuple[Module, str], find: Callable[[], Meaning | None]) -> Meaning | None:
        """Return what `find` gives for a module and a name.

        An inner search may fail only because an outer one has not ended. Its failure is therefore kept
        just until the outermost one ends, or until something new is found.
        """
        if key in self._forked:
            self.forks.append(1)  # so that the caller knows of the fork behind a remembered meaning
        if key in self._meanings:
            return self._meanings[key]
        depth = len(self._pending)
        if key in self._missed and depth >= self._missed[key][0]:
            return self._missed[key][1]
        self._went_too_deep |= depth > _MAX_REEXPORTS
        if key in self._pending or depth > _MAX_REEXPORTS:
            return None
        self._pending.add(key)
        forks_before = len(self.forks)
        found = find()
        if len(self.forks) > forks_before:
            self._forked.add(key)
        self._pending.remove(key)
        is_found = isinstance(found, Symbol) or (found and (key[0].is_own or found.files or found.block))
        if is_found or not depth:
            self._meanings[key] = found
            self._missed.clear()
            self._went_too_deep &= depth > 0
        else:
            self._missed[key] = depth if self._went_too_deep else 0, found
        return found


def distinct(bindings: Iterable[Binding]) -> list[Binding]:
    """Return the bindings without those that say the same as an earlier one."""
    found: dict[object, Binding] = {}
    for each in bindings:
        if isinstance(each, Import):
            found.setdefault(each.name, each)
        else:
            found.setdefault(
                (each.declared.supertypes, each.declared.type, each.declared.stands_for, each.kind), each
            )
    return list(found.values())
