"""What the hook remembers of a conversation. Each has a file of its own, so that two never collide."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from adr_ledger.formats.digests import hex_digest
from adr_ledger.formats.text import decode
from adr_ledger.pipeline.denials import local_file
from adr_ledger.system import journal
from adr_ledger.system.files import write_atomically

MAX_CONVERSATIONS = 100


class Memory(NamedTuple):
    known: dict[str, list[tuple[str, str, int]]]  # by constraint, the baseline of what was already wrong
    rules: str  # a digest of the ledger and its baselines, as the person last knew them
    blocked_on: str = ""  # a digest of what the last stop was blocked for
    strikes: int = 0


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


def note_edit(root: str, conversation: str, path: str, content: bytes) -> None:
    journal.append(local_file(root, "edits.jsonl"), [[path, content_key(content), conversation]])


def written_by_others(root: str, conversation: str) -> set[tuple[str, str]]:
    """The paths and content keys that only other conversations' edit tools wrote."""
    edits = [e for e in journal.entries(local_file(root, "edits.jsonl")) if type(e) is list and len(e) == 3]
    own = {path for path, _, author in edits if author == conversation}
    return {(path, key) for path, key, _ in edits if path not in own}


def content_key(content: bytes) -> str:
    return hex_digest(decode(content).encode())[:16]


def _file(root: str, conversation: str) -> str:
    return local_file(root, "conversations", hex_digest(ascii(conversation).encode())[:32])
