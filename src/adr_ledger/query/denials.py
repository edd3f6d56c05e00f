"""The edits that the hook denied. They stay on this machine, outside the project, and hold no source."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from adr_ledger.repo.cache import Cache, append_to_journal, read_journal

_LOG = "denials.jsonl"


class Denial(NamedTuple):
    """One constraint's, or a grant's, denial of one edit."""

    time: str  # UTC, as 2027-01-02T10:00:00Z
    constraint: str | None  # None when a grant denied the edit
    path: str
    agent: str
    conversation: str
    findings: int


def denials(root: str) -> list[Denial]:
    """Return the project's recorded denials, oldest first."""
    entries = read_journal(hook_file(root, _LOG))
    return [Denial(**e) for e in entries if isinstance(e, dict) and e.keys() == set(Denial._fields)]


def record(root: str, denied: Iterable[Denial]) -> None:
    """Add denials to the project's log."""
    append_to_journal(hook_file(root, _LOG), (denial._asdict() for denial in denied))


def hook_file(root: str, *names: str) -> str:
    """Return the path of a file that the hook keeps about this project, in the user's cache folder."""
    return os.path.join(Cache(root).folder or "", "hook", *names)
