"""Ids and file names for new entries, in the manner of those that a ledger has."""

import re
from collections import Counter
from collections.abc import Iterable

from adr_ledger.model.globs import nfc

_FIRST_ID = "ADR-0001"
_NUMBERED = r"(\D*)([0-9]{1,6})"  # more digits than that are a date
_NAME_BYTES = 50


def next_id(ids: Iterable[str]) -> str:
    """One past the highest number that has the commonest prefix."""
    numbered = [found.groups() for name in ids if (found := re.fullmatch(_NUMBERED, name))]
    if not numbered:
        return _FIRST_ID
    ((prefix, _),) = Counter(prefix for prefix, _ in numbered).most_common(1)
    last = max((digits for other, digits in numbered if other.casefold() == prefix.casefold()), key=int)
    return f"{prefix}{int(last) + 1:0{len(last)}}"


def slug(text: str) -> str:
    words = "-".join(re.findall(r"[^\W_]+", nfc(text).lower()))
    cut = _shortened(words)
    return words if cut == words else words[: len(cut) + 1].rpartition("-")[0] or cut


def file_stem(name: str) -> str:
    """An id as part of a file's name, on any system."""
    return _shortened(re.sub(r"[^\w.-]+", "-", name).strip(".-")) or "entry"


def _shortened(text: str) -> str:
    return text.encode()[:_NAME_BYTES].decode(errors="ignore")
