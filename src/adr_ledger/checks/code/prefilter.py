"""Which files, and which parts of a Python file, could hold a match, so that the rest is not parsed.

The filter rests on how ast-grep compares: each named token of a pattern must equal a token of the file,
letter for letter, in every language. Keywords and punctuation are compared by kind, which may ignore letter
case, and some are skipped. A name that a file imports under another still has its words in the import,
except for those of a namespace that is always open.

In Python, `def` and `class` stand only at the start of a statement. So the text from one of them to the
next, if it stays in its block, is a run of whole statements, and the rest parses as it did.
"""

import keyword
import re
from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from adr_ledger.checks.code.grammars import GRAMMARS
from adr_ledger.checks.code.names import IMPORTS_BUILTINS, is_python_builtin, unwritten_words
from adr_ledger.checks.code.patterns import (
    METAVARIABLE,
    RELATIONS,
    AstGrepRule,
    as_config,
    literal_leaves,
    open_block,
    parses_of,
    pattern_object,
)
from adr_ledger.source.languages.python_scan import blanked

_NAME = r"(?:[A-Za-z_]\w*|\$[A-Z_][A-Z_0-9]*)"
_CALL = re.compile(rf"((?:(?:raise|new|throw new|await) )?(?:{_NAME}\.)*{_NAME})\((.*)", re.ASCII | re.DOTALL)

# A name may touch a number (`1if`) and, in broken code, an escape or a conversion (`\n`, `!r`).
_WORD_START = r"(?:^|\W|[\d\\!][\w.]*)"
_WORD_END = r"(?:\W|$)"
# In Python only white space, a line continuation or a comment can part a name from its arguments.
_THEN_ARGUMENTS = r"(?:[^!-~]|\\)*[(#]"
# A name that is called under another is followed by `as`, or ends an assignment.
_RENAMED = r"{0}[\s\\]+as|\.{0}[ \t)]*(?:[\r\n#;]|$)"
# A `regex` of literals, choices and `\s` means the same to RE2, and a node's text is part of the file's.
_PLAIN_REGEX = r"""(?a)\^?((?:[\w :=,'"<>@#%&/!;(|)-]|\\[.()\[\]{}*+?|$^]|\\s[*+]?){1,200})\$?"""

MIN_LENGTH = 2000  # a shorter file is as quickly parsed whole
# Deeper ones stay with what holds them, since a search for pieces goes through each level again.
_DEFINITION = re.compile(r"\n([ \t]{0,16}+)(?:async[ \t]++def|def|class)[ \t]")
# The end of a block: it must not be left empty, nor a decorator with nothing below it.
_STAND_IN = "class _definitions_left_out: pass"


class TextCondition(NamedTuple):
    """What a text must hold: all of the parts, or any of them. A part is an RE2 expression or a condition."""

    needs_all: bool
    parts: tuple["str | TextCondition", ...]

    def is_met(self, found: Container[str]) -> bool:
        """Return whether it holds of a text in which these expressions were found."""
        met = (part in found if isinstance(part, str) else part.is_met(found) for part in self.parts)
        if self.needs_all:
            return all(met)
        return any(met)

    def expressions(self) -> Iterator[str]:
        for part in self.parts:
            if isinstance(part, str):
                yield part
            else:
                yield from part.expressions()


def _all_of(parts: Iterable[str | TextCondition]) -> TextCondition:
    return TextCondition(True, tuple(parts))


def _any_of(parts: Iterable[str | TextCondition]) -> TextCondition:
    return TextCondition(False, tuple(parts))


ANY_TEXT = _all_of(())


def rule_condition(declared: str | AstGrepRule, dialect: str) -> TextCondition:
    """Return what a file must hold for a pattern or rule to match in it."""
    config = as_config(declared)
    utils: dict[str, TextCondition] = {}

    def condition_of(rule: AstGrepRule) -> TextCondition:
        # `not`, `stopBy` and `constraints` ask for nothing, since a match needs no node that meets them.
        parts: list[str | TextCondition] = [condition_of(rule[key]) for key in RELATIONS if key in rule]
        parts += map(condition_of, rule.get("all", ()))
        if "any" in rule:
            parts.append(_any_of(map(condition_of, rule["any"])))
        if "pattern" in rule:
            parts.append(_pattern_condition(pattern_object(rule["pattern"]), dialect))
        if "regex" in rule and (plain := re.fullmatch(_PLAIN_REGEX, rule["regex"])):
            # ast-grep's `\s` takes in Unicode's spaces, and RE2's does not.
            parts.append(plain[1].replace(r"\s", "[^!-~]"))
        if name := rule.get("matches"):
            if name not in utils:
                utils[name] = ANY_TEXT  # for a utility that refers to itself
                # Flattened, since utilities that share others could nest without bound.
                utils[name] = _all_of(_always_needed(condition_of(config["utils"][name])))
            parts.append(utils[name])
        return _all_of(parts)

    return condition_of(config["rule"])


def _always_needed(condition: str | TextCondition) -> set[str]:
    """Return the expressions that are found in every text that meets the condition."""
    if isinstance(condition, str):
        return {condition}
    by_part = [_always_needed(part) for part in condition.parts]
    if condition.needs_all or not by_part:
        return set().union(*by_part)
    return set.intersection(*by_part)


