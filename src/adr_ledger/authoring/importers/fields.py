"""The words that records use, and finding their labelled values: in front matter, lines, tables, sections."""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from adr_ledger.authoring.importers.outline import MAX_LINE_CHARACTERS, Outline, OutlineSection
from adr_ledger.formats.dates import find_date


def _whole_words(words: str) -> str:
    """Return a pattern that matches these only as whole words, in the scripts that use spaces."""
    return rf"(?<![a-z])(?:{words})(?![a-z])"


_LABELS = {
    "status": r"(?:(?:current|decision|adr|page|document) )?(?:status|state)|statut|etat|estado|estatus"
    r"|situacao|stato|zustand|статус|ステータス|状態|状态|狀態|상태",
    "date": r"(?:(?:decision|adr|creation) )?date(?: (?:decided|accepted|of decision|de (?:la )?decision))?"
    r"|decided(?: on)?|(?:entscheidungs)?datum|fecha|data|дата|日付|決定日|日期|决策日期|날짜",
    "other date": r"(?:date )?created(?: on| at| date)?|(?:accepted|approved) (?:on|date)|revdate"
    r"|date (?:proposed|approved)|作成日|创建日期",
    "last date": r"(?:last )?(?:updated|modified)(?: on| at)?|last update|date updated|更新日",
    "title": r"title|titel|titre|titulo|titolo|タイトル|标题|標題|제목",
}

# Sections in which a line such as `Status: accepted` is about the record, and not about one of its options.
ABOUT_THE_RECORD = (
    r"meta ?-?(?:data|daten)?|(?:document |general )?(?:info|information|details)|header|summary|overview"
    r"|decision(?: outcome| record)?|outcome|(?:status|date) (?:and|&) \w+"
)
_LINK_SECTIONS = r"links?|references?|related.*|more information|see also|notes?|liens|enlaces|referencias"
_TYPICAL_SECTIONS = (
    r"(?:context|kontext|contexte|contexto|decision|decisao|entscheidung|consequences|considered options)\b"
    r"|コンテキスト|背景|決定|决策|决定|上下文"
)
_FIRST_SECTIONS = (
    rf"(?:{_TYPICAL_SECTIONS})(?: and problem statement)?|summary|introduction|background|abstract|synopsis"
    r"|problem(?: statement| description)?|motivation|changelog|(?:table of )?contents"
)

STATUSES = {
    "proposed": r"proposed|proposal|propose[e]?|draft|pending|open|wip|rfc|(?:in|under) (?:review|discussion"
    r"|consideration)|in progress|vorgeschlagen|vorschlag|entwurf|offen|brouillon|en cours|propuest[oa]"
    r"|borrador|pendiente|propost[oa]|rascunho|voorgesteld|предложен[оа]?|提案|提议|提議|草案|下書き|検討中|제안",
    "accepted": r"accepted|approved|adopted|agreed|decided|ratified|akzeptiert|angenommen|beschlossen"
    r"|entschieden|genehmigt|acceptee?|approuvee?|adoptee?|validee?|aceptad[oa]|aprobad[oa]|aceit[oa]"
    r"|aprovad[oa]|accettat[oa]|geaccepteerd|принят[оа]?|承認|採用|採択|受理|接受|采纳|採納|通过|批准|승인|채택",
    "rejected": r"rejected|declined|withdrawn|abandoned|cancell?ed|refused|denied|discarded|abgelehnt"
    r"|verworfen|rejetee?|refusee?|abandonnee?|rechazad[oa]|rejeitad[oa]|recusad[oa]|rifiutat[oa]"
    r"|afgewezen|отклонен[оа]?|却下|棄却|不採用|拒否|拒绝|拒絕|否决|否決|거부",
    "deprecated": r"deprecated|depreciated|obsolete|retired|outdated|revoked|reverted|veraltet|uberholt"
    r"|depreciee?|obsolet[oa]|deprecad[oa]|depreciad[oa]|descontinuad[oa]|устарел[оа]?|非推奨|廃止|弃用|棄用|废弃|폐기",
    "superseded": r"super[sc]ee?ded|replaced|overridden|ersetzt|abgelost|remplacee?|reemplazad[oa]"
    r"|sustituid[oa]|substituid[oa]|superad[oa]|sostituit[oa]|vervangen|заменен[оа]?|置換|置き換え|取代|替代|대체",
}
# These count as `accepted` only if no status is stated, since a proposal too can be implemented.
IN_EFFECT = (
    r"(?:partially )?implemented|active|done|final|completed?|accept|amended|in effect|umgesetzt|aktiv"
    r"|valid|in force|gultig"
)
BEFORE_NEXT_LABEL = r" [|·•] (?=\w[\w ]*:)|(?<=[\d,;]) +(?=(?i:status|date) ?:)"
UNTICKED_BOX = r"\W*\[ \]"
MARKDOWN_LINK = r"\[[^\]]*\]\([^)]*\)"
_EMPTY_VALUE = r"\W*+(?:n/?a|none|nothing|no|null|nil|tbd|keine?|aucune?|ninguno|nenhum|なし|无)?\W*(?:\(.*)?"
_NEGATION = r"\b(?:not|never|no longer|to be|nicht|non|pas|no|nao|не)\b|[未不]"

