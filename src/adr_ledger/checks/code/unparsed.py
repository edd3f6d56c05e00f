"""The stretches of a file that its grammar could not parse, and whether one may hide a pattern's match."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from adr_ledger.checks.code.patterns import METAVARIABLE, AstGrepRule, as_config, pattern_object
from adr_ledger.source.probes import Hit
from adr_ledger.source.syntax import nodes, span, without

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_REACH = 200  # characters on each side of an error; a minified file is one line


class UnparsedStretch(NamedTuple):
    """Lines that hold text which the parser skipped, with their comments blanked."""

    line: int  # the first
    text: str


def unparsed_stretches(text: str, root: "SgNode", comment_kinds: Sequence[str]) -> list[UnparsedStretch]:
    """Return the stretches around the tokens that are part of no construct."""
    if comment_kinds:
        text = without(text, map(span, nodes(root, comment_kinds)))
    skipped = [(span(root)[1], len(text))]  # a parser may give up before the end
    for error in root.find_all(kind="ERROR"):
        skipped += _loose_spans(error)
    merged: list[list[int]] = []
    for start, end in sorted(skipped):
        loose = text[start:end]
        if not loose.strip():
            continue
        start, end = end - len(loose.lstrip()), start + len(loose.rstrip())
        start = max(text.rfind("\n", max(0, start - _REACH), start) + 1, start - _REACH)
        end += len(text[end : end + _REACH].partition("\n")[0])
        if merged and start <= merged[-1][1] + 1:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    stretches = []
    line, counted_to = 1, 0
    for start, end in merged:
        line += text.count("\n", counted_to, start)
        counted_to = start
        stretches.append(UnparsedStretch(line, text[start:end]))
    return stretches


def has_words(declared: str | AstGrepRule) -> bool:
    """Return whether every match of a rule spells out some words that are known."""
    choices = _words_of(as_config(declared)["rule"])
    return bool(choices) and all(choices)


def line_that_may_hide(
    declared: str | AstGrepRule, stretches: Sequence[UnparsedStretch], hits: Sequence[Hit]
) -> int | None:
    """Return the first line at which a stretch holds a rule's words, leaving out the lines it matched."""
    choices = [words for words in _words_of(as_config(declared)["rule"]) if words]
    matched = {hit[0] for hit in hits}
    for first, text in stretches:
        line_of: dict[str, int] = {}
        for number, line in enumerate(text.split("\n"), first):
            if number not in matched:
                for word in re.findall(r"\w+", line):
                    line_of.setdefault(word, number)
        for words in choices:
            if all(word in line_of for word in words):
                return line_of[max(words, key=len)]
    return None


def _loose_spans(error: "SgNode") -> Iterator[tuple[int, int]]:
    """Yield the parts of an error outside the constructs that did parse in it, which are searched anyway."""
    start, end = span(error)
    for child in error.children():
        if child.is_named() and not child.is_leaf():
            before, after = span(child)
            yield start, before
            start = after
    yield start, end


def _words_of(rule: AstGrepRule) -> list[list[str]]:
    """Return the words that a match of a rule spells out, for each way in which it can match."""
    words = []
    if "pattern" in rule and "selector" not in (pattern := pattern_object(rule["pattern"])):
        words += re.findall(r"\w+", re.sub(METAVARIABLE, " ", pattern["context"]))
    if plain := re.fullmatch(r"\^?\(?([\w|]+)\)?\$?", rule.get("regex", "")):
        return [[*words, word] for word in plain[1].split("|")]
    for part in (*rule.get("all", ()), *filter(None, [rule.get("has")])):
        choices = _words_of(part)
        if len(choices) == 1:
            words += choices[0]
    if "any" in rule:
        return [words + choice for part in rule["any"] for choice in _words_of(part)]
    return [words]
