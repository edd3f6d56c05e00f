"""Dates as people type them."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta


def parse_date(text: str) -> str:
    """The ISO 8601 form. Raises ValueError rather than guess at an order or a missing part."""
    text = text.strip()
    with suppress(ValueError):
        if year_first := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:$|[T\s])", text):
            return date(*map(int, year_first.groups())).isoformat()
    readings = set() if re.match(r"\d{4}[-/.]\d", text) else _readings(text)
    if len(readings) == 1:
        return readings.pop()
    if readings:
        raise ValueError(f"`{text}` could be {' or '.join(sorted(readings))}; write the one you mean")
    raise ValueError(f"`{text}` is not a date; write it as 2027-01-31 or 31 January 2027")


def _readings(text: str) -> set[str]:
    from dateutil import parser

    if len(text) > 64 or not re.search(r"\d{4}", text):
        return set()
    try:
        # Two defaults show whether a part was missing, and two orders whether the order matters.
        first, second, swapped = (
            parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date().isoformat()
            for default, day_first in (
                (datetime(2000, 1, 1), False),
                (datetime(2004, 3, 3), False),
                (datetime(2000, 1, 1), not re.match(r"\d{4}", text)),
            )
        )
    except (ValueError, OverflowError):
        return set()
    return {first, swapped} if first == second else set()


def days_after(day: str, days: int) -> str:
    return (date.fromisoformat(day) + timedelta(days)).isoformat()


def days_until(day: str, today: str) -> int:
    """Negative for a day that has passed."""
    return (date.fromisoformat(day) - date.fromisoformat(today)).days
