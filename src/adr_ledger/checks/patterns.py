"""Users' regular expressions: compiling them with RE2, and seeing that they can do their job."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import re2

MAX_PATTERN_LENGTH = 20_000
_MEMORY = 64 << 20

# One large counted repeat, such as `.{200,}`, slows a whole set down many times over.
_LARGE_REPEAT = r"\{(?:\d+,)?(?:[4-9]\d|\d{3,})"
_MAY_CROSS_LINES = r"\n|\\[nxSWD]|\(\?[imU]*s"
# An escape, a quoted run, a bracketed class, or any one character.
_TOKEN = r"\\Q.*?(?:\\E|$)|\\x\{\w*\}|\\x\w\w|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|."


def options(*, across_lines: bool) -> Any:
    chosen = re2.Options()
    chosen.never_nl = not across_lines
    chosen.never_capture = True
    chosen.log_errors = False
    chosen.max_mem = _MEMORY
    return chosen


def in_line_mode(pattern: str) -> bytes:
    return b"(?m)" + pattern.encode(errors="replace")


@lru_cache(maxsize=4096)
def compiled(pattern: str, *, across_lines: bool = True) -> Any:
    """For searching UTF-8 bytes, with `^` and `$` matching at each line."""
    return re2.compile(in_line_mode(pattern), options(across_lines=across_lines))


def sieve(expressions: Sequence[str], *, across_lines: bool) -> Callable[[bytes], list[str]]:
    """Which of the expressions match in a text, told in one pass where that is quicker."""
    alone = [each for each in expressions if "{" in each and re.search(_LARGE_REPEAT, each)]
    shared = [each for each in expressions if each not in alone]
    together = re2.Set.SearchSet(options(across_lines=across_lines))
    try:
        for each in (*shared, ""):
            together.Add(in_line_mode(each))
        together.Compile()
    except re2.error:  # too large to hold together
        together = None

    def matching(text: bytes) -> list[str]:
        # A set that runs out of memory reports no match, not even of the empty expression.
        indexes = (together and together.Match(text)) or ()
        untold = alone if indexes else expressions
        found = [each for each in untold if compiled(each, across_lines=across_lines).search(text)]
        return found + [shared[index] for index in indexes if index < len(shared)]

    return matching


def matches(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text.encode(errors="replace")) is not None


def matches_value(pattern: str, value: str) -> bool:
    """Here `^` and `$` are the ends of the whole value, so that a second line cannot satisfy them."""
    return matches(f"(?-m){pattern}", value)


def names_a_line_break(pattern: str) -> bool:
    """Whether it asks to cross lines: a line feed outside a negated class, or the `s` flag."""
    may_cross = re.compile(_MAY_CROSS_LINES).search
    if not may_cross(pattern):
        return False
    if "(?" in pattern and re.search(r"\(\?[imU]*s", pattern):
        return True
    for token in set(filter(may_cross, _tokens(pattern))):
        if token.startswith("[^"):
            continue
        members = _tokens(token[1:-1]) if token[0] == "[" else [token]
        if any(
            member.lower() in ("\n", r"\x0a", r"\x{a}", r"\x{0a}") or member == r"\n" for member in members
        ):
            return True
        if any({f"\\{kind}", f"\\{kind.upper()}"} <= set(members) for kind in "swd"):
            return True
    return False


def flaw_in(pattern: str, *, must_be_able_to_miss: bool = False, in_a_value: bool = False) -> str | None:
    """Why a pattern could not do what its author meant, if there is such a reason.

    It is put to each line of a text, or else to one whole value from a data file.
    """
    if len(pattern) > MAX_PATTERN_LENGTH:
        return f"a pattern can be at most {MAX_PATTERN_LENGTH:,} characters long"
    if "\b" in pattern:
        return "the pattern holds a backspace: `\\b` in double quotes is one; use single quotes"
    if pattern.endswith("\n") and pattern.strip():
        return "the pattern ends with a line break; write `|-` for `|`, or `\\n` if one is meant"
    try:
        compiled(pattern, across_lines=names_a_line_break(pattern))
    except re2.error as error:
        said = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        unsupported = re.search(r"\(\?<?[=!]|\\[1-9]", pattern)
        hint = "; RE2 has no look-around or back-references: try `unless` in the scope" * bool(unsupported)
        return f"`{pattern}` is not an RE2 expression: {said}{hint}"
    if must_be_able_to_miss and _always_matches(pattern, in_a_value):
        return f"`{pattern}` matches any text, so it could never fail"
    return _never_matches(_tokens(pattern), in_a_value)


def _always_matches(pattern: str, in_a_value: bool) -> bool:
    if not matches(pattern, ""):
        return False
    if not in_a_value:  # one line is enough, and nearly every text has a short one
        return matches(pattern, "x") and matches(pattern, "\u2603 1")
    # What a pattern turns down is short, or long, or has a character that is common or that it names.
    characters = sorted({*map(chr, range(32, 127)), *"\t\r\x01é\u2603\u4e2d", *pattern} - {"\n"})
    return all(matches(pattern, text) for text in (*characters, "".join(characters) * 30))


def _never_matches(tokens: list[str], in_a_value: bool) -> str | None:
    if re.fullmatch(r"(?:0-9|a-z|A-Z|a-f|A-F|[^\x00-\x7f]-[^\x00-\x7f])+_?", pattern := "".join(tokens)):
        return f"YAML reads `[{pattern}]` as a list of one text; put a class in quotes, or write `\\-`"
    for index, token in enumerate(tokens):
        before, after = "".join(tokens[index - 1 : index]), "".join(tokens[index + 1 : index + 2])
        if token == r"\b" and any(map(_is_foreign_letter, _beside(tokens, index))):
            return "RE2's `\\b` knows only ASCII letters; beside any other write `(^|\\PL)` or `(\\PL|$)`"
        is_cr = token in (r"\r", "\r", r"[\r]") and not in_a_value
        if is_cr and after in ("", "+", r"\n", "\n", "$") and "|" not in tokens:
            return "CRLF reads as LF, so `\\r` is never found before the end of a line"
        if token == "$" and re.fullmatch(r"[^|)(*+?$^.\n\[\\]|\\[^\w\n]|\\[wdS]", after):
            return f"`$` is the end of a line, so `${after}` never matches; write `\\$` for a dollar sign"
        if token == "^" and before.isalnum():
            return f"`^` is the start of a line, so `{before}^` never matches; write `\\^` for a caret"
    return None


def _is_foreign_letter(token: str) -> bool:
    return token.isalnum() and not token.isascii()


def _beside(tokens: list[str], index: int) -> Iterator[str]:
    """The tokens that can come just before or after one, looking into a group on either side."""
    for side, opening, closing in ((tokens[index + 1 :], "(", ")"), (tokens[:index][::-1], ")", "(")):
        depth, is_first = 0, True
        for token in side:
            depth += (token == opening) - (token == closing)
            if is_first and token not in (opening, "?", ":"):
                yield token
                is_first = False
            if depth <= 0:
                break
            is_first |= token == "|"


def _tokens(pattern: str) -> list[str]:
    return re.findall(_TOKEN, pattern, re.DOTALL)
