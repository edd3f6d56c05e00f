"""One syntax tree per file and dialect, shared by every engine that needs it."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from adr_ledger.source.probes import Source

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Rules that find every syntax error, and a few nodes that are rightly empty.
SUSPECT_NODES: list[Any] = [{"kind": "ERROR"}, {"regex": "^$"}]
# The tokens that a parser supplies when they are missing.
_SUPPLIED = frozenset([*")]}>;:,\"'`", "end", "fi", "done", "esac", "#endif"])
_MANY_OPEN_COMMENTS = 100  # fewer cost less than the parse that tells where they are
# A comment, string or quoted name of Kotlin, or else a brace or a keyword that tells what a brace opens.
# Each choice starts with a plain character, which lets `re` skip ahead to one.
_KOTLIN_TOKEN = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"{3,}|\Z)|"(?:\\.|\$\{[^{}\n]*\}|[^"\\\n])*+"?'
    r"|'\\?.'|`[^`\n]*`|\{|\}|"
    + "|".join(rf"{word}\b(?<![\w:]{word})" for word in ("class", "object", "interface", "fun")),
    re.DOTALL,
)


def parsed(source: Source, dialect: str) -> "SgNode":
    """Return the root of a file's syntax tree, which is parsed only once."""
    if dialect not in source.parsed:
        source.parsed[dialect] = parse(source.text, dialect)
    root: SgNode = source.parsed[dialect]
    return root


def parse(text: str, dialect: str) -> "SgNode":
    """Parse a text. `dialect` must be one of ast-grep's names, since any other makes it panic."""
    from ast_grep_py import SgRoot

    return SgRoot(_with_one_open_comment(for_grammar(text, dialect), dialect), dialect).root()


def _with_one_open_comment(text: str, dialect: str) -> str:
    """Return a text without the many `/*` that follow a comment that is never closed.

    The parser would search to the end of the text from each. The first stays, and with it the syntax error.
    """
    from ast_grep_py import SgRoot

    if text.count("/*", text.rfind("*/") + 1) < _MANY_OPEN_COMMENTS:
        return text
    last = SgRoot(text + "*/", dialect).root()
    while children := last.children():
        last = children[-1]
    start, end = span(last)
    if end <= len(text) or not text.startswith("/*", start):
        return text  # they are all in strings or line comments
    return text[: start + 2] + text[start + 2 :].replace("/*", "/ ")


def for_grammar(text: str, dialect: str) -> str:
    """Return a text as its grammar needs it, with everything at the same offset.

    Kotlin's wants a line break after a class's last member, and without one it takes `object A { val a = 1 }`
    for a call.
    """
    if dialect != "kotlin":
        return text
    pieces: list[str] = []
    done = 0
    is_class: list[bool] = []  # for each open brace
    in_header = False
    for token in _KOTLIN_TOKEN.finditer(text):
        word, before = token[0], token.start() - 1
        if word.isalpha():
            in_header = word != "fun"
        elif word == "{":
            is_class.append(in_header)
            in_header = False
        elif word == "}" and is_class:
            follows_a_member = text[before] == " " and text[before - 1] not in "{ \n"
            if is_class.pop() and follows_a_member:
                pieces += text[done:before], "\n"
                done = before + 1
    return "".join([*pieces, text[done:]])


def has_syntax_error(root: "SgNode") -> bool:
    return any(map(is_syntax_error, root.find_all(any=SUSPECT_NODES)))


def is_syntax_error(node: "SgNode") -> bool:
    """Return whether a node is text that the parser skipped, or a token that it had to supply."""
    kind = node.kind()
    return kind == "ERROR" or ((kind in _SUPPLIED or kind.endswith("identifier")) and not node.text())


def nodes(root: "SgNode", kinds: Iterable[str]) -> list["SgNode"]:
    """Return the nodes of these kinds, in the order of the text."""
    return root.find_all(any=[{"kind": kind} for kind in kinds])


def span(node: "SgNode") -> tuple[int, int]:
    """Return where a node starts and ends, in characters."""
    # `range()` also counts columns, which takes as long as the line, and a minified file has only one.
    edit = node.replace("")
    return edit.start_pos, edit.end_pos


def without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Return the text with spaces in these spans, which are in order. Line breaks stay."""
    pieces: list[str] = []
    done = 0
    for start, end in spans:
        if start >= done:
            pieces += text[done:start], "\n".join(" " * len(line) for line in text[start:end].split("\n"))
            done = end
    return "".join([*pieces, text[done:]])
