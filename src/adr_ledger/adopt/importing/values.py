"""Reading a status, a date and a title out of what a record says under those labels."""

import re
from typing import NamedTuple

from adr_ledger.adopt.importing import vocabulary
from adr_ledger.adopt.importing.outline import MAX_LINE_CHARACTERS
from adr_ledger.adopt.importing.vocabulary import fold_text, is_empty_value, whole_words
from adr_ledger.formats.dates import find_date
from adr_ledger.formats.text import one_line

_STATUS_ORDER = {"proposed": 0, "accepted": 1, "rejected": 2, "deprecated": 2, "superseded": 3}
_ANY_STATUS = "|".join(f"(?P<{name}>{whole_words(words)})" for name, words in vocabulary.STATUSES.items())
_TITLE_TAG = r"^\[(\w+(?: by [^\]]+)?)\]:? | [\[(](\w+(?: by [^\])]+)?)[\])]$|^([A-Z]+): | [-–—] ([A-Z]+)$"

_SEP = r"(?:\s*[-–—:：.)|、·•]+\s*|\s+|$)"
_RECORD = r"(?:m?adr|(?:architectur(?:e|al) )?decision(?: record)?)"
# The first that matches is taken off a title. One with a group must have the record's own number there.
_TITLE_PREFIXES = [
    re.compile(rf"(?i)(?:{prefix})(?:adr:\s*)?")
    for prefix in (
        rf"(?:[\w ]+ - )?[\[(]?(?:[a-z]+-)?{_RECORD}[-_ #:]*\d+(?:-\d\d-\d\d)?[\])]?{_SEP}",
        rf"[\[(#]?(?:[a-z]{{1,5}}[-_ ]?)?(\d+)(?:[\])]{_SEP}|\s*[-–—:：.|、·•](?:\s+|(?![ -~])))",
        rf"(?:[a-z]{{1,5}}[-_ ]?0|[a-z]{{1,5}}-|(?=\d+ (?-i:[^a-z])))(\d+)(?![.-]\d){_SEP}",
        rf"\d{{4}}-\d\d-\d\d{_SEP}",
        r"\d{1,4}[.):]\s+",
        rf"0\d+{_SEP}",
        rf"{_RECORD}\s*(?::|[-–—] )\s*",
    )
]


class StatedStatus(NamedTuple):
    """A record's status, and the text that states it."""

    status: str | None = None
    text: str = ""  # With no status, this is a word that is not known.


def status_in(lines: list[str]) -> StatedStatus:
    """Read the lines of a status field, which may be a history such as `Proposed -> Accepted`."""
    steps = []
    for line in lines:
        if re.match(vocabulary.UNTICKED_BOX, line):
            continue
        for step in re.split(r"->|→|=>", re.sub(r"\[[xX]\]", "", line)):
            if re.search(r"\w", step) and not _is_about_another_record(fold_text(step)):
                steps.append(step.strip())
    if not steps:
        return StatedStatus()
    stated = [StatedStatus(_loose_status(fold_text(steps[0])), steps[0])]
    stated += [StatedStatus(_strict_status(fold_text(step)), step) for step in steps[1:]]
    # A history lists the stages in either order, and the furthest one holds.
    return max(stated, key=lambda each: _STATUS_ORDER.get(each.status or "", -1))


def opens_with_status(text: str) -> bool:
    """Return whether the first word of the text is a status."""
    return bool(re.match(rf"\W*(?:{_ANY_STATUS})", fold_text(text)))


def is_status_banner(line: str) -> bool:
    """Return whether a line is a status with no label: `Accepted 2020-01-02`, or `> Deprecated: ...`."""
    text = fold_text(line)
    if re.match(rf">\W*(?:{_ANY_STATUS}) ?[.:(!—–]", text):
        text = re.split(r"(?<=\w) ?[.:(!—–]", text)[0]
    is_in_a_list = text.endswith(":") or re.match(r"\d+\. ", text)
    return not is_in_a_list and bool(_strict_status(text)) and not re.match(r"\W*(?:open|rfc)\b", text)


