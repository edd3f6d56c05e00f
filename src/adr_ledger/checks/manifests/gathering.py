"""The dependencies that a manifest declares, including those that it takes from other files."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from adr_ledger.checks.manifests.engine import manifest_probe
from adr_ledger.checks.manifests.entries import ManifestEntry
from adr_ledger.checks.manifests.kinds import SETUP_FILES, groups_of_requirements, may_hold_requirements
from adr_ledger.checks.scanner import Scanner
from adr_ledger.checks.text_search import text_probe
from adr_ledger.model.outcome import Unread


class Dependency(NamedTuple):
    """A package or project that a manifest declares."""

    name: str
    line: int | None  # in the manifest; for an included dependency, the line of the include
    groups: tuple[str, ...]
    origin: tuple[str, int | None] | None = None  # the file and line where an included dependency is written
    is_dynamic: bool = False  # the name is that of a key whose value only a build can tell


class DependencyReader:
    """Reads manifests through the scanner, and records each file that it read or could not read."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.digests: dict[str, str] = {}
        self.unread: set[Unread] = set()

    def read(self, path: str, kind: str) -> list[Dependency]:
        """Return a manifest's dependencies in the order of its lines."""
        dependencies = []
        for entry in self._entries(path, kind):
            groups = entry.groups or groups_of_requirements(path)
            if entry.role == "include":
                for file, included in self._included_entries(path, entry.name):
                    dependencies.append(Dependency(included.name, entry.line, groups, (file, included.line)))
            elif entry.role == "setup":
                for name in self._find_in_setup_files(path, entry.name):
                    dependencies.append(Dependency(name, None, groups, is_dynamic=True))
            elif entry.role == "inherited":
                dependencies.append(Dependency(self._workspace_package(path, entry.name), entry.line, groups))
            else:
                is_dynamic = entry.role == "dynamic"
                dependencies.append(Dependency(entry.name, entry.line, groups, is_dynamic=is_dynamic))
        return sorted(dependencies, key=lambda dependency: dependency.line or 0)

    def _entries(self, path: str, kind: str) -> list[ManifestEntry]:
        answer = self.scanner.answers((path,), manifest_probe(kind)).get(path, [])
        evidence = self.scanner.text_evidence((path,))
        self.digests |= evidence.digests
        for unread in evidence.unread:
            if unread.cause == "binary":  # harmless for most checks, but a manifest must be text
                unread = Unread(path, "does not parse", "binary")
            self.unread.add(unread)
        if isinstance(answer, str):
            self.unread.add(Unread(path, "does not parse", answer))
            return []
        return [ManifestEntry(*entry) for entry in answer]

    def _included_entries(self, manifest: str, target: str) -> Iterator[tuple[str, ManifestEntry]]:
        """Yield the entries of an included requirements file and of those it includes, each with its file."""
        pending = [(manifest, target)]
        seen = {manifest}
        for includer, written in pending:
            path = posixpath.normpath(posixpath.join(posixpath.dirname(includer), written.replace("\\", "/")))
            if path in seen:
                continue
            seen.add(path)
            exists = path in self.scanner.tree and may_hold_requirements(path)
            entries = self._entries(path, "requirements") if exists else []
            if not exists or path not in self.digests:
                detail = f"`{written[:200]}` is not a requirements file of the project"
                self.unread.add(Unread(manifest, "includes a file that cannot be read", detail))
            for entry in entries:
                if entry.role == "include":
                    pending.append((path, entry.name))
                else:
                    yield path, entry

    def _find_in_setup_files(self, manifest: str, key: str) -> list[str]:
        """Return "FILE: KEY" for each setup file beside a pyproject.toml that gives the key."""
        beside = (posixpath.join(posixpath.dirname(manifest), name) for name in SETUP_FILES)
        paths = tuple(path for path in beside if path in self.scanner.tree)
        found = self.scanner.answers(paths, text_probe(rf"^[^#]*\b{key}\b"))
        self.digests |= self.scanner.text_evidence(paths).digests
        return [f"{posixpath.basename(path)}: {key}" for path in found]

    def _workspace_package(self, member: str, key: str) -> str:
        """Return the package behind `KEY.workspace = true`, from the nearest Cargo.toml that defines it."""
        folders = member.split("/")[:-1]
        for depth in range(len(folders), -1, -1):
            path = "/".join([*folders[:depth], "Cargo.toml"])
            if path not in self.scanner.tree:
                continue
            for entry in self._entries(path, "cargo"):
                if entry.workspace_key == key and entry.groups == ("managed",):
                    return entry.name
        return key
