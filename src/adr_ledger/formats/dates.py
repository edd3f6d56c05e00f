"""Dates as people type them, read into ISO 8601 text."""

import re
from contextlib import suppress
from datetime import date, timedelta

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

_ENGLISH_MONTH = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
    "|(nov|dec)(ember)?"
)
_FILLER = "(mon|tue|wed|thu|fri|sat|sun)([a-z]*day)?|st|nd|rd|th|of|on|at|and|t"
_TIME_OF_DAY = (
    r"(?:\d\d?(?::\d\d)+(?:[.,]\d+)?(?i: ?[ap]\.?m\.?)?|\d\d?(?i: ?[ap]m|h(?:\d\d)?)\b|(?<=\dT)\d{2,6})"
    rf"(?: ?(?!(?i:{_ENGLISH_MONTH})\b)(?:[A-Z]{{1,5}}|z)\b)?(?: ?[-+]\d\d?:?(?:\d\d)?)?(?: \([A-Z]+\))?"
)


def parse_date(text: str) -> str:
    """Return the ISO form of a text that is one date, perhaps with a weekday and a time.

    Raises ValueError rather than guess at the order of its parts or at a missing part.
    """
    text = text.strip()
    readings = find_date(_bare_date(text))
    if len(readings) == 1:
        return readings.pop()
    if readings:
        raise ValueError(f"`{text}` could be {' or '.join(sorted(readings))}; write the one you mean")
    raise ValueError(f"`{text}` is not a date; write it as 2027-01-31 or 31 January 2027")


def _bare_date(text: str) -> str:
    """Return only the year, month and day, or "" if the text holds anything but a date and a time."""
    year_first = re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:$|[T\s])", text)
    if year_first:
        parts = list(year_first.groups())
    else:
        dated = re.sub(r"^(\d{4})(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d)", r"\1-\2-\3", text)
        words = re.findall(r"\d+|[^\d\s.,;/'-]+", re.sub(_TIME_OF_DAY, " ", dated).lower())
        parts = [word for word in words if not re.fullmatch(_FILLER, word)]
    numbers = [part for part in parts if part.isdecimal()]
    months = [part for part in parts if re.fullmatch(_ENGLISH_MONTH, part)]
    if len(parts) != 3 or len(numbers) + len(months) != 3 or len(months) > 1:
        return ""
    if months:
        day, year = sorted(numbers, key=len)
        return f"{day} {months[0]} {year}" if len(year) == 4 else ""
    if len(parts[0]) == 4 and parts[1].zfill(2) > "12":
        return ""
    return "-".join(parts)  # Unlike full stops, hyphens do not suggest that the day is first.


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
