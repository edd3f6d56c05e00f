"""The statements of a Gradle script, in Kotlin or Groovy, as tokens nested by their brackets.

ast-grep has no grammar for Groovy, and declarations look alike in both dialects, so one reader serves both.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from adr_ledger.formats.documents import MAX_DEPTH

_INTERPOLATION = r"\$\{(?:[^{}\n]|\{[^{}\n]*+\})*+\}"
_TOKEN = re.compile(
    r"(?P<skip>[ \t\r]+|//[^\n]*|\A#![^\n]*|/\*.*?(?:\*/|\Z)|\\\n)"
    r"""|(?P<text>"{3}.*?"{3,}|'{3}.*?'{3}"""
    rf"""|"(?:\\.|{_INTERPOLATION}|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')"""
    r"|(?P<regex>(?:(?<=[~(,=])|(?<=[~(,=] ))/(?:\\.|[^/\\\n])++/)"
    r"|(?P<word>[\w$]+|`[^`\n]*`)|(?P<sign>->|[=!<>+]=|.)",
    re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_GOES_ON = (",", ".", "=", "+", "+=", ":", "?", "&", "|")  # a line that ends in one of these is continued


class Token(NamedTuple):
    """A `word`, a `text`, a sign, or a pair of brackets, whose kind is the opening one."""

    kind: str
    value: str  # of a word or a text
    line: int
    inside: Sequence["Token"] = ()


Tokens = Sequence[Token]


def tokenize(text: str) -> Tokens:
    """Return a script's tokens. Raises ValueError if its brackets do not pair up."""
    current: list[Token] = []
    enclosing: list[list[Token]] = []  # the last token of each is a bracket that is still open
    line = 1
    for found in _TOKEN.finditer(text):
        value = found[0]
        if found.lastgroup == "text":
            current.append(Token("text", value.strip(value[0]), line))
        elif found.lastgroup == "word":
            current.append(Token("word", value.strip("`"), line))
        elif value in _CLOSERS:
            if len(enclosing) == MAX_DEPTH:
                raise ValueError(f"nested more than {MAX_DEPTH} levels deep")
            inside: list[Token] = []
            current.append(Token(value, "", line, inside))
            enclosing.append(current)
            current = inside
        elif value in _CLOSERS.values():
            if not enclosing or _CLOSERS[enclosing[-1][-1].kind] != value:
                raise ValueError(f"line {line}: `{value}` closes nothing")
            current = enclosing.pop()
        elif found.lastgroup != "skip":
            current.append(Token(value, "", line))
        line += value.count("\n")
    if enclosing:
        raise ValueError(f"line {enclosing[-1][-1].line}: `{enclosing[-1][-1].kind}` is not closed")
    return current


def statements(tokens: Tokens) -> Iterator[Tokens]:
    """Yield the statements of a block. What stands before `->`, such as a parameter, is left out."""
    statement: list[Token] = []
    for index, token in enumerate(tokens):
        following = tokens[index + 1].kind if index + 1 < len(tokens) else ""
        if token.kind == "->":
            statement = []
        elif token.kind not in ("\n", ";"):
            statement.append(token)
        elif statement:
            goes_on = statement[-1].kind in _GOES_ON or following in (".", "{")
            if token.kind == ";" or not goes_on:
                yield statement
                statement = []
    if statement:
        yield statement


def arguments(tokens: Tokens) -> list[tuple[str, Tokens]]:
    """Return the items between commas, each after its name, which is empty if it has none."""
    items: list[list[Token]] = [[]]
    for token in tokens:
        if token.kind == ",":
            items.append([])
        elif token.kind != "\n":
            items[-1].append(token)
    named: list[tuple[str, Tokens]] = []
    for item in filter(None, items):
        if len(item) > 2 and item[1].kind in (":", "="):
            named.append((item[0].value, item[2:]))
        else:
            named.append(("", item))
    return named


def dotted_name(tokens: Tokens) -> tuple[str, Tokens]:
    """Split off the name that some tokens start with, such as `libs.junit`. It is empty if there is none."""
    if not tokens or tokens[0].kind != "word":
        return "", tokens
    end = 1
    while end + 1 < len(tokens) and tokens[end].kind == "." and tokens[end + 1].kind == "word":
        end += 2
    return ".".join(token.value for token in tokens[:end:2]), tokens[end:]


def words_in(tokens: Tokens) -> list[str]:
    """Return the words and texts among some tokens, also in brackets, but not in blocks."""
    words = []
    for token in tokens:
        if token.value:
            words.append(token.value)
        elif token.kind != "{":
            words += words_in(token.inside)
    return words
