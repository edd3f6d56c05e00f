"""The engine behind `text`: one RE2 set tells which patterns touch a file, and only those are run."""

from typing import Any

from adr_ledger.checks import patterns
from adr_ledger.checks.occurrences import MAX_HITS_IN_A_FILE, Hit
from adr_ledger.checks.probes import Engine, Source


def prepare(arguments: tuple[str, ...]) -> Engine:
    """Each argument is `m` or `-`, for whether `multiline` is set, and then the pattern."""
    askers: dict[bool, dict[str, list[str]]] = {}  # by whether it may cross lines, then by pattern
    for argument in arguments:
        is_across = argument[0] == "m" or patterns.names_a_line_break(argument[1:])
        askers.setdefault(is_across, {}).setdefault(argument[1:], []).append(argument)
    sieves = {across: patterns.sieve(list(each), across_lines=across) for across, each in askers.items()}

    def search(source: Source) -> dict[str, list[Hit]]:
        return {
            argument: hits
            for across, sieve in sieves.items()
            for pattern in sieve(source.utf8)
            if (hits := _hits(patterns.compiled(pattern, across_lines=across), source.utf8))
            for argument in askers[across][pattern]
        }

    return search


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
