"""The guides that a project should hold, beside those it does: for `adr guide` and the `guides` check."""

import codecs
import os
import re
from contextlib import suppress
from typing import NamedTuple

from adr_ledger.formats.digests import address, hex_digest
from adr_ledger.formats.text import decode, is_binary
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import AGENTS, RULES_FOLDER, SKILL_PATH, Ledger
from adr_ledger.model.outcome import Evidence, Finding, Outcome
from adr_ledger.reports import guides
from adr_ledger.reports.guides import CLAUDE
from adr_ledger.system.files import inside, write_atomically
from adr_ledger.tree.base import Tree, Unreadable

_EXTRAS = ("rules", "skill")
# The opening mark lists the extras, so that a guide that was asked for and then deleted is missed.
_BEGIN = re.compile(rb"(?:^|(?<=\A\xef\xbb\xbf))<!-- adr-ledger:begin([a-z ]*) -->[ \t]*\r?$", re.MULTILINE)
_END = re.compile(rb"^<!-- adr-ledger:end -->[ \t]*(?=\r?$)", re.MULTILINE)


class Guide(NamedTuple):
    path: str
    held: bytes | None  # None if there is no such file
    wanted: bytes | None  # None if there should be none

    @property
    def is_stale(self) -> bool:
        if self.held is None or self.wanted is None:
            return self.held != self.wanted
        return decode(self.held).rstrip() != decode(self.wanted).rstrip()


def guides_in(tree: Tree, ledger: Ledger, choices: dict[str, bool | None]) -> list[Guide]:
    """The file with the block comes first. An extra with no choice stays as it is. Raises AdrError."""
    host = _host(tree)
    held = _held(tree, host)
    before, listed, after = _split(host, held or b"")
    extras = [name for name in _EXTRAS if (name in listed if choices.get(name) is None else choices[name])]
    marked = (
        f"<!-- {' '.join(['adr-ledger:begin', *extras])} -->\n{guides.block(ledger)}<!-- adr-ledger:end -->"
    )
    found = [Guide(host, held, before + _with_endings_of(held, marked) + after)]
    wanted = guides.rule_files(ledger) if "rules" in extras else {}
    wanted |= {SKILL_PATH: guides.SKILL} if "skill" in extras else {}
    stored = [path for name in (RULES_FOLDER, SKILL_PATH) for path in tree.stored_under(name)]
    for path in sorted({*wanted, *(path for path in stored if path.endswith(".md"))}):
        held = _held(tree, path)
        is_ours = held is None or guides.GENERATED in decode(held)
        if path in wanted and not is_ours:
            raise AdrError(f"{path} was not written by `adr guide`; move it out of the way")
        if is_ours:
            found.append(Guide(path, held, _with_endings_of(held, wanted[path]) if path in wanted else None))
    return found


def write_guides(root: str, tree: Tree, ledger: Ledger, choices: dict[str, bool | None]) -> list[Guide]:
    """Bring every guide up to date. Returns them all, as they were found."""
    found = guides_in(tree, ledger, choices)
    linked_to = os.path.realpath(os.path.join(root, AGENTS))
    if found[0].path != AGENTS and linked_to != os.path.join(root, CLAUDE):
        raise AdrError(f"{AGENTS} is a link to something other than {CLAUDE}; make it a file")
    files = [(inside(root, guide.path), guide.wanted) for guide in found if guide.is_stale]
    for file, wanted in files:
        if wanted is None:
            os.unlink(file)
            with suppress(OSError):
                os.rmdir(os.path.dirname(file))
        else:
            write_atomically(file, wanted)
    return found


def compare_guides(tree: Tree, ledger: Ledger) -> Outcome:
    """Return the outcome of a `guides` check: a finding for each guide that `adr guide` would change."""
    try:
        found = guides_in(tree, ledger, {})
    except AdrError as error:
        return Outcome(failure=str(error))
    findings, digests = [], {}
    for guide in sorted(found, key=lambda guide: guide.path):
        # What git ignores is not there in CI, and must not be here.
        if guide.held is not None and guide.path in tree:
            digests[guide.path] = hex_digest(tree.read(guide.path))
            said = "does not agree with the ledger" if guide.wanted else "is no longer needed"
            said = f"{said}; run `adr-ledger guide`" * guide.is_stale
        elif guide.held is None:
            said = "is missing; run `adr-ledger guide`"
        else:
            said = "is ignored by git, so nobody else has it" * (guide.wanted is not None)
        findings += [Finding(guide.path, None, None, said, "stale")] * bool(said)
    rendered = guides.block(ledger) + "".join(decode(guide.wanted or b"") for guide in found[1:])
    inputs = {"guides": address(rendered.encode())}
    return Outcome(Evidence(digests, len(digests)), findings, inputs=inputs)


def _host(tree: Tree) -> str:
    """Many projects make one of the two files a link to the other."""
    try:
        if tree.stored_under(AGENTS):
            tree.open(AGENTS).close()
    except Unreadable as error:
        return CLAUDE if error.cause == "link" else AGENTS
    return AGENTS


def _held(tree: Tree, path: str) -> bytes | None:
    stored = tree.stored_under(path)
    if not stored:
        return None
    if list(stored) != [path]:
        raise AdrError(f"{path} is a folder, or lies behind a link, and links are never followed")
    try:
        with tree.open(path) as stream:  # as stored, since the user's part is written back untouched
            return stream.read()
    except Unreadable as error:
        raise AdrError(f"{path} cannot be read ({error.cause})") from None


def _split(path: str, data: bytes) -> tuple[bytes, list[str], bytes]:
    """What comes before the block, the extras that it lists, and what comes after."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or is_binary(decode(data)):
        raise AdrError(f"{path} is not UTF-8 text, which is what agents read; save it as that")
    begins, ends = list(_BEGIN.finditer(data)), list(_END.finditer(data))
    if not begins and not ends:
        text = decode(data)
        gap = "\n" * (2 - text[-2:].count("\n") if text.endswith("\n") else 2) if text else ""
        return data + _with_endings_of(data, gap), [], _with_endings_of(data, "\n")
    if len(begins) != 1 or len(ends) != 1 or begins[0].start() > ends[0].start():
        raise AdrError(f"{path} must have one `adr-ledger:begin` mark and then one `adr-ledger:end` mark")
    return data[: begins[0].start()], begins[0][1].decode().split(), data[ends[0].end() :]


def _with_endings_of(data: bytes | None, text: str) -> bytes:
    return (text.replace("\n", "\r\n") if data and b"\r\n" in data else text).encode()
