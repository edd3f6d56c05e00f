"""What an edit must write before a check can find anything new, so that most edits run few checks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

# The least part of a file that a finding rests on.
Unit = Literal["line", "definition", "file"]
# An RE2 expression, after some text in lower case that each of its matches holds, in any case.
Cue = tuple[str, str]
# The ways to a finding, each with all the cues that such parts must hold.
Ways = Sequence[Sequence[Cue]]
Cues = tuple[Unit, Ways]


def ruled_out(cues: Mapping[str, Cues], old: str, new: str) -> set[str]:
    """The names of the checks to which this edit surely adds no finding."""
    left = set[str]()
    for unit in {unit for unit, _ in cues.values()}:
        ways = {name: each[1] for name, each in cues.items() if each[0] == unit}
        written = _written(unit, old, new)
        left.update(_matching_in(written, _spelled_in(written, ways), across_lines=unit != "line"))
    return cues.keys() - left


def _written(unit: Unit, old: str, new: str) -> str:
    """The parts of the new text that the old one has not, or not as often."""
    if unit == "file":
        return new
    if unit == "line":
        return "\n".join(Counter(new.split("\n")) - Counter(old.split("\n")))
    from adr_ledger.checks.code_rules.python_pieces import Pieces
    from adr_ledger.checks.languages.python_diff import edited_parts

    before, after = (Counter(Pieces(part).all()) for part in edited_parts(old, new))
    return "\n".join(after - before)


def _spelled_in(text: str, ways: Mapping[str, Ways]) -> Mapping[str, Ways]:
    folded = text.casefold()
    open_ways: dict[str, list[Sequence[Cue]]] = {}
    for name, each in ways.items():
        for way in each:
            if all(literal in folded for literal, _ in way):
                open_ways.setdefault(name, []).append(way)
    return open_ways


def _matching_in(text: str, ways: Mapping[str, Ways], *, across_lines: bool) -> list[str]:
    if not ways:
        return []
    from adr_ledger.checks.patterns import sieve

    expressions = {expression for each in ways.values() for way in each for _, expression in way}
    found = set(sieve(list(expressions), across_lines=across_lines)(text.encode()))
    return [name for name, each in ways.items() if any(all(e in found for _, e in way) for way in each)]
