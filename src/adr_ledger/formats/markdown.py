"""Escaping users' text, so that Markdown shows it as it was typed."""

import re
from itertools import groupby
from operator import itemgetter

from adr_ledger.formats.text import printable

_QUOTED = re.compile(r"`([^`]+)`")
_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~#^{}]")
_BLOCK_START = re.compile(r"^(\d+(?=[.)])|(?=[-+=]))")
# A forge makes mentions, references, links, emoji and formulas of these even when escaped, but not in code.
_AUTOLINKED = re.compile(r"[@$]|[#!&%]\d|~\w|(?<![^\W_])(?:gh-\d|www\.)|://|:[\w+-]+:", re.IGNORECASE)


def split_quoted(text: str) -> list[str]:
    """Split text into prose and `quoted` parts by turns. Unpaired backticks leave it all prose."""
    parts = _QUOTED.split(text)
    return [text] if any("`" in part for part in parts) else parts


def inline(text: str) -> str:
    """Escape text as one line, for anywhere but a table. What it puts in backticks is shown as code."""
    pieces = []  # each with whether it is code
    for index, part in enumerate(split_quoted(printable(text).replace("\t", " ").strip())):
        if index % 2:
            pieces.append((True, part))
        else:
            pieces += [(bool(_AUTOLINKED.search(word)), word) for word in re.findall(r"[^ ]+| +", part)]
    # Two code spans side by side would be read as one with a longer fence, so neighbours are joined.
    line = ""
    for is_code, neighbours in groupby(pieces, itemgetter(0)):
        joined = "".join(piece for _, piece in neighbours)
        line += code_span(joined) if is_code else _SYNTAX.sub(r"\\\g<0>", joined)
    return _BLOCK_START.sub(r"\1\\", line, count=1)


def code_span(text: str) -> str:
    """Return text as a code span, whatever backticks it holds."""
    text = printable(text)
    fence = fence_for(text, 1)
    if text.strip(" ") and (text[0] in "` " or text[-1] in "` "):
        text = f" {text} "  # Markdown takes one space off each end
    return f"{fence}{text}{fence}"


def fence_for(text: str, least: int) -> str:
    """Return at least `least` backticks, and more than any run of them in the text."""
    return "`" * max([least, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
