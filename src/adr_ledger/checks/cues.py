"""What an edit must write before a check can find anything new, so that most edits run few checks."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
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
    for unit, parts_of in _PARTS.items():
        ways = {name: each[1] for name, each in cues.items() if each[0] == unit}
        if unit != "line":  # other parts take longer to tell apart than to search
            ways = _spelled_in(new, ways)
        if ways:
            written = "\n".join(Counter(parts_of(new)) - Counter(parts_of(old)))
            left.update(_matching_in(written, _spelled_in(written, ways), across_lines=unit != "line"))
    return cues.keys() - left


def _spelled_in(text: str, ways: Mapping[str, Ways]) -> dict[str, Ways]:
    folded = text.casefold()
    open_ways: dict[str, list[Sequence[Cue]]] = {}
    for name, each in ways.items():
        for way in each:
            if all(literal in folded for literal, _ in way):
                open_ways.setdefault(name, []).append(way)
    return dict(open_ways)


def _matching_in(text: str, ways: Mapping[str, Ways], *, across_lines: bool) -> list[str]:
    if not ways:
        return []
    from adr_ledger.checks.patterns import sieve

    expressions = {expression for each in ways.values() for way in each for _, expression in way}
    found = set(sieve(list(expressions), across_lines=across_lines)(text.encode()))
    return [name for name, each in ways.items() if any(all(e in found for _, e in way) for way in each)]


def _definitions(text: str) -> Sequence[str]:
    from adr_ledger.checks.code_rules.python_pieces import Pieces

    return Pieces(text).all()


_PARTS: dict[Unit, Callable[[str], Sequence[str]]] = {
    "line": lambda text: text.split("\n"),
    "definition": _definitions,
    "file": lambda text: [text],
}
