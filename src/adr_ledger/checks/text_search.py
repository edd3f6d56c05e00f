"""The engine behind `text`: one RE2 set tells which patterns touch a file, and only those are run."""

import re
from collections.abc import Iterable
from typing import Any

import re2

from adr_ledger.checks import patterns
from adr_ledger.checks.occurrences import MAX_HITS_IN_A_FILE, Hit
from adr_ledger.checks.probes import Engine, Source

# One large counted repeat, such as `.{200,}`, slows a whole set down many times over.
_LARGE_REPEAT = re.compile(r"\{(?:\d+,)?(?:[4-9]\d|\d{3,})")


def prepare(arguments: tuple[str, ...]) -> Engine:
    """Each argument is `m` or `-`, for whether `multiline` is set, and then the pattern."""
    across = {a for a in arguments if a[0] == "m" or patterns.names_a_line_break(a[1:])}
    alone = [argument for argument in arguments if _LARGE_REPEAT.search(argument)]
    sieves = [
        _Sieve([a for a in arguments if (a in across) == across_lines and a not in alone], across_lines)
        for across_lines in (False, True)
    ]

    def search(source: Source) -> dict[str, list[Hit]]:
        text = source.utf8
        candidates = [*alone, *(argument for sieve in sieves for argument in sieve.candidates(text))]
        found = ((a, _hits(patterns.compiled(a[1:], across_lines=a in across), text)) for a in candidates)
        return {argument: hits for argument, hits in found if hits}

    return search


class _Sieve:
    def __init__(self, arguments: list[str], across_lines: bool) -> None:
        self.arguments = arguments
        self.set = None
        if len(arguments) > 1:
            candidate = re2.Set.SearchSet(patterns.options(across_lines=across_lines))
            try:
                for argument in arguments:
                    candidate.Add(patterns.in_line_mode(argument[1:]))
                candidate.Add(b"")
                candidate.Compile()
            except re2.error:  # too large to hold together, so each runs alone
                return
            self.set = candidate

    def candidates(self, text: bytes) -> Iterable[str]:
        # A set that runs out of memory reports no match, not even of the empty pattern.
        indexes = self.set and self.set.Match(text)
        if not indexes:
            return self.arguments
        return [self.arguments[index] for index in indexes if index < len(self.arguments)]


def _hits(regex: Any, text: bytes) -> list[Hit]:
    hits: list[Hit] = []
    line, column, counted_to, previous_end = 1, 1, 0, -1
    for match in regex.finditer(text):
        start, end = match.span()
        if start == end and (start == previous_end or not _can_start_a_match(text, start)):
            continue
        previous_end, matched = end, text[start:end]
        if b"\n" in matched and matched.strip():  # `^\s*x` starts at the blank lines above its `x`
            start += matched.rfind(b"\n", 0, len(matched) - len(matched.lstrip())) + 1
        if breaks := text.count(b"\n", counted_to, start):
            line, column, counted_to = line + breaks, 1, text.rfind(b"\n", counted_to, start) + 1
        column, counted_to = column + len(text[counted_to:start].decode(errors="replace")), start
        shown = text[start:end].decode(errors="replace")
        hits.append((line, column, len(shown.partition("\n")[0]), shown))
        if len(hits) > MAX_HITS_IN_A_FILE:
            break
    return hits


def _can_start_a_match(text: bytes, position: int) -> bool:
    """No line follows the last line break, and nothing starts inside a character."""
    if position == len(text):
        return bool(text) and not text.endswith(b"\n")
    return text[position] & 0xC0 != 0x80
