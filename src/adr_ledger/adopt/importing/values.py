"""A status, a date and a title, out of what a record says under those labels."""

import re
from contextlib import suppress
from datetime import date

from adr_ledger.adopt.importing import vocabulary
from adr_ledger.adopt.importing.outline import MAX_LINE_CHARACTERS
from adr_ledger.adopt.importing.vocabulary import folded, whole
from adr_ledger.formats.text import one_line

_STAGE = {"proposed": 0, "accepted": 1, "rejected": 2, "deprecated": 2, "superseded": 3}
_ANY_STATUS = "|".join(f"(?P<{name}>{whole(words)})" for name, words in vocabulary.STATUSES.items())
_MONTH = r"([a-zа-я]{3,10})\.?"
_DAY = r"(\d\d?)(?:st|nd|rd|th|er|o|\.)?"
_TAG = r"^\[(\w+(?: by [^\]]+)?)\]:? | [\[(](\w+(?: by [^\])]+)?)[\])]$|^([A-Z]+): | [-–—] ([A-Z]+)$"

_GAP = r"(?:\s*[-–—:：.)|、·•]+\s*|\s+|$)"
_RECORD = r"(?:m?adr|(?:architectur(?:e|al) )?decision(?: record)?)"
# The first that matches is taken off a title. One with a group must have the record's own number there.
_BEFORE_A_TITLE = [
    re.compile(rf"(?i)(?:{prefix})(?:adr:\s*)?")
    for prefix in (
        rf"(?:[\w ]+ - )?[\[(]?(?:[a-z]+-)?{_RECORD}[-_ #:]*\d+(?:-\d\d-\d\d)?[\])]?{_GAP}",
        rf"[\[(#]?(?:[a-z]{{1,5}}[-_ ]?)?(\d+)(?:[\])]{_GAP}|\s*[-–—:：.|、·•](?:\s+|(?![ -~])))",
        rf"(?:[a-z]{{1,5}}[-_ ]?0|[a-z]{{1,5}}-|(?=\d+ (?-i:[^a-z])))(\d+)(?![.-]\d){_GAP}",
        rf"\d{{4}}-\d\d-\d\d{_GAP}",
        r"\d{1,4}[.):]\s+",
        rf"0\d+{_GAP}",
        rf"{_RECORD}\s*(?::|[-–—] )\s*",
    )
]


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


def opens_with_status(text: str) -> bool:
    return bool(re.match(rf"\W*(?:{_ANY_STATUS})", folded(text)))


def is_banner(line: str) -> bool:
    """A status with no label: `Accepted 2020-01-02`, or a quoted `Deprecated: we no longer ...`."""
    text = folded(line)
    if re.match(rf">\W*(?:{_ANY_STATUS}) ?[.:(!—–]", text):
        text = re.split(r"(?<=\w) ?[.:(!—–]", text)[0]
    is_in_a_list = text.endswith(":") or re.match(r"\d+\. ", text)
    return not is_in_a_list and bool(_later_status(text)) and not re.match(r"\W*(?:open|rfc)\b", text)


def _is_about_another(text: str) -> bool:
    """`Supersedes ADR 3` or `Amended by ADR 9` says nothing of this record's own status."""
    found = re.match(rf"\W*(?:{vocabulary.SUPERSEDED_BY})(?=\W)", text)
    if found and vocabulary.is_nothing(text[found.end() :]):
        return True
    return any(
        re.match(rf"\W*{whole(words)}(?! (?:durch|von|par))\W+\w", text)
        for key, is_older, words in vocabulary.RELATIONS
        if key == "amends" or not is_older
    )


def _first_status(text: str) -> str | None:
    text = re.sub(rf"(?:partially|partly) (?:{vocabulary.STATUSES['superseded']})", "amended", text)
    opening = " ".join(re.sub(vocabulary.LINK, lambda link: link[0].partition("]")[0], text).split()[:8])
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
    text = re.sub(r"^(?:[^\w§]|\d)*(?:(?:now|this \w+ (?:is|was|has been)) )*", "", text)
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


def untagged(title: str) -> tuple[str, list[str]]:
    """A title less a tag such as `[Superseded]`, and that tag if it has one."""
    for tag in re.finditer(_TAG, title):
        text = tag[tag.lastindex or 0]
        word = folded(text).partition(" by ")[0]
        if word not in ("open", "rfc") and re.fullmatch(_ANY_STATUS, word):
            return title.replace(tag[0], ""), [text]
    return title, []


def title_in(text: str, number: int | None) -> str:
    """Less its number and its markup. A number that is part of the title, as in `12 factors`, stays."""
    text = re.sub(r"\s*\{#[^}]*\}$|^(?i:title|titel|titre)\s*:\s*", "", one_line(text)[:MAX_LINE_CHARACTERS])
    text = re.sub(r"(?<!\w)(\*\*|__)(?=\S)(?![a-z]+__)(.+?)\1(?!\w)", r"\2", text).replace("``", "`")
    text = re.sub(r"\\([^\w\s])", r"\1", re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", text))
    text = re.sub(r"^~~(.+?)~~", r"\1", text)
    for prefix in _BEFORE_A_TITLE:
        if (found := prefix.match(text)) and (not prefix.groups or int(found[1]) == number):
            return text[found.end() :].strip()
    return text.strip()
