"""Reads JSON that has `//` and `/* */` comments, and keeps them when the JSON is written again."""

import json
import re
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

from adr_ledger.formats.documents import decode_json

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
# A gap is what stands between two tokens: space, comments and perhaps a comma.
_TOKEN_AND_GAP = re.compile(rf"(\A|{_STRING}|[\w.+-]+|\S)((?:[\s,]|{_COMMENT})*)")


def loads(text: str) -> Any:
    """Return the value of the text. Raise ValueError if writing that value again would lose part of it."""
    value = decode_json(text)
    if len(_TOKEN_AND_GAP.findall(text)) != len(_TOKEN_AND_GAP.findall(json.dumps(value))):
        raise ValueError("a key is there twice, or a text is not in double quotes")
    return value


def has_comments(text: str) -> bool:
    return any("/" in gap for _, gap in _TOKEN_AND_GAP.findall(text))


def with_comments_of(old: str, new: str) -> str:
    """Return the JSON `new` with each comment of `old`, after the token that it followed there.

    If that token is gone, the comment follows the nearest one before it that is left.
    """
    if not has_comments(old):
        return new
    old_tokens, old_gaps = zip(*_TOKEN_AND_GAP.findall(old), strict=True)
    new_tokens, new_gaps = zip(*_TOKEN_AND_GAP.findall(new), strict=True)
    blocks = SequenceMatcher(None, old_tokens, new_tokens, autojunk=False).get_matching_blocks()
    new_index = {block.a + offset: block.b + offset for block in blocks for offset in range(block.size)}

    comments: list[list[str]] = [[] for _ in new_tokens]
    index = 0
    for old_index, gap in enumerate(old_gaps):
        index = new_index.get(old_index, index)
        comments[index] += re.findall(rf"\s*(?:{_COMMENT})", gap)

    text = ""
    for token, gap, after in zip(new_tokens, new_gaps, comments, strict=True):
        space = gap.replace(",", "")
        text += token + "," * gap.count(",")
        for comment, following in pairwise([*after, space]):
            text += comment
            if comment.lstrip().startswith("//") and not following.startswith("\n"):
                text += "\n"
        text += space
    return text
