"""Choosing ids and file names for new entries, in the style of those that a ledger has."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from adr_ledger.model.globs import nfc

_FIRST_ID = "ADR-0001"
_NUMBERED_ID = r"(\D*)([0-9]{1,6})(?![0-9])"  # More digits than that are a date.
_MAX_NAME_BYTES = 50


def next_id(ids: Iterable[str], reserved: Iterable[str] = ()) -> str:
    """Return the id after the highest with the commonest prefix. Reserved ids only raise the number."""
    own, others = _split_numbered(ids), _split_numbered(reserved)
    if not own and not others:
        return _FIRST_ID
    ((prefix, _),) = Counter(prefix for prefix, _ in own or others).most_common(1)
    last = max((digits for other, digits in own + others if other.casefold() == prefix.casefold()), key=int)
    return f"{prefix}{int(last) + 1:0{len(last)}}"


def ids_meant(typed: str, ids: Collection[str]) -> list[str]:
    """Return the ids that equal a typed one in any letter case, or else those that have it as number."""
    typed = nfc(typed.strip()).casefold()
    same = [name for name in ids if name.casefold() == typed]
    if same or not typed.isdecimal():
        return same
    number = typed.lstrip("0")
    return [prefix + digits for prefix, digits in _split_numbered(ids) if digits.lstrip("0") == number]


def in_style_of(old: str, typed: str) -> str:
    """Expand a bare number in the style of another id, so that `9` after `ADR-0003` is `ADR-0009`."""
    typed = nfc(typed.strip())
    found = re.match(_NUMBERED_ID, old)
    if found and typed.isdecimal():
        return found[1] + typed.zfill(len(found[2]))
    return typed


def _split_numbered(ids: Iterable[str]) -> list[tuple[str, str]]:
    """Return the prefix and digits of each id that has that form."""
    matches = (re.fullmatch(_NUMBERED_ID, name) for name in ids)
    return [(found[1], found[2]) for found in matches if found]


def slug(text: str) -> str:
    """Return the words in lower case with hyphens between them, cut after a whole word if too long."""
    words = "-".join(re.findall(r"[^\W_]+", nfc(text).lower()))
    cut = _truncate_name(words)
    if cut == words:
        return words
    return words[: len(cut) + 1].rpartition("-")[0] or cut


def file_stem(name: str) -> str:
    """Return an id in a form that any system allows in a file's name."""
    return _truncate_name(re.sub(r"[^\w.-]+", "-", name).strip(".-")) or "entry"


def _truncate_name(text: str) -> str:
    return text.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
