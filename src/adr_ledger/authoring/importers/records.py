"""Reading what one decision record says of itself: its title, status, date and mentions of other records."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.authoring.editing import slug
from adr_ledger.authoring.importers.fields import (
    ABOUT_THE_RECORD,
    ANY_RELATION,
    ANY_STATUS,
    BEFORE_NEXT_LABEL,
    IN_EFFECT,
    LATER_CHANGE,
    MARKDOWN_LINK,
    RELATIONS,
    STATUSES,
    UNTICKED_BOX,
    RecordField,
    StatedStatus,
    dates_in,
    find_fields,
    fold_text,
    has_record_sections,
    is_empty_value,
    is_section_heading,
    label_of,
    status_in,
)
from adr_ledger.authoring.importers.outline import MAX_LINE_CHARACTERS, Outline, OutlineSection, read_outline
from adr_ledger.authoring.survey import match_record_number, record_id, record_name, starts_with_date
from adr_ledger.formats.dates import MONTH_PREFIXES
from adr_ledger.formats.text import one_line

_MAX_RELATIONS_IN_A_LINE = 8
_LINK_OR_FILE_NAME = rf"(?<=.){MARKDOWN_LINK}|[\w-]+\.(?:md|rst|adoc)(?:\[[^\]]*\])?"
_NEGATED_OR_HYPOTHETICAL = r"\b(?:not|be|will|may|might|would|could|if|when)\b[ a-z]*$"
_PART_OF_A_RECORD = (
    r"\b(?:partial(?:ly)?|partly|parts?|portions?|sections?|clauses?)\b|§|部分|一部|中「"
    r"|[\d#](?:['’]s | d\d+\b| \(?only\b)"  # `ADR 7's retries`, `ADR 7 D2`, `ADR 7 only for`
)
# Any other word before `superseded by` is a subject other than the record, as in `retries superseded by`.
_WORDS_FOR_THIS_RECORD = (
    r"\b(?:this \w+|the (?:adr|decision|record)|it|is|was|has|been|and|but|now|then|later|since|on|in|fully"
    r"|entirely|completely|subsequently|note|update|warning|status"
    rf"|{'|'.join(STATUSES.values())}|{IN_EFFECT}"
    rf"|(?:{'|'.join(MONTH_PREFIXES)})\w*(?= \d))\b"
)

_PLACEHOLDER_TITLE = (
    r"(?i)\W*((adr\W*)?(number|n{3,}|x{3,})\W+)?(short |decision |adr )?title( of .*| here|, e\.g\..*)?\W*"
)
_PLACEHOLDER_NUMBER = r"(?i)\W*(adr\W*)?(n{3,}|x{3,}|y{4})(?![a-z])"
_IN_BRACKETS = r"\{[^{}]*\}|<[^<>]*>|\[[^\[\]]*\]"
_GENERIC_TITLE = r"architectur(?:e|al) decision record(?: \(adr\))?|adr"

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


class Mention(NamedTuple):
    """A statement that links the record to another, which has not been looked up yet."""

    key: str  # `supersedes` or `amends`
    is_older: bool  # whether the record that says it is the one superseded or amended
    text: str  # the folded words that name the other record


class Record(NamedTuple):
    """A decision record written as prose."""

    path: str
    id: str  # the preferred one, which may be taken
    number: int | None
    title: str
    status: str | None
    status_text: str  # With no status, this is a word that is not known.
    date: str | None
    date_text: str  # With no date, this is what could not be read.
    mentions: list[Mention]
    has_sections: bool
    is_template: bool
    files: list[str]  # the globs of the files that it governs, as Archgate's front matter gives them

    @property
    def is_numbered(self) -> bool:
        """Whether its name or its heading starts with a number."""
        return self.number is not None or bool(match_record_number(record_name(self.path)))


def read_record(path: str, text: str) -> Record:
    """Read any text as a record. What it does not state is taken from its path, or left blank."""
    name = record_name(path)
    outline = _join_split_title(read_outline(path, text))
    fields, heading = find_fields(outline), _title_heading(outline)

    name_dates = dates_in(name) if starts_with_date(name) else set()
    preferred_id, number = slug(name) or "record", None
    found = match_record_number(name) or re.match(r"(?i)\W*(?:(adr)[-_ #]*|(?=\d+\. ))(\d+)", heading)
    if found and len(found[2]) < 7 and not name_dates:
        preferred_id, number = record_id(found[1], found[2]), int(found[2])

    titles = [values[0] for key, values in outline.front_matter if values and label_of(key) == "title"]
    titles += [heading, *_first_lines(fields, "title")]
    stated_title = next(filter(None, (title_in(title, number) for title in titles)), None)
    title, tags = _split_status_tag(stated_title or _title_from_name(name))

    status, status_text = _stated_status(fields)
    if not status_text:
        status = status_in(tags).status or _status_from_folder(path)
    mentions = _find_mentions([*fields, RecordField("relation", tags)], status, status_text)
    date, date_text = _decision_date(fields, status_text, name_dates or dates_in(heading[:10]))

    # Authors often fill in a template's title and leave its brackets, so those alone prove nothing.
    is_bracketed = bool(re.fullmatch(_IN_BRACKETS, title))
    is_filled_in = bool(date or (number and status))
    has_placeholder = (
        re.fullmatch(_PLACEHOLDER_TITLE, title)
        or re.match(_PLACEHOLDER_NUMBER, name)
        or (not number and (re.match(_PLACEHOLDER_NUMBER, heading) or "yyyy" in _date_line(fields)))
    )
    is_named_template = not number and "template" in name.lower()
    is_template = bool(has_placeholder or (not status and (is_bracketed or is_named_template)))
    if is_bracketed:
        title = title[1:-1].strip() or title
    front_matter = dict(outline.front_matter)
    is_archgate = "rules" in front_matter or ".archgate/" in path
    return Record(
        path=path,
        id=preferred_id,
        number=number,
        title=title,
        status=status,
        status_text=status_text,
        date=date,
        date_text=date_text,
        mentions=mentions,
        has_sections=has_record_sections(outline.sections),
        is_template=is_template and not is_filled_in,
        files=front_matter.get("files", []) if is_archgate else [],
    )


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


def _find_mentions(fields: list[RecordField], status: str | None, status_text: str) -> list[Mention]:
    """Return the mentions in a record's status and relation fields."""
    mentions: list[Mention] = []
    lines = [line for field in fields if field.label in ("status", "relation") for line in field.lines]
    for line in dict.fromkeys(lines):
        if re.match(UNTICKED_BOX, line):
            continue
        text = fold_text(line[:MAX_LINE_CHARACTERS])
        # A link's own words, as in `[4. Redis replaces Memcached](...)`, are not a relation.
        masked = re.sub(_LINK_OR_FILE_NAME, lambda link: "#" * len(link[0]), text)
        if re.search(ANY_RELATION, masked):
            mentions += _mentions_in_line(text, masked, status)
        elif status == "superseded" and status_text and status_text in line:
            # This reads `Superseded, see ...`, and the languages that put the successor before the verb.
            successor = re.search(rf"{MARKDOWN_LINK}|adr\W?\d+", text)
            if successor:
                mentions.append(Mention("supersedes", True, successor[0]))
    return mentions


