"""The labelled values of a record, however they are laid out: front matter, lines, tables or sections."""

import re
from collections.abc import Iterator
from functools import lru_cache

from adr_ledger.adopt.importing import vocabulary
from adr_ledger.adopt.importing.outline import MAX_LINE_CHARACTERS, Outline, Section
from adr_ledger.adopt.importing.values import dates_in, is_banner, opens_with_status
from adr_ledger.adopt.importing.vocabulary import folded, unmarked

MAX_SECTION_LINES = 200
MAX_FIELDS = 40
MAX_VALUE_LINES = 20
_MAX_CELLS = 30
_BANNER_LINES = 3
_LONGEST_DATE = 20

Field = tuple[str, list[str]]  # a key of LABELS, or `relation`; and the lines of its value

_LEAD = r"\W*(?:(?:note|update|warning)\W+)?(?:this (?:adr|decision|record) (?:is |was |has been )?)?"


def fields_of(outline: Outline) -> list[Field]:
    """In the order in which they are believed."""
    fields = [field for key, values in outline.front for field in _field(key, values)]
    late: list[Field] = []
    opening: list[str] = []
    above: list[tuple[int, bool]] = []  # the open sections, and whether each is about the record itself
    for index, section in enumerate(outline.sections):
        heading = re.sub(r"^[\d.]+ ", "", unmarked(section.heading))
        above = [each for each in above if each[0] < section.level]
        is_ours = all(about for _, about in above)
        is_head = index == 0 or (index == 1 and not names_a_section(heading))
        lines = _plain(section.lines[:MAX_SECTION_LINES]) if is_ours else []
        if is_head:
            opening += [line for line in lines if re.search(r"\w", line)][:_BANNER_LINES]
        own = [*_section_field(heading, lines)] if is_ours else []
        is_about = is_head or bool(own or re.fullmatch(vocabulary.ABOUT_THE_RECORD, _bare(heading)))
        above.append((section.level, is_about))
        if is_ours and is_about:
            (fields if is_head or own else late).extend([*own, *_labelled(lines)])
        if is_ours and (is_about or re.fullmatch(vocabulary.LINKS, _bare(heading))):
            late += [("relation", [line]) for line in _unwrapped(lines) if _opens_with_relation(line)]
    fields += late
    if not any(label == "status" for label, _ in fields):
        fields += [*_labelled(outline.box), *_field("status", list(filter(is_banner, opening)))]
    fields += [("other date", [line]) for line in opening[:1] if _is_a_date(line)]
    return fields[:MAX_FIELDS]


def _plain(lines: list[str]) -> list[str]:
    """Outside a table, `<br>` ends a line."""
    return [
        unmarked(part)
        for line in lines
        for part in (
            re.split(r"<br ?/?>", line) if "<br" in line and not re.search(r"\||<t[dh]", line) else [line]
        )
    ]


def _is_a_date(text: str) -> bool:
    words = re.findall(r"[^\W\d]{3,}", text)  # a month, at most
    return (
        len(text) <= _LONGEST_DATE
        and len(words) <= (len(re.findall(r"\d+", text)) == 2)
        and bool(dates_in(text))
    )


def looks_like_a_record(sections: list[Section]) -> bool:
    return any(re.match(vocabulary.SIGNS_OF_A_RECORD, _bare(s.heading)) for s in sections[1:] if s.level > 1)


def names_a_section(heading: str) -> bool:
    return bool(label_of(heading) or re.fullmatch(vocabulary.FIRST_SECTIONS, _bare(heading)))


@lru_cache(maxsize=4096)  # the records of a folder share their headings
def label_of(text: str) -> str | None:
    if len(text) > 60:
        return None
    # `Status (ステータス)` and `状态 / Status` give a label twice.
    for name in map(_bare, [text, *re.split(r"[(（/]", text)[:1]]):
        for label, words in vocabulary.LABELS.items():
            if re.fullmatch(words, name):
                return label
    return "relation" if re.fullmatch(vocabulary.ANY_RELATION, _bare(text)) else None


