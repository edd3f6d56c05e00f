"""Finding a record's labelled values, however they are laid out: front matter, lines, tables or sections."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from adr_ledger.adopt.importing import vocabulary
from adr_ledger.adopt.importing.outline import MAX_LINE_CHARACTERS, Outline, OutlineSection
from adr_ledger.adopt.importing.values import dates_in, is_status_banner, opens_with_status
from adr_ledger.adopt.importing.vocabulary import fold_text, strip_markup

MAX_SECTION_LINES = 200
MAX_FIELDS = 40
MAX_VALUE_LINES = 20
_MAX_CELLS = 30
_BANNER_LINES = 3
_LONGEST_DATE = 20

_BEFORE_RELATION = (
    r"\W*(?:(?:note|update|warning)\W+)?(?:this (?:adr|decision|record) (?:is |was |has been )?)?"
)


class RecordField(NamedTuple):
    """A labelled value, such as `Status: accepted`."""

    label: str  # a key of `vocabulary.LABELS`, or `relation`
    lines: list[str]


def find_fields(outline: Outline) -> list[RecordField]:
    """Return the fields that are about the record itself, the most reliable first."""
    fields = [field for key, values in outline.front_matter for field in _named_field(key, values)]
    less_reliable: list[RecordField] = []
    opening: list[str] = []
    skipping_below = None  # the level of an open section about something else, such as an option
    for index, section in enumerate(outline.sections):
        if skipping_below is not None and section.level > skipping_below:
            continue
        heading = re.sub(r"^[\d.]+ ", "", strip_markup(section.heading))
        lines = _plain_lines(section.lines[:MAX_SECTION_LINES])
        is_top = index == 0 or (index == 1 and not is_section_heading(heading))
        if is_top:
            opening += [line for line in lines if re.search(r"\w", line)][:_BANNER_LINES]
        from_heading = list(_heading_field(heading, lines))
        skipping_below = None
        if is_top or from_heading:
            fields += [*from_heading, *_fields_in_lines(lines)]
        elif re.fullmatch(vocabulary.ABOUT_THE_RECORD, _bare_words(heading)):
            less_reliable += _fields_in_lines(lines)
        else:
            skipping_below = section.level
        if skipping_below is None or re.fullmatch(vocabulary.LINK_SECTIONS, _bare_words(heading)):
            relations = filter(_opens_with_relation, _unwrap(lines))
            less_reliable += [RecordField("relation", [line]) for line in relations]
    fields += less_reliable
    if not any(field.label == "status" for field in fields):
        fields += _fields_in_lines(outline.header_block)
        fields += _named_field("status", list(filter(is_status_banner, opening)))
    if opening and _is_only_a_date(opening[0]):
        fields.append(RecordField("other date", opening[:1]))
    return fields[:MAX_FIELDS]


def has_record_sections(sections: list[OutlineSection]) -> bool:
    """Return whether a section has a heading that is typical of a record, such as `Context`."""
    headings = [_bare_words(section.heading) for section in sections if section.level > 1]
    return any(re.match(vocabulary.TYPICAL_SECTIONS, heading) for heading in headings)


def is_section_heading(heading: str) -> bool:
    """Return whether a heading names a usual section, and so is not the record's title."""
    return bool(label_of(heading) or re.fullmatch(vocabulary.FIRST_SECTIONS, _bare_words(heading)))


@lru_cache(maxsize=4096)  # The records of a folder share their headings.
def label_of(text: str) -> str | None:
    """Return the label that a heading or key stands for, such as `status` for `Statut`."""
    if len(text) > 60:
        return None
    # `Status (ステータス)` and `状态 / Status` give a label twice.
    for name in (text, re.split(r"[(（/]", text)[0]):
        for label, words in vocabulary.LABELS.items():
            if re.fullmatch(words, _bare_words(name)):
                return label
    if re.fullmatch(vocabulary.ANY_RELATION, _bare_words(text)):
        return "relation"
    return None


def _bare_words(text: str) -> str:
    """Return the text folded, and without emoji codes, numbering or punctuation."""
    return " ".join(re.sub(r":\w+:(?= )|^[\d.]+ |[^\w&]|_", " ", fold_text(text)).split())


def _plain_lines(lines: list[str]) -> list[str]:
    """Strip the markup from lines. Outside a table, `<br>` ends a line."""
    parts = []
    for line in lines:
        if "<br" in line and not re.search(r"\||<t[dh]", line):
            parts += re.split(r"<br ?/?>", line)
        else:
            parts.append(line)
    return [strip_markup(part) for part in parts]


