"""Dates as people type them, read into ISO 8601 text."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

# How each month's name starts, in the languages of the decision records that can be imported.
MONTH_PREFIXES = (
    "jan|ene|gen|янв",
    "feb|fev|фев",
    "mar|maa|мар",
    "apr|avr|abr|апр",
    "may|mai|mei|mag|мая",
    "jun|juin|giu|июн",
    "jul|juil|lug|июл",
    "aug|aou|ago|авг",
    "sep|set|сен",
    "oct|okt|out|ott|окт",
    "nov|ноя",
    "dec|dez|dic|дек",
)

_MONTH = r"(?P<month>[a-zа-я]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o|\.)?"
_YEAR = r"(?P<year>\d{4})"
_WITH_MONTH_NAME = (
    rf"(?<!\d){_DAY}[ /-](?:de |of )?{_MONTH},?[ /-](?:de )?{_YEAR}",
    rf"\b{_MONTH} {_DAY},? {_YEAR}",
    rf"{_YEAR}[ /-]{_MONTH}[ /-]{_DAY}(?!\d)",
)
_YEAR_FIRST = r"(?<!\d)(\d{4}) ?[-/._年년‐–] ?(\d\d?) ?[-/._月월‐–] ?(\d\d?)(?!\d)"
_COMPACT = r"(?<![\w/#-])((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)"
_YEAR_LAST = r"(?<!\d)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)"


def parse_date(text: str) -> str:
    """Return the ISO form of a text that is one date, perhaps with a weekday and a time.

    Raises ValueError rather than guess at the order of its parts or at a missing part.
    """
    text = text.strip()
    readings = _readings_of(text)
    if len(readings) == 1:
        return readings.pop()
    if readings:
        raise ValueError(f"`{text}` could be {' or '.join(sorted(readings))}; write the one you mean")
    raise ValueError(f"`{text}` is not a date; write it as 2027-01-31 or 31 January 2027")


def find_date(text: str) -> set[str]:
    """Return each way to read the first date in lower-case text. Two mean that its order is not clear."""
    candidates: list[tuple[int, list[tuple[str, str, str]]]] = []  # a position, and (year, month, day)s
    if found := re.search(_YEAR_FIRST, text) or re.search(_COMPACT, text):
        year, month, day = found.groups()
        if int(month) > 12:
            month, day = day, month
        candidates.append((found.start(), [(year, month, day)]))
    if found := re.search(_YEAR_LAST, text):
        first, separator, second, year = found.groups()
        orders = [(year, second, first)]
        # Nobody puts the month first with full stops, unless the second number cannot be a month.
        if separator != "." or int(second) > 12:
            orders.append((year, first, second))
        candidates.append((found.start(), orders))
    for pattern in _WITH_MONTH_NAME:
        if found := re.search(pattern, text):
            for number, prefixes in enumerate(MONTH_PREFIXES, 1):
                if re.match(prefixes, found["month"]):
                    candidates.append((found.start(), [(found["year"], str(number), found["day"])]))
    _, orders = min(candidates, key=lambda candidate: candidate[0], default=(0, []))
    readings = set()
    for year, month, day in orders:
        with suppress(ValueError):
            readings.add(date(int(year), int(month), int(day)).isoformat())
    return readings


def days_after(day: str, days: int) -> str:
    """Return the date that many days later."""
    return (date.fromisoformat(day) + timedelta(days)).isoformat()


def days_until(day: str, today: str) -> int:
    """Return how many days away a day is, which is negative once it has passed."""
    return (date.fromisoformat(day) - date.fromisoformat(today)).days


def _readings_of(text: str) -> set[str]:
    """Return each way to read a text that is one whole date."""
    if year_first := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:$|[T\s])", text):
        with suppress(ValueError):
            return {date(*map(int, year_first.groups())).isoformat()}
    if re.match(r"\d{4}[-/.]\d", text) or len(text) > 64 or not re.search(r"\d{4}", text):
        return set()
    # Stored ledgers may hold any spelling that dateutil reads. It is slow to load, and ISO dates skip it.
    from dateutil import parser

    def read(default: datetime, *, day_first: bool = False) -> str:
        return parser.parse(text, default=default, dayfirst=day_first, ignoretz=True).date().isoformat()

    # Two defaults show whether a part is missing, and two orders whether the order matters.
    with suppress(ValueError, OverflowError):
        reading = read(datetime(2000, 1, 1))
        if reading == read(datetime(2004, 3, 3)):
            return {reading, read(datetime(2000, 1, 1), day_first=not re.match(r"\d{4}", text))}
    return set()
