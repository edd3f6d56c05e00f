"""The engine behind `text`: one RE2 set tells which patterns touch a file, and only those are run."""

from typing import Any

from adr_ledger.checks.probes import MAX_HITS_IN_A_FILE, Engine, Hit, Probe, Source


def text_probe(pattern: str, *, multiline: bool = False) -> Probe:
    """Return the probe whose answer is the list of an RE2 pattern's hits in a file."""
    return Probe(text_engine, ("m" if multiline else "-") + pattern)


def text_engine(arguments: tuple[str, ...]) -> Engine:
    """Build the engine for text probes. An argument is `m` for multiline or else `-`, then the pattern."""
    from adr_ledger.checks import patterns

    # By whether the pattern may cross lines, then by pattern.
    grouped: dict[bool, dict[str, list[str]]] = {}
    for argument in arguments:
        flag, pattern = argument[0], argument[1:]
        across = flag == "m" or patterns.names_a_line_break(pattern)
        grouped.setdefault(across, {}).setdefault(pattern, []).append(argument)
    sets = {across: patterns.regex_set(list(group), across_lines=across) for across, group in grouped.items()}

    def search(source: Source) -> dict[str, list[Hit]]:
        answers = {}
        for across, matching_patterns in sets.items():
            for pattern in matching_patterns(source.utf8):
                if hits := _regex_hits(patterns.compile_regex(pattern, across_lines=across), source.utf8):
                    answers.update(dict.fromkeys(grouped[across][pattern], hits))
        return answers

    return search


def _regex_hits(regex: Any, text: bytes) -> list[Hit]:
    """Return a compiled pattern's hits in UTF-8 text, with their columns counted in characters."""
    hits: list[Hit] = []
    line = column = 1
    counted_to = 0  # the offset at which `line` and `column` stand
    previous_end = -1
    for match in regex.finditer(text):
        start, end = match.span()
        if start == end and (start == previous_end or not _can_start_a_match(text, start)):
            continue
        previous_end = end
        matched = text[start:end]
        if b"\n" in matched and matched.strip():  # `^\s*x` starts at the blank lines above its `x`
            start += matched.rfind(b"\n", 0, len(matched) - len(matched.lstrip())) + 1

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
