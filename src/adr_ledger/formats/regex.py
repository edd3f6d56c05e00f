"""Users' regular expressions: compiling them with RE2, and finding the mistakes that make them useless."""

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
_LINE_FEEDS = ("\n", r"\x0a", r"\x{a}", r"\x{0a}")
# An escape, a quoted run, a bracketed class, or any one character.
_TOKEN = r"\\Q.*?(?:\\E|$)|\\x\{\w*\}|\\x\w\w|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|."


@lru_cache(maxsize=4096)
def compile_regex(pattern: str, *, across_lines: bool = True, groups: bool = False) -> Any:
    """Compile a pattern for searching UTF-8 bytes, with `^` and `$` matching at each line."""
    return re2.compile(_in_line_mode(pattern), _options(across_lines=across_lines, groups=groups))


def regex_set(expressions: Sequence[str], *, across_lines: bool) -> Callable[[bytes], list[str]]:
    """Return a function that tells which of the expressions match in a text, mostly in one pass."""
    alone = [each for each in expressions if re.search(_LARGE_REPEAT, each)]
    shared = [each for each in expressions if each not in alone]
    together = re2.Set.SearchSet(_options(across_lines=across_lines))
    try:
        # A set that runs out of memory reports no match. The empty expression makes that visible.
        for each in (*shared, ""):
            together.Add(_in_line_mode(each))
        together.Compile()
    except re2.error:  # too large to hold together
        together = None

    def one_by_one(some: Sequence[str], text: bytes) -> list[str]:
        return [each for each in some if compile_regex(each, across_lines=across_lines).search(text)]

    def matching(text: bytes) -> list[str]:
        indexes = together.Match(text) if together else None
        if not indexes:
            return one_by_one(expressions, text)
        return one_by_one(alone, text) + [shared[index] for index in indexes if index < len(shared)]

    return matching


def matches(pattern: str, text: str) -> bool:
    """Return whether a pattern is found in a text, with `^` and `$` matching at each line."""
    return compile_regex(pattern).search(text.encode(errors="replace")) is not None


def matches_value(pattern: str, value: str) -> bool:
    """Return whether a pattern is found in a value, with `^` and `$` matching only at the value's ends."""
    return matches(f"(?-m){pattern}", value)


def names_a_line_break(pattern: str) -> bool:
    """Return whether a pattern asks to cross lines: a line feed outside a negated class, or the `s` flag."""
    if not re.search(_MAY_CROSS_LINES, pattern):
        return False
    if re.search(r"\(\?[imU]*s", pattern):
        return True
    for token in set(_tokens(pattern)):
        if token.startswith("[^") or not re.search(_MAY_CROSS_LINES, token):
            continue
        members = _tokens(token[1:-1]) if token.startswith("[") else [token]
        if r"\n" in members or any(member.lower() in _LINE_FEEDS for member in members):
            return True
        # A class such as `[\s\S]` takes any character.
        if any({f"\\{kind}", f"\\{kind.upper()}"} <= set(members) for kind in "swd"):
            return True
    return False


def problem_in_regex(
    pattern: str, *, must_be_able_to_miss: bool = False, in_a_value: bool = False
) -> str | None:
    """Return why a pattern could not do what its author meant, if there is such a reason.

    The pattern is applied to each line of a text, or with `in_a_value` to one whole value of a data file.
    """
    if len(pattern) > MAX_PATTERN_LENGTH:
        return f"a pattern can be at most {MAX_PATTERN_LENGTH:,} characters long"
    if "\b" in pattern:
        return "the pattern holds a backspace: `\\b` in double quotes is one; use single quotes"
    if pattern.endswith("\n") and pattern.strip():
        return "the pattern ends with a line break; write `|-` for `|`, or `\\n` if one is meant"
    try:
        compile_regex(pattern, across_lines=names_a_line_break(pattern))
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
        if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
            reason += "; RE2 has no look-around or back-references: try `unless` in the scope"
        return f"`{pattern}` is not an RE2 expression: {reason}"
    if must_be_able_to_miss and _always_matches(pattern, in_a_value):
        return f"`{pattern}` matches any text, so it could never fail"
    return _why_never_matches(pattern, in_a_value)


def _options(*, across_lines: bool, groups: bool = False) -> Any:
    options = re2.Options()
    options.never_nl = not across_lines
    options.never_capture = not groups
    options.log_errors = False
    options.max_mem = _MEMORY
    return options


def _in_line_mode(pattern: str) -> bytes:
    return b"(?m)" + pattern.encode(errors="replace")


def _always_matches(pattern: str, in_a_value: bool) -> bool:
    if not matches(pattern, ""):
        return False
    if not in_a_value:  # one line is enough, and nearly every text has a short one
        return matches(pattern, "x") and matches(pattern, "\u2603 1")
    # Try each common character and each one in the pattern, and then a long text of them all.
    characters = sorted({*map(chr, range(32, 127)), *"\t\r\x01é\u2603\u4e2d", *pattern} - {"\n"})
    return all(matches(pattern, text) for text in (*characters, "".join(characters) * 30))


def _why_never_matches(pattern: str, in_a_value: bool) -> str | None:
    """Return the message for a common mistake that keeps a pattern from matching, if it has one."""
    if re.fullmatch(r"(?:0-9|a-z|A-Z|a-f|A-F|[^\x00-\x7f]-[^\x00-\x7f])+_?", pattern):
        return f"YAML reads `[{pattern}]` as a list of one text; put a class in quotes, or write `\\-`"
    tokens = _tokens(pattern)
    for index, token in enumerate(tokens):
        before = "".join(tokens[index - 1 : index])
        after = "".join(tokens[index + 1 : index + 2])
        if token == r"\b" and _is_beside_foreign_letter(tokens, index):
            return "RE2's `\\b` knows only ASCII letters; beside any other write `(^|\\PL)` or `(\\PL|$)`"
        is_cr = token in (r"\r", "\r", r"[\r]") and not in_a_value
        if is_cr and after in ("", "+", r"\n", "\n", "$") and "|" not in tokens:
            return "CRLF reads as LF, so `\\r` is never found before the end of a line"
        if token == "$" and re.fullmatch(r"[^|)(*+?$^.\n\[\\]|\\[^\w\n]|\\[wdS]", after):
            return f"`$` is the end of a line, so `${after}` never matches; write `\\$` for a dollar sign"
        if token == "^" and before.isalnum():
            return f"`^` is the start of a line, so `{before}^` never matches; write `\\^` for a caret"
    return None


def _is_beside_foreign_letter(tokens: list[str], index: int) -> bool:
    """Return whether a letter outside ASCII can come just before or after a token."""
    after = _first_tokens(tokens[index + 1 :], "(", ")")
    before = _first_tokens(tokens[:index][::-1], ")", "(")
    return any(token.isalnum() and not token.isascii() for token in (*after, *before))


def _first_tokens(tokens: list[str], opening: str, closing: str) -> Iterator[str]:
    """Yield the first token, or the first of each alternative if the tokens start with a group."""
    depth = 0
    is_first = True
    for token in tokens:
        if token == opening:
            depth += 1
        elif token == closing:
            depth -= 1
        if is_first and token not in (opening, "?", ":"):
            yield token
            is_first = False
        if depth <= 0:
            return
        if token == "|":
            is_first = True


def _tokens(pattern: str) -> list[str]:
    return re.findall(_TOKEN, pattern, re.DOTALL)
