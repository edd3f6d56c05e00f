"""A status, a date and a title, out of what a record says under those labels."""

import re
from contextlib import suppress
from datetime import date

from adr_ledger.adopt.importing import vocabulary
from adr_ledger.adopt.importing.vocabulary import folded, whole

_STAGE = {"proposed": 0, "accepted": 1, "rejected": 2, "deprecated": 2, "superseded": 3}
_ANY_STATUS = "|".join(f"(?P<{name}>{whole(words)})" for name, words in vocabulary.STATUSES.items())
_LINK = r"\[[^\]]*\]\([^)]*\)"
_MONTH = r"([a-z]{3,10})\.?"
_DAY = r"(\d\d?)(?:st|nd|rd|th|er|o|\.)?"


def status_in(lines: list[str]) -> tuple[str | None, str]:
    """The status, and the line that states it. A line with no status means a word that is not known."""
    steps = [
        step.strip()
        for line in lines
        if not re.match(r"\W*\[ \]", line)
        for step in re.split(r"->|→|=>", re.sub(r"\[[xX]\]", "", line))
        if re.search(r"\w", step) and not _is_about_another(folded(step))
    ]
    if not steps:
        return None, ""
    found = [(status, step) for step in steps[1:] if (status := _later_status(folded(step)))]
    if first := _first_status(folded(steps[0])):
        found.insert(0, (first, steps[0]))
    # A history lists the stages in either order, and the furthest one holds.
    return max(found, key=lambda each: _STAGE[each[0]]) if found else (None, steps[0])


def _is_about_another(text: str) -> bool:
    """`Supersedes ADR 3` or `Amended by ADR 9` says nothing of this record's own status."""
    if re.fullmatch(rf"\W*(?:{vocabulary.SUPERSEDED_BY})(?=\W){vocabulary.NOTHING}", text):
        return True
    return any(
        re.match(rf"\W*{whole(words)}(?! (?:durch|von|par))\W+\w", text)
        for key, is_older, words in vocabulary.RELATIONS
        if key == "amends" or not is_older
    )


def _first_status(text: str) -> str | None:
    text = re.sub(rf"(?:partially|partly) (?:{vocabulary.STATUSES['superseded']})", "amended", text)
    opening = " ".join(re.sub(_LINK, lambda link: link[0].partition("]")[0], text).split()[:8])
    if len(re.findall(rf"(?:^|[|/,])\W*(?:{_ANY_STATUS})\W*?(?=[|/,]|$)", opening)) > 2:
        return None  # the template's list of choices
    found = re.search(_ANY_STATUS, opening)
    weak = re.search(whole(vocabulary.IN_EFFECT), opening)
    if not (word := found or weak) or re.search(vocabulary.NEGATION, opening[: word.start()]):
        return None
    if re.match(r"\W*(?:awaiting|waiting|needs)\b", opening):
        return None
    later = [_later_status(part) for part in re.split(r"[,;(]|\. | - | then | later ", text)[1:]]
    return max([word.lastgroup or "accepted", *filter(None, later)], key=_STAGE.__getitem__)


def _later_status(text: str) -> str | None:
    """Only a line that is a status with at most its date or its successor: prose uses these words too."""
    text = re.sub(r"^[\W\d]*(?:(?:now|this \w+ (?:is|was|has been)) )*", "", text)
    if re.match(whole(vocabulary.SUPERSEDED_BY), text):
        return "deprecated" if text.startswith("deprecated") else "superseded"
    found = re.match(rf"(?:{_ANY_STATUS})(?:\W*$| *[(:,-]? *(?:(?:on|in|am|le|el|em) )?(?:\w+ )?\d)", text)
    return found.lastgroup if found else None


