"""The edits that the hook denied. They stay on this machine, outside the project, and hold no source."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from adr_ledger.system.cache import Cache
from adr_ledger.system.journal import append_to_journal, read_journal


class Denial(NamedTuple):
    time: str  # UTC, as 2027-01-02T10:00:00Z
    constraint: str | None  # None when a grant denied the edit
    path: str
    agent: str
    conversation: str
    findings: int


def denials(root: str) -> list[Denial]:
    """Oldest first; one for each constraint that denied an edit."""
    entries = read_journal(_journal(root))
    return [Denial(**e) for e in entries if isinstance(e, dict) and e.keys() == set(Denial._fields)]


def record(root: str, denied: Iterable[Denial]) -> None:
    append_to_journal(_journal(root), (denial._asdict() for denial in denied))


def local_file(root: str, *names: str) -> str:
    """Where the hook keeps something about this project."""
    return os.path.join(Cache(root).folder or "", "hook", *names)


def _journal(root: str) -> str:
    return local_file(root, "denials.jsonl")
