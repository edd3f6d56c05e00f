"""Finding where a record says that it supersedes or amends another, or the other way round."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.adopt.importing import vocabulary
from adr_ledger.adopt.importing.fields import RecordField
from adr_ledger.adopt.importing.outline import MAX_LINE_CHARACTERS
from adr_ledger.adopt.importing.vocabulary import MARKDOWN_LINK, fold_text, is_empty_value
from adr_ledger.formats.dates import MONTH_PREFIXES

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
    rf"|{'|'.join(vocabulary.STATUSES.values())}|{vocabulary.IN_EFFECT}"
    rf"|(?:{'|'.join(MONTH_PREFIXES)})\w*(?= \d))\b"
)


class Mention(NamedTuple):
    """A statement that links the record to another, which has not been looked up yet."""

    key: str  # `supersedes` or `amends`
    is_older: bool  # whether the record that says it is the one superseded or amended
    text: str  # the folded words that name the other record


def find_mentions(fields: list[RecordField], status: str | None, status_text: str) -> list[Mention]:
    """Return the mentions in a record's status and relation fields."""
    mentions: list[Mention] = []
    lines = [line for field in fields if field.label in ("status", "relation") for line in field.lines]
    for line in dict.fromkeys(lines):
        if re.match(vocabulary.UNTICKED_BOX, line):
            continue
        text = fold_text(line[:MAX_LINE_CHARACTERS])
        # A link's own words, as in `[4. Redis replaces Memcached](...)`, are not a relation.
        masked = re.sub(_LINK_OR_FILE_NAME, lambda link: "#" * len(link[0]), text)
        if re.search(vocabulary.ANY_RELATION, masked):
            mentions += _mentions_in_line(text, masked, status)
        elif status == "superseded" and status_text and status_text in line:
            # This reads `Superseded, see ...`, and the languages that put the successor before the verb.
            successor = re.search(rf"{MARKDOWN_LINK}|adr\W?\d+", text)
            if successor:
                mentions.append(Mention("supersedes", True, successor[0]))
    return mentions


def _mentions_in_line(text: str, masked: str, status: str | None) -> Iterator[Mention]:
    """Yield a mention for each relation phrase in `masked`, which is `text` with its links blanked out."""
    matches = list(re.finditer(vocabulary.ANY_RELATION, masked))[:_MAX_RELATIONS_IN_A_LINE]
    ends = [match.start() for match in matches[1:]] + [len(text)]
    for match, end in zip(matches, ends, strict=True):
        key, is_older, _ = vocabulary.RELATIONS[(match.lastindex or 1) - 1]
        before = re.split(r"[.;(]", masked[: match.start()])[-1]
        after = re.split(vocabulary.BEFORE_NEXT_LABEL, masked[match.end() : end])[0]
        other_record = text[match.end() : match.end() + len(after)]
        if re.search(_NEGATED_OR_HYPOTHETICAL, before) or is_empty_value(other_record):
            continue
        # Superseding a decision switches its constraints off, so replacing a part of one only amends it.
        is_partial = re.search(_PART_OF_A_RECORD, before + " " + re.split(r"\. |;", after)[0])
        has_other_subject = is_older and re.search(r"[a-z]{3}", re.sub(_WORDS_FOR_THIS_RECORD, "", before))
        if (is_partial or has_other_subject) and not (is_older and status == "superseded"):
            key = "amends"
        yield Mention(key, is_older, other_record)
