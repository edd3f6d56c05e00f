"""What the hook remembers of a conversation. Each has a file of its own, so that two never collide."""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import decode
from adr_ledger.pipeline.denials import local_file
from adr_ledger.system.files import write_atomically
from adr_ledger.system.folders import cache_folder
from adr_ledger.system.journal import append_to_journal, read_journal

MAX_CONVERSATIONS = 100


class Memory(NamedTuple):
    known: dict[str, list[tuple[str, str, int]]]  # by constraint, the baseline of what was already wrong
    rules: dict[str, str]  # a digest of each file that sets the rules, as the person last knew it
    began: float
    blocked_on: str = ""  # a digest of what the last stop was blocked for
    strikes: int = 0


class Note(NamedTuple):
    """That a conversation worked in a project, and what its edit tool wrote there, if anything."""

    time: float
    conversation: str
    root: str
    path: str
    content_key: str


def recall(root: str, conversation: str) -> Memory | None:
    try:
        with open(_file(root, conversation), "rb") as stream:
            return Memory(**json.load(stream))
    except (OSError, ValueError, TypeError):
        return None


def remember(root: str, conversation: str, memory: Memory) -> None:
    file = _file(root, conversation)
    write_atomically(file, json.dumps(memory._asdict()).encode(), mode=0o600, durable=False)
    with suppress(OSError):  # another conversation may be clearing up too
        kept = sorted(os.scandir(os.path.dirname(file)), key=lambda entry: entry.stat().st_mtime_ns)
        for entry in kept[:-MAX_CONVERSATIONS]:
            os.unlink(entry.path)


def note(conversation: str, root: str, path: str = "", content: bytes | None = None) -> None:
    key = "" if content is None else content_key(content)
    append_to_journal(_journal(), [Note(time.time(), conversation, root, path, key)])


def roots_of(conversation: str) -> list[str]:
    roots = dict.fromkeys(note.root for note in _notes() if note.conversation == conversation)
    return list(filter(os.path.isdir, roots))


def written_by_others(root: str, conversation: str, since: float) -> set[tuple[str, str]]:
    """The paths and content keys that only other conversations' edit tools wrote."""
    notes = [note for note in _notes() if note.root == root]
    own = {note.path for note in notes if note.conversation == conversation}
    return {(note.path, note.content_key) for note in notes if note.time > since and note.path not in own}


def content_key(content: bytes) -> str:
    return hex_digest(decode(content).encode())[:16]


def _notes() -> list[Note]:
    return [Note(*e) for e in read_journal(_journal()) if type(e) is list and len(e) == len(Note._fields)]


def _journal() -> str:
    """One for all projects, since a conversation can go from one to another."""
    return os.path.join(cache_folder(), "conversations.jsonl")


def _file(root: str, conversation: str) -> str:
    return local_file(root, "conversations", hex_digest(ascii(conversation).encode())[:32])
