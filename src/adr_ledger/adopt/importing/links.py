"""Which records supersede or amend which."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from adr_ledger.adopt.importing.locating import name_of
from adr_ledger.adopt.importing.mentions import Mention
from adr_ledger.adopt.importing.records import Record
from adr_ledger.adopt.importing.vocabulary import folded

_TARGET = (
    r"\]\(<?([^)>#]+)|<([^<>#]+)>|:doc:`([^`<]+)`|(?:xref:|link:|<<)([^\[,#>]+)|([\w./-]+\.(?:md|rst|adoc))"
)
_NUMBER = r"(?:(?:the )?(?:adr|rfc|decision|record)s?\W{0,3})?(\d{1,6})(?![\d/]|[-.]\d)"


class Link(NamedTuple):
    key: str
    newer: str  # paths
    older: str


class Links:
    def __init__(self, records: Iterable[Record]) -> None:
        self._named: dict[str, list[Record]] = {}
        self._numbered: dict[int | None, list[Record]] = {}
        for record in records:
            self._named.setdefault(folded(name_of(record.path)), []).append(record)
            self._numbered.setdefault(record.number, []).append(record)

    def of(self, record: Record, mention: Mention) -> list[Link]:
        return [
            Link(mention.key, *((other, record.path) if mention.is_older else (record.path, other)))
            for other in dict.fromkeys(self._named_by(record, mention.text))
            if other != record.path
        ]

    def _named_by(self, record: Record, text: str) -> list[str]:
        # The links in a remark that follows are not part of the relation.
        text = re.split(r"(?<=[)`>])\. |;|(?<=\)) +[(—–]|(?<=[\d)])[,.]? \(?(?:see|because|which)\b", text)[0]
        targets = [unquote("".join(groups)).strip() for groups in re.findall(_TARGET, text)]
        found = [path for target in targets for path in self._by_target(record, target)]
        if found:
            return found
        words = re.findall(r"[\w.-]*\w", text)[:3]
        found = [
            path for word in words if "-" in word for path in _nearest(record, self._named.get(word, []))
        ]
        if found or any("://" in target for target in targets):
            return found
        bare = re.sub(r"\]\([^)]*\)|:\w+:|(?<=\d) \([^)]*\)", "", text)
        listed = re.match(rf"(?:(?:\W|\b(?:and|und|et|y|e)\b)*+{_NUMBER})+", bare)
        numbers = (
            re.findall(_NUMBER, listed[0])
            if listed
            else re.findall(r"(?<![a-z])adr\W?(\d{1,6})(?!\d)", bare)[:1]
        )
        return [path for number in numbers for path in _nearest(record, self._numbered.get(int(number), []))]

    def _by_target(self, record: Record, target: str) -> list[str]:
        target = target.rstrip("/")
        names = (name_of(target), posixpath.basename(target))
        candidates = next((self._named[name] for name in names if name in self._named), [])
        meant = posixpath.normpath(posixpath.join(folded(posixpath.dirname(record.path)), target))
        return [each.path for each in candidates if folded(each.path) == meant] or _nearest(
            record, candidates
        )


def _nearest(record: Record, candidates: list[Record]) -> list[str]:
    """The one that shares the most folders with the record. Of two that are as near, neither."""
    shared = {
        each.path: len(posixpath.commonpath([record.path, each.path]))
        for each in candidates
        if each != record
    }
    nearest = [path for path, length in shared.items() if length == max(shared.values())]
    return nearest if len(nearest) == 1 else []