_SUPERSEDED_BY = (
    r"(?:super[sc]ee?ded|replaced|overridden|obsoleted|deprecated)(?: (?:on )?[\d/.-]{4,10})?"
    r"[ _:(,-]{0,3}(?:by|with|por)|(?:ersetzt|abgelost) (?:durch|von)|remplacee? par"
    r"|(?:reemplazad|sustituid|substituid|superad)[oa] (?:por|pel[oa])|sostituit[oa] da|vervangen door"
)
_PARTLY = r"\(?(?:partial(?:ly)?|partly|in[ _-]part)\)?"
_REPLACED, _REPLACES = r"(?:super[sc]ee?ded|replaced)", r"(?:super[sc]ee?des|replaces)"
_PARTLY_REPLACED = rf"{_PARTLY}[ _-]{_REPLACED}|{_REPLACED},?[ _-]{_PARTLY}"
_PARTLY_REPLACES = rf"{_PARTLY}[ _-]{_REPLACES}|{_REPLACES},?[ _-]{_PARTLY}"
# The words that start what was added to a record later. A date after them is not the decision's.
LATER_CHANGE = r"\b(?:amend(?:ed|ments?)|addendum|revis(?:ed|ion)|updated?|extended|clarified|reaffirmed)\b"

_STATUS_ORDER = {"proposed": 0, "accepted": 1, "rejected": 2, "deprecated": 2, "superseded": 3}
ANY_STATUS = "|".join(f"(?P<{name}>{_whole_words(words)})" for name, words in STATUSES.items())

_MAX_SECTION_LINES = 200
_MAX_FIELDS = 40
_MAX_VALUE_LINES = 20
_MAX_CELLS = 30
_BANNER_LINES = 3
_LONGEST_DATE = 20

_BEFORE_RELATION = (
    r"\W*(?:(?:note|update|warning|amendment)[\W\d]+)?"
    r"(?:this (?:adr|decision|record|document) (?:is |was |has been )?)?"
)


class RelationPhrase(NamedTuple):
    """A way for a record to say that it supersedes or amends another, or the other way round."""

    key: str  # `supersedes` or `amends`
    is_older: bool  # whether the record that says it is the one superseded or amended
    pattern: str


RELATIONS = (
    RelationPhrase(
        "amends",
        True,
        rf"(?:{_PARTLY_REPLACED})(?:,?(?: \(?(?:on )?[\d/.-]{{4,10}}\)?)?[ _-]by)?|amended[ _-]by",
    ),
    RelationPhrase("amends", False, rf"{_PARTLY_REPLACES}|amends"),
    RelationPhrase("supersedes", True, _SUPERSEDED_BY),
    RelationPhrase(
        "supersedes",
        False,
        r"super[sc]ee?des?|replaces|obsoletes|ersetzt|remplace|reemplaza(?: a)?|sustituye(?: a)?"
        r"|substitui|置き換え対象|^(?:取代|替代)",
    ),
)
ANY_RELATION = "|".join(f"({_whole_words(phrase.pattern)})" for phrase in RELATIONS)  # a group for each


class StatedStatus(NamedTuple):
    """A record's status, and the text that states it."""

    status: str | None = None
    text: str = ""  # With no status, this is a word that is not known.


