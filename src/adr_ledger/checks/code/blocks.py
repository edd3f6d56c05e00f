"""A file with its braces emptied wherever no match can lie, since most of a search's time goes on parsing.

A call such as `os.Exit($A)` matches or fails whatever the blocks in and around it hold. So a block can be
emptied unless it holds the call's last word, or a statement that gives one of its names another meaning.
Blocks are found by their indentation. If that misleads, the rest does not parse, and the caller then
searches the whole file.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from adr_ledger.checks.code.patterns import METAVARIABLE
from adr_ledger.checks.code.spellings import SCRIPTS, without_strings
from adr_ledger.source.probes import Hit

# By dialect, the characters that can lead from a string of several lines, or from JSX, back to code.
_LEADS_TO_CODE = {
    **dict.fromkeys(SCRIPTS, "`{<"),
    "csharp": '"{',
    "go": "`",
    "java": '"',
    "kotlin": '"{',
    "rust": '"',
}
DIALECTS = tuple(_LEADS_TO_CODE)

Name = tuple[str, ...]  # the words of a name such as `os.Exit`

# Names, literals and round brackets, with at least one call or macro among them.
_CALL = re.compile(r"""(?=.*\w!?\()[\w$.:!,() "'-]+\);?""", re.ASCII)
# A line that ends in a brace, the lines that are indented further, and the start of a line that closes it.
_BLOCK = re.compile(
    r"\n(?P<indent>[ \t]{0,32}+).*+(?:(?<=\{)|(?<=\{\r))"
    r"(?P<body>(?:\n(?:(?P=indent)[ \t].*+|\r?(?=\n)))++)(?=\n(?P=indent)\})"
)
# A block with one of these may start or end inside a comment.
_COMMENT_MARKS = (re.compile(r"/\*"), re.compile(r"\*/"))


def ignores_blocks(pattern: str) -> bool:
    """Return whether a pattern is a call that matches whatever the blocks among its arguments hold."""
    variables = [each for each in re.findall(METAVARIABLE, pattern) if each.strip("$")]
    is_call = _CALL.fullmatch(pattern) and _CALL.fullmatch(without_strings(pattern))
    # A variable that comes twice compares two pieces of code, with their blocks.
    return bool(is_call and first_callee(pattern)) and len(set(variables)) == len(variables)


def first_callee(pattern: str) -> str:
    """Return the first word that a pattern calls, or "" if it calls only metavariables."""
    called = re.search(r"(?<![\w$])([A-Za-z_]\w*)!?\(", without_strings(pattern))
    return called[1] if called else ""


def without_comment_lines(text: str, dialect: str) -> str:
    """Return a text with empty lines in place of those that are surely a comment or part of a string."""
    return _comment_line(dialect).sub("\n", text)


@cache
def _comment_line(dialect: str) -> re.Pattern[str]:
    return re.compile(rf"\n[ \t]*+//[^\n*{_LEADS_TO_CODE[dialect]}]*+(?=\n)")


def without_blocks(text: str, names: Iterable[Name]) -> str:
    """Return a text with empty lines inside each block that has no bearing on these names."""
    signs = {*_COMMENT_MARKS, *(sign for name in names for sign in _signs(name))}
    cuts = sorted(found.start() for sign in signs for found in sign.finditer(text))
    stretches = (text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return "".join(_BLOCK.sub(_emptied, stretch) for stretch in stretches)


@lru_cache(maxsize=4096)
def _signs(name: Name) -> list[re.Pattern[str]]:
    """Return the expressions for where a name may be used, imported, assigned or hidden."""
    *owners, last = name
    # Each starts with its word, which makes the search quick.
    use = rf"{last}\b(?<!\w{last})"
    if owners:  # `other.Exit()` says nothing about `os.Exit`
        owner = owners[-1]
        has_no_owner = rf"(?<!\w\.{last})(?<!\w::{last})"
        use += rf"(?:{has_no_owner}|(?<={owner}\.{last})|(?<={owner}::{last})|(?!\())"
    alone = [rf"{word}\b(?<!\w{word})(?!(?:\.|::)\w)" for word in owners]  # and nor does `os.Other`
    return [re.compile(each) for each in (use, *alone)]


def _emptied(block: re.Match[str]) -> str:
    body = block["body"]
    may_end_a_string = body.count('"') % 2 or body.count("`") % 2
    if may_end_a_string or body.count("{") != body.count("}"):
        return block[0]
    return block[0].removesuffix(body) + "\n" * body.count("\n")


def with_their_blocks(hits: Sequence[Hit], lines: Sequence[str]) -> list[Hit]:
    """Return hits that were found without some blocks, each with its text as the file's lines have it."""
    whole = []
    for line, column, width, text in hits:
        first, *rest = text.split("\n")
        if rest:
            text = "\n".join([first, *lines[line : line + len(rest) - 1], rest[-1]])
        whole.append((line, column, width, text))
    return whole
