"""What each manifest declares, with what it takes from other files."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.checks.manifests.entries import INCLUDE, INHERITED, SETUP, UNKNOWN, Entry
from adr_ledger.checks.manifests.kinds import SETUP_FILES, groups_of_requirements, may_hold_requirements
from adr_ledger.checks.probes import probe
from adr_ledger.checks.scanner import Scanner
from adr_ledger.model.outcome import Unread

_NOT_PARSED = "does not parse"


class Declared(NamedTuple):
    name: str
    line: int | None  # in the manifest; for an included one, that of the include
    groups: tuple[str, ...]
    origin: tuple[str, int | None] | None = None  # where an included one is written
    is_unknown: bool = False


class Gatherer:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.digests: dict[str, str] = {}  # of every file that was read
        self.unread: set[Unread] = set()

    def declared_in(self, path: str, kind: str) -> list[Declared]:
        entries = self._entries(path, kind)
        declared = []
        for entry in entries:
            groups = entry.groups or groups_of_requirements(path)
            if entry.role == INCLUDE:
                declared += [
                    Declared(each.name, entry.line, groups, (file, each.line))
                    for file, each in self._included(path, entry)
                ]
            elif entry.role == SETUP:
                declared += [
                    Declared(name, None, groups, is_unknown=True) for name in self._in_setup(path, entry.name)
                ]
            else:
                name = self._in_workspace(path, entry.name) if entry.role == INHERITED else entry.name
                declared.append(Declared(name, entry.line, groups, is_unknown=entry.role == UNKNOWN))
        return sorted(declared, key=lambda each: each.line or 0)

    def _entries(self, path: str, kind: str) -> list[Entry]:
        answer = self.scanner.answers((path,), probe("dependencies", kind)).get(path, [])
        evidence = self.scanner.text_evidence((path,))
        self.digests |= evidence.digests
        self.unread.update(
            Unread(path, _NOT_PARSED, "binary") if e.cause == "binary" else e for e in evidence.unread
        )
        if isinstance(answer, str):
            self.unread.add(Unread(path, _NOT_PARSED, answer))
            return []
        return [Entry(*entry) for entry in answer]

    def _included(self, manifest: str, first: Entry) -> Iterator[tuple[str, Entry]]:
        pending, seen = [(manifest, first.name)], {manifest}
        for includer, written in pending:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(includer), written.replace("\\", "/")))
            if path in seen:
                continue
            seen.add(path)
            is_there = path in self.scanner.tree and may_hold_requirements(path)
            entries = self._entries(path, "requirements") if is_there else []
            if not is_there or path not in self.digests:
                detail = f"`{written[:200]}` is not a requirements file of the project"
                self.unread.add(Unread(manifest, "includes a file that cannot be read", detail))
            pending += [(path, entry.name) for entry in entries if entry.role == INCLUDE]
            yield from ((path, entry) for entry in entries if entry.role != INCLUDE)

    def _in_setup(self, manifest: str, key: str) -> list[str]:
        """Where the key is given beside a pyproject.toml, which then does not tell the whole story."""
        beside = (posixpath.join(posixpath.dirname(manifest), name) for name in SETUP_FILES)
        paths = tuple(path for path in beside if path in self.scanner.tree)
        found = self.scanner.answers(paths, probe("text", rf"-^[^#]*\b{key}\b"))
        self.digests |= self.scanner.text_evidence(paths).digests
        return [f"{posixpath.basename(path)}: {key}" for path in found]

    def _in_workspace(self, member: str, key: str) -> str:
        """The package behind `key.workspace = true`."""
        folders = member.split("/")[:-1]
        for depth in range(len(folders), -1, -1):
            path = "/".join([*folders[:depth], "Cargo.toml"])
            for entry in self._entries(path, "cargo") if path in self.scanner.tree else ():
                if entry.key == key and entry.groups == ("managed",):
                    return entry.name
        return key