class RecordField(NamedTuple):
    """A labelled value, such as `Status: accepted`."""

    label: str  # a key of `_LABELS`, or `relation`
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
        heading = re.sub(r"^[\d.]+ ", "", _strip_markup(section.heading))
        lines = _plain_lines(section.lines[:_MAX_SECTION_LINES])
        is_top = index == 0 or (index == 1 and not is_section_heading(heading))
        if is_top:
            opening += [line for line in lines if re.search(r"\w", line)][:_BANNER_LINES]
        from_heading = list(_heading_field(heading, lines))
        skipping_below = None
        if is_top or from_heading:
            fields += [*from_heading, *_fields_before_amendments(lines)]
        elif re.fullmatch(ABOUT_THE_RECORD, _bare_words(heading)):
            less_reliable += _fields_before_amendments(lines)
        else:
            skipping_below = section.level
        if skipping_below is None or re.fullmatch(_LINK_SECTIONS, _bare_words(heading)):
            relations = filter(_opens_with_relation, _unwrap(lines))
            less_reliable += [RecordField("relation", [line]) for line in relations]
    fields += less_reliable
    if not any(field.label == "status" for field in fields):
        fields += _fields_in_lines(outline.header_block)
        fields += _named_field("status", list(filter(_is_status_banner, opening)))
    if opening and _is_only_a_date(opening[0]):
        fields.append(RecordField("other date", opening[:1]))
    return fields[:_MAX_FIELDS]


def fold_text(text: str) -> str:
    """Return the text in lower case, without accents, and with full-width characters made ordinary."""
    if text.isascii():
        return text.lower()
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).lower()


def is_empty_value(text: str) -> bool:
    """Return whether a value is blank or says `none`, as after a template's `Superseded by:`."""
    text = re.split(BEFORE_NEXT_LABEL, text)[0]
    return bool(re.fullmatch(_EMPTY_VALUE, text) or re.match(r"\W*(?:none|n/a|nothing)\b(?!-)", text))


def status_in(lines: list[str]) -> StatedStatus:
    """Read the lines of a status field, which may be a history such as `Proposed -> Accepted`."""
    steps = []
    for line in lines:
        if re.match(UNTICKED_BOX, line):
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


def dates_in(text: str) -> set[str]:
    """Return each way to read the first date in the text, leaving out years too early for a record."""
    return {day for day in find_date(fold_text(text)) if day >= "1900"}


def is_section_heading(heading: str) -> bool:
    """Return whether a heading names a usual section, and so is not the record's title."""
    return bool(label_of(heading) or re.fullmatch(_FIRST_SECTIONS, _bare_words(heading)))


@lru_cache(maxsize=4096)  # The records of a folder share their headings.
def label_of(text: str) -> str | None:
    """Return the label that a heading or key stands for, such as `status` for `Statut`."""
    if len(text) > 60:
        return None
    # `Status (ステータス)` and `状态 / Status` give a label twice.
    for name in (text, re.split(r"[(（/]", text)[0]):
        for label, words in _LABELS.items():
            if re.fullmatch(words, _bare_words(name)):
                return label
    if re.fullmatch(ANY_RELATION, _bare_words(text)):
        return "relation"
    return None


def has_record_sections(sections: list[OutlineSection]) -> bool:
    """Return whether a section has a heading that is typical of a record, such as `Context`."""
    headings = [_bare_words(section.heading) for section in sections if section.level > 1]
    return any(re.match(_TYPICAL_SECTIONS, heading) for heading in headings)


def _strip_markup(text: str) -> str:
    """Remove emphasis, HTML tags and struck-out parts. Links stay, since they name other records."""
    if not re.search(r"[~<\[*_&⬜☐]", text):
        return text.strip()
    text = re.sub(r"[⬜☐]", "[ ]", text)
    text = re.sub(r"~~.*?~~|<(del|s|strike)>.*?</\1>|\[\.?line-through\]#.*?#", "", text)
    text = re.sub(r"!\[[^\]]*\]\([^)]*/badge/status-([^-)]+)[^)]*\)", r"Status: \1", text, flags=re.I)
    text = re.sub(r"</?(?:b|i|em|strong|span|br|p|div|sup|font|tr|table|tbody)\b[^<>]*>", " ", text)
    text = re.sub(r"<t[dh]\b[^<>]*>", "|", re.sub(r"</t[dh]>", "", text))
    return html.unescape(re.sub(r"\*+|(?<![\w/])_+(?=[^\W_])|(?<=[^\s`_])_+(?!\w)", "", text)).strip()


def _is_status_banner(line: str) -> bool:
    """Return whether a line is a status with no label: `Accepted 2020-01-02`, or `> Deprecated: ...`."""
    text = fold_text(line)
    if re.match(rf">\W*(?:{ANY_STATUS}) ?[.:(!—–]", text):
        text = re.split(r"(?<=\w) ?[.:(!—–]", text)[0]
    is_in_a_list = text.endswith(":") or re.match(r"\d+\. ", text)
    return not is_in_a_list and bool(_strict_status(text)) and not re.match(r"\W*(?:open|rfc)\b", text)


