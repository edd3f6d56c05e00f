"""Compares the agent guides in a project with those that its ledger generates, and writes them."""

import codecs
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from adr_ledger.formats.digests import address, hex_digest
from adr_ledger.formats.text import decode, is_binary
from adr_ledger.model.errors import AdrError
from adr_ledger.model.ledger import AGENTS, RULES_FOLDER, SKILL_PATH, Ledger
from adr_ledger.model.outcome import Evidence, Finding, Outcome
from adr_ledger.repo.files import inside, write_atomically
from adr_ledger.repo.folders import project_spelling
from adr_ledger.repo.tree import Tree, Unreadable
from adr_ledger.reports import guides
from adr_ledger.reports.guides import CLAUDE

_EXTRAS = ("rules", "skill")
# The opening mark lists the extras, so that a guide that was asked for and then deleted is missed.
_BEGIN_MARK = re.compile(
    rb"(?:^|(?<=\A\xef\xbb\xbf))<!-- adr-ledger:begin([a-z ]*) -->[ \t]*\r?$", re.MULTILINE
)
_END_MARK = re.compile(rb"^<!-- adr-ledger:end -->[ \t]*(?=\r?$)", re.MULTILINE)


class Guide(NamedTuple):
    """A generated file: what it holds, and what it should hold."""

    path: str
    current: bytes | None  # None if there is no such file
    wanted: bytes | None  # None if there should be none

    @property
    def is_stale(self) -> bool:
        """Whether `adr guide` would change the file. Line ends and white space at its end do not count."""
        if self.current is None or self.wanted is None:
            return self.current != self.wanted
        return decode(self.current).rstrip() != decode(self.wanted).rstrip()


def write_guides(root: str, tree: Tree, ledger: Ledger, choices: dict[str, bool | None]) -> list[Guide]:
    """Bring every guide up to date, and return them all as they were found."""
    found = guides_in(tree, ledger, choices)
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
        if guide.current is not None and guide.path in tree:
            digests[guide.path] = hex_digest(tree.read(guide.path))
        if problem := _problem_with(guide, tree):
            findings.append(Finding(guide.path, None, None, problem, "stale"))
    rendered = guides.block(ledger) + "".join(decode(guide.wanted or b"") for guide in found[1:])
    inputs = {"guides": address(rendered.encode())}
    return Outcome(Evidence(digests, len(digests)), findings, inputs=inputs)


def guides_in(tree: Tree, ledger: Ledger, choices: dict[str, bool | None]) -> list[Guide]:
    """Return every guide that the tree has or should have, the file with the marked block first.

    `choices` turn the extras on or off, and one with no choice stays as it is. Raises AdrError.
    """
    block_file = _file_with_block(tree)
    current = _read_guide(tree, block_file)
    before, listed, after = _split_at_marks(block_file, current or b"")
    extras = [name for name in _EXTRAS if _is_on(choices.get(name), was_on=name in listed)]
    begin = " ".join(["adr-ledger:begin", *extras])
    block = f"<!-- {begin} -->\n{guides.block(ledger)}<!-- adr-ledger:end -->"
    found = [Guide(block_file, current, before + _with_line_ends_of(current, block) + after)]

    wanted: dict[str, str] = {}
    stored: list[str] = []
    for extra, place in (("rules", RULES_FOLDER), ("skill", SKILL_PATH)):
        followed = _followed(tree, place)
        if followed is None:
            if extra in extras:
                raise AdrError(f"{place} lies behind a link out of the project; use --no-{extra}")
            continue
        stored += tree.stored_under(followed)
        if extra in extras:
            texts = guides.rule_files(ledger) if extra == "rules" else {SKILL_PATH: guides.SKILL}
            wanted |= {followed + path.removeprefix(place): text for path, text in texts.items()}
    for path in sorted({*wanted, *(path for path in stored if path.endswith(".md"))}):
        current = _read_guide(tree, path)
        is_ours = current is None or guides.GENERATED in decode(current)
        if path in wanted and not is_ours:
            raise AdrError(f"{path} was not written by `adr guide`; move it out of the way")
        if path in wanted:
            found.append(Guide(path, current, _with_line_ends_of(current, wanted[path])))
        elif is_ours:
            found.append(Guide(path, current, None))
    return found


def _is_on(choice: bool | None, *, was_on: bool) -> bool:
    return was_on if choice is None else choice