def _pattern_condition(pattern: AstGrepRule, dialect: str) -> TextCondition:
    strictness = pattern.get("strictness", "smart")
    if strictness == "signature":  # compares no text
        return ANY_TEXT
    if open_block(pattern, dialect):
        return _all_of(map(_exact, re.findall(r"^\s*(\w+)", pattern["context"])))
    unwritten = unwritten_words(pattern["context"], dialect)
    whole_words = GRAMMARS[dialect].whole_words and strictness != "template"

    callee: list[str | TextCondition] = []
    call = _CALL.fullmatch(pattern["context"].strip())
    if call and whole_words and strictness == "smart" and "selector" not in pattern:
        callee = _callee_expressions(call[1], call[2], dialect, unwritten)
        if not re.search(r"\w", re.sub(METAVARIABLE, "", call[2])):
            return _all_of(callee)  # the arguments hold no word, so ast-grep need not be loaded

    choices = []
    for parsed in parses_of(pattern, dialect):
        expressions = callee.copy()
        for leaf in literal_leaves(parsed.node, dialect):
            if not leaf.is_named() or not leaf.text() or re.search("comment|continuation", leaf.kind()):
                continue
            if leaf.text() in unwritten:
                continue
            if whole_words and leaf.kind().endswith("identifier"):
                expressions.append(_whole_word(leaf.text()))
            else:
                expressions.append(_exact(leaf.text()))
        choices.append(_all_of(expressions))
    return _any_of(choices)


def _callee_expressions(
    callee: str, arguments: str, dialect: str, unwritten: Container[str]
) -> list[str | TextCondition]:
    """Return an expression for each literal name of a callee such as `os.$F` or `raise Error`."""
    *names, last = re.split(r"[ .]", callee)
    expressions: list[str | TextCondition] = [
        _whole_word(name) for name in names if not name.startswith("$") and name not in unwritten
    ]
    if last.startswith("$") or last in unwritten:
        return expressions
    if dialect == "python" and not keyword.iskeyword(last):
        called = _WORD_START + last + _THEN_ARGUMENTS
        if "$" in callee:  # a member of any object, which has no other name
            return [*expressions, called]
        renamed = IMPORTS_BUILTINS if is_python_builtin(callee.split()[-1]) else _RENAMED.format(last)
        return [*expressions, _any_of([called, renamed])]
    if first := re.match(r"""\)|(["'])[\w ]*\1""", arguments, re.ASCII):
        # Where the name is called with another first argument, it neither matches nor is given a new name.
        literal = re.sub("[\"']", "[\"']", re.escape(first[0]).replace("\\ ", " "))
        return [*expressions, rf"""{_WORD_START}{last}(?:[^\w(]|\((?:[^\w"']|{literal})|$)"""]
    return [*expressions, _whole_word(last)]


def _whole_word(text: str) -> str:
    if text.isascii() and text.isidentifier():
        return _WORD_START + text + _WORD_END
    return _exact(text)


def _exact(text: str) -> str:
    """Return an RE2 expression for the first 100 characters of a text."""
    return "".join(each if each.isalnum() else f"\\x{{{ord(each):x}}}" for each in text[:100])


class Pieces:
    """A Python file, cut where each definition starts. A short or broken file is not cut."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._code = ""  # the text with its strings and comments blanked
        self._cuts: list[tuple[int, str]] = []  # the start of a definition's line, and its indent
        if len(text) >= MIN_LENGTH and "\r" not in text:
            self._code, has_open_string = blanked(text, len(text))
            if not has_open_string:
                found = ((match.start(1), match[1]) for match in _DEFINITION.finditer(self._code))
                self._cuts = [(0, ""), *found, (len(text), "")]

    def only(self, may_match: Callable[[str], bool]) -> str | None:
        """Return the text without the pieces that cannot match, or None if nothing can go.

        Everything that is kept stays on its line and in its column.
        """
        kept: list[str] = []
        done = 0
        for start, end, stand_in in self._removable(may_match):
            kept += self.text[done:start], stand_in, "\n" * self.text.count("\n", start, end)
            done = end
        if not kept:
            return None
        return "".join(kept) + self.text[done:]

    def _removable(self, may_match: Callable[[str], bool]) -> Iterator[tuple[int, int, str]]:
        """Yield the start and end of each span that can go, and the text that takes its place."""
        index = 0
        while index < len(self._cuts) - 1:
            start, indent = self._cuts[index]
            after = index + 1
            while len(self._cuts[after][1]) > len(indent):
                after += 1
            end, next_indent = self._cuts[after]
            if may_match(self.text[start:end]) or self._dedents(start, end, indent):
                index += 1
                continue
            ends_its_block = next_indent != indent or end == len(self._code)
            yield start, end, indent + _STAND_IN if ends_its_block else ""
            index = after

    def _dedents(self, start: int, end: int, indent: str) -> bool:
        """Return whether a span leaves its block, as it does where an `else:` follows a definition."""
        return bool(indent and re.compile(rf"\n(?!{indent}|[ \t]*+(?:\n|\Z))").search(self._code, start, end))
