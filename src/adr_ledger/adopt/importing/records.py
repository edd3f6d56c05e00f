"""What one decision record says of itself."""

import posixpath
import re
from typing import NamedTuple

from adr_ledger.adopt.importing import vocabulary
from adr_ledger.adopt.importing.fields import Field, fields_of, label_of, looks_like_a_record, names_a_section
from adr_ledger.adopt.importing.locating import id_of, is_dated, name_of, numbered
from adr_ledger.adopt.importing.mentions import Mention, mentions_in
from adr_ledger.adopt.importing.outline import Outline, Section, outline
from adr_ledger.adopt.importing.values import dates_in, status_in, title_in, untagged
from adr_ledger.adopt.importing.vocabulary import folded
from adr_ledger.adopt.naming import slug

_PLACEHOLDER = r"(?i)\{.*\}|<.*>|\[[^\]]*\]|(number\W+|n{3,}\W+|x{3,}\W+)?(short )?title( of .*| here)?"
_NO_TITLE = r"architectur(?:e|al) decision record(?: \(adr\))?|adr"


class Record(NamedTuple):
    path: str
    id: str  # the one that it would like; another may have it
    number: int | None
    title: str
    status: str | None
    status_text: str  # with no status, this is a word that is not known
    date: str | None
    date_text: str  # with no date, this could not be read
    mentions: list[Mention]
    has_sections: bool
    is_template: bool

    @property
    def is_numbered(self) -> bool:
        return bool(numbered(name_of(self.path))) or self.number is not None


def read_record(path: str, text: str) -> Record:
    shape, name = _with_whole_title(outline(path, text)), name_of(path)
    fields, heading = fields_of(shape), _heading(shape)
    dates_of_name = dates_in(name) if is_dated(name) else set()
    prefix, digits = (None, None) if dates_of_name else _number(name, heading)
    number = int(digits) if digits else None
    stated_titles = [lines[0] for label, lines in fields if label == "title"]
    in_front = [values[0] for key, values in shape.front if values and label_of(key) == "title"]
    titles = [title for each in (*in_front, heading, *stated_titles) if (title := title_in(each, number))]
    title, tags = untagged(titles[0] if titles else _title_of_name(name))
    stated = [(lines, *status_in(lines)) for label, lines in fields if label == "status"]
    _, status, status_text = next((s for s in stated if s[1]), next(iter(stated), ([], None, "")))
    if not status_text:
        status = status_in(tags)[0] or _status_of_folder(path)
    mentions = mentions_in([*fields, ("relation", tags)], status, status_text)
    date, date_text = _date(fields, status_text, dates_of_name or dates_in(heading[:10]))
    return Record(
        path,
        id_of(prefix, digits) if digits else slug(name) or "record",
        number,
        title,
        status,
        status_text,
        date,
        date_text,
        mentions,
        looks_like_a_record(shape.sections),
        not status
        and bool(
            re.fullmatch(_PLACEHOLDER, title) or (not number and not date and "template" in name.lower())
        ),
    )


def _with_whole_title(shape: Outline) -> Outline:
    """`# ADR 7` with `## Use queues` below it is one title."""
    if len(shape.sections) < 3:
        return shape
    before, first, second, *rest = shape.sections
    is_bare = re.fullmatch(rf"(?:{_NO_TITLE})(?:\W{{0,3}}\d+)?", folded(first.heading))
    is_a_section = names_a_section(second.heading) or re.fullmatch(
        vocabulary.ABOUT_THE_RECORD, folded(second.heading)
    )
    if (
        not is_bare
        or is_a_section
        or label_of(second.heading.partition(":")[0])
        or second.level < first.level
    ):
        return shape
    joined = Section(first.level, f"{first.heading}: {second.heading}", first.lines + second.lines)
    return shape._replace(sections=[before, joined, *rest])


def _heading(shape: Outline) -> str:
    """The first heading, unless it is only that of a section."""
    if len(shape.sections) < 2:
        return ""
    first = shape.sections[1]
    is_section = names_a_section(first.heading) or re.fullmatch(_NO_TITLE, folded(first.heading))
    return "" if is_section else first.heading


def _number(name: str, heading: str) -> tuple[str | None, str | None]:
    found = numbered(name) or re.match(r"(?i)\W*(?:(adr)[-_ #]*|(?=\d+\. ))(\d+)", heading)
    return (found[1], found[2]) if found and len(found[2]) < 7 else (None, None)


def _title_of_name(name: str) -> str:
    words = re.sub(r"[-_\s]+", " ", re.sub(r"(?i)^(?:adr)?[-_.\d]*\d[-_. ]", "", name)).strip()
    return words[:1].upper() + words[1:] or f"Record {name}"


def _status_of_folder(path: str) -> str | None:
    """Some projects move a record to `_superseded/` or `rejected/`."""
    folder = folded(posixpath.basename(posixpath.dirname(path))).strip("_.")
    return next(
        (s for s, words in vocabulary.STATUSES.items() if folder != "rfc" and re.fullmatch(words, folder)),
        None,
    )


def _date(fields: list[Field], status_text: str, of_name: set[str]) -> tuple[str | None, str]:
    def under(wanted: str) -> list[str]:
        return [lines[0] for label, lines in fields if label == wanted]

    # The date in a link is another record's, and that of being superseded is not that of the decision.
    statuses = [line for label, lines in fields if label == "status" for line in lines[:3]]
    beside_status = []
    for line in [status_text, *statuses]:
        text = re.split(rf"\[|<|http|(?<!\d)\. |[;。，]|{vocabulary.ANY_RELATION}", folded(line))[0]
        status = status_in([text])[0]
        if status in ("accepted", "proposed", "rejected") or (not status and line == status_text):
            beside_status.append(text)
    unclear = ""
    for text in [*under("date"), *beside_status, *under("other date"), *of_name, *under("last date")]:
        dates = of_name if text in of_name else dates_in(text)
        if len(clear := dates if len(dates) == 1 else dates & of_name) == 1:
            return min(clear), text
        if dates or (text in under("date") and re.search(r"\d", text)):
            unclear = text
            if len(of_name) != 1:
                break
    return (min(of_name), "") if len(of_name) == 1 else (None, unclear)
