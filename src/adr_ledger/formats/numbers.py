"""Numbers that remember how they were typed, since `3.10` may be a version and `0777` a file's mode."""

from typing import Any


class _SpelledInt(int):
    spelling = ""


class _SpelledFloat(float):
    spelling = ""


def with_spelling(value: Any, text: str) -> Any:
    """Return a value that remembers its text, if it is a fraction or Python would print it otherwise."""
    if type(value) not in (int, float) or (type(value) is int and str(value) == text):
        return value
    spelled = _SpelledInt(value) if isinstance(value, int) else _SpelledFloat(value)
    spelled.spelling = str(text)
    return spelled
