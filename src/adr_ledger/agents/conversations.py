"""What the hook remembers of a conversation. Each has a file of its own, so that two never collide."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import decode
from adr_ledger.query.denials import hook_file
from adr_ledger.repo.cache import append_to_journal, read_journal
from adr_ledger.repo.files import write_atomically
from adr_ledger.repo.folders import cache_folder

MAX_CONVERSATIONS = 100


class ConversationState(NamedTuple):
    """How one project stood when a conversation began, and how often its stop was blocked since."""

    known: dict[str, list[tuple[str, str, int]]]  # by constraint: the path, match and count of old findings
    rules: dict[str, str]  # a digest of each file that sets the rules, as the person last knew it
    began: float
    blocked_on: str = ""  # a digest of what the last stop was blocked for
    strikes: int = 0  # how many stops in a row were blocked for that


class Activity(NamedTuple):
    """A record that a conversation worked in a project, and of what its edit tool wrote there."""

    time: float
    conversation: str
    root: str
    path: str
    content_key: str


def load_conversation(root: str, conversation: str) -> ConversationState | None:
    """Return what was saved for a conversation, or None if that is missing or damaged."""
    try:
        with open(_state_file(root, conversation), "rb") as stream:
            return ConversationState(**json.load(stream))
    except (OSError, ValueError, TypeError):
        return None


def save_conversation(root: str, conversation: str, state: ConversationState) -> None:
    """Save a conversation's state, and forget the oldest conversations beyond the limit."""
    file = _state_file(root, conversation)
    write_atomically(file, json.dumps(state._asdict()).encode(), mode=0o600, durable=False)
    with suppress(OSError):  # another conversation may be clearing up too
        saved = sorted(os.scandir(os.path.dirname(file)), key=lambda entry: entry.stat().st_mtime_ns)
        for entry in saved[:-MAX_CONVERSATIONS]:
            os.unlink(entry.path)


def log_activity(conversation: str, root: str, path: str = "", content: bytes | None = None) -> None:
    """Record that a conversation works in a project, and what it writes there, if anything."""
    key = "" if content is None else content_key(content)
    append_to_journal(_activity_log(), [Activity(time.time(), conversation, root, path, key)])


def roots_worked_in(conversation: str) -> list[str]:
    """Return the projects that a conversation has worked in, and that still exist."""
    roots = dict.fromkeys(each.root for each in _activities() if each.conversation == conversation)
    return [root for root in roots if os.path.isdir(root)]


def written_by_others(root: str, conversation: str, since: float) -> set[tuple[str, str]]:
    """Return the paths and content keys that only other conversations' edit tools wrote."""
    here = [each for each in _activities() if each.root == root]
    own = {each.path for each in here if each.conversation == conversation}
    return {(each.path, each.content_key) for each in here if each.time > since and each.path not in own}


def content_key(content: bytes) -> str:
    """Return a short digest of a file's text, which its encoding and line ends do not change."""
    return hex_digest(decode(content).encode())[:16]


def _activities() -> list[Activity]:
    entries = read_journal(_activity_log())
    return [Activity(*e) for e in entries if isinstance(e, list) and len(e) == len(Activity._fields)]


def _activity_log() -> str:
    # All projects share one log, since a conversation can go from one to another.
    return os.path.join(cache_folder(), "conversations.jsonl")


def _state_file(root: str, conversation: str) -> str:
    return hook_file(root, "conversations", hex_digest(ascii(conversation).encode())[:32])