def _mentions_in_line(text: str, masked: str, status: str | None) -> Iterator[Mention]:
    """Yield a mention for each relation phrase in `masked`, which is `text` with its links blanked out."""
    matches = list(re.finditer(ANY_RELATION, masked))[:_MAX_RELATIONS_IN_A_LINE]
    ends = [match.start() for match in matches[1:]] + [len(text)]
    for match, end in zip(matches, ends, strict=True):
        key, is_older, _ = RELATIONS[(match.lastindex or 1) - 1]
        before = re.split(r"[.;(]", masked[: match.start()])[-1]
        after = re.split(BEFORE_NEXT_LABEL, masked[match.end() : end])[0]
        other_record = text[match.end() : match.end() + len(after)]
        if re.search(_NEGATED_OR_HYPOTHETICAL, before) or is_empty_value(other_record):
            continue
        # Superseding a decision switches its constraints off, so replacing a part of one only amends it.
        is_partial = re.search(_PART_OF_A_RECORD, before + " " + re.split(r"\. |;", after)[0])
        has_other_subject = is_older and re.search(r"[a-z]{3}", re.sub(_WORDS_FOR_THIS_RECORD, "", before))
        if (is_partial or has_other_subject) and not (is_older and status == "superseded"):
            key = "amends"
        yield Mention(key, is_older, other_record)


def _first_lines(fields: list[RecordField], label: str) -> list[str]:
    return [field.lines[0] for field in fields if field.label == label]