def _is_about_another_record(text: str) -> bool:
    """Return whether the text, like `Supersedes ADR 3`, says nothing of this record's own status."""
    found = re.match(rf"\W*(?:{vocabulary.SUPERSEDED_BY})(?=\W)", text)
    if found and is_empty_value(text[found.end() :]):
        return True
    return any(
        re.match(rf"\W*{whole_words(phrase.pattern)}(?! (?:durch|von|par))\W+\w", text)
        for phrase in vocabulary.RELATIONS
        if phrase.key == "amends" or not phrase.is_older
    )


def _loose_status(text: str) -> str | None:
    """Return the status among the first words of a field's first line, which may be a whole sentence."""
    text = re.sub(rf"(?:partially|partly) (?:{vocabulary.STATUSES['superseded']})", "amended", text)
    without_targets = re.sub(vocabulary.MARKDOWN_LINK, lambda link: link[0].partition("]")[0], text)
    opening = " ".join(without_targets.split()[:8])
    if len(re.findall(rf"(?:^|[|/,])\W*(?:{_ANY_STATUS})\W*?(?=[|/,]|$)", opening)) > 2:
        return None  # This is the template's list of choices.
    word = re.search(_ANY_STATUS, opening) or re.search(whole_words(vocabulary.IN_EFFECT), opening)
    if not word or re.search(vocabulary.NEGATION, opening[: word.start()]):
        return None
    if re.match(r"\W*(?:awaiting|waiting|needs)\b", opening):
        return None
    later = [_strict_status(part) for part in re.split(r"[,;(]|\. | - | then | later ", text)[1:]]
    return max([word.lastgroup or "accepted", *filter(None, later)], key=_STATUS_ORDER.__getitem__)


def _strict_status(text: str) -> str | None:
    """Return the status if the text holds at most its date or successor too. Prose uses the same words."""
    text = re.sub(r"^(?:[^\w§]|\d)*(?:(?:now|this \w+ (?:is|was|has been)) )*", "", text)
    if re.match(whole_words(vocabulary.SUPERSEDED_BY), text):
        return "deprecated" if text.startswith("deprecated") else "superseded"
    found = re.match(rf"(?:{_ANY_STATUS})(?:\W*$| *[(:,-]? *(?:(?:on|in|am|le|el|em) )?(?:\w+ )?\d)", text)
    return found.lastgroup if found else None


def dates_in(text: str) -> set[str]:
    """Return each way to read the first date in the text, leaving out years too early for a record."""
    return {day for day in find_date(fold_text(text)) if day >= "1900"}


def split_status_tag(title: str) -> tuple[str, list[str]]:
    """Return a title without a tag such as `[Superseded]`, and a list that holds the tag if it had one."""
    for tag in re.finditer(_TITLE_TAG, title):
        text = tag[tag.lastindex or 0]
        word = fold_text(text).partition(" by ")[0]
        if word not in ("open", "rfc") and re.fullmatch(_ANY_STATUS, word):
            return title.replace(tag[0], ""), [text]
    return title, []


def title_in(text: str, number: int | None) -> str:
    """Return a title without its markup or the record's number. The number in `12 factors` stays."""
    text = re.sub(r"\s*\{#[^}]*\}$|^(?i:title|titel|titre)\s*:\s*", "", one_line(text)[:MAX_LINE_CHARACTERS])
    text = re.sub(r"(?<!\w)(\*\*|__)(?=\S)(?![a-z]+__)(.+?)\1(?!\w)", r"\2", text).replace("``", "`")
    text = re.sub(r"\\([^\w\s])", r"\1", re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", text))
    text = re.sub(r"^~~(.+?)~~", r"\1", text)
    for prefix in _TITLE_PREFIXES:
        found = prefix.match(text)
        if found and (not prefix.groups or int(found[1]) == number):
            return text[found.end() :].strip()
    return text.strip()
