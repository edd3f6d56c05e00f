"""Where a record says that it supersedes or amends another, or another does it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.adopt.importing import vocabulary
from adr_ledger.adopt.importing.fields import Field
from adr_ledger.adopt.importing.outline import MAX_LINE_CHARACTERS
from adr_ledger.adopt.importing.vocabulary import LINK, NEXT_IN_LINE, folded, is_nothing

_MOST_IN_A_LINE = 8
_A_NAME = rf"(?<=.){LINK}|[\w-]+\.(?:md|rst|adoc)(?:\[[^\]]*\])?"
_NOT_SO = r"\b(?:not|be|will|may|might|would|could|if|when)\b[ a-z]*$"
_A_PART = (
    r"\b(?:partial(?:ly)?|partly|parts?|portions?|sections?|clauses?)\b|§|部分|一部|中「"
    r"|[\d#](?:['’]s | d\d+\b| \(?only\b)"  # `ADR 7's retries`, `ADR 7 D2`, `ADR 7 only for`
)
# Any other word before `superseded by` is a subject other than the record, as in `retries superseded by`.
_THE_RECORD = (
    r"\b(?:this \w+|the (?:adr|decision|record)|it|is|was|has|been|and|but|now|then|later|since|on|in|fully"
    r"|entirely|completely|subsequently|note|update|warning|status"
    rf"|{'|'.join(vocabulary.STATUSES.values())}|{vocabulary.IN_EFFECT}"
    rf"|(?:{'|'.join(vocabulary.MONTHS)})\w*(?= \d))\b"
)


class Mention(NamedTuple):
    key: str  # `supersedes` or `amends`
    is_older: bool  # whether the record that says it is the one superseded or amended
    text: str  # what names the other record; folded


def mentions_in(fields: list[Field], status: str | None, status_text: str) -> list[Mention]:
    mentions: list[Mention] = []
    lines = (line for label, lines in fields if label in ("status", "relation") for line in lines)
    for line in dict.fromkeys(lines):
        if re.match(r"\W*\[ \]", line):
            continue
        text = folded(line[:MAX_LINE_CHARACTERS])
        # A link's own words, as in `[4. Redis replaces Memcached](...)`, are not a relation.
        masked = re.sub(_A_NAME, lambda link: "#" * len(link[0]), text)
        if re.search(vocabulary.ANY_RELATION, masked):
            mentions += _stated(text, masked, status)
        elif status == "superseded" and status_text and status_text in line:
            # `Superseded, see ...`, and the languages that put the successor before the verb.
            mentions += [Mention("supersedes", True, m) for m in re.findall(rf"{LINK}|adr\W?\d+", text)[:1]]
    return mentions


def _stated(text: str, masked: str, status: str | None) -> Iterator[Mention]:
    found = list(re.finditer(vocabulary.ANY_RELATION, masked))[:_MOST_IN_A_LINE]
    for match, end in zip(found, [*(m.start() for m in found[1:]), len(text)], strict=True):
        key, is_older, _ = vocabulary.RELATIONS[(match.lastindex or 1) - 1]
        before = re.split(r"[.;(]", masked[: match.start()])[-1]
        after = re.split(NEXT_IN_LINE, masked[match.end() : end])[0]
        named = text[match.end() :][: len(after)]
        if re.search(_NOT_SO, before) or is_nothing(named):
            continue
        # Superseding a decision switches its constraints off, so replacing a part of one only amends it.
        is_of_a_part = re.search(_A_PART, before + " " + re.split(r"\. |;", after)[0])
        has_other_subject = is_older and re.search(r"[a-z]{3}", re.sub(_THE_RECORD, "", before))
        if (is_of_a_part or has_other_subject) and not (is_older and status == "superseded"):
            key = "amends"
        yield Mention(key, is_older, named)