def _problem_with(guide: Guide, tree: Tree) -> str | None:
    if guide.current is None:
        return "is missing; run `adr-ledger guide`"
    if guide.path not in tree:  # what git ignores is not there in CI, and must not count here
        return None if guide.wanted is None else "is ignored by git, so nobody else has it"
    if not guide.is_stale:
        return None
    if guide.wanted:
        return "does not agree with the ledger; run `adr-ledger guide`"
    return "is no longer needed; run `adr-ledger guide`"


def _file_with_block(tree: Tree) -> str:
    """Return AGENTS.md or, where that is a link as in many projects, CLAUDE.md."""
    target = _link_target(tree, AGENTS)
    if target is None:
        return AGENTS
    if posixpath.normpath(target) != CLAUDE:
        raise AdrError(f"{AGENTS} is a link to something other than {CLAUDE}; make it a file")
    return CLAUDE


def _followed(tree: Tree, path: str) -> str | None:
    """Return the path with each link on its way followed, or None if one leads out of the project."""
    followed = ""
    for name in path.split("/"):
        target = _link_target(tree, posixpath.join(followed, name))
        followed = posixpath.normpath(posixpath.join(followed, target or name))
        if os.path.isabs(followed) or followed.split("/")[0] == "..":
            return None
    return followed


def _link_target(tree: Tree, path: str) -> str | None:
    """Return where a link points. With `core.symlinks=false`, git writes it as a file that says so."""
    target = tree.link_target(path)
    if target is not None or path not in tree:
        return target
    text = tree.text_or_none(path) or ""
    if not re.fullmatch(r"[\w./-]{1,200}", text):
        return None
    named = posixpath.normpath(posixpath.join(posixpath.dirname(path), text))
    is_path = named == CLAUDE or "/" in text or (named != ".." and tree.stored_under(named))
    return text if is_path else None


def advice_on_claude_files(root: str) -> str | None:
    """Return what to add if a CLAUDE file, here or above, keeps Claude Code from reading AGENTS.md."""
    agents = os.path.realpath(os.path.join(root, AGENTS))
    files = list(_claude_files(root))
    for file in files:
        with open(file, "rb") as stream:
            text = decode(stream.read())
        # It may be a link to AGENTS.md, what git writes in place of one, or import it.
        names = [os.path.basename(file), text[:200].replace("\0", ""), *re.findall(r"@([\w./-]+\.md)", text)]
        if any(os.path.realpath(os.path.join(os.path.dirname(file), name)) == agents for name in names):
            return None
    if not files:
        return None
    name = project_spelling(os.path.relpath(files[0], root))
    imported = project_spelling(os.path.relpath(agents, os.path.dirname(files[0])))
    return f"Claude Code reads {name} in place of {AGENTS}; add the line `@{imported}` to it."


def _claude_files(root: str) -> Iterator[str]:
    users_own = os.path.expanduser(os.path.join("~", ".claude", CLAUDE))
    for folder in (Path(root), *Path(root).parents):
        for file in (folder / CLAUDE, folder / ".claude" / CLAUDE, folder / "CLAUDE.local.md"):
            if os.path.isfile(file) and str(file) != users_own:
                yield str(file)


def _read_guide(tree: Tree, path: str) -> bytes | None:
    """Return a file's bytes as they are stored, or None if there is no such file."""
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


def _split_at_marks(path: str, data: bytes) -> tuple[bytes, list[str], bytes]:
    """Return what comes before the marked block, the extras that it lists, and what comes after it."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or is_binary(decode(data)):
        raise AdrError(f"{path} is not UTF-8 text, which is what agents read; save it as that")
    begins, ends = list(_BEGIN_MARK.finditer(data)), list(_END_MARK.finditer(data))
    if not begins and not ends:
        text = decode(data)
        gap = "\n\n"  # one blank line parts the block from the user's text
        if not text or text.endswith("\n\n"):
            gap = ""
        elif text.endswith("\n"):
            gap = "\n"
        return data + _with_line_ends_of(data, gap), [], _with_line_ends_of(data, "\n")
    if len(begins) != 1 or len(ends) != 1 or begins[0].start() > ends[0].start():
        raise AdrError(f"{path} must have one `adr-ledger:begin` mark and then one `adr-ledger:end` mark")
    return data[: begins[0].start()], begins[0][1].decode().split(), data[ends[0].end() :]


def _with_line_ends_of(data: bytes | None, text: str) -> bytes:
    return (text.replace("\n", "\r\n") if data and b"\r\n" in data else text).encode()
