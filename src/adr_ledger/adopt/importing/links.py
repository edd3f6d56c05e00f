"""Finding the records that a mention refers to, by a link's target, a file name or a number."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from adr_ledger.adopt.importing.locating import record_name
from adr_ledger.adopt.importing.mentions import Mention
from adr_ledger.adopt.importing.records import Record
from adr_ledger.adopt.importing.vocabulary import fold_text

_LINK_TARGET = (
    r"\]\(<?([^)>#]+)|<([^<>#]+)>|:doc:`([^`<]+)`|(?:xref:|link:|<<)([^\[,#>]+)|([\w./-]+\.(?:md|rst|adoc))"
)
_RECORD_NUMBER = r"(?:(?:the )?(?:adr|rfc|decision|record)s?\W{0,3})?(\d{1,6})(?![\d/]|[-.]\d)"
_START_OF_ASIDE = r"(?<=[)`>])\. |;|(?<=\)) +[(—–]|(?<=[\d)])[,.]? \(?(?:see|because|which)\b"


class RecordLink(NamedTuple):
    """That the record at one path supersedes or amends the record at another."""

    key: str
    newer: str
    older: str


class RecordIndex:
    """Records by their name and by their number."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._by_name: dict[str, list[Record]] = defaultdict(list)
        self._by_number: dict[int | None, list[Record]] = defaultdict(list)
        for record in records:
            self._by_name[fold_text(record_name(record.path))].append(record)
            self._by_number[record.number].append(record)

    def links_for(self, record: Record, mention: Mention) -> list[RecordLink]:
        """Return a link for each other record that this record's mention names."""
        others = [path for path in dict.fromkeys(self._resolve(record, mention.text)) if path != record.path]
        if mention.is_older:
            return [RecordLink(mention.key, other, record.path) for other in others]
        return [RecordLink(mention.key, record.path, other) for other in others]

    def _resolve(self, record: Record, text: str) -> list[str]:
        text = re.split(_START_OF_ASIDE, text)[0]  # The links in an aside are not part of the relation.
        targets = [unquote("".join(groups)).strip() for groups in re.findall(_LINK_TARGET, text)]
        paths = [path for target in targets for path in self._resolve_target(record, target)]
        if paths:
            return paths
        for word in re.findall(r"[\w.-]*\w", text)[:3]:
            if "-" in word:
                paths += _nearest_record(record, self._by_name[word])
        # The number in a link to another site is not that of a record here.
        if paths or any("://" in target for target in targets):
            return paths
        for number in _record_numbers(text):
            paths += _nearest_record(record, self._by_number[int(number)])
        return paths

    def _resolve_target(self, record: Record, target: str) -> list[str]:
        target = target.rstrip("/")
        candidates = self._by_name[record_name(target)] or self._by_name[posixpath.basename(target)]
        full_path = posixpath.normpath(posixpath.join(fold_text(posixpath.dirname(record.path)), target))
        exact = [each.path for each in candidates if fold_text(each.path) == full_path]
        return exact or _nearest_record(record, candidates)


def _record_numbers(text: str) -> list[str]:
    """Return the numbers listed at the start of the text, or else the first that follows `ADR`."""
    text = re.sub(r"\]\([^)]*\)|:\w+:|(?<=\d) \([^)]*\)", "", text)
    if listed := re.match(rf"(?:(?:\W|\b(?:and|und|et|y|e)\b)*+{_RECORD_NUMBER})+", text):
        return re.findall(_RECORD_NUMBER, listed[0])
    return re.findall(r"(?<![a-z])adr\W?(\d{1,6})(?!\d)", text)[:1]


def _nearest_record(record: Record, candidates: list[Record]) -> list[str]:
    """Return the path of the candidate that shares the most folders with the record, or none on a tie."""
    others = [each.path for each in candidates if each != record]
    shared = {path: len(posixpath.commonpath([record.path, path])) for path in others}
    nearest = [path for path, length in shared.items() if length == max(shared.values())]
    return nearest if len(nearest) == 1 else []