def _is_about_another_record(text: str) -> bool:
    """Return whether the text, like `Supersedes ADR 3`, says nothing of this record's own status."""
    found = re.match(rf"\W*(?:{_SUPERSEDED_BY})(?=\W)", text)
    if found and is_empty_value(text[found.end() :]):
        return True
    return any(
        re.match(rf"\W*{_whole_words(phrase.pattern)}(?! (?:durch|von|par))\W+\w", text)
        for phrase in RELATIONS
        if phrase.key == "amends" or not phrase.is_older
    )


def _loose_status(text: str) -> str | None:
    """Return the status among the first words of a field's first line, which may be a whole sentence."""
    text = re.sub(rf"{_PARTLY_REPLACED}|{_PARTLY} (?:{STATUSES['superseded']})", "amended", text)
    without_targets = re.sub(MARKDOWN_LINK, lambda link: link[0].partition("]")[0], text)
    opening = " ".join(without_targets.split()[:8])
    if len(re.findall(rf"(?:^|[|/,])\W*(?:{ANY_STATUS})\W*?(?=[|/,]|$)", opening)) > 2:
        return None  # This is the template's list of choices.
    word = re.search(ANY_STATUS, opening) or re.search(_whole_words(IN_EFFECT), opening)
    if not word or re.search(_NEGATION, opening[: word.start()]):
        return None
    if re.match(r"\W*(?:awaiting|waiting|needs)\b", opening):
        return None
    later = [_strict_status(part) for part in re.split(r"[,;(]|\. | - | then | later ", text)[1:]]
    return max([word.lastgroup or "accepted", *filter(None, later)], key=_STATUS_ORDER.__getitem__)


def _strict_status(text: str) -> str | None:
    """Return the status if the text holds at most its date or successor too. Prose uses the same words."""
    text = re.sub(r"^(?:[^\w§]|\d)*(?:(?:now|this \w+ (?:is|was|has been)) )*", "", text)
    if re.match(_whole_words(_SUPERSEDED_BY), text):
        return "deprecated" if text.startswith("deprecated") else "superseded"
    found = re.match(rf"(?:{ANY_STATUS})(?:\W*$| *[(:,-]? *(?:(?:on|in|am|le|el|em) )?(?:\w+ )?\d)", text)
    return found.lastgroup if found else None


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
    return [_strip_markup(part) for part in parts]


def _unwrap(lines: list[str]) -> list[str]:
    """Join each line to the one before it where a sentence runs on."""
    text = re.sub(r"(?im)\b(by|super[sc]edes):?\n++(?![^\n\w]*[\w ]+:\s)(?:[-*] )?", r"\1 ", "\n".join(lines))
    return re.sub(r"( [a-z]+,?)\n *(?=[a-z]+ )", r"\1 ", text).split("\n")


def _is_only_a_date(text: str) -> bool:
    words = re.findall(r"[^\W\d]{3,}", text)
    has_only_a_month = len(words) == 1 and len(re.findall(r"\d+", text)) == 2
    return len(text) <= _LONGEST_DATE and (not words or has_only_a_month) and bool(dates_in(text))


def _opens_with_relation(line: str) -> bool:
    return bool(re.match(f"{_BEFORE_RELATION}(?:{ANY_RELATION})", fold_text(line)))


def _named_field(key: str, values: list[str]) -> Iterator[RecordField]:
    """Yield the field for a key and its values, if the key is a label. A relation gives one per value."""
    label = label_of(key)
    values = [value for value in values if value.strip()][:_MAX_VALUE_LINES]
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
        is_status = label == "status" and re.match(rf"\W*(?:{ANY_STATUS})", fold_text(value))
        if is_status or (label == "date" and _is_only_a_date(value)):
            yield from _named_field(key, [value])


def _fields_before_amendments(lines: list[str]) -> list[RecordField]:
    """Return the fields in these lines, less the dates below a line that starts an amendment."""
    starts = (n for n, line in enumerate(lines) if re.match(r"\W*(?:amendment|addendum)\b", fold_text(line)))
    start = next(starts, len(lines))
    later = [field for field in _fields_in_lines(lines[start:]) if field.label != "date"]
    return [*_fields_in_lines(lines[:start]), *later]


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
            for part in re.split(BEFORE_NEXT_LABEL, line):
                yield from _inline_field(part)


def _table_cells(line: str) -> list[str]:
    return [cell.strip() for cell in re.sub(r"^[ahs]?\||\|$", "", line).split("|")[:_MAX_CELLS]]


def _is_header_row(cells: list[str], next_cells: list[str]) -> bool:
    """Return whether the labels run along this row, and not down the first column."""
    if any(map(label_of, cells[1:])):
        return True
    return len(cells) > 2 and all(cells) and bool(label_of(cells[0])) and not label_of(next_cells[0])
