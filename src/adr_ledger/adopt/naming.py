"""Ids and file names for new entries, in the manner of those that a ledger has."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from adr_ledger.model.globs import nfc

_FIRST_ID = "ADR-0001"
_NUMBERED = r"(\D*)([0-9]{1,6})"  # more digits than that are a date
_NAME_BYTES = 50


def next_id(ids: Iterable[str], reserved: Iterable[str] = ()) -> str:
    """One past the highest number with the commonest prefix. Reserved ids only raise the number."""
    own, others = _numbered(ids), _numbered(reserved)
    if not own and not others:
        return _FIRST_ID
    ((prefix, _),) = Counter(prefix for prefix, _ in own or others).most_common(1)
    last = max((digits for other, digits in own + others if other.casefold() == prefix.casefold()), key=int)
    return f"{prefix}{int(last) + 1:0{len(last)}}"


def ids_meant(typed: str, ids: Collection[str]) -> list[str]:
    """By the id in any letter case, or else by its number."""
    typed = nfc(typed.strip()).casefold()
    return [name for name in ids if name.casefold() == typed] or [
        prefix + digits
        for prefix, digits in _numbered(ids)
        if typed.isdecimal() and digits.lstrip("0") == typed.lstrip("0")
    ]


def in_style_of(old: str, typed: str) -> str:
    """`9` after `ADR-0003` is `ADR-0009`."""
    typed, found = nfc(typed.strip()), re.match(r"(\D*)([0-9]{1,6})(?![0-9])", old)
    return found[1] + typed.zfill(len(found[2])) if found and typed.isdecimal() else typed


def _numbered(ids: Iterable[str]) -> list[tuple[str, str]]:
    return [(found[1], found[2]) for name in ids if (found := re.fullmatch(_NUMBERED, name))]


def slug(text: str) -> str:
    words = "-".join(re.findall(r"[^\W_]+", nfc(text).lower()))
    cut = _shortened(words)
    return words if cut == words else words[: len(cut) + 1].rpartition("-")[0] or cut


def file_stem(name: str) -> str:
    """An id as part of a file's name, on any system."""
    return _shortened(re.sub(r"[^\w.-]+", "-", name).strip(".-")) or "entry"


def _shortened(text: str) -> str:
    return text.encode()[:_NAME_BYTES].decode(errors="ignore")