def dates_in(text: str) -> set[str]:
    """Each way to read the first date in the text. More than one means that its order is not clear."""
    text = folded(text)
    readings: list[tuple[int, list[tuple[str, str | int, str]]]] = []
    if found := re.search(
        r"(?<!\d)(\d{4}) ?[-/._年년‐–] ?(\d\d?) ?[-/._月월‐–] ?(\d\d?)(?!\d)", text
    ) or re.search(r"(?<![\w/#-])((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)", text):
        year, month, day = found.groups()
        readings.append((found.start(), [(year, day, month) if int(month) > 12 else (year, month, day)]))
    if found := re.search(r"(?<!\d)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)", text):
        first, mark, second, year = found.groups()
        # Nobody puts the month first with full stops, unless the second number cannot be one.
        month_first = [(year, first, second)] * (mark != "." or int(second) > 12)
        readings.append((found.start(), [(year, second, first), *month_first]))
    for pattern, order in (
        (rf"(?<!\d){_DAY}[ /-](?:de |of )?{_MONTH},?[ /-](?:de )?(\d{{4}})", (3, 2, 1)),
        (rf"\b{_MONTH} {_DAY},? (\d{{4}})", (3, 1, 2)),
        (rf"(\d{{4}})[ /-]{_MONTH}[ /-]{_DAY}(?!\d)", (1, 2, 3)),
    ):
        if found := re.search(pattern, text):
            year, name, day = found.group(*order)
            months = [n for n, names in enumerate(vocabulary.MONTHS, 1) if re.match(names, name)]
            readings += [(found.start(), [(year, month, day)]) for month in months]
    dates = set()
    for parts in min(readings, key=lambda reading: reading[0])[1] if readings else ():
        with suppress(ValueError):
            dates.add(date(*map(int, parts)).isoformat())
    return {each for each in dates if each >= "1900"}


def tagged_status(title: str) -> tuple[str, str | None]:
    """A title less a tag such as `[Superseded]`, and the status in that tag."""
    for tag in re.finditer(r"^\[(\w+)\]:? | [\[(](\w+)[\])]$", title):
        word = folded(tag[1] or tag[2])
        if word not in ("open", "rfc") and (found := re.fullmatch(_ANY_STATUS, word)):
            return title.replace(tag[0], ""), found.lastgroup
    return title, None


def title_in(text: str, number: int | None) -> str:
    """Less its number and its markup. A number that is part of the title, as in `12 factors`, stays."""
    text = re.sub(r"\s*\{#[^}]*\}$|^(?i:title|titel|titre)\s*:\s*", "", " ".join(text.split()))
    text = re.sub(r"(?<!\w)(\*\*|__)(?=\S)(?![a-z]+__)(.+?)\1(?!\w)", r"\2", text).replace("``", "`")
    text = re.sub(r"\\([^\w\s])", r"\1", re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", text))
    gap = r"(?:\s*[-–—:：.)|、·•]+\s*|\s+|$)"
    name = r"(?:m?adr|(?:architectur(?:e|al) )?decision(?: record)?)"
    prefixes = [
        rf"(?:[\w ]+ - )?[\[(]?(?:[a-z]+-)?{name}[-_ #:]*\d+(?:-\d\d-\d\d)?[\])]?{gap}",
        rf"\d{{4}}-\d\d-\d\d{gap}",
        r"\d{1,4}[.):]\s+",
        rf"0\d+{gap}",
        rf"{name}\s*(?::|[-–—] )\s*",
    ]
    if number is not None:
        prefixes.insert(
            1, rf"[\[(#]?(?:[a-z]{{1,5}}[-_ ]?)?0*{number}(?:[\])]{gap}|\s*[-–—:：.|、·•](?:\s+|(?![ -~])))"
        )
        prefixes.insert(
            2, rf"(?:[a-z]{{1,5}}[-_ ]?0+|[a-z]{{1,5}}-|(?=\d+ (?-i:[^a-z])))0*{number}(?![.-]\d){gap}"
        )
    return re.sub(rf"(?i)^(?:{'|'.join(prefixes)})(?:adr:\s*)?", "", text).strip()