def _date_line(fields: list[RecordField]) -> str:
    return " ".join(_first_lines(fields, "date") + _first_lines(fields, "other date")).lower()


def _join_split_title(outline: Outline) -> Outline:
    """Make one title of `# ADR 7` and a `## Use queues` right below it."""
    if len(outline.sections) < 3:
        return outline
    preamble, first, second, *rest = outline.sections
    is_generic = re.fullmatch(rf"(?:{_GENERIC_TITLE})(?:\W{{0,3}}\d+)?", fold_text(first.heading))
    starts_a_section = (
        is_section_heading(second.heading)
        or re.fullmatch(ABOUT_THE_RECORD, fold_text(second.heading))
        or label_of(second.heading.partition(":")[0])
    )
    if not is_generic or starts_a_section or second.level < first.level:
        return outline
    joined = OutlineSection(first.level, f"{first.heading}: {second.heading}", first.lines + second.lines)
    return outline._replace(sections=[preamble, joined, *rest])


def _title_heading(outline: Outline) -> str:
    """Return the first heading, or "" if it is not a title."""
    if len(outline.sections) < 2:
        return ""
    heading = outline.sections[1].heading
    if is_section_heading(heading) or re.fullmatch(_GENERIC_TITLE, fold_text(heading)):
        return ""
    return heading


def _title_from_name(name: str) -> str:
    words = re.sub(r"[-_\s]+", " ", re.sub(r"(?i)^(?:adr)?[-_.\d]*\d[-_. ]", "", name)).strip()
    if not words:
        return f"Record {name}"
    return words[0].upper() + words[1:]


def _stated_status(fields: list[RecordField]) -> StatedStatus:
    """Return the first status that is known, or else what the first status field says."""
    stated = [status_in(field.lines) for field in fields if field.label == "status"]
    known = [each for each in stated if each.status]
    return [*known, *stated, StatedStatus()][0]


def _status_from_folder(path: str) -> str | None:
    """Return the status that the record's folder is named for, as in `_superseded/` or `rejected/`."""
    folder = fold_text(posixpath.basename(posixpath.dirname(path))).strip("_.")
    if folder in ("archive", "archived"):
        return "deprecated"
    for status, words in STATUSES.items():
        if folder != "rfc" and re.fullmatch(words, folder):
            return status
    return None


def _decision_date(
    fields: list[RecordField], status_text: str, name_dates: set[str]
) -> tuple[str | None, str]:
    """Return the decision's date if it is clear, and the text that states it.

    `name_dates` are the readings of a date in the file's name, which can settle the order of day and month.
    """
    labelled = [re.split(LATER_CHANGE, line, flags=re.I)[0] for line in _first_lines(fields, "date")]
    candidates = [*labelled, *_dates_beside_status(fields, status_text), *_first_lines(fields, "other date")]
    candidates += [*name_dates, *_first_lines(fields, "last date")]
    unclear = ""
    for text in candidates:
        readings = name_dates if text in name_dates else dates_in(text)
        settled = readings if len(readings) == 1 else readings & name_dates
        if len(settled) == 1:
            return min(settled), text
        if readings or (text in labelled and re.search(r"\d", text)):
            unclear = text
            if len(name_dates) != 1:
                break
    if len(name_dates) == 1:
        return min(name_dates), ""
    return None, unclear


def _dates_beside_status(fields: list[RecordField], status_text: str) -> list[str]:
    """Return the parts of the status lines that may hold the decision's date."""
    lines = [line for field in fields if field.label == "status" for line in field.lines[:3]]
    parts = []
    for line in [status_text, *lines]:
        # The date in a link is another record's, and that of a later change is not that of the decision.
        text = re.split(rf"\[|<|http|(?<!\d)\. |[;。，]|{LATER_CHANGE}|{ANY_RELATION}", fold_text(line))[0]
        status = status_in([text]).status
        if status in ("accepted", "proposed", "rejected") or (not status and line == status_text):
            parts.append(text)
    return parts


def _split_status_tag(title: str) -> tuple[str, list[str]]:
    """Return a title without a tag such as `[Superseded]`, and a list that holds the tag if it had one."""
    for tag in re.finditer(_TITLE_TAG, title):
        text = tag[tag.lastindex or 0]
        word = fold_text(text).partition(" by ")[0]
        if word not in ("open", "rfc") and re.fullmatch(ANY_STATUS, word):
            return title.replace(tag[0], ""), [text]
    return title, []
