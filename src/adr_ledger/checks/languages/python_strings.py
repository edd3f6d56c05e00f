"""Where Python's strings and comments are, also in f-strings that nest as they can since 3.12."""

import re
from functools import cache

_STRING = "|".join(
    [rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q}{q}))*+(?:{q * 3}|\\?\Z)" for q in "\"'"]
    + [rf"{q}(?:[^{q}\\\n]++|\\.)*+{q}?" for q in "\"'"]
)
_STRING_OR_COMMENT = re.compile(rf"#[^\n]*|\\\n|{_STRING}", re.DOTALL)
# These are compiled when a file first has an f-string.
_HAS_FIELDS = r"(?<!\w)(?:[rR]?[fFtT]|[fFtT][rR])\Z"
_IN_FIELD = rf"#[^\n]*|{_STRING}|[][(){{}}:]"
_IN_TEXT = {
    **{quote: rf"\\[^{{}}]|{quote}|[{{}}]" for quote in ('"""', "'''")},
    **{quote: rf"\\[^{{}}]|{quote}|[{{}}]|\n" for quote in ('"', "'")},
}
# The parts of an f-string: its text, a `{field}`, brackets inside a field, and the format after a `:`.
_TEXT, _FIELD, _BRACKET, _FORMAT = range(4)


def blanked(text: str, stop: int) -> tuple[str, bool]:
    """Return the text up to `stop` with spaces for its strings, comments and line continuations.

    The second result is whether a string was left open. A string keeps its first quote, so that its line
    is not blank.
    """
    pieces: list[str] = []
    done, is_broken = 0, False
    while token := _STRING_OR_COMMENT.search(text, done):
        start, end = token.span()
        if start >= stop:
            break
        first = text[start]
        if first in "#\\":
            first = " "
        elif "{" in token[0] and _has_fields(text, start):
            closed = _end_of_fields(text, start)
            if closed is None:
                # Looking for the end again at each later string could take quadratic time.
                rest = _STRING_OR_COMMENT.sub(lambda found: " " * len(found[0]), text[start:stop])
                return "".join([*pieces, text[done:start], rest]), True
            end = closed
        else:
            quote = _quote_at(text, start)
            if end - start < 2 * len(quote) or not token[0].endswith(quote):
                is_broken = True
        pieces += text[done:start], first.ljust(end - start)
        done = end
    return "".join([*pieces, text[done:stop]]), is_broken


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.DOTALL)


def _has_fields(text: str, quote: int) -> bool:
    """Return whether the string whose quote is at this offset is an f-string or a t-string."""
    return _compiled(_HAS_FIELDS).search(text, max(0, quote - 2), quote) is not None


def _quote_at(text: str, start: int) -> str:
    return text[start] * 3 if text.startswith(text[start] * 3, start) else text[start]


def _end_of_fields(text: str, start: int) -> int | None:
    """Return the end of the f-string or t-string whose quote is at `start`, or None if it is not closed."""
    quote = _quote_at(text, start)
    stack, at = [(_TEXT, quote)], start + len(quote)
    while stack:
        state, quote = stack[-1]
        found = _compiled(_IN_FIELD if state in (_FIELD, _BRACKET) else _IN_TEXT[quote]).search(text, at)
        if not found:
            return None
        token, at = found[0], found.end()
        if state == _TEXT:
            if token == "\n":
                return None
            if token == quote:
                stack.pop()
            elif token == "{" and text.startswith("{", at):
                at += 1
            elif token == "{":
                stack.append((_FIELD, quote))
        elif state == _FORMAT:
            if token == quote:
                return None
            if token == "{":
                stack.append((_FIELD, quote))
            elif token == "}":
                stack.pop()
        elif token in ("(", "[", "{"):
            stack.append((_BRACKET, quote))
        elif token in (")", "]", "}"):
            stack.pop()
        elif token == ":" and state == _FIELD:
            stack[-1] = _FORMAT, quote
        elif token[0] in "\"'" and _has_fields(text, found.start()):
            inner = _quote_at(text, found.start())
            stack.append((_TEXT, inner))
            at = found.start() + len(inner)
    return at
