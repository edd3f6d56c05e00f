"""Users' text inside Markdown, where it must stay text."""

import re
from itertools import groupby

from adr_ledger.formats.text import printable

_QUOTED = re.compile(r"`([^`]+)`")
_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~#^{}]")
_BLOCK_START = re.compile(r"^(\d+(?=[.)])|(?=[-+=]))")
# A forge makes mentions, references, links, emoji and formulas of these even when escaped, but not in code.
_LIVE = re.compile(r"[@$]|[#!&%]\d|~\w|(?<![^\W_])(?:gh-\d|www\.)|://|:[\w+-]+:", re.IGNORECASE)


def split_quoted(text: str) -> list[str]:
    """Prose and `quoted` parts by turns, starting with prose. Unpaired backticks leave it all prose."""
    parts = _QUOTED.split(text)
    return [text] if any("`" in part for part in parts) else parts


def inline(text: str) -> str:
    """One line, for anywhere but a table. What the text puts in backticks is shown as code."""
    pieces = []
    for index, part in enumerate(split_quoted(printable(text).replace("\t", " ").strip())):
        words = [part] if index % 2 else re.findall(r"[^ ]+| +", part)
        pieces += [(bool(index % 2 or _LIVE.search(word)), word) for word in words]
    # Two code spans side by side would be read as one with a longer fence, so neighbours are joined.
    runs = ((is_code, "".join(p[1] for p in group)) for is_code, group in groupby(pieces, lambda p: p[0]))
    line = "".join(code(part) if is_code else _SYNTAX.sub(r"\\\g<0>", part) for is_code, part in runs)
    return _BLOCK_START.sub(r"\1\\", line, count=1)


def code(text: str) -> str:
    text = printable(text)
    needs_padding = text.strip(" ") and (text[0] in "` " or text[-1] in "` ")
    fence, pad = _fence(text, 1), " " * bool(needs_padding)
    return f"{fence}{pad}{text}{pad}{fence}"


def code_block(lines: list[str]) -> list[str]:
    lines = [printable(line) for line in lines]
    fence = _fence("\n".join(lines), 3)
    return [f"{fence}text", *lines, fence]


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