def _bare(text: str) -> str:
    return " ".join(re.sub(r":\w+:(?= )|^[\d.]+ |[^\w&]|_", " ", folded(text)).split())


def _opens_with_relation(line: str) -> bool:
    return bool(re.match(f"{_LEAD}(?:{vocabulary.ANY_RELATION})", folded(line)))


def _field(key: str, values: list[str]) -> Iterator[Field]:
    label, values = label_of(key), [value for value in values if value.strip()][:MAX_VALUE_LINES]
    if label == "relation":
        yield from ((label, [f"{_bare(key)} {value}"]) for value in values)
    elif label and values:
        yield label, [value[:MAX_LINE_CHARACTERS] for value in values]


def _section_field(heading: str, lines: list[str]) -> Iterator[Field]:
    if label_of(heading):
        yield from _field(heading, [line for line in _unwrapped(lines) if not _is_another_field(line)])
    elif _opens_with_relation(heading) and re.search(r"\d|\]\(", heading):
        yield "relation", [heading]
    elif pair := _pair(heading):
        yield from _field(pair[0], [pair[1]])


def _unwrapped(lines: list[str]) -> list[str]:
    """Joins a line to the one before it where a sentence runs on."""
    text = re.sub(r"(?im)\b(by|super[sc]edes):?\n++(?![^\n\w]*[\w ]+:\s)(?:[-*] )?", r"\1 ", "\n".join(lines))
    return re.sub(r"( [a-z]+,?)\n *(?=[a-z]+ )", r"\1 ", text).split("\n")


def _is_another_field(line: str) -> bool:
    key = (_pair(line) or [""])[0]
    return "date" in (label_of(key) or "") and not re.match(r"\W*(accepted|approved|decided)", folded(key))


def _pair(line: str) -> tuple[str, str] | None:
    found = re.match(r"\W*?([^\W\d][^:：|]{0,40})[:：]++(?!\w+:`)(.*)", line)
    return (found[1], found[2].strip()) if found else None


def _pair_without_colon(line: str) -> tuple[str, str] | None:
    """`Status - Accepted`. With no colon to go by, the value must be of the label's kind."""
    found = re.match(r"\W*+(\w+) +(?:[-–—] +)?(.+)", line)
    is_of_its_kind = found and {"status": opens_with_status, "date": _is_a_date}.get(label_of(found[1]) or "")
    return (found[1], found[2]) if found and is_of_its_kind and is_of_its_kind(found[2]) else None


def _labelled(lines: list[str]) -> Iterator[Field]:
    lines = [line for line in lines if re.search(r"\w", line)]
    is_values = False
    for line, after in zip(lines, [*lines[1:], ""], strict=False):
        cells, below = _cells(line), _cells(after)
        if is_values:
            is_values = False
        elif len(cells) > 1 and len(cells) == len(below) and _is_header(cells, below):
            is_values = True
            for key, value in zip(cells, below, strict=True):
                yield from _field(key, [value])
        elif len(cells) > 1 and label_of(cells[0]):
            yield from _field(cells[0], [" | ".join(filter(None, cells[1:]))])
        elif label_of(line):
            if not label_of((_pair(after) or below or [""])[0]) and not re.match(r"\W*[\w -]+:(\s|$)", after):
                yield from _field(line, [after.lstrip("|-: ")])
        else:
            for part in re.split(vocabulary.NEXT_IN_LINE, line):
                if pair := _pair(part) or _pair_without_colon(part):
                    yield from _field(pair[0], [pair[1]])


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.sub(r"^[ahs]?\||\|$", "", line).split("|")[:_MAX_CELLS]]


def _is_header(cells: list[str], below: list[str]) -> bool:
    """Whether the labels run along this row, and not down the first column."""
    return any(map(label_of, cells[1:])) or (
        len(cells) > 2 and label_of(cells[0]) is not None and label_of(below[0]) is None and all(cells)
    )
