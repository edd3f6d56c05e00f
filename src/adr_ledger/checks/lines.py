"""The line that a match starts on, as a part of its finding.

The same words can be harmless in one line and harmful in another, so a baseline knows the line.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from adr_ledger.formats.digests import text_digest
from adr_ledger.model.outcome import Finding
from adr_ledger.source.probes import Engine, Hit, Source


def with_lines(search: Engine, hits_in: Callable[[Any], Sequence[Hit]] = list) -> Engine:
    """Return an engine that pairs each answer with the digests of the lines that its hits start on."""

    def answer_with_lines(source: Source) -> dict[str, tuple[Any, dict[int, str]]]:
        answers = search(source)
        lines = source.text.split("\n") if answers else []
        paired = {}
        for argument, answer in answers.items():
            numbers = {hit[0] for hit in hits_in(answer)}
            paired[argument] = answer, {number: text_digest(lines[number - 1]) for number in numbers}
        return paired

    return answer_with_lines


def bound_to_lines(findings: Iterable[Finding], lines: Mapping[str, Mapping[int, str]]) -> list[Finding]:
    """Give each finding its line's digest as its extent. `lines` holds those by path and number."""
    return [each._replace(extent=(lines[each.path][each.line],)) if each.line else each for each in findings]