def _unwrap(lines: list[str]) -> list[str]:
    """Join each line to the one before it where a sentence runs on."""
    text = re.sub(r"(?im)\b(by|super[sc]edes):?\n++(?![^\n\w]*[\w ]+:\s)(?:[-*] )?", r"\1 ", "\n".join(lines))
    return re.sub(r"( [a-z]+,?)\n *(?=[a-z]+ )", r"\1 ", text).split("\n")


def _is_only_a_date(text: str) -> bool:
    words = re.findall(r"[^\W\d]{3,}", text)
    has_only_a_month = len(words) == 1 and len(re.findall(r"\d+", text)) == 2
    return len(text) <= _LONGEST_DATE and (not words or has_only_a_month) and bool(dates_in(text))


def _opens_with_relation(line: str) -> bool:
    return bool(re.match(f"{_BEFORE_RELATION}(?:{vocabulary.ANY_RELATION})", fold_text(line)))


def _named_field(key: str, values: list[str]) -> Iterator[RecordField]:
    """Yield the field for a key and its values, if the key is a label. A relation gives one per value."""
    label = label_of(key)
    values = [value for value in values if value.strip()][:MAX_VALUE_LINES]
    if label == "relation":
        for value in values:
            yield RecordField(label, [f"{_bare_words(key)} {value}"])
    elif label and values:
        yield RecordField(label, [value[:MAX_LINE_CHARACTERS] for value in values])


def _heading_field(heading: str, lines: list[str]) -> Iterator[RecordField]:
    """Yield the field that a heading labels, as `## Status` does, or holds, as `## Status: draft` does."""
    if label_of(heading):
        yield from _named_field(heading, [line for line in _unwrap(lines) if not _is_date_field(line)])
    elif _opens_with_relation(heading) and re.search(r"\d|\]\(", heading):
        yield RecordField("relation", [heading])
    else:
        key, value = _split_at_colon(heading)
        yield from _named_field(key, [value])


def _is_date_field(line: str) -> bool:
    """Return whether a line is `Date: ...` or the like. `Accepted on: ...` also states a status."""
    key, _ = _split_at_colon(line)
    is_date = label_of(key) in ("date", "other date", "last date")
    return is_date and not re.match(r"\W*(accepted|approved|decided)", fold_text(key))


def _split_at_colon(line: str) -> tuple[str, str]:
    """Return the key and value of `Key: value`. Both are empty for any other line."""
    found = re.match(r"\W*?([^\W\d][^:：|]{0,40})[:：]++(?!\w+:`)(.*)", line)
    if not found:
        return "", ""
    return found[1], found[2].strip()


def _inline_field(text: str) -> Iterator[RecordField]:
    """Yield the field in `Status: draft` or `Status - draft`. With no colon, the value must fit the label."""
    key, value = _split_at_colon(text)
    if key:
        yield from _named_field(key, [value])
    elif found := re.match(r"\W*+(\w+) +(?:[-–—] +)?(.+)", text):
        key, value = found.groups()
        label = label_of(key)
        if (label == "status" and opens_with_status(value)) or (label == "date" and _is_only_a_date(value)):
            yield from _named_field(key, [value])


def _fields_in_lines(lines: list[str]) -> Iterator[RecordField]:
    """Yield the fields in tables, in labels with a value on the next line, and within a line."""
    lines = [line for line in lines if re.search(r"\w", line)]
    already_read = False
    for line, next_line in zip(lines, [*lines[1:], ""], strict=False):
        cells, next_cells = _table_cells(line), _table_cells(next_line)
        if already_read:
            already_read = False
        elif len(cells) > 1 and len(cells) == len(next_cells) and _is_header_row(cells, next_cells):
            already_read = True
            for key, value in zip(cells, next_cells, strict=True):
                yield from _named_field(key, [value])
        elif len(cells) > 1 and label_of(cells[0]):
            yield from _named_field(cells[0], [" | ".join(filter(None, cells[1:]))])
        elif label_of(line):
            next_key = _split_at_colon(next_line)[0] or next_cells[0]
            if not label_of(next_key) and not re.match(r"\W*[\w -]+:(\s|$)", next_line):
                yield from _named_field(line, [next_line.lstrip("|-: ")])
        else:
            for part in re.split(vocabulary.BEFORE_NEXT_LABEL, line):
                yield from _inline_field(part)


def _table_cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.sub(r"^[ahs]?\||\|$", "", line).split("|")[:_MAX_CELLS]]


def _is_header_row(cells: list[str], next_cells: list[str]) -> bool:
    """Return whether the labels run along this row, and not down the first column."""
    if any(map(label_of, cells[1:])):
        return True
    return len(cells) > 2 and all(cells) and bool(label_of(cells[0])) and not label_of(next_cells[0])
