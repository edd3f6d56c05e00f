"""The part of a Python file that an edit is in, so that a small edit to a large file is quick to judge."""

import re
from functools import lru_cache

from adr_ledger.checks.languages.python_strings import blanked

# Deeper ones stay with what holds them, since a search for pieces goes through each level again.
DEFINITION = re.compile(r"\n([ \t]{0,16}+)(?:async[ \t]++def|def|class)[ \t]")


@lru_cache(maxsize=1)
def edited_parts(old: str, new: str) -> tuple[str, str]:
    """The texts without the definitions that both begin and end with. What is cut off reads alike in both."""
    if "\r" in old or "\r" in new:
        return old, new
    head = _length_in_common(old, new)
    tail = _length_in_common(old[head:][::-1], new[head:][::-1])
    after = DEFINITION.search(new, len(new) - tail)
    tail = len(new) - after.start() if after else 0
    if (code := _closed(new, len(new) - tail)) is None:
        return old, new
    start = max((found.start() for found in DEFINITION.finditer(code, 0, head)), default=0)
    old_code = _closed(old[start:], len(old) - tail - start)
    if old_code is None or _open_brackets(old_code) or _open_brackets(code[start:]):
        return old, new
    return old[start : len(old) - tail], new[start : len(new) - tail]


def _length_in_common(first: str, second: str) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:  # by halves, since comparing slices is far quicker than walking them
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[low:middle] == second[low:middle] else (low, middle - 1)
    return low


def _closed(text: str, stop: int) -> str | None:
    """The code up to `stop`, unless a string is open there."""
    code, has_open_string = blanked(text, stop)
    return None if has_open_string or len(code) != stop else code


def _open_brackets(code: str) -> int:
    return sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
