"""Probes, which are questions about one file's bytes, and the engines that answer them.

An answer depends on the bytes and the probe alone, never on the path, so it is cached by digest. It is
plain data (what `marshal` can write), and an engine leaves out the answers that are empty. The probe
for a regular expression is here too, since several checks and readers use it.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from adr_ledger.formats.text import decode

# One match of a pattern, in an answer: its line, its column, the characters to underline, and its text.
Hit = tuple[int, int, int, str]
MAX_HITS_IN_A_FILE = 200_000  # an engine stops at one more than this

# The flags of a text probe: for whole matches, and for their first groups.
_BY_LINE = ("-", "g")
_MULTILINE = ("m", "G")
_BEFORE_REGIONS = "\b"  # a backspace, which no pattern may hold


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


def text_probe(
    pattern: str, *, multiline: bool = False, groups: bool = False, outside: Sequence[str] = ()
) -> Probe:
    """Return the probe whose answer is the list of an RE2 pattern's hits in a file.

    With `groups`, a hit is the first group that took part in a match, if the pattern has any. No match
    starts in a region that a pattern of `outside` matches.
    """
    flags = _MULTILINE if multiline else _BY_LINE
    # Regions are sought together and from the left, so that a `#` in a string starts no comment.
    regions = "|".join(f"(?:{each})" for each in outside)
    return Probe(text_engine, flags[groups] + pattern + (_BEFORE_REGIONS + regions if regions else ""))


def text_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine for text probes. An argument is one flag, the pattern, and any regions."""
    from adr_ledger.formats.regex import compile_regex, names_a_line_break, regex_set

    # By whether the pattern may cross lines, then by pattern.
    grouped: dict[bool, dict[str, list[str]]] = {}
    for argument in arguments:
        flag, pattern = argument[0], argument[1:].partition(_BEFORE_REGIONS)[0]
        across = flag in _MULTILINE or names_a_line_break(pattern)
        grouped.setdefault(across, {}).setdefault(pattern, []).append(argument)
    sets = {across: regex_set(list(group), across_lines=across) for across, group in grouped.items()}

    def search(source: Source) -> dict[str, list[Hit]]:
        answers = {}
        for across, matching_patterns in sets.items():
            for pattern in matching_patterns(source.utf8):
                for argument in grouped[across][pattern]:
                    groups = argument[0] in (_BY_LINE[1], _MULTILINE[1])
                    regex = compile_regex(pattern, across_lines=across, groups=groups)
                    if regions := argument.partition(_BEFORE_REGIONS)[2]:
                        matches = _matches_outside(regex, compile_regex(regions), source.utf8)
                    else:
                        matches = regex.finditer(source.utf8)
                    if hits := _hits(matches, source.utf8, regex.groups if groups else 0):
                        answers[argument] = hits
        return answers

    return search


def _matches_outside(regex: Any, regions: Any, text: bytes) -> Iterator[Any]:
    """Yield the matches that start in none of the regions."""
    edges = [edge for region in regions.finditer(text) for edge in region.span()]
    position = 0
    while position <= len(text) and (match := regex.search(text, position)):
        next_edge = bisect_right(edges, _visible_start(text, *match.span()))
        if next_edge % 2:
            # Go on from the region's end, since this match may reach over one that counts.
            position = edges[next_edge]
        else:
            yield match
            position = max(match.end(), match.start() + 1)


def _visible_start(text: bytes, start: int, end: int) -> int:
    """Return where a match starts, without the blank lines that `^\\s*x` takes in above its `x`."""
    matched = text[start:end]
    if b"\n" in matched and matched.strip():
        return start + matched.rfind(b"\n", 0, len(matched) - len(matched.lstrip())) + 1
    return start


def _hits(matches: Iterator[Any], text: bytes, groups: int) -> list[Hit]:
    """Return matches in UTF-8 text as hits, each narrowed to the first of so many groups that took part."""
    hits: list[Hit] = []
    line = column = 1
    counted_to = 0  # the offset at which `line` and `column` stand
    previous_end = -1
    for match in matches:
        start, end = match.span()
        if start == end and (start == previous_end or not _can_start_a_match(text, start)):
            continue
        previous_end = end
        if groups:
            spans = [match.span(number) for number in range(1, groups + 1)]
            start, end = next((span for span in spans if span[0] >= 0), (start, start))
            if start == end:
                continue
        else:
            start = _visible_start(text, start, end)

        if line_breaks := text.count(b"\n", counted_to, start):
            line += line_breaks
            column = 1
            counted_to = text.rfind(b"\n", counted_to, start) + 1
        column += len(text[counted_to:start].decode(errors="replace"))
        counted_to = start

        shown = text[start:end].decode(errors="replace")
        hits.append((line, column, len(shown.partition("\n")[0]), shown))
        if len(hits) > MAX_HITS_IN_A_FILE:
            break
    return hits


def _can_start_a_match(text: bytes, position: int) -> bool:
    """Return whether a position is on a line, and not inside a character or after the last line break."""
    if position == len(text):
        return bool(text) and not text.endswith(b"\n")
    return text[position] & 0xC0 != 0x80
