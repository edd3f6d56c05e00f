"""Regular expressions that come from a JSON Schema or a JSONPath, run so that each takes bounded time."""

import re2

from adr_ledger.formats.regex import matches_value

MAX_BACKTRACKING_SECONDS = 1


def search_bounded(pattern: str, text: str) -> bool:
    """Return whether a pattern is found in a text. Raises ValueError if that cannot be told in time."""
    try:
        return matches_value(pattern, text)
    except re2.error:  # published schemas use look-around, which RE2 lacks
        import regex

        try:
            return regex.search(pattern, text, timeout=MAX_BACKTRACKING_SECONDS) is not None
        except TimeoutError:
            raise ValueError(f"`{pattern}` backtracks too long; write it without look-around") from None
        except regex.error as error:
            raise ValueError(f"`{pattern}` is not a regular expression: {error}") from None
