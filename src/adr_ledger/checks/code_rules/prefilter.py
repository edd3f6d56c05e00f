"""What a file must hold for a rule to match in it, so that the other files need no parse.

It rests on how ast-grep compares: each named token of a pattern must equal a token of the file, letter
for letter, in every language. Keywords and punctuation are compared by kind, which may ignore letter case,
and some are skipped.
"""

import keyword
import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from adr_ledger.checks.code_rules.compiling import RELATIONS, Rule, as_config, pattern_object, readings_of
from adr_ledger.checks.code_rules.grammars import GRAMMARS
from adr_ledger.checks.code_rules.placing import METAVARIABLE, literal_leaves

_NAME = r"(?:[A-Za-z_]\w*|\$[A-Z_][A-Z_0-9]*)"
_CALL = re.compile(rf"((?:(?:raise|new|throw new|await) )?(?:{_NAME}\.)*{_NAME})\((.*)", re.ASCII | re.DOTALL)

# A name may touch a number (`1if`) and, in broken code, an escape or a conversion (`\n`, `!r`).
_WORD_START = r"(?:^|\W|[\d\\!][\w.]*)"
_WORD_END = r"(?:\W|$)"
# In Python only white space, a line continuation or a comment can part a name from its arguments.
_THEN_ARGUMENTS = r"(?:[^!-~]|\\)*[(#]"
# A `regex` of literals and `\s` alone means the same to RE2, and a node's text is part of the file's.
_PLAIN_REGEX = r"""(?a)\^?((?:[\w :=,'"<>@#%&/!;-]|\\[.()\[\]{}*+?|$^]|\\s[*+]?){1,200})\$?"""


class Need(NamedTuple):
    """All of the parts, or any of them. A part is an RE2 expression or another need."""

    of_all: bool
    parts: tuple["str | Need", ...]

    def is_met(self, found: Container[str]) -> bool:
        met = (part in found if isinstance(part, str) else part.is_met(found) for part in self.parts)
        return all(met) if self.of_all else any(met)

    def expressions(self) -> Iterator[str]:
        for part in self.parts:
            yield from [part] if isinstance(part, str) else part.expressions()


NOTHING = Need(True, ())


def need_of(declared: str | Rule, dialect: str) -> Need:
    config = as_config(declared)
    utils: dict[str, Need] = {}

    def of_rule(rule: Rule) -> Need:
        """`not`, `stopBy` and `constraints` ask for nothing: a match needs no node that meets them."""
        parts = [of_rule(rule[key]) for key in RELATIONS if key in rule]
        parts += map(of_rule, rule.get("all", ()))
        if "any" in rule:
            parts.append(Need(False, tuple(map(of_rule, rule["any"]))))
        if "pattern" in rule:
            parts.append(_of_pattern(pattern_object(rule["pattern"]), dialect))
        if "regex" in rule and (plain := re.fullmatch(_PLAIN_REGEX, rule["regex"])):
            parts.append(Need(True, (re.sub(r"\\.", _widened, plain[1]),)))
        if name := rule.get("matches"):
            if name not in utils:
                utils[name] = NOTHING  # for a utility that refers to itself
                utils[name] = flat(of_rule(config["utils"][name]))
            parts.append(utils[name])
        return parts[0] if len(parts) == 1 else Need(True, tuple(parts))

    return of_rule(config["rule"])


def _widened(escape: re.Match[str]) -> str:
    """ast-grep's `\\s` takes in Unicode's spaces, and RE2's does not."""
    return "[^!-~]" if escape[0] == r"\s" else escape[0]


def flat(need: Need) -> Need:
    """A weaker need of one level, since utilities that share others could nest without bound."""
    inner = [[part] if isinstance(part, str) else flat(part).parts for part in need.parts]
    if need.of_all or not inner:
        return Need(True, tuple(dict.fromkeys(part for parts in inner for part in parts)))
    return Need(True, tuple(part for part in inner[0] if all(part in other for other in inner)))


def _of_pattern(pattern: Rule, dialect: str) -> Need:
    strictness = pattern.get("strictness", "smart")
    if strictness == "signature":  # compares no text
        return NOTHING
    whole_words = GRAMMARS[dialect].whole_words and strictness != "template"
    head: list[str] = []
    if whole_words and strictness == "smart" and "selector" not in pattern:
        call = _CALL.fullmatch(pattern["context"].strip())
        head = _of_callee(call[1], dialect) if call else []
        if call and not re.search(r"\w", re.sub(METAVARIABLE, "", call[2])):
            return Need(True, tuple(head))  # no more is to be learned, so ast-grep need not be loaded
    choices = []
    for reading in readings_of(pattern, dialect):
        tokens = [
            _word(leaf.text()) if whole_words and leaf.kind().endswith("identifier") else _exact(leaf.text())
            for leaf in literal_leaves(reading.node, dialect)
            if leaf.is_named() and leaf.text() and not re.search("comment|continuation", leaf.kind())
        ]
        choices.append(Need(True, (*head, *tokens)))
    return Need(False, tuple(choices))


def _of_callee(callee: str, dialect: str) -> list[str]:
    *names, last = re.split(r"[ .]", callee)
    needed = [_word(name) for name in names if name[0] != "$"]
    if last[0] == "$":
        return needed
    is_python_call = dialect == "python" and not keyword.iskeyword(last)
    return [*needed, _WORD_START + last + _THEN_ARGUMENTS if is_python_call else _word(last)]


def _word(text: str) -> str:
    return _WORD_START + text + _WORD_END if text.isascii() and text.isidentifier() else _exact(text)


def _exact(text: str) -> str:
    return "".join(each if each.isalnum() else f"\\x{{{ord(each):x}}}" for each in text[:100])
